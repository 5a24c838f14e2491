//! `iteration`: a loop, or a method that drains an iterator, gets only the first item.

use super::edit::{operand, preceded, template, TIGHT};
use crate::instrument::change::Change;
use crate::instrument::syntax::{self, bare};
use mutest_protocol::question::Question;
use quote::quote;
use syn::Expr;

const NAME: &str = "iteration";
const DRAINS: [&str; 13] = [
    "all",
    "any",
    "collect",
    "count",
    "find",
    "find_map",
    "fold",
    "for_each",
    "position",
    "product",
    "sum",
    "try_fold",
    "try_for_each",
];

pub fn is_iterator(expr: &Expr) -> bool {
    const SOURCES: &str =
        "bytes chars drain into_iter iter iter_mut keys lines range split split_whitespace values values_mut";
    match expr {
        Expr::MethodCall(call) if super::method::is_consumer(call) => false,
        Expr::MethodCall(call) => {
            SOURCES.split(' ').any(|name| call.method == name) || is_iterator(&call.receiver)
        }
        _ => false,
    }
}

pub fn changes(expr: &Expr) -> Option<Change> {
    let (change, items) = match expr {
        Expr::MethodCall(call)
            if DRAINS.iter().any(|name| call.method == name) && is_iterator(&call.receiver) =>
        {
            (preceded(NAME, call, ".take(1)"), &*call.receiver)
        }
        // The ends of a range have their own mutants.
        Expr::ForLoop(each)
            if !matches!(bare(&each.expr), Expr::Range(_))
                && !syntax::looks_constant(&each.expr) =>
        {
            let text = if is_iterator(&each.expr) {
                "#0.take(1)"
            } else {
                "#0.into_iter().take(1)"
            };
            let (label, keyword, pattern, within, body) = (
                &each.label,
                &each.for_token,
                &each.pat,
                &each.in_token,
                &each.body,
            );
            let parts = (quote!(#label #keyword #pattern #within), &each.expr, body);
            (
                Change::between(NAME, parts, template(text, &[operand(&each.expr, TIGHT)])),
                &*each.expr,
            )
        }
        _ => return None,
    };
    Some(change.about(items, quote!()).asking(Question::Several))
}
