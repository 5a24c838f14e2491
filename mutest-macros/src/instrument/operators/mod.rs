//! The operator families. Each looks at a piece of code as written and proposes changes.

pub mod arithmetic;
pub mod arm;
pub mod assignment;
pub mod body;
pub mod call;
pub mod cast;
pub mod comparison;
pub mod condition;
pub mod default;
pub mod edit;
pub mod failure;
pub mod field;
pub mod format;
pub mod grouping;
pub mod iteration;
pub mod jump;
pub mod literal;
pub mod logic;
pub mod method;
pub mod neighbour;
pub mod order;
pub mod pattern;
pub mod predicate;
pub mod range;
pub mod rounding;
pub mod sibling;
pub mod statement;
pub mod swap;
pub mod unit;
pub mod variant;

use crate::instrument::change::{kept, new, Change, Piece};
use crate::instrument::syntax::{precedence, precedence_of};
use crate::instrument::walk::Place;
use syn::{Expr, ExprBinary};

/// The changes to an expression by the families that guess.
pub fn guesses(expr: &Expr, context: &edit::Context<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    changes.extend(variant::changes(expr, context));
    // What an error carries besides its variant is there to be read by people.
    if context.in_error {
        return changes;
    }
    changes.extend(pattern::comparison_changes(expr, context));
    changes.extend(predicate::changes(expr, context));
    changes.extend(failure::changes(expr, context));
    changes.extend(swap::changes(expr, context));
    changes.extend(sibling::changes(expr, context));
    changes.extend(default::changes(expr, context));
    changes.extend(call::changes(expr, context));
    changes.extend(assignment::changes(expr, context));
    changes.extend(grouping::changes(expr, context.place));
    changes.extend(order::changes(expr, context));
    changes.extend(rounding::changes(expr, context));
    changes.extend(cast::changes(expr, context));
    changes.extend(unit::changes(expr, context));
    changes.extend(neighbour::changes(expr, context));
    changes.extend(iteration::changes(expr));
    changes
}

/// Replaces a binary operator, with the parentheses that keep the operands grouped as they were.
fn with_operator(family: &'static str, binary: &ExprBinary, to: &str, place: &Place) -> Change {
    let (left, right) = (&*binary.left, &*binary.right);
    let level = precedence_of(to);
    let moves = level != precedence(&binary.op);
    let binds_below = |operand: &Expr, level: u8| {
        moves && matches!(operand, Expr::Binary(inner) if precedence(&inner.op) < level)
    };
    // After a cast, `<` would open a list of generic arguments.
    let wrap_left = binds_below(left, level) || (matches!(to, "<" | "<<") && ends_in_cast(left));
    let wrap_right = binds_below(right, level + 1);
    let wrap_all = moves && place.precedence > level;
    if !(wrap_left || wrap_right || wrap_all) {
        return Change::within(family, (left, &binary.op, right), to);
    }
    let wrapped = |pieces: Vec<Piece>, wrap: bool| match wrap {
        true => vec![Piece::Parentheses(pieces)],
        false => pieces,
    };
    let pieces = [
        wrapped(vec![kept(left)], wrap_left),
        vec![new(format!(" {to} "))],
        wrapped(vec![kept(right)], wrap_right),
    ];
    Change::replace(family, binary, wrapped(pieces.concat(), wrap_all))
}

fn ends_in_cast(expr: &Expr) -> bool {
    match expr {
        Expr::Cast(_) => true,
        Expr::Binary(inner) => ends_in_cast(&inner.right),
        _ => false,
    }
}

/// A part of an expression that takes the place of the whole, and so may begin a statement.
fn promoted(part: &Expr) -> Vec<Piece> {
    use quote::ToTokens;
    let first = part.to_token_stream().into_iter().next();
    let first = first.map(|token| token.to_string()).unwrap_or_default();
    match first.starts_with('{') || ["if", "match", "unsafe", "loop"].contains(&first.as_str()) {
        true => vec![Piece::Parentheses(vec![kept(part)])],
        false => vec![kept(part)],
    }
}
