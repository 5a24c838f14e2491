//! The ways to run tests.
//!
//! An [`Executor`] decides nothing. It runs one [`Job`], and describes what happened in an
//! [`Attempt`]. There are two executors: [`direct`] starts a test binary, and [`whole`] starts
//! cargo. The module [`plain`] runs the tests of a copy that has no switches in it. All of
//! them get their commands from [`setup`].

mod as_user;
mod cargo_output;
pub mod confinement;
pub mod direct;
pub mod environment;
pub mod libtest;
pub mod plain;
pub mod setup;
pub mod suite;
pub mod whole;

use crate::model::confinement::{Conduct, Confinement, is_denial};
use crate::model::cost::{BaselineTimeout, Cost, Runaway};
use crate::model::sharing::Usage;
use crate::model::verdict::{Status, TestName, Verdict};
use anyhow::Result;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use std::fmt;

/// For each job that the user allows, this many more may run as long as they only wait.
pub const WAITING_JOBS: usize = 16;

/// Runs jobs. Every executor has five duties:
///
/// - It gives each process its instructions, and returns the events that the process logged.
///   Without those events, no failure counts as a kill.
/// - It answers a [`Isolation::Sandboxed`] job that it cannot sandbox with [`Event::Breached`].
/// - It holds a lease of the worker's data, from `Cargo::workers`, while a job runs.
/// - It starts its processes within [`confinement::run`].
/// - It restores the workspace's copy before and after each job that is [`Isolation::Apart`] or
///   [`Isolation::Alone`].
pub trait Executor: Sync {
    /// Runs one job to its end. Jobs that run at the same time must have different workers. An
    /// error ends the whole run.
    fn run(&self, worker: usize, job: &Job) -> Result<Attempt>;

    /// Whether the worker's job is only waiting just now, so that another job can use its core.
    fn is_waiting(&self, _worker: usize) -> bool {
        false
    }
}

/// A request to run some tests of one suite in one process.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The index of the suite.
    pub suite: usize,
    /// libtest's names for the tests to run. With none, the suite runs as cargo would run it.
    pub filters: Vec<TestName>,
    /// Whether each of those tests gets a thread of its own, which suits tests that mostly wait.
    pub is_parallel: bool,
    /// What the switch does in the process, such as turning on a mutant.
    pub mode: Mode,
    pub isolation: Isolation,
    /// What the job may do outside the copy. The sandbox is stricter, and takes its place.
    pub confinement: Confinement,
    /// What the job cost with no mutant on. Its limits follow from this cost.
    pub expected: Option<Cost>,
    /// The most that any one of its tests cost with no mutant on.
    pub longest: Option<Cost>,
    /// The times after which the job is too slow to be worth waiting for.
    pub timeout: Option<BaselineTimeout>,
}

/// What may run beside a job, from the least strict to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isolation {
    /// Any job may, since this one is kept from changing anything outside its process.
    Sandboxed,
    /// Any job may that does not ask for more.
    #[default]
    Shared,
    /// Jobs that share nothing with others may. That can only be known afterwards, so the attempt
    /// counts only if it is neither swayed nor disturbed.
    Separate,
    /// Only sandboxed jobs may. The job finds the workspace's copy as the build left it, and so
    /// does the next job.
    Apart,
    /// No job may. The workspace's copy is restored as for `Apart`.
    Alone,
}

/// What happened when a job ran.
#[derive(Clone, Debug, Default)]
pub struct Attempt {
    pub outcome: Outcome,
    /// What the switch logged.
    pub events: Vec<Event>,
    /// In the trace of a whole suite, tests that had passed before the process reached any mutant.
    pub passed_before_reach: Vec<TestName>,
    /// What the process printed, on both streams.
    pub output: String,
    pub cost: Cost,
    /// Whether the workspace's copy changed while the job ran.
    pub is_disturbed: bool,
    /// What a job outside the sandbox has shared with others.
    pub usage: Usage,
    /// The job was to be [`Isolation::Separate`] and was not, so its outcome says nothing. The
    /// scheduler sets this.
    pub is_void: bool,
    /// Whether the binary links the switch and yet logged nothing, not even that it had started.
    /// The lack of events then proves nothing.
    pub is_silent: bool,
    /// What the processes did outside the copy, if that is known.
    pub conduct: Option<Box<Conduct>>,
}

/// How the tests of a job ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Passed,
    Failed {
        /// The tests that are known to have failed. A crash may leave this list empty.
        tests: Vec<TestName>,
        kind: FailureKind,
    },
    /// The process passed one of its limits, and mutest stopped it.
    Runaway {
        /// The test that was running, if that is known.
        test: Option<TestName>,
        cause: Runaway,
    },
    /// libtest found nothing to run.
    NotRun,
    /// The attempt says nothing about the mutant, for the reason given.
    Broken(String),
}

/// The way in which a test failed. It is displayed as the words that follow the test's name.
#[derive(Clone, Debug, PartialEq)]
pub enum FailureKind {
    /// The test panicked or returned an error, or its program exited with an error code.
    Ordinary,
    /// A `should_panic` doctest ran to its end.
    NoPanic,
    StackOverflow,
    OutOfMemory,
    /// The process died of a signal. The text is its exit status, as the system words it.
    Signal(String),
}

impl Attempt {
    /// Whether the process ran any mutated code.
    pub fn has_reached(&self) -> bool {
        self.events
            .iter()
            .any(|event| matches!(event, Event::Reached(_)))
    }

    /// Whether the confinement denied a test something, which leaves the outcome unknown.
    pub fn is_denied(&self) -> bool {
        matches!(&self.outcome, Outcome::Broken(reason) if is_denial(reason))
    }

    /// Whether a test failed or had to be stopped.
    pub fn has_failed(&self) -> bool {
        matches!(
            self.outcome,
            Outcome::Failed { .. } | Outcome::Runaway { .. }
        )
    }
}

impl Outcome {
    /// The verdict that this outcome would mean for a whole `cargo test`. An outcome does not say
    /// whether the mutant was reached, so `Survived` stands for `NoCoverage` too.
    pub fn verdict(self) -> Verdict {
        let unnamed = || TestName::from("cargo test");
        match self {
            Outcome::Passed | Outcome::NotRun => {
                Verdict::new(Status::Survived, "every test passes")
            }
            Outcome::Broken(reason) => Verdict::new(Status::RuntimeError, reason),
            Outcome::Failed { tests, kind } => {
                let killer = tests.into_iter().next().unwrap_or_else(unnamed);
                Verdict::detected(Status::Killed, killer, &kind.to_string())
            }
            Outcome::Runaway { test, cause } => {
                let killer = test.unwrap_or_else(unnamed);
                Verdict::detected(Status::Timeout, killer, &cause.to_string())
            }
        }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FailureKind::Ordinary => write!(f, "fails"),
            FailureKind::NoPanic => write!(f, "no longer panics"),
            FailureKind::StackOverflow => write!(f, "overflows its stack in endless recursion"),
            FailureKind::OutOfMemory => {
                write!(f, "aborts, as it asks for more memory than there is")
            }
            FailureKind::Signal(status) => write!(f, "aborts with {status}"),
        }
    }
}
