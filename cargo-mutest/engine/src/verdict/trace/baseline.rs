//! The two tasks of a trace. Each gives its test, and the attempt that stands for it.

use crate::model::cost::{BaselineTimeout, Runaway, Slowness};
use crate::testing::suite::Kind;
use crate::testing::{Attempt, Isolation, Outcome, libtest};
use crate::verdict::schedule::control::{Control, Health, Investigation};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Evidence;
use crate::verdict::schedule::{Step, Task, finish};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;

/// Runs a whole suite until it passes. Those of its tests that fail only some of the time are flaky.
pub struct Together {
    whole: usize,
    runs: u32,
    failed_before: Option<Vec<usize>>,
    timeout: BaselineTimeout,
}

impl Together {
    pub fn new(whole: usize, timeout: BaselineTimeout) -> Together {
        Together {
            whole,
            runs: 0,
            failed_before: None,
            timeout,
        }
    }
}

impl Task for Together {
    type Output = (usize, Attempt);

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<(usize, Attempt)> {
        let (whole, suite) = (self.whole, test_set.tests[self.whole].suite);
        let again = Step::Run {
            tests: vec![whole],
            mode: Mode::Trace,
            isolation: Isolation::Alone,
        };
        let Some(mut attempt) = last else {
            return again;
        };
        self.runs += 1;
        if test_set.suites[suite].kind == Kind::MergedDoctests {
            let mut names: Vec<&str> = libtest::results(&attempt.output)
                .map(|(name, _)| name)
                .collect();
            names.sort_unstable();
            names
                .into_iter()
                .for_each(|name| test_set.add_test(suite, name, name));
        }
        let failed = match (
            &attempt.outcome,
            test_set.culprits(&[whole], &attempt.outcome),
        ) {
            (Outcome::Passed | Outcome::NotRun, _) => Vec::new(),
            // Its tests need no trace of their own unless they reach a mutant, so it may as well go on.
            (
                Outcome::Runaway {
                    cause: Runaway::Slow(slowness),
                    ..
                },
                _,
            ) if !attempt.has_reached() => {
                *(if *slowness == Slowness::Lasts {
                    &mut self.timeout.total
                } else {
                    &mut self.timeout.cpu
                }) = None;
                return again;
            }
            (Outcome::Runaway { .. }, _) => return Step::Done((whole, attempt)),
            (_, culprits) if culprits.is_empty() => vec![whole],
            (_, culprits) => culprits,
        };
        let before = self
            .failed_before
            .replace(failed.clone())
            .unwrap_or_else(|| failed.clone());
        let has_changed = |test: &usize| before.contains(test) != failed.contains(test);
        let changed: Vec<usize> = before
            .iter()
            .chain(&failed)
            .copied()
            .filter(has_changed)
            .collect();
        test_set.learn(&changed, Evidence::Unsteady);
        if !failed.is_empty() && failed.iter().all(|&test| test_set.is_flaky(test)) {
            attempt.outcome = Outcome::Passed;
        }
        let is_over = matches!(attempt.outcome, Outcome::Passed | Outcome::NotRun)
            || Control::new(&[whole], 8).is_enough(self.runs, attempt.cost.wall);
        if is_over {
            Step::Done((whole, attempt))
        } else {
            again
        }
    }

    fn timeout(&self) -> Option<BaselineTimeout> {
        Some(self.timeout)
    }
}

/// Traces one test in its own process, and finds out why if it fails there.
pub struct Single {
    test: usize,
    phase: Phase,
    timeout: BaselineTimeout,
}

enum Phase {
    First,
    Investigating(Investigation, Box<Attempt>),
    Alone,
}

impl Single {
    pub fn new(test: usize, timeout: BaselineTimeout) -> Single {
        Single {
            test,
            phase: Phase::First,
            timeout,
        }
    }
}

impl Task for Single {
    type Output = (usize, Attempt);

    fn timeout(&self) -> Option<BaselineTimeout> {
        Some(self.timeout)
    }

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<(usize, Attempt)> {
        let test = self.test;
        match (&mut self.phase, last) {
            (Phase::Investigating(investigation, failure), last) => {
                if finish!(investigation.step(test_set, last)) != Health::Passes {
                    return Step::Done((test, std::mem::take(failure)));
                }
                self.phase = Phase::Alone;
                Step::Run {
                    tests: vec![test],
                    mode: Mode::Trace,
                    isolation: Isolation::Alone,
                }
            }
            (_, None) => Step::Run {
                tests: vec![test],
                mode: Mode::Trace,
                isolation: Isolation::Sandboxed,
            },
            (Phase::Alone, Some(attempt)) => Step::Done((test, attempt)),
            (Phase::First, Some(attempt)) => {
                if attempt
                    .events
                    .contains(&Event::Connected { is_sandboxed: true })
                {
                    test_set.learn(&[test], Evidence::PassedInSandbox);
                }
                // One that hangs alone is waiting for another test, and would cost its time limit again.
                if matches!(
                    attempt.outcome,
                    Outcome::Passed | Outcome::NotRun | Outcome::Runaway { .. }
                ) {
                    return Step::Done((test, attempt));
                }
                self.phase = Phase::Investigating(Investigation::new(test), Box::new(attempt));
                self.step(test_set, None)
            }
        }
    }
}
