//! Joins the reports of shards into the report that the unsplit run would have given.

use super::{File, MutantResult, Report, Run};
use anyhow::{Context, Result, bail, ensure};
use mutest_engine::model::event::TestSummary;
use mutest_engine::project::options::Shard;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Joins the reports in these folders, which must be all the shards of one run.
pub fn merge(folders: &[PathBuf]) -> Result<Report> {
    let mut parts = Vec::new();
    for folder in folders {
        parts.push(ShardReport::load(folder)?);
    }
    parts.sort_by_key(|part| part.shard.index);
    ensure_same_run(&parts)?;
    ensure_none_missing(&parts)?;
    ensure_no_shared_mutant(&parts)?;

    let mut reports = parts.into_iter().map(|part| part.report);
    let mut whole = reports.next().context("name the shards' folders")?;
    for report in reports {
        add_report(&mut whole, report);
    }
    for file in whole.files.values_mut() {
        file.mutants.sort_by(MutantResult::source_order);
    }
    crate::triage::assess(&mut whole);
    let run = &mut whole.mutest;
    run.shard = None;
    if let Some(scope) = &mut run.scope {
        scope
            .narrowed_by
            .retain(|flag| !flag.starts_with("--shard "));
    }
    run.stale_accepted.sort();
    run.stale_accepted.dedup();
    Ok(whole)
}

/// The report of one shard.
struct ShardReport<'a> {
    folder: &'a Path,
    shard: Shard,
    report: Report,
}

impl ShardReport<'_> {
    fn load(folder: &Path) -> Result<ShardReport<'_>> {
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
        Ok(ShardReport {
            folder,
            shard,
            report,
        })
    }

    /// What keeps the two from being shards of one run, as the end of "they come from different".
    fn difference(&self, other: &ShardReport<'_>) -> Option<&'static str> {
        let ours = &self.report.mutest;
        let theirs = &other.report.mutest;
        if self.report.framework.version != other.report.framework.version {
            Some("versions of mutest; run every shard with the same one")
        } else if self.shard.count != other.shard.count {
            Some("shard counts; give every shard the same N in --shard K/N")
        } else if ours.source_digest != theirs.source_digest {
            Some("sources; run every shard on the same commit")
        } else if ours.settings_digest != theirs.settings_digest
            || ours.min_score != theirs.min_score
            || ours.deny_untried != theirs.deny_untried
        {
            Some("settings; run every shard with the same flags")
        } else {
            None
        }
    }
}

/// Fails unless the parts, which are sorted by index, are different shards of the same run.
fn ensure_same_run(parts: &[ShardReport<'_>]) -> Result<()> {
    for [part, next] in parts.array_windows() {
        let both = format!("{} and {}", part.folder.display(), next.folder.display());
        if let Some(difference) = part.difference(next) {
            bail!("{both} come from different {difference}");
        }
        let Shard { index, count } = part.shard;
        ensure!(
            index != next.shard.index,
            "shard {index}/{count} is repeated, in {both}; name each shard once"
        );
    }
    Ok(())
}

fn ensure_none_missing(parts: &[ShardReport<'_>]) -> Result<()> {
    let count = parts.first().map_or(0, |part| part.shard.count);
    for index in 0..count {
        ensure!(
            parts.iter().any(|part| part.shard.index == index),
            "shard {index}/{count} is missing; name the folders of all {count} shards"
        );
    }
    Ok(())
}

fn ensure_no_shared_mutant(parts: &[ShardReport<'_>]) -> Result<()> {
    let mut ids = BTreeSet::new();
    for mutant in parts.iter().flat_map(|part| part.report.mutants()) {
        let is_new = ids.insert(&mutant.id);
        ensure!(
            is_new,
            "two shards hold the mutant `{}`, so they were split differently; \
             run every shard on the same platform and toolchain",
            mutant.id
        );
    }
    Ok(())
}

fn add_report(whole: &mut Report, part: Report) {
    for (path, file) in part.files {
        let empty = File::new(file.source, Vec::new());
        let joined = whole.files.entry(path).or_insert(empty);
        joined.mutants.extend(file.mutants);
    }
    for (path, file) in part.test_files {
        let joined = whole.test_files.entry(path).or_default();
        add_tests(&mut joined.tests, file.tests);
    }
    add_run(&mut whole.mutest, part.mutest);
}

fn add_run(whole: &mut Run, mut part: Run) {
    // Shards run side by side, so the slowest gives the time.
    if part.seconds > whole.seconds {
        whole.seconds = part.seconds;
        whole.phases = part.phases;
    }
    part.notes.retain(|note| !whole.notes.contains(note));
    whole.notes.extend(part.notes);
    // Only the shard that rebuilt a mutant knows whether it compiles.
    part.untried.retain(|code| !whole.untried.contains(code));
    whole.untried.extend(part.untried);
    if let Some(scope) = &mut whole.scope
        && scope.stopped_by.is_none()
    {
        scope.stopped_by = part.scope.and_then(|scope| scope.stopped_by);
    }
    whole.stale_accepted.extend(part.stale_accepted);
}

/// Adds a shard's tests. The figures of a test that ran in several shards are summed.
fn add_tests(tests: &mut Vec<TestSummary>, more: Vec<TestSummary>) {
    let mut index_by_id = BTreeMap::new();
    for (index, test) in tests.iter().enumerate() {
        index_by_id.insert(test.id.clone(), index);
    }
    for test in more {
        let Some(&index) = index_by_id.get(&test.id) else {
            tests.push(test);
            continue;
        };
        let sum = &mut tests[index];
        sum.flaky |= test.flaky;
        sum.reached += test.reached;
        sum.passed += test.passed;
        sum.seconds += test.seconds;
    }
}
