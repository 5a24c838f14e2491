//! The order of a run's steps: build, list, trace, test.
//!
//! A run makes one pass through the steps, even if it changes to an optimised build on the way.
//! Only tests that fail with no mutant on lead to another pass, with a build that is mended.

use super::baseline::{Baseline, BaselineFailure};
use super::listener::Events;
use super::recover::{self, Recovery};
use super::runners::{DoctestState, TestingEnd};
use super::{Context, choose, data_guard, mutants, optimise, rebuild, reverts, simple};
use crate::build::catalog::Catalog;
use crate::build::discover::{self, Doctests};
use crate::build::optimise::{Extent, Optimiser};
use crate::build::{Build, Builder};
use crate::model::cost::Allowance;
use crate::model::event::Phase;
use crate::model::mutant::Mutant;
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
    /// The optimised build has other mutants or other tests than the first, or a test fails in it.
    OptimisedBuildDiffers,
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
    let mut optimiser = Optimiser::new(project, extent(context));
    let mut recovery = Recovery::new(context);

    loop {
        builder.optimise(optimiser.packages());
        let built = simple::build(context, &mut builder)?;
        *catalog = built.catalog;
        events.end_phase(Phase::Build);

        let chosen = choose::list_mutants(context, catalog, events)?;
        if request.is_listing || chosen.is_empty() {
            return Ok(());
        }
        rebuild::mark_as_pending(project, &chosen, events);

        let mut steps = Steps {
            context,
            builder: &mut builder,
            optimiser: &mut optimiser,
            build: built.build,
            environment: Environment::new(cargo.scratch(), &project.settings)?,
            chosen: &chosen,
            all_mutants: &catalog.mutants,
        };
        let end = steps.trace_and_test(&mut plain_copy, events)?;
        let build = steps.build;
        match end {
            PassEnd::Done => return Ok(()),
            PassEnd::OptimisedBuildDiffers => {
                progress::warn(
                    "the tests behave differently when optimised, so they stay as they are",
                );
                optimiser.refuse()?;
            }
            PassEnd::TestsFail(failure) => {
                recovery.recover(&failure, &build, &mut builder, &mut optimiser, events)?;
            }
            PassEnd::DoctestsDoNotCompile(output) => {
                recover::mend_doctests(project, cargo, &mut builder, &build, &output)?;
            }
        }
    }
}

/// The steps of a pass that follow its first build.
struct Steps<'a, 'run> {
    context: Context<'a>,
    builder: &'a mut Builder<'run>,
    optimiser: &'a mut Optimiser,
    /// The first build, until an optimised one takes its place.
    build: Build,
    environment: Environment,
    chosen: &'a [&'a Mutant],
    all_mutants: &'a [Mutant],
}

impl Steps<'_, '_> {
    /// Runs the tests with no mutant on, and then against each mutant. The doctests are built as
    /// late as can be, so that neither an optimised build nor a narrow run builds them in vain.
    fn trace_and_test(
        &mut self,
        plain_copy: &mut Option<Workspace>,
        events: &mut Events<'_>,
    ) -> Result<PassEnd> {
        let mut baseline = Baseline::default();
        baseline.add_suites(self.binaries()?);
        events.end_phase(Phase::Doctests);
        progress::step("Running", "the tests with no mutant on");
        if !self.trace_and_optimise(&mut baseline, events)? {
            return Ok(PassEnd::OptimisedBuildDiffers);
        }

        let pass = self.pass();
        if pass.build.launches.iter().any(|launch| launch.is_rustdoc) {
            events.end_phase(Phase::Trace);
            if pass.may_postpone_doctests() && baseline.trace.failures.is_empty() {
                let doctests = DoctestState::Postponed;
                let end = mutants::test(pass, &mut baseline, doctests, plain_copy, events)?;
                if end != TestingEnd::NeedsDoctests {
                    return Ok(PassEnd::Done);
                }
                events.end_phase(Phase::Mutants);
            }
            match self.doctests()? {
                Doctests::Built(suites) => baseline.add_suites(suites),
                Doctests::DoNotCompile(output) => return Ok(PassEnd::DoctestsDoNotCompile(output)),
            }
            events.end_phase(Phase::Doctests);
            if !self.trace_and_optimise(&mut baseline, events)? {
                return Ok(PassEnd::OptimisedBuildDiffers);
            }
        }

        let pass = self.pass();
        if let Some(failure) = baseline.choose_runner(pass, events)? {
            return Ok(PassEnd::TestsFail(Box::new(failure)));
        }
        events.end_phase(Phase::Trace);
        let doctests = DoctestState::Included;
        mutants::test(pass, &mut baseline, doctests, plain_copy, events)?;
        Ok(PassEnd::Done)
    }

