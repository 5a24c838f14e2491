//! Runs cases in the test binaries, into which `build` has compiled the scenarios.
//!
//! `survey` finds out how much freedom each scenario needs, and `process` runs one process with
//! no more than that.

mod build;
mod process;
mod survey;
mod worker_data;

pub use build::BuiltScenario;
pub use process::choose_sandbox;
pub use survey::{CONFINED_WEIGHT, Needs, Weight};
pub use worker_data::WorkerData;

use super::case::Case;
use crate::Context;
use crate::scenario::Draft;
use anyhow::Result;
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::os::locks::lock;
use mutest_engine::progress;
use mutest_engine::workspace::Workspace;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::Reply;
use process::{Isolation, Launcher, Sandbox, Task};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The name of the test that reads requests and runs scenarios. Each binary gets one.
const ENTRY_TEST: &str = "mutest_search_entry";
/// The most that the cases of one process weigh together, so that it ends within its time.
const WEIGHT_FOR_A_PROCESS: Weight = 2_000;
/// What it weighs to start a process.
const WEIGHT_OF_A_START: Weight = 40;

/// The built scenarios, and what it takes to run them.
pub struct Harness<'a> {
    pub scenarios: Vec<BuiltScenario<'a>>,
    /// By the numbers of the scenarios.
    pub needs: Vec<Needs>,
    binaries: Vec<Launch>,
    /// For each scenario, the index of the binary that has it.
    binary_of_scenario: Vec<Option<usize>>,
    launcher: Launcher<'a>,
    /// The weight of all that has run.
    pub effort: Cell<Weight>,
}

/// How to run some cases.
pub struct Batch {
    /// Which mutant is on, if any.
    pub mode: Mode,
    /// The requests with which each process begins.
    pub setup: String,
    /// After this many cases have ended their process, the others of its kind are not run.
    pub most_losses: usize,
}

/// What came of one case.
#[derive(Clone)]
pub enum Answer {
    /// The process's reply. A case that was not run has the default reply.
    Replied(Reply),
    /// The process ended before it replied, or its reply cannot be trusted.
    Lost(Loss),
}

/// Why a case has no reply.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// The case did what its isolation forbids.
    Breach,
    /// The process crashed, or passed a limit.
    Crash,
}

/// Cases can share a process if they agree in this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ProcessKind {
    binary: usize,
    isolation: Isolation,
    /// The number of a scenario that must not meet the rows which another has left.
    lone_scenario: Option<usize>,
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

