//! Runs the tests: unmutated to learn what they reach (`baseline`), then with each mutant on
//! (`trial`). This file starts one test process, and keeps it from disturbing the others.

mod baseline;
pub mod confirm;
pub mod journal;
pub mod literal;

use crate::build::suites::{Kind, Suite, libtest};
use crate::cargo::{self, Cargo};
use crate::os::files;
use crate::os::platform::{self, Signal};
use crate::os::process::{self, Cost, Finished, Limits, Runaway};
use crate::os::workers::{self, lock};
use crate::report::TestName;
use crate::workspace::Stage;
use anyhow::Result;
use mutest_protocol::event::{CANNOT_LOG, Event};
use mutest_protocol::orders::{self, Mode, Orders};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, RwLock};
use std::time::Duration;

/// Switches make stack frames larger, which must not overflow a stack that held the plain code.
const STACK_FACTOR: u64 = 16;
const THREAD_STACK: u64 = 2 << 20;
const MAIN_STACK: u64 = 8 << 20;
/// A loop spins once it has turned this many times more often than with no mutant on,
const LAP_FACTOR: u64 = 1000;
const LEAST_LAPS: u64 = 20_000;
/// and the process has computed for this much longer.
const SPIN_TIME: Duration = Duration::from_millis(300);

pub struct Lab<'a> {
    cargo: &'a Cargo<'a>,
    pub suites: Vec<Suite>,
    pub tests: Vec<Test>,
    /// Tests share it to run side by side, and hold it alone to run with nothing else.
    stage: RwLock<&'a mut Stage>,
    seal: Vec<Vec<u64>>,
    /// One suite passes only after another, so only a whole `cargo test` can judge.
    pub needs_cargo: bool,
}

pub struct Test {
    pub name: TestName,
    pub suite: usize,
    /// libtest's name for it. The test that stands for the whole of its suite has none.
    pub filter: Option<String>,
    state: Mutex<State>,
}

#[derive(Clone, Copy, Default)]
pub struct State {
    /// Of the unmutated run; nothing until it has had one.
    pub cost: Option<Cost>,
    /// The most turns of loops in one call of a function.
    pub laps: u64,
    /// It runs under the seal, so it changes nothing outside its process.
    pub is_sealed: bool,
    /// It must run with no other test beside it.
    pub is_serial: bool,
    pub is_flaky: bool,
    pub is_ignored: bool,
    /// It has passed several times more since it first failed under a mutant.
    pub is_vetted: bool,
    pub reached: usize,
    pub passed: usize,
    pub spent: Duration,
}

#[derive(Clone, PartialEq)]
pub enum Outcome {
    Passed,
    /// The tests that are known to have failed, and how: "fails", "overflows its stack".
    Failed(Vec<usize>, String),
    Runaway(Option<usize>, Runaway),
    /// libtest found nothing to run.
    NotRun,
    /// It has nothing to say of the mutant.
    Broken(String),
}

pub struct Attempt {
    pub outcome: Outcome,
    /// What the switch logged.
    pub log: Vec<Event>,
    pub output: String,
    pub cost: Cost,
    has_breached: bool,
}

/// One test process: some tests of one suite, and the mode of `protocol::ORDERS`.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub worker: usize,
    pub tests: &'a [usize],
    pub mode: &'a Mode,
}

