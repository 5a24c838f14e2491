//! Build, discover, trace and try. One pass is the rule; each further one has learned something
//! that the build must know.

use super::events::Events;
use super::give_up::{self, Failure};
use super::verdicts::{self, NeedsDoctests};
use super::{Context, Request, baseline, narrow};
use crate::build::catalog::{self, Catalog};
use crate::build::optimise::Optimiser;
use crate::build::{Build, Builder};
use crate::cargo::Cargo;
use crate::exec::environment::Environment;
use crate::exec::plain::PlainCopy;
use crate::exec::suite::Suite;
use crate::model::event::Event;
use crate::model::text;
use crate::os::locks::lock;
use crate::project::Project;
use crate::project::options::TestTool;
use crate::trace::WorthOptimising;
use crate::workspace::Workspace;
use crate::{console, discover, select};
use anyhow::Result;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

/// Up to this many mutants of a narrowed run meet the other tests before the doctests are built.
const FEW_MUTANTS: usize = 50;

struct Passes<'a> {
    context: Context<'a>,
    builder: Builder<'a>,
    optimiser: Optimiser,
    /// For `--constants`.
    snapshot: Option<Workspace>,
    /// Of the first build.
    build_time: Option<Duration>,
    needs_doctests: bool,
    do_plain_tests_pass: bool,
}

pub fn run(context: Context<'_>, request: &Request, catalog: &mut Catalog, events: &mut Events<'_>) -> Result<()> {
    let Context { project, cargo, sources } = context;
    let (choice, options) = (&project.options.choice, project.test_options());
    let is_narrowed =
        sources.changes.is_some() || !choice.function.is_empty() || !choice.id.is_empty() || request.only.is_some();
    let mut passes = Passes {
        context,
        // Both copies are made at once, so that an edit during the run is in neither.
        snapshot: choice.constants.then(|| PlainCopy::snapshot(project)).transpose()?,
        builder: Builder::new(project, cargo, sources, options.for_test())?,
        optimiser: Optimiser::new(project),
        build_time: None,
        needs_doctests: !is_narrowed || project.options.running.resume || options.tool() != TestTool::Direct,
        do_plain_tests_pass: false,
    };
    while passes.next(request, catalog, events)?.is_continue() {}
    Ok(())
}

