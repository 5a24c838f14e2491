//! Starts one of the two runners, and passes its verdicts to the journal and the recorder.

use super::journal::Journal;
use super::recorder::Recorder;
use super::simple::CargoTest;
use crate::model::cost::Cost;
use crate::model::mutant::Mutant;
use crate::model::verdict::{TestName, Verdict};
use crate::progress::Progress;
use crate::project::Project;
use crate::verdict::kill;
use crate::verdict::schedule::Pool;
use crate::verdict::schedule::test_set::{Test, TestSet};
use crate::verdict::schedule::trust::Evidence;
use crate::verdict::trace::facts::Coverage;
use crate::verdict::trace::reach;
use crate::verdict::trial::{EarlierTrials, Trials};
use crate::verdict::whole_suite::{Judge, Worklist};
use anyhow::Result;
use std::collections::HashMap;
use std::ops::ControlFlow;

/// Whether the baseline holds every test.
#[derive(Clone, Copy, PartialEq)]
pub enum DoctestState {
    /// The doctests are in the baseline, or the project has none.
    Included,
    /// The doctests are not built yet. A kill holds without them, but no other verdict does.
    Postponed,
}

/// How the testing of the mutants ends.
#[derive(Clone, Copy, PartialEq)]
pub enum TestingEnd {
    Complete,
    /// The listener wants no more verdicts.
    Stopped,
    /// The tests so far have missed a mutant, so the postponed doctests must be built after all.
    NeedsDoctests,
}

impl TestingEnd {
    fn after(flow: ControlFlow<()>) -> TestingEnd {
        match flow {
            ControlFlow::Break(()) => TestingEnd::Stopped,
            ControlFlow::Continue(()) => TestingEnd::Complete,
        }
    }
}

/// Drives one of the two runners, and takes each verdict as it comes.
pub struct Testing<'a, 'recorder, 'listener> {
    pub project: &'a Project,
    pub coverage: &'a Coverage,
    pub doctests: DoctestState,
    pub journal: &'a mut Journal,
    pub recorder: &'a mut Recorder<'recorder, 'listener>,
    pub progress: Progress,
    /// Gets the verdicts of trials without the doctests, and gives them to the trials with those.
    pub before_doctests: &'a mut EarlierTrials,
}

impl Testing<'_, '_, '_> {
    /// Tests the mutants with the default runner. That runner also gets the mutants with resumed
    /// verdicts, since it tries those again if their tests prove flaky.
    pub fn run_fast(
        mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        mutants: &[&Mutant],
    ) -> Result<TestingEnd> {
        if self.recorder.should_stop() {
            return Ok(TestingEnd::Stopped);
        }
        let mut last_killers = HashMap::new();
        if !self.project.options.running.fresh {
            last_killers = std::mem::take(&mut self.journal.last_killers);
        }
        let mut trials = Trials {
            coverage: self.coverage,
            last_killers: &last_killers,
            verdicts: self.journal.resumed.clone(),
            earlier: std::mem::take(self.before_doctests),
        };
        let flow = trials.run(pool, test_set, mutants, |test_set, mutant, verdict| {
            self.take_verdict(test_set, mutant, verdict.clone())
        })?;

        let mut verdicts = trials.verdicts.values();
        if flow.is_continue() && verdicts.any(|verdict| self.awaits_doctests(verdict)) {
            *self.before_doctests = EarlierTrials {
                tests: test_set.tests.len(),
                verdicts: trials.verdicts,
            };
            return Ok(TestingEnd::NeedsDoctests);
        }
        Ok(TestingEnd::after(flow))
    }

    /// Tests the mutants with the small runner. It too tries a resumed kill again if the test
    /// proves flaky.
    pub fn run_simple(
        mut self,
        cargo_test: CargoTest<'_>,
        unmutated_cost: Cost,
        test_set: &mut TestSet,
        mutants: &[&Mutant],
    ) -> Result<TestingEnd> {
        if self.recorder.should_stop() {
            return Ok(TestingEnd::Stopped);
        }
        let known_flaky = test_set.flaky_names();
        let mut judge = Judge::new(known_flaky.clone());
        let worklist = self.worklist(mutants, &known_flaky);
        let flow = cargo_test.test_each(worklist, unmutated_cost, &mut judge, |mutant, verdict| {
            let verdict = match_to_test_set(self.coverage, test_set, mutant, verdict);
            self.take_verdict(test_set, mutant, verdict)
        });
        for name in judge.flaky_tests() {
            if !known_flaky.contains(name) {
                mark_as_flaky(test_set, name);
            }
        }
        Ok(TestingEnd::after(flow?))
    }

    /// The mutants that lack a resumed verdict which still holds, and the kills among the others.
    fn worklist<'m>(&self, mutants: &[&'m Mutant], flaky: &[TestName]) -> Worklist<'m> {
        let resumed = |mutant: &Mutant| {
            let verdict = self.journal.resumed.get(&mutant.id);
            verdict.filter(|verdict| !kill::is_withdrawn(verdict, flaky))
        };
        let mut untested = mutants.to_vec();
        untested.retain(|mutant| resumed(mutant).is_none());
        let mut worklist = Worklist::new(&untested);
        for mutant in mutants {
            if let Some(verdict) = resumed(mutant) {
                worklist.record(mutant, verdict);
            }
        }
        worklist
    }

    fn take_verdict(
        &mut self,
        test_set: &TestSet,
        mutant: &Mutant,
        verdict: Verdict,
    ) -> Result<ControlFlow<()>> {
        if self.awaits_doctests(&verdict) {
            return Ok(ControlFlow::Continue(()));
        }
        self.journal.add(&mutant.id, &verdict)?;
        self.progress.advance(verdict.status);
        self.recorder.record(test_set, mutant, verdict);
        if self.recorder.should_stop() {
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }

    fn awaits_doctests(&self, verdict: &Verdict) -> bool {
        self.doctests == DoctestState::Postponed && verdict.status.is_undetected()
    }
}

/// Puts a verdict of the small runner into the report's terms. Cargo's output names a killer as
/// libtest does, and does not say how many tests met the mutant.
fn match_to_test_set(
    coverage: &Coverage,
    test_set: &TestSet,
    mutant: &Mutant,
    mut verdict: Verdict,
) -> Verdict {
    let candidates = reach::candidates(coverage, test_set, mutant);
    if verdict.status.is_undetected() {
        verdict.tests_completed = candidates.len();
    } else if let Some(name) = &verdict.killer {
        let reaching = candidates
            .iter()
            .map(|candidate| &test_set.tests[candidate.test]);
        // Several binaries may have a test of this name, so those that reach the mutant go first.
        let mut tests = reaching.clone().chain(&test_set.tests);
        let named = tests.find(|test| name_in_output(test) == name);
        // A crash may name no test. A guess among several could name one that passes.
        let only_one_to_reach = reaching.clone().next().filter(|_| candidates.len() == 1);
        verdict.killer = named.or(only_one_to_reach).map(|test| test.name.clone());
    }
    verdict
}

/// Marks every test that cargo's output calls by this name.
fn mark_as_flaky(test_set: &mut TestSet, name: &TestName) {
    for test in 0..test_set.tests.len() {
        if name_in_output(&test_set.tests[test]) == name {
            test_set.learn(&[test], Evidence::Unsteady);
        }
    }
}

fn name_in_output(test: &Test) -> &TestName {
    test.filter.as_ref().unwrap_or(&test.name)
}
