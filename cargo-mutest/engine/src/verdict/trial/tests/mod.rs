//! The decisions of a whole run of trials, against executors that follow a script.

mod random;
mod sharing;

use super::*;
use crate::model::cost::Runaway;
use crate::model::exit::Stop;
use crate::testing::{Attempt, Isolation, Job, Outcome};
use crate::verdict::schedule::Scheduler;
use crate::verdict::schedule::scripted::{Scripted, attempt, computing, mutant, test_set, variant};
use crate::verdict::schedule::trust::{Evidence, Trust};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Site;
use std::time::Duration;

/// The mutants with the ids and variants 1 to `count`.
fn mutants(count: u32) -> Vec<Mutant> {
    (1..=count).map(mutant).collect()
}

/// Tries `count` mutants, and returns the verdict that was last emitted for each. The script may
/// interrupt the run.
fn judge(
    test_set: &mut TestSet,
    count: u32,
    script: impl FnMut(&Job) -> Result<Attempt> + Send,
) -> Vec<Verdict> {
    let mutants = mutants(count);
    let mut emitted = vec![Verdict::pending(); mutants.len()];
    let mut trials = Trials {
        coverage: &full_coverage(test_set),
        last_killers: &HashMap::new(),
        verdicts: HashMap::new(),
        earlier: EarlierTrials::default(),
    };
    let executor = Scripted::new(script);
    let ended = trials.run(
        executor.pool(),
        test_set,
        &Vec::from_iter(&mutants),
        |_, mutant, verdict| {
            let number: usize = mutant.id.parse()?;
            emitted[number - 1] = verdict.clone();
            Ok(ControlFlow::Continue(()))
        },
    );
    if let Err(error) = ended {
        assert!(matches!(error.downcast_ref(), Some(Stop::Interrupted)));
    }
    emitted
}

/// The coverage in which every single test reaches every mutant.
pub fn full_coverage(test_set: &TestSet) -> Coverage {
    let mut coverage = Coverage::default();
    for test in 0..test_set.tests.len() {
        if !test_set.is_whole(test) {
            coverage.add(test, &[Event::Reached(Site::default())]);
        }
    }
    coverage
}

/// One suite with this many tests, which all run in the sandbox.
fn sandboxed(members: usize) -> TestSet {
    let mut test_set = test_set(1, members);
    test_set.learn(&test_set.members(0), Evidence::PassedInSandbox);
    test_set
}

fn statuses(verdicts: &[Verdict]) -> Vec<Status> {
    verdicts.iter().map(|verdict| verdict.status).collect()
}

#[test]
fn a_kill_needs_controls_apart_and_then_a_second_failure() {
    let mut jobs = Vec::new();
    let verdicts = judge(&mut test_set(1, 3), 1, |job| {
        jobs.push(format!(
            "mutant {}, {} tests, {:?}",
            variant(job),
            job.filters.len(),
            job.isolation
        ));
        Ok(attempt(job, |test| test == "t2" && variant(job) == 1))
    });
    let mut expected = vec!["mutant 1, 3 tests, Shared"];
    expected.extend(["mutant 0, 1 tests, Apart"; 12]);
    expected.push("mutant 1, 1 tests, Apart");
    assert_eq!(jobs, expected);
    assert_eq!(verdicts[0].reason.as_deref(), Some("`t2` fails"));
}

#[test]
fn tests_that_fail_only_together_kill_unless_they_do_so_unmutated() {
    let verdicts = judge(&mut test_set(1, 2), 1, |job| {
        let is_mutated_batch = job.filters.len() > 1 && variant(job) == 1;
        Ok(attempt(job, |test| test == "t2" && is_mutated_batch))
    });
    assert_eq!(statuses(&verdicts), [Status::Killed]);

    let verdicts = judge(&mut test_set(1, 2), 1, |job| {
        Ok(attempt(job, |test| test == "t2" && job.filters.len() > 1))
    });
    assert_eq!(statuses(&verdicts), [Status::Survived]);
}

#[test]
fn kills_are_withdrawn_when_their_test_proves_flaky_at_the_end() {
    let mut test_set = sandboxed(1);
    let mut runs = 0;
    let verdicts = judge(&mut test_set, 2, |job| {
        runs += 1;
        Ok(attempt(job, |_| variant(job) > 0 || runs == 9))
    });
    assert_eq!(statuses(&verdicts), [Status::Survived; 2]);
    assert_eq!(test_set.tests[1].trust, Trust::Flaky);
}

