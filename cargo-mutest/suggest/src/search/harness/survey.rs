//! Finds out what each scenario needs, by running its examples. Those are the inputs of the
//! project's own tests, so no other input is given more freedom than they use.

use super::process::{Isolation, Task};
use super::{Answer, Batch, Harness, Loss};
use crate::search::Case;
use anyhow::Result;
use mutest_protocol::instructions::Mode;
use std::collections::BTreeSet;
use std::time::Duration;

/// About how many trials of a small function take as long as one of a scenario. It comes from the
/// kind of scenario and not from a clock, so that a seed repeats its search on a busy machine.
pub type Weight = usize;

const PLAIN_WEIGHT: Weight = 1;
/// Each trial starts a runtime or makes fixtures.
const FRAMED_WEIGHT: Weight = 2;
/// Each trial makes files.
pub const CONFINED_WEIGHT: Weight = 16;
/// Each trial connects to a database, which is reset after each process.
const WEIGHT_WITH_DATA: Weight = 48;
/// The weight of a scenario whose examples each take [`SLOW_TRIAL`], as they do if they sleep.
const SLOW_WEIGHT: Weight = 400;
const SLOW_TRIAL: Duration = Duration::from_millis(80);
const MEASUREMENTS: usize = 3;

/// How a scenario is run.
#[derive(Clone)]
pub struct Needs {
    pub isolation: Isolation,
    pub weight: Weight,
    /// If no isolation allows what its examples do, the words for that which follow "tried to".
    /// Such a scenario is never run.
    pub denied: Option<String>,
}

impl Needs {
    pub fn plain(isolation: Isolation) -> Needs {
        Needs {
            isolation,
            weight: PLAIN_WEIGHT,
            denied: None,
        }
    }
}

impl Harness<'_> {
    /// Gives each scenario the strictest isolation under which its examples run.
    pub(super) fn survey(&mut self) -> Result<()> {
        let breaching = self.scenarios_that_breach()?;
        for number in 0..self.scenarios.len() {
            if breaching.contains(&number) || self.scenarios[number].scenario.frame.is_needed() {
                self.needs[number] = self.needs_of(number)?;
            }
        }
        Ok(())
    }

    /// Most scenarios pass in the sandbox, so all of those without a frame share one process.
    fn scenarios_that_breach(&self) -> Result<BTreeSet<usize>> {
        let mut examples = Vec::new();
        for (number, built) in self.scenarios.iter().enumerate() {
            if !built.scenario.frame.is_needed() {
                examples.extend(Case::examples_of(number, built));
            }
        }
        let batch = Batch {
            mode: Mode::Unmutated,
            setup: String::new(),
            most_losses: examples.len(),
        };
        let answers = self.run(&batch, &Vec::from_iter(&examples))?;
        let pairs = examples.iter().zip(answers);
        Ok(pairs
            .filter(|(_, answer)| matches!(answer, Answer::Lost(Loss::Breach)))
            .map(|(example, _)| example.scenario)
            .collect())
    }

    fn needs_of(&self, number: usize) -> Result<Needs> {
        let mut needs = self.needs[number].clone();
        let Some(binary) = self.binary_of_scenario[number] else {
            return Ok(needs);
        };
        let examples = Case::examples_of(number, &self.scenarios[number]);
        let requests: String = examples.iter().map(|case| &*case.request).collect();
        for isolation in self.launcher.isolations() {
            let task = Task {
                binary: &self.binaries[binary],
                isolation,
                mode: &Mode::Unmutated,
                requests: &requests,
            };
            needs = self.needs_under(&task)?;
            if needs.denied.is_none() {
                break;
            }
        }
        Ok(needs)
    }

    /// A busy disk can hold up any one run, so a scenario is slow only if several runs are.
    fn needs_under(&self, task: &Task<'_>) -> Result<Needs> {
        let mut needs = Needs::plain(task.isolation);
        for _ in 0..MEASUREMENTS {
            let result = self.launcher.run(task)?;
            let time_for_each = result.time / result.replies.len().max(1) as u32;
            needs.weight = weight_of(task.isolation, time_for_each);
            needs.denied = result.denied;
            if needs.weight < SLOW_WEIGHT || needs.denied.is_some() {
                break;
            }
        }
        Ok(needs)
    }
}

fn weight_of(isolation: Isolation, time: Duration) -> Weight {
    match isolation {
        _ if time >= SLOW_TRIAL => SLOW_WEIGHT,
        Isolation::Sandboxed => FRAMED_WEIGHT,
        Isolation::WithData => WEIGHT_WITH_DATA,
        Isolation::Confined | Isolation::None => CONFINED_WEIGHT,
    }
}
