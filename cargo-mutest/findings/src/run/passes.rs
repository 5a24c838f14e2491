//! Build, discover, trace and try. One pass is the rule; each further one has learned something
//! that the build must know.

use super::baseline::{Baseline, Place};
use super::events::Events;
use super::give_up::{self, Failure};
use super::verdicts::{self, Mutants, NeedsDoctests};
use super::{Context, Request, narrow};
use anyhow::Result;
use mutest_engine::build::catalog::{self, Catalog};
use mutest_engine::build::discover::{self, Doctests};
use mutest_engine::build::optimise::Optimiser;
use mutest_engine::build::{Build, Builder};
use mutest_engine::cargo::Cargo;
use mutest_engine::model::event::{Event, Phase};
use mutest_engine::model::text;
use mutest_engine::os::locks::lock;
use mutest_engine::progress;
use mutest_engine::project::Project;
use mutest_engine::project::options::TestTool;
use mutest_engine::source;
use mutest_engine::testing::environment::Environment;
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::testing::suite::Suite;
use mutest_engine::verdict::trace::TraceOutcome;
use mutest_engine::workspace::Workspace;
use std::ops::ControlFlow::{self, Break, Continue};

/// Up to this many mutants of a narrowed run meet the other tests before the doctests are built.
const FEW_MUTANTS: usize = 50;

struct Passes<'a> {
    context: Context<'a>,
    builder: Builder<'a>,
    optimiser: Optimiser,
    /// For `--constants`.
    snapshot: Option<Workspace>,
    do_plain_tests_pass: bool,
}

/// How a pass ends.
enum Next {
    End,
    /// These suites may be worth optimising.
    Optimise(Vec<Suite>),
    Recover(Failure),
    /// Rustdoc's output, since a doctest does not compile.
    MendDoctests(String),
}

pub fn run(
    context: Context<'_>,
    request: &Request,
    catalog: &mut Catalog,
    events: &mut Events<'_>,
) -> Result<()> {
    let Context {
        project,
        cargo,
        sources,
    } = context;
    let (choice, options) = (&project.options.choice, project.test_options());
    let mut passes = Passes {
        context,
        // Both copies are made at once, so that an edit during the run is in neither.
        snapshot: choice
            .constants
            .then(|| PlainCopy::snapshot(project))
            .transpose()?,
        builder: Builder::new(project, cargo, sources, options.for_test())?,
        optimiser: Optimiser::new(project),
        do_plain_tests_pass: false,
    };
    while passes.next(request, catalog, events)?.is_continue() {}
    Ok(())
}

