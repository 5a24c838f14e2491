//! What a test process gets from us: its variables, its instructions, its files and its limits.

use super::Job;
use crate::model::cost::Cost;
use crate::os::files;
use crate::os::process::{Limits, SPIN_TIME};
use crate::project::settings::Settings;
use anyhow::Result;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Address, Instructions, Iterations, MOST_ITERATIONS, Mode};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The number of the worker, from 0, for tests that must keep their copies apart.
const WORKER: &str = "MUTEST_WORKER";
/// Switches make stack frames larger, which must not overflow a stack that held the plain code.
const STACK_FACTOR: u64 = 16;
const THREAD_STACK: u64 = 2 << 20;
pub const MAIN_STACK: u64 = STACK_FACTOR * (8 << 20);
/// A loop spins once it has turned this many times more often than with no mutant on.
const TURN_FACTOR: u64 = 1000;
const LEAST_ITERATIONS: u64 = 20_000;

/// Keeps tests from blessing a mutant's output.
const NO_BLESSING: [(&str, Option<&str>); 8] = [
    ("INSTA_UPDATE", Some("no")),
    ("INSTA_FORCE_PASS", Some("0")),
    ("INSTA_FORCE_UPDATE", None),
    ("INSTA_FORCE_UPDATE_SNAPSHOTS", None),
    ("UPDATE_EXPECT", None),
    ("SNAPSHOTS", None),
    ("TRYCMD", None),
    ("TRYBUILD", None),
];
/// In milliseconds. A property test has failed by the time that it shrinks its input.
const SHRINK_TIME: (&str, &str) = ("PROPTEST_MAX_SHRINK_TIME", "100");

#[derive(Clone)]
pub struct Environment {
    scratch: PathBuf,
    timeout: Option<f64>,
    memory: Option<u64>,
    pub jobs: usize,
}

impl Environment {
    pub fn new(scratch: &Path, settings: &Settings) -> Result<Environment> {
        files::clear_dir(&scratch.join("registry"))?;
        Ok(Environment {
            scratch: scratch.to_owned(),
            timeout: settings.timeout,
            memory: settings.memory,
            jobs: settings.jobs(),
        })
    }

    /// A file of the worker's own.
    pub fn file(&self, worker: usize, name: &str) -> PathBuf {
        self.scratch.join(format!("{name}-{worker}"))
    }

    /// Gives a command the worker's own temporary directory, and room on the stack.
    pub fn prepare(
        &self,
        command: &mut Command,
        worker: usize,
        stack: Option<&OsStr>,
    ) -> Result<()> {
        let temporary = self.file(worker, "tmp");
        if !temporary
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
        {
            files::clear_dir(&temporary)?;
        }
        let stack: u64 = stack
            .and_then(|size| size.to_str()?.parse().ok())
            .unwrap_or(THREAD_STACK);
        let stack = stack.saturating_mul(STACK_FACTOR).min(stack.max(1 << 30));
        command
            .env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, temporary)
            .env(WORKER, (worker % self.jobs).to_string());
        quieten_tests(command.env("RUST_MIN_STACK", stack.to_string()));
        Ok(())
    }

    /// The instructions for a job, whose log is then empty.
    pub fn instructions(&self, worker: usize, job: &Job) -> Result<Instructions> {
        let (log, registry) = (self.file(worker, "log"), self.scratch.join("registry"));
        files::empty(&log)?;
        let Iterations { loops, calls } = job.expected.unwrap_or_default().iterations;
        let budget = |iterations: u64| {
            if iterations < MOST_ITERATIONS {
                (iterations * TURN_FACTOR).max(LEAST_ITERATIONS)
            } else {
                0
            }
        };
        Ok(Instructions {
            mode: job.mode.clone(),
            iterations: Iterations {
                loops: budget(loops),
                calls: budget(calls),
            },
            sandbox: Vec::new(),
            log: log.display().to_string(),
            registry: if job.mode == Mode::Trace {
                registry.display().to_string()
            } else {
                String::new()
            },
        })
    }

    /// Until a job's cost is known, each of its `tests` may take the time that the user allows.
    pub fn limits<'a>(
        &self,
        job: &Job,
        tests: usize,
        instructions: &'a Instructions,
    ) -> Option<Limits<'a>> {
        let Some(cost) = job.expected else {
            let asked =
                Limits::asked_for(self.timeout.map(|each| each.min(1e9) * tests.max(1) as f64));
            return job
                .timeout
                .map(|timeout| Limits {
                    timeout,
                    ..asked.unwrap_or(Limits::NONE)
                })
                .or(asked);
        };
        let longest = job.longest.unwrap_or(cost);
        // Tests that run side by side compute and allocate at once, and no output marks the start of one.
        let (longest, tests) = match job.is_parallel {
            true => (
                Cost {
                    cpu: cost.cpu,
                    memory: cost.memory * job.filters.len() as u64,
                    ..longest
                },
                1,
            ),
            false => (longest, job.filters.len().max(1) as u32),
        };
        Some(Limits {
            spinning: self
                .timeout
                .is_none()
                .then_some((SPIN_TIME + 2 * longest.cpu, Path::new(&instructions.log))),
            tests,
            timeout: job.timeout.unwrap_or_default(),
            is_sandboxed: !instructions.sandbox.is_empty(),
            ..Limits::around(longest, self.timeout, self.memory)
        })
    }

    /// The mutants that the traced binaries hold in their registries.
    pub fn registered(&self) -> Result<BTreeSet<Address>> {
        let mut registered = BTreeSet::new();
        for binary in self.scratch.join("registry").read_dir()? {
            let address = |event| {
                if let Event::Registered(address) = event {
                    Some(address)
                } else {
                    None
                }
            };
            registered.extend(Event::parse_all(&files::read(&binary?.path())?).filter_map(address));
        }
        Ok(registered)
    }
}

/// Instructions to do nothing. Without any, a constructor that runs mutated code would count as out of our reach.
pub fn idle_instructions(scratch: &Path) -> Result<String> {
    let log = scratch.join("idle-log");
    files::empty(&log).map(|()| {
        Instructions {
            log: log.display().to_string(),
            ..Instructions::default()
        }
        .to_string()
    })
}

/// What the processes with these instructions have logged, and the cost with their iterations in it.
pub fn read_log(instructions: &Instructions, cost: Cost) -> Result<(Vec<Event>, Cost)> {
    let events: Vec<Event> =
        Event::parse_all(&files::read(Path::new(&instructions.log))?).collect();
    let iterations = events.iter().filter_map(|event| {
        if let Event::Iterated(iterations) = *event {
            Some(iterations)
        } else {
            None
        }
    });
    let cost = Cost {
        iterations: iterations.fold(Iterations::default(), Iterations::max),
        ..cost
    };
    Ok((events, cost))
}

pub fn forbid_blessing(command: &mut Command) {
    for (name, value) in NO_BLESSING {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Spares tests the work that follows a failure.
fn quieten_tests(command: &mut Command) {
    forbid_blessing(
        command.envs(
            [SHRINK_TIME]
                .into_iter()
                .filter(|(name, _)| std::env::var_os(name).is_none()),
        ),
    );
    // Printing a panic's backtrace costs more than most tests. Those that a test captures stay.
    if let (Some(value), None) = (
        std::env::var_os("RUST_BACKTRACE"),
        std::env::var_os("RUST_LIB_BACKTRACE"),
    ) {
        command.env("RUST_LIB_BACKTRACE", value);
    }
    command.env("RUST_BACKTRACE", "0");
}
