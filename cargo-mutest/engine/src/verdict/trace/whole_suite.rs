//! Traces a whole suite in one process, as cargo would run it.

use super::TracedTest;
use crate::model::cost::BaselineTimeout;
use crate::testing::suite::Kind;
use crate::testing::{Attempt, Isolation, Outcome, libtest};
use crate::verdict::kill::Budget;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Evidence;
use crate::verdict::schedule::{Step, Task};
use mutest_protocol::instructions::Mode;

/// The most runs of a suite that keeps failing. A slow suite gets fewer.
const MOST_RUNS: u32 = 8;

/// A task that runs a suite until it passes, or until it has failed often enough to be believed.
/// Tests that fail in only some of those runs are marked as flaky.
pub(super) struct WholeSuite {
    /// The suite's whole test.
    test: usize,
    timeout: BaselineTimeout,
    runs: u32,
    /// The tests that failed in the previous run, if there was a previous run.
    previous_failures: Option<Vec<usize>>,
}

impl WholeSuite {
    pub fn new(test: usize, timeout: BaselineTimeout) -> WholeSuite {
        WholeSuite {
            test,
            timeout,
            runs: 0,
            previous_failures: None,
        }
    }

    fn run_suite(&self) -> Step<TracedTest> {
        Step::Run {
            tests: vec![self.test],
            mode: Mode::Trace,
            isolation: Isolation::Alone,
        }
    }

    fn end_with(&self, attempt: Attempt) -> Step<TracedTest> {
        Step::Done(TracedTest {
            test: self.test,
            attempt,
        })
    }

    /// The members that failed. If a failed run names no member, the whole test takes the blame.
    fn failed_tests(&self, test_set: &TestSet, outcome: &Outcome) -> Vec<usize> {
        if matches!(outcome, Outcome::Passed | Outcome::NotRun) {
            return Vec::new();
        }
        let members = test_set.culprits(&[self.test], outcome);
        if members.is_empty() {
            vec![self.test]
        } else {
            members
        }
    }

    /// Marks the tests as flaky that failed in either this run or the previous one, but not both.
    fn mark_flaky_tests(&mut self, test_set: &mut TestSet, failures: &[usize]) {
        if let Some(previous) = &self.previous_failures {
            for test in previous.iter().chain(failures) {
                if previous.contains(test) != failures.contains(test) {
                    test_set.learn(&[*test], Evidence::Unsteady);
                }
            }
        }
        self.previous_failures = Some(failures.to_vec());
    }
}

impl Task for WholeSuite {
    type Output = TracedTest;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<TracedTest> {
        let Some(mut attempt) = last else {
            return self.run_suite();
        };
        self.runs += 1;
        let suite = test_set.tests[self.test].suite;
        if test_set.suites[suite].kind == Kind::MergedDoctests {
            add_merged_doctests(test_set, suite, &attempt.output);
        }
        if let Outcome::Runaway { .. } = attempt.outcome {
            return self.end_with(attempt);
        }

        let failures = self.failed_tests(test_set, &attempt.outcome);
        self.mark_flaky_tests(test_set, &failures);
        if !failures.is_empty() && failures.iter().all(|&test| test_set.is_flaky(test)) {
            attempt.outcome = Outcome::Passed;
        }

        let has_passed = matches!(attempt.outcome, Outcome::Passed | Outcome::NotRun);
        let budget = Budget::for_runs(MOST_RUNS);
        if has_passed || budget.is_spent(self.runs, attempt.cost.wall) {
            self.end_with(attempt)
        } else {
            self.run_suite()
        }
    }

    fn timeout(&self) -> Option<BaselineTimeout> {
        Some(self.timeout)
    }
}

/// Adds the members of a binary of merged doctests, whose names are known only from its output.
fn add_merged_doctests(test_set: &mut TestSet, suite: usize, output: &str) {
    let mut names: Vec<&str> = libtest::test_lines(output).map(|line| line.name).collect();
    // The doctests end in any order, but their indices should be the same in every run.
    names.sort_unstable();
    for name in names {
        test_set.add_test(suite, name, name);
    }
}
