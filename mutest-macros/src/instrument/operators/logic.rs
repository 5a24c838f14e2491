//! `logic` exchanges `&&` and `||`, drops either of their sides, and drops a `!`.
//!
//! ```text
//! a && b  →  a || b,  a,  b
//! !a      →  a
//! ```

use super::edit::{replace_by_part, replace_sign};
use super::{Context, Place};
use crate::instrument::change::{Change, Probe, Width};
use crate::instrument::syntax::{makes_no_call, runs_no_code, text};
use mutest_protocol::listing::Sides;
use syn::{BinOp, Expr, ExprBinary, UnOp};

const NAME: &str = "logic";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    match expr {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
            binary_changes(binary, context.place)
        }
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
            vec![replace_by_part(NAME, unary, &unary.expr).probed(Probe::Flip)]
        }
        _ => Vec::new(),
    }
}

fn binary_changes(binary: &ExprBinary, place: &Place) -> Vec<Change> {
    let ExprBinary { left, right, .. } = binary;
    // Every mutant of `a && a` is equivalent.
    if runs_no_code(left) && text(left) == text(right) {
        return Vec::new();
    }
    let is_and = matches!(binary.op, BinOp::And(_));
    let probe = |kept: Sides| Probe::Logic { is_and, kept };
    let other_sign = if is_and { "||" } else { "&&" };
    let exchanged = replace_sign(NAME, binary, other_sign, place).inert_if(runs_no_code(right));
    vec![
        exchanged.probed(probe(Sides::Both)),
        keep_one_side(binary, left, right, place).probed(probe(Sides::Left)),
        keep_one_side(binary, right, left, place).probed(probe(Sides::Right)),
    ]
}

fn keep_one_side(binary: &ExprBinary, kept: &Expr, dropped: &Expr, place: &Place) -> Change {
    let change = replace_by_part(NAME, binary, kept).dropping(dropped);
    if place.is_root || makes_no_call(kept) {
        change.inert_if(runs_no_code(dropped))
    } else {
        // Without the operator, the temporaries of the kept side live to the end of the statement.
        change.wide(Width::Consumer)
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn the_sign_is_exchanged_and_each_side_dropped() {
        let source = "fn f() -> bool { a && b }";
        assert_eq!(
            edits(NAME, source),
            ["a && b => a || b", "a && b => a", "a && b => b"]
        );
    }

    #[test]
    fn a_negation_is_dropped_and_a_block_stays_an_expression() {
        let source = "fn f() { g(!a, !{ b }); }";
        assert_eq!(edits(NAME, source), ["!a => a", "!{ b } => ({ b })"]);
    }

    #[test]
    fn equal_sides_and_let_chains_are_left_alone() {
        let source = "fn f() { g(a || a); if let Some(b) = c && d {} }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
