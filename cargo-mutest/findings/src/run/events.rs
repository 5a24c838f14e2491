//! Passes each event of a run to the report's assembly and to the observer.

use crate::explanation::Explanation;
use crate::report::assemble::Assembly;
use crate::report::{Report, Run};
use anyhow::{Result, ensure};
use mutest_engine::model::event::Event;
use mutest_engine::model::exit::Stop;
use std::time::Instant;

pub struct Events<'a> {
    assembly: Assembly,
    observer: super::Observer<'a>,
    should_stop: bool,
}

impl<'a> Events<'a> {
    pub fn new(heading: Run, started: Instant, observer: super::Observer<'a>) -> Events<'a> {
        Events {
            assembly: Assembly::new(heading, started),
            observer,
            should_stop: false,
        }
    }

    pub fn emit(&mut self, event: Event<'_>) {
        self.emit_explained(event, None);
    }

    pub fn emit_explained(&mut self, event: Event<'_>, explanation: Option<&Explanation>) {
        self.should_stop |= (self.observer)(&event, explanation).is_break();
        self.assembly.take(event, explanation);
    }

    /// An error once the observer wants no more verdicts.
    pub fn go_on(&self) -> Result<()> {
        ensure!(!self.should_stop, Stop::Enough);
        Ok(())
    }

    pub fn heading(&self) -> &Run {
        &self.assembly.report.mutest
    }

    pub fn has_mutants(&self) -> bool {
        !self.assembly.report.files.is_empty()
    }

    pub fn finish(self) -> Report {
        self.assembly.finish()
    }
}
