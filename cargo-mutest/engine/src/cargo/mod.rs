//! Runs the user's cargo on a copy of the workspace, with our hooks in place.

pub mod hooks;
mod messages;

pub use messages::Messages;

use crate::cargo::hooks::launcher::{self, Launcher, Task};
use crate::cargo::hooks::wrapper::{self, Embedded, Wrapper};
use crate::os::locks::lock;
use crate::os::platform::{Guardian, Protection};
use crate::os::{files, process};
use crate::project::git::{self, Repository};
use crate::project::toolchain::{self, Toolchain};
use crate::project::{Project, config, manifests};
use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

/// The first version whose cargo can keep its builds apart from its target directory.
const BUILD_DIRECTORY_SINCE: u32 = 91;

pub struct Cargo {
    /// The one that cargo starts from, relative to the root.
    manifest: PathBuf,
    /// `--offline` and `--locked`, where the user gave them.
    pub flags: Vec<&'static str>,
    pub toolchain: Toolchain,
    /// The arguments of each `cargo build` that makes a binary which tests may count on.
    pub sibling_builds: Vec<Vec<String>>,
    /// Of the user's files from their tests.
    pub protection: Mutex<Option<Protection>>,
    /// Private, and short enough for the names of sockets.
    scratch: tempfile::TempDir,
    /// The user's own, unless our builds would clash with theirs.
    shared_builds: Option<PathBuf>,
    /// By key for `--config`, the paths in cargo's configuration that a build must find in the copy.
    paths: BTreeMap<String, String>,
    /// The relative entries of `[env]`, which tests must find in the copy.
    variables: BTreeMap<String, String>,
    /// The command that prepares a copy.
    preparation: Option<String>,
    _guardian: Guardian,
}

