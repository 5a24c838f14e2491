//! The order of a run's steps: build, list, trace, test.
//!
//! One pass through the steps is usual. A pass may learn that the build must be different, for
//! example optimised. It then ends early, and the next pass starts with a new build.

use super::baseline::{Baseline, BaselineFailure};
use super::listener::Events;
use super::recover::{self, Recovery};
use super::runners::{DoctestState, TestingEnd};
use super::{Context, choose, data_guard, mutants, rebuild, reverts, simple};
use crate::build::catalog::Catalog;
use crate::build::discover::{self, Doctests};
use crate::build::optimise::Optimiser;
use crate::build::{Build, Builder};
use crate::model::event::Phase;
use crate::model::mutant::Mutant;
use crate::model::text::count;
use crate::os::locks::lock;
use crate::progress;
use crate::project::options::TestTool;
use crate::testing::environment::Environment;
use crate::testing::plain::PlainCopy;
use crate::testing::suite::Suite;
use crate::verdict::trace::TraceOutcome;
use crate::workspace::Workspace;
use anyhow::Result;

/// Up to this many mutants of a narrowed run meet the other tests before the doctests are built.
const FEW_MUTANTS: usize = 50;

/// What the steps of one pass work with, once it has its build.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub context: Context<'a>,
    pub builder: &'a Builder<'a>,
    pub build: &'a Build,
    pub environment: &'a Environment,
    /// The mutants that are to be in the report.
    pub chosen: &'a [&'a Mutant],
    /// Every mutant of the build, chosen or not.
    pub all_mutants: &'a [Mutant],
}

/// How a pass ends.
enum PassEnd {
    Done,
    /// These suites are so slow that an optimised build may pay.
    NeedsOptimisedBuild(Vec<Suite>),
    /// Tests fail with no mutant on.
    TestsFail(Box<BaselineFailure>),
    /// A doctest does not compile. This is rustdoc's output.
    DoctestsDoNotCompile(String),
}

/// Makes passes until one is done. `catalog` holds the mutants of the latest build, also after an
/// error.
pub fn run(context: Context<'_>, catalog: &mut Catalog, events: &mut Events<'_>) -> Result<()> {
    let Context {
        project,
        sources,
        request,
        cargo,
    } = context;
    if reverts::need_no_switches(sources) {
        return reverts::run_alone(context, catalog, events);
    }
    // Both copies of the project are made now, so that an edit during the run is in neither.
    let mut plain_copy = None;
    if rebuild::is_expected(project, sources) {
        plain_copy = Some(PlainCopy::snapshot(project)?);
    }
    let mut builder = Builder::new(project, cargo, sources, project.test_options().for_test())?;
    let mut optimiser = Optimiser::new(project);
    let mut recovery = Recovery::new(context);

    loop {
        builder.optimise(&optimiser.packages());
        let built = simple::build(context, &mut builder)?;
        let build = &built.build;
        *catalog = built.catalog;
        events.end_phase(Phase::Build);

        let chosen = choose::list_mutants(context, catalog, events)?;
        if request.is_listing || chosen.is_empty() {
            return Ok(());
        }
        rebuild::mark_as_pending(project, &chosen, events);

        let environment = Environment::new(cargo.scratch(), &project.settings)?;
        let pass = Pass {
            context,
            builder: &builder,
            build,
            environment: &environment,
            chosen: &chosen,
            all_mutants: &catalog.mutants,
        };
        match pass.trace_and_test(&mut optimiser, &mut plain_copy, events)? {
            PassEnd::Done => return Ok(()),
            PassEnd::NeedsOptimisedBuild(suites) => optimise(&mut optimiser, build, &suites)?,
            PassEnd::TestsFail(failure) => {
                recovery.recover(&failure, build, &mut builder, &mut optimiser, events)?;
            }
            PassEnd::DoctestsDoNotCompile(output) => {
                recover::mend_doctests(project, cargo, &mut builder, build, &output)?;
            }
        }
    }
}

impl Pass<'_> {
    /// Runs the tests with no mutant on, and then against each mutant. The doctests are built as
    /// late as can be, so that neither an optimised build nor a narrow run builds them in vain.
    fn trace_and_test(
        self,
        optimiser: &mut Optimiser,
        plain_copy: &mut Option<Workspace>,
        events: &mut Events<'_>,
    ) -> Result<PassEnd> {
        let Context { project, cargo, .. } = self.context;
        let workspace = &self.builder.workspace;
        let mut baseline = Baseline::default();

        let binaries = discover::binaries(project, cargo, &lock(workspace), self.build)?;
        let may_postpone_doctests = self.may_postpone_doctests();
        events.end_phase(Phase::Doctests);
        progress::step("Running", "the tests with no mutant on");
        if baseline.trace_suites(self, binaries, optimiser)? == TraceOutcome::WorthOptimising {
            return Ok(PassEnd::NeedsOptimisedBuild(baseline.suites));
        }

        if self.build.launches.iter().any(|launch| launch.is_rustdoc) {
            events.end_phase(Phase::Trace);
            if may_postpone_doctests && baseline.trace.failures.is_empty() {
                let end = mutants::test(
                    self,
                    &mut baseline,
                    DoctestState::Postponed,
                    plain_copy,
                    events,
                )?;
                if end != TestingEnd::NeedsDoctests {
                    return Ok(PassEnd::Done);
                }
                events.end_phase(Phase::Mutants);
            }
            let doctests = match discover::doctests(project, cargo, &lock(workspace), self.build)? {
                Doctests::Built(suites) => suites,
                Doctests::DoNotCompile(output) => return Ok(PassEnd::DoctestsDoNotCompile(output)),
            };
            events.end_phase(Phase::Doctests);
            if baseline.trace_suites(self, doctests, optimiser)? == TraceOutcome::WorthOptimising {
                return Ok(PassEnd::NeedsOptimisedBuild(baseline.suites));
            }
        }

        if let Some(failure) = baseline.choose_runner(self, events)? {
            return Ok(PassEnd::TestsFail(Box::new(failure)));
        }
        events.end_phase(Phase::Trace);
        mutants::test(
            self,
            &mut baseline,
            DoctestState::Included,
            plain_copy,
            events,
        )?;
        Ok(PassEnd::Done)
    }

    /// Whether the mutants meet the other tests first, so that the doctests are built only if a
    /// mutant survives those.
    fn may_postpone_doctests(self) -> bool {
        let Context {
            project,
            sources,
            request,
            ..
        } = self.context;
        let choice = &project.options.choice;
        let is_narrowed = sources.changes.is_some()
            || !choice.function.is_empty()
            || !choice.id.is_empty()
            || request.only.is_some();
        // The guard must know of every test that can run a mutant.
        let is_guarded = |mutant: &&Mutant| data_guard::is_guarded(project, mutant);
        is_narrowed
            && !self.chosen.iter().any(is_guarded)
            && self.chosen.len() <= FEW_MUTANTS
            && !project.options.running.resume
            && project.test_options().tool() == TestTool::Direct
            && !discover::doctests::are_at_hand(
                &lock(&self.builder.workspace),
                &self.build.doctest_state,
            )
    }
}

/// Has the next build optimise the packages that these suites link, if that pays.
fn optimise(optimiser: &mut Optimiser, build: &Build, suites: &[Suite]) -> Result<()> {
    optimiser.consider(build, suites)?;
    let packages = optimiser.packages().len();
    if packages > 0 {
        let detail = format!("{}, since the tests are slow", count(packages, "package"));
        progress::step("Optimising", &detail);
    }
    Ok(())
}
