//! Checks that a test which was traced in one build passes in another.

use crate::testing::{Attempt, Isolation, Outcome};
use crate::verdict::schedule::control::{Health, Investigation};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::{Step, Task};
use mutest_protocol::instructions::Mode;

/// A task that runs one test with no mutant on, and finds out why if the test fails.
pub(super) struct Recheck {
    test: usize,
    investigation: Option<Investigation>,
}

impl Recheck {
    pub fn new(test: usize) -> Recheck {
        Recheck {
            test,
            investigation: None,
        }
    }

    /// A whole suite runs alone, as it does in the trace.
    fn isolation(&self, test_set: &TestSet) -> Isolation {
        if test_set.is_whole(self.test) {
            Isolation::Alone
        } else {
            test_set.isolation(&[self.test])
        }
    }
}

impl Task for Recheck {
    type Output = Health;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Health> {
        if let Some(investigation) = &mut self.investigation {
            return investigation.step(test_set, last);
        }
        match last.map(|attempt| attempt.outcome) {
            None => Step::Run {
                tests: vec![self.test],
                mode: Mode::Unmutated,
                isolation: self.isolation(test_set),
            },
            Some(Outcome::Passed | Outcome::NotRun) => Step::Done(Health::Passes),
            Some(_) => {
                self.investigation = Some(Investigation::new(self.test));
                self.step(test_set, None)
            }
        }
    }
}
