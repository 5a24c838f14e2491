//! The second part of a round: tries one mutant on the inputs that ran its code.

use super::Fuzzer;
use super::queue::{Pass, Promise, QueuedCase};
use crate::search::case::Case;
use crate::search::compare::{Comparer, Difference};
use crate::search::harness::Weight;
use anyhow::Result;
use std::collections::BTreeSet;

/// A mutant is given up after this many rounds in which it ended its process.
const MOST_LOSSES: usize = 2;
/// What the costly cases of one attempt may weigh together.
const WEIGHT_FOR_AN_ATTEMPT: Weight = 192;
/// A mutant of SQL gets this many times more, since coverage cannot pick its cases.
const FACTOR_FOR_SQL: Weight = 3;
/// A mutant that cheap cases run too gets costly ones only once in this many rounds.
const ROUNDS_BETWEEN_COSTLY_ATTEMPTS: usize = 3;
/// A mutant that has only ever hung uses up the fuel of many cases, so it gets fewer.
const MOST_CASES_FOR_A_HANGING_MUTANT: usize = 40;
/// The most differences that one attempt tries to confirm.
const MOST_CONFIRMATIONS: usize = 3;

/// A case on which a mutant has differed once.
struct DifferingCase {
    case: Case,
    difference: Difference,
}

impl Fuzzer<'_> {
    /// Tries the mutant with this number on some cases of its queue. Unless a witness kills it, the
    /// best difference that can be confirmed becomes one.
    pub(super) fn attempt_to_kill(&mut self, number: usize, pass: Pass) -> Result<()> {
        let queued = self.take_queue(number, pass);
        if queued.is_empty() {
            return Ok(());
        }
        let state = &mut self.mutants[number];
        let cases: Vec<&Case> = queued.iter().map(|queued| &*queued.case).collect();
        let differences = self.comparer.differences(state.mutant, &cases)?;
        for (queued, &difference) in queued.iter().zip(&differences) {
            state.inputs_without_difference += usize::from(difference == Difference::None);
            state.best_difference = state.best_difference.min(difference);
            state.is_killed |=
                queued.promise == Promise::Witness && difference == Difference::Value;
        }
        state.losses += usize::from(differences.contains(&Difference::Lost));
        if state.is_killed {
            return Ok(());
        }

        for DifferingCase { case, difference } in best_cases(self.comparer, &cases, &differences) {
            if let Some(witness) = self.comparer.witness(state.mutant, &case, difference)? {
                state.is_killed = true;
                return self.add_witness(witness);
            }
            self.scenarios[case.scenario].failures += 1;
        }
        Ok(())
    }

    /// Takes the cases for one attempt out of a mutant's queue.
    fn take_queue(&mut self, number: usize, pass: Pass) -> Vec<QueuedCase> {
        let allowance = self.allowance_for_costly(number);
        let state = &mut self.mutants[number];
        let mut queue = std::mem::take(&mut state.queue);
        if state.is_killed || state.losses >= MOST_LOSSES {
            return Vec::new();
        }
        queue.keep_scenarios(|scenario| !self.scenarios[scenario].is_dropped());
        let random = &mut self.varier.random;
        let taken = match pass {
            Pass::Cheap => {
                let mut cases = queue.take_cheap(random);
                if state.best_difference == Difference::Unusable {
                    cases.truncate(MOST_CASES_FOR_A_HANGING_MUTANT);
                }
                cases
            }
            Pass::Costly => {
                let distance_to = |scenario: usize| state.distance_to(&self.scenarios[scenario]);
                queue.take_costly(allowance, &distance_to, random)
            }
        };
        state.queue = queue;
        taken
    }

    /// What the costly cases for a mutant may weigh in this round.
    pub(super) fn allowance_for_costly(&self, number: usize) -> Weight {
        let state = &self.mutants[number];
        let mut cases = state.reaching_code.values().flatten();
        let has_cheap_case = cases.any(|case| !self.comparer.is_costly(case));
        let is_its_turn = (self.costly_rounds + 1).is_multiple_of(ROUNDS_BETWEEN_COSTLY_ATTEMPTS);
        if has_cheap_case && !is_its_turn {
            0
        } else if state.is_in_sql() {
            FACTOR_FOR_SQL * WEIGHT_FOR_AN_ATTEMPT
        } else {
            WEIGHT_FOR_AN_ATTEMPT
        }
    }
}

/// The few cases that would make the best tests, each from another scenario. A case is judged by
/// the origin of its scenario, then by its difference, and then by the length of its code.
fn best_cases(
    comparer: &Comparer<'_>,
    cases: &[&Case],
    differences: &[Difference],
) -> Vec<DifferingCase> {
    let mut failing: Vec<usize> = (0..cases.len())
        .filter(|&index| differences[index].fails_a_test())
        .collect();
    failing.sort_by_cached_key(|&index| {
        let case = cases[index];
        let scenario = &comparer.scenarios()[case.scenario].scenario;
        let code = scenario.plain_code(&case.inputs);
        let length = code.steps.len() + code.subject.len();
        (scenario.origin, differences[index], length)
    });
    let mut scenarios = BTreeSet::new();
    failing.retain(|&index| scenarios.insert(cases[index].scenario));
    failing.truncate(MOST_CONFIRMATIONS);
    failing
        .into_iter()
        .map(|index| DifferingCase {
            case: cases[index].clone(),
            difference: differences[index],
        })
        .collect()
}