impl Cargo {
    pub fn new(project: &Project) -> Result<Cargo> {
        // The launchers stand here, and cargo splits a runner's path at spaces.
        let is_split = cfg!(unix)
            && std::env::temp_dir()
                .to_string_lossy()
                .contains(char::is_whitespace);
        let parent = if is_split {
            "/tmp".into()
        } else {
            std::env::temp_dir()
        };
        let scratch = tempfile::Builder::new()
            .prefix("mutest-")
            .tempdir_in(parent)
            .context("cannot make a temporary folder")?;
        files::own(scratch.path());
        hooks::install(scratch.path(), launcher::RUNNER)?;
        hooks::install(scratch.path(), launcher::RUSTDOC)?;
        let mut guardian = Command::new(hooks::install(scratch.path(), hooks::GUARDIAN)?);
        let _guardian =
            Guardian::start(&mut guardian).context("cannot start mutest's own guardian process")?;

        let (config, options) = (
            config::Files::read(&std::env::current_dir()?)?,
            &project.options.cargo,
        );
        let toolchain =
            Toolchain::find(&config.merged(scratch.path())?, options.target.as_deref())?;
        let (variables, patches) = (config.relative_variables(), config.patches());
        // The others are for dependencies, whose shared builds a change would make stale.
        let named = variables
            .iter()
            .filter(|(name, _)| project.names().has(name));
        let named = named.map(|(name, path)| (format!("env.{name}.value"), path.clone()));
        let can_share = toolchain.minor >= BUILD_DIRECTORY_SINCE
            && !manifests::would_clash(project, patches.values());
        Ok(Cargo {
            manifest: project.manifest.clone(),
            flags: [(options.offline, "--offline"), (options.locked, "--locked")]
                .iter()
                .filter(|it| it.0)
                .map(|it| it.1)
                .collect(),
            sibling_builds: project.sibling_builds(),
            protection: Mutex::new(protection(project, scratch.path(), can_share)?),
            shared_builds: can_share.then(|| project.build_directory().to_owned()),
            paths: patches
                .into_iter()
                .map(|(key, path)| (key, path.display().to_string()))
                .chain(named)
                .collect(),
            preparation: project.settings.prepare.clone(),
            variables,
            toolchain,
            scratch,
            _guardian,
        })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Readies the wrapper, and runs the user's own preparation. The wrapper's path goes into cargo's hashes,
    /// which keeps each copy's builds of the workspace apart from the user's while they share their dependencies.
    pub fn equip(&self, workspace: &Workspace, embedded: Option<Embedded>) -> Result<()> {
        let (next, has_target) = (
            self.toolchain.workspace_wrapper.clone(),
            self.toolchain.has_target,
        );
        let (root, build_directory) = (workspace.root.clone(), self.build_directory(workspace));
        hooks::install(&workspace.folder, wrapper::NAME)?;
        files::store(
            &workspace.folder.join(wrapper::SETTINGS),
            &Wrapper {
                root,
                build_directory,
                next,
                has_target,
                warns: false,
                embedded,
            },
        )?;
        let Some(script) = &self.preparation else {
            return Ok(());
        };
        let [shell, flag] = if cfg!(windows) {
            ["cmd", "/C"]
        } else {
            ["sh", "-c"]
        };
        let mut command = Command::new(shell);
        command
            .args([flag, script])
            .current_dir(&workspace.root)
            .env_remove("PWD");
        self.protect(self.lead_to(workspace, &mut command))?;
        let finished = self.capture(&mut command, None)?;
        ensure!(
            finished.succeeded(),
            "`prepare` in the settings has failed in the project's copy:\n{}",
            finished.output
        );
        Ok(())
    }

    pub fn launcher(&self, workspace: &Workspace, task: Task) -> Launcher {
        let names = [self.runner_variable(), "RUSTDOC".to_owned()];
        let moved = |(name, path): (&String, &String)| {
            Some((name.clone(), path.clone(), workspace.mask(path)?))
        };
        Launcher {
            task,
            build_directory: self.build_directory(workspace),
            target_directory: workspace.target_directory(),
            runner: self.toolchain.runner.clone(),
            rustdoc: self.toolchain.rustdoc.clone(),
            borrowed: names
                .map(|name| (name.clone(), std::env::var_os(name)))
                .into(),
            moved: self.variables.iter().filter_map(moved).collect(),
        }
    }

    /// Cargo on the copy, with none of our hooks. It starts in the user's directory, so that it
    /// finds their settings and their toolchain.
    pub fn bare_command(&self, workspace: &Workspace, words: &[&str]) -> Command {
        let mut command = toolchain::cargo();
        command
            .args(words)
            .arg("--manifest-path")
            .arg(workspace.root.join(&self.manifest))
            .args(&self.flags)
            .args(&workspace.cargo_flags);
        let setting = |(key, path): (&String, &String)| {
            Some(format!(
                "--config={key}={}",
                toml::Value::from(workspace.mask(path)?)
            ))
        };
        self.lead_to(
            workspace,
            command.args(self.paths.iter().filter_map(setting)),
        );
        command
    }

    pub fn command(&self, workspace: &Workspace, words: &[&str], task: Task) -> Result<Command> {
        let mut command = self.bare_command(workspace, words);
        if matches!(task, Task::Run(_)) {
            self.protect(&mut command)?;
        }
        command
            .env("CARGO_BUILD_BUILD_DIR", self.build_directory(workspace))
            .env(
                "RUSTC_WORKSPACE_WRAPPER",
                hooks::path(&workspace.folder, wrapper::NAME),
            )
            .env("RUSTDOC", hooks::path(self.scratch(), launcher::RUSTDOC))
            .env(
                self.runner_variable(),
                hooks::path(self.scratch(), launcher::RUNNER),
            )
            .env(
                launcher::VARIABLE,
                serde_json::to_string(&self.launcher(workspace, task))?,
            );
        Ok(command)
    }

    /// Denies the command writes to the user's workspace and repository, where the system can.
    pub fn protect(&self, command: &mut Command) -> Result<()> {
        lock(&self.protection)
            .iter()
            .try_for_each(|it| it.apply(command))
            .context("cannot protect the project from its tests")
    }

    /// Runs a command whose output people do not see as it comes.
    pub fn capture(
        &self,
        command: &mut Command,
        limits: Option<process::Limits<'_>>,
    ) -> Result<process::Finished> {
        command
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_TERM_PROGRESS_WHEN", "never");
        process::run(command, &self.scratch().join("cargo-output"), limits)
    }

    /// Has cargo and git, also where a test starts them, keep to the copy.
    fn lead_to<'a>(&self, workspace: &Workspace, command: &'a mut Command) -> &'a mut Command {
        git::VARIABLES
            .iter()
            .for_each(|name| _ = command.env_remove(name));
        let target = workspace.target_directory();
        command
            .env("GIT_CEILING_DIRECTORIES", &workspace.folder)
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", target)
    }

    fn runner_variable(&self) -> String {
        format!(
            "CARGO_TARGET_{}_RUNNER",
            self.toolchain
                .triple
                .to_uppercase()
                .replace(['-', '.'], "_")
        )
    }

    fn build_directory(&self, workspace: &Workspace) -> PathBuf {
        self.shared_builds
            .clone()
            .unwrap_or_else(|| workspace.target_directory())
    }
}

fn protection(
    project: &Project,
    scratch: &Path,
    shares_builds: bool,
) -> Result<Option<Protection>> {
    let mut protected = vec![project.root.clone()];
    if let Some(Repository { top, own, common }) = Repository::around(&project.root) {
        // Some people keep their whole home in a repository.
        protected.extend(
            dirs::home_dir()
                .is_none_or(|home| !home.starts_with(&top))
                .then_some(top),
        );
        protected.extend([own, common]);
    }
    let mut writable = vec![
        project.home.clone(),
        project.metadata.target_directory.clone().into(),
        scratch.to_owned(),
    ];
    if shares_builds {
        files::own(project.build_directory());
        files::make_dir(project.build_directory())?;
        writable.push(project.build_directory().to_owned());
    }
    writable.extend(home::cargo_home().into_iter().chain(dirs::cache_dir()));
    Ok(Protection::new(&protected, &writable))
}
