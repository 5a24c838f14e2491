//! Has rustdoc compile the doctests once, and keeps the binaries to run with each mutant.
//!
//! rustdoc deletes each doctest after running it. So our launcher acts as its runner: it copies the
//! binary, prints a token that names the copy, and fails. rustdoc's report of that failure then
//! links the token to the name of the doctest.

use super::Doctests;
use crate::cargo::Cargo;
use crate::cargo::hooks::launcher::{self, Launch, Launcher, TOKEN, Task};
use crate::cargo::workers::FIRST_WORKER;
use crate::os::files;
use crate::os::process::Finished;
use crate::progress;
use crate::testing::libtest;
use crate::testing::setup::TestSetup;
use crate::testing::suite::{Kind, Suite};
use crate::workspace::Workspace;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The first version whose rustdoc starts doctests through a runner, which lets us keep them.
const RUNNER_SINCE: u32 = 89;
/// The folder, in that of the copy, which holds a folder of doctests for each package.
const FOLDER: &str = "doctests";
/// The file in a package's folder that holds its [`Kept`].
const INDEX: &str = "list.json";
/// The arguments of libtest that would change the output which names the doctests.
const OUTPUT_FLAGS: [&str; 4] = ["-q", "--quiet", "--nocapture", "--no-capture"];

/// Collects the doctests of one package.
pub(super) struct Collector<'a> {
    pub cargo: &'a Cargo,
    pub workspace: &'a Workspace,
    /// How cargo would start rustdoc for the package.
    pub rustdoc: &'a Launch,
    /// The root file of the package's library, from the workspace root.
    pub file: String,
    /// The build's `doctest_state`.
    pub state: &'a str,
    /// Whether to ignore what earlier runs have kept.
    pub is_fresh: bool,
}

/// The doctests of one package, as they are kept between runs.
#[derive(Serialize, Deserialize)]
struct Kept {
    /// The `doctest_state` of the build that they link.
    state: String,
    /// A digest of the arguments that they were compiled with.
    arguments: String,
    doctests: Vec<Doctest>,
}

/// One compiled doctest. Its environment is not kept on disk, since that may hold secrets.
#[derive(Serialize, Deserialize)]
struct Doctest {
    /// There is no name for the one binary into which rustdoc merges the doctests of edition 2024.
    name: Option<String>,
    should_panic: bool,
    program: PathBuf,
    directory: PathBuf,
}

/// What rustdoc has printed about one failed doctest.
struct FailureReport<'a> {
    name: &'a str,
    text: &'a str,
}

/// Whether collecting the doctests will be quick, because they are kept for this state or because
/// there were none last time.
pub fn are_at_hand(workspace: &Workspace, state: &str) -> bool {
    let Ok(entries) = workspace.folder.join(FOLDER).read_dir() else {
        return false;
    };
    let packages: Vec<Kept> = entries
        .flatten()
        .filter_map(|entry| files::recall(&entry.path().join(INDEX)))
        .collect();
    let is_at_hand = |kept: &Kept| kept.state == state || kept.doctests.is_empty();
    !packages.is_empty() && packages.iter().all(is_at_hand)
}

