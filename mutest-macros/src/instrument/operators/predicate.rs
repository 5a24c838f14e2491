//! `predicate`: a test that no `if` holds, such as the closure of `retain` or `any`, is forced to `true` and to `false`.

use super::edit::Context;
use crate::instrument::change::{new, Change};
use crate::instrument::syntax::{self, text};
use crate::instrument::walk::Role;
use mutest_protocol::question::Question;
use syn::{Expr, UnOp};

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let place = context.place;
    let is_equality =
        matches!(expr, Expr::Binary(binary) if ["==", "!="].contains(&&*text(binary.op)));
    let is_test = match expr {
        // `comparison` forces the others, and `logic` drops each side of `&&` and `||`.
        Expr::Binary(_) => is_equality,
        Expr::Unary(unary) => place.role == Role::Predicate && matches!(unary.op, UnOp::Not(_)),
        Expr::Call(_) | Expr::MethodCall(_) | Expr::Field(_) | Expr::Macro(_) => {
            place.role == Role::Predicate
        }
        _ => false,
    };
    // `condition` forces those that are roots, and `body` what a function returns.
    let is_forced =
        place.role != Role::Predicate && (place.is_root || place.role == Role::Returned);
    if !is_test || is_forced || syntax::mentions(&quote::quote!(#expr), &|word| word == "cfg") {
        return Vec::new();
    }
    let forced = |value: bool| {
        Change::replace("predicate", expr, vec![new(value.to_string())])
            .dropping(expr)
            .asking(Question::Outcome(!value))
    };
    vec![forced(true), forced(false)]
}
