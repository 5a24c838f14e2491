//! Runs the tests with no mutant on, to learn which code each test reaches and which values it
//! sees there.
//!
//! Each suite first runs whole, as cargo would run it. Then each test runs in a process of its own,
//! so that a value which a process computes only once counts for every test that needs the value.
//! A test that passed before its suite first reached a mutant needs no such run.

mod agenda;
pub mod effect;
pub mod facts;
pub mod reach;
mod recheck;
mod single_test;
#[cfg(test)]
mod tests;
mod tracer;
mod whole_suite;
pub mod work;

use crate::model::cost::Allowance;
use crate::model::verdict::TestName;
use crate::testing::Attempt;
use crate::verdict::schedule::control::Health;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::{self, Pool};
use agenda::Agenda;
use anyhow::Result;
use facts::Coverage;
use recheck::Recheck;
use std::ops::{ControlFlow, Range};
use std::time::Duration;
use tracer::Tracer;

/// The CPU time that starting a test process takes, which no optimisation would save.
const PROCESS_START: Duration = Duration::from_millis(5);

/// What the tests do with no mutant on.
#[derive(Default)]
pub struct Trace {
    pub coverage: Coverage,
    /// The suites that fail when no other suite has run before them.
    pub failures: Vec<SuiteFailure>,
    /// The first test whose process never connected to mutest. It may have reached any mutant.
    pub silent_test: Option<TestName>,
    agenda: Agenda,
}

/// A suite that fails with no mutant on.
pub struct SuiteFailure {
    /// The suite's whole test.
    pub test: usize,
    /// The last run of the suite.
    pub attempt: Attempt,
}

/// How [`Trace::advance`] ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum TraceOutcome {
    Complete,
    /// The trace has used up its allowance, and has tests left.
    Paused,
}

/// The output of a task of the trace: its test, and the attempt that counts for that test.
struct TracedTest {
    test: usize,
    attempt: Attempt,
}

impl Trace {
    /// Adds these suites of the test set to those that are to be traced.
    pub fn add(&mut self, test_set: &TestSet, suites: Range<usize>) {
        self.agenda.add(test_set, suites);
    }

    /// Traces the tests that are left, as far as the allowance goes.
    pub fn advance(
        &mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        allowance: Allowance,
    ) -> Result<TraceOutcome> {
        Tracer::new(self, pool, allowance).run(test_set)
    }

    /// Whether the last call of [`Trace::advance`] has stopped a test for computing too long.
    pub fn has_stopped_test(&self) -> bool {
        !self.agenda.stopped.is_empty()
    }

    /// The least processor time that the tests take, as far as they are traced.
    pub fn cost_of_tests(&self, test_set: &TestSet) -> Duration {
        let tests = self.agenda.done.iter();
        let costs = tests.map(|&test| work::computing_time(test_set, test));
        self.agenda.cpu_of_whole_runs.max(costs.sum())
    }

    /// Whether the tests that are traced pass in the pool's build too, so that the trace can go on
    /// there. These runs also give the tests their costs in that build.
    pub fn holds_in(&self, pool: Pool<'_>, test_set: &mut TestSet) -> Result<bool> {
        let passed_whole = self.agenda.reaching_suites.iter();
        let mut tests: Vec<usize> = passed_whole
            .map(|&suite| test_set.suites[suite].whole)
            .collect();
        tests.extend(&self.agenda.done);
        tests.retain(|&test| !test_set.is_flaky(test));

        let controls = tests.iter().map(|&test| Recheck::new(test));
        let flow = schedule::run(pool, test_set, controls, |_, health| match health {
            Health::Passes | Health::Flaky => Ok(ControlFlow::Continue(())),
            Health::Fails => Ok(ControlFlow::Break(())),
        })?;
        Ok(flow.is_continue())
    }

    /// Stores the cost and the coverage of one traced run of a test.
    pub fn record(&mut self, test_set: &mut TestSet, test: usize, attempt: &Attempt) {
        test_set.measure(test, attempt.cost);
        self.coverage.add(test, &attempt.events);
        if attempt.is_silent && self.silent_test.is_none() {
            self.silent_test = Some(test_set.tests[test].name.clone());
        }
    }
}
