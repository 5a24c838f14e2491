//! The rule for a kill. Every way of running tests takes its decisions from this file.
//!
//! A test kills a mutant if all of these hold:
//!
//! 1. The test fails, in a process that ran the mutated code ([`MutatedRun::is_detection`]).
//! 2. The test passes its *controls*, which are runs with no mutant on ([`Witness::controls`]).
//!    A test that passes only some of them is flaky. A flaky test kills nothing, and its earlier
//!    kills are withdrawn ([`is_withdrawn`]).
//! 3. The test then fails again with the mutant on, as in the first step.
//!
//! The last two steps are left out only where they could add nothing ([`Witness::is_enough`]).
//!
//! A test may turn flaky after its first controls, so the killers get more at the end of the run.
//! That is the *audit*.
//!
//! A pass in a process that never ran the mutant says nothing, in the first step or in the third.
//! Such a run is a *miss*, and is made again ([`Misses`]).
//!
//! Nothing here runs a test. `trial` follows the rule with single tests and batches, and
//! `whole_suite` follows it with whole runs of `cargo test`.

use crate::model::cost::Runaway;
use crate::model::verdict::{TestName, Verdict};
use crate::testing::{Attempt, Outcome};
use std::ops::RangeInclusive;
use std::time::Duration;

/// The number of controls before the first kill of a test that is not sandboxed.
pub const FIRST_CONTROLS: u32 = 12;
/// However slow the tests are, they get one in this many of the controls that were asked for.
const MOST_REDUCTION: u32 = 3;
/// The time that a control may take, on average, before a test gets fewer of them.
const TIME_FOR_A_CONTROL: Duration = Duration::from_millis(200);

/// The most runs in a row that may miss a mutant before its tests are given up.
const MOST_MISSES: u32 = 24;

/// What the rule needs to know of a run with the mutant on.
#[derive(Clone, Copy)]
pub struct MutatedRun<'a> {
    pub outcome: &'a Outcome,
    /// The process ran the mutated code.
    pub has_reached: bool,
}

impl<'a> MutatedRun<'a> {
    /// The run of a binary with switches, which logs whether it reached the mutant.
    pub fn of(attempt: &'a Attempt) -> MutatedRun<'a> {
        MutatedRun {
            outcome: &attempt.outcome,
            has_reached: attempt.has_reached(),
        }
    }

    /// Whether the mutant may have caused a failure. A failure in a process that never ran the
    /// mutant is not the mutant's doing.
    pub fn is_detection(self) -> bool {
        let has_failed = matches!(
            self.outcome,
            Outcome::Failed { .. } | Outcome::Runaway { .. }
        );
        has_failed && self.has_reached
    }

    /// Whether the tests passed without running the mutant, as when only a lost race leads there.
    pub fn is_miss(self) -> bool {
        *self.outcome == Outcome::Passed && !self.has_reached
    }
}

/// Counts the runs in a row that have missed a mutant.
#[derive(Default)]
pub struct Misses {
    count: u32,
}

impl Misses {
    /// Takes a run that lasted for `time`, and returns whether to make it again because it was a
    /// miss. Slow tests get fewer tries, as they get fewer controls.
    pub fn should_retry(&mut self, run: MutatedRun<'_>, time: Duration) -> bool {
        self.count += 1;
        let should_retry =
            run.is_miss() && !Budget::for_runs(MOST_MISSES).is_spent(self.count, time);
        if !should_retry {
            self.count = 0;
        }
        should_retry
    }
}

/// What is known of the test that has failed with the mutant on. The default is to know nothing.
#[derive(Clone, Copy, Default)]
pub struct Witness {
    /// The test has passed the controls that come before its first kill.
    pub is_proven: bool,
    /// The test runs in the sandbox, so it shares nothing with other tests.
    pub is_sandboxed: bool,
    /// The failure cannot be that of a time bound which a busy machine has missed.
    pub is_load_ruled_out: bool,
    /// A control between two runs of the mutant would take two builds, so it is left to the audit.
    pub needs_build_for_control: bool,
    pub history: History,
}

/// What an earlier run found out about the same mutant.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum History {
    #[default]
    Unknown,
    /// The same test killed the mutant when it was last tried, perhaps before the code was edited.
    KilledInLastRun,
    /// The mutant has met the whole rule on these very sources, and `verify` is checking that kill.
    KillBeingVerified,
}

