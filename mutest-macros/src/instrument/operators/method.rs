//! `method`: a call swapped for its opposite, or dropped.

use super::edit::{call_arguments, placed, renamed, tail};
use crate::instrument::change::{kept, new, Change, Probe, Width};
use crate::instrument::syntax::{bare, text};
use crate::instrument::walk::{Place, Role};
use quote::quote;
use syn::{Expr, ExprCall, ExprMethodCall};

const OPPOSITES: [(&str, &str); 6] = [
    ("min", "max"),
    ("any", "all"),
    ("is_some", "is_none"),
    ("is_ok", "is_err"),
    ("floor", "ceil"),
    ("starts_with", "ends_with"),
];

/// After these, a method chain no longer shows which adapters it went through.
const CONSUMERS: [&str; 24] = [
    "all",
    "any",
    "collect",
    "contains",
    "count",
    "find",
    "find_map",
    "fold",
    "for_each",
    "is_empty",
    "last",
    "len",
    "max",
    "min",
    "next",
    "nth",
    "parse",
    "position",
    "product",
    "starts_with",
    "sum",
    "to_string",
    "try_fold",
    "unzip",
];

pub fn is_consumer(call: &ExprMethodCall) -> bool {
    CONSUMERS.iter().any(|name| call.method == name)
}

fn replacements(name: &str) -> Vec<String> {
    let opposite = |pairs: &[(&str, &str)], name: &str| {
        let mut both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        both_ways
            .find(|pair| pair.0 == name)
            .map(|pair| pair.1.to_owned())
    };
    if let Some((mode @ ("checked" | "saturating" | "wrapping"), operation)) = name.split_once('_')
    {
        let Some(other) = opposite(&[("add", "sub"), ("mul", "div")], operation) else {
            return Vec::new();
        };
        let wraps = (mode == "saturating").then(|| format!("wrapping_{operation}"));
        return [format!("{mode}_{other}")]
            .into_iter()
            .chain(wraps)
            .collect();
    }
    // Dropping the folding must still give an owned value.
    let folds =
        name.starts_with("to_") && (name.ends_with("lowercase") || name.ends_with("uppercase"));
    let unfolded = folds.then(|| "to_owned".to_owned());
    opposite(&OPPOSITES, name)
        .into_iter()
        .chain(unfolded)
        .collect()
}

pub fn changes(call: &ExprMethodCall, place: &Place) -> Vec<Change> {
    let name = call.method.to_string();
    let receiver = &call.receiver;
    let swapped = |to: String| {
        let probe = if name.starts_with("is_") {
            Probe::Flip
        } else {
            Probe::None
        };
        renamed("method", call, &to).probed(probe, false)
    };
    let mut changes: Vec<Change> = replacements(&name).into_iter().map(swapped).collect();
    let width = match (name.as_str(), call.args.len()) {
        ("abs", 0) | ("clamp", 2) => Width::Node,
        ("rev" | "trim" | "trim_start" | "trim_end", 0) | ("filter" | "skip" | "take", 1) => {
            Width::Consumer
        }
        _ => return changes,
    };
    let mut dropped = Change::within("method", (receiver, tail(call), quote!()), "")
        .dropping(&call.args)
        .wide(width);
    // A slice of text has no size, and needs the `&` that the call gave it.
    let is_slice =
        matches!(&**receiver, Expr::Index(slice) if matches!(*slice.index, Expr::Range(_)));
    if is_slice
        && name.starts_with("trim")
        && !matches!(place.role, Role::Receiver(_) | Role::Assigned)
    {
        let borrowed = Change::replace(
            "method",
            call,
            placed(vec![new("&"), kept(receiver)], 9, place),
        );
        dropped = Change {
            print: Some(text(&dropped.edited)),
            ..borrowed
        };
    }
    changes.push(dropped);
    changes
}

/// `min(a, b)` and `max(a, b)`, by any path.
pub fn function_changes(call: &ExprCall) -> Option<Change> {
    let Expr::Path(function) = bare(&call.func) else {
        return None;
    };
    let mut path = function.path.clone();
    let last = path.segments.pop()?.into_value();
    let to = match (text(&last).as_str(), call.args.len()) {
        ("min", 2) if function.qself.is_none() => "max",
        ("max", 2) if function.qself.is_none() => "min",
        _ => return None,
    };
    Some(Change::within(
        "method",
        (path, last, call_arguments(call)),
        to,
    ))
}
