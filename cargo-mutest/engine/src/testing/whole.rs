//! The executor that runs cargo for each job: either `cargo test`, or `cargo nextest run` and then
//! the doctests. It serves projects whose tests cannot be started directly.

use super::cargo_output::Failure;
use super::environment::{Environment, Log};
use super::setup::{MAIN_STACK, Purpose, TestSetup};
use super::{Attempt, Executor, FailureKind, Job, Outcome, cargo_output, confinement};
use crate::cargo::Cargo;
use crate::model::confinement::Confinement;
use crate::model::verdict::TestName;
use crate::os::locks::lock;
use crate::os::platform::Subreaper;
use crate::os::process::{Finished, Limits};
use crate::project::options::{CargoOptions, TestTool};
use crate::workspace::Workspace;
use anyhow::Result;
use mutest_protocol::instructions::Mode;
use std::sync::Mutex;

/// Runs all of the user's tests through cargo, one job at a time.
pub struct CargoExecutor<'a> {
    pub cargo: &'a Cargo,
    pub environment: &'a Environment,
    pub workspace: &'a Mutex<Workspace>,
    pub commands: TestCommands,
}

/// The cargo commands that together run the user's tests.
#[derive(Clone)]
pub struct TestCommands {
    invocations: Vec<Invocation>,
    /// The tests whose failures do not count. They still run, because skipping them would need
    /// `--exact`, which changes the meaning of the user's own filters.
    flaky: Vec<TestName>,
}

/// One run of cargo.
#[derive(Clone)]
struct Invocation {
    /// The words before mutest's own flags, such as `["nextest", "run"]`.
    subcommand: Vec<&'static str>,
    /// The words after mutest's own flags.
    arguments: Vec<String>,
}

impl Invocation {
    fn cargo_test(options: &CargoOptions) -> Invocation {
        Invocation {
            subcommand: vec!["test"],
            arguments: options.for_test(),
        }
    }

    fn nextest(options: &CargoOptions) -> Invocation {
        Invocation {
            // Whatever the user's profile says, the output must end in a list of the failures.
            subcommand: vec![
                "nextest",
                "run",
                "--no-tests=pass",
                "--final-status-level=fail",
                "--failure-output=immediate",
                "--success-output=never",
            ],
            arguments: options.for_nextest(),
        }
    }

    fn failures_in(&self, output: &str) -> Vec<Failure> {
        if self.subcommand[0] == "nextest" {
            cargo_output::nextest_failures(output)
        } else {
            cargo_output::cargo_failures(output)
        }
    }
}

impl TestCommands {
    pub fn new(options: &CargoOptions, has_doctests: bool, flaky: Vec<TestName>) -> TestCommands {
        let mut invocations = Vec::new();
        if options.tool() == TestTool::Nextest && !options.doc {
            invocations.push(Invocation::nextest(options));
            // nextest runs no doctests, so cargo runs them afterwards.
            if has_doctests && options.targets().is_empty() {
                let doctest_options = CargoOptions {
                    doc: true,
                    ..options.clone()
                };
                invocations.push(Invocation::cargo_test(&doctest_options));
            }
        } else {
            invocations.push(Invocation::cargo_test(options));
        }
        // The failure of a flaky test must not keep the later tests from running.
        if !flaky.is_empty() {
            for invocation in &mut invocations {
                invocation.subcommand.push("--no-fail-fast");
            }
        }
        TestCommands { invocations, flaky }
    }

    /// The command that only builds what `cargo test` with these arguments would run. Cargo
    /// refuses `--no-run` beside `--doc`, so the library is built in the doctests' place.
    pub fn building(arguments: &[String]) -> TestCommands {
        let mut arguments = arguments.to_vec();
        for argument in &mut arguments {
            if argument == "--doc" {
                *argument = "--lib".to_owned();
            }
        }
        let invocation = Invocation {
            subcommand: vec!["test", "--no-run"],
            arguments,
        };
        TestCommands {
            invocations: vec![invocation],
            flaky: Vec::new(),
        }
    }

