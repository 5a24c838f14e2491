//! Decides which job runs when. A job is one run of one test process.
//!
//! A [`Task`] is a state machine that asks for one job after another. The [`Scheduler`] says which
//! of those jobs may start. Neither has threads or processes, so both can be tested with scripts.
//! Only [`run`] has threads: it passes the scheduler's jobs to an executor.

pub mod control;
mod pool;
mod scheduler;
#[cfg(test)]
pub mod scripted;
pub mod test_set;
pub mod trust;

pub use pool::{Pool, run};
pub use scheduler::{Assignment, Scheduler};

use crate::model::cost::BaselineTimeout;
use crate::testing::{Attempt, Isolation};
use mutest_protocol::instructions::Mode;
use test_set::TestSet;

/// Work that needs several jobs in sequence, such as tracing one test or trying one mutant.
pub trait Task {
    type Output;

    /// Decides what the task does next. `last` is the result of the job that the task asked for in
    /// its previous step, and is `None` in the first step.
    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<Self::Output>;

    /// The time after which the job that the task has just asked for is stopped as too slow.
    fn timeout(&self) -> Option<BaselineTimeout> {
        None
    }
}

/// What a [`Task`] does next.
pub enum Step<T> {
    /// Asks for a job that runs these tests, which all belong to one suite.
    ///
    /// After a job that is `Separate` or stricter, the task's next job goes to the front of the
    /// queue, and to the same worker if it is as strict. So no other mutant can leave files or rows
    /// behind between a control and the run that follows it.
    Run {
        tests: Vec<usize>,
        mode: Mode,
        isolation: Isolation,
    },
    /// The task has ended with this output.
    Done(T),
}

/// Lets a task's `step` delegate to an inner task, much as `?` delegates errors.
///
/// If the inner task is done, the macro gives its output. Otherwise the outer `step` returns the
/// job that the inner task asks for:
///
/// ```text
/// let health = finish!(control.step(test_set, last));
/// ```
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
                };
            }
            Step::Done(output) => output,
        }
    };
}
pub(crate) use finish;
