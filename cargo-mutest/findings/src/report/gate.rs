//! Decides whether a run passes, and so its exit code.

use super::{MutantResult, Report};
use mutest_engine::model::exit::Exit;
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::Status;

/// With one of these flags, it is normal for a run to have no mutant to try.
const FLAGS_THAT_MAY_CHOOSE_NOTHING: [&str; 4] = ["--since", "--in-diff", "--survivors", "--shard"];

impl Report {
    /// The exit code of the run that made this report.
    pub fn exit(&self) -> Exit {
        let counts = self.counts();
        // Without a minimum score, every mutant must be detected.
        let may_have_survivors = counts.undetected() + counts.get(Status::RuntimeError) > 0;
        let has_forbidden_survivors = self.mutest.min_score.is_none() && may_have_survivors;
        // A denial is no failure of mutest. It only leaves open whether the mutant is detected.
        let is_error =
            |mutant: &MutantResult| mutant.status == Status::RuntimeError && !mutant.was_denied();
        if self.mutest.interrupted {
            Exit::Interrupted
        } else if self.mutants().any(is_error) {
            Exit::Failure
        } else if has_forbidden_survivors || self.failure_reason().is_some() {
            Exit::Undetected
        } else {
            Exit::Success
        }
    }

    /// Why the run fails, unless the reason is only that some mutants are undetected.
    pub(super) fn failure_reason(&self) -> Option<String> {
        self.stopped_too_early()
            .or_else(|| self.missed_minimum())
            .or_else(|| self.denied_untried())
    }

    fn denied_untried(&self) -> Option<String> {
        let run = &self.mutest;
        if !run.deny_untried || run.interrupted {
            return None;
        }
        let pending = self.counts().get(Status::Pending);
        let untried = if !run.untried.is_empty() {
            count(run.untried.len(), "place") + " with logic"
        } else if pending > 0 {
            count(pending, "mutant")
        } else {
            return None;
        };
        Some(format!(
            "`--deny-untried` is set, and {untried} went untried"
        ))
    }

    fn stopped_too_early(&self) -> Option<String> {
        let flag = self.scope().stopped_by?;
        if !self.has_tried_a_mutant() {
            return Some(format!("`{flag}` left no time to try a mutant"));
        }
        // The undetected mutant that stopped the run may have been taken back for another try.
        if flag == "--fail-fast" && self.counts().undetected() == 0 {
            return Some(
                "`--fail-fast` stopped at a verdict that is now in doubt; run again".to_owned(),
            );
        }
        None
    }

    fn missed_minimum(&self) -> Option<String> {
        let minimum = self.mutest.min_score?;
        if self.mutest.interrupted {
            return None;
        }
        let may_be_empty = self
            .scope()
            .is_narrowed_by_any(&FLAGS_THAT_MAY_CHOOSE_NOTHING);
        if !self.has_tried_a_mutant() && !may_be_empty {
            return Some(format!(
                "no mutant was tried, so the minimum of {minimum}% is not met"
            ));
        }
        let counts = self.counts();
        if counts.score().is_some_and(|score| score < minimum) {
            return Some(format!("the score is below the minimum of {minimum}%"));
        }
        if counts
            .lowest_possible_score()
            .is_some_and(|score| score < minimum)
        {
            return Some(format!(
                "the mutants that were not tried could bring the score below the minimum of {minimum}%"
            ));
        }
        None
    }

    fn has_tried_a_mutant(&self) -> bool {
        self.mutants().any(MutantResult::was_tried)
    }
}
