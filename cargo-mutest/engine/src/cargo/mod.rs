//! Runs the user's cargo on a copy of the workspace, with mutest's [`hooks`] in place.

pub mod hooks;
mod messages;
mod protected;
mod scratch;
pub mod workers;

pub use messages::Messages;
pub use protected::Safeguards;

use crate::os::files;
use crate::os::platform::Protection;
use crate::os::process::{self, Finished, Limits};
use crate::project::options::CargoOptions;
use crate::project::profiles::Profiles;
use crate::project::toolchain::{self, Toolchain};
use crate::project::{Project, config, git, manifests};
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use hooks::launcher::{self, Launcher, MovedVariable, OverriddenVariable, Task};
use hooks::nested;
use hooks::wrapper::{self, Embedded, Wrapper};
use scratch::Scratch;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use workers::Workers;

/// The first minor version of Rust whose cargo can keep its builds apart from its target directory.
const BUILD_DIRECTORY_SINCE: u32 = 91;

/// The user's cargo, and all that is needed to run it on a copy as it would run on the original.
pub struct Cargo {
    /// The manifest that cargo starts from, relative to the workspace root.
    manifest: PathBuf,
    /// `--offline` and `--locked`, if the user gave them.
    pub flags: Vec<&'static str>,
    pub toolchain: Toolchain,
    pub profiles: Profiles,
    /// The arguments of each `cargo build` that makes a binary which tests may count on.
    pub sibling_builds: Vec<Vec<String>>,
    /// What keeps tests from writing to the user's files, where the system can.
    protection: Option<Protection>,
    safeguards: Mutex<Safeguards>,
    /// Whether a mutant's tests are kept to what they do unmutated, as the setting `confine` says.
    pub confines: bool,
    /// The tests that the setting `skip-tests` names.
    skipped_tests: Vec<String>,
    /// This field is dropped before `scratch`, since the teardown writes its output there.
    pub workers: Workers,
    scratch: Scratch,
    /// The user's own build directory, unless mutest's builds would clash with theirs.
    shared_builds: Option<PathBuf>,
    /// The paths in cargo's configuration that a build must find in the copy, by `--config` key.
    configured_paths: BTreeMap<String, String>,
    /// The relative entries of `[env]`, by name, whose paths tests must find in the copy.
    relative_variables: BTreeMap<String, String>,
    /// The user's shell command that prepares a copy.
    preparation: Option<String>,
}

impl Cargo {
    pub fn new(project: &Project) -> Result<Cargo> {
        let scratch = Scratch::new()?;
        let options = &project.options.cargo;
        let config = config::Files::read(&std::env::current_dir()?)?;
        let toolchain =
            Toolchain::find(&config.merged(scratch.path())?, options.target.as_deref())?;
        let shared_builds = shared_build_directory(project, &toolchain, &config)?;
        let protection = protected::protection(project, scratch.path(), shared_builds.as_deref());
        let mut tables = config.profiles();
        tables.extend(manifests::profiles(project));
        Ok(Cargo {
            manifest: project.manifest.clone(),
            flags: common_flags(options),
            toolchain,
            profiles: Profiles { tables },
            sibling_builds: project.sibling_builds(),
            protection,
            safeguards: Mutex::new(Safeguards::All),
            confines: project.settings.confine.unwrap_or(true),
            skipped_tests: project.settings.skip_tests.clone(),
            workers: Workers::new(project, scratch.path()),
            scratch,
            shared_builds,
            configured_paths: configured_paths(project, &config),
            relative_variables: config.relative_variables(),
            preparation: project.settings.prepare.clone(),
        })
    }

    /// The temporary folder of this run.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Makes a copy ready for builds: installs the compiler wrapper, and runs the user's `prepare`
    /// command. The builds have switches only if `embedded` is given.
    ///
    /// Each copy has its own link to the wrapper. The link's path goes into cargo's hashes, which
    /// keeps each copy's builds of the workspace apart from the user's, while all of them share the
    /// builds of the dependencies.
    pub fn equip(&self, workspace: &Workspace, embedded: Option<Embedded>) -> Result<()> {
        hooks::install(&workspace.folder, wrapper::NAME)?;
        if embedded.is_some() {
            hooks::install(&workspace.folder, nested::NAME)?;
        }
        let settings = Wrapper {
            root: workspace.root.clone(),
            build_directory: self.build_directory(workspace),
            users_wrapper: self.toolchain.workspace_wrapper.clone(),
            has_target: self.toolchain.has_target,
            warns: false,
            embedded,
        };
        files::store(&workspace.folder.join(wrapper::SETTINGS), &settings)?;
        if let Some(script) = &self.preparation {
            self.run_preparation(workspace, script)?;
        }
        Ok(())
    }

    fn run_preparation(&self, workspace: &Workspace, script: &str) -> Result<()> {
        let mut command = shell_command(script);
        command.current_dir(&workspace.root).env_remove("PWD");
        keep_to_copy(&mut command, workspace);
        self.protect(&mut command)?;
        let finished = self.capture(&mut command, None)?;
        ensure!(
            finished.succeeded(),
            "`prepare` in the settings has failed in the project's copy:\n{}",
            finished.output
        );
        Ok(())
    }

