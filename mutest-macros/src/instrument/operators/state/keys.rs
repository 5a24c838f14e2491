//! Loses the order of the two parts of a key, or changes which part of a sort key comes first.
//!
//! ```text
//! let key = (from, to);                 →  let key = (from.min(to), from.max(to));
//! jobs.sort_by_key(|j| (j.rank, j.at))  →  jobs.sort_by_key(|j| (j.at, j.rank))
//! ```
//!
//! To exchange the parts of a key that is both stored and looked up would change nothing.

use super::NAME;
use crate::instrument::change::{kept, new, Change};
use crate::instrument::operators::edit::{receiver, template};
use crate::instrument::operators::{Context, Role};
use crate::instrument::syntax::{calls_one_of, looks_constant};
use crate::instrument::types::Types;
use mutest_protocol::question::Question;
use quote::quote;
use syn::{Expr, ExprMethodCall, ExprTuple};

/// The first argument of these methods is a key.
const KEYED_METHODS: &[&str] = &[
    "contains",
    "contains_key",
    "entry",
    "get",
    "get_mut",
    "insert",
    "remove",
];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let place = context.place;
    let is_variable = place.role == Role::Key && place.other_operands.is_empty();
    let change = match expr {
        Expr::Tuple(key) if is_variable && !context.in_closure => sort_parts(key, context.types),
        Expr::MethodCall(call) if calls_one_of(call, KEYED_METHODS) => {
            sort_parts_of_argument(call, context.types)
        }
        Expr::MethodCall(call) if call.method.to_string().ends_with("_key") => exchange_ranks(call),
        _ => None,
    };
    Vec::from_iter(change)
}

fn sort_parts_of_argument(call: &ExprMethodCall, types: &Types<'_>) -> Option<Change> {
    let key = match call.args.first()? {
        Expr::Reference(borrow) => &*borrow.expr,
        key => key,
    };
    match key {
        Expr::Tuple(key) => sort_parts(key, types)?.within(call),
        _ => None,
    }
}

/// Gives `(a, b)` and `(b, a)` the same key.
fn sort_parts(key: &ExprTuple, types: &Types<'_>) -> Option<Change> {
    let [one, other] = Vec::from_iter(&key.elems)[..] else {
        return None;
    };
    let ty = types.of(one);
    if !ty.is_known() || ty != types.of(other) || looks_constant(one) || looks_constant(other) {
        return None;
    }
    let sorted = if types.is_copy(&ty) {
        "(#0.min(#1), #0.max(#1))"
    } else {
        "(#0.clone().min(#2.clone()), #0.max(#1))"
    };
    let pieces = template(sorted, &[receiver(one), kept(other), receiver(other)]);
    let change = Change::replace(NAME, key, pieces).about_both(one, other);
    Some(change.asking(Question::KeyOrder))
}

/// Sorts by the second part of a key first. `swap` does so only for parts of one type.
fn exchange_ranks(call: &ExprMethodCall) -> Option<Change> {
    let Expr::Closure(closure) = call.args.first()? else {
        return None;
    };
    let Expr::Tuple(key) = &*closure.body else {
        return None;
    };
    let mut parts = key.elems.pairs();
    let first = parts.next()?;
    let second = *parts.next()?.value();
    let pieces = vec![kept(second), new(", "), kept(first.value())];
    Change::replace(NAME, quote!(#first #second), pieces)
        .about_both(first.value(), second)
        .asking(Question::SortOrder)
        .within(call)
}
