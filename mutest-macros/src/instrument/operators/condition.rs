//! `condition` forces the condition of an `if`, a `while` or a guard to each outcome.
//!
//! ```text
//! if ready { .. }  →  if true { .. },  if false { .. }
//! ```

use crate::instrument::change::{Change, Probe};
use crate::instrument::syntax::{bare, runs_no_code};
use syn::Expr;

const NAME: &str = "condition";

pub fn changes(condition: &Expr) -> Vec<Change> {
    let condition = bare(condition);
    if matches!(condition, Expr::Lit(_)) {
        return Vec::new();
    }
    vec![force(condition, "true"), force(condition, "false")]
}

fn force(condition: &Expr, outcome: &str) -> Change {
    Change::replace_with_text(NAME, condition, outcome)
        .dropping(condition)
        .probed(Probe::Constant(outcome.to_owned()))
        .inert_if(runs_no_code(condition))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_condition_is_forced_both_ways() {
        let source = "fn f() { while (ready) { g(); } }";
        assert_eq!(edits(NAME, source), ["ready => true", "ready => false"]);
    }

    #[test]
    fn literals_and_patterns_are_left_alone() {
        let source = "fn f() { if true { g(); } if let Some(a) = b { g(); } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
