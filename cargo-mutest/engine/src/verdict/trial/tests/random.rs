//! Seeded simulations: neither collisions, nor interrupts, nor chance may make a false kill.

use super::*;
use fastrand::Rng;

/// A job that has started and not yet ended.
struct RunningJob {
    worker: usize,
    job: Job,
    /// The job is not sandboxed, and has overlapped with another such job.
    has_collided: bool,
}

#[test]
fn collisions_and_interrupts_never_kill_and_hide_no_kill() {
    for seed in 0..300 {
        simulate_collisions(seed);
    }
}

/// Jobs end in any order. A test that is not sandboxed fails whenever another such job overlaps
/// it, and the run may be cut off at any job. Only `t1` detects anything: the even mutants.
fn simulate_collisions(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut test_set = test_set(2, 3);
    let sandboxed_tests: Vec<usize> = (0..8).filter(|_| rng.bool()).collect();
    test_set.learn(&sandboxed_tests, Evidence::PassedInSandbox);
    let coverage = full_coverage(&test_set);
    let mutants = mutants(8);
    let trials = mutants
        .iter()
        .map(|mutant| Trial::new(mutant, &coverage, None));
    let mut scheduler = Scheduler::new(rng.usize(1..5), trials);
    let is_interrupted = rng.bool();
    let most_jobs = if is_interrupted {
        rng.usize(..200)
    } else {
        usize::MAX
    };

    let is_waiting = |worker: usize| (seed as usize + worker).is_multiple_of(3);
    let mut running = Vec::new();
    for _ in 0..most_jobs {
        for start in scheduler.start_jobs(&mut test_set, is_waiting) {
            running.push(RunningJob {
                worker: start.worker,
                job: start.job,
                has_collided: false,
            });
        }
        let Some(index) = rng.choice(0..running.len()) else {
            break;
        };
        mark_collisions(&mut running);
        let RunningJob {
            worker,
            job,
            has_collided,
        } = running.swap_remove(index);
        assert!(
            !has_collided || job.isolation < Isolation::Apart,
            "seed {seed}"
        );
        let detects = variant(&job) > 0 && variant(&job).is_multiple_of(2);
        let attempt = attempt(&job, |test| has_collided || (test == "t1" && detects));
        scheduler.end_job(&mut test_set, worker, attempt);
    }

    assert!(
        is_interrupted || scheduler.finished.len() == mutants.len(),
        "seed {seed}"
    );
    for judged in &scheduler.finished {
        let is_even = judged.mutant.instances[0].switch.variant.is_multiple_of(2);
        let expected = if is_even {
            Status::Killed
        } else {
            Status::Survived
        };
        assert_eq!(judged.verdict.status, expected, "seed {seed}");
    }
}

fn mark_collisions(running: &mut [RunningJob]) {
    let unprotected: Vec<&mut RunningJob> = running
        .iter_mut()
        .filter(|running| running.job.isolation != Isolation::Sandboxed)
        .collect();
    if unprotected.len() > 1 {
        for running in unprotected {
            running.has_collided = true;
        }
    }
}

const RUNS: u64 = 600;
const MUTANTS_PER_RUN: u32 = 5;

#[derive(Clone, Copy)]
enum Ending {
    Complete,
    Interrupted,
}

/// The odds are those of docs/limits.md.
#[test]
fn a_test_that_fails_at_random_kills_no_more_often_than_the_docs_say() {
    let tried = RUNS as usize * MUTANTS_PER_RUN as usize;
    for (ending, odds) in [(Ending::Complete, 300), (Ending::Interrupted, 4)] {
        for chance in [0.02, 0.15, 0.5] {
            let killed: usize = (0..RUNS)
                .map(|seed| false_kills(seed, chance, ending))
                .sum();
            assert!(
                killed * odds <= tried,
                "{killed} false kills at a chance of {chance}"
            );
        }
    }
}

/// The number of mutants that a test kills in one run, if it fails with this chance whatever is on.
fn false_kills(seed: u64, chance: f64, ending: Ending) -> usize {
    let mut rng = Rng::with_seed(seed);
    let mut test_set = if seed.is_multiple_of(2) {
        sandboxed(2)
    } else {
        test_set(1, 2)
    };
    let most_jobs = match ending {
        Ending::Complete => u32::MAX,
        Ending::Interrupted => rng.u32(..40),
    };
    let mut jobs = 0;
    let verdicts = judge(&mut test_set, MUTANTS_PER_RUN, |job| {
        jobs += 1;
        anyhow::ensure!(jobs <= most_jobs, Stop::Interrupted);
        Ok(attempt(job, |test| test == "t1" && rng.f64() < chance))
    });
    verdicts
        .iter()
        .filter(|verdict| verdict.status.is_detected())
        .count()
}
