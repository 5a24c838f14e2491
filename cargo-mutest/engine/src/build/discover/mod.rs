//! Finds the programs that `cargo test` would run, and their tests.

pub mod doctests;
mod nextest;

use crate::build::Build;
use crate::cargo::Cargo;
use crate::cargo::hooks::launcher::Launch;
use crate::os::process;
use crate::project::Project;
use crate::project::options::TestTool;
use crate::testing::libtest;
use crate::testing::setup::TestSetup;
use crate::testing::suite::{Kind, Suite};
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use std::path::Path;

/// What came of compiling doctests.
pub enum Doctests {
    Built(Vec<Suite>),
    /// A doctest does not compile as it should. This is rustdoc's output.
    DoNotCompile(String),
}

/// The test binaries.
pub fn binaries(
    project: &Project,
    cargo: &Cargo,
    workspace: &Workspace,
    build: &Build,
) -> Result<Vec<Suite>> {
    let mut suites = Vec::new();
    for launch in build
        .launches
        .iter()
        .filter(|launch| !launch.is_rustdoc)
        .cloned()
    {
        let artifact = build
            .artifacts
            .iter()
            .find(|made| made.executable.iter().any(|file| *file == launch.built));
        let file = relative(
            workspace,
            artifact.map_or(&launch.built, |artifact| {
                artifact.target.src_path.as_std_path()
            }),
        );
        // A procedural macro's tests have no listing, and link no mutant.
        suites.push(match build.listing.harnesses.contains(&launch.built) {
            true => {
                let (name, tests) = (
                    format!("the tests of {file} together"),
                    list(cargo, &launch, &file)?,
                );
                Suite {
                    name,
                    file,
                    kind: Kind::Libtest,
                    tests,
                    launch,
                }
            }
            false => Suite {
                name: file.clone(),
                file,
                kind: Kind::Program,
                tests: Vec::new(),
                launch,
            },
        });
    }
    let options = project.test_options();
    if options.tool() == TestTool::Nextest && !options.doc {
        nextest::narrow(&mut suites, cargo, workspace, &options)?;
    }
    Ok(suites)
}

/// The doctests, or rustdoc's output if one does not compile as it should.
pub fn doctests(
    project: &Project,
    cargo: &Cargo,
    workspace: &Workspace,
    build: &Build,
) -> Result<Doctests> {
    let mut suites = Vec::new();
    for launch in build.launches.iter().filter(|launch| launch.is_rustdoc) {
        let root = launch
            .arguments
            .iter()
            .map(Path::new)
            .find(|path| path.extension().is_some_and(|it| it == "rs"));
        let file = relative(workspace, root.unwrap_or(&launch.directory));
        match doctests::collect(
            cargo,
            workspace,
            launch,
            &file,
            &build.doctest_state,
            project.options.running.fresh,
        )? {
            Doctests::Built(doctests) => suites.extend(doctests),
            output => return Ok(output),
        }
    }
    Ok(Doctests::Built(suites))
}

fn relative(workspace: &Workspace, path: &Path) -> String {
    path.strip_prefix(&workspace.root)
        .unwrap_or(path)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn list(cargo: &Cargo, launch: &Launch, file: &str) -> Result<Vec<String>> {
    let mut command = TestSetup::for_discovery(cargo)?.binary_command(launch)?;
    command.arg("--list").args(&launch.arguments);
    let listed = process::run(&mut command, &cargo.scratch().join("list"), None)?;
    ensure!(
        listed.succeeded(),
        "cannot list the tests of {file}; check the arguments after `--`\n{}",
        listed.output
    );
    Ok(libtest::listed(&listed.output))
}
