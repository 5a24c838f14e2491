//! `arithmetic` and `bitwise`: each operator replaced by its counterpart, and a dropped minus.

use crate::instrument::change::{Change, Probe};
use crate::instrument::syntax::{number, text};
use crate::instrument::walk::Place;
use syn::{ExprBinary, ExprUnary};

/// The family and the counterpart of an operator or of its assigning form.
pub fn counterpart(operator: &str) -> Option<(&'static str, &'static str)> {
    Some(match operator.trim_end_matches('=') {
        "+" => ("arithmetic", "-"),
        "-" => ("arithmetic", "+"),
        "*" | "%" => ("arithmetic", "/"),
        "/" => ("arithmetic", "*"),
        "&" | "^" => ("bitwise", "|"),
        "|" => ("bitwise", "&"),
        "<<" => ("bitwise", ">>"),
        ">>" => ("bitwise", "<<"),
        _ => return None,
    })
}

pub fn changes(binary: &ExprBinary, place: &Place) -> Option<Change> {
    let from = text(binary.op);
    let (family, to) = counterpart(&from)?;
    let right = number(&binary.right);
    let is_equivalent = match from.trim_end_matches('=') {
        "+" | "-" | "<<" | ">>" | "^" => right == Some(0.0),
        "*" | "/" => right.map(f64::abs) == Some(1.0),
        _ => false,
    };
    // Text can be joined but not subtracted.
    let joins_text = text(&binary.right).starts_with('"');
    let to = format!("{to}{}", if from.ends_with('=') { "=" } else { "" });
    (!is_equivalent && !joins_text)
        .then(|| super::with_operator(family, binary, &to, place).probed(Probe::Arithmetic, true))
}

pub fn minus(unary: &ExprUnary) -> Option<Change> {
    let change = Change::replace("arithmetic", unary, super::promoted(&unary.expr));
    (number(&unary.expr) != Some(0.0)).then(|| change.probed(Probe::Constant("0".into()), false))
}
