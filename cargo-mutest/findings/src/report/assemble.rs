//! Puts a report together from the events of a run.

use super::{File, MutantResult, Report, Run};
use crate::explanation::Explanation;
use mutest_engine::model::event::{Event, Listed, TestSummary};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::{Status, Verdict};
use std::collections::HashMap;
use std::time::Instant;

pub struct Assembly {
    /// So far.
    pub report: Report,
    /// By id, each mutant's place in its file.
    places: HashMap<String, usize>,
    started: Instant,
}

impl Assembly {
    pub fn new(heading: Run, started: Instant) -> Assembly {
        Assembly {
            report: Report::new(heading),
            places: HashMap::new(),
            started,
        }
    }

    pub fn take(&mut self, event: Event<'_>, explanation: Option<&Explanation>) {
        let Report {
            mutest: run,
            files,
            test_files,
            ..
        } = &mut self.report;
        match event {
            Event::Note(note) if run.notes.contains(&note) => {}
            Event::Note(note) => run.notes.push(note),
            Event::Untried(untried) => run.untried = untried,
            Event::PhaseEnded(ended) => {
                let name = ended.name();
                let before: f64 = run.phases.iter().map(|phase| phase.1).sum();
                let seconds = self.started.elapsed().as_secs_f64() - before;
                match run.phases.iter_mut().find(|phase| phase.0 == name) {
                    Some(phase) => phase.1 += seconds,
                    None => run.phases.push((name.to_owned(), seconds)),
                }
            }
            Event::Listed(mutants) => {
                files.clear();
                for Listed { mutant, source } in mutants {
                    let empty = || File {
                        language: "rust".to_owned(),
                        source: source.to_owned(),
                        mutants: Vec::new(),
                    };
                    let results = &mut files
                        .entry(mutant.file.clone())
                        .or_insert_with(empty)
                        .mutants;
                    self.places.insert(mutant.id.clone(), results.len());
                    results.push(result(mutant, &Verdict::from_build(mutant), None));
                }
            }
            Event::Judged(mutant, verdict) => {
                let was_tried = verdict.status != Status::Pending
                    && (!verdict.needs_rebuild || mutant.obstacle.is_none());
                let tests_completed = was_tried.then_some(verdict.tests_completed);
                if let Some((file, &place)) =
                    files.get_mut(&mutant.file).zip(self.places.get(&mutant.id))
                {
                    file.mutants[place] = MutantResult {
                        tests_completed,
                        ..result(mutant, verdict, explanation)
                    };
                }
            }
            Event::Tested(file, test) => test_files
                .entry(file.to_owned())
                .or_default()
                .tests
                .push(test),
            Event::Interrupted => run.interrupted = true,
        }
    }

    pub fn finish(mut self) -> Report {
        // Cargo's output may name a test otherwise than we do, and every killer must be in the report.
        let rebuilt = self
            .report
            .mutants()
            .filter(|(_, mutant)| mutant.needs_rebuild);
        let killers = rebuilt.flat_map(|(file, it)| {
            it.killed_by
                .iter()
                .map(|name| (file.to_owned(), name.clone()))
        });
        for (file, name) in killers.collect::<Vec<_>>() {
            if self.report.tests().all(|test| test.id != name) {
                self.take(
                    Event::Tested(
                        &file,
                        TestSummary {
                            id: name.clone(),
                            name,
                            ..TestSummary::default()
                        },
                    ),
                    None,
                );
            }
        }
        self.report.mutest.seconds = self.started.elapsed().as_secs_f64();
        self.report
    }
}

pub fn result(
    mutant: &Mutant,
    verdict: &Verdict,
    explanation: Option<&Explanation>,
) -> MutantResult {
    MutantResult {
        id: mutant.id.clone(),
        context: Some(mutant.context.clone()),
        mutator_name: mutant.operator.clone(),
        description: mutant.description.clone(),
        function: mutant.function.clone(),
        location: mutant.location,
        replacement: mutant.replacement.clone(),
        status: verdict.status,
        status_reason: explanation
            .map(|it| it.reason.clone())
            .or(verdict.reason.clone()),
        killed_by: verdict
            .killer
            .iter()
            .filter(|_| verdict.status == Status::Killed)
            .cloned()
            .collect(),
        covered_by: verdict.covered_by.clone(),
        diagnosis: explanation.map(|it| it.diagnosis),
        gap: explanation.map(|it| it.gap.clone()),
        needs_rebuild: verdict.needs_rebuild,
        ..MutantResult::default()
    }
}
