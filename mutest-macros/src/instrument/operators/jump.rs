//! `jump`: `break` and `continue` swapped.

use crate::instrument::change::Change;
use quote::quote;
use syn::Expr;

/// `may_end` is false inside a `loop` that has to give a value, or must never end.
pub fn changes(jump: &Expr, may_end: bool) -> Option<Change> {
    let mut change = match jump {
        Expr::Break(jump) if jump.expr.is_none() => Change::within(
            "jump",
            (quote!(), &jump.break_token, &jump.label),
            "continue",
        ),
        Expr::Continue(jump) if may_end => Change::within(
            "jump",
            (quote!(), &jump.continue_token, &jump.label),
            "break",
        ),
        _ => return None,
    };
    change.alters_flow = true;
    Some(change)
}
