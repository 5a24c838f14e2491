//! Runs the tests with no mutant on, to learn what each reaches and sees: each suite as cargo
//! would, then each test by itself, so that a value which is computed once counts for every test
//! that needs it.

mod baseline;
pub mod effect;
pub mod facts;
pub mod reach;

use crate::model::cost::{BaselineTimeout, Runaway, Slowness};
use crate::model::mutant::Mutant;
use crate::model::verdict::TestName;
use crate::testing::suite::Kind;
use crate::testing::{Attempt, Outcome};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Evidence;
use crate::verdict::schedule::{self, Pool};
use anyhow::Result;
use baseline::{Single, Together};
use facts::Coverage;
use std::collections::{BTreeSet, HashMap};
use std::ops::{ControlFlow, Range};
use std::time::Duration;

/// A suite that takes longer is not run whole before its tests are run one by one.
const SLOW_SUITE: Duration = Duration::from_millis(500);
/// A test of such a suite that takes longer by itself may be waiting for another, so it runs with them.
const LONGEST_ALONE: Duration = Duration::from_secs(60);
/// Of a test process, what no optimisation would save.
const START: Duration = Duration::from_millis(5);
/// A survivor meets all its tests, while most other mutants die by a quick one.
const MUTANTS_FOR_A_SURVIVOR: u32 = 12;

#[derive(Default)]
pub struct Trace {
    pub coverage: Coverage,
    /// The suites that fail when they run by themselves, each as its whole test and its last attempt.
    pub failures: Vec<SuiteFailure>,
    /// A test whose process never greeted us, so that it may have reached anything.
    pub silent_test: Option<TestName>,
}

/// A suite that fails with no mutant on.
pub struct SuiteFailure {
    /// The test that stands for the whole suite.
    pub test: usize,
    pub attempt: Attempt,
}

/// How [`Trace::extend`] ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum TraceOutcome {
    Complete,
    /// The trace stopped early, because an optimised build will save time.
    WorthOptimising,
}

