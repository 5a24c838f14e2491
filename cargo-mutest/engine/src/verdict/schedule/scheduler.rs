//! Chooses the jobs that may start, so that the cores stay busy and no job runs beside one that
//! could change its result.

use super::test_set::TestSet;
use super::{Step, Task};
use crate::model::sharing::Sharing;
use crate::testing::{Attempt, Isolation, Job, WAITING_JOBS};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use std::collections::VecDeque;
use std::time::Duration;

/// The most tasks that may be queued for each core. The queue is kept short because a task orders
/// its tests when it starts, and can only learn from the kills that came before that.
const QUEUED_TASKS_PER_CORE: usize = 4;
/// A job that computes for longer than this is worth putting off until other jobs wait.
const LONG_COMPUTATION: Duration = Duration::from_millis(100);

/// The state of a set of tasks. Each task moves from `unstarted` to `queue`, goes back and forth
/// between `queue` and `running`, and leaves its output in `finished`.
pub struct Scheduler<T: Task> {
    /// The number of jobs that may compute at once.
    cores: usize,
    unstarted: VecDeque<T>,
    /// The tasks whose next job has yet to start, the earliest first.
    queue: VecDeque<ActiveTask<T>>,
    /// The tasks whose next job is put off until no other can start.
    postponed: VecDeque<ActiveTask<T>>,
    /// The task whose job each worker is running. The index is the worker's number.
    running: Vec<Option<ActiveTask<T>>>,
    /// The outputs of the tasks that have ended, for the caller to take.
    pub finished: Vec<T::Output>,
}

/// A task that has started, with the job that it has asked for.
struct ActiveTask<T> {
    task: T,
    /// The tests that the job runs.
    tests: Vec<usize>,
    job: Job,
    /// The worker that must run the job, since it has run the control before it.
    worker: Option<usize>,
    /// What the task's `Separate` jobs become. That is `Apart` once one of them has been void.
    for_separate: Isolation,
}

/// A job that is to start now, and the worker that is to run it.
pub struct Assignment {
    pub worker: usize,
    pub job: Job,
}

impl<T: Task> Scheduler<T> {
    /// With one core, only one job runs at a time, even while that job waits.
    pub fn new(cores: usize, tasks: impl IntoIterator<Item = T>) -> Scheduler<T> {
        let extra_workers = if cores == 1 { 0 } else { cores * WAITING_JOBS };
        Scheduler {
            cores,
            unstarted: tasks.into_iter().collect(),
            queue: VecDeque::new(),
            postponed: VecDeque::new(),
            running: (0..cores + extra_workers).map(|_| None).collect(),
            finished: Vec::new(),
        }
    }

    /// Returns the jobs that may start now, and counts them as running. `is_waiting` says whether
    /// a worker's job only waits at present, in which case the job needs no core.
    pub fn start_jobs(
        &mut self,
        test_set: &mut TestSet,
        is_waiting: impl Fn(usize) -> bool,
    ) -> Vec<Assignment> {
        let busy_cores = (0..self.running.len())
            .filter(|&worker| self.running[worker].is_some() && !is_waiting(worker))
            .count();
        let free_cores = self.cores.saturating_sub(busy_cores);

        let mut assignments = Vec::new();
        while assignments.len() < free_cores {
            if let Some(assignment) = self.start_queued_job(test_set) {
                assignments.push(assignment);
            } else if self.queue.len() < QUEUED_TASKS_PER_CORE * self.cores
                && let Some(task) = self.unstarted.pop_front()
            {
                if let Some(active) = self.advance(test_set, task, None, Isolation::Separate) {
                    self.enqueue(test_set, active);
                }
            } else if let Some(active) = self.postponed.pop_front() {
                self.queue.push_back(active);
            } else {
                break;
            }
        }
        assignments
    }

    /// Takes the result of a worker's job, and queues the next job of the same task.
    pub fn end_job(&mut self, test_set: &mut TestSet, worker: usize, mut attempt: Attempt) {
        let Some(mut active) = self.running[worker].take() else {
            return;
        };
        test_set.record(&active.tests, &active.job, &mut attempt);

        let isolation = active.job.isolation;
        if isolation == Isolation::Separate && (attempt.usage.is_swayed || attempt.is_disturbed) {
            attempt.is_void = true;
            active.for_separate = Isolation::Apart;
        } else if let Some(stricter) = isolation_for_retry(&active.job, &attempt) {
            active.job.isolation = stricter;
            self.queue.push_back(active);
            return;
        }
        let next = self.advance(test_set, active.task, Some(attempt), active.for_separate);
        let Some(mut next) = next else {
            return;
        };
        if isolation < Isolation::Separate {
            self.enqueue(test_set, next);
        } else if next.job.isolation == isolation {
            next.worker = Some(worker);
            self.queue.push_front(next);
        } else {
            // The job must not come between another task's control and its repeat.
            let continuing = self.queue.iter().take_while(|it| it.worker.is_some());
            self.queue.insert(continuing.count(), next);
        }
    }

    /// Whether no job is running.
    pub(super) fn is_idle(&self) -> bool {
        self.running.iter().all(Option::is_none)
    }

    /// Queues a task's next job, or puts it off.
    ///
    /// Where tests wait, the last mutants would leave the cores idle at the end of the run. So those
    /// start early, and the long computations of other mutants fill the time in which they wait.
    fn enqueue(&mut self, test_set: &TestSet, active: ActiveTask<T>) {
        let job = &active.job;
        let computes_long = job.expected.is_some_and(|cost| cost.cpu > LONG_COMPUTATION);
        let may_postpone = job.isolation == Isolation::Sandboxed
            && matches!(job.mode, Mode::Mutant(_))
            && self.postponed.len() < self.running.len() - self.cores;
        if computes_long && may_postpone && test_set.has_test_that_may_overlap() {
            self.postponed.push_back(active);
        } else {
            self.queue.push_back(active);
        }
    }