    /// Traces the tests that are left. The trace pauses now and then, and goes on in an optimised
    /// build as soon as that pays. Returns `false` if that build turns out to differ.
    fn trace_and_optimise(
        &mut self,
        baseline: &mut Baseline,
        events: &mut Events<'_>,
    ) -> Result<bool> {
        if baseline.before_doctests.have_run() {
            // The trials are nearly over, so no build could pay.
            let _complete = baseline.advance_trace(self.pass(), Allowance::default())?;
            return Ok(true);
        }
        let mut outcome = TraceOutcome::Paused;
        while outcome == TraceOutcome::Paused {
            let so_far = baseline.trace.cost_of_tests(&baseline.test_set);
            outcome = baseline.advance_trace(self.pass(), self.optimiser.allowance(so_far))?;

            if self.choose_packages(baseline)? {
                if !self.change_to_optimised_build(baseline, events)? {
                    return Ok(false);
                }
            } else if baseline.trace.has_stopped_test() {
                self.optimiser.be_more_patient();
            }
        }
        let cost = baseline.trace.cost_of_tests(&baseline.test_set);
        self.optimiser.note_cost_of_tests(cost)?;
        Ok(true)
    }

    fn choose_packages(&mut self, baseline: &Baseline) -> Result<bool> {
        let Some(evidence) = optimise::measure(self.pass(), baseline, self.optimiser)? else {
            return Ok(false);
        };
        optimise::choose_packages(&evidence, self.optimiser)
    }

    /// Builds the tests again, and returns whether the baseline holds for that build too.
    fn change_to_optimised_build(
        &mut self,
        baseline: &mut Baseline,
        events: &mut Events<'_>,
    ) -> Result<bool> {
        events.end_phase(Phase::Trace);
        lock(&self.builder.workspace).undo_changes()?;
        self.builder.optimise(self.optimiser.packages());
        let built = simple::build(self.context, self.builder)?;
        self.build = built.build;
        events.end_phase(Phase::Build);
        if !have_same_switches(self.all_mutants, &built.catalog.mutants) {
            return Ok(false);
        }

        let mut suites = self.binaries()?;
        let had_doctests = baseline.suites.len() > suites.len();
        if had_doctests && let Doctests::Built(doctests) = self.doctests()? {
            suites.extend(doctests);
        }
        events.end_phase(Phase::Doctests);
        baseline.move_to(self.pass(), suites)
    }

    fn binaries(&self) -> Result<Vec<Suite>> {
        let Context { project, cargo, .. } = self.context;
        discover::binaries(project, cargo, &lock(&self.builder.workspace), &self.build)
    }

    fn doctests(&self) -> Result<Doctests> {
        let Context { project, cargo, .. } = self.context;
        discover::doctests(project, cargo, &lock(&self.builder.workspace), &self.build)
    }

    fn pass(&self) -> Pass<'_> {
        Pass {
            context: self.context,
            builder: self.builder,
            build: &self.build,
            environment: &self.environment,
            chosen: self.chosen,
            all_mutants: self.all_mutants,
        }
    }
}

impl Pass<'_> {
    /// Whether the mutants meet the other tests first, so that the doctests are built only if a
    /// mutant survives those.
    fn may_postpone_doctests(self) -> bool {
        let project = self.context.project;
        // The guard must know of every test that can run a mutant.
        let is_guarded = |mutant: &&Mutant| data_guard::is_guarded(project, mutant);
        extent(self.context) == Extent::Narrow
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

fn extent(context: Context<'_>) -> Extent {
    let choice = &context.project.options.choice;
    let is_narrow = context.sources.changes.is_some()
        || !choice.function.is_empty()
        || !choice.id.is_empty()
        || context.request.only.is_some();
    if is_narrow {
        Extent::Narrow
    } else {
        Extent::Whole
    }
}

/// Whether two builds turn the same mutants on in the same way.
fn have_same_switches(first: &[Mutant], second: &[Mutant]) -> bool {
    let is_same = |(one, other): (&Mutant, &Mutant)| {
        one.id == other.id && one.instances == other.instances && one.obstacle == other.obstacle
    };
    first.len() == second.len() && first.iter().zip(second).all(is_same)
}
