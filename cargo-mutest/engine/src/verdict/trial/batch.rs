//! The order in which a mutant meets its tests: the likeliest killer first, then ever larger
//! batches. A batch is a group of tests that run in one process.

use crate::model::confinement::Access;
use crate::model::mutant::Mutant;
use crate::testing::Isolation;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Trust;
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
/// The time that the tests of the first batch may take together.
const FIRST_BATCH_TIME: Duration = Duration::from_millis(1);
/// Each batch may take this many times as long as the one before might, and as all before it did.
const BATCH_GROWTH: u32 = 4;

/// What the order of the tests assumes that it costs to start one test, and a whole suite.
const TEST_START_TIME: Duration = Duration::from_millis(1);
const SUITE_START_TIME: Duration = Duration::from_millis(4);
/// The weight of having killed this very mutant before, where a test with no record weighs 1.
const LAST_KILLER_WEIGHT: f64 = 1000.0;
/// A kill in the same function weighs 1, and this much more if it was on the mutant's own line.
const SAME_LINE_WEIGHT: f64 = 8.0;
/// A test that has yet to pass the many controls before its first kill counts as this much slower.
const UNPROVEN_FACTOR: u32 = 4;

/// The tests that a mutant has yet to meet, in order.
#[derive(Default)]
pub struct Queue {
    tests: Vec<usize>,
    /// The time that the tests of the next batch may take together.
    budget: Duration,
    /// The time that the tests of the earlier batches take together.
    spent: Duration,
}

/// What tests must have in common to run in one process.
#[derive(PartialEq)]
struct BatchKind {
    suite: usize,
    is_whole_suite: bool,
    isolation: Isolation,
    /// A test must not gain the access of another.
    access: Option<Access>,
    may_overlap: bool,
}

impl BatchKind {
    fn of(test_set: &TestSet, test: usize) -> BatchKind {
        BatchKind {
            suite: test_set.tests[test].suite,
            is_whole_suite: test_set.is_whole(test),
            isolation: test_set.isolation(&[test]),
            access: test_set.access(&[test]),
            may_overlap: test_set.may_overlap(test),
        }
    }
}

/// A test, with its time divided by its chance to kill the mutant.
struct RankedTest {
    test: usize,
    time_per_kill: f64,
}

impl Queue {
    /// Queues the candidates that could kill the mutant, those that promise the soonest kill first.
    pub fn new(
        test_set: &TestSet,
        mutant: &Mutant,
        candidates: &[Candidate],
        last_killer: Option<usize>,
    ) -> Queue {
        let mut ranked = Vec::new();
        for candidate in candidates {
            if !candidate.may_kill(test_set, mutant) {
                continue;
            }
            let test = candidate.test;
            let start_time = if test_set.is_whole(test) {
                SUITE_START_TIME
            } else {
                TEST_START_TIME
            };
            let time = (added_time(test_set, test) + start_time) * proof_factor(test_set, test);
            let chance = chance_to_kill(test_set, mutant, candidate, last_killer);
            ranked.push(RankedTest {
                test,
                time_per_kill: time.as_secs_f64() / chance,
            });
        }
        ranked.sort_by(|one, other| one.time_per_kill.total_cmp(&other.time_per_kill));
        let tests: Vec<usize> = ranked.iter().map(|ranked| ranked.test).collect();

        // The last killer will most likely kill again, so it runs by itself.
        let budget = if tests.first().copied() == last_killer {
            Duration::ZERO
        } else {
            FIRST_BATCH_TIME
        };
        Queue {
            tests,
            budget,
            spent: Duration::ZERO,
        }
    }

    pub fn tests(&self) -> &[usize] {
        &self.tests
    }

    /// Takes the first test, and those of its kind that fit into the budget. Tests that only wait
    /// do so side by side, so any number of those fit.
    pub fn next_batch(&mut self, test_set: &TestSet) -> Option<Vec<usize>> {
        self.tests.retain(|&test| !test_set.is_flaky(test));
        let (&first, others) = self.tests.split_first()?;
        let kind = BatchKind::of(test_set, first);
        let waits_side_by_side = kind.may_overlap && !self.budget.is_zero();

        let mut batch = vec![first];
        let mut batch_time = added_time(test_set, first);
        let mut left_over = Vec::new();
        for &test in others {
            let time_with_test = batch_time + added_time(test_set, test);
            let has_time = waits_side_by_side || time_with_test <= self.budget;
            if has_time && batch.len() < LARGEST_BATCH && BatchKind::of(test_set, test) == kind {
                batch.push(test);
                batch_time = time_with_test;
            } else {
                left_over.push(test);
            }
        }
        self.tests = left_over;
        // Many small suites, such as doctests, must not let slow tests into a batch of quick ones.
        self.spent += batch_time;
        let grown = self.budget.min(self.spent).saturating_mul(BATCH_GROWTH);
        self.budget = FIRST_BATCH_TIME.max(grown);
        Some(batch)
    }

    /// The suites that the mutant must meet whole before it survives, each as the test that stands
    /// for it. A mutant may break what one test leaves for another that never reaches it. That is
    /// looked for in the suites that are quick, or that the user runs in order.
    pub fn whole_suites(&self, test_set: &TestSet) -> BTreeSet<usize> {
        let mut whole_suites = BTreeSet::new();
        for &test in &self.tests {
            if test_set.is_whole(test) {
                continue;
            }
            let suite = &test_set.suites[test_set.tests[test].suite];
            let cost = test_set.tests[suite.whole].cost;
            let is_quick = cost.is_some_and(|cost| cost.cpu + cost.idle < QUICK);
            if suite.is_in_order || is_quick {
                whole_suites.insert(suite.whole);
            }
        }
        whole_suites
    }
}

