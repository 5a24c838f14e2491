//! Options that follow from earlier runs.

use anyhow::Result;
use mutest_engine::project::Project;
use mutest_engine::project::options::{CargoOptions, Options, TestTool};
use mutest_findings::report::{Report, lookup};
use std::collections::HashSet;

/// The options with the report's selection of packages, features and tests, unless they have their own.
pub fn as_in(report: &Report, mut options: Options) -> Options {
    let CargoOptions {
        manifest_path,
        offline,
        locked,
        test_args,
        test_tool,
        ..
    } = options.cargo.clone();
    if options
        .cargo
        .for_test()
        .first()
        .is_none_or(|first| first == "--")
    {
        let test_args = if test_args.is_empty() {
            report.mutest.cargo.test_args.clone()
        } else {
            test_args
        };
        // Only nextest has other tests than the default.
        let test_tool = test_tool.or(report
            .mutest
            .cargo
            .test_tool
            .filter(|&tool| tool == TestTool::Nextest));
        options.cargo = CargoOptions {
            manifest_path,
            offline,
            locked,
            test_args,
            test_tool,
            ..report.mutest.cargo.clone()
        };
    }
    options
}

/// The options narrowed to the files in which the report has these mutants, unless they name files.
pub fn at(
    report: &Report,
    ids: &HashSet<String>,
    project: &Project,
    mut options: Options,
) -> Options {
    let found: Vec<&str> = report
        .mutants()
        .filter(|(_, mutant)| ids.contains(&mutant.id))
        .map(|found| found.0)
        .collect();
    if options.choice.file.is_empty() && found.len() == ids.len() {
        let paths = found
            .into_iter()
            .filter(|path| project.root.join(path).exists());
        options.choice.file = paths.map(|path| format!("./{path}")).collect();
        options.choice.file.dedup();
    }
    options
}

/// The whole ids that the names stand for. One that the report does not know may be that of a new mutant.
pub fn ids(report: &Report, names: &[String], project: &Project) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for name in names {
        match &lookup::any(report, name, &project.root)?[..] {
            [] => ids.push(name.clone()),
            found => ids.extend(found.iter().map(|(_, mutant)| mutant.id.clone())),
        }
    }
    Ok(ids)
}
