//! Applies the flags that choose mutants to a finished report, for `verify` and `accept --all`.

use crate::report::{MutantResult, Report};
use anyhow::{Result, ensure};
use mutest_engine::model::text;
use mutest_engine::os::files;
use mutest_engine::project::globs;
use mutest_engine::project::options::Choice;
use mutest_protocol::operators;
use std::collections::BTreeSet;
use std::path::Path;

/// Only flags count here: the settings have already shaped the report.
pub fn chosen<'a>(report: &'a Report, choice: &Choice) -> Result<Vec<(&'a str, &'a MutantResult)>> {
    let needing_sources = [
        ("--function", !choice.function.is_empty()),
        ("--exclude-function", !choice.exclude_function.is_empty()),
        ("--since", choice.since.is_some()),
        ("--in-diff", choice.in_diff.is_some()),
        ("--shard", choice.shard.is_some()),
    ];
    for (flag, is_given) in needing_sources {
        ensure!(
            !is_given,
            "{flag} narrows a run, not its report; run `cargo mutest` with it, then this without it"
        );
    }
    for id in &choice.id {
        report.find(id)?;
    }
    let files: Vec<String> = report.files.keys().cloned().collect();
    let named = globs::matching(&choice.file, &files, "--file, in the last report")?;
    let excluded = globs::matching(&choice.exclude, &files, "--exclude, in the last report")?;
    let is_named = |family: &str| {
        choice
            .operator
            .iter()
            .any(|name| operators::named(name).contains(&family))
    };
    let is_chosen = |&(path, mutant): &(&str, &MutantResult)| {
        (named.is_empty() || named.contains(path))
            && !excluded.contains(path)
            && (choice.operator.is_empty() || is_named(&mutant.mutator_name))
            && (choice.id.is_empty() || choice.id.contains(&mutant.id))
            && (!choice.survivors || mutant.own_status().is_undetected())
    };
    Ok(report.mutants().filter(is_chosen).collect())
}

/// A command that makes these mutants as edits needs their files as the report has them.
pub fn ensure_unchanged(
    report: &Report,
    mutants: &[(&str, &MutantResult)],
    root: &Path,
    command: &str,
) -> Result<()> {
    for path in mutants
        .iter()
        .map(|&(path, _)| path)
        .collect::<BTreeSet<_>>()
    {
        let is_same = files::read(&root.join(path)).is_ok_and(|now| {
            text::without_mark(&now)
                .lines()
                .eq(report.files[path].source.lines())
        });
        ensure!(
            is_same,
            "{path} has changed since the report; run `cargo mutest` again, then {command}"
        );
    }
    Ok(())
}
