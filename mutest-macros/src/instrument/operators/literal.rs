//! `literal` moves a number by one or to zero, flips a `bool`, and empties a string.
//!
//! ```text
//! 5       →  6,  0
//! n < 5   →  n < 6,  n < 4
//! true    →  false
//! "name"  →  ""
//! ```

use super::{Context, Place};
use crate::instrument::change::{Change, Probe};
use crate::instrument::syntax::{self, text};
use syn::{Expr, Lit, LitInt, UnOp};

pub const NAME: &str = "literal";

/// The integer types up to 64 bits end just below two to the power of one of these.
const VALUE_BITS: [u32; 8] = [7, 8, 15, 16, 31, 32, 63, 64];

/// A number that replaces another.
struct Number {
    /// The number in the base and with the suffix of the original.
    code: String,
    /// The number in plain decimal digits.
    value: String,
}

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    // `-128` is one number: its digits alone would not fit the type.
    let unsigned = match expr {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => &unary.expr,
        _ => expr,
    };
    let place = context.place;
    let numbers = match syntax::literal(unsigned) {
        Some(Lit::Bool(flag)) => {
            let flipped = (!flag.value).to_string();
            return vec![Change::replace_with_text(NAME, expr, flipped)];
        }
        Some(Lit::Str(string)) if !context.in_error && !string.value().is_empty() => {
            return vec![Change::replace_with_text(NAME, expr, "\"\"")];
        }
        Some(Lit::Int(int)) if !int.suffix().starts_with('f') => other_integers(expr, int, place),
        Some(float @ (Lit::Int(_) | Lit::Float(_))) => other_floats(expr, float.suffix(), place),
        _ => return Vec::new(),
    };
    let replace = |number: Number| {
        Change::replace_with_text(NAME, expr, number.code).probed(probe_for(number.value, place))
    };
    numbers.into_iter().map(replace).collect()
}

/// `expr` is the literal `int`, or its negation.
fn other_integers(expr: &Expr, int: &LitInt, place: &Place) -> Vec<Number> {
    let Ok(mut value) = int.base10_parse::<i128>() else {
        return Vec::new();
    };
    if matches!(expr, Expr::Unary(_)) {
        value = -value;
    }
    // In a comparison both neighbours matter, and zero says little.
    let second = if place.comparison.is_some() {
        step(value, Step::Down)
    } else {
        Some(0)
    };
    let mut numbers = Vec::new();
    for other in [step(value, Step::Up), second].into_iter().flatten() {
        if other != value {
            numbers.push(Number {
                code: spell(other, int),
                value: other.to_string(),
            });
        }
    }
    numbers
}

fn other_floats(expr: &Expr, suffix: &str, place: &Place) -> Vec<Number> {
    let value = syntax::number(expr).unwrap_or_default();
    let second = if place.comparison.is_some() && value >= 1.0 {
        value - 1.0
    } else {
        0.0
    };
    let mut numbers = Vec::new();
    for other in [value + 1.0, second] {
        if other == value || !other.is_finite() {
            continue;
        }
        // Adding one can leave a tail of rounding error that nobody would write.
        let rounded = format!("{other:.12}").parse().unwrap_or(other);
        numbers.push(Number {
            code: format!("{rounded:?}{suffix}"),
            value: format!("{rounded:?}"),
        });
    }
    numbers
}

/// The effect of a new bound follows from the values that its comparison had.
fn probe_for(value: String, place: &Place) -> Probe {
    let Some(comparison) = place.comparison else {
        return Probe::None;
    };
    Probe::Bound {
        site: comparison.node,
        relation: comparison.relation,
        is_left: comparison.is_left,
        literal: value,
    }
}

/// A move by one.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Up = 1,
    Down = -1,
}

/// The next integer in that direction, unless it may lie outside the type, which is not known.
pub fn step(value: i128, direction: Step) -> Option<i128> {
    let is_at_edge = VALUE_BITS.iter().any(|bits| match direction {
        Step::Up => value == (1 << bits) - 1,
        Step::Down => value == -(1 << bits) || value == 0,
    });
    if is_at_edge {
        return None;
    }
    value.checked_add(direction as i128)
}

/// Writes an integer in the base and with the suffix of another.
pub fn spell(value: i128, like: &LitInt) -> String {
    let sign = if value < 0 { "-" } else { "" };
    let magnitude = value.unsigned_abs();
    let digits = match text(like).trim_start_matches('-').get(..2) {
        Some("0x") if magnitude != 0 => format!("{magnitude:#x}"),
        Some("0o") if magnitude != 0 => format!("{magnitude:#o}"),
        Some("0b") if magnitude != 0 => format!("{magnitude:#b}"),
        _ => magnitude.to_string(),
    };
    format!("{sign}{digits}{}", like.suffix())
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_number_goes_up_by_one_and_to_zero() {
        let source = "fn f() { g(0x10u8, -5, 0.1); }";
        let expected = [
            "0x10u8 => 0x11u8",
            "0x10u8 => 0u8",
            "-5 => -4",
            "-5 => 0",
            "0.1 => 1.1",
            "0.1 => 0.0",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_bound_moves_both_ways() {
        let source = "fn f() -> bool { n < 5 }";
        assert_eq!(edits(NAME, source), ["5 => 6", "5 => 4"]);
    }

    #[test]
    fn a_number_stays_within_any_type_that_it_may_have() {
        let source = "fn f() { g(255, n > 0); }";
        assert_eq!(edits(NAME, source), ["255 => 0", "0 => 1"]);
    }

    #[test]
    fn a_bool_is_flipped_and_a_string_emptied() {
        let source = r#"fn f() { g(true, "name"); }"#;
        assert_eq!(edits(NAME, source), ["true => false", r#""name" => """#]);
    }

    #[test]
    fn messages_characters_and_empty_strings_are_left_alone() {
        let source = r#"fn f() { g(a.expect("why"), 'c', ""); }"#;
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
