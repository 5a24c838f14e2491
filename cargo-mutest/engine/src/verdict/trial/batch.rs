//! The order in which a mutant meets its tests: the likeliest killer first, then ever larger batches.

use crate::model::mutant::Mutant;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::trace::effect::Effect;
use crate::verdict::trace::reach::Candidate;
use std::collections::BTreeSet;
use std::time::Duration;

/// A run that is over within this time has waited for nothing, and costs next to nothing.
pub const QUICK: Duration = Duration::from_millis(25);
/// The command line of one process holds no more names than this.
pub const LARGEST_BATCH: usize = 256;
/// What libtest spends on each test, however small.
const LEAST_TEST_TIME: Duration = Duration::from_micros(100);
const FIRST_BATCH_TIME: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Queue {
    pub tests: Vec<usize>,
    /// For the next batch.
    budget: Duration,
}

impl Queue {
    /// Instructions the tests that could kill by their time over their chance. `hint` killed it in the last run.
    pub fn new(
        test_set: &TestSet,
        mutant: &Mutant,
        candidates: &[Candidate],
        hint: Option<usize>,
    ) -> Queue {
        let line = mutant.location.start.line;
        let price = |&Candidate { test, effect }: &Candidate| {
            let kills = mutant
                .instances
                .iter()
                .filter_map(|instance| test_set.tests[test].kills.get(&instance.function));
            let nearby: f64 = kills
                .flatten()
                .map(|&other| 1.0 + 8.0 / (1 + other.abs_diff(line)) as f64)
                .sum();
            let chance = (1.0 + nearby + if hint == Some(test) { 1e3 } else { 0.0 })
                * match effect {
                    Effect::Differs => 2.0,
                    Effect::Unknown => 1.0,
                    _ => 0.1,
                };
            let start = FIRST_BATCH_TIME * if test_set.is_whole(test) { 4 } else { 1 };
            ((time(test_set, test) + start).as_secs_f64() / chance, test)
        };
        let mut priced: Vec<(f64, usize)> = candidates
            .iter()
            .filter(|it| it.may_kill(test_set, mutant))
            .map(price)
            .collect();
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));
        let tests: Vec<usize> = priced.into_iter().map(|(_, test)| test).collect();
        let budget = if tests.first().copied() == hint {
            Duration::ZERO
        } else {
            FIRST_BATCH_TIME
        };
        Queue { tests, budget }
    }

    /// The first test, and those like it that fit into the same process within the budget, or wait side by side.
    pub fn next_batch(&mut self, test_set: &TestSet) -> Option<Vec<usize>> {
        self.tests.retain(|&test| !test_set.is_flaky(test));
        let kind = |test: usize| {
            (
                test_set.tests[test].suite,
                test_set.is_whole(test),
                test_set.isolation(&[test]),
                test_set.may_overlap(test),
            )
        };
        let (first, budget, mut spent, mut size) =
            (kind(*self.tests.first()?), self.budget, Duration::ZERO, 0);
        let joins = |&mut test: &mut usize| {
            let has_time = spent + time(test_set, test) <= budget
                || (test_set.may_overlap(test) && !budget.is_zero());
            let fits = size == 0 || (size < LARGEST_BATCH && has_time && kind(test) == first);
            if fits {
                (spent, size) = (spent + time(test_set, test), size + 1);
            }
            fits
        };
        self.budget = FIRST_BATCH_TIME.max(budget.saturating_mul(4));
        Some(self.tests.extract_if(.., joins).collect())
    }

    /// A mutant may break what one test leaves for another that never reaches it. So before it
    /// survives, it meets those suites whole that are quick, or that the user runs in order.
    pub fn wholes(&self, test_set: &TestSet) -> BTreeSet<usize> {
        let members = self.tests.iter().filter(|&&test| !test_set.is_whole(test));
        let suites = members.map(|&test| &test_set.suites[test_set.tests[test].suite]);
        let is_quick = |whole: usize| {
            test_set.tests[whole]
                .cost
                .is_some_and(|cost| cost.cpu + cost.idle < QUICK)
        };
        suites
            .filter(|suite| suite.is_in_order || is_quick(suite.whole))
            .map(|suite| suite.whole)
            .collect()
    }
}

/// What a test adds to a process. Starting one varies by more than a small test takes.
pub fn time(test_set: &TestSet, test: usize) -> Duration {
    let test = &test_set.tests[test];
    test.cost
        .unwrap_or_default()
        .wall
        .saturating_sub(2 * test_set.suites[test.suite].overhead)
        + LEAST_TEST_TIME
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::cost::Cost;
    use crate::verdict::schedule::scripted::{mutant, test_set};
    use crate::verdict::schedule::trust::Evidence;

    fn batches(
        test_set: &TestSet,
        mutant: &Mutant,
        effect: fn(usize) -> Effect,
        hint: Option<usize>,
    ) -> Vec<Vec<usize>> {
        let members = (0..test_set.tests.len()).filter(|&test| !test_set.is_whole(test));
        let candidates: Vec<Candidate> = members
            .map(|test| Candidate {
                test,
                effect: effect(test),
            })
            .collect();
        let mut queue = Queue::new(test_set, mutant, &candidates, hint);
        std::iter::from_fn(|| queue.next_batch(test_set)).collect()
    }

    #[test]
    fn batches_grow_fourfold_and_the_last_killer_goes_first_alone() {
        let sizes = |hint| batches(&test_set(1, 100), &mutant(1), |_| Effect::Unknown, hint);
        assert_eq!(
            sizes(None).iter().map(Vec::len).collect::<Vec<_>>(),
            [10, 40, 50]
        );
        assert_eq!(sizes(Some(77))[0], [77]);
    }

    #[test]
    fn tests_that_wait_do_so_in_one_batch_unless_they_may_collide() {
        let (mut test_set, second) = (test_set(1, 4), Duration::from_secs(1));
        (2..=4).for_each(|test| {
            test_set.measure(
                test,
                Cost {
                    wall: second,
                    idle: second,
                    ..Cost::default()
                },
            )
        });
        test_set.learn(&[1, 2, 3], Evidence::PassedInSandbox);
        let batches = batches(&test_set, &mutant(1), |_| Effect::Unknown, None);
        assert_eq!(batches, [vec![1], vec![2, 3], vec![4]]);
        let is_parallel = |tests: &[usize]| {
            test_set
                .job(tests, Default::default(), Default::default())
                .is_parallel
        };
        assert_eq!(
            [
                is_parallel(&[2, 3]),
                is_parallel(&[1, 2]),
                is_parallel(&[3, 4])
            ],
            [true, false, false]
        );
    }

    #[test]
    fn a_survivor_can_meet_any_number_of_programs() {
        assert_eq!(
            batches(&test_set(200, 1), &mutant(1), |_| Effect::Unknown, None).len(),
            200
        );
    }

    #[test]
    fn a_test_is_left_out_only_where_the_mutant_provably_changes_nothing() {
        let effect = |test| [Effect::Same, Effect::SameOutcome, Effect::Differs][test - 1];
        assert_eq!(
            batches(
                &test_set(1, 3),
                &Mutant {
                    inert: true,
                    ..mutant(1)
                },
                effect,
                None
            ),
            [[3, 2]]
        );
        assert_eq!(
            batches(&test_set(1, 3), &mutant(1), effect, None),
            [[3, 1, 2]]
        );
    }
}
