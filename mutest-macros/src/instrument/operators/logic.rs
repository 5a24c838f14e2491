//! `logic`: `&&` and `||` swapped, one side dropped, and a dropped `!`.

use crate::instrument::change::{Change, Probe, Width};
use crate::instrument::syntax::{is_plain, is_quiet, text};
use crate::instrument::walk::Place;
use mutest_protocol::listing::Sides;
use syn::{BinOp, Expr, ExprBinary, ExprUnary};

pub fn changes(binary: &ExprBinary, place: &Place) -> Vec<Change> {
    let is_and = matches!(binary.op, BinOp::And(_));
    let (left, right) = (&binary.left, &binary.right);
    if text(left) == text(right) && is_plain(left) {
        return Vec::new();
    }
    let only = |side: Sides, kept: &Expr, dropped: &Expr| {
        // Without the operator, the temporaries of the side that stays live to the end of the statement.
        let width = if place.is_root || is_quiet(kept) {
            Width::Node
        } else {
            Width::Consumer
        };
        let change = Change::replace("logic", binary, super::promoted(kept)).dropping(dropped);
        change.wide(width).probed(
            Probe::Logic { is_and, kept: side },
            is_plain(dropped) && width == Width::Node,
        )
    };
    let swapped = super::with_operator("logic", binary, if is_and { "||" } else { "&&" }, place);
    vec![
        swapped.probed(
            Probe::Logic {
                is_and,
                kept: Sides::Both,
            },
            is_plain(right),
        ),
        only(Sides::Left, left, right),
        only(Sides::Right, right, left),
    ]
}

pub fn negation(unary: &ExprUnary) -> Change {
    Change::replace("logic", unary, super::promoted(&unary.expr)).probed(Probe::Flip, false)
}
