//! Orders the runs of a trace: first whole suites, then single tests.

use super::single_test::SingleTest;
use super::whole_suite::WholeSuite;
use super::{PROCESS_START, SuiteFailure, Trace, TraceOutcome, TracedTest};
use crate::model::cost::{BaselineTimeout, Runaway, Slowness};
use crate::testing::Outcome;
use crate::testing::suite::Kind;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Evidence;
use crate::verdict::schedule::{self, Pool};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap};
use std::ops::{ControlFlow, Range};
use std::time::Duration;

/// The whole run of a suite is cut short after this time, so that slow tests are traced only once.
const SLOW_SUITE: Duration = Duration::from_millis(500);
/// A test of such a suite that takes longer than this by itself may be waiting for another test.
const LONGEST_SINGLE_TEST: Duration = Duration::from_secs(60);

/// The state of one call of [`Trace::extend`]. Its methods return `Break` when the tests turn out
/// to be worth optimising.
pub struct Tracer<'a> {
    trace: &'a mut Trace,
    pool: Pool<'a>,
    optimise_after: Option<Duration>,
    /// The suites that passed whole and reached a mutant.
    reaching_suites: Vec<usize>,
    /// The suites whose whole run was cut short.
    slow_suites: Vec<usize>,
    /// The CPU time that the single tests of each slow suite have used so far.
    cpu_of_slow_suites: HashMap<usize, Duration>,
    /// The suites with a test that does not pass by itself. These only ever run whole.
    inseparable_suites: BTreeSet<usize>,
}

impl<'a> Tracer<'a> {
    pub fn new(trace: &'a mut Trace, pool: Pool<'a>, optimise_after: Option<Duration>) -> Self {
        Tracer {
            trace,
            pool,
            optimise_after,
            reaching_suites: Vec::new(),
            slow_suites: Vec::new(),
            cpu_of_slow_suites: HashMap::new(),
            inseparable_suites: BTreeSet::new(),
        }
    }

    pub fn run(mut self, test_set: &mut TestSet, suites: Range<usize>) -> Result<TraceOutcome> {
        let mut whole_suites = Vec::new();
        let mut single_tests = Vec::new();
        for suite in suites {
            let entry = &test_set.suites[suite];
            if matches!(entry.kind, Kind::Doctest { .. }) {
                // Such a suite is one doctest, and rustdoc runs those in parallel too.
                single_tests.push(entry.whole);
            } else {
                whole_suites.push(WholeSuite::new(
                    entry.whole,
                    self.suite_timeout(test_set, suite),
                ));
            }
        }
        if self.run_whole_suites(test_set, whole_suites)?.is_break() {
            return Ok(TraceOutcome::WorthOptimising);
        }

        for &suite in self.reaching_suites.iter().chain(&self.slow_suites) {
            single_tests.extend(test_set.members(suite));
        }
        if self.run_single_tests(test_set, &single_tests)?.is_break() {
            return Ok(TraceOutcome::WorthOptimising);
        }

        if self.finish_inseparable_suites(test_set)?.is_break() {
            return Ok(TraceOutcome::WorthOptimising);
        }
        Ok(TraceOutcome::Complete)
    }

    /// The timeout of a suite's first run. Only a suite whose tests can run singly is cut short.
    fn suite_timeout(&self, test_set: &TestSet, suite: usize) -> BaselineTimeout {
        let entry = &test_set.suites[suite];
        let may_split = entry.kind == Kind::Libtest && !entry.is_in_order;
        BaselineTimeout {
            cpu: self.optimise_after,
            total: may_split.then_some(SLOW_SUITE),
        }
    }

    /// Runs the suites one after another, as cargo does.
    fn run_whole_suites(
        &mut self,
        test_set: &mut TestSet,
        tasks: Vec<WholeSuite>,
    ) -> Result<ControlFlow<()>> {
        let pool = Pool {
            jobs: 1,
            ..self.pool
        };
        schedule::run(pool, test_set, tasks, |test_set, traced| {
            Ok(self.record_whole_suite(test_set, traced))
        })
    }

