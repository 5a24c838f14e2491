//! Writes one witness as a test that has yet to be proven.

use super::assertion::Observation;
use super::cover::PossibleTest;
use super::layout::one_line;
use super::naming;
use crate::code::{File, Index, STD_PRELUDE};
use crate::scenario::{Frame, Scenario};
use crate::search::Comparer;
use crate::stored::Place;
use mutest_engine::model::mutant::Mutant;

/// Longer steps are left out of the question about a test.
const LONGEST_STEPS_IN_A_QUESTION: usize = 100;

/// A test that has yet to be proven.
pub struct Proposal<'a> {
    pub file: &'a File,
    pub place: Place,
    /// The `cfg` attributes that the test needs, each on a line.
    pub conditions: String,
    pub frame: Frame,
    pub name: String,
    /// Several ways to write the test's body. The best comes first.
    pub bodies: Vec<String>,
    /// The mutants that the test should kill.
    pub mutants: Vec<&'a Mutant>,
    /// What the test asserts, in words.
    claim: String,
    /// How many lines at the end of a body are its assertion.
    assertion_lines: usize,
}

impl<'a> Proposal<'a> {
    pub(super) fn new(
        comparer: &Comparer<'a>,
        index: &Index<'_>,
        test: &PossibleTest<'_>,
        mutants: Vec<&'a Mutant>,
    ) -> Proposal<'a> {
        let witness = test.witness;
        let built = &comparer.scenarios()[witness.scenario];
        let scenario = &built.scenario;
        let example = &built.examples[witness.example];
        let code = scenario.plain_code(&witness.inputs);
        let observation = Observation {
            subject: code.subject.trim_end_matches(';'),
            type_name: &witness.reply.detail,
            view: test.viewed.view,
            text: &test.viewed.text,
        };
        let function = naming::tested_function(&code.subject, &mutants, index);
        let values = naming::notable_values(&built.holes, &witness.inputs, &example.inputs);
        Proposal {
            file: scenario.file,
            place: Place {
                modules: scenario.place.modules.clone(),
                after: example.parent_test.clone(),
            },
            conditions: scenario.conditions.clone(),
            frame: scenario.frame.clone(),
            name: naming::test_name(&function, &values, observation.result()),
            bodies: bodies(&code.steps, &observation, scenario, index),
            mutants,
            claim: observation.claim(),
            assertion_lines: code.subject.lines().count(),
        }
    }

    /// Asks the user whether the test with this body is right. The question names the steps that
    /// lead to the claim, if those are short.
    pub fn question(&self, body: &str) -> String {
        let step_count = body.lines().count().saturating_sub(self.assertion_lines);
        let step_lines: Vec<&str> = body
            .lines()
            .take(step_count)
            .filter(|line| !line.starts_with("use ") && !line.starts_with("extern "))
            .collect();
        let steps = one_line(&step_lines.join("\n"));
        let claim = &self.claim;
        if steps.is_empty() {
            format!("{claim}. Is that right?")
        } else if steps.len() <= LONGEST_STEPS_IN_A_QUESTION {
            format!("After `{steps}`, {claim}. Is that right?")
        } else {
            format!("After the test's other steps, {claim}. Is that right?")
        }
    }
}

/// The steps with each form of the assertion.
fn bodies(
    steps: &str,
    observation: &Observation<'_>,
    scenario: &Scenario<'_>,
    index: &Index<'_>,
) -> Vec<String> {
    let assertions = observation.assertions(index, scenario.file);
    let mut bodies = Vec::new();
    for assertion in &assertions {
        bodies.push(format!("{steps}{assertion}"));
    }
    // The steps of a direct call have these imports already.
    if index.lacks_std(scenario.file) && !scenario.is_direct_call() {
        for assertion in &assertions {
            bodies.push(format!("{STD_PRELUDE}{steps}{assertion}"));
        }
    }
    bodies
}