#[test]
fn a_survivor_is_tried_again_once_its_test_is_known_to_need_the_machine_to_itself() {
    let verdicts = judge(&mut test_set(1, 2), 2, |job| {
        let fails = variant(job) == 1 && job.isolation == Isolation::Alone;
        Ok(Attempt {
            is_disturbed: variant(job) == 2,
            ..attempt(job, |_| fails)
        })
    });
    assert_eq!(statuses(&verdicts), [Status::Killed, Status::Survived]);
    assert_eq!(verdicts[1].lone_tests, 2);
}

#[test]
fn of_known_verdicts_only_those_that_still_hold_are_kept() {
    let mut test_set = test_set(1, 2);
    test_set.learn(&[2], Evidence::Unsteady);
    let killed_by = |test: &str| Verdict::detected(Status::Killed, test.into(), "fails");
    let known = HashMap::from([
        ("1".to_owned(), killed_by("t1")),
        ("3".to_owned(), killed_by("t2")),
        ("4".to_owned(), Verdict::pending()),
    ]);
    let mut trials = Trials {
        coverage: &full_coverage(&test_set),
        last_killers: &HashMap::new(),
        verdicts: known,
        earlier: EarlierTrials::default(),
    };
    let passing = Scripted::new(|job: &Job| Ok(attempt(job, |_| false)));
    let mut emitted = Vec::new();
    let ended = trials.run(
        passing.pool(),
        &mut test_set,
        &Vec::from_iter(&mutants(4)),
        |_, mutant, verdict| {
            emitted.push(format!("{} {:?}", mutant.id, verdict.status));
            Ok(ControlFlow::Continue(()))
        },
    );
    assert!(ended.unwrap().is_continue());
    assert_eq!(
        emitted,
        [
            "3 Pending",
            "4 Pending",
            "2 Survived",
            "3 Survived",
            "4 Survived"
        ]
    );
}

#[test]
fn an_interrupt_leaves_no_kill_by_a_test_that_has_proved_flaky() {
    let mut runs = 0;
    let verdicts = judge(&mut sandboxed(2), 1, |job| {
        runs += 1;
        anyhow::ensure!(runs < 6, Stop::Interrupted);
        Ok(attempt(job, |test| {
            test == "t1" && (variant(job) == 1 || runs == 5)
        }))
    });
    assert_eq!(verdicts[0].status, Status::Pending);
    assert_eq!(runs, 6);
}

#[test]
fn what_is_not_the_mutants_doing_is_no_verdict() {
    let reason = |script: fn(&Job) -> Attempt| {
        let verdict = judge(&mut test_set(1, 1), 1, |job| Ok(script(job))).remove(0);
        assert_eq!(verdict.status, Status::RuntimeError);
        verdict.reason.unwrap()
    };
    let always_fails = reason(|job| attempt(job, |_| true));
    assert!(always_fails.contains("now fails with no mutant on"));

    let never_reaches = reason(|job| Attempt {
        events: Vec::new(),
        ..attempt(job, |_| variant(job) > 0)
    });
    assert!(never_reaches.contains("without running"));

    let logs_nothing = reason(|job| Attempt {
        is_silent: true,
        ..attempt(job, |_| false)
    });
    assert!(logs_nothing.contains("never reported"));
}

#[test]
fn an_endless_loop_is_run_once_but_a_wait_is_confirmed() {
    for (cause, expected_runs) in [
        (Runaway::Spinning, 1),
        (Runaway::Deadlock, 2),
        (Runaway::Blocked(Duration::MAX), 2),
    ] {
        let mut mutated_runs = 0;
        let verdicts = judge(&mut sandboxed(1), 1, |job| {
            let mut attempt = attempt(job, |_| false);
            if variant(job) > 0 {
                mutated_runs += 1;
                attempt.outcome = Outcome::Runaway { test: None, cause };
            }
            Ok(attempt)
        });
        assert_eq!(verdicts[0].status, Status::Timeout);
        assert_eq!(mutated_runs, expected_runs);
    }
}