impl Witness {
    /// Whether this first failure kills the mutant, with no control and no repeat.
    pub fn is_enough(self, first: MutatedRun<'_>) -> bool {
        let has_happened_before = match self.history {
            History::Unknown => false,
            History::KilledInLastRun => self.has_no_other_cause(),
            History::KillBeingVerified => true,
        };
        first.is_detection() && (self.is_endless(first) || has_happened_before)
    }

    /// Whether the process computed, allocated or printed without end. Neither a busy machine nor
    /// another test can cause that, although either can make a process wait.
    fn is_endless(self, run: MutatedRun<'_>) -> bool {
        let Outcome::Runaway { cause, .. } = run.outcome else {
            return false;
        };
        match cause {
            Runaway::Blocked(_) | Runaway::Deadlock => false,
            // The trace ran without these limits, so only a control shows that the test keeps them.
            Runaway::Memory(_) | Runaway::Output(_) => self.is_proven,
            Runaway::Spinning | Runaway::Computing(_) | Runaway::Slow(_) => true,
        }
    }

    /// The number of controls to run between the first failure and its repeat. Slow tests get
    /// fewer: see [`Budget`].
    ///
    /// A sandboxed test needs so few here because it runs up to twelve more at the end of the run.
    pub fn controls(self) -> u32 {
        if self.has_no_other_cause() || (self.is_proven && self.needs_build_for_control) {
            0
        } else if self.is_proven || self.is_sandboxed {
            1
        } else {
            FIRST_CONTROLS
        }
    }

    /// Whether neither chance, nor another test, nor a busy machine is likely to be the cause.
    fn has_no_other_cause(self) -> bool {
        self.is_proven && self.is_sandboxed && self.is_load_ruled_out
    }
}

/// How many runs a series makes, such as a series of controls.
pub struct Budget {
    /// The fewest and the most runs.
    pub runs: RangeInclusive<u32>,
    /// Once it has made the fewest runs, the series ends before it would exceed this time.
    pub time: Duration,
}

impl Budget {
    /// A budget of `wanted` runs, or of as few as a third of that if the tests are slow.
    pub fn for_runs(wanted: u32) -> Budget {
        Budget {
            runs: wanted.div_ceil(MOST_REDUCTION)..=wanted,
            time: TIME_FOR_A_CONTROL * wanted,
        }
    }

    /// Whether the series may end after `done` runs, if each takes this long.
    pub fn is_spent(&self, done: u32, each: Duration) -> bool {
        let is_out_of_time = each * (done + 1) > self.time;
        done >= *self.runs.end() || (done >= *self.runs.start() && is_out_of_time)
    }
}

