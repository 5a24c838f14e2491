//! Takes tests that have failed once with a mutant on through the rest of the rule in `kill`: they
//! must pass their controls, and then fail again with no other job there to disturb them.
//!
//! ```text
//! Start -> Control -> Repeat -> confirmed
//!             |         ^ |
//!             v         | v
//!        Investigation -' Recheck -> LastRepeat -> confirmed or dismissed
//! ```

#[cfg(test)]
mod tests;

use crate::testing::{Attempt, Isolation, Outcome};
use crate::verdict::kill::{self, Misses, MutatedRun, Witness};
use crate::verdict::schedule::control::{Control, Health, Investigation};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::{Evidence, Trust};
use crate::verdict::schedule::{Step, Task, finish};
use mutest_protocol::instructions::Mode;

/// The number of controls for a test whose failure did not repeat.
const RECHECK_CONTROLS: u32 = 2 * kill::FIRST_CONTROLS;

/// A task that decides whether a failure was the mutant's doing.
pub struct Confirmation {
    /// One test, or a batch that fails only together. That happens when the mutant breaks what one
    /// test leaves for another.
    tests: Vec<usize>,
    /// The mode that turns the mutant on.
    mode: Mode,
    phase: Phase,
    misses: Misses,
}

/// Whether a busy machine could have caused a failure, by making a test miss a time bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    MayExplain,
    RuledOut,
}

/// The result of a confirmation.
pub enum Ruling {
    /// The tests kill the mutant. This is the attempt in which they failed again.
    Confirmed(Attempt),
    /// The failure was not the mutant's doing.
    Dismissed,
    /// The tests no longer run the mutant, so the failure can be neither confirmed nor dismissed.
    Missed,
    /// Nothing can be said of the mutant, for this reason.
    Broken(String),
}

enum Phase {
    Start(Load),
    /// The tests run with no mutant on.
    Control(Control),
    /// The control has failed, so the test runs alone to show why.
    Investigation(Investigation),
    /// The tests run with the mutant on again.
    Repeat,
    /// The repeat detected nothing, so the test gets more controls.
    Recheck {
        control: Control,
        has_repeat_passed: bool,
    },
    /// The test runs with the mutant on for the third and last time.
    LastRepeat,
}

/// What follows a phase.
enum Next {
    Phase(Phase),
    Ruling(Ruling),
}

/// What the rule for a kill needs to know of these tests. Of a batch it knows nothing, since tests
/// that are each steady may not be so together.
pub fn witness(test_set: &TestSet, tests: &[usize], load: Load) -> Witness {
    let &[test] = tests else {
        return Witness::default();
    };
    let trust = test_set.tests[test].trust;
    Witness {
        is_proven: matches!(trust, Trust::Trusted(_)),
        is_sandboxed: trust.isolation() == Isolation::Sandboxed,
        is_load_ruled_out: load == Load::RuledOut,
        ..Witness::default()
    }
}

impl Task for Confirmation {
    type Output = Ruling;

    fn step(&mut self, test_set: &mut TestSet, mut last: Option<Attempt>) -> Step<Ruling> {
        loop {
            if self.tests.iter().any(|&test| test_set.is_flaky(test)) {
                return Step::Done(Ruling::Dismissed);
            }
            let next = match (&mut self.phase, last.take()) {
                (&mut Phase::Start(load), _) => self.start(test_set, load),
                (Phase::Control(control), last) => {
                    let health = finish!(control.step(test_set, last));
                    self.after_control(test_set, health)
                }
                (Phase::Investigation(investigation), last) => {
                    let health = finish!(investigation.step(test_set, last));
                    self.after_investigation(test_set, health)
                }
                (
                    Phase::Recheck {
                        control,
                        has_repeat_passed,
                    },
                    last,
                ) => {
                    let health = finish!(control.step(test_set, last));
                    if health != Health::Passes {
                        self.blame_test(test_set);
                    } else if *has_repeat_passed {
                        // The test is steady, so another job may have caused the first failure.
                        test_set.learn(&self.tests, Evidence::MayCollide);
                    }
                    Next::Phase(Phase::LastRepeat)
                }
                (Phase::Repeat | Phase::LastRepeat, None) => return self.ask_for_repeat(test_set),
                // Another job may have left something behind, which only a new control would show.
                (Phase::Repeat | Phase::LastRepeat, Some(attempt)) if attempt.is_void => {
                    Next::Phase(Phase::Start(Load::MayExplain))
                }
                (Phase::Repeat | Phase::LastRepeat, Some(attempt))
                    if MutatedRun::of(&attempt).is_miss() =>
                {
                    return self.after_miss(test_set, &attempt);
                }
                (Phase::Repeat, Some(attempt)) => self.after_repeat(attempt),
                (Phase::LastRepeat, Some(attempt)) => self.after_last_repeat(test_set, attempt),
            };
            match next {
                Next::Phase(phase) => self.phase = phase,
                Next::Ruling(ruling) => return Step::Done(ruling),
            }
        }
    }
}

