//! `unit` makes or reads an amount of time in a neighbouring unit.
//!
//! ```text
//! Duration::from_secs(n)  →  Duration::from_millis(n)
//! minutes * 60            →  minutes * 3600
//! ```

use super::edit::{argument_list, fit_loose, rename_last, rename_method, replace_call, template};
use super::Context;
use crate::instrument::change::{kept, Change};
use crate::instrument::syntax::{callee, last_name, literal, number, qualifier};
use mutest_protocol::question::Question;
use quote::quote;
use syn::{BinOp, Expr, ExprBinary, ExprCall, ExprMethodCall, Lit};

const NAME: &str = "unit";

/// What stands before the unit in the name of a constructor, as in `from_secs`.
const CONSTRUCTOR_PREFIXES: &[&str] = &["from_", "try_", ""];

/// What stands before the unit in the name of a method that reads an amount, as in `num_days`.
const GETTER_PREFIXES: &[&str] = &["as_", "num_", "whole_"];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let change = match expr {
        Expr::Call(call) => other_constructor(call),
        Expr::MethodCall(call) => other_getter(call, context),
        Expr::Binary(binary) => other_factor(binary),
        _ => None,
    };
    Vec::from_iter(change.map(|change| change.asking(Question::Unit)))
}

/// The unit that is most easily mistaken for this one.
fn neighbouring_unit(unit: &str) -> Option<&'static str> {
    match unit {
        "secs" | "micros" => Some("millis"),
        "millis" | "mins" => Some("secs"),
        "nanos" => Some("micros"),
        "milliseconds" | "minutes" => Some("seconds"),
        "seconds" | "hours" => Some("minutes"),
        "days" => Some("hours"),
        "weeks" => Some("days"),
        "timestamp" => Some("timestamp_millis"),
        _ => None,
    }
}

/// The name with the neighbouring unit, if it is one of the prefixes followed by a unit.
fn with_neighbouring_unit(name: &str, prefixes: &[&str]) -> Option<String> {
    prefixes.iter().find_map(|prefix| {
        let other = neighbouring_unit(name.strip_prefix(prefix)?)?;
        Some(format!("{prefix}{other}"))
    })
}

fn other_constructor(call: &ExprCall) -> Option<Change> {
    // Zero is the same in every unit.
    if call.args.len() != 1 || number(&call.args[0]) == Some(0.0) {
        return None;
    }
    let path = callee(call)?;
    let owner = qualifier(path)?;
    let other = match last_name(path).as_str() {
        "from_hours" => "from_mins".to_owned(),
        name if owner == "Duration" || owner == "TimeDelta" => {
            with_neighbouring_unit(name, CONSTRUCTOR_PREFIXES)?
        }
        _ => return None,
    };
    let arguments = argument_list(&call.paren_token, &call.args);
    Some(rename_last(NAME, path, &other)?.followed_by(arguments))
}

fn other_getter(call: &ExprMethodCall, context: &Context<'_>) -> Option<Change> {
    if !call.args.is_empty() || context.types.method(call).is_some() {
        return None;
    }
    let with_cast = |text: &str| {
        let pieces = template(text, &[kept(&call.receiver)]);
        Change::replace(NAME, call, fit_loose(pieces, context.place))
    };
    let change = match call.method.to_string().as_str() {
        // These two give numbers of different types.
        "as_secs" => with_cast("#0.as_millis() as u64"),
        "as_millis" => with_cast("#0.as_secs() as u128"),
        "as_secs_f64" => replace_call(NAME, call, ".as_secs_f64().trunc()"),
        "timestamp" => rename_method(NAME, call, "timestamp_millis"),
        "timestamp_millis" => rename_method(NAME, call, "timestamp"),
        name => rename_method(NAME, call, &with_neighbouring_unit(name, GETTER_PREFIXES)?),
    };
    Some(change)
}

/// Replaces a factor from one unit of time to another by the one that it is mistaken for.
fn other_factor(binary: &ExprBinary) -> Option<Change> {
    let ExprBinary {
        left, op, right, ..
    } = binary;
    if !matches!(op, BinOp::Mul(_) | BinOp::Div(_)) || literal(left).is_some() {
        return None;
    }
    let Lit::Int(factor) = literal(right)? else {
        return None;
    };
    let other = match factor.base10_digits() {
        "60" | "86400" => "3600",
        "3600" => "60",
        "1000" => "1_000_000",
        _ => return None,
    };
    Some(Change::replace_with_text(NAME, right, other).preceded_by(quote!(#left #op)))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn an_amount_is_made_or_read_in_the_neighbouring_unit() {
        let source = "fn f() { g(Duration::from_secs(n), age.num_days(), n * 60); }";
        let expected = [
            "Duration::from_secs(n) => Duration::from_millis(n)",
            "age.num_days() => age.num_hours()",
            "n * 60 => n * 3600",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_reading_of_another_type_is_cast_back() {
        let source = "fn f() -> u64 { age.as_secs() + n }";
        assert_eq!(
            edits(NAME, source),
            ["age.as_secs() => (age.as_millis() as u64)"]
        );
    }

    #[test]
    fn zero_other_types_and_other_factors_are_left_alone() {
        let source = "fn f() { g(Duration::from_secs(0), Age::from_secs(n), n * 61, 2 * 60); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
