//! The cases that wait to be tried on one mutant, and which of them an attempt takes.

use crate::search::case::Case;
use crate::search::harness::{CONFINED_WEIGHT, Weight};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The fuel that the cases of one attempt may use together. Cases of the corpus are always tried.
const FUEL_FOR_AN_ATTEMPT: u64 = 300_000;
/// The most cases of one attempt, however cheap they are.
const MOST_CASES_IN_AN_ATTEMPT: u64 = 300;
/// The most costly cases that wait for a later round.
const MOST_WAITING: usize = 300;

/// The kind of cases that a round runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Cheap,
    Costly,
}

impl Pass {
    pub fn of(weight: Weight) -> Pass {
        if weight < CONFINED_WEIGHT {
            Pass::Cheap
        } else {
            Pass::Costly
        }
    }
}

/// How likely a case is to make a good test, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    /// It has killed another mutant.
    Witness,
    /// It has run something new.
    NewCode,
    NewResult,
    Ordinary,
}

impl Promise {
    /// For how many tries of other scenarios a costly case waits.
    fn delay(self) -> usize {
        match self {
            Promise::Witness | Promise::NewCode => 0,
            Promise::NewResult => 3,
            Promise::Ordinary => 12,
        }
    }
}

pub struct QueuedCase {
    pub case: Rc<Case>,
    pub promise: Promise,
    pub weight: Weight,
}

#[derive(Default)]
pub struct Queue {
    cheap: Vec<QueuedCase>,
    costly: Vec<QueuedCase>,
    /// How many costly cases have been taken, by the number of their scenario.
    tries: BTreeMap<usize, usize>,
}

impl Queue {
    pub fn push(&mut self, queued: QueuedCase) {
        match Pass::of(queued.weight) {
            Pass::Cheap => self.cheap.push(queued),
            Pass::Costly => self.costly.push(queued),
        }
    }

    pub fn keep_scenarios(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.cheap.retain(|queued| is_kept(queued.case.scenario));
        self.costly.retain(|queued| is_kept(queued.case.scenario));
    }

    /// The promising cheap cases, and as many others, chosen at random, as the fuel allows. The rest
    /// are forgotten.
    pub fn take_cheap(&mut self, random: &mut Rng) -> Vec<QueuedCase> {
        let mut cases = std::mem::take(&mut self.cheap);
        random.shuffle(&mut cases);
        cases.sort_by_key(|queued| queued.promise);
        let least_cost = FUEL_FOR_AN_ATTEMPT / MOST_CASES_IN_AN_ATTEMPT;
        let mut fuel_used = 0;
        cases.retain(|queued| {
            fuel_used += queued.case.reply.iterations.max(least_cost);
            queued.promise != Promise::Ordinary || fuel_used <= FUEL_FOR_AN_ATTEMPT
        });
        cases
    }

    /// Costly cases, until they weigh the `allowance`. Only some scenarios can show a mutant's
    /// effect, so the scenarios take turns, and the nearer ones get more of those.
    pub fn take_costly(
        &mut self,
        allowance: Weight,
        distance_to: &dyn Fn(usize) -> usize,
        random: &mut Rng,
    ) -> Vec<QueuedCase> {
        random.shuffle(&mut self.costly);
        self.costly.sort_by_key(|queued| queued.promise);
        let mut turns = self.tries.clone();
        self.costly.sort_by_cached_key(|queued| {
            let turn = turns.entry(queued.case.scenario).or_default();
            *turn += 1;
            let wait = *turn * distance_to(queued.case.scenario) + queued.promise.delay();
            if queued.promise == Promise::Witness {
                wait / 2
            } else {
                wait
            }
        });

        let mut weight = 0;
        let fitting = self.costly.iter().take_while(|queued| {
            weight += queued.weight;
            weight - queued.weight < allowance
        });
        let count = fitting.count();
        let taken: Vec<QueuedCase> = self.costly.drain(..count).collect();
        self.costly.truncate(MOST_WAITING);
        for queued in &taken {
            *self.tries.entry(queued.case.scenario).or_default() += 1;
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costly_scenarios_take_turns_and_what_does_not_fit_waits() {
        let mut queue = Queue::default();
        for scenario in [0, 0, 0, 0, 1, 1] {
            queue.push(QueuedCase {
                case: Rc::new(Case::new(scenario, 0, Vec::new(), 0)),
                promise: Promise::NewCode,
                weight: CONFINED_WEIGHT,
            });
        }
        let mut take = |count| {
            let taken = queue.take_costly(count * CONFINED_WEIGHT, &|_| 1, &mut Rng::with_seed(0));
            let mut scenarios: Vec<usize> = taken.iter().map(|it| it.case.scenario).collect();
            scenarios.sort_unstable();
            scenarios
        };

        assert_eq!(
            [take(0), take(2), take(9)],
            [vec![], vec![0, 1], vec![0, 0, 0, 1]]
        );
    }
}
