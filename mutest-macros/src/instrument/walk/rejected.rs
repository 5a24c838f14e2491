//! Finds the mutants that compile behind a switch, although rustc would reject their plain edit.
//!
//! There are two kinds. Constants may show that the edit divides by zero or overflows, or the edit
//! may make a `const fn` call a function that is not `const`.

use super::Walker;
use crate::instrument::change::{self, Change};
use crate::instrument::operators::Place;
use crate::instrument::syntax::{bare, mentions, text};
use crate::instrument::unit::Proposal;
use mutest_protocol::declarations::Type;
use mutest_protocol::listing::Extent;
use quote::ToTokens;
use syn::{Expr, Lit, UnOp};

/// The number of bits beside the sign in `i8`, `i16`, `i32` and `i64`.
const MAGNITUDE_BITS: [u32; 4] = [7, 15, 31, 63];

/// No integer type can be shifted by this many bits.
const WIDEST_INTEGER: i128 = 128;

impl Walker<'_> {
    /// Whether the change may make a `const fn` call something that is not `const`.
    ///
    /// The build cannot tell, since a function with switches is no longer `const`. What the
    /// function already calls is `const`, and so are the methods that the classic operators put
    /// in, except for `to_owned`, which belongs to a trait.
    pub(super) fn may_call_non_const(&self, change: &Change) -> bool {
        if !self.unit.is_const_fn {
            return false;
        }
        let edited = text(&change.edited);
        mentions(&change.edited, &|name| {
            let is_function_name =
                name.starts_with(char::is_lowercase) && syn::parse_str::<syn::Ident>(name).is_ok();
            let may_be_non_const = change.is_speculative() || name == "to_owned";
            is_function_name && may_be_non_const && calls(&edited, name) && !calls(&self.text, name)
        })
    }

    /// The integer type of an expression, by its suffix, its place or the operands beside it.
    pub(super) fn type_at(&self, place: &Place, expr: &Expr) -> Type {
        let mut candidates = vec![self.types.of(expr), place.expected.clone()];
        if place.comparison.is_some() {
            let operands = place.other_operands.iter();
            let parsed = operands.filter_map(|operand| syn::parse_str::<Expr>(operand).ok());
            candidates.extend(parsed.map(|operand| self.types.of(&operand).target().clone()));
        }
        let mut candidates = candidates.into_iter();
        candidates
            .find(|ty| ty.bits().is_some())
            .unwrap_or_default()
    }
}

fn calls(code: &str, function: &str) -> bool {
    code.contains(&format!("{function}(")) || code.contains(&format!("{function}::<"))
}

/// Whether rustc can evaluate enough of the expression to reject an edit of it, as in `x / 1`.
pub(super) fn has_constant_operand(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(binary) => evaluate(&binary.right, None).is_some(),
        Expr::Unary(_) => evaluate(expr, None).is_some(),
        _ => false,
    }
}

/// Marks those of an expression's mutants that make it fail at compile time, as `x / 0` does.
pub(super) fn mark(written: &Expr, ty: &Type, mutants: &mut [Proposal]) {
    let whole = extent_of(written);
    let constant_part = match written {
        Expr::Binary(binary) if evaluate(written, None).is_none() => extent_of(&binary.right),
        _ => whole,
    };
    for mutant in mutants {
        let Some(part) = mutant.subject.whole else {
            continue;
        };
        let is_in_constant = constant_part.is_some_and(|constant| constant.contains(part));
        if !is_in_constant && Some(part) != whole {
            continue;
        }
        let Ok(replacement) = syn::parse2(mutant.change.edited.clone()) else {
            continue;
        };
        let edit = Edit { part, replacement };
        let edited = if edit.replaces(written) {
            &edit.replacement
        } else {
            written
        };
        mutant.is_rejected |= fails(edited, ty, Some(&edit)) && !fails(written, ty, None);
    }
}

/// The replacement of one part of an expression.
struct Edit {
    part: Extent,
    replacement: Expr,
}

impl Edit {
    /// Whether `expr` is the part that is replaced.
    fn replaces(&self, expr: &Expr) -> bool {
        extent_of(expr) == Some(self.part)
    }
}