impl Confirmation {
    pub fn new(tests: Vec<usize>, mode: Mode, load: Load) -> Confirmation {
        Confirmation {
            tests,
            mode,
            phase: Phase::Start(load),
            misses: Misses::default(),
        }
    }

    pub fn tests(&self) -> &[usize] {
        &self.tests
    }

    /// A batch gets one series of controls and one repeat. It is neither investigated nor rechecked.
    fn is_batch(&self) -> bool {
        self.tests.len() > 1
    }

    fn start(&self, test_set: &TestSet, load: Load) -> Next {
        match witness(test_set, &self.tests, load).controls() {
            0 => Next::Phase(Phase::Repeat),
            kill::FIRST_CONTROLS if !self.is_batch() => {
                Next::Phase(Phase::Control(Control::first(self.tests[0])))
            }
            controls => Next::Phase(Phase::Control(Control::new(&self.tests, controls))),
        }
    }

    fn after_control(&self, test_set: &mut TestSet, health: Health) -> Next {
        let test = self.tests[0];
        if health == Health::Passes {
            return Next::Phase(Phase::Repeat);
        }
        if self.is_batch() {
            return Next::Ruling(Ruling::Dismissed);
        }
        // Where other jobs may be to blame, running the test alone will show that.
        if health == Health::Flaky && !test_set.may_fail_in_company(test) {
            test_set.learn(&self.tests, Evidence::Unsteady);
            return Next::Ruling(Ruling::Dismissed);
        }
        Next::Phase(Phase::Investigation(Investigation::new(test)))
    }

    /// The investigation has marked a flaky test as such, which dismisses the failure.
    fn after_investigation(&self, test_set: &TestSet, health: Health) -> Next {
        if health != Health::Fails {
            return Next::Phase(Phase::Repeat);
        }
        let name = &test_set.tests[self.tests[0]].name;
        Next::Ruling(Ruling::Broken(format!(
            "`{name}` now fails with no mutant on; something outside the project has changed"
        )))
    }

    fn ask_for_repeat(&self, test_set: &mut TestSet) -> Step<Ruling> {
        test_set.learn(&self.tests, Evidence::Steady);
        Step::Run {
            tests: self.tests.clone(),
            mode: self.mode.clone(),
            isolation: test_set.undisturbed_isolation(&self.tests),
        }
    }

    fn after_miss(&mut self, test_set: &mut TestSet, attempt: &Attempt) -> Step<Ruling> {
        let run = MutatedRun::of(attempt);
        if self.misses.should_retry(run, attempt.cost.wall) {
            self.ask_for_repeat(test_set)
        } else {
            Step::Done(Ruling::Missed)
        }
    }

    fn after_repeat(&self, attempt: Attempt) -> Next {
        if MutatedRun::of(&attempt).is_detection() {
            return Next::Ruling(Ruling::Confirmed(attempt));
        }
        if self.is_batch() {
            return Next::Ruling(Ruling::Dismissed);
        }
        Next::Phase(Phase::Recheck {
            control: Control::new(&self.tests, RECHECK_CONTROLS),
            has_repeat_passed: attempt.outcome == Outcome::Passed,
        })
    }

    /// The test has failed its recheck. It is flaky, unless other jobs may be to blame.
    fn blame_test(&self, test_set: &mut TestSet) {
        let has_company = test_set.isolation(&self.tests) < Isolation::Alone;
        let evidence = if has_company && test_set.may_fail_in_company(self.tests[0]) {
            Evidence::NeedsIdleMachine
        } else {
            Evidence::Unsteady
        };
        test_set.learn(&self.tests, evidence);
    }

    fn after_last_repeat(&self, test_set: &TestSet, attempt: Attempt) -> Next {
        if MutatedRun::of(&attempt).is_detection() {
            return Next::Ruling(Ruling::Confirmed(attempt));
        }
        let name = &test_set.tests[self.tests[0]].name;
        Next::Ruling(match attempt.outcome {
            Outcome::Passed => Ruling::Dismissed,
            Outcome::Broken(reason) => Ruling::Broken(format!("`{name}`: {reason}")),
            Outcome::NotRun => Ruling::Broken(format!("`{name}` did not in fact run")),
            Outcome::Failed { .. } | Outcome::Runaway { .. } => {
                Ruling::Broken(format!("`{name}` failed without running the mutant"))
            }
        })
    }
}
