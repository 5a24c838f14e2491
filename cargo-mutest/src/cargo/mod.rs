//! Runs the user's cargo on a stage, with our wrapper and our shims in place.

use crate::cli::args::CargoOptions;
use crate::hooks::shim::{self, Shim, Task};
use crate::hooks::wrapper::{self, Embedded, Wrapper};
use crate::os::platform::{self, Guardian};
use crate::os::{files, process};
use crate::project::toolchain::{self, Toolchain};
use crate::project::{Project, manifests};
use crate::select;
use crate::workspace::Stage;
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

pub const GUARDIAN: &str = "mutest-guardian";

/// Keeps tests from blessing a mutant's output, and from shrinking or printing traces at length.
const QUIET_TESTS: [(&str, Option<&str>); 10] = [
    ("INSTA_UPDATE", Some("no")),
    ("INSTA_FORCE_PASS", Some("0")),
    ("INSTA_FORCE_UPDATE", None),
    ("INSTA_FORCE_UPDATE_SNAPSHOTS", None),
    ("UPDATE_EXPECT", None),
    ("SNAPSHOTS", None),
    ("TRYCMD", None),
    ("TRYBUILD", None),
    ("PROPTEST_DISABLE_FAILURE_PERSISTENCE", Some("1")),
    ("PROPTEST_MAX_SHRINK_ITERS", Some("0")),
];

pub struct Cargo<'a> {
    pub project: &'a Project,
    pub toolchain: Toolchain,
    /// Private, and short enough for the names of sockets. Cargo splits a runner's path at spaces,
    /// so the shims stand here too.
    scratch: tempfile::TempDir,
    shares_builds: bool,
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

