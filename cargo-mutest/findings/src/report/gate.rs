//! Whether a run passes.

use super::Report;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::verdict::Status;

impl Report {
    /// Why the run fails its gate, unless the reason is only that mutants are undetected.
    pub fn shortfall(&self) -> Option<String> {
        let (counts, scope) = (self.counts(), self.scope());
        let has_tried = self
            .mutants()
            .any(|(_, m)| m.own_status().is_detected() || m.own_status().is_undetected());
        if let (false, Some(flag)) = (has_tried, &scope.stopped_by) {
            return Some(format!("`{flag}` left no time to try a mutant"));
        }
        // The undetected mutant that stopped it may have been taken back for another try.
        if scope.stopped_by.as_deref() == Some("--fail-fast") && counts.undetected() == 0 {
            return Some(
                "`--fail-fast` stopped at a verdict that is now in doubt; run again".to_owned(),
            );
        }
        let least = self.mutest.min_score.filter(|_| !self.mutest.interrupted)?;
        let may_be_empty = ["--since", "--in-diff", "--survivors", "--shard"]
            .map(|flag| scope.is_narrowed_by(flag));
        let all = counts.detected() + counts.undetected() + counts.get(Status::Pending);
        if !has_tried && !may_be_empty.contains(&true) {
            Some(format!(
                "no mutant was tried, so the minimum of {least}% is not met"
            ))
        } else if counts.score().is_some_and(|score| score < least) {
            Some(format!("the score is below the minimum of {least}%"))
        } else if all > 0 && 100.0 * counts.detected() as f64 / (all as f64) < least {
            Some(format!(
                "the mutants that were not tried could bring the score below the minimum of {least}%"
            ))
        } else {
            None
        }
    }

    pub fn exit(&self) -> Exit {
        let counts = self.counts();
        let falls_short = self.shortfall().is_some()
            || (self.mutest.min_score.is_none() && counts.undetected() > 0);
        if self.mutest.interrupted {
            Exit::Interrupted
        } else if counts.get(Status::RuntimeError) > 0 {
            Exit::Failure
        } else if falls_short {
            Exit::Undetected
        } else {
            Exit::Success
        }
    }
}
