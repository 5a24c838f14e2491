//! `logic`: `&&` and `||` swapped, one side dropped, and a dropped `!`.

use crate::change::{Change, Probe};
use crate::syntax::{is_plain, text};
use crate::walk::Place;
use syn::{BinOp, ExprBinary, ExprUnary};

pub fn changes(binary: &ExprBinary, place: &Place) -> Vec<Change> {
    let is_and = matches!(binary.op, BinOp::And(_));
    let (left, right) = (&binary.left, &binary.right);
    if text(left) == text(right) && is_plain(left) {
        return Vec::new();
    }
    vec![
        super::swap("logic", binary, if is_and { "||" } else { "&&" }, place)
            .probed(Probe::Logic(is_and, "both"), is_plain(right)),
        Change::replace("logic", binary, super::promoted(left))
            .dropping(right)
            .probed(Probe::Logic(is_and, "left"), is_plain(right)),
        Change::replace("logic", binary, super::promoted(right))
            .dropping(left)
            .probed(Probe::Logic(is_and, "right"), is_plain(left)),
    ]
}

pub fn negation(unary: &ExprUnary) -> Change {
    Change::replace("logic", unary, super::promoted(&unary.expr)).probed(Probe::Flip, false)
}
