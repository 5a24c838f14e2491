//! `literal`: a number off by one or zero, a flipped `bool`, an emptied string.

use crate::instrument::change::{new, Change, Probe};
use crate::instrument::syntax::text;
use crate::instrument::walk::Place;
use syn::{Expr, Lit, LitInt};

/// `expr` is the literal, or its negation if `negative`.
pub fn changes(expr: &Expr, literal: &Lit, negative: bool, place: &Place) -> Vec<Change> {
    // In a comparison both neighbours matter, and zero says little.
    let is_bound = place.comparison.is_some();
    let values: Vec<(String, String)> = match literal {
        Lit::Bool(flag) => vec![((!flag.value).to_string(), String::new())],
        Lit::Str(string) if !string.value().is_empty() => vec![("\"\"".to_owned(), String::new())],
        Lit::Int(int) if !int.suffix().starts_with('f') => {
            let Ok(size) = int.base10_parse::<i128>() else {
                return Vec::new();
            };
            let value = if negative { -size } else { size };
            let other = if is_bound { step(value, -1) } else { Some(0) };
            let values = [step(value, 1), other].into_iter().flatten();
            let values = values.filter(|&other| other != value);
            values
                .map(|value| (spell(value, int), value.to_string()))
                .collect()
        }
        Lit::Int(_) | Lit::Float(_) => {
            let value = crate::instrument::syntax::number(expr).unwrap_or_default();
            let other = if is_bound && value >= 1.0 {
                value - 1.0
            } else {
                0.0
            };
            let values = [value + 1.0, other].into_iter();
            let values = values.filter(|&other| other != value && other.is_finite());
            // Adding one can leave a tail of rounding error that nobody would write.
            let tidy = |value: f64| format!("{value:.12}").parse().unwrap_or(value);
            let spelled = |value: f64| {
                (
                    format!("{value:?}{}", literal.suffix()),
                    format!("{value:?}"),
                )
            };
            values.map(tidy).map(spelled).collect()
        }
        _ => Vec::new(),
    };
    let change = |(spelling, value): (String, String)| {
        let change = Change::replace("literal", expr, vec![new(spelling)]);
        match place.comparison {
            Some((site, relation, is_left)) if !value.is_empty() => change.probed(
                Probe::Bound {
                    site,
                    relation,
                    is_left,
                    literal: value,
                },
                false,
            ),
            _ => change,
        }
    };
    values.into_iter().map(change).collect()
}

/// The neighbour, unless it may lie outside the number's type.
pub fn step(value: i128, by: i128) -> Option<i128> {
    let is_edge = |bits: &u32| match by {
        1 => value == (1 << bits) - 1,
        _ => value == -(1 << bits) || value == 0,
    };
    let is_edge = [7, 8, 15, 16, 31, 32, 63, 64].iter().any(is_edge);
    value.checked_add(by).filter(|_| !is_edge)
}

/// Writes a number in the base and with the suffix of another.
pub fn spell(value: i128, like: &LitInt) -> String {
    let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
    let suffix = like.suffix();
    match text(like).trim_start_matches('-').get(..2) {
        Some("0x") if size != 0 => format!("{sign}{size:#x}{suffix}"),
        Some("0o") if size != 0 => format!("{sign}{size:#o}{suffix}"),
        Some("0b") if size != 0 => format!("{sign}{size:#b}{suffix}"),
        _ => format!("{sign}{size}{suffix}"),
    }
}
