//! The pipeline: select, build, discover, trace, try, explain. Each step takes values and returns one.

mod baseline;
mod constants;
mod events;
mod explainer;
mod give_up;
mod narrow;
mod passes;
mod verdicts;

pub use passes::mend_doctests;

use crate::explanation::Explanation;
use crate::report::accepted::Accepted;
use crate::report::{Report, Run};
use anyhow::Result;
use events::Events;
use mutest_engine::build::catalog::{Catalog, StoredMutant};
use mutest_engine::cargo::Cargo;
use mutest_engine::model::event::{Event, Phase};
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::source::{self, Sources};
use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

/// What a command asks of a run, beyond the project's options.
#[derive(Default)]
pub struct Request {
    /// No test runs.
    pub is_listing: bool,
    /// The ids to keep to.
    pub only: Option<HashSet<String>>,
    /// Puts first the mutants that are to be tried first.
    pub order: Option<Order>,
}

pub type Order = Box<dyn Fn(&mut [&Mutant])>;

/// Hears each event. After a `Break`, no more mutants are tried, and the rest stay `Pending`.
pub type Observer<'a> = &'a mut dyn FnMut(&Event<'_>, Option<&Explanation>) -> ControlFlow<()>;

/// What every step of one run may read.
#[derive(Clone, Copy)]
struct Context<'a> {
    project: &'a Project,
    cargo: &'a Cargo,
    sources: &'a Sources,
}

pub fn run(project: &Project, request: &Request, observer: Observer<'_>) -> Result<Report> {
    let started = std::time::Instant::now();
    let accepted = Accepted::load(&project.root)?;
    let sources = source::choose(project)?;
    let mut events = Events::new(heading(project, &sources)?, started, observer);
    sources
        .notes
        .iter()
        .for_each(|note| events.emit(Event::Note(note.clone())));
    let mut catalog = Catalog::default();
    if sources.files.is_empty() {
        narrow::ensure_some(&project.options.choice, &sources, &catalog)?;
    } else {
        let cargo = Cargo::new(project)?;
        events.emit(Event::PhaseEnded(Phase::Prepare));
        match passes::run(
            Context {
                project,
                cargo: &cargo,
                sources: &sources,
            },
            request,
            &mut catalog,
            &mut events,
        ) {
            Err(error) if matches!(error.downcast_ref(), Some(Stop::Enough)) => {}
            Err(error) if Exit::of(&error) == Exit::Interrupted && !catalog.mutants.is_empty() => {
                events.emit(Event::Interrupted)
            }
            other => other?,
        }
    }
    if let Some(changes) = sources.changes.as_ref().filter(|_| !events.has_mutants()) {
        let rest = if changes.touches_tests {
            "; it changes or deletes tests, so only a whole run can judge it"
        } else {
            ""
        };
        events.emit(Event::Note(format!("the diff touches no mutant{rest}")));
    }
    let mut report = events.finish();
    accepted.apply(&mut report, |it| {
        catalog.is_gone(
            project,
            &sources,
            StoredMutant {
                file: &it.file,
                function: &it.function,
                id: &it.id,
                context: it.context.as_ref(),
            },
        )
    });
    Ok(report)
}

fn heading(project: &Project, sources: &Sources) -> Result<Run> {
    let (choice, settings) = (&project.options.choice, &project.settings);
    let files: BTreeMap<_, _> = sources
        .files
        .iter()
        .map(|(path, source)| (path, &source.lines))
        .collect();
    let limits = (
        settings.timeout,
        settings.memory,
        choice.constants,
        choice.survivors,
    );
    let chosen = (
        files,
        &choice.function,
        &settings.exclude_functions,
        &choice.id,
        &settings.operators,
        &settings.skip_calls,
        &settings.skip_macros,
    );
    Ok(Run {
        operators: settings.operators.clone(),
        cargo: project.options.cargo.clone(),
        min_score: settings.min_score,
        shard: choice.shard,
        source_digest: project.source_digest(),
        settings_digest: files::digest(serde_json::to_vec(&(
            chosen,
            limits,
            project.test_options(),
        ))?),
        ..Run::default()
    })
}
