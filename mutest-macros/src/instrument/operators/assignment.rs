//! `assignment`: `+=` and its like become `=`.

use super::edit::Context;
use crate::instrument::change::Change;
use crate::instrument::syntax::{self, text};
use mutest_protocol::question::Question;
use quote::quote;
use syn::Expr;

pub fn changes(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let Expr::Binary(binary) = expr else {
        return None;
    };
    // A step that is set and not added would only keep its loop from ending.
    let is_step = context.may_hang
        && (syntax::number(&binary.right).is_some()
            || context.types.of(&binary.left).name == "usize");
    let accumulates = ["+=", "|=", "*=", "&="].contains(&&*text(binary.op))
        && !context.types.of(&binary.left).is_text();
    (accumulates && !is_step).then(|| {
        let change = Change::within("assignment", (&binary.left, binary.op, &binary.right), "=");
        change
            .about(&binary.left, quote!())
            .asking(Question::Accumulation)
    })
}
