//! A run: from a project's sources to a verdict for each mutant, as a stream of events.
//!
//! `simple.rs` is the small runner, and the place to start reading. `passes.rs` has the order of
//! the steps. The default runner takes the same steps, except that it leaves cargo out: it starts
//! the test binaries itself, with only the tests that reach each mutant (`verdict::trial`).

mod baseline;
mod choose;
pub mod data_guard;
pub mod incremental;
mod journal;
mod listener;
mod mutants;
mod optimise;
mod passes;
mod rebuild;
mod recorder;
mod recover;
mod reverts;
mod runners;
mod server_warning;
mod simple;

pub use listener::{Listener, Survivor, Survivors, TraceEvidence};
pub use recover::mend_doctests;

use crate::build::catalog::Catalog;
use crate::cargo::Cargo;
use crate::model::event::{Event, Phase};
use crate::model::exit::Exit;
use crate::model::mutant::Mutant;
use crate::os::files;
use crate::project::Project;
use crate::source::Sources;
use anyhow::Result;
use listener::Events;
use std::collections::{BTreeMap, HashSet};

/// What a command asks of a run, beyond the project's options.
#[derive(Default)]
pub struct Request {
    /// The mutants are built and listed, and no test runs.
    pub is_listing: bool,
    /// If present, only the mutants with these ids are chosen.
    pub only: Option<HashSet<String>>,
    pub order: Option<Order>,
    /// The run ends once [`data_guard`] has held back its mutants, and tries none of the others.
    pub only_guards_data: bool,
    /// If present, the run reuses the earlier verdicts that still hold.
    pub incremental: Option<incremental::Start>,
}

/// Sorts mutants into the order in which to try them.
pub type Order = Box<dyn Fn(&mut [&Mutant])>;

/// What every step of one run may read.
#[derive(Clone, Copy)]
struct Context<'a> {
    project: &'a Project,
    sources: &'a Sources,
    request: &'a Request,
    cargo: &'a Cargo,
}

/// Builds the mutants of `sources`, runs the tests against them, and tells the listener.
///
/// Returns every mutant that was built, chosen or not. An interrupt is an error only until the
/// mutants are known. After that it is an event, and the verdicts so far hold.
pub fn run(
    project: &Project,
    sources: &Sources,
    request: &Request,
    listener: &mut dyn Listener,
) -> Result<Catalog> {
    let mut events = Events::new(listener);
    for note in &sources.notes {
        events.note(note);
    }
    let mut catalog = Catalog::default();
    choose::ensure_reverts_have_diff(&project.options.choice)?;
    if sources.files.is_empty() && !reverts::exist_in(sources) {
        choose::ensure_mutants_exist(&project.options.choice, sources, &catalog)?;
        events.emit_untried(&catalog, project, sources);
        return Ok(catalog);
    }

    let cargo = Cargo::new(project)?;
    events.end_phase(Phase::Prepare);
    let context = Context {
        project,
        sources,
        request,
        cargo: &cargo,
    };
    if let Err(error) = passes::run(context, &mut catalog, &mut events) {
        if Exit::of(&error) != Exit::Interrupted || catalog.mutants.is_empty() {
            return Err(error);
        }
        events.emit(Event::Interrupted);
    }
    events.emit_untried(&catalog, project, sources);
    Ok(catalog)
}

/// A digest of the settings that decide which mutants there are and how they are tested. A run is
/// resumed, and shards are merged, only where it is equal.
///
/// Reports store it, so the order and the nesting of its parts must not change.
pub fn settings_digest(project: &Project, sources: &Sources) -> Result<String> {
    let choice = &project.options.choice;
    let settings = &project.settings;
    let lines_by_file: BTreeMap<_, _> = sources
        .files
        .iter()
        .map(|(path, source)| (path, &source.lines))
        .collect();
    let which_mutants = (
        lines_by_file,
        &choice.function,
        &settings.exclude_functions,
        &choice.id,
        &settings.operators,
        &settings.skip_calls,
        &settings.skip_macros,
    );
    let limits = (
        settings.timeout,
        settings.memory,
        choice.constants,
        choice.survivors,
    );
    let encoded = serde_json::to_vec(&(which_mutants, limits, project.test_options()))?;
    Ok(files::digest(encoded))
}