impl Trace {
    /// Adds these suites of the test_set. It stops once one has computed for longer than `optimise_after`.
    pub fn extend(
        &mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        suites: Range<usize>,
        optimise_after: Option<Duration>,
    ) -> Result<TraceOutcome> {
        // Rustdoc runs these side by side too.
        let (doctests, others): (Vec<usize>, _) =
            suites.partition(|&suite| matches!(test_set.suites[suite].kind, Kind::Doctest { .. }));
        let mut singles: Vec<usize> = doctests
            .iter()
            .map(|&suite| test_set.suites[suite].whole)
            .collect();
        let timeout = BaselineTimeout {
            cpu: optimise_after,
            total: None,
        };
        let may_split = |suite: &usize| {
            test_set.suites[*suite].kind == Kind::Libtest && !test_set.suites[*suite].is_in_order
        };
        let wholes = others.iter().map(|suite| {
            (
                *suite,
                BaselineTimeout {
                    total: may_split(suite).then_some(SLOW_SUITE),
                    ..timeout
                },
            )
        });
        let Some((reaching, cut_short)) = self.together(pool, test_set, wholes.collect())? else {
            return Ok(TraceOutcome::WorthOptimising);
        };
        singles.extend(
            reaching
                .iter()
                .chain(&cut_short)
                .flat_map(|&suite| test_set.members(suite)),
        );

        let (mut inseparable, mut spent) = (BTreeSet::new(), HashMap::<usize, Duration>::new());
        let total = |test: usize| {
            cut_short
                .contains(&test_set.tests[test].suite)
                .then_some(LONGEST_ALONE)
        };
        let tasks = Vec::from_iter(singles.into_iter().map(|test| {
            Single::new(
                test,
                BaselineTimeout {
                    total: total(test),
                    ..timeout
                },
            )
        }));
        let flow = schedule::run(pool, test_set, tasks, |test_set, (test, attempt)| {
            let suite = test_set.tests[test].suite;
            let spent = spent.entry(suite).or_default();
            *spent += attempt.cost.cpu.saturating_sub(START);
            let is_slow =
                optimise_after.is_some_and(|most| cut_short.contains(&suite) && *spent > most);
            if is_slow
                || matches!(
                    attempt.outcome,
                    Outcome::Runaway {
                        cause: Runaway::Slow(Slowness::Computes),
                        ..
                    }
                )
            {
                return Ok(ControlFlow::Break(()));
            }
            match attempt.outcome {
                Outcome::NotRun => test_set.learn(&[test], Evidence::DidNotRun),
                _ if attempt.outcome == Outcome::Passed || test_set.is_flaky(test) => {
                    self.record(test_set, test, &attempt)
                }
                _ if test_set.is_whole(test) => self.failures.push(SuiteFailure { test, attempt }),
                _ => drop(inseparable.insert(suite)),
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if flow.is_break() {
            return Ok(TraceOutcome::WorthOptimising);
        }
        // Where one test passes only with the others, mutants meet them all together.
        let unfinished = cut_short.iter().filter(|suite| inseparable.contains(suite));
        self.together(
            pool,
            test_set,
            unfinished
                .map(|&suite| (suite, BaselineTimeout::default()))
                .collect(),
        )?;
        self.coverage.retain(|test| {
            test_set.is_whole(test) || !inseparable.contains(&test_set.tests[test].suite)
        });
        Ok(TraceOutcome::Complete)
    }

    /// Runs each suite whole. Returns those whose tests are to be traced one by one: the ones that
    /// passed, and the slow ones that it cut short.
    fn together(
        &mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        suites: Vec<(usize, BaselineTimeout)>,
    ) -> Result<Option<(Vec<usize>, Vec<usize>)>> {
        let (mut reaching, mut cut_short) = (Vec::new(), Vec::new());
        let tasks = Vec::from_iter(
            suites
                .into_iter()
                .map(|(suite, timeout)| Together::new(test_set.suites[suite].whole, timeout)),
        );
        let flow = schedule::run(
            Pool { jobs: 1, ..pool },
            test_set,
            tasks,
            |test_set, (whole, attempt)| {
                let suite = test_set.tests[whole].suite;
                match attempt.outcome {
                    Outcome::Runaway {
                        cause: Runaway::Slow(Slowness::Computes),
                        ..
                    } => {
                        return Ok(ControlFlow::Break(()));
                    }
                    Outcome::Runaway {
                        cause: Runaway::Slow(Slowness::Lasts),
                        ..
                    } => cut_short.push(suite),
                    Outcome::Passed | Outcome::NotRun => {
                        test_set
                            .members(suite)
                            .into_iter()
                            .for_each(|test| test_set.tests[test].cost = Some(attempt.cost));
                        reaching.extend(
                            (attempt.has_reached() && test_set.suites[suite].kind == Kind::Libtest)
                                .then_some(suite),
                        );
                        self.record(test_set, whole, &attempt);
                    }
                    _ => self.failures.push(SuiteFailure {
                        test: whole,
                        attempt,
                    }),
                }
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok(flow.is_continue().then_some((reaching, cut_short)))
    }

    /// The processor time that trying these mutants may take, beyond starting processes.
    pub fn estimate_cpu_time(&self, test_set: &TestSet, mutants: &[&Mutant]) -> Duration {
        let tests = mutants.iter().flat_map(|&mutant| {
            reach::candidates(&self.coverage, test_set, mutant)
                .into_iter()
                .filter(|it| it.may_kill(test_set, mutant))
        });
        let costs = tests.filter_map(|it| test_set.tests[it.test].cost);
        costs
            .map(|cost| cost.cpu.saturating_sub(START))
            .sum::<Duration>()
            / MUTANTS_FOR_A_SURVIVOR
    }

    pub fn record(&mut self, test_set: &mut TestSet, test: usize, attempt: &Attempt) {
        test_set.measure(test, attempt.cost);
        self.coverage.add(test, &attempt.events);
        if attempt.is_silent {
            self.silent_test
                .get_or_insert_with(|| test_set.tests[test].name.clone());
        }
    }
}