impl<'a> Harness<'a> {
    /// Builds the drafts into the test binaries of the copy that has the mutants.
    pub fn build(
        context: &'a Context<'a>,
        workspace: &'a Mutex<Workspace>,
        drafts: Vec<Draft<'a>>,
        sandbox: Sandbox,
    ) -> Result<Harness<'a>> {
        progress::step("Building", "the search");
        let built = build::build_scenarios(context, &mut lock(workspace), drafts)?;
        lock(workspace).keep_build_outputs()?;
        let mut binary_of_scenario = Vec::new();
        for BuiltScenario { scenario, .. } in &built.scenarios {
            let mut roots = built.launches.keys();
            binary_of_scenario.push(roots.position(|root| *root == scenario.file.target.root));
        }
        let launcher = Launcher {
            environment: &context.environment,
            cargo: context.compiler.cargo,
            workspace,
            sandbox,
            data: WorkerData::of(context.project, &context.compiler.cargo.workers),
        };
        Ok(Harness {
            needs: vec![Needs::plain(launcher.isolations()[0]); built.scenarios.len()],
            scenarios: built.scenarios,
            binaries: built.launches.into_values().collect(),
            binary_of_scenario,
            launcher,
            effort: Cell::new(0),
        })
    }

    /// Finds out what each scenario needs, and fails if a binary cannot enter the sandbox. Call
    /// this before any input is tried.
    pub fn prepare(&mut self) -> Result<()> {
        for binary in &self.binaries {
            self.launcher.run(&Task {
                binary,
                isolation: self.launcher.isolations()[0],
                mode: &Mode::Unmutated,
                requests: "",
            })?;
        }
        self.survey()
    }

    /// An answer for each case. If a case ends its process, a new process takes the cases after it.
    pub fn run(&self, batch: &Batch, cases: &[&Case]) -> Result<Vec<Answer>> {
        let mut indices_by_kind: BTreeMap<ProcessKind, Vec<usize>> = BTreeMap::new();
        for (index, case) in cases.iter().enumerate() {
            if let Some(kind) = self.kind_of(case) {
                indices_by_kind.entry(kind).or_default().push(index);
            }
        }
        let mut answers = vec![Answer::Replied(Reply::default()); cases.len()];
        for (kind, indices) in indices_by_kind {
            let of_kind: Vec<&Case> = indices.iter().map(|&index| cases[index]).collect();
            let found = self.run_of_kind(kind, batch, &of_kind)?;
            for (index, answer) in indices.into_iter().zip(found) {
                answers[index] = answer;
            }
        }
        Ok(answers)
    }

    /// The kind of process for a case, or `None` if the case cannot run.
    fn kind_of(&self, case: &Case) -> Option<ProcessKind> {
        let needs = &self.needs[case.scenario];
        let kind = ProcessKind {
            binary: self.binary_of_scenario[case.scenario]?,
            isolation: needs.isolation,
            lone_scenario: (needs.isolation == Isolation::WithData).then_some(case.scenario),
        };
        needs.denied.is_none().then_some(kind)
    }

    /// The answers to the cases, in their order, until too many of them are lost.
    fn run_of_kind(
        &self,
        kind: ProcessKind,
        batch: &Batch,
        cases: &[&Case],
    ) -> Result<Vec<Answer>> {
        let mut answers = Vec::new();
        let mut losses = 0;
        while answers.len() < cases.len() && losses < batch.most_losses {
            let pending = &cases[answers.len()..];
            let taken = &pending[..self.count_for_a_process(pending)];
            answers.extend(self.run_until_loss(kind, batch, taken)?);
            losses += usize::from(matches!(answers.last(), Some(Answer::Lost(_))));
        }
        Ok(answers)
    }

    fn count_for_a_process(&self, cases: &[&Case]) -> usize {
        let mut total = 0;
        let fitting = cases.iter().take_while(|case| {
            total += self.needs[case.scenario].weight;
            total <= WEIGHT_FOR_A_PROCESS
        });
        fitting.count().max(1)
    }

    /// The answers to the first few cases. Only the last of those may be a loss.
    fn run_until_loss(
        &self,
        kind: ProcessKind,
        batch: &Batch,
        cases: &[&Case],
    ) -> Result<Vec<Answer>> {
        let weight: Weight = cases
            .iter()
            .map(|case| self.needs[case.scenario].weight)
            .sum();
        self.effort
            .update(|effort| effort + WEIGHT_OF_A_START + weight);
        let mut requests = batch.setup.clone();
        requests.extend(cases.iter().map(|case| &*case.request));
        let result = self.launcher.run(&Task {
            binary: &self.binaries[kind.binary],
            isolation: kind.isolation,
            mode: &batch.mode,
            requests: &requests,
        })?;

        // The sandbox ends a process at its breach. A confined one goes on, so any of its cases
        // may be at fault.
        if result.denied.is_some() && kind.isolation != Isolation::Sandboxed {
            return match cases.len() {
                1 => Ok(vec![Answer::Lost(Loss::Breach)]),
                length => self.run_until_loss(kind, batch, &cases[..length / 2]),
            };
        }
        let replies = result.replies.into_iter().take(cases.len());
        let mut answers: Vec<Answer> = replies.map(Answer::Replied).collect();
        if answers.len() < cases.len() {
            let loss = result.denied.map_or(Loss::Crash, |_| Loss::Breach);
            answers.push(Answer::Lost(loss));
        }
        Ok(answers)
    }
}
