//! `grouping` drops parentheses that matter, or groups a run of operators in another way.
//!
//! ```text
//! (a + b) * c  →  a + b * c
//! a && b || c  →  a && (b || c)
//! ```

use super::edit::{opens_a_block, template};
use super::Context;
use crate::instrument::change::{kept, Change};
use crate::instrument::syntax::{text, Precedence};
use mutest_protocol::question::Question;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{BinOp, Expr, ExprBinary, ExprParen, UnOp};

const NAME: &str = "grouping";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    // Without its parentheses, an operand groups anew with the whole run of operators. So those
    // changes belong to the outermost operator of the run.
    let is_outermost = context.place.precedence == Precedence::Assignment;
    if is_outermost && matches!(expr, Expr::Binary(_) | Expr::Unary(_)) {
        search_run(expr, &Position::default(), &mut changes);
    }
    if let Expr::Binary(binary) = expr {
        changes.extend(regroup(binary));
    }
    changes
}

/// Groups `a && b || c` and `a || b && c` the other way, and also `a % n + 1`, which counts from one.
fn regroup(outer: &ExprBinary) -> Option<Change> {
    let pieces = match (&*outer.left, outer.op, &*outer.right) {
        (Expr::Binary(and), BinOp::Or(_), last) if matches!(and.op, BinOp::And(_)) => template(
            "#0 && (#1 || #2)",
            &[kept(&and.left), kept(&and.right), kept(last)],
        ),
        (first, BinOp::Or(_), Expr::Binary(and)) if matches!(and.op, BinOp::And(_)) => template(
            "(#0 || #1) && #2",
            &[kept(first), kept(&and.left), kept(&and.right)],
        ),
        (Expr::Binary(rem), BinOp::Add(_), last) if matches!(rem.op, BinOp::Rem(_)) => template(
            "(#0 + #1) % #2",
            &[kept(&rem.left), kept(last), kept(&rem.right)],
        ),
        _ => return None,
    };
    let change = Change::replace(NAME, outer, pieces);
    Some(change.about(outer).asking(Question::Grouping))
}

/// Where an operand stands in a run of operators.
#[derive(Default)]
struct Position {
    /// The sign of the operator that it is an operand of.
    sign: String,
    /// The precedence that this operator needs of it.
    needed: Precedence,
    /// The code of the run before the operand.
    before: TokenStream,
    /// The code of the run after the operand.
    after: TokenStream,
}

/// Adds a change for each pair of parentheses that matters in a run of operators.
fn search_run(expr: &Expr, position: &Position, changes: &mut Vec<Change>) {
    let Position { before, after, .. } = position;
    match expr {
        Expr::Binary(binary) if Precedence::of(&binary.op) != Precedence::Assignment => {
            let ExprBinary {
                left, op, right, ..
            } = binary;
            if may_have_parentheses(left) {
                let of_left = Position {
                    sign: text(op),
                    needed: Precedence::of(op),
                    before: before.clone(),
                    after: quote!(#op #right #after),
                };
                search_run(left, &of_left, changes);
            }
            if may_have_parentheses(right) {
                let of_right = Position {
                    sign: text(op),
                    needed: Precedence::of(op).tighter(),
                    before: quote!(#before #left #op),
                    after: after.clone(),
                };
                search_run(right, &of_right, changes);
            }
        }
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
            let op = &unary.op;
            let of_operand = Position {
                sign: text(op),
                needed: Precedence::Tight,
                before: quote!(#before #op),
                after: after.clone(),
            };
            search_run(&unary.expr, &of_operand, changes);
        }
        Expr::Paren(group) => changes.extend(drop_parentheses(group, position)),
        _ => {}
    }
}

fn may_have_parentheses(operand: &Expr) -> bool {
    matches!(operand, Expr::Binary(_) | Expr::Unary(_) | Expr::Paren(_))
}

fn drop_parentheses(group: &ExprParen, position: &Position) -> Option<Change> {
    let Expr::Binary(inner) = &*group.expr else {
        return None;
    };
    if !parentheses_matter(inner, position) || opens_a_block(&group.expr) {
        return None;
    }
    let change = Change::replace(NAME, group, vec![kept(inner)])
        .preceded_by(&position.before)
        .followed_by(&position.after);
    Some(change.about(group).asking(Question::Grouping))
}

/// Whether the code without the parentheses around `inner` compiles, and means something else.
fn parentheses_matter(inner: &ExprBinary, position: &Position) -> bool {
    let level = Precedence::of(&inner.op);
    if level >= position.needed {
        return false;
    }
    // `!(a < b)` would no longer be well typed.
    if matches!(level, Precedence::Assignment | Precedence::Comparison) {
        return false;
    }
    let follows_minus = position.sign == "-";
    if position.needed == Precedence::Tight {
        // `-(a * b)` is the same as `-a * b`.
        return !(follows_minus && level == Precedence::Product);
    }
    // `a + (b - c)` and `a && (b && c)` are the same without them, but `a - (b - c)` is not.
    follows_minus || level != Precedence::of_sign(&position.sign)
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn parentheses_that_matter_are_dropped() {
        let source = "fn f() { g((a + b) * c, a - (b - c)); }";
        assert_eq!(
            edits(NAME, source),
            ["(a + b) * c => a + b * c", "a - (b - c) => a - b - c"]
        );
    }

    #[test]
    fn a_run_of_operators_is_grouped_the_other_way() {
        let source = "fn f() { g(a && b || c, a % n + 1); }";
        let expected = ["a && b || c => a && (b || c)", "a % n + 1 => (a + 1) % n"];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn parentheses_that_change_nothing_or_keep_the_types_are_left_alone() {
        let source = "fn f() { g(a + (b - c), (a * b) + c, -(a * b), !(a < b)); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
