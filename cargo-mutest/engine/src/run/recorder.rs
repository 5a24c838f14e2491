//! Adds what the trace knows to the verdict of a mutant that has a switch, and emits it.

use super::listener::{Events, Survivor, Survivors, TraceEvidence};
use super::passes::Pass;
use crate::model::event::{Event, TestSummary};
use crate::model::mutant::Mutant;
use crate::model::verdict::{BUILT_BY_A_TEST, OUT_OF_REACH, Status, TestName, Verdict};
use crate::testing::suite::{Kind, Suite};
use crate::verdict::schedule::Pool;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Trust;
use crate::verdict::trace::{Trace, reach};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Emits verdicts, and keeps what the last events of a run need to know of them.
pub struct Recorder<'a, 'listener> {
    pass: Pass<'a>,
    trace: &'a Trace,
    events: &'a mut Events<'listener>,
    /// The keys of the functions that also run where no mutant can be turned on, as in a build script.
    uncontrolled_functions: BTreeSet<u64>,
    /// The files that a test has compiled without their switches.
    plainly_built_files: BTreeSet<String>,
    mutants_by_function: HashMap<Function<'a>, Vec<&'a Mutant>>,
    /// By mutant id, the latest verdict. It lacks `covered_by`, which can be large.
    verdicts: HashMap<String, Verdict>,
    /// The tests that reach any of the recorded mutants.
    covering_tests: HashSet<usize>,
}

/// A function of the user's source.
#[derive(PartialEq, Eq, Hash)]
struct Function<'a> {
    file: &'a str,
    start: usize,
}

impl Function<'_> {
    fn of(mutant: &Mutant) -> Function<'_> {
        Function {
            file: &mutant.file,
            start: mutant.function_start,
        }
    }
}

impl<'a, 'listener> Recorder<'a, 'listener> {
    pub fn new(
        pass: Pass<'a>,
        trace: &'a Trace,
        events: &'a mut Events<'listener>,
    ) -> Result<Recorder<'a, 'listener>> {
        let mut mutants_by_function: HashMap<Function<'a>, Vec<&Mutant>> = HashMap::new();
        for mutant in pass.all_mutants {
            mutants_by_function
                .entry(Function::of(mutant))
                .or_default()
                .push(mutant);
        }
        Ok(Recorder {
            pass,
            trace,
            events,
            uncontrolled_functions: pass.builder.unreachable()?,
            plainly_built_files: pass.builder.plainly_built_files(),
            mutants_by_function,
            verdicts: HashMap::new(),
            covering_tests: HashSet::new(),
        })
    }

    /// Whether the listener wants no more verdicts.
    pub fn should_stop(&self) -> bool {
        self.events.should_stop()
    }

    /// Emits a verdict, with the tests that cover its mutant.
    pub fn record(&mut self, test_set: &TestSet, mutant: &Mutant, verdict: Verdict) {
        let mut verdict = self.unless_in_doubt(mutant, verdict);
        self.verdicts.insert(mutant.id.clone(), verdict.clone());

        for candidate in reach::candidates(&self.trace.coverage, test_set, mutant) {
            self.covering_tests.insert(candidate.test);
            if verdict.status != Status::Pending {
                verdict
                    .covered_by
                    .push(test_set.tests[candidate.test].name.clone());
            }
        }
        let evidence = TraceEvidence {
            coverage: &self.trace.coverage,
            test_set,
            function_mutants: &self.mutants_by_function[&Function::of(mutant)],
        };
        self.events.emit_verdict(mutant, &verdict, evidence);
    }

    /// A mutant is undetected only if it was on wherever the tests ran its code. Where that is not
    /// certain, this returns a verdict that says so in place of the given one.
    fn unless_in_doubt(&self, mutant: &Mutant, verdict: Verdict) -> Verdict {
        if !verdict.status.is_undetected() {
            return verdict;
        }
        if let Some(test) = &self.trace.silent_test {
            return Verdict::never_connected(test);
        }
        let mut instances = mutant.instances.iter();
        let is_uncontrolled =
            instances.any(|instance| self.uncontrolled_functions.contains(&instance.function));
        let reason = if is_uncontrolled {
            OUT_OF_REACH
        } else if self.plainly_built_files.contains(&mutant.file) {
            BUILT_BY_A_TEST
        } else {
            return verdict;
        };
        if self.pass.context.project.wants_rebuild_of(mutant) {
            return Verdict {
                needs_rebuild: true,
                ..Verdict::pending()
            };
        }
        Verdict {
            tests_completed: verdict.tests_completed,
            ..Verdict::left_to_rebuild(reason)
        }
    }

    /// Hands the survivors among `mutants` to the listener, which may run tests in the `pool`.
    pub fn emit_survivors(
        &mut self,
        test_set: &TestSet,
        mutants: &[&Mutant],
        pool: Option<Pool<'_>>,
    ) -> Result<()> {
        let coverage = &self.trace.coverage;
        let mut list = Vec::new();
        for &mutant in mutants {
            let recorded = self.verdicts.get(&mutant.id);
            let Some(verdict) = recorded.filter(|verdict| verdict.status == Status::Survived)
            else {
                continue;
            };
            let candidates = reach::candidates(coverage, test_set, mutant);
            let names = candidates
                .iter()
                .map(|candidate| test_set.tests[candidate.test].name.clone());
            let function_mutants = &self.mutants_by_function[&Function::of(mutant)];
            list.push(Survivor {
                mutant,
                verdict: Verdict {
                    covered_by: names.collect(),
                    ..verdict.clone()
                },
                evidence: TraceEvidence {
                    coverage,
                    test_set,
                    function_mutants,
                },
            });
        }
        self.events.emit_survivors(&Survivors {
            list,
            all_mutants: self.pass.all_mutants,
            coverage,
            test_set,
            pool,
        })
    }

    /// Emits what each test did. An entry that stands for a whole suite of named tests is left
    /// out, unless it is flaky or a verdict names it.
    pub fn emit_tests(&mut self, suites: &[Suite], test_set: &TestSet) {
        let killers: HashSet<&TestName> = self
            .verdicts
            .values()
            .flat_map(|verdict| &verdict.killer)
            .collect();
        for (index, test) in test_set.tests.iter().enumerate() {
            let suite = &suites[test.suite];
            let is_single_test =
                test.filter.is_some() || matches!(suite.kind, Kind::Doctest { .. } | Kind::Program);
            let is_flaky = test.trust == Trust::Flaky;
            let is_named = self.covering_tests.contains(&index) || killers.contains(&test.name);
            if test.trust == Trust::Ignored || !(is_single_test || is_flaky || is_named) {
                continue;
            }
            let summary = TestSummary {
                id: test.name.clone(),
                name: test.name.clone(),
                flaky: is_flaky,
                reached: test.reached,
                passed: test.passed,
                seconds: test.spent.as_secs_f64(),
            };
            self.events.emit(Event::Tested(&suite.file, summary));
        }
    }

    /// Those of the `chosen` mutants that only a rebuild can judge, and that are to get one.
    pub fn into_rebuilds<'m>(self, chosen: &[&'m Mutant]) -> Vec<&'m Mutant> {
        let mut rebuilds = chosen.to_vec();
        rebuilds.retain(|mutant| self.pass.context.project.wants_rebuild_of(mutant));
        rebuilds.retain(|mutant| match self.verdicts.get(&mutant.id) {
            Some(verdict) => verdict.needs_rebuild,
            None => Verdict::from_build(mutant).needs_rebuild,
        });
        rebuilds
    }
}
