//! Tests and mutants that are no processes, for the tests of our decisions.

use super::roster::Roster;
use crate::exec::suite::Kind;
use crate::exec::{Attempt, Executor, Job, Outcome};
use crate::model::cost::Cost;
use crate::model::mutant::{Instance, Mutant};
use crate::model::verdict::TestName;
use anyhow::Result;
use mutest_protocol::event::Event;
use mutest_protocol::listing::Switch;
use mutest_protocol::orders::{Mode, Site};
use std::sync::Mutex;
use std::time::Duration;

/// Each suite's whole test comes before its members, which are called `t1`, `t2` and so on by their places.
pub fn roster(suites: usize, members: usize) -> Roster {
    let mut roster = Roster::default();
    for _ in 0..suites {
        let suite = roster.add_suite("together", Kind::Libtest, false);
        for _ in 0..members {
            let name = format!("t{}", roster.tests.len());
            roster.add_test(suite, &name, &name);
            roster.measure(roster.tests.len() - 1, Cost { wall: Duration::from_millis(1), ..Cost::default() });
        }
    }
    roster
}

pub fn mutant(variant: u32) -> Mutant {
    let instances = vec![Instance { function: 0, switch: Switch { variant, ..Switch::default() } }];
    Mutant { id: variant.to_string(), instances, ..Mutant::default() }
}

/// The variant that a job turns on, or 0.
pub fn variant(job: &Job) -> u32 {
    if let Mode::Mutant(addresses) = &job.mode { addresses[0].variant } else { 0 }
}

/// An attempt in which the tests that `fails` picks do so.
pub fn attempt(job: &Job, mut fails: impl FnMut(&str) -> bool) -> Attempt {
    let failed: Vec<TestName> = job.filters.iter().filter(|name| fails(name)).cloned().collect();
    let outcome = if failed.is_empty() { Outcome::Passed } else { Outcome::Failed(failed, "fails".to_owned()) };
    let events = Vec::from_iter((variant(job) > 0).then_some(Event::Reached(Site::default())));
    Attempt { outcome, events, ..Attempt::default() }
}

/// Answers each job from a function of it.
pub struct Scripted<F>(pub Mutex<F>);

impl<F: FnMut(&Job) -> Result<Attempt> + Send> Executor for Scripted<F> {
    fn run(&self, _: usize, job: &Job) -> Result<Attempt> {
        self.0.lock().unwrap()(job)
    }
}