    /// Runs the commands on a copy of the workspace.
    pub(super) fn run(
        &self,
        setup: &TestSetup<'_>,
        workspace: &Workspace,
        confinement: Confinement,
        limits: Option<Limits<'_>>,
    ) -> Result<Attempt> {
        let lease = setup.cargo.workers.lease(setup.worker())?;
        let attempt = confinement::run(setup.cargo, &workspace.folder, confinement, || {
            self.attempt(|subcommand, arguments| {
                let mut command = setup.cargo_command(workspace, subcommand)?;
                command.args(arguments);
                setup.cargo.capture(&mut command, limits)
            })
        })?;
        lease.end(confinement, attempt.conduct.as_deref());
        Ok(attempt)
    }

    /// Whether these are the commands of [`TestCommands::building`].
    pub(super) fn only_build(&self) -> bool {
        let mut invocations = self.invocations.iter();
        invocations.all(|invocation| invocation.subcommand.contains(&"--no-run"))
    }

    /// Calls `run` with the subcommand and the arguments of each command, until one fails. The
    /// attempt has the output of the last command, and no events.
    pub(super) fn attempt(
        &self,
        mut run: impl FnMut(&[&str], &[String]) -> Result<Finished>,
    ) -> Result<Attempt> {
        let mut attempt = Attempt::default();
        for invocation in &self.invocations {
            let finished = run(&invocation.subcommand, &invocation.arguments)?;
            attempt.outcome = self.outcome(invocation, &finished);
            attempt.cost = attempt.cost.and(finished.cost);
            attempt.output = finished.output;
            if attempt.outcome != Outcome::Passed {
                break;
            }
        }
        Ok(attempt)
    }

    fn outcome(&self, invocation: &Invocation, finished: &Finished) -> Outcome {
        let output = &finished.output;
        if let Some(cause) = finished.runaway {
            let test = cargo_output::running(output).map(TestName::from);
            return Outcome::Runaway { test, cause };
        }
        let mut failures = invocation.failures_in(output);
        let has_named_failures = !failures.is_empty();
        failures.retain(|failure| !self.is_flaky(&failure.name));
        if finished.succeeded() || (has_named_failures && failures.is_empty()) {
            return Outcome::Passed;
        }
        // Once a test has failed, nextest itself may stop the others.
        let culprit = failures.iter().min_by_key(|failure| failure.was_stopped);
        let was_stopped = culprit.is_some_and(|failure| failure.was_stopped);
        let name = culprit.map(|failure| failure.name.as_str());
        if finished.status.code().is_none() || was_stopped {
            let name = name.unwrap_or("cargo test");
            return Outcome::Broken(format!("`{name}` was stopped from outside"));
        }
        Outcome::Failed {
            tests: Vec::from_iter(name.map(TestName::from)),
            kind: FailureKind::Ordinary,
        }
    }

    /// Whether libtest's `name` is that of a flaky test. Where several binaries share a name,
    /// mutest's own name has the file after it, as in `parses (tests/dates.rs)`.
    fn is_flaky(&self, name: &str) -> bool {
        let name_with_file = format!("{name} (");
        self.flaky
            .iter()
            .any(|flaky| **flaky == *name || flaky.starts_with(&name_with_file))
    }
}

impl Executor for CargoExecutor<'_> {
    fn run(&self, worker: usize, job: &Job) -> Result<Attempt> {
        let _subreaper = Subreaper::begin(MAIN_STACK);
        let mut workspace = lock(self.workspace);
        let environment = self.environment;
        let instructions = environment.instructions(worker, job)?;
        let limits = job.expected.map(|expected| {
            let limits = environment.limits_from_cost(job, expected, &instructions);
            limits.with_compilers()
        });
        let setup = TestSetup {
            cargo: self.cargo,
            purpose: Purpose::Job {
                environment,
                worker,
            },
            instructions: Some(instructions.clone()),
        };
        // Every job here runs the same tests, so the workspace knows the access that they need.
        let confinement = match job.mode {
            Mode::Unmutated | Mode::Trace => Confinement::of_original(workspace.access),
            _ => Confinement::of_mutant(workspace.access),
        };
        let mut attempt = self.commands.run(&setup, &workspace, confinement, limits)?;
        confinement::learn(&mut workspace.access, &attempt);

        let log = Log::read(&instructions)?;
        attempt.cost.iterations = log.iterations();
        attempt.events = log.events;
        attempt.is_disturbed = workspace.undo_changes()?;
        Ok(attempt)
    }
}
