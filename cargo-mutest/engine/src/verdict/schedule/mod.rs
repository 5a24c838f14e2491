//! Decides which job runs when. A task is plain state that asks for one job after another; the
//! scheduler is plain state that lets those jobs start; only [`run`] has threads.

pub mod control;
#[cfg(test)]
pub mod scripted;
pub mod test_set;
pub mod trust;

use crate::model::cost::BaselineTimeout;
use crate::testing::{Attempt, Executor, Isolation, Job, WAITING_JOBS};
use anyhow::{Context, Result};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::mpsc;
use std::time::Duration;
use test_set::TestSet;

const LOOK_FOR_WAITING: Duration = Duration::from_millis(10);

/// An executor, and how many jobs it may keep busy.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    pub executor: &'a dyn Executor,
    pub jobs: usize,
}

/// A job that is to start on a worker.
pub struct Assignment {
    pub worker: usize,
    pub job: Job,
}

pub trait Task {
    type Output;

    /// Takes what came of the last job that it asked for, or nothing at its start.
    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Self::Output>;

    /// For the job that it has just asked for.
    fn timeout(&self) -> Option<BaselineTimeout> {
        None
    }
}

pub enum Step<T> {
    /// A task keeps its turn for as long as each of its jobs is `Apart` or `Alone`. So no other
    /// mutant can leave something behind between a control and the run that it vouches for.
    Run {
        tests: Vec<usize>,
        mode: Mode,
        isolation: Isolation,
    },
    Done(T),
}

/// In a task's `step`: the output of a task within it, or else a return with the job that it asks for.
macro_rules! finish {
    ($step:expr) => {
        match $step {
            Step::Run {
                tests,
                mode,
                isolation,
            } => {
                return Step::Run {
                    tests,
                    mode,
                    isolation,
                }
            }
            Step::Done(output) => output,
        }
    };
}
pub(crate) use finish;

pub struct Scheduler<T: Task> {
    jobs: usize,
    waiting: VecDeque<T>,
    /// The tasks that have begun, each with its next job, the earliest first.
    ready: VecDeque<Slot<T>>,
    /// By worker. Only sandboxed jobs get the workers from `jobs` on, since tests choose ports by the number.
    running: Vec<Option<Slot<T>>>,
    pub finished: Vec<T::Output>,
}

struct Slot<T> {
    task: T,
    tests: Vec<usize>,
    job: Job,
}

impl<T: Task> Scheduler<T> {
    /// One job is one at a time.
    pub fn new(jobs: usize, tasks: impl IntoIterator<Item = T>) -> Scheduler<T> {
        let running = (0..if jobs == 1 {
            1
        } else {
            jobs * (1 + WAITING_JOBS)
        })
            .map(|_| None)
            .collect();
        Scheduler {
            jobs,
            waiting: tasks.into_iter().collect(),
            ready: VecDeque::new(),
            running,
            finished: Vec::new(),
        }
    }

    /// Takes a worker's attempt, if one has ended, and returns the jobs that may start now.
    pub fn start_jobs(
        &mut self,
        test_set: &mut TestSet,
        is_waiting: impl Fn(usize) -> bool,
    ) -> Vec<Assignment> {
        let mut free = self.jobs.saturating_sub(
            self.busy()
                .filter(|&(worker, _)| !is_waiting(worker))
                .count(),
        );
        let mut starting = Vec::new();
        while free > 0 {
            if let Some((index, worker)) = self.startable()
                && let Some(slot) = self.ready.remove(index)
            {
                starting.push(Assignment {
                    worker,
                    job: slot.job.clone(),
                });
                (self.running[worker], free) = (Some(slot), free - 1);
            // A task that begins early cannot learn from the kills before it.
            } else if self.ready.len() < 4 * self.jobs
                && let Some(task) = self.waiting.pop_front()
            {
                let slot = self.advance(test_set, task, None);
                self.ready.extend(slot);
            } else {
                break;
            }
        }
        starting
    }

    fn busy(&self) -> impl Iterator<Item = (usize, Isolation)> {
        self.running
            .iter()
            .enumerate()
            .filter_map(|(worker, slot)| Some((worker, slot.as_ref()?.job.isolation)))
    }

