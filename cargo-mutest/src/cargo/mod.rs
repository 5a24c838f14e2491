//! Runs the user's cargo on a copy of the workspace, with our hooks in place.

use crate::hooks;
use crate::hooks::launcher::{self, Launcher, Task};
use crate::hooks::wrapper::{self, Embedded, Wrapper};
use crate::os::platform::Guardian;
use crate::os::{files, process};
use crate::project::toolchain::{self, Toolchain};
use crate::project::{Project, manifests};
use crate::workspace::Workspace;
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Cargo {
    /// The one that cargo starts from, relative to the root.
    manifest: PathBuf,
    /// `--offline` and `--locked`, where the user gave them.
    flags: Vec<&'static str>,
    pub toolchain: Toolchain,
    /// Private, and short enough for the names of sockets. Cargo splits a runner's path at spaces,
    /// so the launchers stand here too.
    scratch: tempfile::TempDir,
    /// The user's own, unless our builds would clash with theirs.
    shared_builds: Option<PathBuf>,
    /// Variables that lead into the project, each with its path from the root.
    inner_paths: Vec<(String, PathBuf)>,
    _guardian: Guardian,
}

/// What a build said.
#[derive(Default)]
pub struct Messages {
    pub artifacts: Vec<Artifact>,
    pub errors: Vec<Diagnostic>,
    /// The errors and cargo's own words, for people.
    pub text: String,
}

impl Cargo {
    pub fn new(project: &Project) -> Result<Cargo> {
        let scratch = tempfile::Builder::new().prefix("mutest-").tempdir().context("cannot make a temporary folder")?;
        hooks::install(scratch.path(), launcher::RUNNER)?;
        hooks::install(scratch.path(), launcher::RUSTDOC)?;
        let mut guardian = Command::new(hooks::install(scratch.path(), hooks::GUARDIAN)?);
        let _guardian = Guardian::start(&mut guardian).context("cannot start mutest's own guardian process")?;
        let (toolchain, options) = (Toolchain::find()?, &project.options.cargo);
        Ok(Cargo {
            manifest: project.manifest.clone(),
            flags: [options.offline.then_some("--offline"), options.locked.then_some("--locked")]
                .into_iter()
                .flatten()
                .collect(),
            inner_paths: inner_paths(project, &toolchain),
            toolchain,
            scratch,
            shared_builds: (!manifests::would_clash(project)).then(|| project.build_directory().to_owned()),
            _guardian,
        })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Readies the wrapper. Its path goes into cargo's hashes, which keeps each copy's builds of
    /// the workspace apart from the user's while they share their dependencies.
    pub fn equip(&self, workspace: &Workspace, embedded: Option<Embedded>) -> Result<()> {
        let (next, has_target) = (self.toolchain.workspace_wrapper.clone(), self.toolchain.has_target);
        hooks::install(&workspace.folder, wrapper::NAME)?;
        files::store(
            &workspace.folder.join(wrapper::SETTINGS),
            &Wrapper { root: workspace.root.clone(), next, has_target, embedded },
        )
    }

    pub fn launcher(&self, workspace: &Workspace, task: Task) -> Launcher {
        let names = [self.runner_variable(), "RUSTDOC".to_owned()];
        Launcher {
            task,
            build_directory: self.build_directory(workspace),
            target_directory: workspace.target_directory(),
            runner: self.toolchain.runner.clone(),
            rustdoc: self.toolchain.rustdoc.clone(),
            borrowed: names.map(|name| (name.clone(), std::env::var_os(name))).into(),
        }
    }

    /// Cargo starts in the user's directory, so that it finds their settings and their toolchain.
    pub fn command(&self, workspace: &Workspace, words: &[&str], task: Task) -> Result<Command> {
        let tool = |name: &str| hooks::path(self.scratch(), name);
        let mut command = toolchain::cargo();
        command.args(words).arg("--manifest-path").arg(workspace.root.join(&self.manifest));
        for (name, path) in &self.inner_paths {
            let path = workspace.root.join(path);
            command.arg(format!("--config=env.{name}.value={}", toml::Value::from(&*path.to_string_lossy())));
        }
        command.args(&self.flags);
        command
            .env("CARGO_TARGET_DIR", workspace.target_directory())
            .env("CARGO_BUILD_BUILD_DIR", self.build_directory(workspace))
            .env("RUSTC_WORKSPACE_WRAPPER", hooks::path(&workspace.folder, wrapper::NAME))
            .env("RUSTDOC", tool(launcher::RUSTDOC))
            .env(self.runner_variable(), tool(launcher::RUNNER))
            .env(launcher::VARIABLE, serde_json::to_string(&self.launcher(workspace, task))?);
        Ok(command)
    }

    /// Runs a command whose output people do not see as it comes.
    pub fn capture(&self, command: &mut Command, limits: Option<process::Limits<'_>>) -> Result<process::Finished> {
        command.env("CARGO_TERM_COLOR", "never").env("CARGO_TERM_PROGRESS_WHEN", "never");
        process::run(command, &self.scratch().join("cargo-output"), limits)
    }

    fn runner_variable(&self) -> String {
        format!("CARGO_TARGET_{}_RUNNER", self.toolchain.triple.to_uppercase().replace(['-', '.'], "_"))
    }

    fn build_directory(&self, workspace: &Workspace) -> PathBuf {
        self.shared_builds.clone().unwrap_or_else(|| workspace.target_directory())
    }
}

/// The relative entries of `[env]` that the workspace's own code names, such as `CARGO_WORKSPACE_DIR`.
/// They must lead into the copy. Others are for dependencies, which a change would make stale.
fn inner_paths(project: &Project, toolchain: &Toolchain) -> Vec<(String, PathBuf)> {
    let is_named = |name: &str| {
        let mut texts = project.rust_files().into_iter().flat_map(|path| files::read(&project.root.join(path)));
        texts.any(|text| text.contains(&format!("\"{name}\"")))
    };
    let inner = |(name, value): &(String, OsString)| {
        let path = Path::new(value).strip_prefix(&project.root).ok()?;
        is_named(name).then(|| (name.clone(), path.to_owned()))
    };
    toolchain.variables.iter().filter_map(inner).collect()
}

impl Messages {
    pub fn parse(output: &str) -> Messages {
        let mut messages = Messages::default();
        for message in Message::parse_stream(output.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => messages.artifacts.push(artifact),
                Message::CompilerMessage(said)
                    if matches!(said.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice) =>
                {
                    messages.text += said.message.rendered.as_deref().unwrap_or_default();
                    messages.errors.push(said.message);
                }
                Message::TextLine(line) if !line.trim_start().starts_with("Compiling ") => {
                    messages.text += &(line + "\n")
                }
                _ => {}
            }
        }
        messages
    }
}
