//! Listens to the engine. It explains each undetected mutant, and passes every event on to the
//! observer and to the report's assembly.

use super::Observer;
use crate::explain::{self, Distances, Refiner};
use crate::explanation::Explanation;
use crate::incremental::{Outcome, Refinements};
use crate::inspect::{self, Inspection};
use crate::report::Report;
use crate::report::assemble::Assembly;
use anyhow::Result;
use mutest_engine::model::event::Event;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::Status;
use mutest_engine::project::Project;
use mutest_engine::run::incremental::Kept;
use mutest_engine::run::{Listener, Survivor, Survivors, TraceEvidence};
use mutest_engine::source::Sources;
use std::collections::HashMap;
use std::ops::ControlFlow;

pub struct Reporter<'a, 'observer> {
    project: &'a Project,
    distances: Distances<'a>,
    assembly: Assembly,
    observer: Observer<'observer>,
    /// `Break` from the time that the observer first answered so.
    flow: ControlFlow<()>,
    earlier_refinements: &'a Refinements,
    refinements: Refinements,
    /// What an incremental run leaves for the next.
    kept: Option<Kept>,
}

impl<'a, 'observer> Reporter<'a, 'observer> {
    pub fn new(
        project: &'a Project,
        assembly: Assembly,
        earlier_refinements: &'a Refinements,
        observer: Observer<'observer>,
    ) -> Self {
        Reporter {
            project,
            distances: Distances::new(project),
            assembly,
            observer,
            flow: ControlFlow::Continue(()),
            earlier_refinements,
            refinements: Refinements::default(),
            kept: None,
        }
    }

    pub fn take_outcome(&mut self) -> Option<Outcome> {
        Some(Outcome {
            verdicts: self.kept.take()?,
            refinements: std::mem::take(&mut self.refinements),
        })
    }

    fn explain_from_trace(
        &self,
        mutant: &Mutant,
        status: Status,
        evidence: TraceEvidence<'_>,
    ) -> Explanation {
        explain::explain(
            mutant,
            status,
            evidence.function_mutants,
            evidence.coverage,
            evidence.test_set,
            &self.distances,
        )
    }

    fn needs_inspection(&self, survivor: &Survivor<'_>) -> bool {
        if !survivor.verdict.is_reused {
            return true;
        }
        let traced = self.explain_from_trace(survivor.mutant, Status::Survived, survivor.evidence);
        self.earlier_refinements.reuse(survivor, &traced).is_none()
    }

    pub fn finish(mut self, sources: &Sources) -> Report {
        if let Some(changes) = &sources.changes
            && self.assembly.report.files.is_empty()
        {
            let mut note = "the diff touches no mutant".to_owned();
            if changes.touches_tests {
                note += "; it changes or deletes tests, so only a whole run can judge it";
            }
            self.pass_on(Event::Note(note), None);
        }
        self.assembly.finish()
    }

    fn pass_on(&mut self, event: Event<'_>, explanation: Option<&Explanation>) {
        if (self.observer)(&event, explanation).is_break() {
            self.flow = ControlFlow::Break(());
        }
        self.assembly.take(event, explanation);
    }

    /// Explains each survivor anew, with what its inspection adds.
    fn explain_again(
        &mut self,
        survivors: &Survivors<'_>,
        inspections: &HashMap<String, Inspection>,
    ) {
        // Making a refiner reads the project's sources, so that waits until one is needed.
        let mut refiner = None;
        for survivor in &survivors.list {
            let mutant = survivor.mutant;
            let traced = self.explain_from_trace(mutant, Status::Survived, survivor.evidence);
            let reused = self.earlier_refinements.reuse(survivor, &traced);
            let is_refined = reused.is_some() || inspections.contains_key(&mutant.id);
            let mut explanation = reused.unwrap_or_else(|| traced.clone());
            if let Some(inspection) = inspections.get(&mutant.id) {
                let refiner = refiner
                    .get_or_insert_with(|| Refiner::new(self.project, survivors.all_mutants));
                refiner.refine(&mut explanation, mutant, inspection);
            }
            if is_refined {
                self.refinements.add(survivor, &traced, &explanation);
            }
            self.pass_on(Event::Judged(mutant, &survivor.verdict), Some(&explanation));
        }
    }
}

impl Listener for Reporter<'_, '_> {
    fn on_event(
        &mut self,
        event: Event<'_>,
        evidence: Option<TraceEvidence<'_>>,
    ) -> ControlFlow<()> {
        let mut explanation = None;
        if let Event::Judged(mutant, verdict) = event
            && verdict.status.is_undetected()
        {
            explanation = Some(match evidence {
                Some(evidence) => self.explain_from_trace(mutant, verdict.status, evidence),
                None => explain::rebuilt(mutant),
            });
        }
        self.pass_on(event, explanation.as_ref());
        self.flow
    }

    fn on_survivors(&mut self, survivors: &Survivors<'_>) -> Result<ControlFlow<()>> {
        match inspect_survivors(survivors, &self.distances, |survivor| {
            self.needs_inspection(survivor)
        }) {
            Ok(inspections) => {
                self.explain_again(survivors, &inspections);
                Ok(self.flow)
            }
            // An interrupted run still gets a report, whose explanations must be up to date.
            Err(error) => {
                self.explain_again(survivors, &HashMap::new());
                Err(error)
            }
        }
    }

    fn on_kept(&mut self, kept: Kept) {
        self.kept = Some(kept);
    }
}

/// Runs a few tests again to see the values around each survivor, if the engine lends its pool.
/// The result is by mutant id.
fn inspect_survivors(
    survivors: &Survivors<'_>,
    distances: &Distances<'_>,
    is_needed: impl Fn(&Survivor<'_>) -> bool,
) -> Result<HashMap<String, Inspection>> {
    let Some(pool) = survivors.pool.filter(|_| !survivors.list.is_empty()) else {
        return Ok(HashMap::new());
    };
    let mutants: Vec<&Mutant> = survivors
        .list
        .iter()
        .filter(|survivor| is_needed(survivor))
        .map(|survivor| survivor.mutant)
        // An inspection follows the result of a function, and a constant has none.
        .filter(|mutant| !explain::changes_constant(mutant))
        .filter(|mutant| !mutant.is_revert())
        .collect();
    inspect::run(
        pool,
        survivors.test_set,
        survivors.coverage,
        distances,
        &mutants,
    )
}
