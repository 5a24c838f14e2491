//! Orders the runs of a trace: first whole suites, then single tests.

use super::agenda::StoppedTest;
use super::single_test::SingleTest;
use super::whole_suite::WholeSuite;
use super::{PROCESS_START, SuiteFailure, Trace, TraceOutcome, TracedTest};
use crate::model::cost::{Allowance, BaselineTimeout, Runaway, Slowness};
use crate::model::verdict::TestName;
use crate::testing::suite::Kind;
use crate::testing::{Attempt, Outcome};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Evidence;
use crate::verdict::schedule::{self, Pool, Step, Task, finish};
use anyhow::Result;
use mutest_protocol::event::Event;
use std::cell::Cell;
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Duration;

/// The whole run of a suite is cut short after this time, so that slow tests are traced only once.
const SLOW_SUITE: Duration = Duration::from_millis(500);
/// A test of such a suite that takes longer than this by itself may be waiting for another test.
const LONGEST_SINGLE_TEST: Duration = Duration::from_secs(60);

/// The state of one call of [`Trace::advance`].
pub struct Tracer<'a> {
    trace: &'a mut Trace,
    pool: Pool<'a>,
    allowance: Allowance,
    /// The processor time that the tests have used in this call.
    used: Duration,
}

impl<'a> Tracer<'a> {
    pub fn new(trace: &'a mut Trace, pool: Pool<'a>, allowance: Allowance) -> Self {
        trace.agenda.stopped.clear();
        Tracer {
            trace,
            pool,
            allowance,
            used: Duration::ZERO,
        }
    }

    pub fn run(mut self, test_set: &mut TestSet) -> Result<TraceOutcome> {
        self.run_whole_suites(test_set)?;
        self.run_single_tests(test_set)?;
        if self.trace.agenda.tests_left() > 0 {
            return Ok(TraceOutcome::Paused);
        }
        self.finish_inseparable_suites(test_set)?;
        Ok(TraceOutcome::Complete)
    }

    fn should_pause(&self) -> bool {
        let is_used_up = self.allowance.in_total.is_some_and(|most| self.used > most);
        is_used_up || self.trace.has_stopped_test()
    }

    /// Runs the suites one after another, as cargo does.
    fn run_whole_suites(&mut self, test_set: &mut TestSet) -> Result<()> {
        while !self.should_pause()
            && let Some(suite) = self.trace.agenda.whole_suites.pop_first()
        {
            let entry = &test_set.suites[suite];
            // Only a suite whose tests can run singly is cut short.
            let may_split = entry.kind == Kind::Libtest && !entry.is_in_order;
            let timeout = BaselineTimeout {
                cpu: self.allowance.for_one_process,
                total: may_split.then_some(SLOW_SUITE),
            };
            self.run_whole_suite(test_set, suite, timeout)?;
        }
        Ok(())
    }

