//! The decisions of a run, against executors that follow a script.

use super::search::Trial;
use super::*;
use crate::model::cost::{Cost, Runaway};
use crate::model::exit::Stop;
use crate::testing::{Attempt, Isolation, Job, Outcome};
use crate::verdict::schedule::Scheduler;
use crate::verdict::schedule::scripted::{Scripted, attempt, mutant, test_set, variant};
use crate::verdict::schedule::trust::{Evidence, Trust};
use fastrand::Rng;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Site;
use std::time::Duration;

/// The verdicts of mutants 1 to `count` as they were last told, whether or not the run ended well.
fn judge(
    test_set: &mut TestSet,
    count: u32,
    script: impl FnMut(&Job) -> Result<Attempt> + Send,
) -> Vec<Verdict> {
    let (mutants, mut told) = (
        Vec::from_iter((1..=count).map(mutant)),
        vec![Verdict::default(); count as usize],
    );
    let mut trials = Trials {
        coverage: &coverage(test_set),
        hints: &HashMap::new(),
        verdicts: HashMap::new(),
    };
    let tell = |_: &TestSet, mutant: &Mutant, verdict: &Verdict| {
        told[mutant.id.parse::<usize>()? - 1] = verdict.clone();
        Ok(())
    };
    drop(trials.run(
        Scripted::new(script).pool(),
        test_set,
        &Vec::from_iter(&mutants),
        tell,
    ));
    told
}

/// Every member reaches every mutant.
pub fn coverage(test_set: &TestSet) -> Coverage {
    let mut coverage = Coverage::default();
    let members = (0..test_set.tests.len()).filter(|&test| !test_set.is_whole(test));
    members.for_each(|test| coverage.add(test, &[Event::Reached(Site::default())]));
    coverage
}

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
        jobs.push((variant(job), job.filters.len(), job.isolation));
        Ok(attempt(job, |test| test == "t2" && variant(job) == 1))
    });
    let expected = [
        vec![(1, 3, Isolation::Shared)],
        vec![(0, 1, Isolation::Apart); 12],
        vec![(1, 1, Isolation::Apart)],
    ];
    assert_eq!(
        (jobs, verdicts[0].reason.as_deref()),
        (expected.concat(), Some("`t2` fails"))
    );
}

#[test]
fn tests_that_fail_only_together_kill_unless_they_do_so_unmutated() {
    let together = |job: &Job| {
        Ok(attempt(job, |test| {
            test == "t2" && job.filters.len() > 1 && variant(job) == 1
        }))
    };
    assert_eq!(
        statuses(&judge(&mut test_set(1, 2), 1, together)),
        [Status::Killed]
    );
    let always = |job: &Job| Ok(attempt(job, |test| test == "t2" && job.filters.len() > 1));
    assert_eq!(
        statuses(&judge(&mut test_set(1, 2), 1, always)),
        [Status::Survived]
    );
}

#[test]
fn kills_are_taken_back_when_their_test_proves_flaky_at_the_end() {
    let (mut test_set, mut runs) = (sandboxed(1), 0);
    let verdicts = judge(&mut test_set, 2, |job| {
        runs += 1;
        Ok(attempt(job, |_| variant(job) > 0 || runs == 9))
    });
    assert_eq!(
        (statuses(&verdicts), test_set.tests[1].trust),
        (vec![Status::Survived; 2], Trust::Flaky)
    );
}

#[test]
fn a_survivor_is_tried_again_once_its_test_is_known_to_need_a_turn_alone() {
    let verdicts = judge(&mut test_set(1, 2), 2, |job| {
        let fails = variant(job) == 1 && job.isolation == Isolation::Alone;
        Ok(Attempt {
            is_disturbed: variant(job) == 2,
            ..attempt(job, |_| fails)
        })
    });
    assert_eq!(
        (statuses(&verdicts), verdicts[1].lone_tests),
        (vec![Status::Killed, Status::Survived], 2)
    );
}

