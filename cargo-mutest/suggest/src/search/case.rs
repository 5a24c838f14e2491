//! One scenario with one set of inputs.

use super::harness::BuiltScenario;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::search::{End, Input, Reply, Request, View, Viewed};
use std::collections::BTreeSet;

/// A longer value makes a test that nobody can review, even if that asserts only a part of it.
const LONGEST_VIEW: usize = 2_000;
/// The fuel for a scenario's own example.
const EXAMPLE_FUEL: u64 = 2_000_000;

/// A scenario with an input for each hole, and what the original code gave for those inputs.
#[derive(Clone)]
pub struct Case {
    /// The number of the scenario in the harness.
    pub scenario: usize,
    /// The number of the scenario's example from which the inputs descend.
    pub example: usize,
    pub inputs: Vec<Input>,
    /// How many iterations of loops a run may take before it counts as endless.
    fuel: u64,
    /// The lines that make a test process run the case.
    pub request: String,
    /// The reply of the original code, or the default before the case has run.
    pub reply: Reply,
    /// For a witness, the ids of the mutants whose code it runs.
    pub reached_mutants: Option<BTreeSet<String>>,
}

impl Case {
    pub fn new(scenario: usize, example: usize, inputs: Vec<Input>, fuel: u64) -> Case {
        let set_fuel = Request::Fuel(fuel);
        let run = Request::Try(Input::Choice(scenario, inputs.clone()));
        Case {
            scenario,
            example,
            inputs,
            fuel,
            request: format!("{set_fuel}\n{run}\n"),
            reply: Reply::default(),
            reached_mutants: None,
        }
    }

    /// A case for each example of the scenario that has this number.
    pub fn examples_of(number: usize, built: &BuiltScenario<'_>) -> Vec<Case> {
        let examples = built.examples.iter().enumerate();
        examples
            .map(|(index, example)| Case::new(number, index, example.inputs.clone(), EXAMPLE_FUEL))
            .collect()
    }

    /// Whether the case runs the mutant's code, or has not been traced.
    pub fn may_reach(&self, mutant: &Mutant) -> bool {
        let reached = self.reached_mutants.as_ref();
        reached.is_none_or(|ids| ids.contains(&mutant.id))
    }

    /// A case of the same scenario with other inputs, which has yet to run.
    pub fn with_inputs(&self, inputs: Vec<Input>) -> Case {
        Case::new(self.scenario, self.example, inputs, self.fuel)
    }

    pub fn with_fuel(&self, fuel: u64) -> Case {
        let mut case = Case::new(self.scenario, self.example, self.inputs.clone(), fuel);
        case.reply = self.reply.clone();
        case
    }

    /// The same case with the clock stopped at this time, in seconds since 1970.
    pub fn at_time(&self, time: i64) -> Case {
        Case {
            request: format!("{}\n{}", Request::Clock(time), self.request),
            ..self.clone()
        }
    }

    /// The views of the original's value on which an assertion would fail for a mutant that gave
    /// this reply.
    pub fn differing_views(&self, mutated: &Reply) -> Vec<View> {
        let differs = |viewed: &&Viewed| match mutated.end {
            End::Returned => !mutated.views.contains(viewed),
            End::Panicked => true,
            End::Endless | End::Invalid => false,
        };
        let views = self.reply.views.iter();
        views
            .filter(differs)
            .filter(|viewed| viewed.text.len() <= LONGEST_VIEW)
            .map(|viewed| viewed.view)
            .collect()
    }
}
