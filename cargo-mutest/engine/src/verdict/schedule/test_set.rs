//! Holds the tests of a run, and what has been learned about each.

use super::trust::{Evidence, Trust};
use crate::model::confinement::{Access, Confinement};
use crate::model::cost::Cost;
use crate::model::sharing::Sharing;
use crate::model::verdict::TestName;
use crate::testing::suite::{Kind, Suite};
use crate::testing::{Attempt, FailureKind, Isolation, Job, Outcome, confinement};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use std::collections::HashMap;
use std::time::Duration;

/// A test that waits for longer than this is worth a thread of its own in a batch.
const LONG_WAIT: Duration = Duration::from_millis(100);
/// The time that a test process is assumed to need for starting, until one has been quicker.
const ASSUMED_OVERHEAD: Duration = Duration::from_millis(20);

/// All the tests and suites of a run. Other code refers to a test by its index in `tests`, and to
/// a suite by its index in `suites`.
///
/// Beside the suite's own tests, which are its *members*, each suite has one *whole* test. Running
/// the whole test means running the suite with no filter, as cargo does.
#[derive(Default)]
pub struct TestSet {
    pub tests: Vec<Test>,
    pub suites: Vec<SuiteEntry>,
}

/// One member of a suite, or the whole test of a suite.
#[derive(Default)]
pub struct Test {
    /// The name that users see, which is unique within the run.
    pub name: TestName,
    pub suite: usize,
    /// libtest's name for the test. A whole test has none.
    pub filter: Option<TestName>,
    pub trust: Trust,
    /// What the test costs with no mutant on, once that has been measured.
    pub cost: Option<Cost>,
    /// What the test does outside the copy with no mutant on, if that is known.
    pub access: Option<Access>,
    /// What the test shares with other jobs with no mutant on, once it has run outside the sandbox.
    pub sharing: Option<Sharing>,
    /// How many of the controls before its first kill the test has passed, in all trials together.
    pub first_controls: u32,
    /// The lines on which the test has killed mutants, by the key of their function.
    pub kills: HashMap<u64, Vec<usize>>,
    /// Whether the test has killed a mutant since it last passed.
    pub has_killed_since_pass: bool,
    /// The number of mutants that the test reaches.
    pub reached: usize,
    /// The number of mutants under which the test has passed.
    pub passed: usize,
    /// The test's share of the wall time of all the jobs that ran it.
    pub spent: Duration,
}

/// What the [`TestSet`] knows about one suite.
pub struct SuiteEntry {
    pub kind: Kind,
    /// The index of the suite's whole test.
    pub whole: usize,
    /// Whether the suite runs its tests one after another, so that they may rely on that order.
    pub is_in_order: bool,
    /// The wall time of the suite's quickest process. A batch of tests pays this only once.
    pub overhead: Duration,
    /// The index of each member, by libtest's name for the member.
    members_by_filter: HashMap<TestName, usize>,
}

impl TestSet {
    /// Appends suites and their tests. A name that several of these suites use gets the suite's
    /// file added, as in `parses (tests/cli.rs)`.
    pub fn extend(&mut self, suites: &[Suite]) {
        let mut uses_of_name: HashMap<&str, usize> = HashMap::new();
        for filter in suites.iter().flat_map(|suite| &suite.tests) {
            *uses_of_name.entry(filter).or_default() += 1;
        }
        for suite in suites {
            let index = self.add_suite(&suite.name, suite.kind);
            self.suites[index].is_in_order = suite.is_in_order();
            for filter in &suite.tests {
                let name = if uses_of_name[filter.as_str()] > 1 {
                    format!("{filter} ({})", suite.file)
                } else {
                    filter.clone()
                };
                self.add_test(index, filter, &name);
            }
        }
    }

    /// Appends a suite and its whole test, and returns the index of the suite.
    pub(super) fn add_suite(&mut self, name: &str, kind: Kind) -> usize {
        let suite = self.suites.len();
        self.suites.push(SuiteEntry {
            kind,
            whole: self.tests.len(),
            is_in_order: false,
            overhead: ASSUMED_OVERHEAD,
            members_by_filter: HashMap::new(),
        });
        self.tests.push(Test {
            name: name.into(),
            suite,
            ..Test::default()
        });
        suite
    }

    /// Adds a member to a suite, unless the suite already has one with this filter.
    pub fn add_test(&mut self, suite: usize, filter: &str, name: &str) {
        let members = &mut self.suites[suite].members_by_filter;
        if members.contains_key(filter) {
            return;
        }
        members.insert(filter.into(), self.tests.len());
        self.tests.push(Test {
            name: name.into(),
            suite,
            filter: Some(filter.into()),
            ..Test::default()
        });
    }

