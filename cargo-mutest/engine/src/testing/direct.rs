//! The usual executor: one process of a test binary for each job, with no cargo in between.

use super::environment::{self, Environment};
use super::suite::{Kind, Suite};
use super::{Attempt, Executor, FailureKind, Isolation, Job, Outcome, WAITING_JOBS, libtest};
use crate::cargo::Cargo;
use crate::os::locks::lock;
use crate::os::platform::{self, Signal, Subreaper};
use crate::os::process::{self, Finished, Limits};
use crate::workspace::Workspace;
use anyhow::Result;
use mutest_protocol::event::{CANNOT_LOG, Event, SIGNATURE};
use mutest_protocol::instructions;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

pub struct DirectExecutor<'a> {
    cargo: &'a Cargo,
    environment: &'a Environment,
    workspace: &'a Mutex<Workspace>,
    /// Each with whether its binary links the switch, once that has been asked.
    suites: Vec<(&'a Suite, OnceLock<bool>)>,
    sandbox: Vec<Vec<u64>>,
    /// By worker.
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
        // A runner may be an emulator or a profiler, which needs more than the sandbox allows.
        let sandbox = if cargo.toolchain.runner.is_empty() {
            platform::sandbox()
        } else {
            Vec::new()
        };
        let is_waiting = (0..environment.jobs * (1 + WAITING_JOBS))
            .map(|_| AtomicBool::new(false))
            .collect();
        let suites = suites
            .iter()
            .map(|suite| (suite, OnceLock::new()))
            .collect();
        DirectExecutor {
            cargo,
            environment,
            workspace,
            suites,
            sandbox,
            is_waiting,
            _subreaper: Subreaper::begin(environment::MAIN_STACK),
        }
    }

    fn has_switch(&self, suite: usize) -> bool {
        let ((suite, known), signature) = (
            &self.suites[suite],
            (!std::hint::black_box(SIGNATURE)).to_le_bytes(),
        );
        let search = |binary: Vec<u8>| memchr::memmem::find(&binary, &signature).is_some();
        *known.get_or_init(|| std::fs::read(&suite.launch.program).is_ok_and(search))
    }

    fn launch(&self, worker: usize, job: &Job) -> Result<Attempt> {
        let suite = self.suites[job.suite].0;
        let launch = &suite.launch;
        let mut command = launch.command(&self.cargo.toolchain.runner);
        match job.filters.is_empty() {
            true => command.args(&launch.arguments),
            false => command
                .args(
                    launch
                        .arguments
                        .iter()
                        .filter(|argument| libtest::is_kept(argument)),
                )
                .args([
                    "--exact",
                    &format!(
                        "--test-threads={}",
                        if job.is_parallel {
                            job.filters.len()
                        } else {
                            1
                        }
                    ),
                    "--",
                ])
                .args(job.filters.iter().map(|name| &**name)),
        };
        self.environment
            .prepare(&mut command, worker, launch.variable("RUST_MIN_STACK"))?;
        let mut instructions = self.environment.instructions(worker, job)?;
        if job.isolation == Isolation::Sandboxed {
            instructions.sandbox.clone_from(&self.sandbox);
        }
        // The sandbox forbids every write, and starts sooner.
        if instructions.sandbox.is_empty() {
            self.cargo.protect(&mut command)?;
        }
        command.env(instructions::VARIABLE, instructions.to_string());
        let limits = self
            .environment
            .limits(job, suite.tests.len(), &instructions)
            .unwrap_or(Limits::NONE);
        let limits = Some(Limits {
            is_waiting: self.is_waiting.get(worker),
            ..limits
        });
        let finished = match process::run(
            &mut command,
            &self.environment.file(worker, "output"),
            limits,
        ) {
            Ok(finished) => finished,
            Err(error) => {
                let broken = Attempt {
                    outcome: Outcome::Broken(format!("{error:#}")),
                    ..Attempt::default()
                };
                return process::check_interrupt().map(|()| broken);
            }
        };
        let (mut events, cost) = environment::read_log(&instructions, finished.cost)?;
        if !instructions.sandbox.is_empty()
            && platform::signal(finished.status) == Some(Signal::Breach)
        {
            events.push(Event::Breached);
        }
        let is_silent = events.is_empty() && self.has_switch(job.suite);
        let outcome = outcome(suite.kind, job, &finished);
        Ok(Attempt {
            outcome,
            events,
            output: finished.output,
            cost,
            is_disturbed: false,
            is_silent,
        })
    }
}

impl Executor for DirectExecutor<'_> {
    fn run(&self, worker: usize, job: &Job) -> Result<Attempt> {
        // Without a sandbox it may write, which the scheduler must know as it does of a breach. It is the switch that
        // enters the sandbox, so a test that only starts the crate's binary would stay outside it.
        if job.isolation == Isolation::Sandboxed
            && (self.sandbox.is_empty()
                || self.suites[job.suite].0.launch.is_rustdoc
                || !self.has_switch(job.suite))
        {
            return Ok(Attempt {
                events: vec![Event::Breached],
                ..Attempt::default()
            });
        }
        if job.isolation < Isolation::Apart {
            let before = lock(self.workspace).generation;
            let (attempt, mut workspace) = (self.launch(worker, job)?, lock(self.workspace));
            return Ok(Attempt {
                is_disturbed: workspace.is_touched() || workspace.generation != before,
                ..attempt
            });
        }
        lock(self.workspace).undo_changes()?;
        let attempt = self.launch(worker, job)?;
        Ok(Attempt {
            is_disturbed: lock(self.workspace).undo_changes()?,
            ..attempt
        })
    }

    fn is_waiting(&self, worker: usize) -> bool {
        self.is_waiting[worker].load(Relaxed)
    }
}

fn outcome(
    kind: Kind,
    job: &Job,
    Finished {
        status,
        runaway,
        output,
        ..
    }: &Finished,
) -> Outcome {
    let unfinished = match job.is_parallel {
        true => job
            .filters
            .iter()
            .find(|name| libtest::results(output).all(|(ended, _)| ended != &***name))
            .cloned(),
        false => libtest::unfinished(output).map(Into::into),
    };
    let signal = platform::signal(*status);
    let should_fail = kind == Kind::Doctest { should_panic: true };
    if let Some(runaway) = runaway {
        return Outcome::Runaway {
            test: unfinished,
            cause: *runaway,
        };
    } else if signal == Some(Signal::Outside) {
        return Outcome::Broken(format!("the test was stopped from outside ({status})"));
    } else if output.contains(CANNOT_LOG) {
        return Outcome::Broken("the test could not write its trace; is the disk full?".to_owned());
    } else if status.success() != should_fail {
        let has_run = kind != Kind::Libtest || libtest::passed(output) != Some(0);
        return if has_run {
            Outcome::Passed
        } else {
            Outcome::NotRun
        };
    }
    let how = match () {
        () if should_fail => FailureKind::NoPanic,
        () if output.contains("has overflowed its stack") => FailureKind::StackOverflow,
        () if output.contains("memory allocation of") => FailureKind::OutOfMemory,
        () if signal.is_some() => FailureKind::Signal(status.to_string()),
        () => FailureKind::Ordinary,
    };
    let failed: Vec<_> = libtest::failures(output)
        .into_iter()
        .map(Into::into)
        .collect();
    Outcome::Failed {
        tests: if failed.is_empty() {
            unfinished.into_iter().collect()
        } else {
            failed
        },
        kind: how,
    }
}
