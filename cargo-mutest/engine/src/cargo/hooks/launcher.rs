//! Our binary in the place of cargo's test runner and of rustdoc. It records how each would have
//! been started, so that a run needs cargo only once, or starts it with a mutant on.

use super::arguments::{expand, library_paths};
use crate::os::{files, platform};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

pub const RUNNER: &str = "mutest-runner";
pub const RUSTDOC: &str = "mutest-rustdoc";
/// Holds a [`Launcher`] as JSON.
pub const VARIABLE: &str = "MUTEST_LAUNCHER";
/// The launcher prints this and a number, so that rustdoc's report of the failure names the doctest.
pub const TOKEN: &str = "mutest-doctest-";

#[derive(Clone, Serialize, Deserialize)]
pub struct Launcher {
    pub task: Task,
    pub build_directory: PathBuf,
    pub target_directory: PathBuf,
    /// The user's own tools.
    pub runner: Vec<OsString>,
    pub rustdoc: PathBuf,
    /// The variables that point at us, with the values that they had before.
    pub borrowed: Vec<(String, Option<OsString>)>,
    /// The variables that lead into the project, each with that path and the same in the copy.
    pub moved: Vec<(String, String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// Append each launch to this file, and start nothing.
    Record(PathBuf),
    /// Likewise, keeping a copy of each doctest in this folder, since rustdoc deletes its own.
    Collect(PathBuf, PathBuf),
    /// Start each test binary, with these instructions if any.
    Run(Option<String>),
}

/// How a program is started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub is_rustdoc: bool,
    /// Where the build put the program.
    pub built: PathBuf,
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub directory: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
}

impl Launcher {
    /// The environment as a test would have had it without the launchers.
    pub fn give_back(&self, mut variables: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
        variables.retain(|(name, _)| {
            name != VARIABLE && self.borrowed.iter().all(|(ours, _)| name != &**ours)
        });
        // It names the user's own directory, which the test is not in.
        variables.retain(|(name, _)| name != "PWD");
        variables.extend(
            self.borrowed
                .iter()
                .filter_map(|(name, value)| Some((name.into(), value.clone()?))),
        );
        for (name, value) in &mut variables {
            let moved = self
                .moved
                .iter()
                .find(|(its, old, _)| **its == **name && **old == **value);
            moved
                .into_iter()
                .for_each(|(_, _, new)| *value = new.into());
        }
        variables
    }
}

impl Launch {
    pub fn read_all(path: &Path) -> Result<Vec<Launch>> {
        let parse = |line: &str| {
            serde_json::from_str(line).context("cannot read how cargo starts the tests")
        };
        files::read(path)?.lines().map(parse).collect()
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables
            .iter()
            .find(|(its, _)| its == name)
            .map(|(_, value)| value.as_os_str())
    }

    /// The command without its arguments.
    pub fn command(&self, runner: &[OsString]) -> Command {
        let runner = if self.is_rustdoc { &[] } else { runner };
        let mut words = runner
            .iter()
            .map(OsString::as_os_str)
            .chain([self.program.as_os_str()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command
            .args(words)
            .current_dir(&self.directory)
            .env_clear()
            .envs(self.variables.iter().cloned());
        command
    }
}

pub fn main(is_rustdoc: bool, mut arguments: Vec<OsString>) -> Result<ExitCode> {
    let launcher: Launcher = serde_json::from_str(
        &std::env::var(VARIABLE).context("only cargo-mutest starts this program")?,
    )?;
    let built = match is_rustdoc {
        true => launcher.rustdoc.clone(),
        false => arguments
            .drain(..arguments.len().min(1))
            .next()
            .context("no test binary was named")?
            .into(),
    };
    if is_rustdoc {
        // Cargo deletes an argument file, which a recorded launch must outlive.
        arguments = expand(&arguments);
        let words: Vec<String> = arguments
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        arguments.extend(
            library_paths(&words, &launcher.build_directory)
                .into_iter()
                .map(OsString::from),
        );
    }
    files::own(&launcher.target_directory);
    let variables = std::env::vars_os().collect();
    // The runner that rustdoc starts is us again, and needs its settings.
    let mut variables = if is_rustdoc {
        variables
    } else {
        launcher.give_back(variables)
    };
    let directory = std::env::current_dir()?;
    variables.push(("PWD".into(), directory.clone().into()));
    let mut launch = Launch {
        is_rustdoc,
        program: built.clone(),
        built,
        arguments,
        directory,
        variables,
    };
    if let (Ok(inner), false) = (
        launch.built.strip_prefix(&launcher.build_directory),
        is_rustdoc,
    ) {
        // Tests find the crate's binaries by their own path, which must not lead to the user's.
        launch.program = launcher.target_directory.join(inner);
        files::duplicate(&launch.built, &launch.program)?;
    }
    match &launcher.task {
        Task::Record(list) => record(list, &launch).map(|()| ExitCode::SUCCESS),
        Task::Collect(list, folder) => {
            let name = format!(
                "{TOKEN}{}",
                files::digest(launch.built.as_os_str().as_encoded_bytes())
            );
            launch.program = folder
                .join(&name)
                .with_extension(std::env::consts::EXE_EXTENSION);
            files::own(folder);
            files::duplicate(&launch.built, &launch.program)?;
            record(list, &launch)?;
            writeln!(std::io::stdout(), "{name}")?;
            Ok(ExitCode::FAILURE)
        }
        Task::Run(instructions) => {
            let mut command = launch.command(&launcher.runner);
            command.args(&launch.arguments);
            // Before Rust 1.89, rustdoc starts doctests without a runner, and they inherit its instructions.
            command.envs(
                instructions
                    .iter()
                    .map(|instructions| (mutest_protocol::instructions::VARIABLE, instructions)),
            );
            Err(platform::exec(&mut command))
        }
    }
}

fn record(list: &Path, launch: &Launch) -> Result<()> {
    let line = serde_json::to_string(launch)? + "\n";
    files::own(list);
    files::open_to_append(list)?
        .write_all(line.as_bytes())
        .with_context(|| format!("cannot write {}", list.display()))
}
