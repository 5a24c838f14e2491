//! What each job gets from the run: its worker's files, its instructions and its limits.

use super::Job;
use crate::model::cost::Cost;
use crate::os::files;
use crate::os::process::{Limits, SPIN_TIME, SpinLimit};
use crate::project::settings::Settings;
use anyhow::Result;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Address, Instructions, Iterations, MOST_ITERATIONS, Mode};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A loop counts as spinning once it has this many times the iterations that it has unmutated.
const ITERATION_FACTOR: u64 = 1000;
/// No loop counts as spinning before it has this many iterations.
const LEAST_ITERATIONS: u64 = 20_000;
/// The budget that tells the switch never to count a loop as spinning.
const NO_BUDGET: u64 = 0;
/// A longer timeout, multiplied by a number of tests, could overflow a `Duration`.
const LONGEST_TIMEOUT_SECONDS: f64 = 1e9;

/// The scratch folder and the user's limits, which all jobs of a run share.
#[derive(Clone)]
pub struct Environment {
    scratch: PathBuf,
    /// The user's limit on the time of one test, in seconds.
    timeout: Option<f64>,
    /// The user's limit on the memory of one test process, in mebibytes.
    memory: Option<u64>,
    /// Whether a mutant's tests log the functions that they call, as `--incremental` needs.
    logs_functions: bool,
    /// How many jobs may compute at once.
    pub jobs: usize,
}

/// What the processes of one job have logged.
pub struct Log {
    pub events: Vec<Event>,
}

impl Environment {
    pub fn new(scratch: &Path, settings: &Settings) -> Result<Environment> {
        let environment = Environment {
            scratch: scratch.to_owned(),
            timeout: settings.timeout,
            memory: settings.memory,
            logs_functions: settings.is_incremental(),
            jobs: settings.jobs(),
        };
        files::clear_dir(&environment.registry_folder())?;
        Ok(environment)
    }

    /// The path of a file that only this worker uses.
    pub fn file(&self, worker: usize, name: &str) -> PathBuf {
        self.scratch.join(format!("{name}-{worker}"))
    }

    /// The entries of the scratch folder that mutest has a worker's processes write to. All workers
    /// have the same registry, but no test reads that.
    pub(super) fn written_paths(&self, worker: usize) -> [PathBuf; 3] {
        [
            self.file(worker, "tmp"),
            self.file(worker, "log"),
            self.registry_folder(),
        ]
    }

    /// Empties the worker's temporary folder, and returns its path.
    pub(super) fn temporary_folder(&self, worker: usize) -> Result<PathBuf> {
        let folder = self.file(worker, "tmp");
        let is_empty = folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
        if !is_empty {
            files::clear_dir(&folder)?;
        }
        Ok(folder)
    }

    /// Empties the worker's log, and returns the instructions for a job. They have no sandbox.
    pub fn instructions(&self, worker: usize, job: &Job) -> Result<Instructions> {
        let log = self.file(worker, "log");
        files::create_anew(&log)?;
        let unmutated = job.expected.unwrap_or_default().iterations;
        let registry = if job.mode == Mode::Trace {
            self.registry_folder().display().to_string()
        } else {
            String::new()
        };
        Ok(Instructions {
            mode: job.mode.clone(),
            iterations: Iterations {
                loops: iteration_budget(unmutated.loops),
                calls: iteration_budget(unmutated.calls),
            },
            sandbox: Vec::new(),
            log: log.display().to_string(),
            registry,
            logs_functions: self.logs_functions && matches!(job.mode, Mode::Mutant(_)),
        })
    }

    /// The limits for a job whose suite has `suite_tests` tests.
    pub(super) fn limits<'a>(
        &self,
        job: &Job,
        suite_tests: usize,
        instructions: &'a Instructions,
    ) -> Limits<'a> {
        match job.expected {
            Some(expected) => self.limits_from_cost(job, expected, instructions),
            None => self.limits_without_cost(job, suite_tests),
        }
    }

    /// Until a job's cost is known, each of its tests may take the time that the user allows.
    fn limits_without_cost(&self, job: &Job, suite_tests: usize) -> Limits<'static> {
        let tests = suite_tests.max(1) as f64;
        let seconds = self
            .timeout
            .map(|per_test| per_test.min(LONGEST_TIMEOUT_SECONDS) * tests);
        Limits {
            timeout: job.timeout.unwrap_or_default(),
            ..Limits::asked_for(seconds).unwrap_or(Limits::NONE)
        }
    }

    /// The limits for a job that cost `expected` with no mutant on.
    pub(super) fn limits_from_cost<'a>(
        &self,
        job: &Job,
        expected: Cost,
        instructions: &'a Instructions,
    ) -> Limits<'a> {
        let mut per_test = job.longest.unwrap_or(expected);
        let mut tests = job.filters.len().max(1) as u32;
        if job.is_parallel {
            // Tests that run side by side compute and allocate at once, and no output marks the
            // start of one. They therefore count as a single test.
            per_test.cpu = expected.cpu;
            per_test.memory = expected.memory * job.filters.len() as u64;
            tests = 1;
        }
        let spin_limit = SpinLimit {
            cpu: SPIN_TIME + 2 * per_test.cpu,
            log: Path::new(&instructions.log),
        };
        Limits {
            // A user who sets a timeout gets all of that time, even for a loop that spins.
            spinning: self.timeout.is_none().then_some(spin_limit),
            tests,
            timeout: job.timeout.unwrap_or_default(),
            is_sandboxed: !instructions.sandbox.is_empty(),
            ..Limits::around(per_test, self.timeout, self.memory)
        }
    }

    /// The mutants that the traced binaries hold in their registries.
    pub fn registered(&self) -> Result<BTreeSet<Address>> {
        let mut registered = BTreeSet::new();
        for entry in self.registry_folder().read_dir()? {
            let registry = files::read(&entry?.path())?;
            for event in Event::parse_all(&registry) {
                if let Event::Registered(address) = event {
                    registered.insert(address);
                }
            }
        }
        Ok(registered)
    }

    /// The folder in which each traced binary lists its mutants.
    fn registry_folder(&self) -> PathBuf {
        self.scratch.join("registry")
    }
}

impl Log {
    /// Reads what the processes with these instructions have logged.
    pub fn read(instructions: &Instructions) -> Result<Log> {
        let text = files::read(Path::new(&instructions.log))?;
        let events = Event::parse_all(&text).collect();
        Ok(Log { events })
    }

    /// The most iterations that any of the processes reported.
    pub(super) fn iterations(&self) -> Iterations {
        let mut most = Iterations::default();
        for event in &self.events {
            if let Event::Iterated(iterations) = event {
                most = most.max(*iterations);
            }
        }
        most
    }
}

/// The iterations after which a loop counts as spinning, given those that it has unmutated.
fn iteration_budget(unmutated: u64) -> u64 {
    // The switch stops counting at this number, so the loop's true length is unknown.
    if unmutated >= MOST_ITERATIONS {
        return NO_BUDGET;
    }
    (unmutated * ITERATION_FACTOR).max(LEAST_ITERATIONS)
}
