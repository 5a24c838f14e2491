//! The search of one trial, against tests that follow a script.

use super::*;
use crate::model::cost::Cost;
use crate::testing::Isolation::{Sandboxed, Shared};
use crate::testing::{FailureKind, Job};
use crate::verdict::schedule::scripted::{
    Driven, Workload, attempt, computing, drive, from_letters, job_kinds, mutant, test_set,
    test_set_with, variant,
};
use crate::verdict::schedule::trust::Trust::{Flaky, Trusted, Unproven};
use crate::verdict::trial::tests::full_coverage;

/// Tries one mutant that every test reaches.
fn trial(
    test_set: &mut TestSet,
    last_killer: Option<&str>,
    script: impl FnMut(&Job) -> Attempt,
) -> Driven<Verdict> {
    let mutant = mutant(1);
    let coverage = full_coverage(test_set);
    let trial = Trial::new(&mutant, &coverage, last_killer.map(TestName::from));
    let Driven { output, jobs } = drive(test_set, trial, script);
    Driven {
        output: output.verdict,
        jobs,
    }
}

fn killed_by(killer: &str) -> impl FnMut(&Job) -> Attempt {
    move |job| attempt(job, |test| test == killer && variant(job) == 1)
}

/// An attempt that passes with no mutant on, and otherwise ends as the letter says.
fn if_mutated(letter: &str, job: &Job) -> Attempt {
    let letter = if variant(job) == 1 { letter } else { "p" };
    from_letters(letter)(job)
}

#[test]
fn a_mutant_that_no_test_reaches_is_not_run() {
    let tried = trial(&mut test_set(1, 0), None, from_letters("f"));
    assert_eq!(tried.output.status, Status::NoCoverage);
    assert!(tried.jobs.is_empty());
}

#[test]
fn a_mutant_does_not_survive_a_test_that_never_ran() {
    for letter in ["b", "n"] {
        let tried = trial(&mut test_set(1, 1), None, |job| if_mutated(letter, job));
        assert_eq!(tried.output.status, Status::RuntimeError);
    }
}

#[test]
fn the_last_runs_killer_goes_first_and_fails_once_only_if_nothing_else_could_explain_it() {
    let jobs = |trust, last_killer, cost: Cost| {
        let mut test_set = test_set(1, 2);
        test_set.tests[2].trust = trust;
        let tried = trial(&mut test_set, last_killer, |job| Attempt {
            cost,
            ..killed_by("t2")(job)
        });
        assert_eq!(tried.output.killer.as_deref(), Some("t2"));
        job_kinds(&tried.jobs)
    };
    assert_eq!(jobs(Trusted(Sandboxed), Some("t2"), computing(1)), "m");
    assert_eq!(jobs(Trusted(Sandboxed), None, computing(1)), "mm");
    assert_eq!(jobs(Trusted(Sandboxed), Some("t2"), computing(900)), "mcm");
    assert_eq!(jobs(Unproven(Sandboxed), Some("t2"), computing(1)), "mcm");
    assert_eq!(jobs(Trusted(Shared), Some("t2"), computing(1)), "mcm");
}

#[test]
fn even_the_last_runs_killer_must_reach_the_mutant() {
    for letter in ["f", "h"] {
        let never_reaches = |job: &Job| Attempt {
            events: Vec::new(),
            ..if_mutated(letter, job)
        };
        let mut test_set = test_set_with(Trusted(Sandboxed), Workload::Computes);
        let tried = trial(&mut test_set, Some("t1"), never_reaches);
        assert_eq!(tried.output.status, Status::RuntimeError);
        assert_eq!(test_set.tests[1].trust, Trusted(Sandboxed));
    }
}

#[test]
fn load_may_explain_a_failure_that_is_late_or_that_follows_a_wait() {
    let load = |workload, milliseconds| {
        let mut test_set = test_set_with(Trusted(Sandboxed), workload);
        test_set.measure(2, computing(100));
        let failure = Attempt {
            cost: computing(milliseconds),
            ..Attempt::default()
        };
        load_of(&test_set, &[2, 1], &failure)
    };
    assert_eq!(load(Workload::Waits, 24), Load::RuledOut);
    assert_eq!(load(Workload::Waits, 25), Load::MayExplain);
    assert_eq!(load(Workload::Computes, 100), Load::RuledOut);
    assert_eq!(load(Workload::Computes, 101), Load::MayExplain);
}

#[test]
fn when_the_first_suspect_proves_flaky_each_of_the_others_is_tried() {
    let mut test_set = test_set(1, 3);
    let mut runs = 0;
    let tried = trial(&mut test_set, None, |job| {
        runs += 1;
        attempt(job, |test| match test {
            "t2" => runs < 3,
            "t3" => runs > 1 && variant(job) == 1,
            _ => false,
        })
    });
    let mutated_jobs = tried.jobs.iter().filter(|job| variant(job) == 1);
    let batches: Vec<String> = mutated_jobs.map(|job| job.filters.join(" ")).collect();
    assert_eq!(batches, ["t1 t2 t3", "t1", "t3", "t3"]);
    assert_eq!(tried.output.killer.as_deref(), Some("t3"));
    assert_eq!(test_set.tests[2].trust, Flaky);
}

#[test]
fn a_suite_that_runs_in_order_is_met_whole_and_names_its_killer() {
    let mut test_set = test_set(1, 2);
    test_set.suites[0].is_in_order = true;
    let tried = trial(&mut test_set, None, |job| {
        let mut attempt = attempt(job, |_| false);
        if job.filters.is_empty() && variant(job) == 1 {
            attempt.outcome = Outcome::Failed {
                tests: vec!["t2".into()],
                kind: FailureKind::Ordinary,
            };
        }
        attempt
    });
    assert_eq!(tried.output.reason.as_deref(), Some("`t2` fails"));
    assert_eq!(tried.output.tests_completed, 3);
}

#[test]
fn each_test_keeps_the_record_that_orders_later_trials() {
    let mut test_set = test_set(1, 2);
    let survivor = trial(&mut test_set, None, from_letters("p")).output;
    assert_eq!(survivor.tests_completed, 2);
    let killed = trial(&mut test_set, None, killed_by("t2")).output;
    assert_eq!(killed.tests_completed, 1);

    for test in &test_set.tests[1..] {
        assert_eq!(test.reached, 2);
        assert_eq!(test.passed, 1);
    }
    assert_eq!(test_set.tests[1].kills.len(), 0);
    assert_eq!(test_set.tests[2].kills.len(), 1);
}

#[test]
fn a_run_that_misses_the_mutant_is_made_again_and_is_never_a_survival() {
    // The test reaches the mutant in the runs that `reaches` picks, and then always detects it.
    let status = |reaches: fn(u32) -> bool| {
        let mut runs = 0;
        let tried = trial(&mut test_set(1, 1), None, |job| {
            runs += 1;
            if reaches(runs) {
                if_mutated("f", job)
            } else {
                Attempt::default()
            }
        });
        tried.output.status
    };
    assert_eq!(status(|run| run.is_multiple_of(7)), Status::Killed);
    assert_eq!(status(|run| run == 1), Status::NoCoverage);
    assert_eq!(status(|_| false), Status::NoCoverage);
}
