//! The programs that `cargo test` would run.

mod doctests;
pub mod libtest;

use crate::build::Build;
use crate::exec::plain::Plain;
use crate::hooks::shim::Launch;
use crate::os::files::{self, Stamp};
use anyhow::{Result, bail};
use std::path::Path;

pub struct Suite {
    /// The name of the whole program, where its tests have none.
    pub name: String,
    /// The root source file of its target.
    pub file: String,
    pub kind: Kind,
    pub launch: Launch,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It can list its tests and run any of them.
    Libtest,
    /// It names its tests as libtest does, but takes no arguments.
    MergedDoctests,
    Doctest {
        should_panic: bool,
    },
    /// A target with `harness = false`.
    Program,
}

impl Suite {
    pub fn is_in_order(&self) -> bool {
        let arguments = self.launch.arguments.join(" ".as_ref()).to_string_lossy().replace('=', " ") + " ";
        arguments.contains("--test-threads 1 ") || self.launch.variable("RUST_TEST_THREADS").is_some_and(|n| n == "1")
    }

    pub fn is_doctest(&self) -> bool {
        matches!(self.kind, Kind::Doctest { .. })
    }
}

/// Changes whenever a test binary does, or a file that a test could read.
pub fn state(build: &Build<'_>) -> String {
    let mut outputs: Vec<_> = build.artifacts.iter().flat_map(|artifact| &artifact.filenames).collect();
    outputs.sort();
    let stamps: Vec<_> = outputs.iter().map(|file| (file, Stamp::of(file.as_std_path()))).collect();
    files::digest(format!("{stamps:?}{}{:?}", build.stage.digest(), build.arguments))
}

pub fn find(build: &mut Build<'_>) -> Result<Vec<Suite>> {
    let (mut suites, state) = (Vec::new(), state(build));
    for launch in build.launches.clone() {
        let relative = |path: &Path| {
            let path = path.strip_prefix(&build.stage.root).unwrap_or(path);
            path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
        };
        if !launch.is_rustdoc {
            let artifact = build.artifacts.iter().find(|made| made.executable.iter().any(|file| *file == launch.built));
            let file = relative(artifact.map_or(&launch.built, |artifact| artifact.target.src_path.as_std_path()));
            // A procedural macro's tests have no listing, and link no mutant.
            let is_libtest = build.listing.harnesses.contains(&launch.built);
            let kind = if is_libtest { Kind::Libtest } else { Kind::Program };
            let name = if is_libtest { format!("the tests of {file} together") } else { file.clone() };
            suites.push(Suite { name, file, kind, launch });
            continue;
        }
        let root = launch.arguments.iter().map(Path::new).find(|path| path.extension().is_some_and(|end| end == "rs"));
        match doctests::collect(build, &launch, &relative(root.unwrap_or(&launch.directory)), &state)? {
            Ok(doctests) => suites.extend(doctests),
            Err(output) if build.mend(&output)? => return find(build),
            Err(output) => return blame_ourselves(build.cargo, &build.arguments, &output),
        }
    }
    Ok(suites)
}

/// Tests have failed instrumented. If they fail as plain source too, that is what the user hears.
pub fn blame_ourselves<T>(cargo: &crate::cargo::Cargo<'_>, arguments: &[String], output: &str) -> Result<T> {
    Plain::new(cargo, arguments.to_vec())?.check_tests()?;
    bail!(
        "the tests pass with plain `cargo test` but fail instrumented, which is mutest's fault and not theirs; \
         leave out the test with `skip-tests` in the settings, or the code with --exclude\n{output}"
    )
}
