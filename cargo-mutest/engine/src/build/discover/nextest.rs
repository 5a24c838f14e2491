//! Which tests nextest would run, under its profile's filter.

use crate::cargo::Cargo;
use crate::project::options::CargoOptions;
use crate::testing::libtest;
use crate::testing::setup::TestSetup;
use crate::testing::suite::{Kind, Suite};
use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct List {
    rust_suites: BTreeMap<String, Binary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Binary {
    binary_path: PathBuf,
    testcases: BTreeMap<String, serde_json::Value>,
}

/// Takes from the suites the tests that nextest leaves out, so that we do not run them either.
pub fn narrow(
    suites: &mut Vec<Suite>,
    cargo: &Cargo,
    workspace: &Workspace,
    options: &CargoOptions,
) -> Result<()> {
    let subcommand = ["nextest", "list", "--message-format=json"];
    let mut command = TestSetup::for_discovery(cargo)?.cargo_command(workspace, &subcommand)?;
    let listed = cargo.capture(command.args(options.for_nextest()), None)?;
    ensure!(
        listed.succeeded(),
        "`cargo nextest` fails; install cargo-nextest, or leave out --test-tool\n{}",
        listed.output
    );
    let list: Option<List> = listed
        .output
        .lines()
        .find_map(|line| serde_json::from_str(line).ok());
    for binary in list
        .context("cannot read nextest's list of tests")?
        .rust_suites
        .values()
    {
        let is_it = |suite: &&mut Suite| {
            suite.kind == Kind::Libtest && suite.launch.built == binary.binary_path
        };
        let Some(suite) = suites.iter_mut().find(is_it) else {
            continue;
        };
        let is_filtered = |test: &serde_json::Value| {
            test["filter-match"]["status"] != "matches" && test["ignored"] != true
        };
        if binary
            .testcases
            .iter()
            .any(|(name, test)| is_filtered(test) && suite.tests.contains(name))
        {
            suite.tests.retain(|name| {
                binary
                    .testcases
                    .get(name)
                    .is_some_and(|test| !is_filtered(test))
            });
            suite.launch.arguments.retain(libtest::is_kept);
            suite.launch.arguments.extend(
                ["--exact", "--"]
                    .into_iter()
                    .chain(suite.tests.iter().map(String::as_str))
                    .map(Into::into),
            );
        }
    }
    suites.retain(|suite| suite.kind != Kind::Libtest || !suite.tests.is_empty());
    Ok(())
}