    fn record_whole_suite(
        &mut self,
        test_set: &mut TestSet,
        traced: TracedTest,
    ) -> ControlFlow<()> {
        let TracedTest { test, attempt } = traced;
        let suite = test_set.tests[test].suite;
        match attempt.outcome {
            Outcome::Runaway {
                cause: Runaway::Slow(slowness),
                ..
            } => match slowness {
                Slowness::Computes => return ControlFlow::Break(()),
                Slowness::Lasts => self.slow_suites.push(suite),
            },
            Outcome::Passed | Outcome::NotRun => {
                // Until a member has run by itself, its suite's cost is the best bound on its own.
                for member in test_set.members(suite) {
                    test_set.tests[member].cost = Some(attempt.cost);
                }
                if attempt.has_reached() && test_set.suites[suite].kind == Kind::Libtest {
                    self.reaching_suites.push(suite);
                }
                self.trace.record(test_set, test, &attempt);
            }
            _ => self.trace.failures.push(SuiteFailure { test, attempt }),
        }
        ControlFlow::Continue(())
    }

    /// Runs each test in a process of its own, several at a time.
    fn run_single_tests(
        &mut self,
        test_set: &mut TestSet,
        tests: &[usize],
    ) -> Result<ControlFlow<()>> {
        let mut tasks = Vec::new();
        for &test in tests {
            let is_in_slow_suite = self.slow_suites.contains(&test_set.tests[test].suite);
            let timeout = BaselineTimeout {
                cpu: self.optimise_after,
                total: is_in_slow_suite.then_some(LONGEST_SINGLE_TEST),
            };
            tasks.push(SingleTest::new(test, timeout));
        }
        schedule::run(self.pool, test_set, tasks, |test_set, traced| {
            Ok(self.record_single_test(test_set, traced))
        })
    }

    fn record_single_test(
        &mut self,
        test_set: &mut TestSet,
        traced: TracedTest,
    ) -> ControlFlow<()> {
        let TracedTest { test, attempt } = traced;
        let suite = test_set.tests[test].suite;
        if self.slow_suites.contains(&suite) {
            // The suite's whole run was cut short, so only this sum shows how much it computes.
            let cpu = self.cpu_of_slow_suites.entry(suite).or_default();
            *cpu += attempt.cost.cpu.saturating_sub(PROCESS_START);
            if self.optimise_after.is_some_and(|limit| *cpu > limit) {
                return ControlFlow::Break(());
            }
        }
        match attempt.outcome {
            Outcome::Runaway {
                cause: Runaway::Slow(Slowness::Computes),
                ..
            } => return ControlFlow::Break(()),
            Outcome::NotRun => test_set.learn(&[test], Evidence::DidNotRun),
            Outcome::Passed => self.trace.record(test_set, test, &attempt),
            _ if test_set.is_flaky(test) => self.trace.record(test_set, test, &attempt),
            _ if test_set.is_whole(test) => {
                self.trace.failures.push(SuiteFailure { test, attempt })
            }
            _ => {
                self.inseparable_suites.insert(suite);
            }
        }
        ControlFlow::Continue(())
    }

    /// Makes mutants meet each inseparable suite whole, by dropping the coverage of its members.
    /// A suite whose whole run was cut short has to run to its end first.
    fn finish_inseparable_suites(&mut self, test_set: &mut TestSet) -> Result<ControlFlow<()>> {
        let unfinished = self
            .slow_suites
            .iter()
            .filter(|suite| self.inseparable_suites.contains(suite))
            .map(|&suite| WholeSuite::new(test_set.suites[suite].whole, BaselineTimeout::default()))
            .collect();
        let flow = self.run_whole_suites(test_set, unfinished)?;
        self.trace.coverage.retain(|test| {
            let is_inseparable = self
                .inseparable_suites
                .contains(&test_set.tests[test].suite);
            test_set.is_whole(test) || !is_inseparable
        });
        Ok(flow)
    }
}
