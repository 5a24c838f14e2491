//! The one place that makes a command which runs the user's tests.
//!
//! Tests start in two ways. mutest starts a test binary itself where it can, because that is fast.
//! It starts cargo where the result must be cargo's own. Both commands get their variables and
//! the project's protection from a [`TestSetup`], so whatever tests must all have is added here.
//! A job's confinement lasts while its commands run, and comes from [`super::confinement`].
//! The variables lead to the data of a worker, which the caller leases from [`Cargo::workers`].

use super::environment::Environment;
use crate::cargo::Cargo;
use crate::cargo::hooks::launcher::{Launch, Task};
use crate::cargo::workers::FIRST_WORKER;
use crate::os::files;
use crate::workspace::Workspace;
use anyhow::Result;
use mutest_protocol::instructions::{self, Instructions};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

/// Switches make stack frames larger, which must not overflow a stack that held the plain code.
/// Every stack therefore grows by this factor.
const STACK_FACTOR: u64 = 16;
/// The size that Rust gives the stack of a new thread.
const USUAL_THREAD_STACK: u64 = 2 << 20;
/// The size that Linux gives the stack of the main thread.
const USUAL_MAIN_STACK: u64 = 8 << 20;
/// mutest enlarges no thread's stack beyond this size.
const LARGEST_THREAD_STACK: u64 = 1 << 30;
/// The size of the main thread's stack in a process that has switches.
pub const MAIN_STACK: u64 = STACK_FACTOR * USUAL_MAIN_STACK;

const THREAD_STACK_VARIABLE: &str = "RUST_MIN_STACK";
const TEMPORARY_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };

/// Each of these variables makes a snapshot library accept new output as correct.
const SNAPSHOT_UPDATE_VARIABLES: [&str; 6] = [
    "INSTA_FORCE_UPDATE",
    "INSTA_FORCE_UPDATE_SNAPSHOTS",
    "UPDATE_EXPECT",
    "SNAPSHOTS",
    "TRYCMD",
    "TRYBUILD",
];

/// Holds the milliseconds that proptest may spend on shrinking the input of a failed test.
const SHRINK_TIME_VARIABLE: &str = "PROPTEST_MAX_SHRINK_TIME";
const SHRINK_MILLISECONDS: &str = "100";

/// Describes the environment in which some tests run.
pub struct TestSetup<'a> {
    pub cargo: &'a Cargo,
    pub purpose: Purpose<'a>,
    /// The instructions for the switch. A build that has no switches needs none.
    pub instructions: Option<Instructions>,
}

/// Why tests are run, which decides how far their variables differ from the user's own.
/// All tests get the variables of a worker, which is the first unless they run as a job.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// To see what the unmutated project does. The other variables stay as the user has them.
    Unmutated,
    /// To show the user one mutant, or to repeat a failure. Snapshot tests may not accept the output.
    Interactive,
    /// To try a plain edit. The tests also get a temporary folder of their own.
    PlainEdit { temporary: &'a Path },
    /// To run one of many jobs. The tests also get larger stacks, and skip the slow work
    /// that follows a failure.
    Job {
        environment: &'a Environment,
        worker: usize,
    },
}

impl<'a> TestSetup<'a> {
    /// The setup for finding out which tests a build with switches has.
    ///
    /// The switch is instructed to do nothing. Without any instructions, mutated code that a
    /// constructor runs would be reported as out of mutest's reach.
    pub fn for_discovery(cargo: &'a Cargo) -> Result<TestSetup<'a>> {
        let log = cargo.scratch().join("idle-log");
        files::empty(&log)?;
        let instructions = Instructions {
            log: log.display().to_string(),
            ..Instructions::default()
        };
        Ok(TestSetup {
            cargo,
            purpose: Purpose::Unmutated,
            instructions: Some(instructions),
        })
    }

    /// The setup for a build that has no switches.
    pub fn without_switches(cargo: &'a Cargo, purpose: Purpose<'a>) -> TestSetup<'a> {
        TestSetup {
            cargo,
            purpose,
            instructions: None,
        }
    }

    /// A command that starts a test binary as cargo would have. The caller adds the arguments.
    pub fn binary_command(&self, launch: &Launch) -> Result<Command> {
        let mut command = launch.command(&self.cargo.toolchain.runner);
        self.apply(&mut command, launch.variable(THREAD_STACK_VARIABLE))?;
        command.envs(self.variables_for_tests_only());
        Ok(command)
    }