fn extent_of(expr: &Expr) -> Option<Extent> {
    change::extent(&expr.to_token_stream())
}

/// Whether rustc sees that the expression, with the edit if there is one, overflows or panics.
fn fails(expr: &Expr, ty: &Type, edit: Option<&Edit>) -> bool {
    let Expr::Binary(binary) = bare(expr) else {
        return evaluate(expr, edit).is_some_and(|number| is_just_out_of_range(number, ty));
    };
    let Some(right) = evaluate(&binary.right, edit) else {
        return false;
    };
    let left = text(&binary.left);
    let is_integer_limit = |limit: &str| left.strip_suffix(limit).is_some_and(is_integer_type);
    match text(binary.op).trim_end_matches('=') {
        "/" | "%" => right == 0,
        "<<" | ">>" => !(0..WIDEST_INTEGER).contains(&right),
        "+" => right > 0 && is_integer_limit("::MAX"),
        "-" => right > 0 && is_integer_limit("::MIN"),
        _ => false,
    }
}

/// Whether the text is the path of an integer type, such as `u8`, `<u8>` or `std::u8`.
fn is_integer_type(path: &str) -> bool {
    let name = path
        .trim_start_matches("std::")
        .trim_start_matches("core::");
    Type::named(name.trim_matches(['<', '>'])).bits().is_some()
}

/// Whether the number is the opposite of the type's least value, or one below that value. An
/// unknown type may be any signed one.
fn is_just_out_of_range(number: i128, ty: &Type) -> bool {
    let is_possible = |bits: &&u32| ty.bits().is_none_or(|width| width == **bits + 1);
    MAGNITUDE_BITS.iter().filter(is_possible).any(|bits| {
        let least = -(1 << bits);
        number == -least || number == least - 1
    })
}

/// The value of arithmetic on integer literals, with the edit if there is one.
fn evaluate(expr: &Expr, edit: Option<&Edit>) -> Option<i128> {
    if let Some(edit) = edit {
        // The replacement has the position of the part, and must not be replaced again.
        if std::ptr::eq(expr, &edit.replacement) || edit.replaces(expr) {
            return evaluate(&edit.replacement, None);
        }
    }
    match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) if !int.suffix().starts_with('f') => int.base10_parse().ok(),
            _ => None,
        },
        Expr::Paren(inner) => evaluate(&inner.expr, edit),
        Expr::Cast(cast) if !text(&cast.ty).starts_with('f') => evaluate(&cast.expr, edit),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            evaluate(&unary.expr, edit)?.checked_neg()
        }
        Expr::Binary(binary) => {
            // In a long chain the right operand is the short one, and so fails sooner.
            let right = evaluate(&binary.right, edit)?;
            let left = evaluate(&binary.left, edit)?;
            apply(&text(binary.op), left, right)
        }
        _ => None,
    }
}

fn apply(operator: &str, left: i128, right: i128) -> Option<i128> {
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "<<" => left.checked_shl(right.try_into().ok()?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "&" => Some(left & right),
        "|" => Some(left | right),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::instrument::harness::edits;

    #[test]
    fn a_literal_does_not_become_a_divisor_of_zero() {
        let has_zero = |source| edits("literal", source).contains(&"1 => 0".to_owned());
        assert!(has_zero("fn f(a: u8) -> u8 { a + 1 }"));
        assert!(!has_zero("fn f(a: u8) -> u8 { a / 1 }"));
    }

    #[test]
    fn the_limit_of_another_type_is_no_obstacle() {
        for source in [
            "fn f() -> i32 { -128 }",
            "fn f() { g(-128i32); }",
            "fn f(a: i64) -> bool { a == -128 }",
            "fn f() -> u8 { Seats::MAX - 1 }",
        ] {
            assert_eq!(edits("arithmetic", source).len(), 1, "{source}");
        }
    }

    #[test]
    fn the_limit_of_a_type_is_not_passed() {
        assert!(edits("arithmetic", "fn f() -> u8 { u8::MAX - 1 }").is_empty());
        assert!(edits("arithmetic", "fn f() -> i8 { -128 }").is_empty());
        assert_eq!(
            edits("arithmetic", "fn f() -> i8 { -127 }"),
            ["-127 => 127"]
        );
    }
}
