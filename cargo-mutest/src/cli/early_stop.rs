//! `--fail-fast` and `--budget`.

use super::args::Results;
use anyhow::Result;
use mutest_engine::model::event::Event;
use mutest_engine::project::Project;
use mutest_findings::report::accepted::Accepted;
use std::ops::ControlFlow;
use std::time::Instant;

pub struct EarlyStop {
    results: Results,
    started: Instant,
    accepted: Accepted,
    /// The flag that has ended the run.
    pub reached: Option<String>,
}

impl EarlyStop {
    pub fn new(project: &Project, results: Results, started: Instant) -> Result<EarlyStop> {
        Ok(EarlyStop {
            results,
            started,
            accepted: Accepted::load(&project.root)?,
            reached: None,
        })
    }

    pub fn on_event(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        if let Event::Judged(mutant, verdict) = event
            && self.results.fail_fast
            && verdict.status.is_undetected()
            && !self.accepted.has(mutant)
        {
            self.reached = Some("--fail-fast".to_owned());
        } else if let Some(budget) = self
            .results
            .budget
            .filter(|&budget| self.started.elapsed() >= budget)
        {
            self.reached
                .get_or_insert_with(|| format!("--budget {}", budget.as_secs_f64()));
        }
        if self.reached.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