    /// The first ready job that may run beside all that run, and that holds up no job which waits for its turn.
    fn startable(&self) -> Option<(usize, usize)> {
        let clash = |one: Isolation, other: Isolation| match one.max(other) {
            Isolation::Alone => true,
            Isolation::Apart => one.min(other) != Isolation::Sandboxed,
            _ => false,
        };
        self.ready
            .iter()
            .enumerate()
            .find_map(|(index, Slot { job, .. })| {
                let earlier = self.ready.range(..index).map(|slot| slot.job.isolation);
                let is_clear = !self
                    .busy()
                    .map(|it| it.1)
                    .chain(earlier)
                    .any(|other| clash(job.isolation, other));
                let is_spare = job.isolation == Isolation::Sandboxed && self.jobs > 1;
                let mut workers = if is_spare {
                    self.jobs..self.running.len()
                } else {
                    0..self.jobs
                };
                Some((
                    index,
                    workers.find(|&worker| is_clear && self.running[worker].is_none())?,
                ))
            })
    }

    /// An attempt that the sandbox stopped, or that another may have swayed, is made again with more isolation.
    pub fn end_job(&mut self, test_set: &mut TestSet, worker: usize, mut attempt: Attempt) {
        let Some(Slot { task, tests, job }) = self.running[worker].take() else {
            return;
        };
        test_set.record(&tests, &job, &mut attempt);
        let (has_breached, had_turn) = (
            attempt.events.contains(&Event::Breached),
            job.isolation >= Isolation::Apart,
        );
        let next = match job.isolation {
            Isolation::Sandboxed if has_breached && job.mode == Mode::Trace => Some(Slot {
                task,
                tests,
                job: Job {
                    isolation: Isolation::Shared,
                    ..job
                },
            }),
            _ if !had_turn && (has_breached || attempt.is_disturbed) => Some(Slot {
                task,
                tests,
                job: Job {
                    isolation: Isolation::Alone,
                    ..job
                },
            }),
            _ => self.advance(test_set, task, Some(attempt)),
        };
        match next {
            Some(slot) if had_turn => self.ready.push_front(slot),
            next => self.ready.extend(next),
        }
    }

    fn advance(
        &mut self,
        test_set: &mut TestSet,
        mut task: T,
        last: Option<Attempt>,
    ) -> Option<Slot<T>> {
        match task.step(test_set, last) {
            Step::Done(output) => {
                self.finished.push(output);
                None
            }
            Step::Run {
                tests,
                mode,
                isolation,
            } => {
                let job = Job {
                    timeout: task.timeout(),
                    ..test_set.job(&tests, mode, isolation)
                };
                Some(Slot { task, tests, job })
            }
        }
    }
}

/// Runs the tasks, and hands each output to `done` as it comes. An error or a `Break` ends it.
pub fn run<T: Task>(
    pool: Pool<'_>,
    test_set: &mut TestSet,
    tasks: impl IntoIterator<Item = T>,
    mut done: impl FnMut(&mut TestSet, T::Output) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let Pool { executor, jobs } = pool;
    let mut scheduler = Scheduler::new(jobs, tasks);
    std::thread::scope(|scope| {
        let (results, attempts) = mpsc::channel();
        let hire = |worker: usize| {
            let ((inbox, queue), results) = (mpsc::channel::<Job>(), results.clone());
            // A worker that panics must not leave the loop below waiting.
            let attempt = move |job: Job| {
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    executor.run(worker, &job)
                }))
            };
            scope.spawn(move || {
                queue
                    .iter()
                    .try_for_each(|job| results.send((worker, attempt(job).ok())).ok())
            });
            inbox
        };
        let mut inboxes = HashMap::new();
        loop {
            for Assignment { worker, job } in
                scheduler.start_jobs(test_set, |worker| executor.is_waiting(worker))
            {
                inboxes
                    .entry(worker)
                    .or_insert_with(|| hire(worker))
                    .send(job)?;
            }
            for output in scheduler.finished.drain(..) {
                if done(test_set, output)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            if scheduler.busy().next().is_none() {
                return Ok(ControlFlow::Continue(()));
            }
            if let Ok((worker, attempt)) = attempts.recv_timeout(LOOK_FOR_WAITING) {
                scheduler.end_job(test_set, worker, attempt.context("a worker has failed")??);
            }
        }
    })
}
