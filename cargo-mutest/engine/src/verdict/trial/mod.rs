//! The default runner's way to a verdict: each mutant meets only the tests that reach it.
//!
//! A mutant's *trial* is a `search` for a test that fails, in the order that `batch` gives. When
//! one fails, `confirm` takes it through the rule in `kill`. After all the trials, `audit` runs
//! the killers once more with no mutant on.

mod audit;
mod batch;
mod confirm;
mod search;
#[cfg(test)]
mod tests;

use super::kill;
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::{self, Pool};
use crate::verdict::trace::facts::Coverage;
use crate::verdict::trace::reach;
use anyhow::Result;
use search::Trial;
use std::collections::HashMap;
use std::ops::ControlFlow;

/// The trials of one run.
pub struct Trials<'a> {
    pub coverage: &'a Coverage,
    /// By mutant id, the test that killed the mutant when it was last tried.
    pub last_killers: &'a HashMap<String, TestName>,
    /// By mutant id. A verdict that is here from the start is kept for as long as it holds.
    pub verdicts: HashMap<String, Verdict>,
    /// The mutants that go on from an earlier trial, and so meet only the tests that are new.
    pub earlier: EarlierTrials,
}

/// The results of trials that were made before the test set had all its tests.
#[derive(Default)]
pub struct EarlierTrials {
    /// The number of tests that the test set had. Later tests have higher indices.
    pub tests: usize,
    /// By mutant id.
    pub verdicts: HashMap<String, Verdict>,
}

impl EarlierTrials {
    pub fn have_run(&self) -> bool {
        !self.verdicts.is_empty()
    }
}

impl Trials<'_> {
    /// Tries the mutants and emits their verdicts, until `emit` answers `Break`.
    ///
    /// It may turn out only late that a test is flaky, or collides with others. Each verdict that
    /// rests on such a test is withdrawn, which `emit` receives as `Pending`, and is sought again.
    pub fn run(
        &mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        mutants: &[&Mutant],
        mut emit: impl FnMut(&TestSet, &Mutant, &Verdict) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let mut last_round = Ok(ControlFlow::Continue(()));
        loop {
            // This comes first, so that even an interrupted run reports no verdict that is in doubt.
            let open = self.open_mutants(test_set, mutants);
            let mut should_stop = false;
            for mutant in &open {
                if self.verdicts.remove(&mutant.id).is_some() {
                    should_stop |= emit(test_set, mutant, &Verdict::pending())?.is_break();
                }
            }
            if last_round?.is_break() || should_stop {
                return Ok(ControlFlow::Break(()));
            }
            if open.is_empty() {
                return Ok(ControlFlow::Continue(()));
            }
            last_round = self.run_round(pool, test_set, &open, &mut emit);
        }
    }

    /// Tries each of the mutants once, and then audits the tests that killed.
    fn run_round(
        &mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        mutants: &[&Mutant],
        mut emit: impl FnMut(&TestSet, &Mutant, &Verdict) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        // A later round is for verdicts in doubt, so its mutants meet all their tests again.
        let earlier = std::mem::take(&mut self.earlier);
        let trials = mutants.iter().map(|mutant| {
            let last_killer = self.last_killers.get(&mutant.id).cloned();
            let mut trial = Trial::new(mutant, self.coverage, last_killer);
            if let Some(verdict) = earlier.verdicts.get(&mutant.id) {
                trial.go_on_from(verdict, earlier.tests);
            }
            trial
        });
        let flow = schedule::run(pool, test_set, trials, |test_set, judged| {
            self.verdicts
                .insert(judged.mutant.id.clone(), judged.verdict.clone());
            emit(test_set, judged.mutant, &judged.verdict)
        })?;
        if flow.is_break() {
            return Ok(flow);
        }
        audit::audit(pool, test_set)
    }

    /// The mutants that have no verdict, or one that no longer holds.
    fn open_mutants<'m>(&self, test_set: &TestSet, mutants: &[&'m Mutant]) -> Vec<&'m Mutant> {
        let flaky = test_set.flaky_names();
        let mut open = mutants.to_vec();
        open.retain(|mutant| !self.has_valid_verdict(test_set, &flaky, mutant));
        open
    }

    fn has_valid_verdict(&self, test_set: &TestSet, flaky: &[TestName], mutant: &Mutant) -> bool {
        let Some(verdict) = self.verdicts.get(&mutant.id) else {
            return false;
        };
        match verdict.status {
            Status::Pending => false,
            // A test that is now known to need the machine to itself may have passed by collision.
            Status::Survived => {
                let candidates = reach::candidates(self.coverage, test_set, mutant);
                verdict.lone_tests >= search::count_lone_tests(test_set, &candidates)
            }
            _ => !kill::is_withdrawn(verdict, flaky),
        }
    }
}