    /// Gives a worker to the first queued job that may start, if there is such a job.
    fn start_queued_job(&mut self, test_set: &TestSet) -> Option<Assignment> {
        for position in 0..self.queue.len() {
            if self.is_blocked(test_set, position) {
                continue;
            }
            if let Some(worker) = self.free_worker(&self.queue[position]) {
                let active = self.queue.remove(position)?;
                let job = active.job.clone();
                self.running[worker] = Some(active);
                return Some(Assignment { worker, job });
            }
        }
        None
    }

    /// Whether the queued job at `position` conflicts with a running job, or with one ahead of it
    /// in the queue. Without the second rule, a job that must run alone might never get to start.
    fn is_blocked(&self, test_set: &TestSet, position: usize) -> bool {
        let queued = &self.queue[position];
        let running = self.running.iter().flatten();
        let ahead = self.queue.range(..position);
        running
            .chain(ahead)
            .any(|other| conflicts(test_set, queued, other))
    }

    /// Finds a free worker for a job. Tests may choose their ports by the worker's number, so jobs
    /// outside the sandbox only get the numbers below `cores`. Sandboxed jobs get the rest.
    fn free_worker(&self, active: &ActiveTask<T>) -> Option<usize> {
        let is_free = |worker: &usize| self.running[*worker].is_none();
        if active.worker.is_some() {
            return active.worker.filter(is_free);
        }
        let workers = if active.job.isolation == Isolation::Sandboxed && self.cores > 1 {
            self.cores..self.running.len()
        } else {
            0..self.cores
        };
        let is_reserved = |worker| self.queue.iter().any(|it| it.worker == Some(worker));
        workers.filter(is_free).find(|&worker| !is_reserved(worker))
    }

    /// Lets a task take one step. Returns the task with its next job, unless the task has ended.
    fn advance(
        &mut self,
        test_set: &mut TestSet,
        mut task: T,
        last: Option<Attempt>,
        for_separate: Isolation,
    ) -> Option<ActiveTask<T>> {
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
                let isolation = match isolation {
                    Isolation::Separate => for_separate,
                    other => other,
                };
                let mut job = test_set.job(&tests, mode, isolation);
                job.timeout = task.timeout();
                Some(ActiveTask {
                    task,
                    tests,
                    job,
                    worker: None,
                    for_separate,
                })
            }
        }
    }
}

/// Whether the jobs of two tasks must not run at the same time.
fn conflicts<T>(test_set: &TestSet, one: &ActiveTask<T>, other: &ActiveTask<T>) -> bool {
    let stricter = one.job.isolation.max(other.job.isolation);
    let looser = one.job.isolation.min(other.job.isolation);
    match stricter {
        Isolation::Alone => true,
        Isolation::Apart => looser != Isolation::Sandboxed,
        Isolation::Separate => {
            looser != Isolation::Sandboxed && may_collide(test_set, &one.tests, &other.tests)
        }
        Isolation::Shared | Isolation::Sandboxed => false,
    }
}

/// Whether what is known of their tests lets two jobs outside the sandbox sway each other.
fn may_collide(test_set: &TestSet, some: &[usize], others: &[usize]) -> bool {
    match test_set.sharing(some).max(test_set.sharing(others)) {
        Sharing::Nothing => false,
        // `#[sqlx::test]` makes a database beside the worker's, which it names after the test.
        Sharing::DatabaseServer => test_set.have_common_test(some, others),
        Sharing::Something => true,
    }
}

/// The isolation in which a job must run again, if its result cannot be used. That is so when the
/// sandbox stopped the job, or when the workspace's copy changed while other jobs could write to it.
fn isolation_for_retry(job: &Job, attempt: &Attempt) -> Option<Isolation> {
    let has_breached = attempt.events.contains(&Event::Breached);
    if has_breached && job.isolation == Isolation::Sandboxed && job.mode == Mode::Trace {
        // The trace tries every test in the sandbox first. This test simply needs more.
        Some(Isolation::Shared)
    } else if job.isolation < Isolation::Apart && (has_breached || attempt.is_disturbed) {
        Some(Isolation::Alone)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::cost::Cost;
    use crate::verdict::schedule::scripted::{computing, mutant, test_set};
    use crate::verdict::schedule::trust::Evidence;

    /// A task that runs one test once, with a mutant on.
    struct TryOnce(usize);

    impl Task for TryOnce {
        type Output = ();

        fn step(&mut self, _: &mut TestSet, last: Option<Attempt>) -> Step<()> {
            if last.is_some() {
                return Step::Done(());
            }
            Step::Run {
                tests: vec![self.0],
                mode: mutant(1).mode(),
                isolation: Isolation::Sandboxed,
            }
        }
    }

    #[test]
    fn a_long_computation_lets_later_tasks_start_first_only_where_tests_wait() {
        let waiting = Cost {
            idle: Duration::from_secs(1),
            ..Cost::default()
        };
        for (second_cost, order) in [(waiting, ["t2", "t1"]), (computing(1), ["t1", "t2"])] {
            let mut test_set = test_set(1, 2);
            test_set.learn(&[1, 2], Evidence::PassedInSandbox);
            test_set.measure(1, computing(500));
            test_set.measure(2, second_cost);
            let mut scheduler = Scheduler::new(2, [TryOnce(1), TryOnce(2)]);
            let started = scheduler.start_jobs(&mut test_set, |_| false);
            let started = Vec::from_iter(started.iter().map(|it| it.job.filters.join(" ")));
            assert_eq!(started, order);
        }
    }
}
