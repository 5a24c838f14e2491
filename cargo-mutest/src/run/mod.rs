//! The pipeline: select, build, discover, trace, try, explain. Each step takes values and returns one.

mod baseline;
mod constants;
mod events;
mod give_up;
mod verdicts;

use crate::build::catalog::{self, Catalog};
use crate::build::{Build, Builder};
use crate::cargo::Cargo;
use crate::exec::environment::Environment;
use crate::exec::plain::PlainCopy;
use crate::exec::suite::Suite;
use crate::model::event::Event;
use crate::model::exit::{Exit, Stop};
use crate::model::mutant::Mutant;
use crate::model::text;
use crate::os::files;
use crate::os::locks::lock;
use crate::project::Project;
use crate::project::options::{Choice, Shard};
use crate::report::accepted::Accepted;
use crate::report::{Report, Run};
use crate::select::{self, Sources};
use crate::workspace::Workspace;
use crate::{console, discover};
use anyhow::{Result, bail, ensure};
use events::Events;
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
pub type Observer<'a> = &'a mut dyn FnMut(&Event<'_>) -> ControlFlow<()>;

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
    let sources = select::choose(project)?;
    let mut events = Events::new(heading(project, &sources)?, started, observer);
    sources.notes.iter().for_each(|note| events.tell(Event::Note(note.clone())));
    let mut catalog = Catalog::default();
    if sources.files.is_empty() {
        ensure_some(&project.options.choice, &sources, &catalog)?;
    } else {
        let cargo = Cargo::new(project)?;
        events.tell(Event::Phase("prepare"));
        match steps(Context { project, cargo: &cargo, sources: &sources }, request, &mut catalog, &mut events) {
            Err(error) if matches!(error.downcast_ref(), Some(Stop::Enough)) => {}
            Err(error) if Exit::of(&error) == Exit::Interrupted && !catalog.mutants.is_empty() => {
                events.tell(Event::Interrupted)
            }
            other => other?,
        }
    }
    if let Some(changes) = sources.changes.as_ref().filter(|_| !events.has_mutants()) {
        let rest =
            if changes.touches_tests { "; it changes or deletes tests, so only a whole run can judge it" } else { "" };
        events.tell(Event::Note(format!("the diff touches no mutant{rest}")));
    }
    let mut report = events.finish();
    accepted.apply(&mut report, |it| {
        catalog.is_gone(project, &sources, [&it.file, &it.function, &it.id], it.context.as_ref())
    });
    Ok(report)
}

fn steps(context: Context<'_>, request: &Request, catalog: &mut Catalog, events: &mut Events<'_>) -> Result<()> {
    let Context { project, cargo, sources } = context;
    // Both copies are made at once, so that an edit during the run is in neither.
    let snapshot = project.options.choice.constants.then(|| PlainCopy::snapshot(project)).transpose()?;
    let mut builder = Builder::new(project, cargo, sources, project.test_options().for_test())?;
    let mut do_plain_tests_pass = false;
    loop {
        let mut build = builder.build()?;
        events.tell(Event::Phase("build"));
        let suites =
            if request.is_listing { Vec::new() } else { find_tests(project, cargo, &mut builder, &mut build)? };
        *catalog = catalog::catalog(sources, &build, &select::function_names(project)?);
        ensure_some(&project.options.choice, sources, catalog)?;
        let chosen = narrow(&project.options.choice, &catalog.mutants, request)?;
        catalog.notes.iter().for_each(|note| events.tell(Event::Note(note.clone())));
        events.tell(Event::Listed(chosen.iter().map(|&mutant| (mutant, &*sources.files[&mutant.file].text)).collect()));
        if request.is_listing || chosen.is_empty() {
            return Ok(());
        }
        events.tell(Event::Phase("doctests"));
        let environment = Environment::new(cargo.scratch(), &project.settings)?;
        let failure = match baseline::establish(context, &environment, &builder, &suites, events)? {
            Err(failure) => failure,
            Ok(baseline) => {
                events.tell(Event::Phase("trace"));
                let ended = verdicts::get(
                    context,
                    baseline,
                    (&build, snapshot),
                    (&chosen, &catalog.mutants),
                    request.order.as_ref(),
                    events,
                );
                tell_writes(context, &lock(&builder.workspace), events);
                return ended;
            }
        };
        // Landlock also forbids new files in the folders above the project, which tests have a right to.
        let is_denied = ["PermissionDenied", "Permission denied"].iter().any(|it| failure.attempt.output.contains(it));
        if lock(&cargo.protection).take_if(|protection| is_denied && protection.is_coarse()).is_some() {
            console::warn(
                "tests fail under the protection that keeps them from writing to the project, so they run without it",
            );
            continue;
        }
        if !std::mem::replace(&mut do_plain_tests_pass, true) {
            give_up::check_plain_tests(project, cargo)?;
        }
        events.tell(Event::Note(give_up::a_function(context, &mut builder, &build, &failure)?));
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
) -> Result<Vec<Suite>> {
    loop {
        let found = discover::suites(project, cargo, &lock(&builder.workspace), build)?;
        match found {
            Ok(suites) => return Ok(suites),
            Err(output) if builder.keep_const(build, &output) => *build = builder.build()?,
            Err(output) => return give_up::check_plain_tests(project, cargo).and(Err(give_up::our_fault(&output))),
        }
    }
}

fn heading(project: &Project, sources: &Sources) -> Result<Run> {
    let (choice, settings) = (&project.options.choice, &project.settings);
    let files: BTreeMap<_, _> = sources.files.iter().map(|(path, source)| (path, &source.lines)).collect();
    let limits = (settings.timeout, settings.memory, choice.constants, choice.survivors);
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
        settings_digest: files::digest(serde_json::to_vec(&(chosen, limits, project.test_options()))?),
        ..Run::default()
    })
}

/// Having no mutant is wrong usage, unless a diff is why.
fn ensure_some(choice: &Choice, sources: &Sources, catalog: &Catalog) -> Result<()> {
    if !catalog.mutants.is_empty() || (sources.changes.is_some() && sources.has_opt_in) || choice.survivors {
        return Ok(());
    }
    let notes: String = sources.notes.iter().chain(&catalog.notes).map(|note| format!("\nnote: {note}")).collect();
    match sources.has_opt_in {
        true => bail!(
            "the chosen code has no mutants; check that it has functions which are not skipped, and that the \
             selected packages (-p, --workspace) and features build it{notes}"
        ),
        false => bail!("nothing is opted in. {}{notes}", select::HOW_TO_OPT_IN),
    }
}

/// The mutants that are to be in the report.
fn narrow<'a>(choice: &Choice, mutants: &'a [Mutant], request: &Request) -> Result<Vec<&'a Mutant>> {
    for id in &choice.id {
        let is_known = mutants.iter().any(|mutant| mutant.id == *id);
        ensure!(is_known, "--id: the chosen code has no mutant `{id}`; `cargo mutest list` shows the ids");
    }
    let Shard { index, count } = choice.shard.unwrap_or(Shard { index: 0, count: 1 });
    let is_chosen = |Mutant { id, .. }: &&Mutant| {
        (choice.id.is_empty() || choice.id.contains(id)) && request.only.as_ref().is_none_or(|ids| ids.contains(id))
    };
    // Neighbours cost about the same, so dealing them out in turn evens the work.
    Ok(mutants.iter().filter(is_chosen).skip(index).step_by(count).collect())
}
