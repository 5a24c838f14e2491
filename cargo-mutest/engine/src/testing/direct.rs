//! The usual executor. It starts one process of a test binary for each job, with no cargo in
//! between.

use super::confinement;
use super::environment::{Environment, Log};
use super::setup::{MAIN_STACK, Purpose, TestSetup};
use super::suite::{Kind, Suite};
use super::{Attempt, Executor, FailureKind, Isolation, Job, Outcome, WAITING_JOBS, libtest};
use crate::cargo::Cargo;
use crate::model::confinement::denial;
use crate::model::sharing::WorkerData;
use crate::model::verdict::TestName;
use crate::os::locks::lock;
use crate::os::platform::{self, Signal, Subreaper};
use crate::os::process::{self, Finished};
use crate::os::{files, interrupt};
use crate::workspace::Workspace;
use anyhow::Result;
use mutest_protocol::event::{CANNOT_LOG, Event, SIGNATURE};
use mutest_protocol::instructions::{Instructions, Mode};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

/// Runs jobs by starting the test binaries as cargo would have started them.
pub struct DirectExecutor<'a> {
    cargo: &'a Cargo,
    environment: &'a Environment,
    workspace: &'a Mutex<Workspace>,
    /// The workspace's folder.
    folder: PathBuf,
    suites: &'a [Suite],
    /// For each suite, whether its binary links the switch. A binary is searched on first use.
    has_switch: Vec<OnceLock<bool>>,
    /// The seccomp filters of the sandbox, or none where there is no sandbox.
    sandbox: Vec<Vec<u64>>,
    /// For each worker, whether its process is only waiting just now.
    is_waiting: Vec<AtomicBool>,
    _subreaper: Subreaper,
}

