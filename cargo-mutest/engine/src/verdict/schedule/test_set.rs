//! The tests of a run, and what is known of each. They go by their place in the test_set.

use super::trust::{Evidence, Trust};
use crate::model::cost::Cost;
use crate::model::verdict::TestName;
use crate::testing::suite::{Kind, Suite};
use crate::testing::{Attempt, FailureKind, Isolation, Job, Outcome};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use std::collections::HashMap;
use std::time::Duration;

const LONG_WAIT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct TestSet {
    pub tests: Vec<Test>,
    pub suites: Vec<Group>,
    by_filter: HashMap<(usize, TestName), usize>,
}

#[derive(Default)]
pub struct Test {
    /// Unique within the run.
    pub name: TestName,
    pub suite: usize,
    /// libtest's name for it. The test that stands for the whole of its suite has none.
    pub filter: Option<TestName>,
    pub trust: Trust,
    /// Of the unmutated run; nothing until it has had one.
    pub cost: Option<Cost>,
    /// By function key, the lines on which it has killed.
    pub kills: HashMap<u64, Vec<usize>>,
    /// It has not passed since its last kill.
    pub has_killed_since_pass: bool,
    pub reached: usize,
    pub passed: usize,
    pub spent: Duration,
}

/// The tests of one suite.
pub struct Group {
    pub kind: Kind,
    /// The test that stands for them all, run together as cargo runs them.
    pub whole: usize,
    pub is_in_order: bool,
    /// What its quickest process cost, which a batch pays only once.
    pub overhead: Duration,
}

impl TestSet {
    /// Suites get the next numbers.
    pub fn extend(&mut self, suites: &[Suite]) {
        let mut times: HashMap<&str, usize> = HashMap::new();
        suites
            .iter()
            .flat_map(|suite| &suite.tests)
            .for_each(|name| *times.entry(name).or_default() += 1);
        for suite in suites {
            let index = self.add_suite(&suite.name, suite.kind, suite.is_in_order());
            for name in &suite.tests {
                let shown = if times[&**name] > 1 {
                    format!("{name} ({})", suite.file)
                } else {
                    name.clone()
                };
                self.add_test(index, name, &shown);
            }
        }
    }

    pub fn add_suite(&mut self, name: &str, kind: Kind, is_in_order: bool) -> usize {
        self.suites.push(Group {
            kind,
            whole: self.tests.len(),
            is_in_order,
            overhead: Duration::from_millis(20),
        });
        self.tests.push(Test {
            name: name.into(),
            suite: self.suites.len() - 1,
            ..Test::default()
        });
        self.suites.len() - 1
    }

    pub fn add_test(&mut self, suite: usize, filter: &str, name: &str) {
        self.by_filter
            .entry((suite, filter.into()))
            .or_insert_with(|| {
                self.tests.push(Test {
                    name: name.into(),
                    suite,
                    filter: Some(filter.into()),
                    ..Test::default()
                });
                self.tests.len() - 1
            });
    }

    pub fn members(&self, suite: usize) -> Vec<usize> {
        (0..self.tests.len())
            .filter(|&test| self.tests[test].suite == suite && !self.is_whole(test))
            .collect()
    }

    pub fn is_whole(&self, test: usize) -> bool {
        self.tests[test].filter.is_none()
    }

    pub fn is_flaky(&self, test: usize) -> bool {
        self.tests[test].trust == Trust::Flaky
    }

    /// Whether it spends much of its time waiting, so that a busy machine may make it fail.
    pub fn waits(&self, test: usize) -> bool {
        self.tests[test]
            .cost
            .is_some_and(|cost| cost.idle > cost.cpu / 2)
    }

    /// Whether it waits so long, and shares so little, that it should do so beside the other tests of its process.
    pub fn may_overlap(&self, test: usize) -> bool {
        let Test {
            suite, cost, trust, ..
        } = &self.tests[test];
        let is_free = trust.isolation() == Isolation::Sandboxed && !self.suites[*suite].is_in_order;
        is_free && self.waits(test) && cost.is_some_and(|cost| cost.idle > LONG_WAIT)
    }

