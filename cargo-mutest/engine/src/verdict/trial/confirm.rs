//! Tests have failed once with a mutant on. They kill it if they pass without it, and then fail
//! again with nothing to disturb them.

use crate::testing::{Attempt, Isolation, Outcome};
use crate::verdict::schedule::control::{Control, Health, Investigation};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::{Evidence, Trust};
use crate::verdict::schedule::{Step, Task, finish};
use mutest_protocol::instructions::Mode;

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
        Confirmation {
            tests,
            mode,
            phase: Phase::Start(is_untimed),
        }
    }

    fn enter(&mut self, test_set: &mut TestSet, phase: Phase) -> Step<Ruling> {
        self.phase = phase;
        self.step(test_set, None)
    }
}

impl Task for Confirmation {
    type Output = Ruling;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Ruling> {
        let (tests, first) = (&self.tests, self.tests[0]);
        if tests.iter().any(|&test| test_set.is_flaky(test)) {
            return Step::Done(Ruling::Dismissed);
        }
        let (is_batch, name) = (tests.len() > 1, test_set.tests[first].name.clone());
        let next = match (&mut self.phase, last) {
            (Phase::Start(is_untimed), _) => match test_set.tests[first].trust {
                _ if is_batch => Phase::Control(Control::new(tests, FIRST_CONTROLS)),
                Trust::Trusted(Isolation::Sandboxed) if *is_untimed => Phase::Repeat,
                Trust::Unproven(Isolation::Shared | Isolation::Alone) => {
                    Phase::Control(Control::new(tests, FIRST_CONTROLS))
                }
                _ => Phase::Control(Control::new(tests, 1)),
            },
            (Phase::Control(control), last) => match finish!(control.step(test_set, last)) {
                Health::Passes => Phase::Repeat,
                _ if is_batch => return Step::Done(Ruling::Dismissed),
                Health::Flaky if !test_set.waits(first) => {
                    test_set.learn(tests, Evidence::Unsteady);
                    return Step::Done(Ruling::Dismissed);
                }
                _ => Phase::Investigating(Investigation::new(first)),
            },
            (Phase::Investigating(investigation), last) => {
                match finish!(investigation.step(test_set, last)) {
                    Health::Fails => {
                        let reason = format!(
                            "`{name}` now fails with no mutant on; something outside the project has changed"
                        );
                        return Step::Done(Ruling::Broken(reason));
                    }
                    _ => Phase::Repeat,
                }
            }
            (Phase::Recheck(control, has_passed), last) => {
                match finish!(control.step(test_set, last)) {
                    Health::Passes if *has_passed => test_set.learn(tests, Evidence::MayCollide),
                    Health::Passes => {}
                    _ if test_set.waits(first) && test_set.isolation(tests) < Isolation::Alone => {
                        test_set.learn(tests, Evidence::NeedsIdleMachine)
                    }
                    _ => test_set.learn(tests, Evidence::Unsteady),
                }
                Phase::LastRepeat
            }
            (Phase::Repeat | Phase::LastRepeat, None) => {
                test_set.learn(tests, Evidence::Steady);
                return Step::Run {
                    tests: tests.clone(),
                    mode: self.mode.clone(),
                    isolation: test_set.undisturbed_isolation(tests),
                };
            }
            (_, Some(attempt)) if attempt.is_detection() => {
                return Step::Done(Ruling::Confirmed(attempt));
            }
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
        self.enter(test_set, next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Isolation::{Alone, Sandboxed, Shared};
    use crate::verdict::schedule::scripted::{
        Driven, Workload, drive, from_letters, job_kinds, mutant, test_set_with,
    };
    use crate::verdict::schedule::trust::Trust::{Flaky, Trusted, Unproven};

    /// The jobs and the ruling, in one line.
    fn confirm(test_set: &mut TestSet, tests: &[usize], is_untimed: bool, letters: &str) -> String {
        let confirmation = Confirmation::new(tests.to_vec(), mutant(1).mode(), is_untimed);
        let Driven { output, jobs } = drive(test_set, confirmation, from_letters(letters));
        match output {
            Ruling::Confirmed(_) => job_kinds(&jobs) + " confirmed",
            Ruling::Dismissed => job_kinds(&jobs) + " dismissed",
            Ruling::Broken(reason) => job_kinds(&jobs) + " " + &reason,
        }
    }

    /// Of one test, with the trust in it afterwards.
    fn of_one(trust: Trust, waits: bool, letters: &str) -> (String, Trust) {
        let mut test_set = test_set_with(
            trust,
            if waits {
                Workload::Waits
            } else {
                Workload::Computes
            },
        );
        (
            confirm(&mut test_set, &[1], false, letters),
            test_set.tests[1].trust,
        )
    }

    #[test]
    fn only_a_trusted_sandboxed_test_that_load_cannot_sway_needs_no_control() {
        assert_eq!(
            confirm(
                &mut test_set_with(Trusted(Sandboxed), Workload::Computes),
                &[1],
                true,
                "f"
            ),
            "m confirmed"
        );
        assert_eq!(
            confirm(
                &mut test_set_with(Unproven(Sandboxed), Workload::Computes),
                &[1],
                true,
                "pf"
            ),
            "cm confirmed"
        );
        assert_eq!(
            confirm(
                &mut test_set_with(Trusted(Shared), Workload::Computes),
                &[1],
                true,
                "pf"
            ),
            "cm confirmed"
        );
        assert_eq!(of_one(Trusted(Sandboxed), false, "pf").0, "cm confirmed");
    }

    #[test]
    fn the_first_kill_outside_the_sandbox_needs_twelve() {
        for isolation in [Shared, Alone] {
            let ended = of_one(Unproven(isolation), false, &("p".repeat(12) + "f"));
            assert_eq!(ended, ("c".repeat(12) + "m confirmed", Trusted(isolation)));
        }
    }

    #[test]
    fn an_unsteady_control_condemns_a_test_unless_it_waits_and_passes_alone() {
        assert_eq!(
            of_one(Unproven(Shared), false, "pf"),
            ("cc dismissed".to_owned(), Flaky)
        );
        let letters = format!("pf{}f", "p".repeat(12));
        assert_eq!(
            of_one(Unproven(Shared), true, &letters),
            ("c".repeat(14) + "m confirmed", Trusted(Alone))
        );
        assert_eq!(
            of_one(Unproven(Shared), true, "pfpf"),
            ("cccc dismissed".to_owned(), Flaky)
        );
    }

    #[test]
    fn a_failure_that_does_not_repeat_is_blamed_on_company_or_on_the_test() {
        let rechecked = format!("cm{}m ", "c".repeat(24));
        assert_eq!(
            of_one(Trusted(Shared), false, "p"),
            (rechecked + "dismissed", Trusted(Alone))
        );
        assert_eq!(
            of_one(Trusted(Shared), false, "pppf"),
            ("cmcc dismissed".to_owned(), Flaky)
        );
        assert_eq!(
            of_one(Trusted(Shared), true, "pppf"),
            ("cmccm confirmed".to_owned(), Trusted(Alone))
        );
        assert_eq!(
            of_one(Trusted(Alone), true, "pppf"),
            ("cmcc dismissed".to_owned(), Flaky)
        );
        assert_eq!(of_one(Trusted(Shared), false, "ppf").1, Flaky);
        assert_eq!(of_one(Trusted(Sandboxed), false, "p").1, Trusted(Sandboxed));
    }

    #[test]
    fn a_repeat_that_says_nothing_twice_gives_no_verdict_and_blames_no_test() {
        for (letter, reason) in [('b', "`t1`: no disk"), ('n', "`t1` did not in fact run")] {
            let ended = of_one(
                Trusted(Shared),
                false,
                &format!("p{letter}{}{letter}", "p".repeat(24)),
            );
            assert_eq!(
                ended,
                (format!("cm{}m {reason}", "c".repeat(24)), Trusted(Shared))
            );
        }
    }

    #[test]
    fn a_batch_always_gets_twelve_controls_and_one_chance() {
        let batch = |trust, letters: &str| {
            confirm(
                &mut test_set_with(trust, Workload::Computes),
                &[2, 1],
                true,
                letters,
            )
        };
        assert_eq!(
            batch(Trusted(Sandboxed), &("p".repeat(12) + "f")),
            "c".repeat(12) + "m confirmed"
        );
        assert_eq!(
            batch(Trusted(Sandboxed), "p"),
            "c".repeat(12) + "m dismissed"
        );
        assert_eq!(batch(Flaky, "p"), " dismissed");
        let mut test_set = test_set_with(Trusted(Sandboxed), Workload::Computes);
        assert_eq!(
            confirm(&mut test_set, &[1, 2], true, "p"),
            "c".repeat(12) + "m dismissed"
        );
    }
}