#[test]
fn a_test_that_writes_to_the_copy_is_believed_only_alone() {
    let mut test_set = test_set(1, 1);
    let verdicts = judge(&mut test_set, 2, |job| {
        Ok(Attempt {
            is_disturbed: true,
            ..attempt(job, |_| job.isolation != Isolation::Alone)
        })
    });
    assert_eq!(statuses(&verdicts), [Status::Survived; 2]);
    assert_eq!(test_set.tests[1].trust, Trust::Unproven(Isolation::Alone));
}

#[test]
fn waiting_jobs_leave_their_cores_to_more_but_only_in_the_sandbox() {
    // Of eight trials on two cores, how many start while none ends.
    let started_jobs = |mut test_set: TestSet, is_waiting: fn(usize) -> bool| {
        let coverage = full_coverage(&test_set);
        let mutants = mutants(8);
        let trials = mutants
            .iter()
            .map(|mutant| Trial::new(mutant, &coverage, None));
        let mut scheduler = Scheduler::new(2, trials);
        let mut started = 0;
        for _ in 0..8 {
            started += scheduler.start_jobs(&mut test_set, is_waiting).len();
        }
        started
    };
    assert_eq!(started_jobs(sandboxed(1), |_| true), 8);
    assert_eq!(started_jobs(sandboxed(1), |_| false), 2);
    assert_eq!(started_jobs(test_set(1, 1), |_| true), 2);
}

#[test]
fn a_slow_test_runs_in_full_for_one_control_and_one_audit_however_many_it_kills() {
    let full_cost = computing(10_000);
    let mut test_set = sandboxed(1);
    test_set.tests[1].cost = Some(full_cost);
    let mut full_runs = 0;
    let verdicts = judge(&mut test_set, 5, |job| {
        if variant(job) > 0 {
            return Ok(Attempt {
                cost: computing(1000),
                ..attempt(job, |_| true)
            });
        }
        full_runs += 1;
        Ok(Attempt {
            cost: full_cost,
            ..attempt(job, |_| false)
        })
    });
    assert_eq!(statuses(&verdicts), [Status::Killed; 5]);
    assert_eq!(full_runs, 2);
}

#[test]
fn an_unsandboxed_test_that_begins_to_alternate_loses_the_kills_that_it_got_by_that() {
    let mut test_set = test_set(1, 1);
    let mut runs = 0_u32;
    let verdicts = judge(&mut test_set, 2, |job| {
        runs += 1;
        // The first mutant takes a failure, twelve controls and a repeat.
        let has_turned = runs > 14;
        let fails = if has_turned {
            !runs.is_multiple_of(2)
        } else {
            variant(job) == 1
        };
        Ok(attempt(job, |_| fails))
    });
    assert_eq!(statuses(&verdicts), [Status::Survived; 2]);
    assert_eq!(test_set.tests[1].trust, Trust::Flaky);
}

#[test]
fn a_mutant_that_goes_on_from_an_earlier_trial_meets_only_the_new_tests() {
    let mut test_set = test_set(2, 1);
    let survived = Verdict {
        status: Status::Survived,
        tests_completed: 1,
        ..Verdict::default()
    };
    let unknown = Verdict::new(Status::RuntimeError, "no disk");
    let verdicts = [("1", survived.clone()), ("2", survived), ("3", unknown)];
    let mut trials = Trials {
        coverage: &full_coverage(&test_set),
        last_killers: &HashMap::new(),
        verdicts: HashMap::new(),
        earlier: EarlierTrials {
            tests: 2,
            verdicts: verdicts
                .map(|(id, verdict)| (id.to_owned(), verdict))
                .into(),
        },
    };
    let mut met_old_test = Vec::new();
    let executor = Scripted::new(|job: &Job| {
        if job.suite == 0 {
            met_old_test.push(variant(job));
        }
        Ok(attempt(job, |_| variant(job) == 2))
    });
    let mutants = mutants(3);
    let go_on = |_: &TestSet, _: &Mutant, _: &Verdict| Ok(ControlFlow::Continue(()));
    let ended = trials.run(
        executor.pool(),
        &mut test_set,
        &Vec::from_iter(&mutants),
        go_on,
    );

    assert!(ended.unwrap().is_continue());
    assert_eq!(met_old_test, [3]);
    assert_eq!(trials.verdicts["1"].status, Status::Survived);
    assert_eq!(trials.verdicts["1"].tests_completed, 2);
    assert_eq!(trials.verdicts["2"].status, Status::Killed);
}
