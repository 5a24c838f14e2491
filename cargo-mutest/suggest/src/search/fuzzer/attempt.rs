//! The second part of a round: tries one mutant on the inputs that ran its code.

use super::{Fuzzer, Promise, QueuedCase};
use crate::search::case::Case;
use crate::search::compare::{Comparer, Difference};
use crate::search::harness::Weight;
use anyhow::Result;
use std::collections::BTreeSet;

/// A mutant is given up after this many rounds in which it ended its process.
const MOST_LOSSES: usize = 2;
/// The fuel that the cases of one attempt may use together. Cases of the corpus are always tried.
const FUEL_FOR_AN_ATTEMPT: u64 = 300_000;
/// The most cases of one attempt, however cheap they are.
const MOST_CASES_IN_AN_ATTEMPT: u64 = 300;
/// What the costly cases of one attempt may weigh together. Those of the corpus that do not fit
/// wait for the next round.
const WEIGHT_FOR_AN_ATTEMPT: Weight = 400;
/// The most differences that one attempt tries to confirm.
const MOST_CONFIRMATIONS: usize = 3;

/// A case on which a mutant has differed once.
struct DifferingCase {
    case: Case,
    difference: Difference,
}

/// Which of a mutant's queued cases an attempt takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Cheap,
    Costly,
    /// Those that are other mutants' witnesses, and so need no shrinking and no further test.
    Witnesses,
}

impl Fuzzer<'_> {
    /// Tries the mutant with this number on some cases of its queue. Unless a witness kills it, the
    /// best difference that can be confirmed becomes one.
    pub(super) fn attempt_to_kill(&mut self, number: usize, pass: Pass) -> Result<()> {
        if pass == Pass::Costly {
            self.attempt_to_kill(number, Pass::Witnesses)?;
        }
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

    /// Takes the cases to try out of a mutant's queue: the most promising, and then as many others,
    /// chosen at random, as the pass allows.
    fn take_queue(&mut self, number: usize, pass: Pass) -> Vec<QueuedCase> {
        let state = &mut self.mutants[number];
        if state.is_killed || state.losses >= MOST_LOSSES {
            state.queue.clear();
        }
        let is_in_pass = |queued: &mut QueuedCase| match pass {
            Pass::Cheap => !self.comparer.is_costly(&queued.case),
            Pass::Costly => self.comparer.is_costly(&queued.case),
            Pass::Witnesses => queued.promise == Promise::Witness,
        };
        let mut queue: Vec<QueuedCase> = state.queue.extract_if(.., is_in_pass).collect();
        queue.retain(|queued| !self.scenarios[queued.case.scenario].is_dropped());
        self.varier.random.shuffle(&mut queue);
        queue.sort_by_key(|queued| queued.promise);

        match pass {
            Pass::Cheap => keep_within_fuel(&mut queue),
            Pass::Costly => {
                let mut waiting = split_off_heavy(self.comparer, &mut queue);
                waiting.retain(|queued| queued.promise != Promise::Ordinary);
                state.queue.extend(waiting);
            }
            Pass::Witnesses => {}
        }
        queue
    }
}

fn keep_within_fuel(queue: &mut Vec<QueuedCase>) {
    let least_cost = FUEL_FOR_AN_ATTEMPT / MOST_CASES_IN_AN_ATTEMPT;
    let mut fuel_used = 0;
    queue.retain(|queued| {
        fuel_used += queued.case.reply.iterations.max(least_cost);
        queued.promise != Promise::Ordinary || fuel_used <= FUEL_FOR_AN_ATTEMPT
    });
}

/// Removes the cases that do not fit into one attempt. The corpus gets no more than two thirds of
/// it, since a query's rows can differ where no new code runs.
fn split_off_heavy(comparer: &Comparer<'_>, queue: &mut Vec<QueuedCase>) -> Vec<QueuedCase> {
    let has_ordinary = queue
        .iter()
        .any(|queued| queued.promise == Promise::Ordinary);
    let mut weight = 0;
    let is_too_much = |queued: &mut QueuedCase| {
        let allowed = match queued.promise {
            Promise::InCorpus if has_ordinary => WEIGHT_FOR_AN_ATTEMPT * 2 / 3,
            _ => WEIGHT_FOR_AN_ATTEMPT,
        };
        let is_full = weight >= allowed;
        if !is_full {
            weight += comparer.needs(queued.case.scenario).weight;
        }
        is_full
    };
    queue.extract_if(.., is_too_much).collect()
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
