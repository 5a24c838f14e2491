//! Takes a zero for "not set", "not set" for a zero, or any value that is present for a valid one.
//!
//! ```text
//! own_limit.unwrap_or(included)  →  own_limit.filter(|value| *value != 0).unwrap_or(included)
//! expiry.unwrap_or(u32::MAX)     →  expiry.unwrap_or(0)
//! rest.is_some_and(|r| a || b)   →  rest.is_some()
//! ```

use super::NAME;
use crate::instrument::change::Change;
use crate::instrument::operators::edit::{insert_call, replace_call};
use crate::instrument::operators::Context;
use crate::instrument::syntax::{calls_one_of, number, text};
use crate::instrument::types::Types;
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use syn::{BinOp, Expr, ExprMethodCall};

/// These methods look a value up, or take it from a record. What other calls give is computed,
/// and its absence is a failure.
const LOOKUPS: &[&str] = &["and_then", "cloned", "copied", "map", "or"];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let Expr::MethodCall(call) = expr else {
        return Vec::new();
    };
    let mut changes = mix_up_zero(call, context);
    changes.extend(accept_any_value(call));
    changes
}

/// Drops a test of several alternatives. The mutants of `logic` only make such a test stricter,
/// and `predicate` leaves it to them.
fn accept_any_value(call: &ExprMethodCall) -> Option<Change> {
    let presence = match call.method.to_string().as_str() {
        "is_some_and" => ".is_some()",
        "is_ok_and" => ".is_ok()",
        _ => return None,
    };
    let Expr::Closure(test) = call.args.first()? else {
        return None;
    };
    if !matches!(&*test.body, Expr::Binary(either) if matches!(either.op, BinOp::Or(_))) {
        return None;
    }
    let change = replace_call(NAME, call, presence).dropping(test);
    Some(change.about(&test.body).asking(Question::Invalid))
}

fn mix_up_zero(call: &ExprMethodCall, context: &Context<'_>) -> Vec<Change> {
    let Some(fallback) = fallback_of(call) else {
        return Vec::new();
    };
    let ty = type_of_value(call, fallback, context.types);
    // A `usize` is mostly a position, and not a setting.
    let is_amount = ty.bits().is_some() && ty.name != "usize";
    if !is_amount || number(fallback) == Some(0.0) || text(fallback).ends_with("::MIN") {
        return Vec::new();
    }
    let mut changes = Vec::new();
    if text(fallback).ends_with("::MAX") {
        let change = Change::replace_with_text(NAME, fallback, "0").about(&call.receiver);
        changes.extend(change.asking(Question::Unset).within(call));
    } else if is_setting(&call.receiver, context.types) {
        let change = insert_call(NAME, call, ".filter(|value| *value != 0)");
        changes.push(change.about(&call.receiver).asking(Question::Zero));
    }
    changes
}

/// The value that the call gives for `None`.
fn fallback_of(call: &ExprMethodCall) -> Option<&Expr> {
    match (call.method.to_string().as_str(), call.args.first()?) {
        ("unwrap_or", fallback) => Some(fallback),
        ("unwrap_or_else", Expr::Closure(closure)) if closure.inputs.is_empty() => {
            Some(&closure.body)
        }
        _ => None,
    }
}

fn type_of_value(call: &ExprMethodCall, fallback: &Expr, types: &Types<'_>) -> Type {
    let held = types.of(&call.receiver).target().argument(0);
    if held.is_known() {
        held
    } else {
        types.of(fallback)
    }
}

fn is_setting(option: &Expr, types: &Types<'_>) -> bool {
    match option {
        _ if types.of(option).is_result() => false,
        Expr::MethodCall(call) => calls_one_of(call, LOOKUPS) || types.method(call).is_some(),
        Expr::Path(_) | Expr::Field(_) => true,
        _ => false,
    }
}
