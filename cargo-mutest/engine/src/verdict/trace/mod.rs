//! Runs the tests with no mutant on, to learn which code each test reaches and which values it
//! sees there.
//!
//! Each suite first runs whole, as cargo would run it. Then each test runs in a process of its own,
//! so that a value which a process computes only once counts for every test that needs the value.

pub mod effect;
pub mod facts;
pub mod reach;
mod single_test;
mod tracer;
mod whole_suite;

use crate::model::mutant::Mutant;
use crate::model::verdict::TestName;
use crate::testing::Attempt;
use crate::verdict::schedule::Pool;
use crate::verdict::schedule::test_set::TestSet;
use anyhow::Result;
use facts::Coverage;
use std::ops::Range;
use std::time::Duration;
use tracer::Tracer;

/// The CPU time that starting a test process takes, which no optimisation would save.
const PROCESS_START: Duration = Duration::from_millis(5);
/// About one mutant in this many is assumed to survive.
const MUTANTS_PER_SURVIVOR: u32 = 12;

/// What the tests do with no mutant on.
#[derive(Default)]
pub struct Trace {
    pub coverage: Coverage,
    /// The suites that fail when no other suite has run before them.
    pub failures: Vec<SuiteFailure>,
    /// The first test whose process never connected to mutest. It may have reached any mutant.
    pub silent_test: Option<TestName>,
}

/// A suite that fails with no mutant on.
pub struct SuiteFailure {
    /// The suite's whole test.
    pub test: usize,
    /// The last run of the suite.
    pub attempt: Attempt,
}

/// How [`Trace::extend`] ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum TraceOutcome {
    Complete,
    /// The trace stopped early, because the tests are so slow that an optimised build saves time.
    WorthOptimising,
}

/// The output of a task of the trace: its test, and the attempt that counts for that test.
struct TracedTest {
    test: usize,
    attempt: Attempt,
}

impl Trace {
    /// Traces these suites of the test set. It stops early once a suite has used more CPU time
    /// than `optimise_after`.
    pub fn extend(
        &mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        suites: Range<usize>,
        optimise_after: Option<Duration>,
    ) -> Result<TraceOutcome> {
        Tracer::new(self, pool, optimise_after).run(test_set, suites)
    }

    /// Estimates the CPU time that trying these mutants will take, beyond starting processes.
    ///
    /// Only survivors count. A survivor runs all the tests that reach it, while most other mutants
    /// are killed by one quick test.
    pub fn estimate_cpu_time(&self, test_set: &TestSet, mutants: &[&Mutant]) -> Duration {
        let mut if_all_survive = Duration::ZERO;
        for mutant in mutants {
            for candidate in reach::candidates(&self.coverage, test_set, mutant) {
                if candidate.may_kill(test_set, mutant)
                    && let Some(cost) = test_set.tests[candidate.test].cost
                {
                    if_all_survive += cost.cpu.saturating_sub(PROCESS_START);
                }
            }
        }
        if_all_survive / MUTANTS_PER_SURVIVOR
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
