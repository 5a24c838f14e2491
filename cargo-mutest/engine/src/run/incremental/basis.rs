//! Decides what a verdict rests on. Its *basis* is a set of digests, and it holds for as long as
//! the project still has all of them.

use super::code::Code;
use super::fingerprints::Fingerprint;
use super::witness::MutatedJob;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::verdict::schedule::test_set::TestSet;
use std::collections::{BTreeSet, HashMap};

pub type Basis = BTreeSet<String>;

/// Works out the bases of one run's verdicts.
pub struct Bases<'a> {
    code: &'a Code,
    fingerprints: &'a [Fingerprint],
    test_set: &'a TestSet,
    /// The index of each test, by its suite and then by its filter.
    tests_by_filter: HashMap<(usize, &'a TestName), usize>,
}

impl<'a> Bases<'a> {
    pub fn new(code: &'a Code, fingerprints: &'a [Fingerprint], test_set: &'a TestSet) -> Self {
        let mut tests_by_filter = HashMap::new();
        for (index, test) in test_set.tests.iter().enumerate() {
            if let Some(filter) = &test.filter {
                tests_by_filter.insert((test.suite, filter), index);
            }
        }
        Bases {
            code,
            fingerprints,
            test_set,
            tests_by_filter,
        }
    }

    /// The basis of a verdict of which nothing more is known.
    pub fn everything(&self) -> Basis {
        Basis::from([self.code.everything.clone()])
    }

    /// A kill rests on the last job in which its killer failed. Other tests cannot undo it.
    pub fn of_kill(&self, status: Status, killer: usize, jobs: &[MutatedJob]) -> Basis {
        let suite = self.test_set.tests[killer].suite;
        let ran_killer = |job: &MutatedJob| {
            job.suite == suite && (job.filters.is_empty() || self.tests_of(job).contains(&killer))
        };
        let mut failures = jobs.iter().filter(|job| job.has_failed && ran_killer(job));
        let Some(job) = failures.next_back() else {
            return self.everything();
        };
        // A test that runs away is not repeated by itself, but the rest of its batch played no part.
        if status == Status::Timeout && !self.fingerprints[killer].may_share_state {
            return self.of_tests(BTreeSet::from([killer]), &[job]);
        }
        self.of_tests(self.tests_of(job).into_iter().collect(), &[job])
    }

    /// A survivor rests on all the tests that reach it, those that did not need to run included.
    ///
    /// It may also have met their suites whole, in case it breaks what one test leaves for another.
    /// That run counts only where the tests have a way to leave anything.
    pub fn of_survivor(&self, reaching: &[usize], jobs: &[MutatedJob]) -> Basis {
        let matters = |job: &&MutatedJob| {
            let whole = self.test_set.suites[job.suite].whole;
            let shares_state = |&test: &usize| {
                self.test_set.tests[test].suite == job.suite
                    && self.fingerprints[test].may_share_state
            };
            !job.filters.is_empty()
                || reaching.contains(&whole)
                || reaching.iter().any(shares_state)
        };
        let counted = Vec::from_iter(jobs.iter().filter(matters));
        let mut tests = BTreeSet::from_iter(reaching.iter().copied());
        tests.extend(counted.iter().flat_map(|job| self.tests_of(job)));
        self.of_tests(tests, &counted)
    }

    /// A plain edit logs no call, so its verdict rests on all the code. A kill needs no other test
    /// than its killer, which cargo's output names by its filter.
    pub fn of_rebuild(&self, verdict: &Verdict) -> Basis {
        let mut basis = Basis::new();
        for (index, test) in self.test_set.tests.iter().enumerate() {
            if test.filter.is_some() && test.filter == verdict.killer {
                let whole = self.test_set.suites[test.suite].whole;
                let shares_state = self.fingerprints[index].may_share_state;
                let needed = if shares_state { whole } else { index };
                basis.insert(self.fingerprints[needed].digest.clone());
            }
        }
        if basis.is_empty() {
            return self.everything();
        }
        basis.insert(self.code.all_but_tests.clone());
        basis
    }

    /// The fingerprints of these tests, with the further functions that the jobs have called.
    fn of_tests(&self, tests: BTreeSet<usize>, jobs: &[&MutatedJob]) -> Basis {
        let fingerprints = Vec::from_iter(tests.iter().map(|&test| &self.fingerprints[test]));
        let mut basis = Basis::from_iter(fingerprints.iter().map(|it| it.digest.clone()));
        for key in BTreeSet::from_iter(jobs.iter().flat_map(|job| &job.functions)) {
            if !fingerprints.iter().any(|it| it.functions.contains(key)) {
                let digest = self.code.functions.get(key);
                basis.insert(digest.unwrap_or(&self.code.everything).clone());
            }
        }
        basis
    }

    fn tests_of(&self, job: &MutatedJob) -> Vec<usize> {
        let whole = self.test_set.suites[job.suite].whole;
        if job.filters.is_empty() {
            return vec![whole];
        }
        let index_of = |filter| self.tests_by_filter.get(&(job.suite, filter)).copied();
        let filters = job.filters.iter();
        filters.map(|it| index_of(it).unwrap_or(whole)).collect()
    }
}
