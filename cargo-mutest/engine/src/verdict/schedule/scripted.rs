//! Tests and mutants that are no processes, for the tests of our decisions.

use super::test_set::TestSet;
use super::trust::Trust;
use super::{Pool, Step, Task};
use crate::model::cost::{Cost, Runaway};
use crate::model::mutant::{Instance, Mutant};
use crate::model::verdict::TestName;
use crate::testing::suite::Kind;
use crate::testing::{Attempt, Executor, FailureKind, Job, Outcome};
use anyhow::Result;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Mode, Site};
use mutest_protocol::listing::Switch;
use std::sync::Mutex;
use std::time::Duration;

/// Each suite's whole test comes before its members, which are called `t1`, `t2` and so on by their places.
pub fn test_set(suites: usize, members: usize) -> TestSet {
    let mut test_set = TestSet::default();
    for _ in 0..suites {
        let suite = test_set.add_suite("together", Kind::Libtest, false);
        for _ in 0..members {
            let name = format!("t{}", test_set.tests.len());
            test_set.add_test(suite, &name, &name);
            test_set.measure(
                test_set.tests.len() - 1,
                Cost {
                    wall: Duration::from_millis(1),
                    ..Cost::default()
                },
            );
        }
    }
    test_set
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    Computes,
    Waits,
}

/// Two members, of which the first has this trust and either waits or does not.
pub fn test_set_with(trust: Trust, workload: Workload) -> TestSet {
    let mut test_set = test_set(1, 2);
    test_set.tests[1].trust = trust;
    test_set.measure(
        1,
        Cost {
            idle: Duration::from_millis((workload == Workload::Waits).into()),
            ..Cost::default()
        },
    );
    test_set
}

pub fn computing(milliseconds: u64) -> Cost {
    let time = Duration::from_millis(milliseconds);
    Cost {
        wall: time,
        cpu: time,
        ..Cost::default()
    }
}

pub fn mutant(variant: u32) -> Mutant {
    let instances = vec![Instance {
        function: 0,
        switch: Switch {
            variant,
            ..Switch::default()
        },
    }];
    Mutant {
        id: variant.to_string(),
        instances,
        ..Mutant::default()
    }
}

/// The variant that a job turns on, or 0.
pub fn variant(job: &Job) -> u32 {
    if let Mode::Mutant(addresses) = &job.mode {
        addresses[0].variant
    } else {
        0
    }
}

/// An attempt in which the tests that `fails` picks do so.
pub fn attempt(job: &Job, mut fails: impl FnMut(&str) -> bool) -> Attempt {
    let failed: Vec<TestName> = job
        .filters
        .iter()
        .filter(|name| fails(name))
        .cloned()
        .collect();
    let outcome = if failed.is_empty() {
        Outcome::Passed
    } else {
        Outcome::Failed {
            tests: failed,
            kind: FailureKind::Ordinary,
        }
    };
    let events = Vec::from_iter((variant(job) > 0).then_some(Event::Reached(Site::default())));
    Attempt {
        outcome,
        events,
        cost: job.expected.unwrap_or_default(),
        ..Attempt::default()
    }
}

/// A letter for each job, and the last for all further ones: it *p*asses, *f*ails, *h*angs, is *b*roken or does *n*ot run.
pub fn from_letters(letters: &str) -> impl FnMut(&Job) -> Attempt + use<> {
    let mut letters = Vec::from_iter(letters.chars().rev());
    move |job| {
        let letter = if letters.len() > 1 {
            letters.pop()
        } else {
            letters.first().copied()
        };
        let usual = attempt(job, |_| letter == Some('f'));
        match letter {
            Some('h') => Attempt {
                outcome: Outcome::Runaway {
                    test: None,
                    cause: Runaway::Deadlock,
                },
                ..usual
            },
            Some('b') => Attempt {
                outcome: Outcome::Broken("no disk".to_owned()),
                ..usual
            },
            Some('n') => Attempt {
                outcome: Outcome::NotRun,
                ..usual
            },
            _ => usual,
        }
    }
}

pub struct Driven<T> {
    pub output: T,
    pub jobs: Vec<Job>,
}

/// Runs one task to its end, and also gives the jobs that it asked for.
pub fn drive<T: Task>(
    test_set: &mut TestSet,
    mut task: T,
    mut script: impl FnMut(&Job) -> Attempt,
) -> Driven<T::Output> {
    let (mut jobs, mut last) = (Vec::new(), None);
    loop {
        let (tests, job) = match task.step(test_set, last.take()) {
            Step::Done(output) => return Driven { output, jobs },
            Step::Run {
                tests,
                mode,
                isolation,
            } => (tests.clone(), test_set.job(&tests, mode, isolation)),
        };
        test_set.record(&tests, &job, last.insert(script(&job)));
        jobs.push(job);
    }
}

/// A letter for each job: a *c*ontrol, or one with a *m*utant on.
pub fn job_kinds(jobs: &[Job]) -> String {
    jobs.iter()
        .map(|job| {
            if job.mode == Mode::Unmutated {
                'c'
            } else {
                'm'
            }
        })
        .collect()
}

/// Answers each job from a function of it.
pub struct Scripted<F>(Mutex<F>);

impl<F: FnMut(&Job) -> Result<Attempt> + Send> Scripted<F> {
    pub fn new(script: F) -> Scripted<F> {
        Scripted(Mutex::new(script))
    }

    /// A pool that runs one job at a time.
    pub fn pool(&self) -> Pool<'_> {
        Pool {
            executor: self,
            jobs: 1,
        }
    }
}

impl<F: FnMut(&Job) -> Result<Attempt> + Send> Executor for Scripted<F> {
    fn run(&self, _: usize, job: &Job) -> Result<Attempt> {
        self.0.lock().unwrap()(job)
    }
}