    /// The tests of a suite in order, without its whole test.
    pub fn members(&self, suite: usize) -> Vec<usize> {
        (0..self.tests.len())
            .filter(|&test| self.tests[test].suite == suite && !self.is_whole(test))
            .collect()
    }

    /// Whether the test stands for a whole suite.
    pub fn is_whole(&self, test: usize) -> bool {
        self.tests[test].filter.is_none()
    }

    pub fn is_flaky(&self, test: usize) -> bool {
        self.tests[test].trust == Trust::Flaky
    }

    /// Whether the test spends much of its time waiting, so that a busy machine may make it fail.
    pub fn waits(&self, test: usize) -> bool {
        self.tests[test]
            .cost
            .is_some_and(|cost| cost.idle > cost.cpu / 2)
    }

    /// Whether the test waits so long, and shares so little, that it should run in parallel with
    /// the other tests of its batch.
    pub fn may_overlap(&self, test: usize) -> bool {
        let entry = &self.tests[test];
        let is_sandboxed = entry.trust.isolation() == Isolation::Sandboxed;
        let is_in_order = self.suites[entry.suite].is_in_order;
        let waits_long = self.waits(test) && entry.cost.is_some_and(|cost| cost.idle > LONG_WAIT);
        is_sandboxed && !is_in_order && waits_long
    }

    pub(super) fn has_test_that_may_overlap(&self) -> bool {
        (0..self.tests.len()).any(|test| self.may_overlap(test))
    }

    pub fn flaky_names(&self) -> Vec<TestName> {
        self.tests
            .iter()
            .filter(|test| test.trust == Trust::Flaky)
            .map(|test| test.name.clone())
            .collect()
    }

    /// Updates the trust in each of the tests.
    pub fn learn(&mut self, tests: &[usize], evidence: Evidence) {
        for &test in tests {
            let entry = &mut self.tests[test];
            entry.trust = entry.trust.after(evidence);
            if matches!(evidence, Evidence::NeedsIdleMachine) {
                entry.first_controls = 0;
            }
        }
    }

    /// Stores what a process that ran only this test cost with no mutant on.
    pub fn measure(&mut self, test: usize, cost: Cost) {
        self.tests[test].cost = Some(cost);
        let suite = &mut self.suites[self.tests[test].suite];
        suite.overhead = suite.overhead.min(cost.wall);
    }

    /// The loosest isolation that suits all the tests.
    pub fn isolation(&self, tests: &[usize]) -> Isolation {
        tests
            .iter()
            .map(|&test| self.tests[test].trust.isolation())
            .max()
            .unwrap_or_default()
    }

    /// The loosest isolation in which no other job can change the result of the tests.
    pub fn undisturbed_isolation(&self, tests: &[usize]) -> Isolation {
        match self.isolation(tests) {
            Isolation::Shared if self.sharing(tests) < Sharing::Something => Isolation::Separate,
            Isolation::Shared => Isolation::Apart,
            isolation => isolation,
        }
    }

    /// The most that any of the tests shares with other jobs.
    pub fn sharing(&self, tests: &[usize]) -> Sharing {
        let of_each = tests
            .iter()
            .map(|&test| self.tests[test].sharing.unwrap_or_default());
        of_each.max().unwrap_or_default()
    }

    /// Whether other jobs may make a test fail although it is kept from what they are seen to share.
    /// They can make it miss a time bound, and they can reach beyond their own database on a server.
    pub fn may_fail_in_company(&self, test: usize) -> bool {
        self.waits(test) || self.sharing(&[test]) == Sharing::DatabaseServer
    }

    /// Whether some test runs in both of two jobs.
    pub(super) fn have_common_test(&self, some: &[usize], others: &[usize]) -> bool {
        let is_same_suite = self.tests[some[0]].suite == self.tests[others[0]].suite;
        let has_whole = self.is_whole(some[0]) || self.is_whole(others[0]);
        is_same_suite && (has_whole || some.iter().any(|test| others.contains(test)))
    }

    /// What the tests do outside the copy with no mutant on, if that is known of each.
    pub fn access(&self, tests: &[usize]) -> Option<Access> {
        let mut total = Access::NONE;
        for &test in tests {
            total = total.union(self.tests[test].access?);
        }
        Some(total)
    }

