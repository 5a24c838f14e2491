//! `arithmetic` and `bitwise` replace an operator by its counterpart, and drop a minus.
//!
//! ```text
//! a + b     →  a - b
//! a |= b    →  a &= b
//! -a        →  a
//! ```

use super::edit::{replace_by_part, replace_sign};
use super::{Context, Place};
use crate::instrument::change::{Change, Probe};
use crate::instrument::syntax::{number, text};
use syn::{Expr, ExprBinary, ExprUnary, UnOp};

const ARITHMETIC: &str = "arithmetic";
const BITWISE: &str = "bitwise";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let change = match expr {
        Expr::Binary(binary) => use_counterpart(binary, context.place),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => drop_minus(unary),
        _ => None,
    };
    Vec::from_iter(change)
}

/// The sign that replaces this one: `-` for both `+` and `+=`.
pub fn counterpart(sign: &str) -> Option<&'static str> {
    match sign.trim_end_matches('=') {
        "+" => Some("-"),
        "-" => Some("+"),
        "*" | "%" => Some("/"),
        "/" => Some("*"),
        "&" | "^" => Some("|"),
        "|" => Some("&"),
        "<<" => Some(">>"),
        ">>" => Some("<<"),
        _ => None,
    }
}

fn use_counterpart(binary: &ExprBinary, place: &Place) -> Option<Change> {
    let sign = text(binary.op);
    let mut other = counterpart(&sign)?.to_owned();
    // Text can be joined but not subtracted.
    let joins_text = text(&binary.right).starts_with('"');
    if joins_text || is_neutral(&sign, &binary.right) {
        return None;
    }
    let operator = match other.as_str() {
        "+" | "-" | "*" | "/" => ARITHMETIC,
        _ => BITWISE,
    };
    if sign.ends_with('=') {
        other.push('=');
    }
    let change = replace_sign(operator, binary, &other, place);
    Some(change.probed(Probe::Arithmetic).inert_if(true))
}

/// Whether the sign and its counterpart give the same with this right operand, as in `a + 0`.
fn is_neutral(sign: &str, right: &Expr) -> bool {
    let Some(right) = number(right) else {
        return false;
    };
    match sign.trim_end_matches('=') {
        "+" | "-" | "<<" | ">>" | "^" => right == 0.0,
        "*" | "/" => right.abs() == 1.0,
        _ => false,
    }
}

fn drop_minus(negation: &ExprUnary) -> Option<Change> {
    if number(&negation.expr) == Some(0.0) {
        return None;
    }
    let change = replace_by_part(ARITHMETIC, negation, &negation.expr);
    // The mutant gives the original's value only where that value is zero.
    Some(change.probed(Probe::Constant("0".to_owned())))
}

#[cfg(test)]
mod tests {
    use super::{ARITHMETIC, BITWISE};
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn each_sign_becomes_its_counterpart() {
        let source = "fn f() { g(a + b, a % b); n *= 2; }";
        assert_eq!(
            edits(ARITHMETIC, source),
            ["a + b => a - b", "a % b => a / b", "n *= 2 => n /= 2"]
        );

        let source = "fn f() { g(a & b, a << b); }";
        assert_eq!(
            edits(BITWISE, source),
            ["a & b => a | b", "a << b => a >> b"]
        );
    }

    #[test]
    fn operands_stay_grouped_when_the_precedence_changes() {
        let source = "fn f() -> u8 { a | b | c }";
        assert_eq!(
            edits(BITWISE, source),
            ["a | b => a & b", "a | b | c => (a | b) & c"]
        );
    }

    #[test]
    fn a_minus_is_dropped() {
        let source = "fn f() -> i8 { -a }";
        assert_eq!(edits(ARITHMETIC, source), ["-a => a"]);
    }

    #[test]
    fn neutral_operands_and_text_are_left_alone() {
        let source = r#"fn f() { g(a + 0, a * 1, a + "!", -0.0); }"#;
        assert_eq!(edits(ARITHMETIC, source), NO_EDITS);
    }
}
