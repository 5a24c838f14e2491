//! Places the stored verdicts in today's sources, and says which are stale.

use super::Snapshot;
use super::functions::Functions;
use super::store::{Record, Store, StoredFile};
use crate::explanation::Gap;
use crate::report::accepted::Accepted;
use crate::report::{Changed, File, MutantResult, Report, Run};
use anyhow::Result;
use mutest_engine::model::text::count;
use mutest_engine::project::options::{CargoOptions, Choice, Options};
use mutest_engine::project::{Project, globs};
use mutest_engine::source::marks::Marks;
use mutest_engine::source::outline::Candidate;
use mutest_engine::source::{self, Sources};
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct LatestResults {
    pub report: Report,
    /// The undetected mutants, and those that an unfinished run left without a verdict.
    pub to_retry: HashSet<String>,
    /// The last run did not end, so a want of survivors says nothing.
    pub is_unfinished: bool,
}

impl LatestResults {
    pub(super) fn of(store: &Store, project: &Project, now: &Snapshot) -> Result<LatestResults> {
        let latest = store.latest.clone().unwrap_or_default();
        let cargo = cargo_for_all(store, &latest);
        let opted_in = opted_in(store, project, &cargo)?;
        let paths: Vec<String> = store.files.keys().cloned().collect();
        // The flag `--exclude` stands in the settings too, and narrows a command without opting anything out.
        let globs = project
            .settings
            .exclude
            .iter()
            .filter(|glob| !project.options.choice.exclude.contains(glob));
        let excluded: BTreeSet<String> = globs
            .flat_map(|glob| globs::matching(std::slice::from_ref(glob), &paths, ""))
            .flatten()
            .collect();

        let mut report = Report::new(Run {
            cargo,
            ..Run::default()
        });
        let (mut left, mut gone) = (HashSet::new(), 0);
        for (path, stored) in store
            .files
            .iter()
            .filter(|(path, _)| !excluded.contains(*path))
        {
            let Some(text) = now.sources.get(path) else {
                continue;
            };
            let mut file = stored.clone();
            bring_up_to_date(&mut file, text, now);
            gone += stored.records.len() - file.records.len();
            keep_opted_in(
                &mut file,
                opted_in.as_ref().map(|sources| (sources, path.as_str())),
                text,
            );
            left.extend(
                file.records
                    .iter()
                    .filter(|record| record.is_left)
                    .map(|record| record.mutant.id.clone()),
            );
            let mutants: Vec<_> = file
                .records
                .into_iter()
                .map(|record| unaccepted(record.mutant))
                .collect();
            if !mutants.is_empty() {
                report.files.insert(
                    path.clone(),
                    File {
                        language: "rust".to_owned(),
                        source: file.source,
                        mutants,
                    },
                );
            }
        }
        accept(&mut report, &Accepted::load(&project.root)?);

        let operators: BTreeSet<&String> = report
            .mutants()
            .map(|(_, mutant)| &mutant.mutator_name)
            .collect();
        report.mutest.operators = operators
            .into_iter()
            .chain(&latest.operators)
            .cloned()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        // Only a run can tell that an acceptance no longer serves.
        report.mutest.stale_accepted = latest.stale_accepted;
        if gone > 0 {
            let note = format!(
                "the code of {} has been edited or removed; a run finds the new ones",
                count(gone, "mutant")
            );
            report.mutest.notes.push(note);
        }
        let is_open = |m: &&MutantResult| {
            m.status.is_undetected() || (left.contains(&m.id) && m.accepted.is_none())
        };
        let to_retry = report
            .mutants()
            .map(|(_, mutant)| mutant)
            .filter(is_open)
            .map(|m| m.id.clone())
            .collect();
        Ok(LatestResults {
            report,
            to_retry,
            is_unfinished: latest.interrupted,
        })
    }
}