impl<'a> DirectExecutor<'a> {
    pub fn new(
        cargo: &'a Cargo,
        environment: &'a Environment,
        workspace: &'a Mutex<Workspace>,
        suites: &'a [Suite],
    ) -> DirectExecutor<'a> {
        // The user's runner may be an emulator or a profiler, which needs more than the sandbox
        // allows.
        let sandbox = if cargo.toolchain.runner.is_empty() {
            platform::sandbox()
        } else {
            Vec::new()
        };
        let workers = environment.jobs * (1 + WAITING_JOBS);
        DirectExecutor {
            cargo,
            environment,
            workspace,
            folder: lock(workspace).folder.clone(),
            suites,
            has_switch: vec![OnceLock::new(); suites.len()],
            sandbox,
            is_waiting: (0..workers).map(|_| AtomicBool::new(false)).collect(),
            _subreaper: Subreaper::begin(MAIN_STACK),
        }
    }

    fn has_switch(&self, suite: usize) -> bool {
        let program = &self.suites[suite].launch.program;
        *self.has_switch[suite].get_or_init(|| contains_switch(program))
    }

    /// Whether a suite's process would enter the sandbox. It is the switch that enters it, so a
    /// test that only starts the crate's binary would stay outside.
    fn can_sandbox(&self, suite: usize) -> bool {
        let is_rustdoc = self.suites[suite].launch.is_rustdoc;
        !self.sandbox.is_empty() && !is_rustdoc && self.has_switch(suite)
    }

    /// Runs a job beside others. The copy is left as it is, since those jobs are still using it.
    fn run_beside_others(&self, worker: usize, job: &Job) -> Result<Attempt> {
        let generation = lock(self.workspace).generation;
        let mut attempt = self.run_on_fresh_data(worker, job)?;
        let mut workspace = lock(self.workspace);
        let was_restored = workspace.generation != generation;
        attempt.is_disturbed = workspace.is_touched() || was_restored;
        Ok(attempt)
    }

    /// Runs a job in the copy as the build left it, and restores the copy afterwards.
    fn run_in_clean_copy(&self, worker: usize, job: &Job) -> Result<Attempt> {
        lock(self.workspace).undo_changes()?;
        let mut attempt = self.run_on_fresh_data(worker, job)?;
        attempt.is_disturbed = lock(self.workspace).undo_changes()?;
        Ok(attempt)
    }

    /// Runs a job while it holds a lease of its worker's data.
    fn run_on_fresh_data(&self, worker: usize, job: &Job) -> Result<Attempt> {
        if job.isolation == Isolation::Sandboxed {
            let _lease = self.cargo.workers.lease_for_reading(worker)?;
            return self.run_process(worker, job, &self.sandbox);
        }
        let lease = self.cargo.workers.lease(worker)?;
        let data = WorkerData {
            scratch: self.scratch_of(worker)?,
            paths: self.cargo.workers.own_paths(worker),
            has_database: self.cargo.workers.have_databases(),
        };
        self.cargo.workers.ledger().begin(worker, data);
        let attempt = self.run_confined(worker, job);
        let usage = self.cargo.workers.ledger().end(worker);
        let attempt = Attempt { usage, ..attempt? };
        if usage.has_left_scratch {
            lease.end(job.confinement, attempt.conduct.as_deref());
        } else {
            lease.end_unused();
        }
        Ok(attempt)
    }

    /// The real paths at and below which mutest has a worker's processes write.
    fn scratch_of(&self, worker: usize) -> Result<Vec<PathBuf>> {
        let real_scratch = files::real(self.cargo.scratch())?;
        let paths = self.environment.written_paths(worker);
        let names = paths.iter().filter_map(|path| path.file_name());
        Ok(names.map(|name| real_scratch.join(name)).collect())
    }

    fn run_confined(&self, worker: usize, job: &Job) -> Result<Attempt> {
        if confinement::needs_sandbox(self.cargo, job.confinement) {
            let mut attempt = self.run_process(worker, job, &self.sandbox)?;
            if attempt.events.contains(&Event::Breached) {
                let action = "write a file, open a socket or start a process";
                attempt.outcome = Outcome::Broken(denial(action));
            }
            return Ok(attempt);
        }
        let run = || self.run_process(worker, job, &[]);
        let on_use = |resource| self.cargo.workers.ledger().note(worker, &resource);
        confinement::run_observed(self.cargo, &self.folder, job.confinement, on_use, run)
    }

    /// Runs a job's process, which installs these filters of the sandbox.
    fn run_process(&self, worker: usize, job: &Job, filters: &[Vec<u64>]) -> Result<Attempt> {
        let mut instructions = self.environment.instructions(worker, job)?;
        instructions.sandbox = filters.to_vec();
        let mut command = self.command(worker, job, &instructions)?;
        let suite_tests = self.suites[job.suite].tests.len();
        let mut limits = self.environment.limits(job, suite_tests, &instructions);
        limits.has_harness_thread = job.is_parallel;
        limits.is_waiting = self.is_waiting.get(worker);
        limits.is_whole_suite = job.filters.is_empty();
        if job.mode == Mode::Trace {
            limits.trace_log = Some(Path::new(&instructions.log));
        }
        let output_file = self.environment.file(worker, "output");
        match process::run(&mut command, &output_file, Some(limits)) {
            Ok(finished) => self.attempt(job, &instructions, finished),
            Err(error) => {
                // An interrupt ends the run, but a process that cannot start spoils only its job.
                interrupt::check()?;
                Ok(Attempt {
                    outcome: Outcome::Broken(format!("{error:#}")),
                    ..Attempt::default()
                })
            }
        }
    }

    fn command(&self, worker: usize, job: &Job, instructions: &Instructions) -> Result<Command> {
        let setup = TestSetup {
            cargo: self.cargo,
            purpose: Purpose::Job {
                environment: self.environment,
                worker,
            },
            instructions: Some(instructions.clone()),
        };
        let launch = &self.suites[job.suite].launch;
        let mut command = setup.binary_command(launch)?;
        if job.filters.is_empty() {
            command.args(&launch.arguments);
            return Ok(command);
        }
        let users_flags = launch
            .arguments
            .iter()
            .filter(|word| libtest::is_kept(word));
        let threads = if job.is_parallel {
            job.filters.len()
        } else {
            1
        };
        command
            .args(users_flags)
            .args(["--exact", &format!("--test-threads={threads}"), "--"])
            .args(job.filters.iter().map(|name| &**name));
        Ok(command)
    }

    /// Combines the end of a process with what the switch logged in it.
    fn attempt(
        &self,
        job: &Job,
        instructions: &Instructions,
        finished: Finished,
    ) -> Result<Attempt> {
        let log = Log::read(instructions)?;
        let mut cost = finished.cost;
        cost.iterations = log.iterations();
        let mut events = log.events;
        let is_sandboxed = !instructions.sandbox.is_empty();
        if is_sandboxed && platform::signal(finished.status) == Some(Signal::Breach) {
            events.push(Event::Breached);
        }
        let stayed_in_sandbox = events.contains(&Event::Connected { is_sandboxed: true })
            && !events.contains(&Event::Breached);
        Ok(Attempt {
            conduct: stayed_in_sandbox.then(Box::default),
            outcome: outcome(self.suites[job.suite].kind, job, &finished),
            is_silent: events.is_empty() && self.has_switch(job.suite),
            events,
            passed_before_reach: passed_before_reach(&finished),
            output: finished.output,
            cost,
            ..Attempt::default()
        })
    }
}

