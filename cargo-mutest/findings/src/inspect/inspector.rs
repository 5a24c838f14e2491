//! Chooses and runs the tests that inspect the survivors of one function.

use super::spread::{self, Spread};
use super::{Inspection, Shared, SpreadInTest};
use anyhow::Result;
use mutest_engine::model::cost::BaselineTimeout;
use mutest_engine::model::mutant::{Instance, Mutant};
use mutest_engine::os::locks::lock;
use mutest_engine::testing::{Isolation, Outcome};
use mutest_engine::verdict::trace::effect::Effect;
use mutest_engine::verdict::trace::reach::{self, Candidate};
use mutest_protocol::inspect::{Call, MARK, MOST_CALLS};
use mutest_protocol::instructions::{Address, Mode};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

/// A statement about every call needs a run of every test, so it is made only up to this many.
const MOST_TESTS: usize = 12;
/// The most tests that run with the mutant on.
const MOST_MUTATED_TESTS: usize = 3;
/// A slower test is not worth the several runs that each survivor would need.
const SLOWEST_TEST: Duration = Duration::from_millis(50);
/// The CPU time after which a run is stopped. A test that calls the function very often takes many
/// times longer when it is inspected.
const LONGEST_RUN: Duration = Duration::from_millis(150);

/// The calls that one run of a test reported. It is `None` if the test was too slow, or if the
/// test did not pass, as when a `Debug` implementation panics.
type ReportedCalls = Option<Rc<[Call]>>;

/// Inspects the survivors of one function, on one worker.
pub struct Inspector<'a> {
    shared: &'a Shared<'a>,
    worker: usize,
    /// The key of the function.
    function: u64,
    /// The calls of each test that has already run with no mutant on.
    unmutated_calls: HashMap<usize, ReportedCalls>,
}