impl Passes<'_> {
    fn next(
        &mut self,
        request: &Request,
        catalog: &mut Catalog,
        events: &mut Events<'_>,
    ) -> Result<ControlFlow<()>> {
        let Context {
            project, sources, ..
        } = self.context;
        self.builder.optimise(&self.optimiser.packages());
        let build = self.builder.build()?;
        events.emit(Event::PhaseEnded(Phase::Build));

        *catalog = catalog::catalog(sources, &build, &source::function_names(project)?);
        narrow::ensure_some(&project.options.choice, sources, catalog)?;
        let chosen = narrow::chosen(
            &project.options.choice,
            &catalog.mutants,
            request.only.as_ref(),
        )?;
        catalog
            .notes
            .iter()
            .for_each(|note| events.emit(Event::Note(note.clone())));
        events.emit(Event::Untried(catalog.untried(project, sources)));
        events.emit(Event::Listed(
            chosen
                .iter()
                .map(|&it| mutest_engine::model::event::Listed {
                    mutant: it,
                    source: &sources.files[&it.file].text,
                })
                .collect(),
        ));
        if request.is_listing || chosen.is_empty() {
            return Ok(Break(()));
        }
        let mutants = Mutants {
            chosen: &chosen,
            all: &catalog.mutants,
            order: request.order.as_ref(),
            with_doctests: false,
        };
        match self.trace_and_try(&build, mutants, request, events)? {
            Next::End => return Ok(Break(())),
            Next::Optimise(suites) => {
                self.optimiser.consider(&build, &suites)?;
                if let packages @ 1.. = self.optimiser.packages().len() {
                    progress::step(
                        "Optimising",
                        &format!(
                            "{}, since the tests are slow",
                            text::count(packages, "package")
                        ),
                    );
                }
            }
            Next::Recover(failure) => self.recover(&build, &failure, events)?,
            Next::MendDoctests(output) => mend_doctests(
                self.context.project,
                self.context.cargo,
                &mut self.builder,
                &build,
                &output,
            )?,
        }
        Ok(Continue(()))
    }

    /// The doctests are built last, so that neither an optimised build nor a narrow run builds them in vain.
    fn trace_and_try(
        &mut self,
        build: &Build,
        mutants: Mutants<'_>,
        request: &Request,
        events: &mut Events<'_>,
    ) -> Result<Next> {
        let (context @ Context { project, cargo, .. }, workspace) =
            (self.context, &self.builder.workspace);
        let environment = &Environment::new(cargo.scratch(), &project.settings)?;
        let (place, mut baseline) = (
            Place {
                context,
                environment,
                workspace,
            },
            Baseline::default(),
        );
        let mut suites = discover::binaries(project, cargo, &lock(workspace), build)?;
        let has_rustdoc = build.launches.iter().any(|launch| launch.is_rustdoc);
        let (mut with_doctests, may_wait) = (
            !has_rustdoc,
            self.may_doctests_wait(build, mutants, request),
        );
        events.emit(Event::PhaseEnded(Phase::Doctests));
        progress::step("Running", "the tests with no mutant on");
        loop {
            let optimise_after = self.optimiser.threshold(build, mutants.chosen.len());
            match baseline.extend(place, suites, optimise_after)? {
                TraceOutcome::WorthOptimising => {
                    return Ok(Next::Optimise(baseline.suites));
                }
                TraceOutcome::Complete => {}
            }
            if self.optimiser.would_pay(build, &baseline.suites, || {
                baseline
                    .trace
                    .estimate_cpu_time(&baseline.test_set, mutants.chosen)
            }) {
                return Ok(Next::Optimise(baseline.suites));
            }
            if with_doctests && let Some(failure) = baseline.settle(place, events)? {
                return Ok(Next::Recover(failure));
            }
            events.emit(Event::PhaseEnded(Phase::Trace));
            if with_doctests || (may_wait && baseline.trace.failures.is_empty()) {
                let built = (build, self.builder.unreachable()?, &mut self.snapshot);
                let ended = verdicts::get(
                    place,
                    &mut baseline,
                    built,
                    Mutants {
                        with_doctests,
                        ..mutants
                    },
                    events,
                );
                if !ended
                    .as_ref()
                    .is_err_and(|error| error.is::<NeedsDoctests>())
                {
                    tell_writes(context, &lock(workspace), events);
                    return ended.map(|()| Next::End);
                }
                events.emit(Event::PhaseEnded(Phase::Mutants));
            }
            suites = match discover::doctests(project, cargo, &lock(workspace), build)? {
                Doctests::Built(doctests) => doctests,
                Doctests::DoNotCompile(output) => return Ok(Next::MendDoctests(output)),
            };
            with_doctests = true;
            events.emit(Event::PhaseEnded(Phase::Doctests));
        }
    }

    /// Whether the mutants meet the other tests first, so that the doctests are built only if one outlives those.
    fn may_doctests_wait(&self, build: &Build, mutants: Mutants<'_>, request: &Request) -> bool {
        let Context {
            project, sources, ..
        } = self.context;
        let choice = &project.options.choice;
        let is_narrowed = sources.changes.is_some()
            || !choice.function.is_empty()
            || !choice.id.is_empty()
            || request.only.is_some();
        is_narrowed
            && mutants.chosen.len() <= FEW_MUTANTS
            && !project.options.running.resume
            && project.test_options().tool() == TestTool::Direct
            && !discover::doctests::are_at_hand(
                &lock(&self.builder.workspace),
                &build.doctest_state,
            )
    }

    /// Tests fail with no mutant on. Takes back the likeliest of our own measures, or ends the run.
    fn recover(&mut self, build: &Build, failure: &Failure, events: &mut Events<'_>) -> Result<()> {
        let Context { project, cargo, .. } = self.context;
        // Landlock also forbids new files in the folders above the project, which tests have a right to.
        let is_denied = ["PermissionDenied", "Permission denied"]
            .iter()
            .any(|it| failure.attempt.output.contains(it));
        if lock(&cargo.protection)
            .take_if(|protection| is_denied && protection.is_coarse())
            .is_some()
        {
            progress::warn(
                "tests fail under the protection that keeps them from writing to the project, so they run without it",
            );
            return Ok(());
        }
        if !std::mem::replace(&mut self.do_plain_tests_pass, true) {
            give_up::check_plain_tests(project, cargo)?;
        }
        if !self.optimiser.packages().is_empty() {
            return self.optimiser.decide(Default::default());
        }
        events.emit(Event::Note(give_up::a_function(
            self.context,
            &mut self.builder,
            build,
            failure,
        )?));
        Ok(())
    }
}

/// Where tests could not be kept from the user's files, says which of those have changed.
fn tell_writes(
    Context { project, cargo, .. }: Context<'_>,
    workspace: &Workspace,
    events: &mut Events<'_>,
) {
    let changed = if lock(&cargo.protection).is_none() {
        workspace.changed_originals(project)
    } else {
        Vec::new()
    };
    if let Some(first) = changed.first().and_then(|path| project.relative(path)) {
        let files = text::count(changed.len(), "file");
        events.emit(Event::Note(format!(
            "{files} of the project itself changed during the run, such as {first}; unless that was you, a test wrote there, \
             perhaps with a mutant on"
        )));
    }
}

/// Has the next build keep the `const fn` that a doctest needs to stay so. Any other error of rustdoc's ends the run.
pub fn mend_doctests(
    project: &Project,
    cargo: &Cargo,
    builder: &mut Builder<'_>,
    build: &Build,
    output: &str,
) -> Result<()> {
    match builder.keep_const(build, output) {
        true => Ok(()),
        false => give_up::check_plain_tests(project, cargo).and(Err(give_up::our_fault(output))),
    }
}