impl Executor for DirectExecutor<'_> {
    fn run(&self, worker: usize, job: &Job) -> Result<Attempt> {
        match job.isolation {
            // Without a sandbox the job might write. To the scheduler that is the same as a breach.
            Isolation::Sandboxed if !self.can_sandbox(job.suite) => Ok(Attempt {
                events: vec![Event::Breached],
                ..Attempt::default()
            }),
            Isolation::Sandboxed | Isolation::Shared | Isolation::Separate => {
                self.run_beside_others(worker, job)
            }
            Isolation::Apart | Isolation::Alone => self.run_in_clean_copy(worker, job),
        }
    }

    fn is_waiting(&self, worker: usize) -> bool {
        self.is_waiting[worker].load(Relaxed)
    }
}

/// Whether a binary holds the signature that the switch puts there.
fn contains_switch(program: &Path) -> bool {
    // The signature is computed at run time, so that this search does not put it into the binaries
    // that link the engine.
    let signature = (!std::hint::black_box(SIGNATURE)).to_le_bytes();
    std::fs::read(program).is_ok_and(|binary| memchr::memmem::find(&binary, &signature).is_some())
}

/// Reads how the tests ended from the status and the output of their process.
fn outcome(kind: Kind, job: &Job, finished: &Finished) -> Outcome {
    let output = &finished.output;
    let status = finished.status;
    if let Some(cause) = finished.runaway {
        let test = unfinished_test(job, output);
        return Outcome::Runaway { test, cause };
    }
    if platform::signal(status) == Some(Signal::Outside) {
        return Outcome::Broken(format!("the test was stopped from outside ({status})"));
    }
    if output.contains(CANNOT_LOG) {
        return Outcome::Broken("the test could not write its trace; is the disk full?".to_owned());
    }

    let should_panic = kind == Kind::Doctest { should_panic: true };
    let has_passed = status.success() != should_panic;
    if has_passed {
        let found_no_test = kind == Kind::Libtest && libtest::passed(output) == Some(0);
        return if found_no_test {
            Outcome::NotRun
        } else {
            Outcome::Passed
        };
    }
    let kind = if should_panic {
        FailureKind::NoPanic
    } else {
        failure_kind(finished)
    };
    let tests = failed_tests(job, output);
    Outcome::Failed { tests, kind }
}

fn passed_before_reach(finished: &Finished) -> Vec<TestName> {
    // The text is longer than what was printed if that was not UTF-8, so this errs on the safe side.
    let end = finished
        .output
        .floor_char_boundary(finished.bytes_before_reach);
    let lines = libtest::test_lines(&finished.output[..end]);
    let passed = lines.filter(|line| line.result == "ok");
    passed.map(|line| TestName::from(line.name)).collect()
}

fn failure_kind(finished: &Finished) -> FailureKind {
    if finished.output.contains("has overflowed its stack") {
        FailureKind::StackOverflow
    } else if finished.output.contains("memory allocation of") {
        FailureKind::OutOfMemory
    } else if platform::signal(finished.status).is_some() {
        FailureKind::Signal(finished.status.to_string())
    } else {
        FailureKind::Ordinary
    }
}

/// The tests that libtest lists as failed. A crash leaves no list, and then the test that was
/// running is to blame.
fn failed_tests(job: &Job, output: &str) -> Vec<TestName> {
    let listed = libtest::failures(output);
    if listed.is_empty() {
        return Vec::from_iter(unfinished_test(job, output));
    }
    listed.into_iter().map(TestName::from).collect()
}

/// A test that was still running when the process ended.
fn unfinished_test(job: &Job, output: &str) -> Option<TestName> {
    if !job.is_parallel {
        return libtest::unfinished(output).map(TestName::from);
    }
    // With several threads, libtest prints a test's line only once the test has ended.
    let has_ended = |test: &str| libtest::test_lines(output).any(|line| line.name == test);
    job.filters.iter().find(|test| !has_ended(test)).cloned()
}