/// Whether a verdict no longer holds, because its killer is among the flaky tests.
pub fn is_withdrawn(verdict: &Verdict, flaky: &[TestName]) -> bool {
    let Some(killer) = &verdict.killer else {
        return false;
    };
    // Where several binaries share a name, mutest's own name has the file after it.
    let is_killer = |test: &TestName| killer == test || killer.starts_with(&format!("{test} ("));
    flaky.iter().any(is_killer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::verdict::Status;
    use crate::testing::FailureKind;

    const FAILED: Outcome = Outcome::Failed {
        tests: Vec::new(),
        kind: FailureKind::Ordinary,
    };
    const RELIABLE: Witness = Witness {
        is_proven: true,
        is_sandboxed: true,
        is_load_ruled_out: true,
        needs_build_for_control: false,
        history: History::Unknown,
    };

    fn reached(outcome: &Outcome) -> MutatedRun<'_> {
        MutatedRun {
            outcome,
            has_reached: true,
        }
    }

    fn runaway(cause: Runaway) -> Outcome {
        Outcome::Runaway { test: None, cause }
    }

    #[test]
    fn only_a_failure_that_ran_the_mutant_is_a_detection() {
        assert!(reached(&FAILED).is_detection());
        assert!(reached(&runaway(Runaway::Deadlock)).is_detection());
        for outcome in [
            Outcome::Passed,
            Outcome::NotRun,
            Outcome::Broken("no disk".into()),
        ] {
            assert!(!reached(&outcome).is_detection(), "{outcome:?}");
        }
        let elsewhere = MutatedRun {
            outcome: &runaway(Runaway::Spinning),
            has_reached: false,
        };
        assert!(!elsewhere.is_detection());
        assert!(!RELIABLE.is_enough(elsewhere));
    }

    #[test]
    fn an_endless_computation_needs_no_repeat_but_a_wait_does() {
        let is_enough = |cause| Witness::default().is_enough(reached(&runaway(cause)));
        assert!(is_enough(Runaway::Spinning));
        assert!(is_enough(Runaway::Computing(Duration::MAX)));
        assert!(!is_enough(Runaway::Deadlock));
        assert!(!is_enough(Runaway::Blocked(Duration::MAX)));
    }

    #[test]
    fn a_limit_on_memory_or_output_kills_at_once_only_if_the_test_has_kept_it_unmutated() {
        for cause in [Runaway::Memory(1), Runaway::Output(1)] {
            assert!(!Witness::default().is_enough(reached(&runaway(cause))));
            assert!(RELIABLE.is_enough(reached(&runaway(cause))));
        }
    }

    #[test]
    fn the_last_runs_kill_is_the_first_failure_only_if_nothing_else_could_explain_the_second() {
        assert!(!RELIABLE.is_enough(reached(&FAILED)));
        let killer = Witness {
            history: History::KilledInLastRun,
            ..RELIABLE
        };
        assert!(killer.is_enough(reached(&FAILED)));
        for doubtful in [
            Witness {
                is_proven: false,
                ..killer
            },
            Witness {
                is_sandboxed: false,
                ..killer
            },
            Witness {
                is_load_ruled_out: false,
                ..killer
            },
        ] {
            assert!(!doubtful.is_enough(reached(&FAILED)));
            assert_eq!(doubtful.controls(), 1);
        }
    }

    #[test]
    fn one_failure_verifies_a_kill() {
        let witness = Witness {
            history: History::KillBeingVerified,
            ..Witness::default()
        };
        assert!(witness.is_enough(reached(&FAILED)));
        assert!(!witness.is_enough(reached(&Outcome::Passed)));
    }

    #[test]
    fn an_unknown_test_needs_twelve_controls_and_a_reliable_one_none() {
        assert_eq!(Witness::default().controls(), 12);
        assert_eq!(RELIABLE.controls(), 0);
    }

    #[test]
    fn slow_tests_get_fewer_controls_but_never_under_a_third() {
        for (milliseconds, expected) in [(1, 12), (300, 8), (9000, 4)] {
            let each = Duration::from_millis(milliseconds);
            let enough =
                (1..20).find(|&done| Budget::for_runs(FIRST_CONTROLS).is_spent(done, each));
            assert_eq!(enough, Some(expected));
        }
    }

    #[test]
    fn only_the_kills_of_a_flaky_test_are_withdrawn() {
        let flaky = [TestName::from("unsteady")];
        let killed_by = |test: &str| Verdict::detected(Status::Killed, test.into(), "fails");
        assert!(is_withdrawn(&killed_by("unsteady"), &flaky));
        assert!(!is_withdrawn(&killed_by("steady"), &flaky));
        assert!(!is_withdrawn(&Verdict::default(), &flaky));
    }
}
