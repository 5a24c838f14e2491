//! The ways to run tests. An executor decides nothing: it runs one job, and says what happened.

mod as_user;
pub mod direct;
pub mod environment;
pub mod libtest;
pub mod plain;
pub mod suite;
pub mod whole;

use crate::model::cost::{BaselineTimeout, Cost, Runaway};
use crate::model::verdict::{Status, TestName, Verdict};
use anyhow::Result;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;

/// For each job that the user allows, this many more may run while they only wait.
pub const WAITING_JOBS: usize = 16;

/// An executor gives each process its `Environment::instructions` and returns the events of `read_log`, without which no failure
/// counts as a kill. It answers a `Sandboxed` job that it cannot sandbox with `Event::Breached`, and restores the
/// workspace's copy around each job that is `Apart` or `Alone`.
pub trait Executor: Sync {
    /// No two jobs at once have the same worker. An error ends the run.
    fn run(&self, worker: usize, job: &Job) -> Result<Attempt>;

    /// Whether the worker's job only waits just now, and leaves its core to another.
    fn is_waiting(&self, _worker: usize) -> bool {
        false
    }
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub suite: usize,
    /// libtest's names for the tests to run. With none, the suite runs as cargo would run it.
    pub filters: Vec<TestName>,
    /// Each of them gets a thread, since they mostly wait.
    pub is_parallel: bool,
    pub mode: Mode,
    pub isolation: Isolation,
    /// What it cost with no mutant on, from which its limits follow.
    pub expected: Option<Cost>,
    /// Likewise, the most that one of its tests cost.
    pub longest: Option<Cost>,
    /// When to stop it as too slow to be worth its end.
    pub timeout: Option<BaselineTimeout>,
}

/// What may run beside a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isolation {
    /// Anything, since it is kept from changing anything outside its process.
    Sandboxed,
    #[default]
    Shared,
    /// Only sandboxed jobs. It finds the workspace's copy as the build left it, and so does the next job.
    Apart,
    /// Likewise, with nothing beside it.
    Alone,
}

#[derive(Clone, Debug, Default)]
pub struct Attempt {
    pub outcome: Outcome,
    /// What the switch logged.
    pub events: Vec<Event>,
    pub output: String,
    pub cost: Cost,
    /// The workspace's copy changed while it ran.
    pub is_disturbed: bool,
    /// It links the switch, which never greeted us, so the events say nothing.
    pub is_silent: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Passed,
    /// The tests that are known to have failed, and how: "fails", "overflows its stack".
    Failed(Vec<TestName>, String),
    Runaway(Option<TestName>, Runaway),
    /// libtest found nothing to run.
    NotRun,
    /// It has nothing to say of the mutant, for this reason.
    Broken(String),
}

impl Attempt {
    pub fn has_reached(&self) -> bool {
        self.events
            .iter()
            .any(|event| matches!(event, Event::Reached(_)))
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed(..) | Outcome::Runaway(..))
    }

    /// A failure in a process that never ran the mutant is not the mutant's doing.
    pub fn is_detection(&self) -> bool {
        self.has_failed() && self.has_reached()
    }
}

impl Outcome {
    /// What it would mean for a whole `cargo test`. `Survived` stands for `NoCoverage` too.
    pub fn verdict(self) -> Verdict {
        let (status, test, how) = match self {
            Outcome::Passed | Outcome::NotRun => {
                return Verdict::new(Status::Survived, "every test passes");
            }
            Outcome::Broken(reason) => return Verdict::new(Status::RuntimeError, reason),
            Outcome::Failed(tests, how) => (Status::Killed, tests.into_iter().next(), how),
            Outcome::Runaway(test, how) => (Status::Timeout, test, how.to_string()),
        };
        Verdict::detected(status, test.unwrap_or("cargo test".into()), &how)
    }
}
