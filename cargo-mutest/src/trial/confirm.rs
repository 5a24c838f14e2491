//! Tests have failed once with a mutant on. They kill it if they pass without it, and then fail
//! again with nothing to disturb them.

use crate::exec::{Attempt, Isolation, Outcome};
use crate::schedule::control::{Control, Health, Investigation};
use crate::schedule::roster::Roster;
use crate::schedule::trust::{Evidence, Trust};
use crate::schedule::{Step, Task, finish};
use mutest_protocol::orders::Mode;

/// The most unmutated runs before the first kill of a test that is not sandboxed.
const FIRST_CONTROLS: u32 = 12;

pub enum Ruling {
    Confirmed(Attempt),
    Dismissed,
    /// Nothing can be said of the mutant, for this reason.
    Broken(String),
}

pub struct Confirmation {
    /// One test, or a batch that fails only together, as when the mutant breaks what one leaves for another.
    tests: Vec<usize>,
    mode: Mode,
    phase: Phase,
}

enum Phase {
    /// Whether a busy machine cannot explain the first failure.
    Start(bool),
    Control(Control),
    /// The control has failed.
    Investigating(Investigation),
    Repeat,
    /// The repeat was no detection. It passed, or not.
    Recheck(Control, bool),
    LastRepeat,
}

impl Confirmation {
    pub fn new(tests: Vec<usize>, mode: Mode, is_untimed: bool) -> Confirmation {
        Confirmation { tests, mode, phase: Phase::Start(is_untimed) }
    }

    fn enter(&mut self, roster: &mut Roster, phase: Phase) -> Step<Ruling> {
        self.phase = phase;
        self.step(roster, None)
    }
}

impl Task for Confirmation {
    type Output = Ruling;

    fn step(&mut self, roster: &mut Roster, last: Option<Attempt>) -> Step<Ruling> {
        let (tests, first) = (&self.tests, self.tests[0]);
        if tests.iter().any(|&test| roster.is_flaky(test)) {
            return Step::Done(Ruling::Dismissed);
        }
        let (is_batch, name) = (tests.len() > 1, roster.tests[first].name.clone());
        let next = match (&mut self.phase, last) {
            (Phase::Start(is_untimed), _) => match roster.tests[first].trust {
                _ if is_batch => Phase::Control(Control::new(tests, FIRST_CONTROLS)),
                Trust::Trusted(Isolation::Sandboxed) if *is_untimed => Phase::Repeat,
                Trust::Unproven(Isolation::Shared | Isolation::Alone) => {
                    Phase::Control(Control::new(tests, FIRST_CONTROLS))
                }
                _ => Phase::Control(Control::new(tests, 1)),
            },
            (Phase::Control(control), last) => match finish!(control.step(roster, last)) {
                Health::Passes => Phase::Repeat,
                _ if is_batch => return Step::Done(Ruling::Dismissed),
                Health::Flaky if !roster.waits(first) => {
                    roster.learn(tests, Evidence::Unsteady);
                    return Step::Done(Ruling::Dismissed);
                }
                _ => Phase::Investigating(Investigation::new(first)),
            },
            (Phase::Investigating(investigation), last) => match finish!(investigation.step(roster, last)) {
                Health::Fails => {
                    let reason =
                        format!("`{name}` now fails with no mutant on; something outside the project has changed");
                    return Step::Done(Ruling::Broken(reason));
                }
                _ => Phase::Repeat,
            },
            (Phase::Recheck(control, has_passed), last) => {
                match finish!(control.step(roster, last)) {
                    Health::Passes if *has_passed => roster.learn(tests, Evidence::MayCollide),
                    Health::Passes => {}
                    _ if roster.waits(first) && roster.isolation(tests) < Isolation::Alone => {
                        roster.learn(tests, Evidence::NeedsQuiet)
                    }
                    _ => roster.learn(tests, Evidence::Unsteady),
                }
                Phase::LastRepeat
            }
            (Phase::Repeat | Phase::LastRepeat, None) => {
                roster.learn(tests, Evidence::Steady);
                return Step::Run(tests.clone(), self.mode.clone(), roster.undisturbed(tests));
            }
            (_, Some(attempt)) if attempt.is_detection() => return Step::Done(Ruling::Confirmed(attempt)),
            (_, Some(_)) if is_batch => return Step::Done(Ruling::Dismissed),
            (Phase::Repeat, Some(attempt)) => {
                Phase::Recheck(Control::new(tests, 24), attempt.outcome == Outcome::Passed)
            }
            (Phase::LastRepeat, Some(attempt)) => {
                return Step::Done(match attempt.outcome {
                    Outcome::Passed => Ruling::Dismissed,
                    Outcome::Broken(reason) => Ruling::Broken(format!("`{name}`: {reason}")),
                    Outcome::NotRun => Ruling::Broken(format!("`{name}` did not in fact run")),
                    _ => Ruling::Broken(format!("`{name}` failed without running the mutant")),
                });
            }
        };
        self.enter(roster, next)
    }
}
