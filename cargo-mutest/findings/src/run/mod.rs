//! Has the engine make a run, explains its undetected mutants, and assembles the report.

mod reporter;

pub use mutest_engine::run::{Request, mend_doctests};

use crate::explanation::Explanation;
use crate::incremental::Refinements;
use crate::latest::reverts::StoredReverts;
use crate::report::accepted::{Acceptance, Accepted};
use crate::report::assemble::Assembly;
use crate::report::{Report, Run};
use anyhow::Result;
use mutest_engine::build::catalog::StoredMutant;
use mutest_engine::model::event::Event;
use mutest_engine::project::Project;
use mutest_engine::source::{self, Sources};
use reporter::Reporter;
use std::ops::ControlFlow;
use std::time::Instant;

/// Receives each event of a run as it happens. The verdict of an undetected mutant comes with its
/// explanation. After a `Break` no more mutants are tried, and the rest stay `Pending`.
pub type Observer<'a> = &'a mut dyn FnMut(&Event<'_>, Option<&Explanation>) -> ControlFlow<()>;

/// Runs the tests against the project's chosen mutants, and returns the report.
pub fn run(project: &Project, request: &Request, observer: Observer<'_>) -> Result<Report> {
    run_with(project, request, &Remembered::default(), observer)
}

/// What a run takes over from earlier ones, beyond what it asks of the engine.
#[derive(Default)]
pub(crate) struct Remembered {
    /// These are among its mutants.
    pub reverts: StoredReverts,
    pub refinements: Refinements,
}

/// Like [`run`], for a run that draws on earlier ones.
pub(crate) fn run_with(
    project: &Project,
    request: &Request,
    remembered: &Remembered,
    observer: Observer<'_>,
) -> Result<Report> {
    let started = Instant::now();
    let accepted = Accepted::load(&project.root)?;
    let mut sources = source::choose(project)?;
    remembered.reverts.add_to(&mut sources);

    let assembly = Assembly::new(heading(project, &sources)?, started);
    let mut reporter = Reporter::new(project, assembly, &remembered.refinements, observer);
    let catalog = mutest_engine::run::run(project, &sources, request, &mut reporter)?;
    let to_keep = reporter.take_outcome();
    let mut report = reporter.finish(&sources);

    let is_gone = |acceptance: &Acceptance| {
        let mutant = StoredMutant {
            file: &acceptance.file,
            function: &acceptance.function,
            id: &acceptance.id,
            context: acceptance.context.as_ref(),
        };
        catalog.is_gone(project, &sources, mutant)
    };
    if let Some(outcome) = to_keep {
        outcome.save(project, &report, &accepted, is_gone);
    }
    accepted.apply(&mut report, is_gone);
    crate::triage::prove_and_assess(&mut report);
    Ok(report)
}

/// What the report says of the run before it has any result.
fn heading(project: &Project, sources: &Sources) -> Result<Run> {
    Ok(Run {
        operators: project.settings.operators.clone(),
        cargo: project.options.cargo.clone(),
        min_score: project.settings.min_score,
        deny_untried: project.settings.deny_untried == Some(true),
        diff_base: sources
            .changes
            .as_ref()
            .and_then(|changes| changes.base.clone()),
        shard: project.options.choice.shard,
        source_digest: project.source_digest(),
        settings_digest: mutest_engine::run::settings_digest(project, sources)?,
        ..Run::default()
    })
}