impl Passes<'_> {
    fn next(&mut self, request: &Request, catalog: &mut Catalog, events: &mut Events<'_>) -> Result<ControlFlow<()>> {
        let (context @ Context { project, cargo, sources }, began) = (self.context, Instant::now());
        self.builder.optimise(&self.optimiser.packages());
        let mut build = self.builder.build()?;
        let build_time = *self.build_time.get_or_insert(began.elapsed());
        events.tell(Event::Phase("build"));
        let switches = build.listing.functions.iter().flat_map(|function| function.switches()).count();
        let with_doctests = self.needs_doctests || switches > FEW_MUTANTS || !build.launches.iter().any(|it| it.is_rustdoc)
 // A second pass would cost slow tests more than the doctests do.
 || !self.optimiser.packages().is_empty() || discover::doctests::are_at_hand(&lock(&self.builder.workspace), &build.doctest_state);
        let suites = if request.is_listing {
            Vec::new()
        } else {
            find_tests(project, cargo, &mut self.builder, &mut build, with_doctests)?
        };

        *catalog = catalog::catalog(sources, &build, &select::function_names(project)?);
        narrow::ensure_some(&project.options.choice, sources, catalog)?;
        let chosen = narrow::chosen(&project.options.choice, &catalog.mutants, request.only.as_ref())?;
        catalog.notes.iter().for_each(|note| events.tell(Event::Note(note.clone())));
        events.tell(Event::Untried(catalog.untried(project, sources)));
        events.tell(Event::Listed(chosen.iter().map(|&it| (it, &*sources.files[&it.file].text)).collect()));
        if request.is_listing || chosen.is_empty() {
            return Ok(Break(()));
        }
        events.tell(Event::Phase("doctests"));

        let environment = Environment::new(cargo.scratch(), &project.settings)?;
        let optimise_after = self.optimiser.threshold(build_time, chosen.len());
        let failure = match baseline::establish(context, &environment, &self.builder, (&suites, optimise_after), events)
        {
            Ok(Ok(baseline)) => {
                events.tell(Event::Phase("trace"));
                let tried = verdicts::Mutants {
                    chosen: &chosen,
                    all: &catalog.mutants,
                    order: request.order.as_ref(),
                    with_doctests,
                };
                let ended = verdicts::get(context, baseline, (&build, &mut self.snapshot), tried, events);
                tell_writes(context, &lock(&self.builder.workspace), events);
                self.needs_doctests = true;
                return if ended.as_ref().is_err_and(|it| it.is::<NeedsDoctests>()) {
                    Ok(Continue(()))
                } else {
                    ended.map(Break)
                };
            }
            Ok(Err(failure)) => failure,
            Err(error) if error.is::<WorthOptimising>() => {
                self.optimiser.consider(&build, &suites, build_time, chosen.len())?;
                let packages = self.optimiser.packages().len();
                if packages > 0 {
                    console::step(
                        "Optimising",
                        &format!("{}, since the tests are slow", text::count(packages, "package")),
                    );
                }
                return Ok(Continue(()));
            }
            Err(error) => return Err(error),
        };
        self.recover(&build, &failure, with_doctests, events).map(Continue)
    }

    /// Tests fail with no mutant on. Takes back the likeliest of our own measures, or ends the run.
    fn recover(
        &mut self,
        build: &Build,
        failure: &Failure,
        with_doctests: bool,
        events: &mut Events<'_>,
    ) -> Result<()> {
        let Context { project, cargo, .. } = self.context;
        // Landlock also forbids new files in the folders above the project, which tests have a right to.
        let is_denied = ["PermissionDenied", "Permission denied"].iter().any(|it| failure.attempt.output.contains(it));
        if lock(&cargo.protection).take_if(|protection| is_denied && protection.is_coarse()).is_some() {
            console::warn(
                "tests fail under the protection that keeps them from writing to the project, so they run without it",
            );
            return Ok(());
        }
        self.needs_doctests = true;
        if !with_doctests {
            return Ok(());
        }
        if !std::mem::replace(&mut self.do_plain_tests_pass, true) {
            give_up::check_plain_tests(project, cargo)?;
        }
        if !self.optimiser.packages().is_empty() {
            return self.optimiser.decide(Default::default());
        }
        events.tell(Event::Note(give_up::a_function(self.context, &mut self.builder, build, failure)?));
        Ok(())
    }
}

/// Where tests could not be kept from the user's files, says which of those have changed.
fn tell_writes(Context { project, cargo, .. }: Context<'_>, workspace: &Workspace, events: &mut Events<'_>) {
    let changed = if lock(&cargo.protection).is_none() { workspace.changed_originals(project) } else { Vec::new() };
    if let Some(first) = changed.first().and_then(|path| project.relative(path)) {
        let files = text::count(changed.len(), "file");
        events.tell(Event::Note(format!(
            "{files} of the project itself changed during the run, such as {first}; unless that was you, a test wrote there, \
             perhaps with a mutant on"
        )));
    }
}

/// Builds again for as long as rustdoc says that a doctest needs a `const fn` to stay so.
pub fn find_tests(
    project: &Project,
    cargo: &Cargo,
    builder: &mut Builder<'_>,
    build: &mut Build,
    with_doctests: bool,
) -> Result<Vec<Suite>> {
    loop {
        let found = discover::suites(project, cargo, &lock(&builder.workspace), build, with_doctests)?;
        match found {
            Ok(suites) => return Ok(suites),
            Err(output) if builder.keep_const(build, &output) => *build = builder.build()?,
            Err(output) => return give_up::check_plain_tests(project, cargo).and(Err(give_up::our_fault(&output))),
        }
    }
}
