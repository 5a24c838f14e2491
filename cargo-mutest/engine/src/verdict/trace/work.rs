//! Estimates the processor time that the tests have yet to take, from the trace so far.

use super::reach;
use super::{PROCESS_START, Trace};
use crate::model::mutant::Mutant;
use crate::verdict::schedule::test_set::TestSet;
use std::collections::BTreeMap;
use std::time::Duration;

/// About one mutant in this many is assumed to survive.
const MUTANTS_PER_SURVIVOR: u32 = 12;
/// The estimate is made at each pause of the trace, so it looks at no more mutants than this.
const MOST_MUTANTS: usize = 500;
/// A test that had to be stopped is assumed to have been half done.
const STOPPED_TEST_FACTOR: u32 = 2;

/// The processor time that is left, beyond that of starting processes.
#[derive(Default)]
pub struct Work {
    /// For each test, the time of its runs that are to come, or of other tests that it stands for.
    pub by_test: BTreeMap<usize, Duration>,
}

impl Work {
    /// The work of finishing the trace, and of trying these mutants.
    pub fn left(trace: &Trace, test_set: &TestSet, mutants: &[&Mutant]) -> Work {
        let mut work = Work::default();
        work.add_rest_of_trace(trace, test_set);
        let step = mutants.len().div_ceil(MOST_MUTANTS).max(1);
        for neighbours in mutants.chunks(step) {
            let costs = costs_of_killers(trace, test_set, neighbours[0]);
            work.add_trials(neighbours.len() as u32, &costs);
        }
        work
    }

    pub fn total(&self) -> Duration {
        self.by_test.values().sum()
    }

    /// The tests that have not run are assumed to be like those that have. Slow tests often stand
    /// together, so the assumption goes no further than for as many again.
    fn add_rest_of_trace(&mut self, trace: &Trace, test_set: &TestSet) {
        let agenda = &trace.agenda;
        for stopped in &agenda.stopped {
            self.add(stopped.test, STOPPED_TEST_FACTOR * stopped.cpu);
        }
        let left_for_each_done = agenda.tests_left() as f64 / agenda.done.len().max(1) as f64;
        for &test in &agenda.done {
            let cost = computing_time(test_set, test);
            self.add(test, cost.mul_f64(left_for_each_done.min(1.0)));
        }
    }

    /// A survivor runs all the tests that could kill it. Any other mutant runs the quickest twice,
    /// and on average fails halfway through.
    fn add_trials(&mut self, trials: u32, costs: &BTreeMap<usize, Duration>) {
        for (&test, &cost) in costs {
            self.add(test, trials * cost / MUTANTS_PER_SURVIVOR);
        }
        if let Some((&test, &cost)) = costs.iter().min_by_key(|(_, cost)| **cost) {
            self.add(test, trials * cost);
        }
    }

    fn add(&mut self, test: usize, time: Duration) {
        if !time.is_zero() {
            *self.by_test.entry(test).or_default() += time;
        }
    }
}

/// The cost of each test that could kill the mutant.
fn costs_of_killers(
    trace: &Trace,
    test_set: &TestSet,
    mutant: &Mutant,
) -> BTreeMap<usize, Duration> {
    let mut costs = BTreeMap::new();
    for candidate in reach::candidates(&trace.coverage, test_set, mutant) {
        let test = candidate.test;
        // Until all its members are traced, a suite stands in for them with far too high a cost.
        let stands_in = test_set.is_whole(test) && trace.agenda.has_members_left(test_set, test);
        if candidate.may_kill(test_set, mutant) && !stands_in {
            costs.insert(test, computing_time(test_set, test));
        }
    }
    for stopped in &trace.agenda.stopped {
        let instances = mutant.instances.iter();
        let mut sites = instances.map(|instance| instance.site(instance.switch.reach));
        if sites.any(|site| stopped.reached.contains(&site)) {
            costs.insert(stopped.test, STOPPED_TEST_FACTOR * stopped.cpu);
        }
    }
    costs
}

/// The processor time of one run of a test, without the start of its process.
pub(super) fn computing_time(test_set: &TestSet, test: usize) -> Duration {
    let cost = test_set.tests[test].cost.unwrap_or_default();
    cost.cpu.saturating_sub(PROCESS_START)
}