impl<'a> Inspector<'a> {
    pub fn new(shared: &'a Shared<'a>, worker: usize, function: u64) -> Inspector<'a> {
        Inspector {
            shared,
            worker,
            function,
            unmutated_calls: HashMap::new(),
        }
    }

    /// Inspects a survivor that has exactly one instance.
    pub fn inspect(&mut self, mutant: &Mutant) -> Result<Inspection> {
        let test_set = self.shared.test_set;
        let instance = mutant.instances[0];
        let mut candidates = reach::candidates(self.shared.coverage, test_set, mutant);
        let reaching_tests = candidates.len();
        candidates.retain(|candidate| self.may_run(candidate.test));
        // A test in which the mutant is known to differ, and which is near it, is the best example.
        candidates.sort_by_cached_key(|candidate| {
            (
                Reverse(candidate.effect),
                self.shared
                    .distances
                    .between(mutant, candidate.test, test_set),
            )
        });

        let mut inspection = Inspection::default();
        if candidates.len() == reaching_tests && reaching_tests <= MOST_TESTS {
            inspection.calls = self.calls_that_reach(instance, &candidates)?;
        }
        inspection.spread = self.clearest_spread(instance, &candidates)?;
        Ok(inspection)
    }

    /// Whether a test is quick, and can run in the sandbox beside any other.
    fn may_run(&self, test: usize) -> bool {
        let test_set = self.shared.test_set;
        let cost = test_set.tests[test].cost;
        let is_quick = cost.is_some_and(|cost| cost.cpu + cost.idle < SLOWEST_TEST);
        is_quick && test_set.isolation(&[test]) == Isolation::Sandboxed
    }

    /// The calls in all the tests that run the mutant's code, or none if some may have gone unseen.
    fn calls_that_reach(
        &mut self,
        instance: Instance,
        candidates: &[Candidate],
    ) -> Result<Vec<Call>> {
        let mut reaching = Vec::new();
        let mut has_seen_all = true;
        for candidate in candidates {
            let calls = self.unmutated_calls(candidate.test)?.unwrap_or_default();
            let own_calls = calls.iter().filter(|call| call.function == self.function);
            let is_cut_off = own_calls.clone().count() >= MOST_CALLS;
            let reaching_here: Vec<&Call> = own_calls
                .filter(|call| call.sites.contains(&instance.switch.reach))
                .collect();
            // The trace says that this test reaches the code. If no call does, then the run has
            // failed, or the code is in a closure that outlives its call.
            if is_cut_off || reaching_here.is_empty() {
                has_seen_all = false;
            }
            reaching.extend(reaching_here.into_iter().cloned());
        }
        Ok(if has_seen_all { reaching } else { Vec::new() })
    }

    /// Follows the mutant's difference in a few tests. One test is enough to show that the
    /// difference reaches a test, but it counts as masked only if each of them shows that.
    fn clearest_spread(
        &mut self,
        instance: Instance,
        candidates: &[Candidate],
    ) -> Result<Option<SpreadInTest>> {
        let may_differ = candidates
            .iter()
            .filter(|candidate| candidate.effect >= Effect::Unknown);
        let mut clearest: Option<SpreadInTest> = None;
        let mut is_always_masked = true;
        for candidate in may_differ.take(MOST_MUTATED_TESTS) {
            let Some(spread) = self.spread_in(candidate.test, instance)? else {
                is_always_masked = false;
                continue;
            };
            let test = self.shared.test_set.tests[candidate.test].name.clone();
            if matches!(spread, Spread::Reached(_)) {
                return Ok(Some(SpreadInTest { test, spread }));
            }
            if clearest
                .as_ref()
                .is_none_or(|best| spread.clarity() > best.spread.clarity())
            {
                clearest = Some(SpreadInTest { test, spread });
            }
        }
        Ok(clearest.filter(|_| is_always_masked))
    }

    /// Compares the calls of one test with the mutant off and on.
    fn spread_in(&mut self, test: usize, instance: Instance) -> Result<Option<Spread>> {
        let original = self.unmutated_calls(test)?;
        let mutated = self.run_test(test, vec![instance.address()])?;
        let (Some(original), Some(mutated)) = (original, mutated) else {
            return Ok(None);
        };
        let spread = spread::of(self.function, &original, &mutated);
        if matches!(spread, Some(Spread::Reached(_))) {
            // Values that vary from run to run, such as times, must not be blamed on the mutant.
            let repeated = self.run_test(test, Vec::new())?;
            if repeated != Some(original) {
                return Ok(None);
            }
        }
        Ok(spread)
    }

    /// The calls of a test with no mutant on. The test runs only the first time.
    fn unmutated_calls(&mut self, test: usize) -> Result<ReportedCalls> {
        if let Some(calls) = self.unmutated_calls.get(&test) {
            return Ok(calls.clone());
        }
        let calls = self.run_test(test, Vec::new())?;
        self.unmutated_calls.insert(test, calls.clone());
        Ok(calls)
    }

    /// Runs a test with the switches at the addresses in `mutant` turned on.
    fn run_test(&self, test: usize, mutant: Vec<Address>) -> Result<ReportedCalls> {
        if lock(&self.shared.slow_tests).contains(&test) {
            return Ok(None);
        }
        let mode = Mode::Inspect {
            function: self.function,
            mutant,
        };
        let mut job = self
            .shared
            .test_set
            .job(&[test], mode, Isolation::Sandboxed);
        job.timeout = Some(BaselineTimeout {
            cpu: Some(LONGEST_RUN),
            total: None,
        });

        let attempt = self.shared.pool.executor.run(self.worker, &job)?;
        match attempt.outcome {
            Outcome::Passed => Ok(parse_calls(&attempt.output)),
            Outcome::Runaway { .. } => {
                lock(&self.shared.slow_tests).insert(test);
                Ok(None)
            }
            _ => Ok(None),
        }
    }
}

/// Reads the calls from among everything else that a test printed. One damaged line spoils all.
fn parse_calls(output: &str) -> ReportedCalls {
    let mut calls = Vec::new();
    for after_mark in output.split(MARK).skip(1) {
        let (line, _) = after_mark.split_once('\n')?;
        calls.push(Call::parse(line)?);
    }
    Some(calls.into())
}
