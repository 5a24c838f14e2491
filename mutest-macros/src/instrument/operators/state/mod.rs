//! `state` makes the slips of code that keeps state, which show only on a second call, after a
//! refusal, or with two entries that are nearly alike.
//!
//! | File | Slip |
//! |---|---|
//! | `steps` | a write comes before its check, or on the wrong side of a read |
//! | `updates` | a value is replaced and not added to, or the reverse, or is not carried over |
//! | `batches` | a loop stops at its first match, or misses a repeat within one batch |
//! | `origin` | a normalised value is mixed up with its source |
//! | `paths` | a field is mixed up with its like in another struct |
//! | `keys` | the order of a key's parts is lost or changed |
//! | `absence` | zero and "not set" are mixed up, or present and valid |
//! | `totals` | each item is rounded, and not their sum |
//! | `padding` | a width or a precision that a value gives is lost |
//!
//! `writes` recognises the statements that change state. The walker calls the public modules.

mod absence;
mod batches;
mod keys;
mod origin;
pub mod padding;
mod paths;
pub mod steps;
#[cfg(test)]
mod tests;
mod totals;
mod updates;
mod writes;

use super::{arm, changes_by, Context, Operator};
use crate::instrument::change::Change;
use mutest_protocol::question::Question;
use syn::{Arm, Expr};

pub const NAME: &str = "state";

const SLIPS: &[Operator] = &[
    updates::changes,
    batches::changes,
    origin::changes,
    paths::changes,
    keys::changes,
    absence::changes,
    totals::changes,
];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    changes_by(SLIPS, expr, context)
}

/// Deletes an arm for a special case, such as `Some(0)`, which a later arm then takes.
pub fn special_case_deletion(deleted: &Arm) -> Change {
    let change = arm::without(NAME, deleted);
    change.about(&deleted.pat).asking(Question::Alternative)
}
