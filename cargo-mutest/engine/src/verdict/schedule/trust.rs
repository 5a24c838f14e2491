//! How far a test is trusted, and what may run beside it.

use crate::testing::Isolation::{self, Alone, Sandboxed, Shared};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    /// It has passed unmutated, but too seldom to kill.
    Unproven(Isolation),
    Trusted(Isolation),
    /// It has passed and failed with no mutant on, so it kills nothing.
    Flaky,
    /// libtest does not run it.
    Ignored,
}

#[derive(Clone, Copy, Debug)]
pub enum Evidence {
    PassedInSandbox,
    /// It has passed its first controls.
    Steady,
    /// It has passed and failed under the same conditions.
    Unsteady,
    /// It failed with no mutant on, and then passed every time by itself.
    FailedBesideOthers,
    /// It changed the workspace's copy, or failed under a mutant only beside other tests.
    MayCollide,
    /// It waits, and passed every time with the machine to itself.
    NeedsIdleMachine,
    DidNotRun,
}

use Trust::*;

impl Default for Trust {
    fn default() -> Trust {
        Unproven(Shared)
    }
}

impl Trust {
    pub fn after(self, evidence: Evidence) -> Trust {
        match (self, evidence) {
            (Flaky | Ignored, _) => self,
            (_, Evidence::DidNotRun) => Ignored,
            (_, Evidence::Unsteady) => Flaky,
            (Unproven(Shared), Evidence::PassedInSandbox) => Unproven(Sandboxed),
            (_, Evidence::PassedInSandbox) => self,
            (_, Evidence::NeedsIdleMachine) => Unproven(Alone),
            (_, Evidence::Steady) => Trusted(self.isolation()),
            // Company cannot explain the failure of a test that shares nothing.
            (Unproven(Sandboxed) | Trusted(Sandboxed), Evidence::FailedBesideOthers) => Flaky,
            // Only a mutant can make it write, and then the sandbox stops it.
            (Unproven(Sandboxed) | Trusted(Sandboxed), Evidence::MayCollide) => self,
            (Unproven(_), Evidence::FailedBesideOthers | Evidence::MayCollide) => Unproven(Alone),
            (Trusted(_), Evidence::FailedBesideOthers | Evidence::MayCollide) => Trusted(Alone),
        }
    }

    pub fn isolation(self) -> Isolation {
        match self {
            Unproven(isolation) | Trusted(isolation) => isolation,
            Flaky | Ignored => Shared,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Evidence::*;
    use super::*;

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
    fn being_proven_changes_nothing_about_what_company_explains() {
        assert_eq!(after(&[PassedInSandbox, FailedBesideOthers]), Flaky);
        assert_eq!(
            after(&[PassedInSandbox, Steady, MayCollide]),
            Trusted(Sandboxed)
        );
        assert_eq!(after(&[Steady, FailedBesideOthers]), Trusted(Alone));
    }

    #[test]
    fn a_test_that_needs_quiet_is_proven_anew() {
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
