//! Applies the flags that choose mutants to a finished report, for the commands that read one.

use super::{Located, MutantResult, Report, lookup};
use anyhow::{Result, bail, ensure};
use mutest_engine::model::text;
use mutest_engine::project::options::Choice;
use mutest_engine::project::{Project, globs};
use mutest_engine::source::{FunctionNames, module_of_path, syntax};
use mutest_protocol::operators;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// The mutants that the flags choose. The project's settings have already shaped the report, so
/// they do not count here. The ids in `choice` must be whole.
pub fn chosen<'a>(report: &'a Report, choice: &Choice) -> Result<Vec<Located<'a>>> {
    refuse_flags_that_need_sources(choice)?;
    for id in &choice.id {
        report.find(id)?;
    }
    let paths: Vec<String> = report.files.keys().cloned().collect();
    let named = globs::matching(&choice.file, &paths, "--file, in the last report")?;
    let excluded = globs::matching(&choice.exclude, &paths, "--exclude, in the last report")?;

    let mut chosen = Vec::new();
    for located in in_named_functions(report, choice)? {
        let Located { path, mutant } = located;
        let fits_file = (named.is_empty() || named.contains(path)) && !excluded.contains(path);
        let fits_id = choice.id.is_empty() || choice.id.contains(&mutant.id);
        let fits_status = !choice.survivors || mutant.own_status().is_undetected();
        if fits_file && fits_id && fits_status && allows_operator(choice, mutant) {
            chosen.push(located);
        }
    }
    Ok(chosen)
}

/// The mutants that `--function` and `--exclude-function` choose.
fn in_named_functions<'a>(report: &'a Report, choice: &Choice) -> Result<Vec<Located<'a>>> {
    let path_of = |located: Located<'_>| {
        format!(
            "::{}{}",
            module_of_path(located.path),
            located.mutant.function
        )
    };
    for pattern in &choice.function {
        let names = FunctionNames::new(std::slice::from_ref(pattern), &[])?;
        let mut mutants = report.located_mutants();
        if !mutants.any(|located| names.allows(&path_of(located))) {
            let known = report.mutants().map(|mutant| mutant.function.as_str());
            let offer = text::offer(pattern, known);
            bail!("--function `{pattern}` matches no function in the stored results{offer}");
        }
    }
    let names = FunctionNames::new(&choice.function, &choice.exclude_function)?;
    let mutants = report.located_mutants();
    Ok(mutants.filter(|&it| names.allows(&path_of(it))).collect())
}

fn allows_operator(choice: &Choice, mutant: &MutantResult) -> bool {
    let stands_for_it = |name: &String| {
        operators::named(name).contains(&mutant.mutator_name.as_str())
            || (name == operators::CONSTANT && mutant.in_constant)
    };
    choice.operator.is_empty() || choice.operator.iter().any(stands_for_it)
}

fn refuse_flags_that_need_sources(choice: &Choice) -> Result<()> {
    let flags = [
        ("--since", choice.since.is_some()),
        ("--in-diff", choice.in_diff.is_some()),
        ("--shard", choice.shard.is_some()),
    ];
    for (flag, is_given) in flags {
        ensure!(
            !is_given,
            "{flag} narrows a run, not its report; run `cargo mutest` with it, then this without it"
        );
    }
    Ok(())
}

/// The flags of the command line that choose mutants, with whole ids for the values of `--id`.
pub fn choice_with_whole_ids(report: &Report, project: &Project) -> Result<Choice> {
    let mut choice = project.options.choice.clone();
    choice.id = lookup::whole_ids(report, &choice.id, &project.root)?;
    Ok(choice)
}

/// Removes the mutants that the command line does not choose, `--package` included.
pub fn keep_chosen(report: &mut Report, project: &Project) -> Result<()> {
    let choice = choice_with_whole_ids(report, project)?;
    let mut ids = HashSet::new();
    for located in chosen(report, &choice)? {
        ids.insert(located.mutant.id.clone());
    }
    for file in report.files.values_mut() {
        file.mutants.retain(|mutant| ids.contains(&mutant.id));
    }
    report.files.retain(|_, file| !file.mutants.is_empty());
    if !project.options.cargo.package.is_empty() {
        report
            .files
            .retain(|path, _| is_in_selected_package(project, path));
    }
    Ok(())
}

/// A file belongs to the innermost package around it. A file in no package counts as selected.
fn is_in_selected_package(project: &Project, path: &str) -> bool {
    let file = project.root.join(path);
    let packages = project.metadata.packages.iter();
    let innermost = packages
        .filter(|package| file.starts_with(package.manifest_path.with_file_name("")))
        .max_by_key(|package| package.manifest_path.as_str().len());
    innermost.is_none_or(|package| project.is_selected(package))
}

/// Fails unless the files of these mutants are as the report has them. `command` is the name of
/// the command that needs this, in order to make the mutants as edits.
pub fn ensure_unchanged(
    report: &Report,
    mutants: &[Located<'_>],
    root: &Path,
    command: &str,
) -> Result<()> {
    let paths: BTreeSet<&str> = mutants.iter().map(|located| located.path).collect();
    for path in paths {
        let reported_lines = report.files[path].source.lines();
        let current = syntax::read(&root.join(path));
        let is_unchanged = current.is_ok_and(|current| current.lines().eq(reported_lines));
        ensure!(
            is_unchanged,
            "{path} has changed since the report; run `cargo mutest` again, then {command}"
        );
    }
    Ok(())
}
