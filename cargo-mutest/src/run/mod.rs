//! The main job: choose the mutants, build them, have them judged, and put the report together.

pub mod judge;

use crate::build::catalog::{self, Catalog, Entry};
use crate::build::{Build, suites};
use crate::cargo::Cargo;
use crate::cli::args::Shard;
use crate::console::Clock;
use crate::model::exit::Exit;
use crate::os::files;
use crate::project::Project;
use crate::report::accepted::Accepted;
use crate::report::{self, Report, Run};
use crate::select::{self, Sources};
use anyhow::{Result, bail, ensure};
use std::collections::{BTreeMap, HashSet};

/// With `is_listing` no test runs. `only` holds the ids that `--survivors` leaves.
pub fn run(project: &Project, is_listing: bool, only: Option<&HashSet<String>>) -> Result<Report> {
    let mut clock = Clock::start();
    let accepted = Accepted::load(&project.root)?;
    let sources = select::choose(project)?;
    let mut report = Report::new(heading(project, &sources)?);
    let mut catalog = Catalog::default();
    if !sources.files.is_empty() {
        let cargo = Cargo::new(project)?;
        clock.end("prepare");
        let mut build = Build::new(&cargo, &sources, project.test_options().for_test())?;
        clock.end("build");
        let suites = if is_listing { Vec::new() } else { suites::find(&mut build)? };
        catalog = catalog::catalog(&build)?;
        let notes = build.listing.notes.iter().map(|note| format!("{}:{}: {}", note.file, note.line, note.text));
        report.mutest.notes.extend(notes.chain(catalog.entries.iter().filter_map(Entry::note)));
        report.mutest.notes.dedup();
        // Some selections build nothing but unit tests, so the builds alone cannot tell.
        let is_conditional = |line: &str| ["cfg_attr", "test", "mutate"].iter().all(|word| line.contains(word));
        let hidden: HashSet<&String> = catalog.entries.iter().filter(|e| e.is_test_only).map(|e| &e.file).collect();
        if hidden.into_iter().any(|file| sources.files[file].text.lines().any(is_conditional)) {
            let note = "some mutants exist only under `cfg(test)`, so only unit tests can see them";
            report.mutest.notes.push(note.to_owned());
        }
        ensure_some(project, &sources, !catalog.entries.is_empty(), &report.mutest.notes)?;
        let others = narrow(project, &mut catalog.entries, only)?;
        if !is_listing && !catalog.entries.is_empty() {
            clock.end("doctests");
            match judge::all(&mut build, suites, &mut catalog.entries, &others, &mut report, &mut clock) {
                Err(error) if Exit::of(&error) == Exit::Interrupted => report.mutest.interrupted = true,
                other => other?,
            }
        }
        for Entry { file, mutant, .. } in catalog.entries.drain(..) {
            let source = &sources.files[&file].text;
            let empty = || report::File { language: "rust".to_owned(), source: source.clone(), mutants: Vec::new() };
            report.files.entry(file).or_insert_with(empty).mutants.push(mutant);
        }
    } else {
        ensure_some(project, &sources, false, &report.mutest.notes)?;
    }
    if let Some(changes) = sources.changes.as_ref().filter(|_| report.files.is_empty()) {
        let rest =
            if changes.touches_tests { "; it changes or deletes tests, so only a whole run can judge it" } else { "" };
        report.mutest.notes.push(format!("the diff touches no mutant{rest}"));
    }
    accepted.apply(&mut report, |file, function, id| match sources.files.get(file) {
        Some(source) => {
            // A function that is in the file but not in this build may be in one with other features.
            let is_there = source.outline.functions.iter().any(|other| other.name == function);
            let is_known = !is_there || catalog.built.contains(&(file.to_owned(), function.to_owned()));
            source.lines.is_empty() && is_known && !catalog.ids.contains(id)
        }
        None => !project.root.join(file).exists(),
    });
    (report.mutest.seconds, report.mutest.phases) = clock.stop();
    Ok(report)
}

fn heading(project: &Project, sources: &Sources) -> Result<Run> {
    let (choice, settings) = (&project.options.choice, &project.settings);
    let files: BTreeMap<_, _> = sources.files.iter().map(|(path, source)| (path, &source.lines)).collect();
    let limits = (settings.timeout, settings.memory, choice.constants, choice.survivors);
    let chosen =
        (files, &choice.function, &choice.id, &settings.operators, &settings.skip_calls, &settings.skip_macros);
    Ok(Run {
        operators: settings.operators.clone(),
        cargo: project.options.cargo.clone(),
        min_score: settings.min_score,
        shard: choice.shard,
        source_digest: select::digest(project),
        settings_digest: files::digest(serde_json::to_vec(&(chosen, limits, project.test_options()))?),
        notes: sources.notes.clone(),
        ..Run::default()
    })
}

/// Having no mutant is wrong usage, unless a diff is why.
fn ensure_some(project: &Project, sources: &Sources, has_mutants: bool, notes: &[String]) -> Result<()> {
    if has_mutants || (sources.changes.is_some() && sources.has_opt_in) || project.options.choice.survivors {
        return Ok(());
    }
    let notes: String = notes.iter().map(|note| format!("\nnote: {note}")).collect();
    match sources.has_opt_in {
        true => bail!(
            "the chosen code has no mutants; check that it has functions which are not skipped, and that the \
             selected packages (-p, --workspace) and features build it{notes}"
        ),
        false => bail!("nothing is opted in. {}{notes}", select::HOW_TO_OPT_IN),
    }
}

/// Takes out the mutants that are not to be tried, and returns them.
fn narrow(project: &Project, entries: &mut Vec<Entry>, only: Option<&HashSet<String>>) -> Result<Vec<Entry>> {
    let choice = &project.options.choice;
    for id in &choice.id {
        let is_known = entries.iter().any(|entry| entry.mutant.id == *id);
        ensure!(is_known, "--id: the chosen code has no mutant `{id}`; `cargo mutest list` shows the ids");
    }
    let Shard { index, count } = choice.shard.unwrap_or(Shard { index: 0, count: 1 });
    // Neighbours cost about the same, so dealing them out in turn evens the work.
    let mut turns = (0..count).cycle();
    let mut is_chosen = |id: &String| {
        (choice.id.is_empty() || choice.id.contains(id))
            && only.is_none_or(|ids| ids.contains(id))
            && turns.next() == Some(index)
    };
    Ok(entries.extract_if(.., |entry| !is_chosen(&entry.mutant.id)).collect())
}
