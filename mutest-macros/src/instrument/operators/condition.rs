//! `condition`: the condition of an `if`, a `while` or a guard forced to `true` and to `false`.

use crate::instrument::change::{new, Change, Probe};
use crate::instrument::syntax::{bare, is_plain};
use syn::Expr;

pub fn changes(condition: &Expr) -> Vec<Change> {
    let condition = bare(condition);
    if matches!(condition, Expr::Lit(_)) {
        return Vec::new();
    }
    let forced = |value: &str| {
        Change::replace("condition", condition, vec![new(value)])
            .dropping(condition)
            .probed(Probe::Constant(value.to_owned()), is_plain(condition))
    };
    vec![forced("true"), forced("false")]
}