/// The last run's options, widened so that they build the files of the runs before it too.
fn cargo_for_all(store: &Store, latest: &Run) -> CargoOptions {
    let mut all = latest.cargo.clone();
    for StoredFile { cargo, .. } in store.files.values() {
        all.workspace |= cargo.workspace || cargo.package.is_empty() != all.package.is_empty();
        for (list, more) in [
            (&mut all.package, &cargo.package),
            (&mut all.features, &cargo.features),
        ] {
            let new: Vec<String> = more
                .iter()
                .filter(|item| !list.contains(item))
                .cloned()
                .collect();
            list.extend(new);
        }
        all.all_features |= cargo.all_features;
    }
    if all.workspace {
        all.package.clear();
    }
    all
}

/// What a run with no flag but the packages would choose. It is not needed where only `--file` ever chose.
fn opted_in(store: &Store, project: &Project, cargo: &CargoOptions) -> Result<Option<Sources>> {
    if !store
        .files
        .values()
        .flat_map(|file| &file.records)
        .any(|record| record.is_opted_in)
    {
        return Ok(None);
    }
    let mut options = Options {
        choice: Choice::default(),
        ..project.options.clone()
    };
    (options.cargo.package, options.cargo.workspace) = (cargo.package.clone(), cargo.workspace);
    // A package of an earlier run may be gone.
    let plain = project.with(&options).or_else(|_| {
        options.cargo.package.clear();
        project.with(&options)
    })?;
    source::choose(&plain).map(Some)
}

/// A file that is not Rust at the moment keeps its old text.
fn bring_up_to_date(file: &mut StoredFile, text: &str, now: &Snapshot) {
    let functions = Functions::of(text);
    if functions.is_some() {
        file.move_to(text, functions.as_ref());
    }
    let is_same_text = file.source == text;
    for record in file
        .records
        .iter_mut()
        .filter(|record| record.has_verdict())
    {
        let function = functions
            .as_ref()
            .map(|functions| functions.digest_at(record.mutant.location));
        record.mutant.stale =
            if !function.map_or(is_same_text, |function| function == record.function) {
                Some(Changed::Function)
            } else {
                (now.tests().behind(&record.mutant) != record.tests).then_some(Changed::Tests)
            };
    }
}

fn keep_opted_in(file: &mut StoredFile, chosen: Option<(&Sources, &str)>, text: &str) {
    if file.source != text {
        return;
    }
    let (marks, source) = (
        Marks::of(text),
        chosen.and_then(|(sources, path)| sources.files.get(path)),
    );
    file.records.retain(
        |Record {
             mutant,
             is_opted_in,
             ..
         }| {
            let code = marks.range(mutant.location);
            let is_chosen = !is_opted_in
                || source.is_some_and(|source| {
                    let is_in_module =
                        |item: &Candidate| item.is_opted_in && item.range.contains(&code.start);
                    source.is_whole
                        || source.outline.items.iter().any(is_in_module)
                        || marks.opts_in(&code)
                });
            is_chosen && !marks.skips(&code, &mutant.mutator_name)
        },
    );
}

/// A mutant that was accepted after its run keeps its diagnosis, after the reason for accepting it.
fn accept(report: &mut Report, list: &Accepted) {
    let undetected = report
        .mutants()
        .filter(|(_, mutant)| mutant.status.is_undetected());
    let diagnoses: HashMap<_, _> = undetected
        .filter_map(|(_, mutant)| Some((mutant.id.clone(), mutant.status_reason.clone()?)))
        .collect();
    list.apply(report, |_| false);
    for mutant in report
        .files
        .values_mut()
        .flat_map(|file| &mut file.mutants)
        .filter(|it| it.accepted.is_some())
    {
        if let Some((reason, diagnosis)) =
            mutant.status_reason.as_mut().zip(diagnoses.get(&mutant.id))
        {
            *reason += &format!("; {diagnosis}");
        }
    }
}

/// The accepted list may have changed since the run, which kept no explanation of what the list held then.
fn unaccepted(mut mutant: MutantResult) -> MutantResult {
    let Some(status) = mutant.accepted.take() else {
        return mutant;
    };
    let advice = "it is no longer accepted; `cargo mutest --survivors` explains it".to_owned();
    let gap = status.is_undetected().then(|| Gap {
        cause: mutant.id.clone(),
        advice,
        rank: 0,
        likely_equivalent: false,
        concrete: false,
        propagation: None,
    });
    MutantResult {
        status,
        gap,
        status_reason: None,
        ..mutant
    }
}