impl Collector<'_> {
    pub fn collect(&self) -> Result<Doctests> {
        if self.cargo.toolchain.minor < RUNNER_SINCE {
            return self.rustdoc_as_suite();
        }
        let folder = self.workspace.folder.join(FOLDER);
        let folder = folder.join(files::digest(&self.file));
        if let Some(kept) = self.recall(&folder) {
            return Ok(self.suites(kept.doctests));
        }

        progress::step("Building", &self.name_of_all());
        let launch_list = self.cargo.scratch().join("doctests");
        let finished = self.compile(self.rustdoc_command(), &folder, &launch_list)?;
        let launches = Launch::read_all(&launch_list)?;
        let has_failed_early = !finished.succeeded() && launches.is_empty();
        let reports = failure_reports(&finished.output);
        let has_real_failure = reports.iter().any(|report| !report.text.contains(TOKEN));
        if has_failed_early || has_real_failure {
            return Ok(Doctests::DoNotCompile(finished.output));
        }

        let mut doctests = name_doctests(launches, &reports, &finished.output);
        self.settle_names_by_order(&mut doctests, &folder, &launch_list)?;
        let kept = Kept {
            state: self.state.to_owned(),
            arguments: self.digest_of_arguments(),
            doctests,
        };
        files::store(&folder.join(INDEX), &kept)?;
        Ok(self.suites(kept.doctests))
    }

    /// The doctests that an earlier run has kept in this folder, if they are still valid.
    fn recall(&self, folder: &Path) -> Option<Kept> {
        let kept: Kept = files::recall(&folder.join(INDEX))?;
        let is_current = kept.state == self.state && kept.arguments == self.digest_of_arguments();
        (is_current && !self.is_fresh).then_some(kept)
    }

    /// The path of the runner is left out, since it differs in each run.
    fn digest_of_arguments(&self) -> String {
        let names_runner =
            |argument: &OsString| argument.to_string_lossy().contains(launcher::RUNNER);
        let arguments = self.rustdoc.arguments.iter();
        let lasting: Vec<_> = arguments
            .filter(|argument| !names_runner(argument))
            .collect();
        files::digest(format!("{lasting:?}"))
    }

    /// The doctests that should panic are named by their order, which is certain only on one
    /// thread. So if there are several, this compiles them again in that way.
    fn settle_names_by_order(
        &self,
        doctests: &mut [Doctest],
        folder: &Path,
        launch_list: &Path,
    ) -> Result<()> {
        let mut in_doubt: Vec<&mut Doctest> = doctests.iter_mut().collect();
        in_doubt.retain(|doctest| doctest.should_panic);
        if in_doubt.len() < 2 {
            return Ok(());
        }
        let mut command = self.rustdoc_command();
        command.env("RUST_TEST_THREADS", "1");
        for name in in_doubt.iter().flat_map(|doctest| &doctest.name) {
            // rustdoc splits a filter at its spaces, so this is only the `12)` of `(line 12)`.
            command.arg("--test-args").args(name.rsplit(' ').next());
        }
        let output = self
            .compile(command, &folder.join("in-order"), launch_list)?
            .output;
        let launches = Launch::read_all(launch_list)?;
        for settled in name_doctests(launches, &failure_reports(&output), &output) {
            let mut doctests = in_doubt.iter_mut();
            if let Some(doctest) = doctests.find(|doctest| doctest.name == settled.name) {
                **doctest = settled;
            }
        }
        Ok(())
    }

    fn rustdoc_command(&self) -> Command {
        let mut command = self.rustdoc.command(&[]);
        command.args(with_plain_output(&self.rustdoc.arguments));
        command
    }

    /// Runs rustdoc with a launcher that copies each doctest into the folder, and adds it to the list.
    fn compile(&self, mut command: Command, folder: &Path, launch_list: &Path) -> Result<Finished> {
        files::empty(launch_list)?;
        files::clear_dir(folder)?;
        let task = Task::Collect {
            list: launch_list.to_owned(),
            folder: folder.to_owned(),
        };
        let launcher = self.cargo.launcher(self.workspace, task);
        command
            .args(["-Cstrip=debuginfo", "--cap-lints=allow"])
            .env(launcher::VARIABLE, serde_json::to_string(&launcher)?);
        self.cargo.capture(&mut command, None)
    }

    fn suites(&self, doctests: Vec<Doctest>) -> Doctests {
        let launcher = self
            .cargo
            .launcher(self.workspace, Task::Run(BTreeMap::new()));
        let doctests = doctests.into_iter();
        let suites = doctests.map(|doctest| self.suite(doctest, &launcher));
        Doctests::Built(suites.collect())
    }

    fn suite(&self, doctest: Doctest, launcher: &Launcher) -> Suite {
        let mut variables = launcher.test_variables(self.rustdoc.variables.clone());
        let kind = if doctest.name.is_some() {
            Kind::Doctest {
                should_panic: doctest.should_panic,
            }
        } else {
            // The merged binary starts itself once for each doctest.
            let program = doctest.program.clone();
            variables.push(("RUSTDOC_DOCTEST_BIN_PATH".into(), program.into()));
            Kind::MergedDoctests
        };
        Suite {
            name: doctest.name.unwrap_or_else(|| self.name_of_all()),
            file: self.file.clone(),
            kind,
            tests: Vec::new(),
            launch: Launch {
                is_rustdoc: false,
                built: doctest.program.clone(),
                program: doctest.program,
                arguments: Vec::new(),
                directory: doctest.directory,
                variables,
            },
        }
    }

    /// For an old toolchain, rustdoc itself is the suite, and compiles the doctests for each job.
    fn rustdoc_as_suite(&self) -> Result<Doctests> {
        let mut launch = self.rustdoc.clone();
        launch.arguments = with_plain_output(&launch.arguments);
        launch.arguments.push("--cap-lints=allow".into());
        let _lease = self.cargo.workers.lease(FIRST_WORKER)?;
        let mut command = TestSetup::for_discovery(self.cargo)?.binary_command(&launch)?;
        command.args(&launch.arguments);
        let output = self.cargo.capture(&mut command, None)?.output;

        if output.contains("Couldn't compile the test") {
            return Ok(Doctests::DoNotCompile(output));
        }
        if libtest::test_lines(&output).next().is_none() {
            return Ok(Doctests::Built(Vec::new()));
        }
        Ok(Doctests::Built(vec![Suite {
            name: self.name_of_all(),
            file: self.file.clone(),
            kind: Kind::MergedDoctests,
            tests: Vec::new(),
            launch,
        }]))
    }

    fn name_of_all(&self) -> String {
        format!("the doctests of {}", self.file)
    }
}

