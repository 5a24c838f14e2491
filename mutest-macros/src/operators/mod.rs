//! The operator families. Each looks at a piece of code as written and proposes changes.

pub mod arithmetic;
pub mod arm;
pub mod body;
pub mod comparison;
pub mod condition;
pub mod field;
pub mod jump;
pub mod literal;
pub mod logic;
pub mod method;
pub mod range;
pub mod statement;

use crate::change::{kept, new, Change, Piece};
use crate::syntax::{precedence, precedence_of};
use crate::walk::Place;
use syn::{Expr, ExprBinary};

/// Replaces a binary operator, with the parentheses that keep the operands grouped as they were.
fn swap(family: &'static str, binary: &ExprBinary, to: &str, place: &Place) -> Change {
    let (left, right) = (&*binary.left, &*binary.right);
    let level = precedence_of(to);
    let moves = level != precedence(&binary.op);
    let binds_below =
        |operand: &Expr, level: u8| moves && matches!(operand, Expr::Binary(inner) if precedence(&inner.op) < level);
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
    let pieces =
        [wrapped(vec![kept(left)], wrap_left), vec![new(format!(" {to} "))], wrapped(vec![kept(right)], wrap_right)];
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
