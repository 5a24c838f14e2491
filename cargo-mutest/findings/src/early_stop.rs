//! Decides when `--fail-fast` or `--budget` ends a run.

use crate::report::accepted::Accepted;
use anyhow::Result;
use mutest_engine::model::event::Event;
use mutest_engine::project::Project;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// The flags that may end a run before every mutant has been tried.
#[derive(Clone, Copy)]
pub struct StopRules {
    /// Stop at the first undetected mutant that is not accepted.
    pub fail_fast: bool,
    /// Start no mutant after this time.
    pub budget: Option<Duration>,
}

impl StopRules {
    pub fn can_stop(self) -> bool {
        self.fail_fast || self.budget.is_some()
    }
}

/// Applies the rules to the events of one run.
pub(crate) struct EarlyStop {
    rules: StopRules,
    started: Instant,
    accepted: Accepted,
    /// The flag that has ended the run, with its value.
    pub stopped_by: Option<String>,
}

impl EarlyStop {
    pub fn new(project: &Project, rules: StopRules, started: Instant) -> Result<EarlyStop> {
        Ok(EarlyStop {
            rules,
            started,
            accepted: Accepted::load(&project.root)?,
            stopped_by: None,
        })
    }

    /// Says whether the run may go on after this event.
    pub fn on_event(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        if self.rules.fail_fast && self.is_unaccepted_survivor(event) {
            self.stopped_by = Some("--fail-fast".to_owned());
        } else if self.stopped_by.is_none()
            && let Some(budget) = self.rules.budget
            && self.started.elapsed() >= budget
        {
            self.stopped_by = Some(format!("--budget {}", budget.as_secs_f64()));
        }
        match self.stopped_by {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    }

    fn is_unaccepted_survivor(&self, event: &Event<'_>) -> bool {
        let Event::Judged(mutant, verdict) = event else {
            return false;
        };
        verdict.status.is_undetected() && !self.accepted.contains(mutant)
    }
}
