//! `comparison`: the boundary neighbour, the opposite, `true` and `false`; `==` and `!=` swapped.

use crate::instrument::change::{new, Change, Probe};
use crate::instrument::syntax::{bare, is_plain, number, text};
use crate::instrument::walk::Place;
use mutest_protocol::value::Relation;
use syn::{Block, Expr, ExprBinary, ExprIf, Stmt};

pub fn changes(binary: &ExprBinary, place: &Place) -> Vec<Change> {
    let from = text(binary.op);
    let replacements: &[&'static str] = match from.as_str() {
        "<" => &["<=", ">=", "true", "false"],
        "<=" => &["<", ">", "true", "false"],
        ">" => &[">=", "<=", "true", "false"],
        ">=" => &[">", "<", "true", "false"],
        "==" => &["!="],
        _ => &["=="],
    };
    let is_length = matches!(&*binary.left, Expr::MethodCall(call) if call.method == "len");
    let is_about_empty = is_length && number(&binary.right) == Some(0.0);
    let change = |(index, &to): (usize, &&'static str)| {
        let probe = Relation::of(&from)
            .zip(Relation::of(to))
            .map_or(Probe::None, |(from, to)| Probe::Comparison(from, to));
        if index >= 2 {
            let inert = is_plain(&binary.left) && is_plain(&binary.right);
            let change = Change::replace("comparison", binary, vec![new(to)]);
            return change.dropping(binary).probed(probe, inert);
        }
        let mut change = super::with_operator("comparison", binary, to, place).probed(probe, true);
        change.likely_equivalent = index == 0 && place.tie_is_harmless;
        change
    };
    // No length is below zero, so these always give what the original or a constant gives.
    let adds_nothing = |to: &str| {
        is_about_empty
            && matches!(
                (from.as_str(), to),
                (">", ">=") | (">=", "true") | ("<", "false")
            )
    };
    let replacements = replacements.iter().enumerate();
    replacements
        .filter(|(_, to)| !adds_nothing(to))
        .map(change)
        .collect()
}

/// The text of both operands, whichever comes first.
pub fn sides(binary: &ExprBinary) -> [String; 2] {
    let mut sides = [text(&binary.left), text(&binary.right)];
    sides.sort();
    sides
}

/// Whether both branches come to the same when the operands are equal, as in a minimum or a clamp.
pub fn tie_is_harmless(branch: &ExprIf) -> bool {
    let Expr::Binary(binary) = bare(&branch.cond) else {
        return false;
    };
    if !matches!(text(binary.op).as_str(), "<" | "<=" | ">" | ">=") {
        return false;
    }
    let (left, right) = (text(&binary.left), text(&binary.right));
    let at_tie = |code: String| match code {
        _ if code == left || code == right => "tie".to_owned(),
        _ if code == format!("-{left}") && number(&binary.right) == Some(0.0) => "tie".to_owned(),
        _ if code == format!("{left}-{right}") || code == format!("{right}-{left}") => {
            "0".to_owned()
        }
        _ if code == format!("{left}={right}") || code == format!("{right}={left}") => {
            String::new()
        }
        _ if code == "0.0" => "0".to_owned(),
        _ => code,
    };
    let value = |block: &Block| match block.stmts.as_slice() {
        [Stmt::Expr(only, _)] => Some(at_tie(text(only))),
        _ => None,
    };
    let otherwise = match branch.else_branch.as_ref().map(|(_, other)| &**other) {
        Some(Expr::Block(other)) => value(&other.block),
        Some(_) => None,
        None => Some(String::new()),
    };
    otherwise.is_some() && value(&branch.then_branch) == otherwise
}
