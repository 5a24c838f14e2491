//! Places the stored verdicts in today's sources, and says which of them are stale.

use super::ResultStore;
use super::functions::Functions;
use super::reverts;
use super::snapshot::Snapshot;
use super::store::{Record, Store, StoredFile};
use crate::explanation::Gap;
use crate::report::accepted::Accepted;
use crate::report::{Changed, File, MutantResult, Report, Run};
use anyhow::Result;
use mutest_engine::model::text::count;
use mutest_engine::project::options::{CargoOptions, Choice};
use mutest_engine::project::{Project, globs};
use mutest_engine::source::marks::Marks;
use mutest_engine::source::{self, Sources};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// The latest verdict of each mutant that is still in the sources and still opted in.
pub struct LatestResults {
    pub report: Report,
    /// The ids of the undetected mutants, and of those that a run left without a verdict.
    pub to_retry: HashSet<String>,
    /// Whether the last run was interrupted, in which case mutants may be missing.
    pub was_interrupted: bool,
}

impl LatestResults {
    /// Reads the project's latest results. It is an error if it has never been run.
    pub fn load(project: &Project) -> Result<LatestResults> {
        ResultStore::open_to_read(project)?.latest_results(project)
    }

    pub(super) fn of(store: &Store, project: &Project, now: &Snapshot) -> Result<LatestResults> {
        let last_run = store.last_run.clone().unwrap_or_default();
        let cargo = cargo_options_for_all_files(store, &last_run);
        let opted_in = opted_in_sources(store, project, &cargo)?;
        let excluded = excluded_by_settings(store, project);

        let mut report = Report::new(Run {
            cargo,
            ..Run::default()
        });
        let mut unfinished = HashSet::new();
        let mut gone = 0;
        let outdated_bases = reverts::outdated_bases(store, &project.root);
        for (path, stored) in &store.files {
            let Some(text) = now.text_of(project, path) else {
                continue;
            };
            if excluded.contains(path) {
                continue;
            }
            let mut file = stored.clone();
            bring_up_to_date(&mut file, &text, now);
            file.records.retain(|record| {
                let mut bases = record.diff_base.iter();
                let is_in_diff = !bases.any(|base| outdated_bases.contains(base));
                !record.mutant.is_revert() || (is_in_diff && file.source == *text)
            });
            gone += stored.records.len() - file.records.len();
            if file.source == *text {
                drop_opted_out(&mut file, path, opted_in.as_ref());
            }
            for record in file.records.iter().filter(|record| record.is_unfinished) {
                unfinished.insert(record.mutant.id.clone());
            }
            add_file(&mut report, path, file);
        }
        apply_accepted_list(&mut report, &Accepted::load(&project.root)?);
        describe_runs(&mut report, &last_run, gone);
        if last_run.untried.iter().any(|code| code.is_changed)
            && last_run.source_digest == project.source_digest()
        {
            report.mutest.untried = last_run.untried.clone();
        }
        crate::triage::assess(&mut report);

        Ok(LatestResults {
            to_retry: ids_to_retry(&report, &unfinished),
            report,
            was_interrupted: last_run.interrupted,
        })
    }
}

/// The last run's options, widened so that they build the files of the runs before it too.
fn cargo_options_for_all_files(store: &Store, last_run: &Run) -> CargoOptions {
    let mut all = last_run.cargo.clone();
    for file in store.files.values() {
        let earlier = &file.cargo;
        // Only the whole workspace surely holds both the default packages and some named ones.
        let only_one_names_packages = earlier.package.is_empty() != all.package.is_empty();
        all.workspace |= earlier.workspace || only_one_names_packages;
        all.all_features |= earlier.all_features;
        add_missing(&mut all.package, &earlier.package);
        add_missing(&mut all.features, &earlier.features);
    }
    if all.workspace {
        all.package.clear();
    }
    all
}