    pub fn flaky_names(&self) -> Vec<TestName> {
        self.tests
            .iter()
            .filter(|test| test.trust == Trust::Flaky)
            .map(|test| test.name.clone())
            .collect()
    }

    pub fn learn(&mut self, tests: &[usize], evidence: Evidence) {
        tests
            .iter()
            .for_each(|&test| self.tests[test].trust = self.tests[test].trust.after(evidence));
    }

    pub fn measure(&mut self, test: usize, cost: Cost) {
        let overhead = &mut self.suites[self.tests[test].suite].overhead;
        (self.tests[test].cost, *overhead) = (Some(cost), cost.wall.min(*overhead));
    }

    /// The least isolation that suits all the tests.
    pub fn isolation(&self, tests: &[usize]) -> Isolation {
        tests
            .iter()
            .map(|&test| self.tests[test].trust.isolation())
            .max()
            .unwrap_or_default()
    }

    /// The isolation in which no other job can sway them.
    pub fn undisturbed_isolation(&self, tests: &[usize]) -> Isolation {
        if self.isolation(tests) == Isolation::Shared {
            Isolation::Apart
        } else {
            self.isolation(tests)
        }
    }

    /// The tests are all of one suite.
    pub fn job(&self, tests: &[usize], mode: Mode, isolation: Isolation) -> Job {
        let all = || tests.iter().map(|&test| &self.tests[test]);
        let expected = all()
            .map(|test| test.cost)
            .reduce(|sum, cost| Some(sum?.and(cost?)))
            .flatten();
        let longest = all().filter_map(|test| test.cost).reduce(Cost::max);
        let filters = all().filter_map(|test| test.filter.clone()).collect();
        let is_parallel = tests.len() > 1 && tests.iter().all(|&test| self.may_overlap(test));
        Job {
            suite: self.tests[tests[0]].suite,
            filters,
            is_parallel,
            mode,
            isolation,
            expected,
            longest,
            timeout: None,
        }
    }

    /// The tests that an attempt of `tests` names as having failed.
    pub fn culprits(&self, tests: &[usize], outcome: &Outcome) -> Vec<usize> {
        let names = match outcome {
            Outcome::Failed { tests: names, .. } => names.as_slice(),
            Outcome::Runaway { test: name, .. } => name.as_slice(),
            _ => &[],
        };
        let suite = self.tests[tests[0]].suite;
        names
            .iter()
            .filter_map(|name| self.by_filter.get(&(suite, name.clone())).copied())
            .collect()
    }

    /// Books an attempt, and takes from it the failures of flaky tests that ran among others.
    pub fn record(&mut self, tests: &[usize], job: &Job, attempt: &mut Attempt) {
        tests
            .iter()
            .for_each(|&test| self.tests[test].spent += attempt.cost.wall / tests.len() as u32);
        if attempt.is_disturbed && job.isolation >= Isolation::Apart {
            self.learn(tests, Evidence::MayCollide);
        }
        if attempt.outcome == Outcome::Passed && !attempt.events.contains(&Event::Breached) {
            tests
                .iter()
                .for_each(|&test| self.tests[test].has_killed_since_pass = false);
            // The trace's probes have slowed the run that the limits first came from.
            if let (&[test], Mode::Unmutated, Some(traced)) = (tests, &job.mode, job.expected) {
                self.tests[test].cost = Some(Cost {
                    iterations: traced.iterations,
                    ..attempt.cost
                });
            }
        }
        let is_excused = |&test: &usize| tests != [test] && self.is_flaky(test);
        let excused: Vec<usize> = self
            .culprits(tests, &attempt.outcome)
            .into_iter()
            .filter(is_excused)
            .collect();
        if let Outcome::Failed {
            tests: names,
            kind: how,
        } = &mut attempt.outcome
        {
            names.retain(|name| {
                excused
                    .iter()
                    .all(|&test| self.tests[test].filter.as_ref() != Some(name))
            });
            // One that ends the process keeps the others from having their say.
            if names.is_empty() && !excused.is_empty() && *how == FailureKind::Ordinary {
                attempt.outcome = Outcome::Passed;
            }
        }
    }
}
