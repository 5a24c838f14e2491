//! Has rustdoc compile the doctests once, and keeps the binaries.

use super::Doctests;
use crate::cargo::Cargo;
use crate::cargo::hooks::launcher::{self, Launch, TOKEN, Task};
use crate::os::files;
use crate::progress;
use crate::testing::libtest;
use crate::testing::setup::TestSetup;
use crate::testing::suite::{Kind, Suite};
use crate::workspace::Workspace;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

/// The first version whose rustdoc starts doctests through a runner, which lets us keep them.
const RUNNER_SINCE: u32 = 89;

/// Nothing of the environment is kept on disk, since it may hold secrets.
#[derive(Serialize, Deserialize)]
struct Doctest {
    /// Nothing for the one binary into which rustdoc merges those of edition 2024.
    name: Option<String>,
    should_panic: bool,
    program: PathBuf,
    directory: PathBuf,
}

/// The doctests of one package, or rustdoc's output if one does not compile as it should.
pub fn collect(
    cargo: &Cargo,
    workspace: &Workspace,
    rustdoc: &Launch,
    file: &str,
    state: &str,
    fresh: bool,
) -> Result<Doctests> {
    if cargo.toolchain.minor < RUNNER_SINCE {
        return by_rustdoc(cargo, rustdoc, file);
    }
    let folder = workspace.folder.join("doctests").join(files::digest(file));
    let stable = rustdoc
        .arguments
        .iter()
        .filter(|argument| !argument.to_string_lossy().contains(launcher::RUNNER));
    let key = format!(
        "{state} {}",
        files::digest(format!("{:?}", stable.collect::<Vec<_>>()))
    );
    let known = files::recall::<(String, Vec<Doctest>)>(&folder.join("list.json"));
    let doctests = match known.filter(|known| known.0 == key && !fresh) {
        Some((_, doctests)) => doctests,
        None => {
            progress::step("Building", &format!("the doctests of {file}"));
            let list = cargo.scratch().join("doctests");
            files::empty(&list)?;
            files::clear_dir(&folder)?;
            let launcher = cargo.launcher(
                workspace,
                Task::Collect {
                    list: list.clone(),
                    folder: folder.clone(),
                },
            );
            let mut command = rustdoc.command(&[]);
            command
                .args(plain_arguments(&rustdoc.arguments))
                .args(["-Cstrip=debuginfo", "--cap-lints=allow"]);
            let finished = cargo.capture(
                command.env(launcher::VARIABLE, serde_json::to_string(&launcher)?),
                None,
            )?;
            let launches = Launch::read_all(&list)?;
            let doctests = name(&finished.output, launches)
                .filter(|found| finished.succeeded() || !found.is_empty());
            let Some(doctests) = doctests else {
                return Ok(Doctests::DoNotCompile(finished.output));
            };
            files::store(&folder.join("list.json"), &(key, &doctests))?;
            doctests
        }
    };
    let launcher = cargo.launcher(workspace, Task::Run(None));
    let suite = |doctest: Doctest| {
        let Doctest {
            name,
            should_panic,
            program,
            directory,
        } = doctest;
        let mut variables = launcher.test_variables(rustdoc.variables.clone());
        // The merged binary starts itself once for each doctest.
        variables.extend(
            name.is_none()
                .then(|| ("RUSTDOC_DOCTEST_BIN_PATH".into(), program.clone().into())),
        );
        let launch = Launch {
            is_rustdoc: false,
            built: program.clone(),
            program,
            arguments: Vec::new(),
            directory,
            variables,
        };
        let kind = if name.is_some() {
            Kind::Doctest { should_panic }
        } else {
            Kind::MergedDoctests
        };
        Suite {
            name: name.unwrap_or(format!("the doctests of {file}")),
            file: file.to_owned(),
            kind,
            tests: Vec::new(),
            launch,
        }
    };
    Ok(Doctests::Built(doctests.into_iter().map(suite).collect()))
}

/// Whether collecting them will be quick: they are kept for this state, or last time there were none.
pub fn are_at_hand(workspace: &Workspace, state: &str) -> bool {
    let folders = workspace
        .folder
        .join("doctests")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let lists: Vec<(String, Vec<Doctest>)> = folders
        .filter_map(|it| files::recall(&it.path().join("list.json")))
        .collect();
    !lists.is_empty()
        && lists
            .iter()
            .all(|(key, doctests)| key.starts_with(state) || doctests.is_empty())
}

/// Rustdoc itself as the suite, which compiles the doctests anew for each job.
fn by_rustdoc(cargo: &Cargo, rustdoc: &Launch, file: &str) -> Result<Doctests> {
    let mut launch = Launch {
        arguments: plain_arguments(&rustdoc.arguments),
        ..rustdoc.clone()
    };
    launch.arguments.push("--cap-lints=allow".into());
    let mut command = TestSetup::for_discovery(cargo)?.binary_command(&launch)?;
    command.args(&launch.arguments);
    let output = cargo.capture(&mut command, None)?.output;
    if output.contains("Couldn't compile the test") {
        return Ok(Doctests::DoNotCompile(output));
    }
    let (name, kind) = (format!("the doctests of {file}"), Kind::MergedDoctests);
    let suite = Suite {
        name,
        file: file.to_owned(),
        kind,
        tests: Vec::new(),
        launch,
    };
    Ok(Doctests::Built(Vec::from_iter(
        libtest::results(&output).next().map(|_| suite),
    )))
}

/// Less those that would change the output that names the doctests.
fn plain_arguments(arguments: &[OsString]) -> Vec<OsString> {
    let mut kept: Vec<OsString> = Vec::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        let changes_output = ["-q", "--quiet", "--nocapture", "--no-capture"].contains(&&*text);
        if changes_output && kept.last().is_some_and(|last| last == "--test-args") {
            kept.pop();
        } else if text == "json" && kept.last().is_some_and(|last| last == "--error-format") {
            kept.push("human".into());
        } else if !text.starts_with("--json=") && !text.starts_with("--error-format=") {
            kept.push(argument.clone());
        }
    }
    kept
}

/// The launcher fails every doctest with a token. So a failure with a token is named, one without is
/// real, and a doctest that passes although it ran is one that should panic.
fn name(output: &str, launches: Vec<Launch>) -> Option<Vec<Doctest>> {
    let reports = output
        .split("\n---- ")
        .skip(1)
        .filter_map(|report| report.split_once(" stdout ----\n"));
    let reports: Vec<(&str, &str)> = reports
        .map(|(name, text)| (name, text.split("\nfailures:\n").next().unwrap_or(text)))
        .collect();
    if reports.iter().any(|(_, text)| !text.contains(TOKEN)) {
        return None;
    }
    let has_run = |(name, result): &(&str, &str)| *result == "ok" && name.ends_with(')');
    let mut panicking = libtest::results(output)
        .filter(has_run)
        .map(|(name, _)| name);
    let one = |launch: Launch| {
        let token = launch
            .program
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let reported = reports
            .iter()
            .find(|(_, text)| text.contains(&token))
            .map(|(name, _)| *name);
        let should_panic = !output.contains(&token);
        let name = if should_panic {
            panicking.next().or(Some("a doctest that should panic"))
        } else {
            reported
        };
        Doctest {
            name: name.map(str::to_owned),
            should_panic,
            program: launch.program,
            directory: launch.directory,
        }
    };
    let mut doctests: Vec<Doctest> = launches.into_iter().map(one).collect();
    doctests.sort_by(|a, b| a.name.cmp(&b.name));
    Some(doctests)
}
