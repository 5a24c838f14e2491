//! How the results of a run leave the engine.

use super::incremental::Kept;
use crate::build::catalog::Catalog;
use crate::model::event::{Event, Phase};
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, Verdict};
use crate::project::Project;
use crate::source::Sources;
use crate::verdict::schedule::Pool;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::trace::facts::Coverage;
use anyhow::Result;
use std::collections::HashSet;
use std::ops::ControlFlow;

/// Receives the results of a run. Once it has answered `Break`, no more mutants are tried, and
/// those without a verdict stay `Pending`.
pub trait Listener {
    /// Receives each event. The verdict of a mutant that has a switch comes with `evidence`.
    fn on_event(
        &mut self,
        event: Event<'_>,
        evidence: Option<TraceEvidence<'_>>,
    ) -> ControlFlow<()>;

    /// Receives the survivors once more when the testing has ended, while the test binaries can
    /// still be run. The evidence may have changed, since a test may have proved flaky.
    fn on_survivors(&mut self, survivors: &Survivors<'_>) -> Result<ControlFlow<()>>;

    /// Receives what an incremental run leaves for the next, when its testing has ended.
    fn on_kept(&mut self, _kept: Kept) {}
}

/// What the tests did around a mutant when they ran with no mutant on.
#[derive(Clone, Copy)]
pub struct TraceEvidence<'a> {
    pub coverage: &'a Coverage,
    pub test_set: &'a TestSet,
    /// Every mutant of the same function, chosen or not, so that each shard has the same evidence.
    pub function_mutants: &'a [&'a Mutant],
}

/// The mutants that the tests reached and did not detect.
pub struct Survivors<'a> {
    pub list: Vec<Survivor<'a>>,
    /// Every mutant of the build, chosen or not.
    pub all_mutants: &'a [Mutant],
    pub coverage: &'a Coverage,
    pub test_set: &'a TestSet,
    /// Runs single tests. The small runner has no such pool, and a run that is ending early lends none.
    pub pool: Option<Pool<'a>>,
}

pub struct Survivor<'a> {
    pub mutant: &'a Mutant,
    pub verdict: Verdict,
    pub evidence: TraceEvidence<'a>,
}

/// Passes events to the listener, and remembers whether it has asked the run to stop.
pub(super) struct Events<'a> {
    listener: &'a mut dyn Listener,
    should_stop: bool,
    /// The ids of the mutants whose rebuild has failed, or that were held back.
    rejected: HashSet<String>,
}

impl<'a> Events<'a> {
    pub fn new(listener: &'a mut dyn Listener) -> Events<'a> {
        Events {
            listener,
            should_stop: false,
            rejected: HashSet::new(),
        }
    }

    pub fn emit(&mut self, event: Event<'_>) {
        if let Event::Judged(mutant, verdict) = event
            && matches!(verdict.status, Status::CompileError | Status::Ignored)
        {
            self.rejected.insert(mutant.id.clone());
        }
        self.should_stop |= self.listener.on_event(event, None).is_break();
    }

    /// Names the code that had no mutant to try. That is known only once the rebuilds are done.
    pub fn emit_untried(&mut self, catalog: &Catalog, project: &Project, sources: &Sources) {
        let untried = catalog.untried(project, sources, &self.rejected);
        self.emit(Event::Untried(untried));
    }

    pub fn emit_verdict(
        &mut self,
        mutant: &Mutant,
        verdict: &Verdict,
        evidence: TraceEvidence<'_>,
    ) {
        let event = Event::Judged(mutant, verdict);
        self.should_stop |= self.listener.on_event(event, Some(evidence)).is_break();
    }

    pub fn emit_survivors(&mut self, survivors: &Survivors<'_>) -> Result<()> {
        self.should_stop |= self.listener.on_survivors(survivors)?.is_break();
        Ok(())
    }

    pub fn emit_kept(&mut self, kept: Kept) {
        self.listener.on_kept(kept);
    }

    pub fn note(&mut self, note: &str) {
        self.emit(Event::Note(note.to_owned()));
    }

    pub fn end_phase(&mut self, phase: Phase) {
        self.emit(Event::PhaseEnded(phase));
    }

    pub fn should_stop(&self) -> bool {
        self.should_stop
    }
}
