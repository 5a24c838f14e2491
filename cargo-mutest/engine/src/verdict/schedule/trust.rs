//! Tracks whether a test's failure may count as a kill, and what may run beside the test.

use crate::testing::Isolation::{self, Alone, Sandboxed, Shared};

/// How far one test is trusted, with the isolation that the test needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    /// The test has passed with no mutant on, but needs more controls before its first kill.
    Unproven(Isolation),
    /// The test has passed the controls that come before its first kill.
    Trusted(Isolation),
    /// The test has both passed and failed with no mutant on, so it kills nothing.
    Flaky,
    /// libtest does not run the test, as with `#[ignore]`.
    Ignored,
}

/// Something that was observed of a test, and that may change the [`Trust`] in it.
#[derive(Clone, Copy, Debug)]
pub enum Evidence {
    /// The test ran to its end inside the sandbox.
    PassedInSandbox,
    /// The test passed its first controls.
    Steady,
    /// The test both passed and failed under the same conditions.
    Unsteady,
    /// The test failed beside other jobs with no mutant on, and then always passed alone.
    FailedBesideOthers,
    /// The test changed the workspace's copy, or failed under a mutant only beside other jobs.
    MayCollide,
    /// The test spends its time waiting, and always passed when nothing else was running.
    NeedsIdleMachine,
    /// libtest was asked for the test and did not run it.
    DidNotRun,
}

impl Default for Trust {
    fn default() -> Trust {
        Trust::Unproven(Shared)
    }
}

impl Trust {
    /// The trust in a test once `evidence` is taken into account. Nothing else changes trust.
    pub fn after(self, evidence: Evidence) -> Trust {
        if matches!(self, Trust::Flaky | Trust::Ignored) {
            return self;
        }
        let is_sandboxed = self.isolation() == Sandboxed;
        match evidence {
            Evidence::DidNotRun => Trust::Ignored,
            Evidence::Unsteady => Trust::Flaky,
            Evidence::Steady => Trust::Trusted(self.isolation()),
            Evidence::NeedsIdleMachine => Trust::Unproven(Alone),
            Evidence::PassedInSandbox if self == Trust::Unproven(Shared) => {
                Trust::Unproven(Sandboxed)
            }
            Evidence::PassedInSandbox => self,
            // A sandboxed test shares nothing, so other jobs cannot explain its failure.
            Evidence::FailedBesideOthers if is_sandboxed => Trust::Flaky,
            // Only a mutant can make a sandboxed test write, and then the sandbox stops the test.
            Evidence::MayCollide if is_sandboxed => self,
            Evidence::FailedBesideOthers | Evidence::MayCollide => match self {
                Trust::Trusted(_) => Trust::Trusted(Alone),
                _ => Trust::Unproven(Alone),
            },
        }
    }

    /// The isolation in which the test has to run.
    pub fn isolation(self) -> Isolation {
        match self {
            Trust::Unproven(isolation) | Trust::Trusted(isolation) => isolation,
            Trust::Flaky | Trust::Ignored => Shared,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Evidence::*;
    use super::Trust::*;
    use super::*;

    /// The trust in a new test after all this evidence, in order.
    fn after(evidence: &[Evidence]) -> Trust {
        evidence
            .iter()
            .fold(Trust::default(), |trust, &evidence| trust.after(evidence))
    }

    #[test]
    fn nothing_clears_a_flaky_test() {
        assert_eq!(
            after(&[Steady, Unsteady, Steady, PassedInSandbox, MayCollide]),
            Flaky
        );
    }

    #[test]
    fn a_test_that_collides_runs_alone_for_good() {
        assert_eq!(
            after(&[FailedBesideOthers, PassedInSandbox, Steady]),
            Trusted(Alone)
        );
        assert_eq!(after(&[Steady, MayCollide]), Trusted(Alone));
    }

    #[test]
    fn a_sandboxed_test_cannot_collide_so_its_failure_is_its_own() {
        assert_eq!(
            after(&[PassedInSandbox, MayCollide, Steady]),
            Trusted(Sandboxed)
        );
        assert_eq!(after(&[PassedInSandbox, Steady, FailedBesideOthers]), Flaky);
    }

    #[test]
    fn other_jobs_affect_proven_and_unproven_tests_alike() {
        assert_eq!(after(&[PassedInSandbox, FailedBesideOthers]), Flaky);
        assert_eq!(
            after(&[PassedInSandbox, Steady, MayCollide]),
            Trusted(Sandboxed)
        );
        assert_eq!(after(&[Steady, FailedBesideOthers]), Trusted(Alone));
    }

    #[test]
    fn a_test_that_needs_an_idle_machine_is_proven_anew() {
        assert_eq!(
            after(&[PassedInSandbox, Steady, NeedsIdleMachine]),
            Unproven(Alone)
        );
    }

    #[test]
    fn a_test_that_did_not_run_stays_ignored() {
        assert_eq!(after(&[DidNotRun, Steady, Unsteady]), Ignored);
    }
}
