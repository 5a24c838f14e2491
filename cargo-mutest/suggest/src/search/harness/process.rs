//! Runs one process of a test binary, and keeps it from whatever its scenarios do not need.

use super::ENTRY_TEST;
use super::worker_data::WorkerData;
use crate::Request;
use anyhow::{Context as _, Result, ensure};
use mutest_engine::cargo::Cargo;
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::model::confinement::Access;
use mutest_engine::model::cost::Cost;
use mutest_engine::os::files;
use mutest_engine::os::locks::lock;
use mutest_engine::os::platform::{self, Signal};
use mutest_engine::os::process::{self, Limits};
use mutest_engine::testing::Job;
use mutest_engine::testing::environment::{Environment, Log};
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{self, Reply};
use std::sync::Mutex;
use std::time::Duration;

/// The search runs one process at a time, so it uses the files of the first worker.
const WORKER: usize = 0;
const TIME_FOR_A_PROCESS: Duration = Duration::from_secs(3);
const NO_SANDBOX: &str = "the search feeds new input to your code, and here mutest has no sandbox \
    to keep that from writing files, opening sockets and starting processes; pass --no-sandbox if \
    your code does no harm on any input";
const FORBIDDEN_IN_SANDBOX: &str = "write a file, open a socket or start a process";

/// The filters of the sandbox, as a test process is given them. Without filters, there is no
/// sandbox.
pub type Sandbox = Vec<Vec<u64>>;

/// What a process may do, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isolation {
    /// It can change nothing outside itself.
    Sandboxed,
    /// It may write to the copy and to its temporary folder.
    Confined,
    /// It may also use the worker's data, which is reset afterwards.
    WithData,
    /// It may do anything, since the user has passed `--no-sandbox`.
    None,
}

/// What one process is to do.
pub struct Task<'a> {
    pub binary: &'a Launch,
    pub isolation: Isolation,
    pub mode: &'a Mode,
    pub requests: &'a str,
}

/// What one process gave.
pub struct ProcessResult {
    pub replies: Vec<Reply>,
    /// What the process was kept from, as the words that follow "tried to".
    pub denied: Option<String>,
    /// The time for which it computed or slept, without that for which it waited for a core.
    pub time: Duration,
}

/// Starts the processes of a search.
pub struct Launcher<'a> {
    pub environment: &'a Environment,
    pub cargo: &'a Cargo,
    pub workspace: &'a Mutex<Workspace>,
    pub sandbox: Sandbox,
    pub data: WorkerData,
}

/// The sandbox for the search. It is an error if the user wants one and there is none, as when
/// cargo starts the tests through a runner.
pub fn choose_sandbox(cargo: &Cargo, request: &Request) -> Result<Sandbox> {
    if !request.is_sandboxed {
        return Ok(Sandbox::new());
    }
    ensure!(cargo.toolchain.runner.is_empty(), NO_SANDBOX);
    let sandbox = platform::sandbox();
    ensure!(!sandbox.is_empty(), NO_SANDBOX);
    Ok(sandbox)
}

impl Launcher<'_> {
    /// The isolations that a scenario may have here, the strictest first.
    pub fn isolations(&self) -> Vec<Isolation> {
        if self.sandbox.is_empty() {
            return vec![Isolation::None];
        }
        let mut isolations = vec![Isolation::Sandboxed];
        if platform::can_supervise() {
            isolations.push(Isolation::Confined);
            isolations.extend((!self.data.is_empty()).then_some(Isolation::WithData));
        }
        isolations
    }

    /// Runs a process while holding a lease of the worker's data. Afterwards the copy is as the
    /// build left it.
    pub fn run(&self, task: &Task<'_>) -> Result<ProcessResult> {
        let workers = &self.cargo.workers;
        let result = match task.isolation {
            Isolation::Sandboxed => {
                let _lease = workers.lease_for_reading(WORKER)?;
                return self.run_with_filters(task, &self.sandbox);
            }
            Isolation::Confined => {
                let _lease = workers.lease_for_reading(WORKER)?;
                self.run_confined(task)?
            }
            Isolation::WithData => {
                let _lease = workers.lease(WORKER)?;
                self.run_confined(task)?
            }
            Isolation::None => {
                let _lease = workers.lease(WORKER)?;
                self.run_with_filters(task, &[])?
            }
        };
        lock(self.workspace).undo_changes()?;
        Ok(result)
    }

    /// A mutant's job may also write to the user's build directory. New input gets no such trust.
    fn run_confined(&self, task: &Task<'_>) -> Result<ProcessResult> {
        let copy = files::real(&lock(self.workspace).folder)?;
        let inside = [copy, files::real(self.cargo.scratch())?];
        let run = || self.run_with_filters(task, &[]);
        let supervised = match task.isolation {
            Isolation::WithData => platform::restrict(&inside, |it| self.data.includes(it), run),
            _ => platform::supervise(&inside, Access::NONE, run),
        };
        let (result, conduct) = supervised.context("cannot confine the search")?;
        Ok(ProcessResult {
            denied: conduct.denied,
            ..result?
        })
    }

    fn run_with_filters(&self, task: &Task<'_>, filters: &[Vec<u64>]) -> Result<ProcessResult> {
        let requests_file = self.environment.file(WORKER, "requests");
        files::write(&requests_file, task.requests)?;
        let job = Job {
            mode: task.mode.clone(),
            ..Job::default()
        };
        let mut instructions = self.environment.instructions(WORKER, &job)?;
        instructions.sandbox = filters.to_vec();
        instructions.registry = String::new();
        let setup = TestSetup {
            cargo: self.cargo,
            purpose: Purpose::Job {
                environment: self.environment,
                worker: WORKER,
            },
            instructions: Some(instructions.clone()),
        };
        let mut command = setup.binary_command(task.binary)?;
        command.args(["--exact", ENTRY_TEST]);
        command.env(search::VARIABLE, &requests_file);
        let seconds = TIME_FOR_A_PROCESS.as_secs_f64();
        let limits = Limits::around(Cost::default(), Some(seconds), None);
        let output_file = self.environment.file(WORKER, "output");
        let finished = process::run(&mut command, &output_file, Some(limits))?;

        let events = Log::read(&instructions)?.events;
        let ran_without_sandbox = events.contains(&Event::Connected {
            is_sandboxed: false,
        });
        ensure!(filters.is_empty() || !ran_without_sandbox, NO_SANDBOX);
        let is_breach = events.contains(&Event::Breached)
            || platform::signal(finished.status) == Some(Signal::Breach);
        Ok(ProcessResult {
            replies: replies_in(&finished.output),
            denied: is_breach.then(|| FORBIDDEN_IN_SANDBOX.to_owned()),
            time: finished.cost.cpu + finished.cost.idle,
        })
    }
}

/// The replies among what a process printed, up to the first one that is cut short.
fn replies_in(output: &str) -> Vec<Reply> {
    let after_each_mark = output.split(search::MARK).skip(1);
    after_each_mark
        .map_while(|rest| {
            let (line, _) = rest.split_once('\n')?;
            Reply::parse(line)
        })
        .collect()
}
