//! `range`: `..` and `..=` swapped, and the ends of range patterns moved by one.

use super::literal::{spell, step};
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax::number;
use quote::quote;
use syn::{Expr, ExprRange, Lit, Pat, RangeLimits};

pub fn changes(range: &ExprRange) -> Option<Change> {
    let to = match range.limits {
        RangeLimits::HalfOpen(_) => "..=",
        RangeLimits::Closed(_) => "..",
    };
    let parts = (&range.start, &range.limits, range.end.as_ref()?);
    Some(Change::within("range", parts, to).wide(Width::Consumer))
}

/// `earlier` holds the patterns that get their turn first. A value that one of them takes is no
/// gain to this range.
pub fn pattern_changes(range: &ExprRange, earlier: &[Pat]) -> Vec<Change> {
    let (start, limits, end) = (&range.start, &range.limits, &range.end);
    let is_open = i128::from(matches!(limits, RangeLimits::HalfOpen(_)));
    let mut changes = Vec::new();
    for (bound, outward) in [(start, -1), (end, 1)] {
        let Some(bound) = bound else { continue };
        for by in [-outward, outward] {
            let Some((value, text)) = moved(bound, by, by == outward) else {
                continue;
            };
            let gained = if outward == 1 { value - is_open } else { value };
            if by == outward && earlier.iter().any(|pattern| takes(pattern, gained as f64)) {
                continue;
            }
            changes.push(match outward {
                1 => Change::within("range", (quote!(#start #limits), bound, quote!()), &text),
                _ => Change::within("range", (quote!(), bound, quote!(#limits #end)), &text),
            });
        }
    }
    changes
        .into_iter()
        .map(|change| change.wide(Width::Body))
        .collect()
}

/// Letters only move inward: the neighbours of `'a'..='z'` are signs that no test would think of.
fn moved(bound: &Expr, by: i128, outward: bool) -> Option<(i128, String)> {
    let Expr::Lit(literal) = bound else {
        return None;
    };
    match &literal.lit {
        Lit::Int(int) => {
            let value = step(int.base10_parse().ok()?, by)?;
            Some((value, spell(value, int)))
        }
        Lit::Char(letter) if !outward => {
            let code = u32::from(letter.value()).checked_add_signed(by as i32)?;
            Some((code.into(), format!("{:?}", char::from_u32(code)?)))
        }
        Lit::Byte(byte) if !outward => {
            let code = byte.value().checked_add_signed(by as i8)?;
            Some((code.into(), format!("b'{}'", code.escape_ascii())))
        }
        _ => None,
    }
}

fn takes(pattern: &Pat, value: f64) -> bool {
    match pattern {
        Pat::Lit(literal) => number(&Expr::Lit(literal.clone())) == Some(value),
        Pat::Or(cases) => cases.cases.iter().any(|case| takes(case, value)),
        Pat::Ident(name) => name.subpat.iter().any(|(_, inner)| takes(inner, value)),
        Pat::Range(range) => {
            let is_closed = matches!(range.limits, RangeLimits::Closed(_));
            let is_within = |end: f64| value < end || (is_closed && value == end);
            range
                .start
                .iter()
                .all(|start| number(start).is_some_and(|start| start <= value))
                && range
                    .end
                    .iter()
                    .all(|end| number(end).is_some_and(is_within))
        }
        _ => false,
    }
}
