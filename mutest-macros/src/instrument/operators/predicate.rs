//! `predicate` forces a test that is no condition, such as the closure of `retain`, to each outcome.
//!
//! ```text
//! users.retain(|user| user.is_active())  →  users.retain(|user| true),  users.retain(|user| false)
//! ```

use super::{Context, Place, Role};
use crate::instrument::change::Change;
use crate::instrument::syntax::mentions;
use mutest_protocol::question::Question;
use quote::ToTokens;
use syn::{BinOp, Expr, UnOp};

const NAME: &str = "predicate";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    if !is_unforced_test(expr, context.place) {
        return Vec::new();
    }
    if mentions(&expr.to_token_stream(), &|word| word == "cfg") {
        return Vec::new();
    }
    let force = |outcome: bool| {
        Change::replace_with_text(NAME, expr, outcome.to_string())
            .dropping(expr)
            .asking(Question::Outcome(!outcome))
    };
    vec![force(true), force(false)]
}

/// Whether the expression is a `bool` that no other operator forces to `true` and to `false`.
fn is_unforced_test(expr: &Expr, place: &Place) -> bool {
    let is_predicate = place.role == Role::Predicate;
    match expr {
        // `comparison` forces the other comparisons, and `logic` drops each side of `&&` and `||`.
        Expr::Binary(binary) if matches!(binary.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
            // `condition` forces a condition, and `body` forces what a function returns.
            let is_forced = place.is_root || place.role == Role::Returned;
            is_predicate || !is_forced
        }
        Expr::Unary(unary) => is_predicate && matches!(unary.op, UnOp::Not(_)),
        Expr::Call(_) | Expr::MethodCall(_) | Expr::Field(_) | Expr::Macro(_) => is_predicate,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn the_answer_of_a_closure_is_forced_both_ways() {
        let source = "fn f() { users.retain(|user| user.is_active()); }";
        assert_eq!(
            edits(NAME, source),
            ["user.is_active() => true", "user.is_active() => false"]
        );
    }

    #[test]
    fn an_equality_that_is_no_condition_is_forced_both_ways() {
        let source = "fn f() { g(a == b); }";
        assert_eq!(edits(NAME, source), ["a == b => true", "a == b => false"]);
    }

    #[test]
    fn what_other_operators_force_is_left_alone() {
        let source = "fn f() -> bool { if a == b { all.retain(|n| n < c); } a != b }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
