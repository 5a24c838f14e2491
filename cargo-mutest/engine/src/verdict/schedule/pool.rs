//! Runs the scheduler's jobs on worker threads.

use super::test_set::TestSet;
use super::{Assignment, Scheduler, Task};
use crate::testing::{Attempt, Executor, Job};
use anyhow::{Result, anyhow};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::Duration;

/// How often to check whether a running job has begun to wait, which frees its core for another.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// An executor, and the number of cores that it may keep busy.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    pub executor: &'a dyn Executor,
    pub jobs: usize,
}

/// What a worker thread sends back when its job has ended.
struct EndedJob {
    worker: usize,
    result: Result<Attempt>,
}

/// Runs the tasks, and passes the output of each to `on_done` as soon as the task ends.
///
/// Returns `Continue` once every task has ended. If `on_done` returns `Break`, no further job
/// starts, and `Break` is returned as soon as the running jobs have ended. An error from
/// `on_done` or from the executor ends the run in the same way.
pub fn run<T: Task>(
    pool: Pool<'_>,
    test_set: &mut TestSet,
    tasks: impl IntoIterator<Item = T>,
    mut on_done: impl FnMut(&mut TestSet, T::Output) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let mut scheduler = Scheduler::new(pool.jobs, tasks);
    let is_waiting = |worker| pool.executor.is_waiting(worker);
    thread::scope(|scope| {
        let (ended_sender, ended_jobs) = mpsc::channel();
        // Most of the possible workers are never needed, so each thread starts with its first job.
        let mut workers: HashMap<usize, Sender<Job>> = HashMap::new();
        loop {
            for Assignment { worker, job } in scheduler.start_jobs(test_set, is_waiting) {
                let spawn = || spawn_worker(scope, pool.executor, worker, ended_sender.clone());
                workers.entry(worker).or_insert_with(spawn).send(job)?;
            }
            for output in scheduler.finished.drain(..) {
                if on_done(test_set, output)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            if scheduler.is_idle() {
                return Ok(ControlFlow::Continue(()));
            }
            if let Ok(ended) = ended_jobs.recv_timeout(POLL_INTERVAL) {
                scheduler.end_job(test_set, ended.worker, ended.result?);
            }
        }
    })
}

/// Starts a thread that runs each job sent to the returned channel, until that channel is dropped.
fn spawn_worker<'scope>(
    scope: &'scope Scope<'scope, '_>,
    executor: &'scope dyn Executor,
    worker: usize,
    ended_sender: Sender<EndedJob>,
) -> Sender<Job> {
    let (job_sender, jobs) = mpsc::channel();
    scope.spawn(move || {
        for job in jobs {
            // Even after a panic there must be a result, or `run` would wait for it for ever.
            let result = panic::catch_unwind(AssertUnwindSafe(|| executor.run(worker, &job)))
                .unwrap_or_else(|_| Err(anyhow!("a worker has failed")));
            if ended_sender.send(EndedJob { worker, result }).is_err() {
                break;
            }
        }
    });
    job_sender
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::schedule::control::Control;
    use crate::verdict::schedule::scripted::{Scripted, attempt, test_set};

    /// Three tasks, each of which runs one test once.
    fn three_tasks() -> impl Iterator<Item = Control> {
        (1..=3).map(|test| Control::new(&[test], 1))
    }

    #[test]
    fn the_result_says_whether_the_callback_stopped_the_run() {
        for (flow, expected_outputs) in
            [(ControlFlow::Continue(()), 3), (ControlFlow::Break(()), 1)]
        {
            let executor = Scripted::new(|job: &Job| Ok(attempt(job, |_| false)));
            let mut outputs = 0;
            let result = run(
                executor.pool(),
                &mut test_set(1, 3),
                three_tasks(),
                |_, _| {
                    outputs += 1;
                    Ok(flow)
                },
            );
            assert_eq!(result.unwrap(), flow);
            assert_eq!(outputs, expected_outputs);
        }
    }

    #[test]
    fn an_executor_that_panics_ends_the_run_with_an_error() {
        let executor = Scripted::new(|_: &Job| panic!("the executor has a bug"));
        let result = run(
            executor.pool(),
            &mut test_set(1, 3),
            three_tasks(),
            |_, _| Ok(ControlFlow::Continue(())),
        );
        assert_eq!(result.unwrap_err().to_string(), "a worker has failed");
    }
}
