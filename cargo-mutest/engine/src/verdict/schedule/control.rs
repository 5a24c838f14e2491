//! A control: the same tests again and again with no mutant on, and nothing to disturb them.

use super::test_set::TestSet;
use super::trust::Evidence;
use super::{Step, Task};
use crate::testing::{Attempt, Isolation, Outcome};
use mutest_protocol::instructions::Mode;
use std::ops::RangeInclusive;
use std::time::Duration;

/// What each run may cost, on average, before there are fewer of them.
const TIME_FOR_A_RUN: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Passes,
    Flaky,
    Fails,
}

pub struct Control {
    tests: Vec<usize>,
    wanted: RangeInclusive<u32>,
    /// Once it has had its least runs, it ends at this much time.
    budget: Duration,
    runs: u32,
    passes: u32,
    /// The members that failed, where it runs a whole suite.
    culprits: Vec<usize>,
}

impl Control {
    /// Of slow tests, as few as a third of `most` runs.
    pub fn new(tests: &[usize], most: u32) -> Control {
        Control::within(tests, most.div_ceil(3)..=most, TIME_FOR_A_RUN * most)
    }

    pub fn within(tests: &[usize], wanted: RangeInclusive<u32>, budget: Duration) -> Control {
        Control {
            tests: tests.to_vec(),
            wanted,
            budget,
            runs: 0,
            passes: 0,
            culprits: Vec::new(),
        }
    }

    /// Whether `runs` runs that cost `each` are enough.
    pub fn is_enough(&self, runs: u32, each: Duration) -> bool {
        runs >= *self.wanted.end()
            || (runs >= *self.wanted.start() && each * (runs + 1) > self.budget)
    }
}

impl Task for Control {
    type Output = Health;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Health> {
        if let Some(attempt) = last {
            self.runs += 1;
            self.passes += u32::from(attempt.outcome == Outcome::Passed);
            let is_news = |test: &usize| !self.tests.contains(test) && !test_set.is_flaky(*test);
            self.culprits.extend(
                test_set
                    .culprits(&self.tests, &attempt.outcome)
                    .into_iter()
                    .filter(is_news),
            );
            if (1..self.runs).contains(&self.passes) {
                if self.culprits.is_empty() {
                    return Step::Done(Health::Flaky);
                }
                // A whole suite is judged anew without its flaky members, whose failures no longer count.
                test_set.learn(&std::mem::take(&mut self.culprits), Evidence::Unsteady);
                (self.runs, self.passes) = (0, 0);
            } else if self.is_enough(self.runs, attempt.cost.wall) {
                return Step::Done(if self.passes > 0 {
                    Health::Passes
                } else {
                    Health::Fails
                });
            }
        }
        Step::Run {
            tests: self.tests.clone(),
            mode: Mode::Unmutated,
            isolation: test_set.undisturbed_isolation(&self.tests),
        }
    }
}

/// Follows a failure that no mutant explains, and finds the test to be flaky, colliding or broken.
pub struct Investigation(Control);

impl Investigation {
    pub fn new(test: usize) -> Investigation {
        Investigation(Control::new(&[test], 12))
    }
}

