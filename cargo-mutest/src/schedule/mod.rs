//! Decides which job runs when. A task is plain state that asks for one job after another; the
//! scheduler is plain state that lets those jobs start; only [`run`] has threads.

pub mod control;
pub mod roster;
#[cfg(test)]
pub mod scripted;
pub mod standing;

use crate::exec::{Attempt, Executor, Isolation, Job};
use anyhow::{Context, Result};
use mutest_protocol::event::Event;
use mutest_protocol::orders::Mode;
use roster::Roster;
use std::collections::VecDeque;
use std::sync::mpsc;

pub trait Task {
    type Output;

    /// Takes what came of the last job that it asked for, or nothing at its start.
    fn step(&mut self, roster: &mut Roster, last: Option<Attempt>) -> Step<Self::Output>;
}

pub enum Step<T> {
    /// A task keeps the machine to itself for as long as each of its jobs is `Alone`. So no other
    /// mutant can leave something behind between a control and the run that it vouches for.
    Run(Vec<usize>, Mode, Isolation),
    Done(T),
}

/// In a task's `step`: the output of a task within it, or else a return with the job that it asks for.
macro_rules! finish {
    ($step:expr) => {
        match $step {
            Step::Run(tests, mode, isolation) => return Step::Run(tests, mode, isolation),
            Step::Done(output) => output,
        }
    };
}
pub(crate) use finish;

pub struct Scheduler<T: Task> {
    waiting: VecDeque<T>,
    /// One for each worker.
    slots: Vec<Option<Slot<T>>>,
    /// The worker whose task has the machine to itself.
    owner: Option<usize>,
    pub finished: Vec<T::Output>,
}

struct Slot<T> {
    task: T,
    tests: Vec<usize>,
    job: Job,
    is_running: bool,
}

impl<T: Task> Scheduler<T> {
    pub fn new(workers: usize, tasks: impl IntoIterator<Item = T>) -> Scheduler<T> {
        let waiting: VecDeque<T> = tasks.into_iter().collect();
        Scheduler {
            slots: (0..workers.min(waiting.len())).map(|_| None).collect(),
            waiting,
            owner: None,
            finished: vec![],
        }
    }

    /// Takes a worker's attempt, or nothing at the start, and returns the jobs that may start now.
    pub fn next(&mut self, roster: &mut Roster, ended: Option<(usize, Attempt)>) -> Vec<(usize, Job)> {
        if let Some((worker, attempt)) = ended {
            self.take(roster, worker, attempt);
        }
        for worker in 0..self.slots.len() {
            while self.slots[worker].is_none()
                && let Some(task) = self.waiting.pop_front()
            {
                self.advance(roster, worker, task, None);
            }
        }
        let wants_turn = |slot: &Option<Slot<T>>| slot.as_ref().is_some_and(|it| it.job.isolation == Isolation::Alone);
        let next_owner = self.owner.filter(|&worker| wants_turn(&self.slots[worker]));
        self.owner = next_owner.or_else(|| self.slots.iter().position(wants_turn));
        let is_idle = self.slots.iter().flatten().all(|slot| !slot.is_running);
        let mut starting = Vec::new();
        for (worker, slot) in self.slots.iter_mut().enumerate() {
            let may_start = self.owner.is_none_or(|owner| owner == worker && is_idle);
            if let Some(slot) = slot.as_mut().filter(|slot| may_start && !slot.is_running) {
                slot.is_running = true;
                starting.push((worker, slot.job.clone()));
            }
        }
        starting
    }

    /// An attempt that the sandbox stopped, or that another may have swayed, is made again with more isolation.
    fn take(&mut self, roster: &mut Roster, worker: usize, mut attempt: Attempt) {
        let Some(Slot { task, tests, job, .. }) = self.slots[worker].take() else { return };
        roster.record(&tests, job.isolation, &mut attempt);
        let has_breached = attempt.events.contains(&Event::Breached);
        let isolation = match job.isolation {
            Isolation::Sandboxed if has_breached && job.mode == Mode::Trace => Isolation::Shared,
            Isolation::Sandboxed | Isolation::Shared if has_breached || attempt.is_disturbed => Isolation::Alone,
            _ => return self.advance(roster, worker, task, Some(attempt)),
        };
        self.slots[worker] = Some(Slot { task, tests, job: Job { isolation, ..job }, is_running: false });
    }

    fn advance(&mut self, roster: &mut Roster, worker: usize, mut task: T, last: Option<Attempt>) {
        match task.step(roster, last) {
            Step::Done(output) => self.finished.push(output),
            Step::Run(tests, mode, isolation) => {
                let job = roster.job(&tests, mode, isolation);
                self.slots[worker] = Some(Slot { task, tests, job, is_running: false });
            }
        }
    }
}

/// Runs the tasks, and hands each output to `done` as it comes. The first error ends it.
pub fn run<T: Task>(
    (executor, workers): (&dyn Executor, usize),
    roster: &mut Roster,
    tasks: impl IntoIterator<Item = T>,
    mut done: impl FnMut(&mut Roster, T::Output) -> Result<()>,
) -> Result<()> {
    let mut scheduler = Scheduler::new(workers, tasks);
    std::thread::scope(|scope| {
        let (results, attempts) = mpsc::channel();
        let hire = |worker: usize| {
            let ((inbox, jobs), results) = (mpsc::channel::<Job>(), results.clone());
            // A worker that panics must not leave the loop below waiting.
            let attempt =
                move |job: Job| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| executor.run(worker, &job)));
            scope.spawn(move || jobs.iter().try_for_each(|job| results.send((worker, attempt(job).ok())).ok()));
            inbox
        };
        let inboxes: Vec<mpsc::Sender<Job>> = (0..scheduler.slots.len()).map(hire).collect();
        let (mut ended, mut running) = (None, 0);
        loop {
            for (worker, job) in scheduler.next(roster, ended) {
                inboxes[worker].send(job)?;
                running += 1;
            }
            scheduler.finished.drain(..).try_for_each(|output| done(roster, output))?;
            if running == 0 {
                return Ok(());
            }
            let (worker, attempt) = attempts.recv()?;
            (ended, running) = (Some((worker, attempt.context("a worker has failed")??)), running - 1);
        }
    })
}
