//! Moves one bound of a `#[validate(..)]` or a `#[garde(..)]` by one, in each direction.

use super::{Argument, Target};
use crate::model::mutant::Advice;
use crate::model::text::brief;
use crate::source::PlainEdit;
use syn::spanned::Spanned;
use syn::{Expr, Lit, UnOp};

const BOUNDS: [&str; 5] = ["min", "max", "equal", "exclusive_min", "exclusive_max"];

/// The edits of every `length(..)` and `range(..)` among the rules, at any depth.
pub fn edits(rules: &[Argument], target: &Target<'_>, text: &str) -> Vec<PlainEdit> {
    let mut found = Vec::new();
    for rule in rules {
        let arguments = rule.inner();
        if rule.key != "length" && rule.key != "range" {
            found.extend(edits(&arguments, target, text));
            continue;
        }
        for bound in &arguments {
            if BOUNDS.contains(&bound.key.as_str()) {
                found.extend(moves(&rule.key, bound, target, text));
            }
        }
    }
    found
}

fn moves(rule: &str, bound: &Argument, target: &Target<'_>, text: &str) -> Vec<PlainEdit> {
    let Some(value) = bound
        .value()
        .and_then(|tokens| syn::parse2::<Expr>(tokens).ok())
    else {
        return Vec::new();
    };
    let range = value.span().byte_range();
    let written = &text[range.clone()];
    let name = target.name();
    let key = &bound.key;
    let quantity = if rule == "length" {
        format!("the length of `{name}`")
    } else {
        format!("`{name}`")
    };
    let old = brief(written);
    let advice = Advice {
        omission: format!("no test checks {quantity} on both sides of the bound `{key} = {old}`"),
        test: format!(
            "validate `{}` with {quantity} at {old}, just below it and just above it",
            target.owner
        ),
    };

    let mut edits = Vec::new();
    for replacement in neighbours(&value, written) {
        let new = brief(&replacement);
        let description = format!("replace `{key} = {old}` with `{key} = {new}` for `{name}`");
        let mut edit = target.edit(range.clone(), description, advice.clone());
        edit.subject += &format!(" {rule} {key}");
        edits.push(PlainEdit {
            replacement,
            ..edit
        });
    }
    edits
}

/// The code for the values above and below a bound. There is none below zero, since the type of
/// the bound may have no sign.
fn neighbours(value: &Expr, written: &str) -> Vec<String> {
    let (sign, magnitude) = match value {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => (-1, &*unary.expr),
        _ => (1, value),
    };
    let Expr::Lit(literal) = magnitude else {
        let is_name = matches!(value, Expr::Path(_));
        let operand = if is_name {
            written.to_owned()
        } else {
            format!("({written})")
        };
        return vec![format!("{operand} + 1"), format!("{operand} - 1")];
    };
    let suffix = literal.lit.suffix();
    match &literal.lit {
        Lit::Int(digits) => {
            let Ok(number) = digits.base10_parse::<u64>() else {
                return Vec::new();
            };
            let number = i128::from(sign) * i128::from(number);
            let others = [Some(number + 1), (number != 0).then_some(number - 1)];
            let others = others.into_iter().flatten();
            others.map(|other| format!("{other}{suffix}")).collect()
        }
        Lit::Float(digits) => {
            let number = f64::from(sign) * digits.base10_parse::<f64>().unwrap_or_default();
            // Adding one can leave a tail of rounding error that nobody would write.
            let rounded = |other: f64| format!("{other:.12}").parse().unwrap_or(other);
            let others = [number + 1.0, number - 1.0].map(rounded);
            others.map(|other| format!("{other:?}{suffix}")).to_vec()
        }
        _ => Vec::new(),
    }
}