impl Task for Investigation {
    type Output = Health;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Health> {
        let health = match self.0.step(test_set, last) {
            Step::Run { tests, mode, .. } => {
                return Step::Run {
                    tests,
                    mode,
                    isolation: Isolation::Alone,
                };
            }
            Step::Done(health) => health,
        };
        match health {
            Health::Passes if test_set.waits(self.0.tests[0]) => {
                test_set.learn(&self.0.tests, Evidence::NeedsIdleMachine)
            }
            Health::Passes => test_set.learn(&self.0.tests, Evidence::FailedBesideOthers),
            Health::Flaky => test_set.learn(&self.0.tests, Evidence::Unsteady),
            Health::Fails => {}
        }
        Step::Done(if test_set.is_flaky(self.0.tests[0]) {
            Health::Flaky
        } else {
            health
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::FailureKind;
    use crate::testing::Isolation::{Alone, Apart, Sandboxed, Shared};
    use crate::verdict::schedule::scripted::{
        Driven, Workload, computing, drive, from_letters, job_kinds, test_set, test_set_with,
    };
    use crate::verdict::schedule::trust::Trust::{Flaky, Trusted, Unproven};

    #[test]
    fn slow_tests_get_fewer_runs_but_never_under_a_third() {
        for (milliseconds, runs) in [(1, 12), (300, 8), (400, 6), (9000, 4)] {
            let mut test_set = test_set(1, 1);
            test_set.measure(1, computing(milliseconds));
            let Driven {
                output: health,
                jobs,
            } = drive(&mut test_set, Control::new(&[1], 12), from_letters("p"));
            assert_eq!(
                (health, job_kinds(&jobs)),
                (Health::Passes, "c".repeat(runs))
            );
        }
    }

    #[test]
    fn only_a_pass_is_one_and_the_first_change_ends_it() {
        for (letters, expected, runs) in [
            ("f", Health::Fails, 12),
            ("h", Health::Fails, 12),
            ("b", Health::Fails, 12),
            ("n", Health::Fails, 12),
            ("pf", Health::Flaky, 2),
            ("ffp", Health::Flaky, 3),
        ] {
            let Driven {
                output: health,
                jobs,
            } = drive(
                &mut test_set(1, 1),
                Control::new(&[1], 12),
                from_letters(letters),
            );
            assert_eq!((health, jobs.len()), (expected, runs), "{letters}");
        }
    }

    #[test]
    fn nothing_that_could_sway_it_runs_beside_it() {
        for (needs, gets) in [(Sandboxed, Sandboxed), (Shared, Apart), (Alone, Alone)] {
            let Driven { jobs, .. } = drive(
                &mut test_set_with(Trusted(needs), Workload::Computes),
                Control::new(&[1], 1),
                from_letters("p"),
            );
            assert_eq!(jobs[0].isolation, gets);
        }
    }

    #[test]
    fn a_suite_is_judged_anew_without_its_flaky_member() {
        // One that aborts takes the suite with it, however flaky it is known to be.
        for (how, expected) in [
            (FailureKind::Ordinary, (Health::Passes, 14)),
            (FailureKind::StackOverflow, (Health::Flaky, 4)),
        ] {
            let (mut test_set, mut fails) = (test_set(1, 2), true);
            let Driven {
                output: health,
                jobs,
            } = drive(&mut test_set, Control::new(&[0], 12), |_| {
                fails = !fails;
                let outcome = if fails {
                    Outcome::Failed {
                        tests: vec!["t2".into()],
                        kind: how.clone(),
                    }
                } else {
                    Outcome::Passed
                };
                Attempt {
                    outcome,
                    ..Attempt::default()
                }
            });
            assert_eq!(
                ((health, jobs.len()), test_set.flaky_names()),
                (expected, vec!["t2".into()])
            );
        }
    }

    #[test]
    fn an_investigation_runs_alone_and_names_the_cause() {
        for (before, waits, letters, expected) in [
            (
                Trusted(Shared),
                false,
                "p",
                (Health::Passes, Trusted(Alone), 12),
            ),
            (
                Trusted(Shared),
                true,
                "p",
                (Health::Passes, Unproven(Alone), 12),
            ),
            (Trusted(Sandboxed), false, "p", (Health::Flaky, Flaky, 12)),
            (Trusted(Shared), true, "pf", (Health::Flaky, Flaky, 2)),
            (
                Trusted(Shared),
                false,
                "f",
                (Health::Fails, Trusted(Shared), 12),
            ),
        ] {
            let mut test_set = test_set_with(
                before,
                if waits {
                    Workload::Waits
                } else {
                    Workload::Computes
                },
            );
            let Driven {
                output: health,
                jobs,
            } = drive(&mut test_set, Investigation::new(1), from_letters(letters));
            assert_eq!(
                (health, test_set.tests[1].trust, jobs.len()),
                expected,
                "{before:?} {waits} {letters}"
            );
            assert!(jobs.iter().all(|job| job.isolation == Alone));
        }
    }
}
