//! Notes which tests ran with each mutant on, and which functions they called then.
//!
//! A mutant can send a test down another path, so the trace alone does not show what a verdict
//! depends on.

use crate::model::mutant::Mutant;
use crate::model::verdict::TestName;
use crate::os::locks::lock;
use crate::testing::{Attempt, Executor, Job};
use anyhow::Result;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Address, Mode};
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The jobs of each mutant in the order in which they ended, by the addresses of its switches.
#[derive(Default)]
pub struct MutatedJobs(Mutex<BTreeMap<Vec<Address>, Vec<MutatedJob>>>);

/// One job with a mutant on.
pub struct MutatedJob {
    pub suite: usize,
    /// With none, the suite ran whole.
    pub filters: Vec<TestName>,
    pub has_failed: bool,
    /// The keys of the functions that were called.
    pub functions: Vec<u64>,
}

/// An executor that has another do the work.
pub struct Witness<'a> {
    pub executor: &'a dyn Executor,
    /// Without it, nothing is noted.
    pub jobs: Option<&'a MutatedJobs>,
}

impl MutatedJobs {
    pub fn take(&self, mutant: &Mutant) -> Vec<MutatedJob> {
        let addresses = Vec::from_iter(mutant.instances.iter().map(|it| it.address()));
        lock(&self.0).remove(&addresses).unwrap_or_default()
    }
}

impl Executor for Witness<'_> {
    fn run(&self, worker: usize, job: &Job) -> Result<Attempt> {
        let attempt = self.executor.run(worker, job)?;
        if let (Some(jobs), Mode::Mutant(addresses)) = (self.jobs, &job.mode) {
            let called = attempt.events.iter().filter_map(|event| match event {
                Event::Entered(function) => Some(*function),
                _ => None,
            });
            let noted = MutatedJob {
                suite: job.suite,
                filters: job.filters.clone(),
                has_failed: attempt.has_failed(),
                functions: called.collect(),
            };
            let mut by_mutant = lock(&jobs.0);
            by_mutant.entry(addresses.clone()).or_default().push(noted);
        }
        Ok(attempt)
    }

    fn is_waiting(&self, worker: usize) -> bool {
        self.executor.is_waiting(worker)
    }
}
