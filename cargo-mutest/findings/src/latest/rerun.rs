//! Adjusts the options of a command that returns to mutants of an earlier run, so that the user
//! need not repeat that run's flags.

use crate::report::Report;
use mutest_engine::project::options::{Options, TestTool};
use std::collections::HashSet;
use std::path::Path;

/// Takes over the report's packages, features and tests, unless the options choose their own.
pub fn inherit_cargo_options(options: &mut Options, report: &Report) {
    let given = &options.cargo;
    // What follows `--` is for the test binaries, and makes no choice of cargo's.
    let has_own_choice = given.for_test().first().is_some_and(|first| first != "--");
    if has_own_choice {
        return;
    }
    let mut inherited = report.mutest.cargo.clone();
    inherited.manifest_path = given.manifest_path.clone();
    inherited.offline = given.offline;
    inherited.locked = given.locked;
    if !given.test_args.is_empty() {
        inherited.test_args = given.test_args.clone();
    }
    // Of the test tools, only nextest runs other tests than the default does.
    if given.test_tool.is_some() || inherited.test_tool != Some(TestTool::Nextest) {
        inherited.test_tool = given.test_tool;
    }
    options.cargo = inherited;
}

/// Narrows the options to the files in which the report has these mutants. They are left alone if
/// they already name files, or if the report lacks one of the mutants.
pub fn narrow_to_files(options: &mut Options, report: &Report, ids: &HashSet<String>, root: &Path) {
    let mut paths: Vec<&str> = report
        .located_mutants()
        .filter(|located| ids.contains(&located.mutant.id))
        .map(|located| {
            located
                .mutant
                .included_by
                .as_deref()
                .unwrap_or(located.path)
        })
        .collect();
    if !options.choice.file.is_empty() || paths.len() != ids.len() {
        return;
    }
    paths.dedup();
    paths.retain(|path| path.ends_with(".rs") && root.join(path).exists());
    options.choice.file = paths.iter().map(|path| format!("./{path}")).collect();
}
