//! The hook that cargo starts as its test runner and as rustdoc.
//!
//! The launcher learns exactly how cargo would start each program. It either records that, so that
//! a run needs cargo only once, or starts the program with a mutant on.

use super::arguments::{self, Arguments};
use super::{NOT_FOR_USERS, command_from_words, harness, nested};
use crate::os::{files, platform};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// The name of the link that cargo starts as its test runner.
pub const RUNNER: &str = "mutest-runner";
/// The name of the link that cargo starts as rustdoc.
pub const RUSTDOC: &str = "mutest-rustdoc";
/// The variable that holds a [`Launcher`] as JSON.
pub const VARIABLE: &str = "MUTEST_LAUNCHER";
/// The start of the file name of a collected doctest.
pub const TOKEN: &str = "mutest-doctest-";

/// The names and values of environment variables, as `std::env::vars_os` gives them.
pub type Variables = Vec<(OsString, OsString)>;

/// The launcher's settings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Launcher {
    pub task: Task,
    /// Where cargo puts the test binaries. The user's own builds may be there too.
    pub build_directory: PathBuf,
    /// The target directory of the copy.
    pub target_directory: PathBuf,
    /// The user's own test runner with its arguments, if they have one.
    pub runner: Vec<OsString>,
    /// The real rustdoc.
    pub rustdoc: PathBuf,
    /// The [`nested`] hook, if the builds that tests start are to get switches.
    pub nested_hook: Option<PathBuf>,
    /// The tests for which mutest has added a `--skip` to the arguments.
    pub skipped_tests: Vec<String>,
    pub overridden: Vec<OverriddenVariable>,
    pub moved: Vec<MovedVariable>,
}

/// A variable that mutest sets so that cargo starts the launcher.
#[derive(Clone, Serialize, Deserialize)]
pub struct OverriddenVariable {
    name: String,
    users_value: Option<OsString>,
}

/// A variable that holds a path in the project, and must hold that path in the copy for a test.
#[derive(Clone, Serialize, Deserialize)]
pub struct MovedVariable {
    pub name: String,
    pub in_project: String,
    pub in_copy: String,
}

/// What the launcher does with each program that cargo asks it to start.
#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// Append the [`Launch`] to this file, and start nothing.
    Record(PathBuf),
    /// Append the launch of a doctest to `list`, and keep its binary in `folder`, since rustdoc
    /// deletes its own.
    Collect { list: PathBuf, folder: PathBuf },
    /// Start the program, with these further variables, such as the instructions for the switch.
    Run(BTreeMap<String, String>),
}

/// How cargo would start one program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub is_rustdoc: bool,
    /// Where the build put the program.
    pub built: PathBuf,
    /// The duplicate of the program that mutest starts.
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub directory: PathBuf,
    /// The whole environment of the program.
    pub variables: Variables,
}

impl OverriddenVariable {
    /// Notes the value that the variable has in this process.
    pub fn as_it_is_now(name: String) -> OverriddenVariable {
        let users_value = std::env::var_os(&name);
        OverriddenVariable { name, users_value }
    }
}

impl Launcher {
    fn from_environment() -> Result<Launcher> {
        let json = std::env::var(VARIABLE).context(NOT_FOR_USERS)?;
        Ok(serde_json::from_str(&json)?)
    }

    /// Turns the variables that cargo gave the launcher into those that a test would have had
    /// without the launcher.
    pub fn test_variables(&self, mut variables: Variables) -> Variables {
        // `PWD` names the user's own directory, which the test is not in.
        variables.retain(|(name, _)| name != VARIABLE && name != "PWD");
        for overridden in &self.overridden {
            variables.retain(|(name, _)| name != overridden.name.as_str());
            if let Some(value) = &overridden.users_value {
                variables.push((OsString::from(&overridden.name), value.clone()));
            }
        }
        for moved in &self.moved {
            for (name, value) in &mut variables {
                if *name == *moved.name && *value == *moved.in_project {
                    *value = OsString::from(&moved.in_copy);
                }
            }
        }
        if let Some(hook) = &self.nested_hook {
            for (name, _) in &mut variables {
                if name == nested::VARIABLE {
                    *name = nested::USERS_VARIABLE.into();
                }
            }
            variables.push((nested::VARIABLE.into(), hook.into()));
        }
        variables
    }

    fn do_task(&self, launch: Launch) -> Result<ExitCode> {
        match &self.task {
            Task::Record(list) => {
                launch.append_to(list)?;
                Ok(ExitCode::SUCCESS)
            }
            Task::Collect { list, folder } => collect_doctest(launch, list, folder),
            Task::Run(variables) => {
                let mut command = launch.command(&self.runner);
                command.args(&launch.arguments);
                // Rustdoc gets the variables too. Before Rust 1.89 it starts doctests without a
                // runner, and they inherit the variables from it.
                command.envs(variables);
                Err(platform::exec(&mut command))
            }
        }
    }
}

