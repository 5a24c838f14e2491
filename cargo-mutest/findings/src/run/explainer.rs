//! Adds to a trial's verdict what the trace knows, and tells it.

use super::events::Events;
use crate::explain::{self, Refiner};
use crate::inspect::Inspection;
use mutest_engine::model::event::{Event, TestSummary};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::{Status, TestName, Verdict};
use mutest_engine::testing::suite::{Kind, Suite};
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::schedule::trust::Trust;
use mutest_engine::verdict::trace::{Trace, reach};
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct Explainer<'a> {
    trace: &'a Trace,
    /// The keys of the functions that also run where no order reaches them.
    unreachable: BTreeSet<u64>,
    /// By file and start, every mutant of each function, so that every shard explains alike.
    functions: HashMap<(&'a str, usize), Vec<&'a Mutant>>,
    pub told: HashMap<String, Verdict>,
    /// The tests that reach a mutant.
    named: HashSet<usize>,
    pub inspected: Option<(Refiner<'a>, HashMap<String, Inspection>)>,
}

impl<'a> Explainer<'a> {
    pub fn new(trace: &'a Trace, unreachable: BTreeSet<u64>, all: &'a [Mutant]) -> Explainer<'a> {
        let mut functions: HashMap<_, Vec<&Mutant>> = HashMap::new();
        all.iter().for_each(|it| {
            functions
                .entry((&*it.file, it.function_start))
                .or_default()
                .push(it)
        });
        Explainer {
            trace,
            unreachable,
            functions,
            told: HashMap::new(),
            named: HashSet::new(),
            inspected: None,
        }
    }

    pub fn tell(
        &mut self,
        test_set: &TestSet,
        mutant: &Mutant,
        verdict: &Verdict,
        events: &mut Events<'_>,
    ) {
        let (coverage, mut verdict) = (&self.trace.coverage, verdict.clone());
        let candidates = reach::candidates(coverage, test_set, mutant);
        let mut explained = None;
        if verdict.status.is_undetected() {
            if let Some(test) = &self.trace.silent_test {
                verdict = Verdict::never_connected(test);
            } else if mutant
                .instances
                .iter()
                .any(|instance| self.unreachable.contains(&instance.function))
            {
                let reason = "it also runs where mutest cannot turn it on, in the build or in a detached process";
                verdict = Verdict {
                    tests_completed: verdict.tests_completed,
                    ..Verdict::left_to_rebuild(reason)
                };
            } else {
                let function = &self.functions[&(&*mutant.file, mutant.function_start)];
                let mut explanation =
                    explain::explain(mutant, verdict.status, function, coverage, test_set);
                if let Some((refiner, inspections)) = &self.inspected
                    && let Some(inspection) = inspections.get(&mutant.id)
                {
                    refiner.refine(&mut explanation, mutant, inspection);
                }
                explained = Some(explanation);
            }
        }
        let names = candidates
            .iter()
            .map(|candidate| test_set.tests[candidate.test].name.clone());
        verdict.covered_by = names
            .filter(|_| verdict.status != Status::Pending)
            .collect();
        events.emit_explained(Event::Judged(mutant, &verdict), explained.as_ref());
        self.named
            .extend(candidates.iter().map(|candidate| candidate.test));
        verdict.covered_by = Vec::new();
        self.told.insert(mutant.id.clone(), verdict);
    }

    /// A test that stands for a whole suite is listed only if a verdict names it.
    pub fn tell_tests(&self, suites: &[Suite], test_set: &TestSet, events: &mut Events<'_>) {
        let killers: HashSet<&TestName> = self
            .told
            .values()
            .flat_map(|verdict| &verdict.killer)
            .collect();
        for (index, test) in test_set
            .tests
            .iter()
            .enumerate()
            .filter(|(_, test)| test.trust != Trust::Ignored)
        {
            let (suite, flaky) = (&suites[test.suite], test.trust == Trust::Flaky);
            let is_test =
                test.filter.is_some() || matches!(suite.kind, Kind::Doctest { .. } | Kind::Program);
            if is_test || flaky || self.named.contains(&index) || killers.contains(&test.name) {
                let (id, name, seconds) = (
                    test.name.clone(),
                    test.name.clone(),
                    test.spent.as_secs_f64(),
                );
                let summary = TestSummary {
                    id,
                    name,
                    flaky,
                    reached: test.reached,
                    passed: test.passed,
                    seconds,
                };
                events.emit(Event::Tested(&suite.file, summary));
            }
        }
    }
}