    /// Describes a job that runs the tests, which must all belong to one suite.
    pub fn job(&self, tests: &[usize], mode: Mode, isolation: Isolation) -> Job {
        let entries = tests.iter().map(|&test| &self.tests[test]);
        let known_costs = entries.clone().filter_map(|test| test.cost);
        let confinement = match mode {
            Mode::Unmutated | Mode::Trace => Confinement::of_original(self.access(tests)),
            _ => Confinement::of_mutant(self.access(tests)),
        };
        Job {
            confinement,
            suite: self.tests[tests[0]].suite,
            filters: entries.filter_map(|test| test.filter.clone()).collect(),
            is_parallel: tests.len() > 1 && tests.iter().all(|&test| self.may_overlap(test)),
            mode,
            isolation,
            expected: self.total_cost(tests),
            longest: known_costs.reduce(Cost::max),
            timeout: None,
        }
    }

    /// What the tests cost together with no mutant on, if each of them has been measured.
    fn total_cost(&self, tests: &[usize]) -> Option<Cost> {
        let (&first, others) = tests.split_first()?;
        let mut total = self.tests[first].cost?;
        for &test in others {
            total = total.and(self.tests[test].cost?);
        }
        Some(total)
    }

    /// The tests that `outcome` names as having failed or run away, in a job that ran `tests`.
    /// If that job ran a whole test, these are members of its suite.
    pub fn culprits(&self, tests: &[usize], outcome: &Outcome) -> Vec<usize> {
        let filters = match outcome {
            Outcome::Failed { tests: failed, .. } => failed.as_slice(),
            Outcome::Runaway { test, .. } => test.as_slice(),
            _ => &[],
        };
        let suite = &self.suites[self.tests[tests[0]].suite];
        filters
            .iter()
            .filter_map(|filter| suite.members_by_filter.get(filter).copied())
            .collect()
    }

    /// Updates the tests from the result of a job that ran them. It also changes the attempt, so
    /// that a flaky test cannot fail a batch or a whole suite.
    pub(super) fn record(&mut self, tests: &[usize], job: &Job, attempt: &mut Attempt) {
        for &test in tests {
            self.tests[test].spent += attempt.cost.wall / tests.len() as u32;
        }
        if let &[test] = tests
            && job.confinement == Confinement::Observed
        {
            confinement::learn(&mut self.tests[test].access, attempt);
        }
        let is_unmutated = matches!(job.mode, Mode::Unmutated | Mode::Trace);
        if let &[test] = tests
            && is_unmutated
            && job.isolation != Isolation::Sandboxed
        {
            let known = &mut self.tests[test].sharing;
            *known = (*known).max(Some(attempt.usage.sharing));
        }
        // No other job could write to the workspace's copy, so these tests must have changed it.
        if attempt.is_disturbed && job.isolation >= Isolation::Apart {
            self.learn(tests, Evidence::MayCollide);
        }
        if attempt.outcome == Outcome::Passed && !attempt.events.contains(&Event::Breached) {
            self.record_pass(tests, job, attempt.cost);
        }
        self.remove_flaky_failures(tests, &mut attempt.outcome);
    }

    fn record_pass(&mut self, tests: &[usize], job: &Job, cost: Cost) {
        for &test in tests {
            self.tests[test].has_killed_since_pass = false;
        }
        // A test's first cost comes from the trace, whose probes slow the test down. A control of
        // that one test gives better times. The counts of loop iterations stay those of the trace.
        if let &[test] = tests
            && job.mode == Mode::Unmutated
            && let Some(traced) = job.expected
        {
            self.tests[test].cost = Some(Cost {
                iterations: traced.iterations,
                ..cost
            });
        }
    }

    /// Removes from `outcome` the failures of flaky tests that ran among other tests.
    fn remove_flaky_failures(&self, tests: &[usize], outcome: &mut Outcome) {
        let flaky_filters: Vec<&TestName> = self
            .culprits(tests, outcome)
            .into_iter()
            .filter(|&test| self.is_flaky(test) && tests != [test])
            .filter_map(|test| self.tests[test].filter.as_ref())
            .collect();
        if flaky_filters.is_empty() {
            return;
        }
        let Outcome::Failed {
            tests: failed,
            kind,
        } = outcome
        else {
            return;
        };
        failed.retain(|filter| !flaky_filters.contains(&filter));
        // After a failure that ends the process, such as an abort, the other tests have not run.
        if failed.is_empty() && *kind == FailureKind::Ordinary {
            *outcome = Outcome::Passed;
        }
    }
}