/// rustdoc's arguments, without those that would make it quiet or have it print JSON.
fn with_plain_output(arguments: &[OsString]) -> Vec<OsString> {
    let mut kept: Vec<OsString> = Vec::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        let follows = |flag: &str| kept.last().is_some_and(|last| last == flag);
        if follows("--test-args") && OUTPUT_FLAGS.contains(&text.as_ref()) {
            kept.pop();
        } else if follows("--error-format") && text == "json" {
            kept.push("human".into());
        } else if !text.starts_with("--json=") && !text.starts_with("--error-format=") {
            kept.push(argument.clone());
        }
    }
    kept
}

/// The sections of libtest's output that begin with `---- NAME stdout ----`.
fn failure_reports(output: &str) -> Vec<FailureReport<'_>> {
    let mut reports = Vec::new();
    for section in output.split("\n---- ").skip(1) {
        if let Some((name, rest)) = section.split_once(" stdout ----\n") {
            // The last section runs on into the summary.
            let text = rest.split("\nfailures:\n").next().unwrap_or(rest);
            reports.push(FailureReport { name, text });
        }
    }
    reports
}

/// Gives each launch the name of its doctest.
///
/// The launcher has failed each of them. A doctest that should panic has thereby passed, and so
/// its token is not in the output. Those are matched with the passed doctests by their order.
fn name_doctests(
    launches: Vec<Launch>,
    reports: &[FailureReport<'_>],
    output: &str,
) -> Vec<Doctest> {
    // The name of a doctest that is only compiled ends in a word, and not in its line number.
    let mut passed = libtest::test_lines(output)
        .filter(|line| line.result == "ok" && line.name.ends_with(')'))
        .map(|line| line.name);

    let mut doctests = Vec::new();
    for launch in launches {
        let token = launch.program.file_stem().unwrap_or_default();
        let token = token.to_string_lossy().into_owned();
        let should_panic = !output.contains(&token);
        let name = if should_panic {
            Some(passed.next().unwrap_or("a doctest that should panic"))
        } else {
            let report = reports.iter().find(|report| report.text.contains(&token));
            report.map(|report| report.name)
        };
        doctests.push(Doctest {
            name: name.map(str::to_owned),
            should_panic,
            program: launch.program,
            directory: launch.directory,
        });
    }
    doctests.sort_by(|a, b| a.name.cmp(&b.name));
    doctests
}
