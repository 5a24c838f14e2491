//! Traces one test in a process of its own.

use super::TracedTest;
use crate::model::cost::BaselineTimeout;
use crate::testing::{Attempt, Isolation, Outcome};
use crate::verdict::schedule::control::{Health, Investigation};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Evidence;
use crate::verdict::schedule::{Step, Task, finish};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;

/// A task that traces one test, and finds out why if the test fails.
pub(super) struct SingleTest {
    test: usize,
    timeout: BaselineTimeout,
    phase: Phase,
}

enum Phase {
    /// The test is traced in the sandbox. If the sandbox stops the test, the scheduler runs it
    /// again outside, and this task sees only that second attempt.
    FirstRun,
    /// The first run has failed, and the test now runs alone to show why.
    Investigating {
        investigation: Investigation,
        first_attempt: Box<Attempt>,
    },
    /// The test passes when it is alone, so it is traced alone.
    RunAlone,
}

impl SingleTest {
    pub fn new(test: usize, timeout: BaselineTimeout) -> SingleTest {
        SingleTest {
            test,
            timeout,
            phase: Phase::FirstRun,
        }
    }

    fn run_test(&self, isolation: Isolation) -> Step<TracedTest> {
        Step::Run {
            tests: vec![self.test],
            mode: Mode::Trace,
            isolation,
        }
    }

    fn end_with(&self, attempt: Attempt) -> Step<TracedTest> {
        Step::Done(TracedTest {
            test: self.test,
            attempt,
        })
    }

    fn after_first_run(&mut self, test_set: &mut TestSet, attempt: Attempt) -> Step<TracedTest> {
        let connected_in_sandbox = Event::Connected { is_sandboxed: true };
        if attempt.outcome == Outcome::Passed && attempt.events.contains(&connected_in_sandbox) {
            test_set.learn(&[self.test], Evidence::PassedInSandbox);
        }
        match attempt.outcome {
            Outcome::Passed | Outcome::NotRun => self.end_with(attempt),
            // A test that hangs by itself is waiting for another test. Each run of an
            // investigation would cost the whole time limit again.
            Outcome::Runaway { .. } => self.end_with(attempt),
            Outcome::Failed { .. } | Outcome::Broken(_) => {
                self.phase = Phase::Investigating {
                    investigation: Investigation::new(self.test),
                    first_attempt: Box::new(attempt),
                };
                self.step(test_set, None)
            }
        }
    }
}

impl Task for SingleTest {
    type Output = TracedTest;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<TracedTest> {
        match &mut self.phase {
            Phase::FirstRun => match last {
                None => self.run_test(Isolation::Sandboxed),
                Some(attempt) => self.after_first_run(test_set, attempt),
            },
            Phase::Investigating {
                investigation,
                first_attempt,
            } => {
                let health = finish!(investigation.step(test_set, last));
                if health != Health::Passes {
                    let failure = std::mem::take(first_attempt.as_mut());
                    return self.end_with(failure);
                }
                self.phase = Phase::RunAlone;
                self.step(test_set, None)
            }
            Phase::RunAlone => match last {
                None => self.run_test(Isolation::Alone),
                Some(attempt) => self.end_with(attempt),
            },
        }
    }

    fn timeout(&self) -> Option<BaselineTimeout> {
        Some(self.timeout)
    }
}
