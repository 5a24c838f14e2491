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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::schedule::scripted::test_set;

    /// Works out a basis for a suite with the tests `t1` to `t3`. Each `tN` calls the function `fN`.
    fn basis(may_share_state: bool, of: impl Fn(&Bases<'_>) -> Basis) -> String {
        let code = Code {
            shared: String::new(),
            files: Default::default(),
            functions: (1..10).map(|key| (key, format!("f{key}"))).collect(),
            all_but_tests: "code".to_owned(),
            everything: "everything".to_owned(),
        };
        let fingerprint = |name: &str, functions: &[u64]| Fingerprint {
            digest: name.to_owned(),
            label: name.to_owned(),
            functions: functions.iter().copied().collect(),
            may_share_state,
        };
        let fingerprints = [
            fingerprint("suite", &[1, 2, 3]),
            fingerprint("t1", &[1]),
            fingerprint("t2", &[2]),
            fingerprint("t3", &[3]),
        ];
        let test_set = test_set(1, 3);
        Vec::from_iter(of(&Bases::new(&code, &fingerprints, &test_set))).join(" ")
    }

    fn passed(filters: &[&str], functions: &[u64]) -> MutatedJob {
        MutatedJob {
            suite: 0,
            filters: filters.iter().map(|&filter| filter.into()).collect(),
            has_failed: false,
            functions: functions.to_vec(),
        }
    }

    fn failed(filters: &[&str], functions: &[u64]) -> MutatedJob {
        MutatedJob {
            has_failed: true,
            ..passed(filters, functions)
        }
    }

    #[test]
    fn a_kill_rests_on_its_last_failure_and_on_what_the_mutant_made_that_call() {
        let of_kill = |jobs: &[MutatedJob]| basis(false, |it| it.of_kill(Status::Killed, 1, jobs));
        let batch = || failed(&["t1", "t2"], &[1, 2]);
        assert_eq!(of_kill(&[batch(), failed(&["t1"], &[1, 7])]), "f7 t1");
        assert_eq!(of_kill(&[batch(), passed(&["t1"], &[1])]), "t1 t2");
        assert_eq!(of_kill(&[failed(&["t1"], &[99])]), "everything t1");
        assert_eq!(of_kill(&[]), "everything");
    }

    #[test]
    fn a_survivor_rests_on_its_whole_suite_only_if_tests_can_share_state() {
        let jobs = [passed(&["t1"], &[1, 7]), passed(&[], &[1, 2, 3, 7, 8])];
        let of_survivor = |bases: &Bases<'_>| bases.of_survivor(&[1, 2], &jobs);
        assert_eq!(basis(false, of_survivor), "f7 t1 t2");
        assert_eq!(basis(true, of_survivor), "f7 f8 suite t1 t2");
    }

    #[test]
    fn a_rebuild_rests_on_all_the_code_and_on_all_the_tests_unless_one_killed() {
        let kill = Verdict::detected(Status::Killed, "t2".into(), "fails");
        let survival = Verdict::new(Status::Survived, "every test passes");
        assert_eq!(basis(false, |it| it.of_rebuild(&kill)), "code t2");
        assert_eq!(basis(true, |it| it.of_rebuild(&kill)), "code suite");
        assert_eq!(basis(false, |it| it.of_rebuild(&survival)), "everything");
    }
}