impl Launch {
    /// The launch of a program in the launcher's own directory.
    fn here(
        program: PathBuf,
        arguments: Vec<OsString>,
        mut variables: Variables,
    ) -> Result<Launch> {
        let directory = std::env::current_dir()?;
        variables.push(("PWD".into(), directory.clone().into()));
        Ok(Launch {
            is_rustdoc: false,
            built: program.clone(),
            program,
            arguments,
            directory,
            variables,
        })
    }

    /// Reads the launches that the launcher has appended to a file.
    pub fn read_all(list: &Path) -> Result<Vec<Launch>> {
        let text = files::read(list)?;
        let launches: Result<_, _> = text.lines().map(serde_json::from_str).collect();
        launches.context("cannot read how cargo starts the tests")
    }

    fn append_to(&self, list: &Path) -> Result<()> {
        // Several launchers append at once, so the line is written in one piece.
        let line = serde_json::to_string(self)? + "\n";
        files::own(list);
        files::open_to_append(list)?
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", list.display()))
    }

    /// The value that a variable has in the program's environment.
    pub fn variable(&self, wanted: &str) -> Option<&OsStr> {
        let (_, value) = self.variables.iter().find(|(name, _)| name == wanted)?;
        Some(value)
    }

    /// The command that cargo would have run, without the program's arguments. To run tests, use
    /// `testing::setup`, which adds their variables and their protection.
    pub fn command(&self, runner: &[OsString]) -> Command {
        let mut words: Vec<&OsStr> = Vec::new();
        if !self.is_rustdoc {
            words.extend(runner.iter().map(OsString::as_os_str));
        }
        words.push(self.program.as_os_str());
        let mut command = command_from_words(&words);
        command
            .current_dir(&self.directory)
            .env_clear()
            .envs(self.variables.iter().cloned());
        command
    }
}

/// Acts as cargo's test runner, whose arguments are a test binary and that binary's arguments.
pub(super) fn run_as_test_runner(words: &[OsString]) -> Result<ExitCode> {
    let launcher = Launcher::from_environment()?;
    let (binary, arguments) = words.split_first().context("no test binary was named")?;
    let variables = launcher.test_variables(std::env::vars_os().collect());
    let mut launch = Launch::here(binary.into(), arguments.to_vec(), variables)?;
    harness::drop_unknown_skips(
        &launch.built,
        &mut launch.arguments,
        &launcher.skipped_tests,
    );
    // A test finds the crate's binaries from its own path, which must not lead to the user's.
    if let Ok(relative) = launch.built.strip_prefix(&launcher.build_directory) {
        launch.program = launcher.target_directory.join(relative);
        files::own(&launcher.target_directory);
        files::duplicate(&launch.built, &launch.program)?;
    }
    launcher.do_task(launch)
}

/// Acts as rustdoc, which cargo starts to build and run the doctests.
pub(super) fn run_as_rustdoc(words: &[OsString]) -> Result<ExitCode> {
    let launcher = Launcher::from_environment()?;
    // Cargo deletes its argument files, and a recorded launch must outlive them.
    let mut words = arguments::expand(words);
    let rpath_flags = Arguments::new(&words).rpath_flags(&launcher.build_directory);
    words.extend(rpath_flags.into_iter().map(OsString::from));
    // Every variable stays, since rustdoc starts the launcher again as the runner of each doctest.
    let variables = std::env::vars_os().collect();
    let mut launch = Launch::here(launcher.rustdoc.clone(), words, variables)?;
    launch.is_rustdoc = true;
    launcher.do_task(launch)
}

/// Keeps a doctest's binary and records its launch.
///
/// Rustdoc does not tell a runner which doctest it runs. The launcher therefore prints the name of
/// the kept file and fails, and rustdoc's report of that failure has both names in it.
fn collect_doctest(mut launch: Launch, list: &Path, folder: &Path) -> Result<ExitCode> {
    let digest = files::digest(launch.built.as_os_str().as_encoded_bytes());
    let name = format!("{TOKEN}{digest}");
    launch.program = folder
        .join(&name)
        .with_extension(std::env::consts::EXE_EXTENSION);
    files::own(folder);
    files::duplicate(&launch.built, &launch.program)?;
    launch.append_to(list)?;
    writeln!(std::io::stdout(), "{name}")?;
    Ok(ExitCode::FAILURE)
}