impl<'a> Cargo<'a> {
    pub fn new(project: &'a Project) -> Result<Cargo<'a>> {
        let scratch = tempfile::Builder::new().prefix("mutest-").tempdir().context("cannot make a temporary folder")?;
        link_self(&scratch.path().join(shim::RUNNER))?;
        link_self(&scratch.path().join(shim::RUSTDOC))?;
        let mut guardian = Command::new(link_self(&scratch.path().join(GUARDIAN))?);
        let _guardian = Guardian::start(&mut guardian).context("cannot start mutest's own guardian process")?;
        let toolchain = Toolchain::find()?;
        Ok(Cargo {
            project,
            inner_paths: inner_paths(project, &toolchain),
            toolchain,
            scratch,
            shares_builds: !manifests::would_clash(project),
            _guardian,
        })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Readies the wrapper. Its path goes into cargo's hashes, which keeps each stage's builds of
    /// the workspace apart from the user's while they share their dependencies.
    pub fn equip(&self, stage: &Stage, embedded: Option<Embedded>) -> Result<()> {
        let (next, has_target) = (self.toolchain.workspace_wrapper.clone(), self.toolchain.has_target);
        link_self(&stage.folder.join(wrapper::NAME))?;
        files::store(
            &stage.folder.join(wrapper::SETTINGS),
            &Wrapper { root: stage.root.clone(), next, has_target, embedded },
        )
    }

    pub fn shim(&self, stage: &Stage, task: Task) -> Shim {
        let names = [self.runner_variable(), "RUSTDOC".to_owned()];
        Shim {
            task,
            build_directory: self.build_directory(stage),
            target_directory: stage.target_directory(),
            runner: self.toolchain.runner.clone(),
            rustdoc: self.toolchain.rustdoc.clone(),
            borrowed: names.map(|name| (name.clone(), std::env::var_os(name))).into(),
        }
    }

    /// Cargo starts in the user's directory, so that it finds their settings and their toolchain.
    pub fn command(&self, stage: &Stage, words: &[&str], task: Task) -> Result<Command> {
        let options = &self.project.options.cargo;
        let tool = |name: &str| self.scratch().join(name).with_extension(std::env::consts::EXE_EXTENSION);
        let mut command = toolchain::cargo();
        command.args(words).arg("--manifest-path").arg(stage.root.join(&self.project.manifest));
        for (name, path) in &self.inner_paths {
            let path = stage.root.join(path);
            command.arg(format!("--config=env.{name}.value={}", toml::Value::from(&*path.to_string_lossy())));
        }
        command.args(options.offline.then_some("--offline")).args(options.locked.then_some("--locked"));
        command
            .env("CARGO_TARGET_DIR", stage.target_directory())
            .env("CARGO_BUILD_BUILD_DIR", self.build_directory(stage))
            .env(
                "RUSTC_WORKSPACE_WRAPPER",
                stage.folder.join(wrapper::NAME).with_extension(std::env::consts::EXE_EXTENSION),
            )
            .env("RUSTDOC", tool(shim::RUSTDOC))
            .env(self.runner_variable(), tool(shim::RUNNER))
            .env(shim::VARIABLE, serde_json::to_string(&self.shim(stage, task))?);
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

    fn build_directory(&self, stage: &Stage) -> PathBuf {
        if self.shares_builds { self.project.build_directory().to_owned() } else { stage.target_directory() }
    }
}

/// The relative entries of `[env]` that the workspace's own code names, such as `CARGO_WORKSPACE_DIR`.
/// They must lead into the copy. Others are for dependencies, which a change would make stale.
fn inner_paths(project: &Project, toolchain: &Toolchain) -> Vec<(String, PathBuf)> {
    let is_named = |name: &str| {
        let mut texts = select::rust_files(project).into_iter().flat_map(|path| files::read(&project.root.join(path)));
        texts.any(|text| text.contains(&format!("\"{name}\"")))
    };
    let inner = |(name, value): &(String, OsString)| {
        let path = Path::new(value).strip_prefix(&project.root).ok()?;
        is_named(name).then(|| (name.clone(), path.to_owned()))
    };
    toolchain.variables.iter().filter_map(inner).collect()
}

/// The name of the link tells our binary which part to play.
fn link_self(link: &Path) -> Result<PathBuf> {
    let binary = std::env::current_exe().context("cannot find cargo-mutest itself")?;
    let link = link.with_extension(std::env::consts::EXE_EXTENSION);
    if std::fs::read_link(&link).ok().as_ref() != Some(&binary) {
        files::remove(&link)?;
        platform::symlink(&binary, &link).with_context(|| format!("cannot create {}", link.display()))?;
    }
    Ok(link)
}

/// The guardian's part: once the runner is gone, end its processes and remove its scratch folder.
pub fn guard(link: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    Guardian::stand(&arguments.first().context("only cargo-mutest starts this program")?.to_string_lossy());
    let scratch = link.parent().filter(|folder| folder.join(shim::RUNNER).is_symlink());
    scratch.map_or(Ok(()), files::remove).map(|()| ExitCode::SUCCESS)
}

pub fn forbid_blessing(command: &mut Command) {
    for (name, value) in QUIET_TESTS {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

pub fn quieten_tests(command: &mut Command) {
    forbid_blessing(command);
    // Printing a panic's backtrace costs more than most tests. Those that a test captures stay.
    if let (Some(value), None) = (std::env::var_os("RUST_BACKTRACE"), std::env::var_os("RUST_LIB_BACKTRACE")) {
        command.env("RUST_LIB_BACKTRACE", value);
    }
    command.env("RUST_BACKTRACE", "0");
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

impl CargoOptions {
    /// The flags that choose packages and features.
    pub fn packages(&self) -> Vec<String> {
        let mut words = named("--package", &self.package);
        words.extend(named("--features", &self.features));
        words.extend(set([
            ("--workspace", self.workspace),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ]));
        words
    }

    /// The flags that choose test targets.
    pub fn targets(&self) -> Vec<String> {
        let flags = [("--lib", self.lib), ("--bins", self.bins), ("--tests", self.tests), ("--doc", self.doc)];
        set(flags).chain(named("--test", &self.test)).collect()
    }

    pub fn profile(&self) -> Option<&str> {
        self.profile.as_deref().or(self.release.then_some("release"))
    }

    pub fn skipping<'a>(&self, tests: impl Iterator<Item = &'a str>) -> CargoOptions {
        let mut options = self.clone();
        options.test_args.extend(tests.flat_map(|name| ["--skip".to_owned(), name.to_owned()]));
        options
    }

    /// Leaves out flaky tests by their names in a report. rustdoc splits a doctest's name at its
    /// spaces, and `--exact` would change the meaning of the user's own filters.
    pub fn without_flaky<'a>(&self, names: impl Iterator<Item = &'a str>) -> CargoOptions {
        let names = names.map(|name| name.split(" (").next().unwrap_or(name)).filter(|name| !name.contains(' '));
        let mut options = self.skipping(names);
        if options.test_args.len() > self.test_args.len() && self.test_args.is_empty() {
            options.test_args.push("--exact".to_owned());
        }
        options
    }

    /// All that follows `cargo test`.
    pub fn for_test(&self) -> Vec<String> {
        self.with(Vec::new())
    }

    /// Likewise, with more of the user's arguments, which may have a `--` of their own.
    pub fn with(&self, mut more: Vec<String>) -> Vec<String> {
        let profile = self.profile().map(|name| format!("--profile={name}"));
        if !self.test_args.is_empty() && !more.iter().any(|word| word == "--") {
            more.push("--".to_owned());
        }
        [self.packages(), self.targets(), profile.into_iter().collect(), more, self.test_args.clone()].concat()
    }
}

fn named(flag: &str, values: &[String]) -> Vec<String> {
    values.iter().map(|value| format!("{flag}={value}")).collect()
}

fn set<const N: usize>(flags: [(&str, bool); N]) -> impl Iterator<Item = String> {
    flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.to_owned())
}
