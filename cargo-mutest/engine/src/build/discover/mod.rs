//! Finds the programs that `cargo test` would run, and the tests in each.

pub mod doctests;
mod nextest;

use crate::build::Build;
use crate::cargo::Cargo;
use crate::cargo::hooks::launcher::Launch;
use crate::cargo::workers::FIRST_WORKER;
use crate::os::process;
use crate::project::Project;
use crate::project::options::TestTool;
use crate::testing::libtest;
use crate::testing::setup::TestSetup;
use crate::testing::suite::{Kind, Suite};
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use doctests::Collector;
use std::path::{MAIN_SEPARATOR, Path};

/// What came of compiling doctests.
pub enum Doctests {
    Built(Vec<Suite>),
    /// A doctest does not compile as it should. This is rustdoc's output.
    DoNotCompile(String),
}

/// A suite for each test binary of the build.
pub fn binaries(
    project: &Project,
    cargo: &Cargo,
    workspace: &Workspace,
    build: &Build,
) -> Result<Vec<Suite>> {
    // A constructor or a custom harness may look at the data even to list its tests.
    let _lease = cargo.workers.lease_for_reading(FIRST_WORKER)?;
    let mut suites = Vec::new();
    for launch in build.launches.iter().filter(|launch| !launch.is_rustdoc) {
        let file = relative(workspace, root_file_of_binary(launch, build));
        // Any other binary can only be run as a whole. That includes the tests of a procedural
        // macro, which have no listing, and link no mutant.
        let uses_libtest = build.listing.harnesses.contains(&launch.built);
        suites.push(if uses_libtest {
            libtest_suite(cargo, launch, file)?
        } else {
            program_suite(launch, file)
        });
    }

    let options = project.test_options();
    if options.tool() == TestTool::Nextest && !options.doc {
        nextest::narrow(&mut suites, cargo, workspace, &options)?;
    }
    Ok(suites)
}

/// The suites of the build's doctests, which are compiled now unless an earlier run has kept them.
pub fn doctests(
    project: &Project,
    cargo: &Cargo,
    workspace: &Workspace,
    build: &Build,
) -> Result<Doctests> {
    let mut suites = Vec::new();
    for rustdoc in build.launches.iter().filter(|launch| launch.is_rustdoc) {
        let collector = Collector {
            cargo,
            workspace,
            rustdoc,
            file: relative(workspace, root_file_of_doctests(rustdoc)),
            state: &build.doctest_state,
            is_fresh: project.options.running.fresh,
        };
        match collector.collect()? {
            Doctests::Built(built) => suites.extend(built),
            failure => return Ok(failure),
        }
    }
    Ok(Doctests::Built(suites))
}

fn libtest_suite(cargo: &Cargo, launch: &Launch, file: String) -> Result<Suite> {
    let mut command = TestSetup::for_discovery(cargo)?.binary_command(launch)?;
    command.arg("--list").args(&launch.arguments);
    let listed = process::run(&mut command, &cargo.scratch().join("list"), None)?;
    ensure!(
        listed.succeeded(),
        "cannot list the tests of {file}; check the arguments after `--`\n{}",
        listed.output
    );
    Ok(Suite {
        name: format!("the tests of {file} together"),
        file,
        kind: Kind::Libtest,
        tests: libtest::listed(&listed.output),
        launch: launch.clone(),
    })
}

fn program_suite(launch: &Launch, file: String) -> Suite {
    Suite {
        name: file.clone(),
        file,
        kind: Kind::Program,
        tests: Vec::new(),
        launch: launch.clone(),
    }
}

/// The file that a test binary was compiled from, or else the binary itself.
fn root_file_of_binary<'a>(launch: &'a Launch, build: &'a Build) -> &'a Path {
    for artifact in &build.artifacts {
        let executable = artifact.executable.as_ref();
        if executable.is_some_and(|executable| *executable == launch.built) {
            return artifact.target.src_path.as_std_path();
        }
    }
    &launch.built
}

/// The root file of the library that rustdoc is to test, or else the folder of its package.
fn root_file_of_doctests(rustdoc: &Launch) -> &Path {
    let mut paths = rustdoc.arguments.iter().map(Path::new);
    let source = paths.find(|path| path.extension().is_some_and(|extension| extension == "rs"));
    source.unwrap_or(&rustdoc.directory)
}

/// The path from the workspace root, with `/` on every system.
fn relative(workspace: &Workspace, path: &Path) -> String {
    let relative = path.strip_prefix(&workspace.root).unwrap_or(path);
    relative.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