    /// The settings with which the launcher does `task` for the tests of a copy.
    pub fn launcher(&self, workspace: &Workspace, task: Task) -> Launcher {
        let overridden = vec![
            OverriddenVariable::as_it_is_now(self.runner_variable()),
            OverriddenVariable::as_it_is_now("RUSTDOC".to_owned()),
        ];
        let mut moved = Vec::new();
        for (name, path) in &self.relative_variables {
            if let Some(in_copy) = workspace.path_in_copy(path) {
                moved.push(MovedVariable {
                    name: name.clone(),
                    in_project: path.clone(),
                    in_copy,
                });
            }
        }
        let nested_hook = hooks::path(&workspace.folder, nested::NAME);
        Launcher {
            task,
            nested_hook: nested_hook.exists().then_some(nested_hook),
            build_directory: self.build_directory(workspace),
            target_directory: workspace.target_directory(),
            runner: self.toolchain.runner.clone(),
            rustdoc: self.toolchain.rustdoc.clone(),
            skipped_tests: self.skipped_tests.clone(),
            overridden,
            moved,
        }
    }

    /// A command that runs a cargo subcommand on the copy, with none of mutest's hooks. It starts
    /// in the user's directory, so that it finds their configuration and their toolchain.
    pub fn bare_command(&self, workspace: &Workspace, subcommand: &[&str]) -> Command {
        let mut command = toolchain::cargo();
        command
            .args(subcommand)
            .arg("--manifest-path")
            .arg(workspace.root.join(&self.manifest))
            .args(&self.flags)
            .args(&workspace.cargo_flags);
        for (key, path) in &self.configured_paths {
            if let Some(in_copy) = workspace.path_in_copy(path) {
                command.arg(format!("--config={key}={}", toml::Value::from(in_copy)));
            }
        }
        keep_to_copy(&mut command, workspace);
        command
    }

    /// A command that runs a cargo subcommand on the copy, with mutest's hooks.
    ///
    /// This is for builds. A command that runs tests comes from `testing::setup`, which adds their
    /// variables and their protection.
    pub fn command(
        &self,
        workspace: &Workspace,
        subcommand: &[&str],
        task: Task,
    ) -> Result<Command> {
        let wrapper = hooks::path(&workspace.folder, wrapper::NAME);
        let rustdoc = hooks::path(self.scratch(), launcher::RUSTDOC);
        let runner = hooks::path(self.scratch(), launcher::RUNNER);
        let launcher_settings = serde_json::to_string(&self.launcher(workspace, task))?;
        let mut command = self.bare_command(workspace, subcommand);
        command
            .env("CARGO_BUILD_BUILD_DIR", self.build_directory(workspace))
            .env("RUSTC_WORKSPACE_WRAPPER", wrapper)
            .env("RUSTDOC", rustdoc)
            .env(self.runner_variable(), runner)
            .env(launcher::VARIABLE, launcher_settings);
        Ok(command)
    }

    /// Runs a command whose output mutest reads, and so asks for no colours or progress bars.
    pub fn capture(&self, command: &mut Command, limits: Option<Limits<'_>>) -> Result<Finished> {
        command
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_TERM_PROGRESS_WHEN", "never");
        let output = self.scratch().join("cargo-output");
        let limits = limits.map(|limits| Limits {
            cargo_output: Some(&output),
            ..limits
        });
        process::run(command, &output, limits)
    }

    /// The variable that names cargo's test runner for the target in use.
    fn runner_variable(&self) -> String {
        let triple = self.toolchain.triple.to_uppercase();
        format!("CARGO_TARGET_{}_RUNNER", triple.replace(['-', '.'], "_"))
    }

    fn build_directory(&self, workspace: &Workspace) -> PathBuf {
        match &self.shared_builds {
            Some(shared) => shared.clone(),
            None => workspace.target_directory(),
        }
    }
}

/// The user's flags that every run of cargo gets.
fn common_flags(options: &CargoOptions) -> Vec<&'static str> {
    let mut flags = Vec::new();
    if options.offline {
        flags.push("--offline");
    }
    if options.locked {
        flags.push("--locked");
    }
    flags
}

/// Makes the user's build directory ready for mutest's builds and returns it, if it can be shared.
fn shared_build_directory(
    project: &Project,
    toolchain: &Toolchain,
    config: &config::Files,
) -> Result<Option<PathBuf>> {
    let is_supported = toolchain.minor >= BUILD_DIRECTORY_SINCE;
    if !is_supported || manifests::would_clash(project, config.patches().values()) {
        return Ok(None);
    }
    let directory = project.build_directory();
    files::own(directory);
    files::make_dir(directory)?;
    Ok(Some(directory.to_owned()))
}

/// The paths in cargo's configuration that a build must find in the copy, by `--config` key.
fn configured_paths(project: &Project, config: &config::Files) -> BTreeMap<String, String> {
    let mut paths = BTreeMap::new();
    for (key, path) in config.patches() {
        paths.insert(key, path.display().to_string());
    }
    for (name, path) in config.relative_variables() {
        // A variable that the project never names is for a dependency. Changing it would make the
        // shared build of that dependency stale.
        if project.names().has(&name) {
            paths.insert(format!("env.{name}.value"), path);
        }
    }
    paths
}

/// Makes cargo and git work on the copy and not on the user's files, also where a test starts them.
fn keep_to_copy(command: &mut Command, workspace: &Workspace) {
    for name in git::VARIABLES {
        command.env_remove(name);
    }
    let target = workspace.target_directory();
    command
        .env("GIT_CEILING_DIRECTORIES", &workspace.folder)
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_BUILD_BUILD_DIR", &target);
}

fn shell_command(script: &str) -> Command {
    let shell = if cfg!(windows) { "cmd" } else { "sh" };
    let flag = if cfg!(windows) { "/C" } else { "-c" };
    let mut command = Command::new(shell);
    command.args([flag, script]);
    command
}