    /// A command that runs a cargo subcommand, such as `["nextest", "run"]`, on a copy of the
    /// workspace. The caller adds the arguments.
    ///
    /// The tests inherit their variables from cargo. Those that a build must not see go through
    /// the launcher instead.
    pub fn cargo_command(&self, workspace: &Workspace, subcommand: &[&str]) -> Result<Command> {
        let task = Task::Run(self.variables_for_tests_only());
        let mut command = self.cargo.command(workspace, subcommand, task)?;
        self.apply_to_cargo(&mut command)?;
        Ok(command)
    }

    /// The worker whose data the tests use.
    pub(super) fn worker(&self) -> usize {
        match self.purpose {
            Purpose::Job { worker, .. } => worker,
            _ => FIRST_WORKER,
        }
    }

    /// The worker's variables and the instructions, which build scripts and compilers do not get.
    /// One build serves all workers, and it would store a password that it reads under `target`.
    pub(super) fn variables_for_tests_only(&self) -> BTreeMap<String, String> {
        let mut variables = self.cargo.workers.variables(self.worker());
        if let Some(instructions) = &self.instructions {
            variables.insert(instructions::VARIABLE.to_owned(), instructions.to_string());
        }
        variables
    }

    /// Sets the variables of a run of cargo, and protects the project from it.
    pub(super) fn apply_to_cargo(&self, command: &mut Command) -> Result<()> {
        let thread_stack = std::env::var_os(THREAD_STACK_VARIABLE);
        self.apply(command, thread_stack.as_deref())
    }

    /// Sets the variables of a command, and protects the project from it. `thread_stack` is the
    /// value that `RUST_MIN_STACK` would have had.
    fn apply(&self, command: &mut Command, thread_stack: Option<&OsStr>) -> Result<()> {
        match self.purpose {
            Purpose::Unmutated => {}
            Purpose::Interactive => forbid_snapshot_updates(command),
            Purpose::PlainEdit { temporary } => {
                forbid_snapshot_updates(command);
                command.env(TEMPORARY_VARIABLE, temporary);
            }
            Purpose::Job {
                environment,
                worker,
            } => {
                forbid_snapshot_updates(command);
                command.env(TEMPORARY_VARIABLE, environment.temporary_folder(worker)?);
                let stack = enlarged_stack(thread_stack);
                command.env(THREAD_STACK_VARIABLE, stack.to_string());
                skip_work_after_failure(command);
            }
        }
        // The sandbox already forbids every write, and starts sooner than the protection does.
        if !self.is_sandboxed() {
            self.cargo.protect(command)?;
        }
        Ok(())
    }

    fn is_sandboxed(&self) -> bool {
        self.instructions
            .as_ref()
            .is_some_and(|instructions| !instructions.sandbox.is_empty())
    }
}

/// The size of a thread's stack with switches, given the value of `RUST_MIN_STACK` without them.
fn enlarged_stack(configured: Option<&OsStr>) -> u64 {
    let usual: u64 = configured
        .and_then(|size| size.to_str()?.parse().ok())
        .unwrap_or(USUAL_THREAD_STACK);
    let largest = usual.max(LARGEST_THREAD_STACK);
    usual.saturating_mul(STACK_FACTOR).min(largest)
}

/// Keeps snapshot tests from accepting a mutant's output as the new truth.
fn forbid_snapshot_updates(command: &mut Command) {
    command.env("INSTA_UPDATE", "no");
    command.env("INSTA_FORCE_PASS", "0");
    for name in SNAPSHOT_UPDATE_VARIABLES {
        command.env_remove(name);
    }
}

/// Spares tests the work that explains a failure, since only the failure itself matters.
fn skip_work_after_failure(command: &mut Command) {
    if std::env::var_os(SHRINK_TIME_VARIABLE).is_none() {
        command.env(SHRINK_TIME_VARIABLE, SHRINK_MILLISECONDS);
    }
    // Printing a panic's backtrace costs more than most tests do. The backtraces that a test
    // captures for itself keep the user's setting.
    if let Some(setting) = std::env::var_os("RUST_BACKTRACE")
        && std::env::var_os("RUST_LIB_BACKTRACE").is_none()
    {
        command.env("RUST_LIB_BACKTRACE", setting);
    }
    command.env("RUST_BACKTRACE", "0");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_grows_up_to_a_limit_and_never_shrinks() {
        let enlarged = |size: &str| enlarged_stack(Some(size.as_ref()));
        assert_eq!(enlarged_stack(None), 32 << 20);
        assert_eq!(enlarged("many"), 32 << 20);
        assert_eq!(enlarged("1000"), 16_000);
        assert_eq!(enlarged("500000000"), 1 << 30);
        assert_eq!(enlarged("2000000000"), 2_000_000_000);
    }
}
