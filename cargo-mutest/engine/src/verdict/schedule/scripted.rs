//! Fake tests, mutants and executors, with which unit tests check decisions without any process.
//!
//! A *script* is a function that makes up the [`Attempt`] for each job.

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

/// A test set with this many suites, and this many members in each.
///
/// Each suite's whole test comes before its members, and each member is named after its index.
/// So `test_set(2, 2)` holds a whole test, `t1`, `t2`, another whole test, `t4` and `t5`.
pub fn test_set(suites: usize, members: usize) -> TestSet {
    let cost = Cost {
        wall: Duration::from_millis(1),
        ..Cost::default()
    };
    let mut test_set = TestSet::default();
    for _ in 0..suites {
        let suite = test_set.add_suite("together", Kind::Libtest);
        for _ in 0..members {
            let test = test_set.tests.len();
            let name = format!("t{test}");
            test_set.add_test(suite, &name, &name);
            test_set.measure(test, cost);
        }
    }
    test_set
}

/// How a test spends its time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    Computes,
    Waits,
}

/// One suite with the members `t1` and `t2`, of which `t1` has this trust and this workload.
pub fn test_set_with(trust: Trust, workload: Workload) -> TestSet {
    let idle = match workload {
        Workload::Computes => Duration::ZERO,
        Workload::Waits => Duration::from_millis(1),
    };
    let mut test_set = test_set(1, 2);
    test_set.tests[1].trust = trust;
    test_set.measure(
        1,
        Cost {
            idle,
            ..Cost::default()
        },
    );
    test_set
}

/// The cost of a process that computes for this long and never waits.
pub fn computing(milliseconds: u64) -> Cost {
    let time = Duration::from_millis(milliseconds);
    Cost {
        wall: time,
        cpu: time,
        ..Cost::default()
    }
}

/// A mutant at the default site, whose id is the number of its variant.
pub fn mutant(variant: u32) -> Mutant {
    let switch = Switch {
        variant,
        ..Switch::default()
    };
    Mutant {
        id: variant.to_string(),
        instances: vec![Instance {
            function: 0,
            switch,
        }],
        ..Mutant::default()
    }
}

/// The variant that a job turns on, or 0 if the job has no mutant on.
pub fn variant(job: &Job) -> u32 {
    match &job.mode {
        Mode::Mutant(addresses) => addresses[0].variant,
        _ => 0,
    }
}

/// An attempt in which the tests that `fails` picks by name fail. It costs what the job expects,
/// and reaches the job's mutant if there is one.
pub fn attempt(job: &Job, mut fails: impl FnMut(&str) -> bool) -> Attempt {
    let mut attempt = Attempt {
        cost: job.expected.unwrap_or_default(),
        ..Attempt::default()
    };
    let failed: Vec<TestName> = job
        .filters
        .iter()
        .filter(|name| fails(name))
        .cloned()
        .collect();
    if !failed.is_empty() {
        attempt.outcome = Outcome::Failed {
            tests: failed,
            kind: FailureKind::Ordinary,
        };
    }
    if variant(job) > 0 {
        attempt.events.push(Event::Reached(Site::default()));
    }
    attempt
}

/// A script with one letter for each job. The last letter also stands for all further jobs.
///
/// A job *p*asses, *f*ails, *h*angs, is *b*roken or does *n*ot run. So `"pf"` passes the first job
/// and fails all others.
pub fn from_letters(letters: &str) -> impl FnMut(&Job) -> Attempt + use<> {
    let letters: Vec<char> = letters.chars().collect();
    let mut jobs_so_far = 0;
    move |job| {
        let letter = letters[jobs_so_far.min(letters.len() - 1)];
        jobs_so_far += 1;
        let mut attempt = attempt(job, |_| letter == 'f');
        match letter {
            'p' | 'f' => {}
            'h' => {
                attempt.outcome = Outcome::Runaway {
                    test: None,
                    cause: Runaway::Deadlock,
                }
            }
            'b' => attempt.outcome = Outcome::Broken("no disk".to_owned()),
            'n' => attempt.outcome = Outcome::NotRun,
            _ => panic!("the letter `{letter}` stands for no outcome"),
        }
        attempt
    }
}

/// The output of a task that [`drive`] has run, and the jobs that the task asked for.
pub struct Driven<T> {
    pub output: T,
    pub jobs: Vec<Job>,
}

/// Runs one task to its end against a script, with no scheduler.
pub fn drive<T: Task>(
    test_set: &mut TestSet,
    mut task: T,
    mut script: impl FnMut(&Job) -> Attempt,
) -> Driven<T::Output> {
    let mut jobs = Vec::new();
    let mut last = None;
    loop {
        match task.step(test_set, last) {
            Step::Done(output) => return Driven { output, jobs },
            Step::Run {
                tests,
                mode,
                isolation,
            } => {
                let job = test_set.job(&tests, mode, isolation);
                let mut attempt = script(&job);
                test_set.record(&tests, &job, &mut attempt);
                last = Some(attempt);
                jobs.push(job);
            }
        }
    }
}

/// One letter for each job: `c` for a control, and `m` for a job with a mutant on.
pub fn job_kinds(jobs: &[Job]) -> String {
    let letter = |job: &Job| match job.mode {
        Mode::Unmutated => 'c',
        _ => 'm',
    };
    jobs.iter().map(letter).collect()
}

/// An executor that answers each job from a script.
pub struct Scripted<F> {
    script: Mutex<F>,
}

impl<F: FnMut(&Job) -> Result<Attempt> + Send> Scripted<F> {
    pub fn new(script: F) -> Scripted<F> {
        Scripted {
            script: Mutex::new(script),
        }
    }

    /// A pool in which this executor runs one job at a time.
    pub fn pool(&self) -> Pool<'_> {
        Pool {
            executor: self,
            jobs: 1,
        }
    }
}

impl<F: FnMut(&Job) -> Result<Attempt> + Send> Executor for Scripted<F> {
    fn run(&self, _worker: usize, job: &Job) -> Result<Attempt> {
        let mut script = self.script.lock().unwrap();
        script(job)
    }
}