impl Test {
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl Attempt {
    pub fn has_reached(&self) -> bool {
        self.log.iter().any(|event| matches!(event, Event::Reached(_)))
    }
}

impl<'a> Lab<'a> {
    pub fn new(cargo: &'a Cargo<'a>, stage: &'a mut Stage, suites: Vec<Suite>) -> Lab<'a> {
        platform::prepare_for_tests(STACK_FACTOR * MAIN_STACK);
        // A runner may be an emulator or a profiler, which needs more than the seal allows.
        let seal = if cargo.toolchain.runner.is_empty() { platform::sandbox() } else { Vec::new() };
        Lab { cargo, suites, tests: Vec::new(), stage: RwLock::new(stage), seal, needs_cargo: false }
    }

    /// Runs beside other tests where that is safe. A result that another test may have swayed
    /// through the project's files is thrown away, and got again with nothing else running.
    pub fn attempt(&self, job: Job<'_>) -> Result<Attempt> {
        let states = || job.tests.iter().map(|&test| *self.tests[test].state());
        if !states().any(|state| state.is_serial) {
            let stage = workers::read(&self.stage);
            let mut attempt = self.launch(job, states().all(|state| state.is_sealed))?;
            if attempt.has_breached && *job.mode == Mode::Trace {
                attempt = self.launch(job, false)?;
            }
            if !attempt.has_breached && !stage.is_touched() {
                return Ok(attempt);
            }
        }
        self.attempt_alone(job)
    }

    pub fn attempt_alone(&self, job: Job<'_>) -> Result<Attempt> {
        let mut stage = workers::write(&self.stage);
        if stage.is_touched() {
            stage.restore()?;
        }
        let attempt = self.launch(job, false)?;
        if stage.is_touched() {
            stage.restore()?;
            for &test in job.tests {
                let mut state = self.tests[test].state();
                state.is_serial |= !state.is_sealed;
            }
        }
        Ok(attempt)
    }

    /// A file of the worker's own.
    fn scratch(&self, worker: usize, name: &str) -> PathBuf {
        self.cargo.scratch().join(format!("{name}-{worker}"))
    }

    /// Gives a command the worker's own temporary directory, and room on the stack.
    fn prepare(&self, command: &mut Command, worker: usize, stack: Option<&std::ffi::OsStr>) -> Result<()> {
        let temporary = self.scratch(worker, "tmp");
        if !temporary.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            files::clear_dir(&temporary)?;
        }
        let stack: u64 = stack.and_then(|size| size.to_str()?.parse().ok()).unwrap_or(THREAD_STACK);
        let stack = stack.saturating_mul(STACK_FACTOR).min(stack.max(1 << 30));
        command.env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, temporary).env(process::WORKER, worker.to_string());
        cargo::quieten_tests(command.env("RUST_MIN_STACK", stack.to_string()));
        Ok(())
    }

    /// The value of `protocol::ORDERS`, and the emptied log that it names.
    fn orders(&self, worker: usize, mode: &Mode, laps: u64, seal: &[Vec<u64>]) -> Result<(String, PathBuf)> {
        let log = self.scratch(worker, "log");
        files::empty(&log)?;
        let laps = laps.saturating_mul(LAP_FACTOR).max(LEAST_LAPS);
        Ok((
            Orders {
                mode: mode.clone(),
                turns: laps,
                sandbox: seal.to_vec(),
                log: log.display().to_string(),
                registry: String::new(),
            }
            .to_string(),
            log,
        ))
    }

