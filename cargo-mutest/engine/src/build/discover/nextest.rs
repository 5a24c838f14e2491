//! Finds which tests nextest would run under its profile's filter.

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

/// The parts of the output of `cargo nextest list` that matter here.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct List {
    rust_suites: BTreeMap<String, Binary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Binary {
    binary_path: PathBuf,
    /// By the name of the test.
    testcases: BTreeMap<String, TestCase>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct TestCase {
    ignored: bool,
    filter_match: FilterMatch,
}

#[derive(Default, Deserialize)]
struct FilterMatch {
    status: String,
}

impl TestCase {
    /// Whether a filter leaves the test out. libtest skips an ignored test by itself.
    fn is_filtered_out(&self) -> bool {
        self.filter_match.status != "matches" && !self.ignored
    }
}

/// Takes the tests that nextest leaves out from the suites, so that we do not run them either.
pub fn narrow(
    suites: &mut Vec<Suite>,
    cargo: &Cargo,
    workspace: &Workspace,
    options: &CargoOptions,
) -> Result<()> {
    let list = list_tests(cargo, workspace, options)?;
    for binary in list.rust_suites.values() {
        let mut candidates = suites.iter_mut();
        let suite = candidates.find(|suite| suite.launch.built == binary.binary_path);
        if let Some(suite) = suite
            && suite.kind == Kind::Libtest
        {
            narrow_suite(suite, binary);
        }
    }
    suites.retain(|suite| suite.kind != Kind::Libtest || !suite.tests.is_empty());
    Ok(())
}

fn list_tests(cargo: &Cargo, workspace: &Workspace, options: &CargoOptions) -> Result<List> {
    let subcommand = ["nextest", "list", "--message-format=json"];
    let mut command = TestSetup::for_discovery(cargo)?.cargo_command(workspace, &subcommand)?;
    command.args(options.for_nextest());
    let listed = cargo.capture(&mut command, None)?;
    ensure!(
        listed.succeeded(),
        "`cargo nextest` fails; install cargo-nextest, or leave out --test-tool\n{}",
        listed.output
    );
    let mut lines = listed.output.lines();
    let list = lines.find_map(|line| serde_json::from_str(line).ok());
    list.context("cannot read nextest's list of tests")
}

fn narrow_suite(suite: &mut Suite, binary: &Binary) {
    let cases = &binary.testcases;
    let is_filtered_out = |name: &String| cases.get(name).is_some_and(TestCase::is_filtered_out);
    if !suite.tests.iter().any(is_filtered_out) {
        return;
    }
    suite
        .tests
        .retain(|name| cases.contains_key(name) && !is_filtered_out(name));

    // A run of the whole suite must now name its tests.
    let arguments = &mut suite.launch.arguments;
    arguments.retain(libtest::is_kept);
    arguments.extend(["--exact".into(), "--".into()]);
    arguments.extend(suite.tests.iter().map(Into::into));
}
