//! Runs the tests with no mutant on, to learn what each reaches and sees: each suite as cargo
//! would, then each test by itself, so that a value which is computed once counts for every test
//! that needs it.

mod baseline;
pub mod effect;
pub mod facts;
pub mod reach;

use crate::exec::suite::Kind;
use crate::exec::{Attempt, Executor, Outcome};
use crate::model::verdict::TestName;
use crate::schedule;
use crate::schedule::roster::Roster;
use crate::schedule::standing::Evidence;
use anyhow::Result;
use baseline::{Single, Together};
use facts::Coverage;
use std::collections::BTreeSet;
use std::ops::Range;

#[derive(Default)]
pub struct Trace {
    pub coverage: Coverage,
    /// The suites that fail when they run by themselves, each as its whole test and its last attempt.
    pub failures: Vec<(usize, Attempt)>,
    /// A test whose process never greeted us, so that it may have reached anything.
    pub silent: Option<TestName>,
}

impl Trace {
    /// Adds these suites of the roster.
    pub fn extend(&mut self, pool: (&dyn Executor, usize), roster: &mut Roster, suites: Range<usize>) -> Result<()> {
        // Rustdoc runs these side by side too.
        let (doctests, others): (Vec<usize>, _) =
            suites.partition(|&suite| matches!(roster.suites[suite].kind, Kind::Doctest { .. }));
        let mut singles: Vec<usize> = doctests.iter().map(|&suite| roster.suites[suite].whole).collect();
        let tasks: Vec<Together> = others.iter().map(|&suite| Together::new(roster.suites[suite].whole)).collect();
        schedule::run((pool.0, 1), roster, tasks, |roster, (whole, attempt)| {
            let suite = roster.tests[whole].suite;
            if !matches!(attempt.outcome, Outcome::Passed | Outcome::NotRun) {
                self.failures.push((whole, attempt));
                return Ok(());
            }
            let members = roster.members(suite);
            members.iter().for_each(|&test| roster.tests[test].cost = Some(attempt.cost));
            singles
                .extend(members.iter().filter(|_| attempt.has_reached() && roster.suites[suite].kind == Kind::Libtest));
            self.record(roster, whole, &attempt);
            Ok(())
        })?;

        let mut inseparable = BTreeSet::new();
        schedule::run(pool, roster, singles.into_iter().map(Single::new), |roster, (test, attempt)| {
            match attempt.outcome {
                Outcome::NotRun => roster.learn(&[test], Evidence::DidNotRun),
                _ if attempt.outcome == Outcome::Passed || roster.is_flaky(test) => self.record(roster, test, &attempt),
                _ if roster.is_whole(test) => self.failures.push((test, attempt)),
                _ => drop(inseparable.insert(roster.tests[test].suite)),
            }
            Ok(())
        })?;
        // Where one test passes only with the others, mutants meet them all together.
        self.coverage.retain(|test| roster.is_whole(test) || !inseparable.contains(&roster.tests[test].suite));
        Ok(())
    }

    pub fn record(&mut self, roster: &mut Roster, test: usize, attempt: &Attempt) {
        roster.measure(test, attempt.cost);
        self.coverage.add(test, &attempt.events);
        if attempt.is_silent {
            self.silent.get_or_insert_with(|| roster.tests[test].name.clone());
        }
    }
}
