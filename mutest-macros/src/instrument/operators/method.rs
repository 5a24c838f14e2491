//! `method` exchanges a well-known method for its opposite, or drops the call.
//!
//! ```text
//! a.min(b)             →  a.max(b)
//! a.saturating_add(b)  →  a.saturating_sub(b),  a.wrapping_add(b)
//! name.trim()          →  name
//! ```

use super::edit::{argument_list, fit, rename_method, without_receiver};
use super::{Context, Place, Role};
use crate::instrument::change::{kept, new, Change, Probe, Width};
use crate::instrument::syntax::{bare, text, Precedence};
use syn::{Expr, ExprCall, ExprMethodCall};

const NAME: &str = "method";

/// Each name of a pair replaces the other.
const OPPOSITES: &[[&str; 2]] = &[
    ["min", "max"],
    ["any", "all"],
    ["is_some", "is_none"],
    ["is_ok", "is_err"],
    ["floor", "ceil"],
    ["starts_with", "ends_with"],
];

/// The same, for what follows `checked_`, `saturating_` or `wrapping_`.
const OPPOSITE_OPERATIONS: &[[&str; 2]] = &[["add", "sub"], ["mul", "div"]];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    match expr {
        Expr::MethodCall(call) => method_changes(call, context.place),
        Expr::Call(call) => Vec::from_iter(exchange_min_and_max(call)),
        _ => Vec::new(),
    }
}

fn method_changes(call: &ExprMethodCall, place: &Place) -> Vec<Change> {
    let name = call.method.to_string();
    let mut changes = Vec::new();
    for replacement in replacements(&name) {
        let probe = if name.starts_with("is_") {
            Probe::Flip
        } else {
            Probe::None
        };
        changes.push(rename_method(NAME, call, &replacement).probed(probe));
    }
    changes.extend(drop_call(call, &name, place));
    changes
}

/// The methods that take the place of this one.
fn replacements(name: &str) -> Vec<String> {
    if let Some((mode @ ("checked" | "saturating" | "wrapping"), operation)) = name.split_once('_')
    {
        let Some(other) = opposite(OPPOSITE_OPERATIONS, operation) else {
            return Vec::new();
        };
        let mut names = vec![format!("{mode}_{other}")];
        if mode == "saturating" {
            names.push(format!("wrapping_{operation}"));
        }
        return names;
    }
    if name.starts_with("to_") && (name.ends_with("lowercase") || name.ends_with("uppercase")) {
        // Without the change of case, the call must still give an owned value.
        return vec!["to_owned".to_owned()];
    }
    Vec::from_iter(opposite(OPPOSITES, name).map(str::to_owned))
}

fn opposite(pairs: &[[&'static str; 2]], name: &str) -> Option<&'static str> {
    for &[one, other] in pairs {
        if name == one {
            return Some(other);
        }
        if name == other {
            return Some(one);
        }
    }
    None
}

fn drop_call(call: &ExprMethodCall, name: &str, place: &Place) -> Option<Change> {
    let width = match (name, call.args.len()) {
        ("abs", 0) | ("clamp", 2) => Width::Node,
        ("rev" | "trim" | "trim_start" | "trim_end", 0) => Width::Consumer,
        ("filter" | "skip" | "take", 1) => Width::Consumer,
        _ => return None,
    };
    let receiver = &*call.receiver;
    // A slice such as `text[1..]` has no size, and needs the `&` that the call gave it.
    let is_slice = matches!(receiver, Expr::Index(slice) if matches!(*slice.index, Expr::Range(_)));
    let is_borrowed_anyway = matches!(place.role, Role::Receiver(_) | Role::Assigned);
    if is_slice && name.starts_with("trim") && !is_borrowed_anyway {
        let pieces = fit(vec![new("&"), kept(receiver)], Precedence::Product, place);
        let mut change = Change::replace(NAME, call, pieces);
        // Stored ids of this mutant do not have the `&`.
        change.id_text = Some(text(receiver));
        return Some(change);
    }
    let change = Change::replace_with_text(NAME, without_receiver(call), "");
    Some(
        change
            .preceded_by(receiver)
            .dropping(&call.args)
            .wide(width),
    )
}

/// Exchanges the functions `min(a, b)` and `max(a, b)`, whatever their path.
fn exchange_min_and_max(call: &ExprCall) -> Option<Change> {
    let Expr::Path(function) = bare(&call.func) else {
        return None;
    };
    if call.args.len() != 2 || function.qself.is_some() {
        return None;
    }
    let mut front = function.path.clone();
    let last = front.segments.pop()?.into_value();
    let other = match text(&last).as_str() {
        "min" => "max",
        "max" => "min",
        _ => return None,
    };
    let arguments = argument_list(&call.paren_token, &call.args);
    Some(
        Change::replace_with_text(NAME, last, other)
            .preceded_by(front)
            .followed_by(arguments),
    )
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_method_becomes_its_opposite() {
        let source = "fn f() { g(a.is_none(), cmp::min(a, b), a.saturating_add(b)); }";
        let expected = [
            "a.is_none() => a.is_some()",
            "cmp::min(a, b) => cmp::max(a, b)",
            "a.saturating_add(b) => a.saturating_sub(b)",
            "a.saturating_add(b) => a.wrapping_add(b)",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_call_is_dropped_and_a_slice_keeps_its_reference() {
        let source = "fn f() { g(a.abs(), a[n..].trim()); }";
        assert_eq!(
            edits(NAME, source),
            ["a.abs() => a", "a[n..].trim() => &a[n..]"]
        );
    }

    #[test]
    fn other_methods_are_left_alone() {
        let source = "fn f() { g(a.checked_pow(b), a.take(), min(a)); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
