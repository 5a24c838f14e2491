//! What a trace has done and has yet to do, so that it can pause and go on.

use crate::testing::suite::Kind;
use crate::verdict::schedule::test_set::TestSet;
use mutest_protocol::instructions::Site;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Agenda {
    /// The suites that have yet to run whole.
    pub whole_suites: BTreeSet<usize>,
    /// The tests that have yet to run by themselves.
    pub single_tests: BTreeSet<usize>,
    /// The tests that have passed, without the suites whose members run by themselves too.
    pub done: Vec<usize>,
    /// The suites that passed whole and reached a mutant, so that their members run by themselves.
    pub reaching_suites: Vec<usize>,
    /// The suites whose whole run was cut short.
    pub slow_suites: BTreeSet<usize>,
    /// The suites with a test that does not pass by itself. These only ever run whole.
    pub inseparable_suites: BTreeSet<usize>,
    pub cpu_of_whole_runs: Duration,
    /// The tests that were stopped since the last pause, because they computed for too long.
    pub stopped: Vec<StoppedTest>,
}

/// How far a test got before it was stopped.
pub(super) struct StoppedTest {
    pub test: usize,
    pub cpu: Duration,
    pub reached: HashSet<Site>,
}

impl Agenda {
    pub fn add(&mut self, test_set: &TestSet, suites: Range<usize>) {
        for suite in suites {
            let entry = &test_set.suites[suite];
            if matches!(entry.kind, Kind::Doctest { .. }) {
                // Such a suite is one doctest, and rustdoc runs those in parallel too.
                self.single_tests.insert(entry.whole);
            } else {
                self.whole_suites.insert(suite);
            }
        }
    }

    /// The number of runs that are known to be left.
    pub fn tests_left(&self) -> usize {
        self.whole_suites.len() + self.single_tests.len()
    }

    /// Whether members of this test's suite have yet to run by themselves.
    pub fn has_members_left(&self, test_set: &TestSet, test: usize) -> bool {
        let suite = test_set.tests[test].suite;
        let mut left = self.single_tests.iter();
        left.any(|&member| test_set.tests[member].suite == suite)
    }
}
