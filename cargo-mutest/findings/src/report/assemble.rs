//! Puts a report together from the events of a run.

use super::{File, Located, MutantResult, PhaseTime, Report, Run};
use crate::explanation::Explanation;
use mutest_engine::model::event::{Event, Listed, Phase, TestSummary};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::{Status, Verdict};
use std::collections::{HashMap, HashSet};
use std::time::Instant;

/// A report in the making.
pub struct Assembly {
    /// The report of the events so far.
    pub report: Report,
    /// The index of each mutant among those of its file, by its id.
    index_by_id: HashMap<String, usize>,
    started: Instant,
}

impl Assembly {
    /// `heading` holds what is known of the run before its first event.
    pub fn new(heading: Run, started: Instant) -> Assembly {
        Assembly {
            report: Report::new(heading),
            index_by_id: HashMap::new(),
            started,
        }
    }

    /// Adds an event. An explanation comes only with the verdict on an undetected mutant.
    pub fn take(&mut self, event: Event<'_>, explanation: Option<&Explanation>) {
        match event {
            Event::Note(note) => self.add_note(note),
            Event::Untried(untried) => self.report.mutest.untried = untried,
            Event::PhaseEnded(phase) => self.end_phase(phase),
            Event::Listed(mutants) => self.replace_mutants(&mutants),
            Event::Judged(mutant, verdict) => self.set_verdict(mutant, verdict, explanation),
            Event::Tested(path, test) => self.add_test(path, test),
            Event::Interrupted => self.report.mutest.interrupted = true,
        }
    }

    pub fn finish(mut self) -> Report {
        self.add_missing_killers();
        self.report.mutest.seconds = self.started.elapsed().as_secs_f64();
        self.report
    }

    /// A test comes a second time if it proves flaky only during the rebuilds.
    fn add_test(&mut self, path: &str, test: TestSummary) {
        if test.flaky {
            let files = self.report.test_files.values_mut();
            let mut known_tests = files.flat_map(|file| &mut file.tests);
            if let Some(known) = known_tests.find(|known| known.id == test.id) {
                known.flaky = true;
                return;
            }
        }
        let file = self.report.test_files.entry(path.to_owned()).or_default();
        file.tests.push(test);
    }

    fn add_note(&mut self, note: String) {
        let notes = &mut self.report.mutest.notes;
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Gives the phase all the time that no phase has been given yet.
    fn end_phase(&mut self, ended: Phase) {
        let phases = &mut self.report.mutest.phases;
        let accounted: f64 = phases.iter().map(|phase| phase.seconds).sum();
        let seconds = self.started.elapsed().as_secs_f64() - accounted;
        match phases.iter_mut().find(|phase| phase.name == ended.name()) {
            Some(phase) => phase.seconds += seconds,
            None => phases.push(PhaseTime {
                name: ended.name().to_owned(),
                seconds,
            }),
        }
    }

    fn replace_mutants(&mut self, listed: &[Listed<'_>]) {
        let files = &mut self.report.files;
        files.clear();
        for &Listed { mutant, source } in listed {
            let file = files
                .entry(mutant.file.clone())
                .or_insert_with(|| File::new(source.to_owned(), Vec::new()));
            self.index_by_id
                .insert(mutant.id.clone(), file.mutants.len());
            file.mutants
                .push(result(mutant, &Verdict::from_build(mutant), None));
        }
    }

    fn set_verdict(
        &mut self,
        mutant: &Mutant,
        verdict: &Verdict,
        explanation: Option<&Explanation>,
    ) {
        let Some(file) = self.report.files.get_mut(&mutant.file) else {
            return;
        };
        let Some(&index) = self.index_by_id.get(&mutant.id) else {
            return;
        };
        let mut judged = result(mutant, verdict, explanation);
        // Tests are counted only for a mutant that ran behind a switch.
        let has_no_switch = verdict.needs_rebuild && mutant.obstacle.is_some();
        if verdict.status != Status::Pending && !has_no_switch {
            judged.tests_completed = Some(verdict.tests_completed);
        }
        file.mutants[index] = judged;
    }

    /// The schema wants every killer among the report's tests. The killer of a rebuilt mutant is
    /// read from cargo's output, which may name a test otherwise than we do.
    fn add_missing_killers(&mut self) {
        let mut known: HashSet<_> = self.report.tests().map(|test| test.id.clone()).collect();
        let mut missing = Vec::new();
        for Located { path, mutant } in self.report.located_mutants() {
            for killer in &mutant.killed_by {
                if mutant.needs_rebuild && known.insert(killer.clone()) {
                    missing.push((path.to_owned(), killer.clone()));
                }
            }
        }
        for (path, name) in missing {
            let test = TestSummary {
                id: name.clone(),
                name,
                ..TestSummary::default()
            };
            self.take(Event::Tested(&path, test), None);
        }
    }
}

/// What a report says of a mutant that has this verdict.
pub fn result(
    mutant: &Mutant,
    verdict: &Verdict,
    explanation: Option<&Explanation>,
) -> MutantResult {
    let mut result = MutantResult {
        id: mutant.id.clone(),
        context: Some(mutant.context.clone()),
        mutator_name: mutant.operator.clone(),
        description: mutant.description.clone(),
        function: mutant.function.clone(),
        location: mutant.location,
        replacement: mutant.replacement.clone(),
        other_edits: mutant.other_edits.clone(),
        status: verdict.status,
        status_reason: verdict.reason.clone(),
        covered_by: verdict.covered_by.clone(),
        needs_rebuild: verdict.needs_rebuild,
        reused: verdict.is_reused,
        included_by: mutant.included_by.clone(),
        may_widen_write: mutant.may_widen_write,
        in_constant: mutant.constant.is_some(),
        row: mutant.constant.clone().and_then(|constant| constant.row),
        ..MutantResult::default()
    };
    if verdict.status == Status::Killed
        && let Some(killer) = &verdict.killer
    {
        result.killed_by = vec![killer.clone()];
    }
    if let Some(explanation) = explanation {
        result.status_reason = Some(explanation.reason.clone());
        result.diagnosis = Some(explanation.diagnosis);
        result.gap = Some(explanation.gap.clone());
    }
    result
}
