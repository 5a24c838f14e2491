//! Applies the flags that choose mutants to a finished report, for `verify` and `accept --all`.

use crate::project::globs;
use crate::project::options::Choice;
use crate::report::{MutantResult, Report};
use anyhow::{Result, ensure};
use mutest_protocol::operators;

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
        ensure!(!is_given, "{flag} narrows a run, not its report; run `cargo mutest` with it, then this without it");
    }
    for id in &choice.id {
        report.find(id)?;
    }
    let files: Vec<String> = report.files.keys().cloned().collect();
    let named = globs::matching(&choice.file, &files, "--file, in the last report")?;
    let excluded = globs::matching(&choice.exclude, &files, "--exclude, in the last report")?;
    let is_named = |family: &str| choice.operator.iter().any(|name| operators::named(name).contains(&family));
    let is_chosen = |&(path, mutant): &(&str, &MutantResult)| {
        (named.is_empty() || named.contains(path))
            && !excluded.contains(path)
            && (choice.operator.is_empty() || is_named(&mutant.mutator_name))
            && (choice.id.is_empty() || choice.id.contains(&mutant.id))
            && (!choice.survivors || mutant.own_status().is_undetected())
    };
    Ok(report.mutants().filter(is_chosen).collect())
}
