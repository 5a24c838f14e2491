//! Runs cases in the test binaries, into which `build` has compiled the scenarios.

mod build;

pub use build::BuiltScenario;

use super::case::Case;
use crate::scenario::Draft;
use crate::{Context, Request};
use anyhow::{Result, ensure};
use mutest_engine::cargo::Cargo;
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::model::cost::Cost;
use mutest_engine::os::files;
use mutest_engine::os::platform::{self, Signal};
use mutest_engine::os::process::{self, Finished, Limits};
use mutest_engine::progress;
use mutest_engine::testing::Job;
use mutest_engine::testing::environment::{Environment, Log};
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{self, Reply};
use std::collections::VecDeque;
use std::time::Duration;

/// The name of the test that reads requests and runs scenarios. Each binary gets one.
const ENTRY_TEST: &str = "mutest_search_entry";
/// The search runs one process at a time, so it uses the files of the first worker.
const WORKER: usize = 0;
const TIME_FOR_A_PROCESS: Duration = Duration::from_secs(3);
const NO_SANDBOX: &str = "the search feeds new input to your code, and here mutest has no sandbox \
    to keep that from writing files, opening sockets and starting processes; pass --no-sandbox if \
    your code does no harm on any input";

/// The filters of the sandbox, as a test process is given them. Without filters, there is no
/// sandbox.
type Sandbox = Vec<Vec<u64>>;

/// The built scenarios, and what it takes to run them.
pub struct Harness<'a> {
    pub scenarios: Vec<BuiltScenario<'a>>,
    binaries: Vec<Launch>,
    /// For each scenario, the index of the binary that has it.
    binary_of_scenario: Vec<Option<usize>>,
    environment: &'a Environment,
    cargo: &'a Cargo,
    sandbox: Sandbox,
}

/// How to run some cases.
pub struct Batch {
    /// Which mutant is on, if any.
    pub mode: Mode,
    /// The requests with which each process begins.
    pub setup: String,
    /// After this many cases have ended their process, the binary's other cases are not run.
    pub most_losses: usize,
}

/// What came of one case.
#[derive(Clone)]
pub enum Answer {
    /// The process's reply. A case that was not run has the default reply.
    Replied(Reply),
    /// The process ended before it replied.
    Lost(Loss),
}

/// Why a process ended early.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// The process did what the sandbox forbids.
    Breach,
    /// The process crashed, or passed a limit.
    Crash,
}

/// What one process gave.
struct ProcessResult {
    replies: Vec<Reply>,
    /// Why there are no more replies, if some are missing.
    loss: Loss,
}

impl Answer {
    /// The reply, or the default reply if the process was lost.
    pub fn into_reply(self) -> Reply {
        match self {
            Answer::Replied(reply) => reply,
            Answer::Lost(_) => Reply::default(),
        }
    }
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

impl<'a> Harness<'a> {
    /// Builds the drafts into the test binaries of the copy that has the mutants.
    pub fn build(
        context: &'a Context<'a>,
        workspace: &mut Workspace,
        drafts: Vec<Draft<'a>>,
        sandbox: Sandbox,
    ) -> Result<Harness<'a>> {
        progress::step("Building", "the search");
        let built = build::build_scenarios(&context.compiler, workspace, drafts)?;
        let mut binary_of_scenario = Vec::new();
        for BuiltScenario { scenario, .. } in &built.scenarios {
            let mut roots = built.launches.keys();
            binary_of_scenario.push(roots.position(|root| *root == scenario.file.target.root));
        }
        Ok(Harness {
            scenarios: built.scenarios,
            binaries: built.launches.into_values().collect(),
            binary_of_scenario,
            environment: &context.environment,
            cargo: context.compiler.cargo,
            sandbox,
        })
    }

    /// Fails if a binary cannot enter the sandbox. Call this before any input is tried.
    pub fn check_sandbox(&self) -> Result<()> {
        for binary in &self.binaries {
            self.run_process(binary, &Mode::Unmutated, "")?;
        }
        Ok(())
    }

    /// An answer for each case. If a case ends its process, a new process takes the cases after it.
    pub fn run(&self, batch: &Batch, cases: &[&Case]) -> Result<Vec<Answer>> {
        let mut answers = vec![Answer::Replied(Reply::default()); cases.len()];
        for (number, binary) in self.binaries.iter().enumerate() {
            let mut pending: VecDeque<usize> = (0..cases.len())
                .filter(|&index| self.binary_of_scenario[cases[index].scenario] == Some(number))
                .collect();
            for _ in 0..batch.most_losses {
                if pending.is_empty() {
                    break;
                }
                let mut requests = batch.setup.clone();
                for &index in &pending {
                    requests += &cases[index].request;
                }
                let result = self.run_process(binary, &batch.mode, &requests)?;
                for reply in result.replies {
                    if let Some(index) = pending.pop_front() {
                        answers[index] = Answer::Replied(reply);
                    }
                }
                // The first case without a reply is the one that ended the process.
                if let Some(index) = pending.pop_front() {
                    answers[index] = Answer::Lost(result.loss);
                }
            }
        }
        Ok(answers)
    }

    fn run_process(&self, binary: &Launch, mode: &Mode, requests: &str) -> Result<ProcessResult> {
        let requests_file = self.environment.file(WORKER, "requests");
        files::write(&requests_file, requests)?;
        let job = Job {
            mode: mode.clone(),
            ..Job::default()
        };
        let mut instructions = self.environment.instructions(WORKER, &job)?;
        instructions.sandbox = self.sandbox.clone();
        instructions.registry = String::new();
        let setup = TestSetup {
            cargo: self.cargo,
            purpose: Purpose::Job {
                environment: self.environment,
                worker: WORKER,
            },
            instructions: Some(instructions.clone()),
        };
        let mut command = setup.binary_command(binary)?;
        command.args(["--exact", ENTRY_TEST]);
        command.env(search::VARIABLE, &requests_file);
        let limits = Limits::around(
            Cost::default(),
            Some(TIME_FOR_A_PROCESS.as_secs_f64()),
            None,
        );
        let output_file = self.environment.file(WORKER, "output");
        let run = || process::run(&mut command, &output_file, Some(limits));
        let finished = self.on_fresh_data(run)?;

        let events = Log::read(&instructions)?.events;
        let ran_without_sandbox = events.contains(&Event::Connected {
            is_sandboxed: false,
        });
        ensure!(self.sandbox.is_empty() || !ran_without_sandbox, NO_SANDBOX);
        let is_breach = events.contains(&Event::Breached)
            || platform::signal(finished.status) == Some(Signal::Breach);
        Ok(ProcessResult {
            replies: replies_in(&finished.output),
            loss: if is_breach { Loss::Breach } else { Loss::Crash },
        })
    }

    /// Runs a process while holding a lease of the worker's data. The sandbox lets it only read.
    fn on_fresh_data(&self, run: impl FnOnce() -> Result<Finished>) -> Result<Finished> {
        if self.sandbox.is_empty() {
            let _lease = self.cargo.workers.lease(WORKER)?;
            return run();
        }
        let _lease = self.cargo.workers.lease_for_reading(WORKER)?;
        run()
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