#[test]
fn of_known_verdicts_only_those_that_still_stand_are_kept() {
    let (mut test_set, mutants, mut told) = (
        test_set(1, 2),
        Vec::from_iter((1..=4).map(mutant)),
        Vec::new(),
    );
    test_set.learn(&[2], Evidence::Unsteady);
    let killed = |test: &str| Verdict::detected(Status::Killed, test.into(), "fails");
    let known = [
        ("1", killed("t1")),
        ("3", killed("t2")),
        ("4", Verdict::default()),
    ];
    let verdicts = known.map(|(id, verdict)| (id.to_owned(), verdict)).into();
    let mut trials = Trials {
        coverage: &coverage(&test_set),
        hints: &HashMap::new(),
        verdicts,
    };
    let passing = Scripted::new(|job: &Job| Ok(attempt(job, |_| false)));
    let tell = |_: &TestSet, mutant: &Mutant, verdict: &Verdict| {
        told.push(format!("{} {:?}", mutant.id, verdict.status));
        Ok(())
    };
    trials
        .run(
            passing.pool(),
            &mut test_set,
            &Vec::from_iter(&mutants),
            tell,
        )
        .unwrap();
    assert_eq!(
        told,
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
fn an_interrupt_leaves_no_kill_standing_on_a_test_that_has_proved_flaky() {
    let mut runs = 0;
    let verdicts = judge(&mut sandboxed(2), 1, |job| {
        runs += 1;
        anyhow::ensure!(runs < 6, Stop::Interrupted);
        Ok(attempt(job, |test| {
            test == "t1" && (variant(job) == 1 || runs == 5)
        }))
    });
    assert_eq!((verdicts[0].status, runs), (Status::Pending, 6));
}

#[test]
fn what_is_not_the_mutants_doing_is_no_verdict() {
    let reason = |script: fn(&Job) -> Attempt| {
        let verdict = judge(&mut test_set(1, 1), 1, |job| Ok(script(job))).remove(0);
        assert_eq!(verdict.status, Status::RuntimeError);
        verdict.reason.unwrap()
    };
    assert!(reason(|job| attempt(job, |_| true)).contains("now fails with no mutant on"));
    assert!(
        reason(|job| Attempt {
            events: vec![],
            ..attempt(job, |_| variant(job) > 0)
        })
        .contains("without running")
    );
    assert!(
        reason(|job| Attempt {
            is_silent: true,
            ..attempt(job, |_| false)
        })
        .contains("never reported")
    );
}

#[test]
fn an_endless_loop_is_run_once_but_a_wait_is_confirmed() {
    for (runaway, expected) in [
        (Runaway::Spinning, 1),
        (Runaway::Deadlock, 2),
        (Runaway::Blocked(Duration::MAX), 2),
    ] {
        let mut mutated = 0;
        let verdicts = judge(&mut sandboxed(1), 1, |job| {
            mutated += variant(job);
            let outcome = if variant(job) > 0 {
                Outcome::Runaway {
                    test: None,
                    cause: runaway,
                }
            } else {
                Outcome::Passed
            };
            Ok(Attempt {
                outcome,
                ..attempt(job, |_| false)
            })
        });
        assert_eq!((verdicts[0].status, mutated), (Status::Timeout, expected));
    }
}

#[test]
fn a_test_that_writes_to_the_copy_is_believed_only_alone() {
    let mut test_set = test_set(1, 1);
    let script = |job: &Job| {
        Ok(Attempt {
            is_disturbed: true,
            ..attempt(job, |_| job.isolation != Isolation::Alone)
        })
    };
    assert_eq!(
        statuses(&judge(&mut test_set, 2, script)),
        [Status::Survived; 2]
    );
    assert_eq!(test_set.tests[1].trust, Trust::Unproven(Isolation::Alone));
}

/// Jobs end in any order. A test that is not sandboxed fails whenever another job overlaps it, and
/// the run may be cut off at any job. Only `t1` can detect anything, and only the even mutants.
#[test]
fn collisions_and_interrupts_never_kill_and_hide_no_kill() {
    for seed in 0..300 {
        let (mut rng, mut test_set) = (Rng::with_seed(seed), test_set(2, 3));
        test_set.learn(
            &Vec::from_iter((0..8).filter(|_| rng.bool())),
            Evidence::PassedInSandbox,
        );
        let (coverage, mutants) = (coverage(&test_set), Vec::from_iter((1..=8).map(mutant)));
        let mut scheduler = Scheduler::new(
            rng.usize(1..5),
            mutants.iter().map(|it| Trial::new(it, &coverage, None)),
        );
        let mut running: Vec<(usize, Job, bool)> = Vec::new();
        let is_interrupted = rng.bool();
        for _ in 0..if is_interrupted {
            rng.usize(..200)
        } else {
            usize::MAX
        } {
            running.extend(
                scheduler
                    .start_jobs(&mut test_set, |worker| {
                        (seed as usize + worker).is_multiple_of(3)
                    })
                    .into_iter()
                    .map(|start| (start.worker, start.job, false)),
            );
            let Some(index) = rng.choice(0..running.len()) else {
                break;
            };
            let has_company = running
                .iter()
                .filter(|it| it.1.isolation != Isolation::Sandboxed)
                .count()
                > 1;
            running
                .iter_mut()
                .for_each(|it| it.2 |= has_company && it.1.isolation != Isolation::Sandboxed);
            let (worker, job, has_collided) = running.swap_remove(index);
            assert!(
                !(has_collided && job.isolation >= Isolation::Apart),
                "seed {seed}"
            );
            let detects = variant(&job) > 0 && variant(&job).is_multiple_of(2);
            scheduler.end_job(
                &mut test_set,
                worker,
                attempt(&job, |test| has_collided || (test == "t1" && detects)),
            );
        }
        assert!(
            is_interrupted || scheduler.finished.len() == mutants.len(),
            "seed {seed}"
        );
        for (mutant, verdict) in &scheduler.finished {
            let is_detectable = mutant.instances[0].switch.variant.is_multiple_of(2);
            assert_eq!(
                verdict.status,
                if is_detectable {
                    Status::Killed
                } else {
                    Status::Survived
                },
                "seed {seed}"
            );
        }
    }
}

/// The odds are those of docs/limits.md.
#[test]
fn a_test_that_fails_at_random_kills_no_more_often_than_the_docs_say() {
    const RUNS: u64 = 600;
    const MUTANTS: u32 = 5;
    for (is_interrupted, odds) in [(false, 300), (true, 4)] {
        for chance in [0.02, 0.15, 0.5] {
            let false_kills = |seed: u64| {
                let (mut rng, mut jobs) = (Rng::with_seed(seed), 0);
                let mut test_set = if seed.is_multiple_of(2) {
                    sandboxed(2)
                } else {
                    test_set(1, 2)
                };
                let last_job = if is_interrupted {
                    rng.u32(..40)
                } else {
                    u32::MAX
                };
                let verdicts = judge(&mut test_set, MUTANTS, |job| {
                    jobs += 1;
                    let attempt = attempt(job, |test| test == "t1" && rng.f64() < chance);
                    if jobs > last_job {
                        Err(Stop::Interrupted.into())
                    } else {
                        Ok(attempt)
                    }
                });
                verdicts
                    .iter()
                    .filter(|verdict| verdict.status.is_detected())
                    .count() as u64
            };
            let killed: u64 = (0..RUNS).map(false_kills).sum();
            assert!(
                killed * odds <= RUNS * u64::from(MUTANTS),
                "{killed} false kills at a chance of {chance}"
            );
        }
    }
}

#[test]
fn only_registered_mutants_are_tried() {
    let mutants = Vec::from_iter((1..=3).map(mutant));
    let registry = [3, 1, 9]
        .map(|variant| mutant(variant).instances[0].address())
        .into();
    let tried = each::registered(&registry, &Vec::from_iter(&mutants));
    assert_eq!(
        Vec::from_iter(tried.iter().map(|mutant| &mutant.id)),
        ["1", "3"]
    );
}

#[test]
fn waiting_jobs_leave_their_cores_to_more_but_only_in_the_sandbox() {
    for (mut test_set, is_waiting, expected) in [
        (sandboxed(1), true, 8),
        (sandboxed(1), false, 2),
        (test_set(1, 1), true, 2),
    ] {
        let (coverage, mutants) = (coverage(&test_set), Vec::from_iter((1..=8).map(mutant)));
        let mut scheduler =
            Scheduler::new(2, mutants.iter().map(|it| Trial::new(it, &coverage, None)));
        assert_eq!(
            (0..8)
                .map(|_| scheduler.start_jobs(&mut test_set, |_| is_waiting).len())
                .sum::<usize>(),
            expected
        );
    }
}

#[test]
fn a_slow_test_runs_in_full_for_one_control_and_one_audit_however_many_it_kills() {
    let (mut test_set, mut full_runs) = (sandboxed(1), 0);
    let cost = |seconds| Cost {
        wall: Duration::from_secs(seconds),
        cpu: Duration::from_secs(seconds),
        ..Cost::default()
    };
    test_set.tests[1].cost = Some(cost(10));
    let verdicts = judge(&mut test_set, 5, |job| {
        full_runs += u32::from(variant(job) == 0);
        Ok(Attempt {
            cost: cost(if variant(job) == 0 { 10 } else { 1 }),
            ..attempt(job, |_| variant(job) > 0)
        })
    });
    assert_eq!(
        (statuses(&verdicts), full_runs),
        (vec![Status::Killed; 5], 2)
    );
}
