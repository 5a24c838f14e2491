//! `range` exchanges `..` and `..=`, and moves each end of a range pattern by one.
//!
//! ```text
//! 0..n       →  0..=n
//! 1..=9 =>   →  2..=9,  0..=9,  1..=8,  1..=10
//! ```

use super::literal::{spell, step, Step};
use super::Context;
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax::{self, number};
use quote::quote;
use syn::{Expr, ExprRange, Lit, Pat, RangeLimits};

const NAME: &str = "range";

pub fn changes(expr: &Expr, _: &Context<'_>) -> Vec<Change> {
    let Expr::Range(range @ ExprRange { end: Some(end), .. }) = expr else {
        return Vec::new();
    };
    let other_limits = match range.limits {
        RangeLimits::HalfOpen(_) => "..=",
        RangeLimits::Closed(_) => "..",
    };
    let change = Change::replace_with_text(NAME, range.limits, other_limits)
        .preceded_by(&range.start)
        .followed_by(end);
    vec![change.wide(Width::Consumer)]
}

/// The changes to a range pattern. `earlier` holds the patterns that are tried before it. The range
/// is not widened to a value that one of those takes, since that would change nothing.
pub fn pattern_changes(range: &ExprRange, earlier: &[Pat]) -> Vec<Change> {
    let ExprRange {
        start, limits, end, ..
    } = range;
    let is_taken = |value: i128| earlier.iter().any(|pattern| takes(pattern, value as f64));
    let mut changes = Vec::new();
    if let Some(start) = start {
        for moved in moved_bounds(start, Step::Down, is_taken) {
            let change = Change::replace_with_text(NAME, start, moved);
            changes.push(change.followed_by(quote!(#limits #end)).wide(Width::Body));
        }
    }
    if let Some(end) = end {
        // A half-open range gains the value below its new end.
        let gains_taken_value = |new_end: i128| match limits {
            RangeLimits::HalfOpen(_) => is_taken(new_end - 1),
            RangeLimits::Closed(_) => is_taken(new_end),
        };
        for moved in moved_bounds(end, Step::Up, gains_taken_value) {
            let change = Change::replace_with_text(NAME, end, moved);
            changes.push(change.preceded_by(quote!(#start #limits)).wide(Width::Body));
        }
    }
    changes
}

/// The code of a bound that is moved inward by one, and then of one that is moved outward.
fn moved_bounds(bound: &Expr, outward: Step, gains_nothing: impl Fn(i128) -> bool) -> Vec<String> {
    let inward = match outward {
        Step::Up => Step::Down,
        Step::Down => Step::Up,
    };
    let Some(Lit::Int(int)) = syntax::literal(bound) else {
        // Letters only move inward: no test would think of the signs next to `'a'..='z'`.
        return Vec::from_iter(next_character(bound, inward));
    };
    let Ok(value) = int.base10_parse() else {
        return Vec::new();
    };
    let narrower = step(value, inward);
    let wider = step(value, outward).filter(|&moved| !gains_nothing(moved));
    let values = narrower.into_iter().chain(wider);
    values.map(|moved| spell(moved, int)).collect()
}

/// The code of the neighbour of a `char` or a byte literal.
fn next_character(bound: &Expr, direction: Step) -> Option<String> {
    match syntax::literal(bound)? {
        Lit::Char(character) => {
            let code = u32::from(character.value()).checked_add_signed(direction as i32)?;
            Some(format!("{:?}", char::from_u32(code)?))
        }
        Lit::Byte(byte) => {
            let code = byte.value().checked_add_signed(direction as i8)?;
            Some(format!("b'{}'", code.escape_ascii()))
        }
        _ => None,
    }
}

/// Whether the literals of the pattern show that it matches this number.
fn takes(pattern: &Pat, value: f64) -> bool {
    match pattern {
        Pat::Lit(literal) => number(&Expr::Lit(literal.clone())) == Some(value),
        Pat::Or(alternatives) => alternatives.cases.iter().any(|case| takes(case, value)),
        Pat::Ident(binding) => binding.subpat.iter().any(|(_, inner)| takes(inner, value)),
        Pat::Range(range) => {
            let is_closed = matches!(range.limits, RangeLimits::Closed(_));
            let is_from = |start: &Expr| number(start).is_some_and(|start| start <= value);
            let is_up_to = |end: &Expr| {
                number(end).is_some_and(|end| value < end || (is_closed && value == end))
            };
            range.start.as_deref().is_none_or(is_from) && range.end.as_deref().is_none_or(is_up_to)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;

    #[test]
    fn the_end_is_included_or_left_out() {
        let source = "fn f() { g(a..b, a..=b, a..); }";
        assert_eq!(edits(NAME, source), ["a..b => a..=b", "a..=b => a..b"]);
    }

    #[test]
    fn each_end_of_a_pattern_moves_both_ways() {
        let source = "fn f() -> bool { matches!(n, 1..=9) }";
        let expected = [
            "1..=9 => 2..=9",
            "1..=9 => 0..=9",
            "1..=9 => 1..=8",
            "1..=9 => 1..=10",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn letters_move_only_inward() {
        let source = "fn f() -> bool { matches!(c, 'a'..='z') }";
        assert_eq!(
            edits(NAME, source),
            ["'a'..='z' => 'b'..='z'", "'a'..='z' => 'a'..='y'"]
        );
    }

    #[test]
    fn a_pattern_does_not_grow_into_an_earlier_arm() {
        let source = "fn f() -> u8 { match n { 4 => a, 5.. => b, _ => c } }";
        assert_eq!(edits(NAME, source), ["5.. => 6.."]);
    }
}
