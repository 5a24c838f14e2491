//! Builds some test targets in a copy of the project, and finds where the compiler objected.

use crate::code::Target;
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, Message};
use mutest_engine::build::Build;
use mutest_engine::cargo::hooks::launcher::{Launch, Task};
use mutest_engine::cargo::{Cargo, Messages};
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::project::options::CargoOptions;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use mutest_findings::report::Report;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

/// How to start each test binary, by the root file of its target, such as `src/lib.rs`.
pub type Launches = BTreeMap<String, Launch>;

/// Cargo, with the options of the project's tests.
pub struct Compiler<'a> {
    pub cargo: &'a Cargo,
    pub options: CargoOptions,
}

/// The result of one build.
pub struct Compiled {
    pub has_built: bool,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Cargo's output, as a person would read it.
    pub text: String,
    pub launches: Launches,
}

impl<'a> Compiler<'a> {
    /// A compiler whose options skip the tests that the report found to be flaky.
    pub fn new(cargo: &'a Cargo, project: &Project, report: &Report) -> Compiler<'a> {
        let flaky_tests = report.flaky_tests();
        let flaky_names = flaky_tests.iter().map(|name| &**name);
        let options = project.test_options().skipping(flaky_names);
        Compiler { cargo, options }
    }

    /// Builds the binaries of other packages, which the tests may start.
    pub fn build_siblings(&self, workspace: &Workspace) -> Result<()> {
        for arguments in &self.cargo.sibling_builds {
            let setup = TestSetup::without_switches(self.cargo, Purpose::Unmutated);
            let mut command = setup.cargo_command(workspace, &["build"])?;
            command.args(arguments);
            self.cargo.capture(&mut command, None)?;
        }
        Ok(())
    }

    /// Builds the tests of these targets, and records how cargo would start them. No test runs.
    pub fn build<'t>(
        &self,
        workspace: &Workspace,
        targets: impl IntoIterator<Item = &'t Target>,
    ) -> Result<Compiled> {
        let launch_list = self.cargo.scratch().join("launches");
        files::empty(&launch_list)?;
        let target_flags: BTreeSet<&String> =
            targets.into_iter().map(|target| &target.flag).collect();

        let arguments = ["test", "--message-format=json"];
        let task = Task::Record(launch_list.clone());
        let mut command = self.cargo.command(workspace, &arguments, task)?;
        command.args(self.options.packages());
        if let Some(profile) = self.options.profile() {
            command.arg(format!("--profile={profile}"));
        }
        command.args(target_flags);
        command.arg("--").args(&self.options.test_args);
        let finished = self.cargo.capture(&mut command, None)?;

        let messages = Messages::parse(&finished.output);
        let launches = Launch::read_all(&launch_list)?;
        Ok(Compiled {
            has_built: finished.succeeded(),
            warnings: warnings_in(&finished.output),
            launches: by_root_file(launches, &messages.artifacts, &workspace.root),
            errors: messages.errors,
            text: messages.text,
        })
    }
}

fn warnings_in(cargo_output: &str) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for message in Message::parse_stream(cargo_output.as_bytes()).flatten() {
        if let Message::CompilerMessage(from_rustc) = message
            && from_rustc.message.level == DiagnosticLevel::Warning
        {
            warnings.push(from_rustc.message);
        }
    }
    warnings
}

/// The root files of the built targets that use the standard test harness. Only such a target can
/// run a scenario.
pub fn libtest_targets(build: &Build, workspace: &Workspace) -> BTreeSet<String> {
    let mut launches = by_root_file(build.launches.clone(), &build.artifacts, &workspace.root);
    launches.retain(|_, launch| build.listing.harnesses.contains(&launch.built));
    launches.into_keys().collect()
}

fn by_root_file(launches: Vec<Launch>, artifacts: &[Artifact], workspace_root: &Path) -> Launches {
    let mut by_root = Launches::new();
    for launch in launches {
        let is_launched =
            |artifact: &&Artifact| artifact.executable.iter().any(|file| *file == launch.built);
        if let Some(artifact) = artifacts.iter().find(is_launched)
            && let Ok(root_file) = artifact.target.src_path.strip_prefix(workspace_root)
        {
            by_root.insert(root_file.as_str().replace('\\', "/"), launch);
        }
    }
    by_root
}

/// The places that a diagnostic names, with the primary ones first. Each place is followed by the
/// macro calls that it was expanded from.
pub fn spans(diagnostic: &Diagnostic) -> Vec<&DiagnosticSpan> {
    let mut named: Vec<&DiagnosticSpan> = diagnostic.spans.iter().collect();
    for child in &diagnostic.children {
        named.extend(&child.spans);
    }
    named.sort_by_key(|span| !span.is_primary);

    let mut spans = Vec::new();
    for mut span in named {
        spans.push(span);
        while let Some(expansion) = &span.expansion {
            span = &expansion.span;
            spans.push(span);
        }
    }
    spans
}

/// Whether the span lies within these bytes of this file.
pub fn is_within(span: &DiagnosticSpan, path: &str, range: &Range<usize>) -> bool {
    range.start <= span.byte_start as usize
        && span.byte_end as usize <= range.end
        && is_same_file(&span.file_name, path)
}

/// Whether rustc's name for a file means this path. A `#[path]` attribute can put `..` into the
/// name, as in `src/../shared/a.rs`.
pub fn is_same_file(rustc_name: &str, path: &str) -> bool {
    let mut parts = Vec::new();
    for part in rustc_name.split(['/', '\\']) {
        match part {
            "." => {}
            ".." => {
                parts.pop();
            }
            name => parts.push(name),
        }
    }
    parts.join("/") == path
}
