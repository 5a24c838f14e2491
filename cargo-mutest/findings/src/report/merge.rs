//! Joins the reports of shards into the report of the unsplit run.

use crate::report::{File, Report};
use anyhow::{Context, Result, bail, ensure};
use mutest_engine::model::event::TestSummary;
use mutest_engine::project::options::Shard;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

struct Part<'a> {
    folder: &'a Path,
    shard: Shard,
    report: Report,
}

pub fn merge(folders: &[PathBuf]) -> Result<Report> {
    let parts = folders.iter().map(|folder| Part::load(folder));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    parts.sort_by_key(|part| part.shard.index);
    check(&parts)?;
    let reports = parts.into_iter().map(|part| part.report);
    let mut whole = reports.reduce(join).context("name the shards' folders")?;
    for file in whole.files.values_mut() {
        file.mutants
            .sort_by(|a, b| (a.location, &a.id).cmp(&(b.location, &b.id)));
    }
    whole.mutest.shard = None;
    whole.mutest.scope.iter_mut().for_each(|scope| {
        scope
            .narrowed_by
            .retain(|flag| !flag.starts_with("--shard "))
    });
    whole.mutest.stale_accepted.sort();
    whole.mutest.stale_accepted.dedup();
    Ok(whole)
}

impl Part<'_> {
    fn load(folder: &Path) -> Result<Part<'_>> {
        let report = Report::load(folder)?;
        let shown = folder.display();
        let shard = report.mutest.shard.with_context(|| {
            format!("the report in {shown} is not a shard; make each with --shard K/N")
        })?;
        ensure!(
            !report.mutest.interrupted,
            "the run in {shown} was interrupted; run shard {}/{} again",
            shard.index,
            shard.count
        );
        Ok(Part {
            folder,
            shard,
            report,
        })
    }

    /// What keeps the two from being shards of one run.
    fn difference(&self, other: &Part) -> Option<&'static str> {
        let (ours, theirs) = (&self.report.mutest, &other.report.mutest);
        if self.report.framework.version != other.report.framework.version {
            Some("versions of mutest; run every shard with the same one")
        } else if self.shard.count != other.shard.count {
            Some("shard counts; give every shard the same N in --shard K/N")
        } else if ours.source_digest != theirs.source_digest {
            Some("sources; run every shard on the same commit")
        } else if ours.settings_digest != theirs.settings_digest
            || ours.min_score != theirs.min_score
        {
            Some("settings; run every shard with the same flags")
        } else {
            None
        }
    }
}

/// `parts` are sorted by index.
fn check(parts: &[Part]) -> Result<()> {
    for [one, next] in parts.array_windows() {
        let both = format!("{} and {}", one.folder.display(), next.folder.display());
        if let Some(difference) = one.difference(next) {
            bail!("{both} come from different {difference}");
        }
        let Shard { index, count } = one.shard;
        ensure!(
            index != next.shard.index,
            "shard {index}/{count} is repeated, in {both}; name each shard once"
        );
    }
    let count = parts.first().map_or(0, |part| part.shard.count);
    let is_missing = |&index: &usize| parts.iter().all(|part| part.shard.index != index);
    if let Some(index) = (0..count).find(is_missing) {
        bail!("shard {index}/{count} is missing; name the folders of all {count} shards");
    }
    let mut ids = BTreeSet::new();
    for (_, mutant) in parts.iter().flat_map(|part| part.report.mutants()) {
        ensure!(
            ids.insert(&mutant.id),
            "two shards hold the mutant `{}`, so they were split differently; \
             run every shard on the same platform and toolchain",
            mutant.id
        );
    }
    Ok(())
}

fn join(mut whole: Report, part: Report) -> Report {
    for (path, file) in part.files {
        let empty = File {
            mutants: Vec::new(),
            ..file
        };
        whole
            .files
            .entry(path)
            .or_insert(empty)
            .mutants
            .extend(file.mutants);
    }
    for (path, file) in part.test_files {
        add_tests(
            &mut whole.test_files.entry(path).or_default().tests,
            file.tests,
        );
    }
    let (run, mut other) = (&mut whole.mutest, part.mutest);
    if other.seconds > run.seconds {
        (run.seconds, run.phases) = (other.seconds, other.phases);
    }
    other.notes.retain(|note| !run.notes.contains(note));
    run.notes.extend(other.notes);
    if let (Some(ours), Some(theirs)) = (&mut run.scope, other.scope) {
        ours.stopped_by = ours.stopped_by.take().or(theirs.stopped_by);
    }
    run.stale_accepted.extend(other.stale_accepted);
    whole
}

fn add_tests(tests: &mut Vec<TestSummary>, more: Vec<TestSummary>) {
    let places: BTreeMap<_, _> = tests.iter().map(|test| test.id.clone()).zip(0..).collect();
    for test in more {
        let Some(&place) = places.get(&test.id) else {
            tests.push(test);
            continue;
        };
        let sum: &mut TestSummary = &mut tests[place];
        sum.flaky |= test.flaky;
        sum.reached += test.reached;
        sum.passed += test.passed;
        sum.seconds += test.seconds;
    }
}
