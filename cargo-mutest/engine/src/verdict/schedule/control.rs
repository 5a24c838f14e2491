//! Runs tests repeatedly with no mutant on, to find out whether they pass reliably.

use super::test_set::TestSet;
use super::trust::Evidence;
use super::{Step, Task};
use crate::testing::{Attempt, Isolation, Outcome};
use crate::verdict::kill::{Budget, FIRST_CONTROLS};
use mutest_protocol::instructions::Mode;

/// The most runs that an [`Investigation`] makes.
const INVESTIGATION_RUNS: u32 = 12;

/// How tests behave with no mutant on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    /// Every run passed.
    Passes,
    /// Some runs passed and some did not.
    Flaky,
    /// No run passed.
    Fails,
}

/// A control, as in an experiment: a task that runs the same tests several times with no mutant on,
/// and with no job beside them that could change their result.
pub struct Control {
    tests: Vec<usize>,
    budget: Budget,
    runs: u32,
    passes: u32,
    /// If the control runs a whole suite, these are the members of the suite that have failed.
    failed_members: Vec<usize>,
    /// Whether these are the controls before a test's first kill. Several trials may need those at
    /// once, and then each counts the passes of the others too.
    is_first: bool,
    /// The isolation that the last run was asked to have.
    isolation: Isolation,
}

impl Control {
    /// A control of `most_runs` runs, or of as few as a third of that if the tests are slow.
    pub fn new(tests: &[usize], most_runs: u32) -> Control {
        Control::within(tests, Budget::for_runs(most_runs))
    }

    /// The controls that a test needs before its first kill. It makes at least one run itself.
    pub fn first(test: usize) -> Control {
        Control {
            is_first: true,
            ..Control::new(&[test], FIRST_CONTROLS)
        }
    }

    pub fn within(tests: &[usize], budget: Budget) -> Control {
        Control {
            tests: tests.to_vec(),
            budget,
            runs: 0,
            passes: 0,
            failed_members: Vec::new(),
            is_first: false,
            isolation: Isolation::default(),
        }
    }

    /// Counts one run. Returns the health of the tests if that is now known.
    fn count_run(&mut self, test_set: &mut TestSet, attempt: &Attempt) -> Option<Health> {
        self.runs += 1;
        if attempt.outcome == Outcome::Passed {
            self.passes += 1;
        }
        let mut counted_runs = self.runs;
        if self.is_first {
            let passes_in_a_row = &mut test_set.tests[self.tests[0]].first_controls;
            *passes_in_a_row = match attempt.outcome {
                Outcome::Passed => *passes_in_a_row + 1,
                _ => 0,
            };
            counted_runs = counted_runs.max(*passes_in_a_row);
        }
        for test in test_set.culprits(&self.tests, &attempt.outcome) {
            if !self.tests.contains(&test) && !test_set.is_flaky(test) {
                self.failed_members.push(test);
            }
        }

        let results_differ = 0 < self.passes && self.passes < self.runs;
        if results_differ {
            if self.failed_members.is_empty() {
                return Some(Health::Flaky);
            }
            self.restart_without_failed_members(test_set);
            return None;
        }
        if !self.budget.is_spent(counted_runs, attempt.cost.wall) {
            None
        } else if self.passes > 0 {
            Some(Health::Passes)
        } else {
            Some(Health::Fails)
        }
    }

    /// Marks the members that failed as flaky, after which their failures no longer count, and
    /// judges the rest of the suite from the start.
    fn restart_without_failed_members(&mut self, test_set: &mut TestSet) {
        test_set.learn(&self.failed_members, Evidence::Unsteady);
        self.restart();
    }

    fn restart(&mut self) {
        self.failed_members.clear();
        self.runs = 0;
        self.passes = 0;
    }
}

impl Task for Control {
    type Output = Health;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Health> {
        if let Some(attempt) = last {
            let needed = test_set.undisturbed_isolation(&self.tests);
            let needs_more = self.isolation == Isolation::Separate && needed > self.isolation;
            if attempt.is_void || needs_more {
                // What has only now turned out to be shared may have swayed the earlier runs too.
                self.restart();
                if attempt.outcome != Outcome::Passed {
                    test_set.tests[self.tests[0]].first_controls = 0;
                }
            } else if let Some(health) = self.count_run(test_set, &attempt) {
                return Step::Done(health);
            }
        }
        self.isolation = test_set.undisturbed_isolation(&self.tests);
        Step::Run {
            tests: self.tests.clone(),
            mode: Mode::Unmutated,
            isolation: self.isolation,
        }
    }
}