fn add_missing(list: &mut Vec<String>, more: &[String]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

/// The sources that a run on these packages would choose if it had no other flags. They are not
/// worked out for a project whose mutants have only ever been chosen by `--file`.
fn opted_in_sources(
    store: &Store,
    project: &Project,
    cargo: &CargoOptions,
) -> Result<Option<Sources>> {
    if !store.records().any(|record| record.is_opted_in) {
        return Ok(None);
    }
    let mut options = project.options.clone();
    options.choice = Choice::default();
    options.cargo.package = cargo.package.clone();
    options.cargo.workspace = cargo.workspace;
    let without_flags = match project.with(&options) {
        Ok(project) => project,
        // A package of an earlier run may be gone.
        Err(_) => {
            options.cargo.package.clear();
            project.with(&options)?
        }
    };
    Ok(Some(source::choose(&without_flags)?))
}

/// The paths of the stored files that the project's settings now exclude.
fn excluded_by_settings(store: &Store, project: &Project) -> BTreeSet<String> {
    let paths: Vec<String> = store.files.keys().cloned().collect();
    let mut excluded = BTreeSet::new();
    for glob in &project.settings.exclude {
        // The settings hold the values of `--exclude` too, but that flag opts nothing out.
        if project.options.choice.exclude.contains(glob) {
            continue;
        }
        if let Ok(matching) = globs::matching(std::slice::from_ref(glob), &paths, "") {
            excluded.extend(matching);
        }
    }
    excluded
}

/// Moves the records to the file's current text, and marks the verdicts that are stale. A file
/// that does not parse at the moment keeps its old text.
fn bring_up_to_date(file: &mut StoredFile, text: &str, now: &Snapshot) {
    let functions = Functions::of(text);
    if functions.is_some() {
        file.move_to(text, functions.as_ref());
    }
    let has_current_text = file.source == text;
    for record in &mut file.records {
        if !record.mutant.was_tried() {
            continue;
        }
        let has_same_function = match &functions {
            Some(functions) => {
                functions.digest_at(record.mutant.location) == record.function_digest
            }
            None => has_current_text,
        };
        record.mutant.stale = if !has_same_function {
            Some(Changed::Function)
        } else if now.tests().behind(&record.mutant) != record.tests_digest {
            Some(Changed::Tests)
        } else {
            None
        };
    }
}

/// Drops the records of code that is now marked to be skipped, or was opted in and no longer is.
fn drop_opted_out(file: &mut StoredFile, path: &str, opted_in: Option<&Sources>) {
    let marks = Marks::of(&file.source);
    let chosen_file = opted_in.and_then(|sources| sources.files.get(path));
    let is_still_opted_in = |code: &Range<usize>| {
        let Some(chosen_file) = chosen_file else {
            return opted_in.is_some_and(|sources| sources.included.contains_key(path));
        };
        let mut items = chosen_file.outline.items.iter();
        chosen_file.is_whole
            || items.any(|item| item.is_opted_in && item.range.contains(&code.start))
            || chosen_file.is_opted_in_by_name(code.start)
            || marks.opts_in(code)
    };
    file.records.retain(|record| {
        let code = marks.range(record.mutant.location);
        // A revert may lie anywhere in an opted-in file, or in a file that one includes.
        let must_be_opted_in = record.is_opted_in && !record.mutant.is_revert();
        let is_opted_out = must_be_opted_in && !is_still_opted_in(&code);
        !is_opted_out && !marks.skips(&code, &record.mutant.mutator_name)
    });
}

fn add_file(report: &mut Report, path: &str, file: StoredFile) {
    if file.records.is_empty() {
        return;
    }
    let mutants = file.records.into_iter().map(without_acceptance).collect();
    report
        .files
        .insert(path.to_owned(), File::new(file.source, mutants));
}

/// The record's mutant as if it had not been accepted, since the accepted list may have changed.
/// A run keeps no explanation for an accepted mutant, so the advice is to get one.
fn without_acceptance(record: Record) -> MutantResult {
    let mut mutant = record.mutant;
    let Some(status) = mutant.accepted.take() else {
        return mutant;
    };
    mutant.status = status;
    mutant.status_reason = None;
    mutant.gap = status.is_undetected().then(|| Gap {
        cause: mutant.id.clone(),
        advice: "it is no longer accepted; `cargo mutest --survivors` explains it".to_owned(),
        rank: 0,
        likely_equivalent: false,
        concrete: false,
        propagation: None,
    });
    mutant
}

/// Sets the accepted survivors aside. One that was accepted after its run keeps its diagnosis,
/// which follows the reason for accepting it.
fn apply_accepted_list(report: &mut Report, list: &Accepted) {
    let mut diagnoses = HashMap::new();
    for mutant in report.mutants() {
        if mutant.status.is_undetected()
            && let Some(diagnosis) = &mutant.status_reason
        {
            diagnoses.insert(mutant.id.clone(), diagnosis.clone());
        }
    }
    list.apply(report, |_| false);
    for mutant in report.mutants_mut() {
        if mutant.accepted.is_some()
            && let Some(reason) = &mut mutant.status_reason
            && let Some(diagnosis) = diagnoses.get(&mutant.id)
        {
            *reason += &format!("; {diagnosis}");
        }
    }
}

/// Fills in what the report says of the runs behind it. `gone` is the number of stored mutants
/// whose code can no longer be found.
fn describe_runs(report: &mut Report, last_run: &Run, gone: usize) {
    let mut operators: BTreeSet<&String> = last_run.operators.iter().collect();
    operators.extend(report.mutants().map(|mutant| &mutant.mutator_name));
    report.mutest.operators = operators.into_iter().cloned().collect();
    // Only a run can tell that an acceptance is no longer needed.
    report.mutest.stale_accepted = last_run.stale_accepted.clone();
    if gone > 0 {
        let mutants = count(gone, "mutant");
        report.mutest.notes.push(format!(
            "the code of {mutants} has been edited or removed; a run finds the new ones"
        ));
    }
}

fn ids_to_retry(report: &Report, unfinished: &HashSet<String>) -> HashSet<String> {
    let mut ids = HashSet::new();
    for mutant in report.mutants() {
        let awaits_verdict = unfinished.contains(&mutant.id) && mutant.accepted.is_none();
        if mutant.status.is_undetected() || awaits_verdict {
            ids.insert(mutant.id.clone());
        }
    }
    ids
}