    fn limits<'b>(&self, cost: Cost, log: &'b std::path::Path) -> Limits<'b> {
        let settings = &self.cargo.project.settings;
        let spinning = settings.timeout.is_none().then_some((SPIN_TIME + 2 * cost.cpu, log));
        Limits { spinning, ..Limits::around(cost, settings.timeout, settings.memory) }
    }

    fn launch(&self, job: Job<'_>, is_sealed: bool) -> Result<Attempt> {
        let tests = || job.tests.iter().map(|&test| &self.tests[test]);
        let suite = &self.suites[self.tests[job.tests[0]].suite];
        let launch = &suite.launch;
        let mut command = launch.command(&self.cargo.toolchain.runner);
        match self.tests[job.tests[0]].filter {
            None => command.args(&launch.arguments),
            Some(_) => command
                .args(launch.arguments.iter().filter(|argument| libtest::is_kept(argument)))
                .args(["--exact", "--test-threads=1", "--"])
                .args(tests().filter_map(|test| test.filter.as_ref())),
        };
        self.prepare(&mut command, job.worker, launch.variable("RUST_MIN_STACK"))?;
        let laps = tests().map(|test| test.state().laps).max().unwrap_or(0);
        let seal = if is_sealed { &self.seal[..] } else { &[] };
        let (orders, log) = self.orders(job.worker, job.mode, laps, seal)?;
        let cost = tests().map(|test| test.state().cost).reduce(|sum, cost| Some(sum?.and(cost?))).flatten();
        // Until a suite's cost is known, each of its tests may take the time that the user allows.
        let size = || self.tests.iter().filter(|test| test.suite == job.tests[0]).count().max(1) as f64;
        let first_time = || Limits::asked_for(self.cargo.project.settings.timeout.map(|each| each.min(1e9) * size()));
        let limits = cost.map(|cost| self.limits(cost, &log)).or_else(first_time);
        let output = self.scratch(job.worker, "output");
        let (outcome, finished) = match process::run(command.env(orders::VARIABLE, orders), &output, limits) {
            Ok(finished) => (self.outcome(job, suite, &finished), Some(finished)),
            Err(error) => process::check_interrupt().map(|()| (Outcome::Broken(format!("{error:#}")), None))?,
        };
        let was_trapped = finished.as_ref().is_some_and(|it| platform::signal(it.status) == Some(Signal::Breach));
        let (output, cost) = finished.map(|finished| (finished.output, finished.cost)).unwrap_or_default();
        let mut attempt = Attempt {
            outcome,
            log: Event::parse_all(&files::read(&log)?).collect(),
            output,
            cost,
            has_breached: false,
        };
        attempt.has_breached = is_sealed && (was_trapped || attempt.log.contains(&Event::Breached));
        tests().for_each(|test| test.state().spent += cost.wall / job.tests.len() as u32);
        Ok(attempt)
    }

    fn outcome(&self, job: Job<'_>, suite: &Suite, finished: &Finished) -> Outcome {
        let Finished { status, runaway, output, .. } = finished;
        let find = |name: &str| {
            let is_it =
                |test: &Test| test.suite == self.tests[job.tests[0]].suite && test.filter.as_deref() == Some(name);
            self.tests.iter().position(is_it)
        };
        let unfinished =
            || libtest::unfinished(output).and_then(find).filter(|&test| !self.tests[test].state().is_flaky);
        let signal = platform::signal(*status);
        let should_fail = suite.kind == Kind::Doctest { should_panic: true };
        if let Some(runaway) = runaway {
            return Outcome::Runaway(unfinished(), *runaway);
        } else if signal == Some(Signal::Outside) {
            return Outcome::Broken(format!("the test was stopped from outside ({status})"));
        } else if output.contains(CANNOT_LOG) {
            return Outcome::Broken("the test could not write its trace; is the disk full?".to_owned());
        } else if status.success() != should_fail {
            let has_run = suite.kind != Kind::Libtest || libtest::passed(output) != Some(0);
            return if has_run { Outcome::Passed } else { Outcome::NotRun };
        }
        let how = match () {
            () if should_fail => "no longer panics".to_owned(),
            () if output.contains("has overflowed its stack") => "overflows its stack in endless recursion".to_owned(),
            () if output.contains("memory allocation of") => {
                "aborts, as it asks for more memory than there is".to_owned()
            }
            () if signal.is_some() => format!("aborts with {status}"),
            () => "fails".to_owned(),
        };
        let mut failed: Vec<usize> = libtest::failures(output).iter().filter_map(|name| find(name)).collect();
        let count = failed.len();
        failed.retain(|&test| job.tests == [test] || !self.tests[test].state().is_flaky);
        match (count, failed.len()) {
            (0, _) => Outcome::Failed(unfinished().into_iter().collect(), how),
            (_, 0) => Outcome::Passed,
            _ => Outcome::Failed(failed, how),
        }
    }
}