/// A task that follows up a failure which no mutant explains. It runs the test alone, finds out
/// whether the test is flaky, collides with other jobs or is broken, and updates the trust in it.
pub struct Investigation {
    test: usize,
    control: Control,
}

impl Investigation {
    pub fn new(test: usize) -> Investigation {
        Investigation {
            test,
            control: Control::new(&[test], INVESTIGATION_RUNS),
        }
    }

    /// Updates the trust in the test from its health when alone, and returns its overall health.
    fn conclude(&self, test_set: &mut TestSet, health_alone: Health) -> Health {
        let evidence = match health_alone {
            Health::Passes if test_set.waits(self.test) => Some(Evidence::NeedsIdleMachine),
            Health::Passes => Some(Evidence::FailedBesideOthers),
            Health::Flaky => Some(Evidence::Unsteady),
            Health::Fails => None,
        };
        if let Some(evidence) = evidence {
            test_set.learn(&[self.test], evidence);
        }
        if test_set.is_flaky(self.test) {
            Health::Flaky
        } else {
            health_alone
        }
    }
}

impl Task for Investigation {
    type Output = Health;

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Health> {
        match self.control.step(test_set, last) {
            Step::Run { tests, mode, .. } => Step::Run {
                tests,
                mode,
                isolation: Isolation::Alone,
            },
            Step::Done(health) => Step::Done(self.conclude(test_set, health)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sharing::Sharing;
    use crate::testing::FailureKind;
    use crate::testing::Isolation::{Alone, Apart, Sandboxed, Shared};
    use crate::verdict::schedule::scripted::{
        Driven, Workload, computing, drive, from_letters, job_kinds, test_set, test_set_with,
    };
    use crate::verdict::schedule::trust::Trust::{self, Flaky, Trusted, Unproven};

    #[test]
    fn slow_tests_get_fewer_runs_but_never_under_a_third() {
        for (milliseconds, runs) in [(1, 12), (300, 8), (400, 6), (9000, 4)] {
            let mut test_set = test_set(1, 1);
            test_set.measure(1, computing(milliseconds));
            let control = drive(&mut test_set, Control::new(&[1], 12), from_letters("p"));
            assert_eq!(control.output, Health::Passes);
            assert_eq!(job_kinds(&control.jobs), "c".repeat(runs));
        }
    }

    #[test]
    fn every_outcome_but_a_pass_is_a_failure_and_mixed_results_end_the_control() {
        for (letters, health, runs) in [
            ("f", Health::Fails, 12),
            ("h", Health::Fails, 12),
            ("b", Health::Fails, 12),
            ("n", Health::Fails, 12),
            ("pf", Health::Flaky, 2),
            ("ffp", Health::Flaky, 3),
        ] {
            let mut test_set = test_set(1, 1);
            let control = drive(&mut test_set, Control::new(&[1], 12), from_letters(letters));
            assert_eq!(control.output, health, "{letters}");
            assert_eq!(control.jobs.len(), runs, "{letters}");
        }
    }

    #[test]
    fn no_job_that_could_change_its_result_runs_beside_a_control() {
        for (needed, given) in [(Sandboxed, Sandboxed), (Shared, Apart), (Alone, Alone)] {
            let mut test_set = test_set_with(Trusted(needed), Workload::Computes);
            let control = drive(&mut test_set, Control::new(&[1], 1), from_letters("p"));
            assert_eq!(control.jobs[0].isolation, given);
        }
    }

    #[test]
    fn the_control_of_a_test_that_shares_nothing_runs_beside_others() {
        for (sharing, isolation) in [
            (Sharing::Nothing, Isolation::Separate),
            (Sharing::DatabaseServer, Isolation::Separate),
            (Sharing::Something, Apart),
        ] {
            let mut test_set = test_set(1, 1);
            test_set.tests[1].sharing = Some(sharing);
            let control = drive(&mut test_set, Control::new(&[1], 1), from_letters("p"));
            assert_eq!(control.jobs[0].isolation, isolation);
        }
    }

    #[test]
    fn a_control_starts_over_once_its_test_is_seen_to_share_something() {
        let mut test_set = test_set(1, 1);
        test_set.tests[1].sharing = Some(Sharing::Nothing);
        let control = drive(&mut test_set, Control::new(&[1], 2), from_letters("fp"));
        assert_eq!(control.output, Health::Passes);
        let isolations = Vec::from_iter(control.jobs.iter().map(|job| job.isolation));
        assert_eq!(isolations, [Isolation::Separate, Apart, Apart]);
    }

    #[test]
    fn the_first_controls_of_several_trials_add_up_until_one_fails() {
        let mut test_set = test_set(1, 1);
        test_set.tests[1].first_controls = 7;
        let mut runs = |letters| {
            let control = drive(&mut test_set, Control::first(1), from_letters(letters));
            control.jobs.len()
        };
        assert_eq!([runs("p"), runs("p"), runs("f"), runs("p")], [5, 1, 12, 12]);
    }

    /// Controls a whole suite whose member `t2` fails in every second run.
    fn control_suite_with_flaky_member(kind: FailureKind) -> Driven<Health> {
        let mut test_set = test_set(1, 2);
        let mut runs = 0_u32;
        let control = drive(&mut test_set, Control::new(&[0], 12), |_| {
            runs += 1;
            let mut attempt = Attempt::default();
            if runs.is_multiple_of(2) {
                attempt.outcome = Outcome::Failed {
                    tests: vec!["t2".into()],
                    kind: kind.clone(),
                };
            }
            attempt
        });
        assert_eq!(test_set.flaky_names(), ["t2".into()]);
        control
    }

    #[test]
    fn a_suite_is_judged_anew_without_its_flaky_member() {
        let control = control_suite_with_flaky_member(FailureKind::Ordinary);
        assert_eq!(control.output, Health::Passes);
        assert_eq!(control.jobs.len(), 14);
    }

    #[test]
    fn a_flaky_member_that_ends_the_process_makes_its_whole_suite_flaky() {
        let control = control_suite_with_flaky_member(FailureKind::StackOverflow);
        assert_eq!(control.output, Health::Flaky);
        assert_eq!(control.jobs.len(), 4);
    }

    /// What came of an investigation.
    struct Conclusion {
        health: Health,
        trust: Trust,
        runs: usize,
    }

    /// Investigates one test, and checks that each of its runs is alone.
    fn investigate(trust: Trust, workload: Workload, letters: &str) -> Conclusion {
        let mut test_set = test_set_with(trust, workload);
        let investigation = drive(&mut test_set, Investigation::new(1), from_letters(letters));
        assert!(investigation.jobs.iter().all(|job| job.isolation == Alone));
        Conclusion {
            health: investigation.output,
            trust: test_set.tests[1].trust,
            runs: investigation.jobs.len(),
        }
    }

    #[test]
    fn a_test_that_passes_alone_runs_alone_from_then_on() {
        for (workload, trust) in [
            (Workload::Computes, Trusted(Alone)),
            (Workload::Waits, Unproven(Alone)),
        ] {
            let conclusion = investigate(Trusted(Shared), workload, "p");
            assert_eq!(conclusion.health, Health::Passes);
            assert_eq!(conclusion.trust, trust);
            assert_eq!(conclusion.runs, 12);
        }
    }

    #[test]
    fn a_sandboxed_test_that_passes_after_a_failure_is_flaky() {
        let conclusion = investigate(Trusted(Sandboxed), Workload::Computes, "p");
        assert_eq!(conclusion.health, Health::Flaky);
        assert_eq!(conclusion.trust, Flaky);
        assert_eq!(conclusion.runs, 12);
    }

    #[test]
    fn a_test_that_passes_and_fails_alone_is_flaky() {
        let conclusion = investigate(Trusted(Shared), Workload::Waits, "pf");
        assert_eq!(conclusion.health, Health::Flaky);
        assert_eq!(conclusion.trust, Flaky);
        assert_eq!(conclusion.runs, 2);
    }

    #[test]
    fn a_test_that_always_fails_alone_keeps_its_trust() {
        let conclusion = investigate(Trusted(Shared), Workload::Computes, "f");
        assert_eq!(conclusion.health, Health::Fails);
        assert_eq!(conclusion.trust, Trusted(Shared));
        assert_eq!(conclusion.runs, 12);
    }
}