/// A weight for how likely the test is to kill the mutant. It follows from the test's kills nearby,
/// and from whether the trace says that the mutant changes a value in this test.
fn chance_to_kill(
    test_set: &TestSet,
    mutant: &Mutant,
    candidate: &Candidate,
    last_killer: Option<usize>,
) -> f64 {
    let kills = &test_set.tests[candidate.test].kills;
    let mut weight = 1.0;
    for instance in &mutant.instances {
        for line in kills.get(&instance.function).into_iter().flatten() {
            let distance = line.abs_diff(mutant.location.start.line);
            weight += 1.0 + SAME_LINE_WEIGHT / (1 + distance) as f64;
        }
    }
    if last_killer == Some(candidate.test) {
        weight += LAST_KILLER_WEIGHT;
    }
    let effect_factor = match candidate.effect {
        Effect::Differs => 2.0,
        Effect::Unknown => 1.0,
        Effect::Same | Effect::SameOutcome => 0.1,
    };
    weight * effect_factor
}

/// How many times slower a test counts for the controls that a kill by it would need.
pub fn proof_factor(test_set: &TestSet, test: usize) -> u32 {
    match test_set.tests[test].trust {
        Trust::Unproven(isolation) if isolation != Isolation::Sandboxed => UNPROVEN_FACTOR,
        _ => 1,
    }
}

/// The time that a test adds to a process. The start of a process is taken off twice, since it
/// varies by more than a small test takes.
pub fn added_time(test_set: &TestSet, test: usize) -> Duration {
    let test = &test_set.tests[test];
    let in_own_process = test.cost.unwrap_or_default().wall;
    let process_start = test_set.suites[test.suite].overhead;
    in_own_process.saturating_sub(2 * process_start) + LEAST_TEST_TIME
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::cost::Cost;
    use crate::verdict::schedule::scripted::{computing, mutant, test_set};
    use crate::verdict::schedule::trust::Evidence;
    use mutest_protocol::instructions::Mode;

    /// All the batches of a mutant that every test reaches, with the effect that `effect_in` gives.
    fn batches(
        test_set: &TestSet,
        mutant: &Mutant,
        effect_in: fn(usize) -> Effect,
        last_killer: Option<usize>,
    ) -> Vec<Vec<usize>> {
        let candidates: Vec<Candidate> = (0..test_set.tests.len())
            .filter(|&test| !test_set.is_whole(test))
            .map(|test| Candidate {
                test,
                effect: effect_in(test),
            })
            .collect();
        let mut queue = Queue::new(test_set, mutant, &candidates, last_killer);
        std::iter::from_fn(|| queue.next_batch(test_set)).collect()
    }

    fn unknown(_test: usize) -> Effect {
        Effect::Unknown
    }

    #[test]
    fn batches_grow_fourfold_and_the_last_killer_goes_first_alone() {
        let test_set = test_set(1, 100);
        let without_killer = batches(&test_set, &mutant(1), unknown, None);
        let sizes: Vec<usize> = without_killer.iter().map(Vec::len).collect();
        assert_eq!(sizes, [10, 40, 50]);
        assert_eq!(batches(&test_set, &mutant(1), unknown, Some(77))[0], [77]);
    }

    #[test]
    fn tests_that_wait_do_so_in_one_batch_unless_they_may_collide() {
        let mut test_set = test_set(1, 4);
        let second = Duration::from_secs(1);
        for test in 2..=4 {
            test_set.measure(
                test,
                Cost {
                    wall: second,
                    idle: second,
                    ..Cost::default()
                },
            );
        }
        test_set.learn(&[1, 2, 3], Evidence::PassedInSandbox);
        let batches = batches(&test_set, &mutant(1), unknown, None);
        assert_eq!(batches, [vec![1], vec![2, 3], vec![4]]);

        let job = |tests: &[usize]| test_set.job(tests, Mode::default(), Isolation::default());
        assert!(job(&[2, 3]).is_parallel);
        assert!(!job(&[1, 2]).is_parallel);
        assert!(!job(&[3, 4]).is_parallel);
    }

    #[test]
    fn many_small_suites_do_not_let_a_slow_test_into_a_batch_of_quick_ones() {
        let mut test_set = test_set(20, 1);
        test_set.add_test(19, "slow", "slow");
        test_set.measure(40, computing(500));
        let batches = batches(&test_set, &mutant(1), unknown, None);
        assert_eq!(batches[19..], [[39], [40]]);
    }

    #[test]
    fn outside_the_sandbox_a_test_that_has_passed_its_first_controls_goes_first() {
        let mut test_set = test_set(1, 3);
        test_set.learn(&[3], Evidence::Steady);
        assert_eq!(batches(&test_set, &mutant(1), unknown, None), [[3, 1, 2]]);
    }

    #[test]
    fn a_survivor_can_meet_any_number_of_programs() {
        let batches = batches(&test_set(200, 1), &mutant(1), unknown, None);
        assert_eq!(batches.len(), 200);
    }

    #[test]
    fn a_test_is_left_out_only_where_the_mutant_provably_changes_nothing() {
        let test_set = test_set(1, 3);
        let effect_in = |test| [Effect::Same, Effect::SameOutcome, Effect::Differs][test - 1];
        let inert = Mutant {
            inert: true,
            ..mutant(1)
        };
        assert_eq!(batches(&test_set, &inert, effect_in, None), [[3, 2]]);
        assert_eq!(batches(&test_set, &mutant(1), effect_in, None), [[3, 1, 2]]);
    }
}
