//! Builds some test targets of a copy, and says where the compiler objected.

use super::sources::Target;
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, Message};
use mutest_engine::cargo::hooks::launcher::{Launch, Task};
use mutest_engine::cargo::{Cargo, Messages};
use mutest_engine::os::files;
use mutest_engine::project::options::CargoOptions;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

pub struct Compiler<'a> {
    pub cargo: &'a Cargo,
    pub options: CargoOptions,
}

pub struct Compiled {
    pub has_built: bool,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub text: String,
    /// By the root file of each target.
    pub launches: BTreeMap<String, Launch>,
}

impl Compiler<'_> {
    /// The binaries of other packages, which tests may start.
    pub fn build_siblings(&self, workspace: &Workspace) -> Result<()> {
        self.cargo.sibling_builds.iter().try_for_each(|arguments| {
            let setup = TestSetup::without_switches(self.cargo, Purpose::Unmutated);
            let mut command = setup.cargo_command(workspace, &["build"])?;
            self.cargo.capture(command.args(arguments), None).map(drop)
        })
    }

    pub fn build<'t>(
        &self,
        workspace: &Workspace,
        targets: impl IntoIterator<Item = &'t Target>,
    ) -> Result<Compiled> {
        let list = self.cargo.scratch().join("launches");
        files::empty(&list)?;
        let flags: BTreeSet<&String> = targets.into_iter().map(|target| &target.flag).collect();
        let mut command = self.cargo.command(
            workspace,
            &["test", "--message-format=json"],
            Task::Record(list.clone()),
        )?;
        command.args(self.options.packages()).args(
            self.options
                .profile()
                .map(|name| format!("--profile={name}")),
        );
        let built = self.cargo.capture(
            command.args(flags).arg("--").args(&self.options.test_args),
            None,
        )?;
        let warning = |message| match message {
            Message::CompilerMessage(said) if said.message.level == DiagnosticLevel::Warning => {
                Some(said.message)
            }
            _ => None,
        };
        let warnings = Message::parse_stream(built.output.as_bytes())
            .flatten()
            .filter_map(warning)
            .collect();
        let Messages {
            artifacts,
            errors,
            text,
            ..
        } = Messages::parse(&built.output);
        let launches = by_root(Launch::read_all(&list)?, &artifacts, &workspace.root);
        Ok(Compiled {
            has_built: built.succeeded(),
            errors,
            warnings,
            text,
            launches,
        })
    }
}

pub fn by_root(
    launches: Vec<Launch>,
    artifacts: &[Artifact],
    root: &Path,
) -> BTreeMap<String, Launch> {
    let named = |launch: Launch| {
        let artifact = artifacts
            .iter()
            .find(|made| made.executable.iter().any(|file| *file == launch.built))?;
        Some((
            artifact
                .target
                .src_path
                .strip_prefix(root)
                .ok()?
                .as_str()
                .replace('\\', "/"),
            launch,
        ))
    };
    launches.into_iter().filter_map(named).collect()
}

/// The places that a diagnostic names, the main ones first, each followed by the macro calls that it is in.
pub fn spans(diagnostic: &Diagnostic) -> Vec<&DiagnosticSpan> {
    let mut spans: Vec<_> = diagnostic
        .spans
        .iter()
        .chain(diagnostic.children.iter().flat_map(|it| &it.spans))
        .collect();
    spans.sort_by_key(|span| !span.is_primary);
    let outwards = |span| {
        std::iter::successors(Some(span), |it: &&DiagnosticSpan| {
            Some(&it.expansion.as_ref()?.span)
        })
    };
    spans.into_iter().flat_map(outwards).collect()
}

pub fn is_within(span: &DiagnosticSpan, file: &str, range: &Range<usize>) -> bool {
    range.start <= span.byte_start as usize
        && span.byte_end as usize <= range.end
        && is_file(&span.file_name, file)
}

/// rustc names a file by the way to it, which a `#[path]` may have led through `..`.
pub fn is_file(named: &str, file: &str) -> bool {
    let mut parts = Vec::new();
    for part in named.split(['/', '\\']).filter(|part| *part != ".") {
        if part == ".." {
            _ = parts.pop()
        } else {
            parts.push(part)
        }
    }
    parts.join("/") == file
}
