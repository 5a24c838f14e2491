//! Confirmations, against tests that follow a script. A script has a letter for each job, such as
//! `p` for a pass and `f` for a failure. In a result, `c` is a control and `m` a run of the mutant.

use super::*;
use crate::testing::Isolation::{Alone, Sandboxed, Shared};
use crate::verdict::schedule::scripted::Workload::{self, Computes, Waits};
use crate::verdict::schedule::scripted::{
    Driven, drive, from_letters, job_kinds, mutant, test_set_with,
};
use crate::verdict::schedule::trust::Trust::{Flaky, Trusted, Unproven};

/// Confirms a failure of these tests, and returns the jobs and the ruling in one line.
fn confirm(test_set: &mut TestSet, tests: &[usize], load: Load, script: &str) -> String {
    let confirmation = Confirmation::new(tests.to_vec(), mutant(1).mode(), load);
    let Driven { output, jobs } = drive(test_set, confirmation, from_letters(script));
    let ruling = match &output {
        Ruling::Confirmed(_) => "confirmed",
        Ruling::Dismissed => "dismissed",
        Ruling::Missed => "missed",
        Ruling::Broken(reason) => reason,
    };
    format!("{} {ruling}", job_kinds(&jobs))
}

/// What came of confirming the failure of one test.
struct Ended {
    jobs_and_ruling: String,
    trust: Trust,
}

impl Ended {
    #[track_caller]
    fn is(&self, jobs_and_ruling: &str, trust: Trust) {
        assert_eq!(self.jobs_and_ruling, jobs_and_ruling);
        assert_eq!(self.trust, trust);
    }
}

/// Confirms a failure that a busy machine may explain.
fn confirm_one(trust: Trust, workload: Workload, script: &str) -> Ended {
    let mut test_set = test_set_with(trust, workload);
    let jobs_and_ruling = confirm(&mut test_set, &[1], Load::MayExplain, script);
    Ended {
        jobs_and_ruling,
        trust: test_set.tests[1].trust,
    }
}

#[test]
fn only_a_trusted_sandboxed_test_that_load_cannot_sway_needs_no_control() {
    let without_load = |trust, script| {
        confirm(
            &mut test_set_with(trust, Computes),
            &[1],
            Load::RuledOut,
            script,
        )
    };
    assert_eq!(without_load(Trusted(Sandboxed), "f"), "m confirmed");
    assert_eq!(without_load(Unproven(Sandboxed), "pf"), "cm confirmed");
    assert_eq!(without_load(Trusted(Shared), "pf"), "cm confirmed");
    confirm_one(Trusted(Sandboxed), Computes, "pf").is("cm confirmed", Trusted(Sandboxed));
}

#[test]
fn the_first_kill_outside_the_sandbox_needs_twelve_controls() {
    let script = "p".repeat(12) + "f";
    let expected = "c".repeat(12) + "m confirmed";
    for isolation in [Shared, Alone] {
        confirm_one(Unproven(isolation), Computes, &script).is(&expected, Trusted(isolation));
    }
}

#[test]
fn an_unsteady_control_condemns_a_test_unless_it_waits_and_passes_alone() {
    confirm_one(Unproven(Shared), Computes, "pf").is("cc dismissed", Flaky);
    confirm_one(Unproven(Shared), Waits, "pfpf").is("cccc dismissed", Flaky);

    let passes_alone = format!("pf{}f", "p".repeat(12));
    let expected = "c".repeat(14) + "m confirmed";
    confirm_one(Unproven(Shared), Waits, &passes_alone).is(&expected, Trusted(Alone));
}

#[test]
fn a_failure_that_does_not_repeat_is_blamed_on_other_jobs_or_on_the_test() {
    let rechecked = format!("cm{}m dismissed", "c".repeat(24));
    confirm_one(Trusted(Shared), Computes, "p").is(&rechecked, Trusted(Alone));
    confirm_one(Trusted(Sandboxed), Computes, "p").is(&rechecked, Trusted(Sandboxed));
    confirm_one(Trusted(Shared), Computes, "pppf").is("cmcc dismissed", Flaky);
    confirm_one(Trusted(Shared), Waits, "pppf").is("cmccm confirmed", Trusted(Alone));
    confirm_one(Trusted(Alone), Waits, "pppf").is("cmcc dismissed", Flaky);
    assert_eq!(confirm_one(Trusted(Shared), Computes, "ppf").trust, Flaky);
}

#[test]
fn a_repeat_that_says_nothing_twice_gives_no_verdict_and_blames_no_test() {
    for (letter, reason) in [('b', "`t1`: no disk"), ('n', "`t1` did not in fact run")] {
        let script = format!("p{letter}{}{letter}", "p".repeat(24));
        let expected = format!("cm{}m {reason}", "c".repeat(24));
        confirm_one(Trusted(Shared), Computes, &script).is(&expected, Trusted(Shared));
    }
}

#[test]
fn a_batch_always_gets_twelve_controls_and_one_repeat() {
    let batch = |trust, tests: &[usize], script: &str| {
        confirm(
            &mut test_set_with(trust, Computes),
            tests,
            Load::RuledOut,
            script,
        )
    };
    let fails_again = "p".repeat(12) + "f";
    let confirmed = "c".repeat(12) + "m confirmed";
    let dismissed = "c".repeat(12) + "m dismissed";
    assert_eq!(batch(Trusted(Sandboxed), &[2, 1], &fails_again), confirmed);
    assert_eq!(batch(Trusted(Sandboxed), &[2, 1], "p"), dismissed);
    assert_eq!(batch(Trusted(Sandboxed), &[1, 2], "p"), dismissed);
    assert_eq!(batch(Flaky, &[2, 1], "p"), " dismissed");
}
