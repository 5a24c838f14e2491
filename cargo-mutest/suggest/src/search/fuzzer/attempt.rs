//! The second part of a round: tries one mutant on the inputs that ran its code.

use super::Fuzzer;
use crate::search::case::Case;
use crate::search::compare::{Comparer, Difference};
use anyhow::Result;
use std::collections::BTreeSet;
use std::rc::Rc;

/// A mutant is given up after this many rounds in which it ended its process.
const MOST_LOSSES: usize = 2;
/// The fuel that the cases of one attempt may use together. Cases of the corpus are always tried.
const FUEL_FOR_AN_ATTEMPT: u64 = 300_000;
/// The most cases of one attempt, however cheap they are.
const MOST_CASES_IN_AN_ATTEMPT: u64 = 300;
/// The most differences that one attempt tries to confirm.
const MOST_CONFIRMATIONS: usize = 3;

/// A case on which a mutant has differed once.
struct DifferingCase {
    case: Case,
    difference: Difference,
}

impl Fuzzer<'_> {
    /// Tries the mutant with this number on the other mutants' new witnesses and on its own queue.
    /// The best difference that can be confirmed becomes a witness.
    pub(super) fn attempt_to_kill(&mut self, number: usize) -> Result<()> {
        let queued = self.take_queue(number);
        if queued.is_empty() {
            return Ok(());
        }
        let state = &mut self.mutants[number];
        let new_witnesses = &self.witnesses[state.witnesses_tried..];
        state.witnesses_tried = self.witnesses.len();
        let mut cases: Vec<&Case> = new_witnesses.iter().collect();
        cases.extend(queued.iter().map(Rc::as_ref));

        let differences = self.comparer.differences(state.mutant, &cases)?;
        let (on_witnesses, on_queued) = differences.split_at(new_witnesses.len());
        let is_alike = |difference: &&Difference| **difference == Difference::None;
        state.inputs_without_difference += on_queued.iter().filter(is_alike).count();
        state.has_differed |= differences.iter().any(|found| *found != Difference::None);
        if differences.contains(&Difference::Lost) {
            state.losses += 1;
        }
        if on_witnesses.contains(&Difference::Value) {
            state.is_killed = true;
            return Ok(());
        }

        for DifferingCase { case, difference } in best_cases(self.comparer, &cases, &differences) {
            if let Some(witness) = self.comparer.witness(state.mutant, &case, difference)? {
                state.is_killed = true;
                self.witnesses.push(witness);
                break;
            }
            self.scenarios[case.scenario].failures += 1;
        }
        Ok(())
    }

    /// Empties a mutant's queue, and returns the cases to try: those of the corpus, and then as
    /// many others, chosen at random, as the fuel allows.
    fn take_queue(&mut self, number: usize) -> Vec<Rc<Case>> {
        let state = &mut self.mutants[number];
        let mut queue = std::mem::take(&mut state.queue);
        if state.losses >= MOST_LOSSES {
            return Vec::new();
        }
        queue.retain(|queued| !self.scenarios[queued.case.scenario].is_dropped());
        self.varier.random.shuffle(&mut queue);
        queue.sort_by_key(|queued| !queued.is_in_corpus);

        let least_cost = FUEL_FOR_AN_ATTEMPT / MOST_CASES_IN_AN_ATTEMPT;
        let mut fuel_used = 0;
        let mut cases = Vec::new();
        for queued in queue {
            fuel_used += queued.case.reply.iterations.max(least_cost);
            if queued.is_in_corpus || fuel_used <= FUEL_FOR_AN_ATTEMPT {
                cases.push(queued.case);
            }
        }
        cases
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