    fn run_whole_suite(
        &mut self,
        test_set: &mut TestSet,
        suite: usize,
        timeout: BaselineTimeout,
    ) -> Result<()> {
        let pool = Pool {
            jobs: 1,
            ..self.pool
        };
        let task = WholeSuite::new(test_set.suites[suite].whole, timeout);
        let _never_broken = schedule::run(pool, test_set, [task], |test_set, traced| {
            self.record_whole_suite(test_set, traced);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(())
    }

    fn record_whole_suite(&mut self, test_set: &mut TestSet, traced: TracedTest) {
        let TracedTest { test, attempt } = traced;
        let suite = test_set.tests[test].suite;
        let agenda = &mut self.trace.agenda;
        agenda.cpu_of_whole_runs += attempt.cost.cpu.saturating_sub(PROCESS_START);
        let members = Members::of(test_set, suite, &attempt);
        match attempt.outcome {
            Outcome::Runaway {
                cause: Runaway::Slow(Slowness::Computes),
                ..
            } => {
                agenda.whole_suites.insert(suite);
                agenda.stopped.push(stopped(test, &attempt));
            }
            Outcome::Runaway {
                cause: Runaway::Slow(Slowness::Lasts),
                ..
            } => {
                agenda.slow_suites.insert(suite);
                agenda.single_tests.extend(members.may_reach);
                agenda.done.extend(members.reach_nothing);
            }
            Outcome::Passed | Outcome::NotRun => {
                // Until a member has run by itself, its suite's cost is the best bound on its own.
                for member in test_set.members(suite) {
                    test_set.tests[member].cost = Some(attempt.cost);
                }
                let is_separable = !agenda.inseparable_suites.contains(&suite)
                    && test_set.suites[suite].kind == Kind::Libtest;
                if attempt.has_reached() && is_separable {
                    agenda.reaching_suites.push(suite);
                    agenda.single_tests.extend(members.may_reach);
                } else {
                    agenda.done.push(test);
                    self.used += attempt.cost.cpu;
                }
                self.trace.record(test_set, test, &attempt);
            }
            _ => self.trace.failures.push(SuiteFailure { test, attempt }),
        }
    }

    /// Runs each test in a process of its own, several at a time.
    fn run_single_tests(&mut self, test_set: &mut TestSet) -> Result<()> {
        let is_paused = Cell::new(self.should_pause());
        let agenda = &self.trace.agenda;
        let mut tasks = Vec::new();
        for &test in &agenda.single_tests {
            let is_in_slow_suite = agenda.slow_suites.contains(&test_set.tests[test].suite);
            let timeout = BaselineTimeout {
                cpu: self.allowance.for_one_process,
                total: is_in_slow_suite.then_some(LONGEST_SINGLE_TEST),
            };
            tasks.push(UnlessPaused {
                task: SingleTest::new(test, timeout),
                is_paused: &is_paused,
            });
        }
        let _never_broken = schedule::run(self.pool, test_set, tasks, |test_set, traced| {
            if let Some(traced) = traced {
                self.record_single_test(test_set, traced);
                is_paused.set(self.should_pause());
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(())
    }

    fn record_single_test(&mut self, test_set: &mut TestSet, traced: TracedTest) {
        let TracedTest { test, attempt } = traced;
        let agenda = &mut self.trace.agenda;
        self.used += attempt.cost.cpu.saturating_sub(PROCESS_START);
        if let Outcome::Runaway { cause, .. } = attempt.outcome
            && cause == Runaway::Slow(Slowness::Computes)
        {
            agenda.stopped.push(stopped(test, &attempt));
            return;
        }

        agenda.single_tests.remove(&test);
        match attempt.outcome {
            Outcome::NotRun => test_set.learn(&[test], Evidence::DidNotRun),
            Outcome::Passed => {
                agenda.done.push(test);
                self.trace.record(test_set, test, &attempt);
            }
            _ if test_set.is_flaky(test) => self.trace.record(test_set, test, &attempt),
            _ if test_set.is_whole(test) => {
                self.trace.failures.push(SuiteFailure { test, attempt })
            }
            _ => {
                agenda.inseparable_suites.insert(test_set.tests[test].suite);
            }
        }
    }

    /// Makes mutants meet each inseparable suite whole, by dropping the coverage of its members.
    /// A suite whose whole run was cut short has to run to its end first.
    fn finish_inseparable_suites(&mut self, test_set: &mut TestSet) -> Result<()> {
        let inseparable_suites = self.trace.agenda.inseparable_suites.clone();
        for &suite in &inseparable_suites {
            if self.trace.agenda.slow_suites.remove(&suite) {
                self.run_whole_suite(test_set, suite, BaselineTimeout::default())?;
            }
        }
        self.trace.coverage.retain(|test| {
            let is_inseparable = inseparable_suites.contains(&test_set.tests[test].suite);
            test_set.is_whole(test) || !is_inseparable
        });
        Ok(())
    }
}

/// The members of a suite, as a run of the whole suite divides them.
struct Members {
    /// These had passed before the run first reached a mutant, so they need no trace of their own.
    /// If the mutants are those of a few lines, that is true of many.
    reach_nothing: Vec<usize>,
    may_reach: Vec<usize>,
}

impl Members {
    fn of(test_set: &TestSet, suite: usize, whole_run: &Attempt) -> Members {
        let passed: HashSet<&TestName> = whole_run.passed_before_reach.iter().collect();
        let has_passed = |member: &usize| {
            let filter = test_set.tests[*member].filter.as_ref();
            filter.is_some_and(|filter| passed.contains(filter))
        };
        let (reach_nothing, may_reach) = test_set.members(suite).into_iter().partition(has_passed);
        Members {
            reach_nothing,
            may_reach,
        }
    }
}

fn stopped(test: usize, attempt: &Attempt) -> StoppedTest {
    let mut reached = HashSet::new();
    for event in &attempt.events {
        if let Event::Reached(site) = event {
            reached.insert(*site);
        }
    }
    StoppedTest {
        test,
        cpu: attempt.cost.cpu,
        reached,
    }
}

/// A task that does not start once the trace has paused. If it has started, it runs to its end.
struct UnlessPaused<'a> {
    task: SingleTest,
    is_paused: &'a Cell<bool>,
}

impl Task for UnlessPaused<'_> {
    type Output = Option<TracedTest>;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Self::Output> {
        if last.is_none() && self.is_paused.get() {
            return Step::Done(None);
        }
        Step::Done(Some(finish!(self.task.step(test_set, last))))
    }

    fn timeout(&self) -> Option<BaselineTimeout> {
        self.task.timeout()
    }
}
