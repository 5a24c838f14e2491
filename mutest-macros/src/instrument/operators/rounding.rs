//! `rounding` rounds in another direction, and divides before it multiplies.
//!
//! ```text
//! x.round()      →  x.floor(),  x.ceil()
//! a.div_ceil(b)  →  a / b,  a / b + 1
//! a * b / c      →  a / c * b,  (a * b + c - 1) / c
//! ```

use super::edit::{fit, operand, receiver, rename_method, replace_call, template};
use super::Context;
use crate::instrument::change::{kept, Change, Width};
use crate::instrument::syntax::{
    bare, calls_one_of, literal, looks_constant, makes_no_call, number, text, Precedence,
};
use mutest_protocol::question::Question;
use quote::quote;
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprMethodCall, Lit};

const NAME: &str = "rounding";

const ROUNDING_METHODS: &[&str] = &["round", "floor", "ceil", "trunc"];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let changes = match expr {
        Expr::MethodCall(call) => method_changes(call, context),
        Expr::Binary(binary) if matches!(binary.op, BinOp::Div(_)) => {
            division_changes(expr, binary, context)
        }
        Expr::Cast(cast) => Vec::from_iter(round_before_cast(cast, context)),
        _ => return Vec::new(),
    };
    let ask = |change: Change| change.asking(Question::Remainder);
    changes.into_iter().map(ask).collect()
}

/// A cast from a float to an integer truncates.
fn round_before_cast(cast: &ExprCast, context: &Context<'_>) -> Option<Change> {
    let ExprCast {
        expr, as_token, ty, ..
    } = cast;
    if context.types.resolve(ty).bits().is_none() || !context.types.of(expr).is_float() {
        return None;
    }
    if matches!(bare(expr), Expr::MethodCall(call) if calls_one_of(call, ROUNDING_METHODS)) {
        return None;
    }
    let pieces = template("#0.round()", &[receiver(expr)]);
    Some(Change::replace(NAME, expr, pieces).followed_by(quote!(#as_token #ty)))
}

fn method_changes(call: &ExprMethodCall, context: &Context<'_>) -> Vec<Change> {
    let rename = |name: &str| rename_method(NAME, call, name);
    let leave_out = || replace_call(NAME, call, "").wide(Width::Value);
    let with_operators = |text: &str, outermost: Precedence| {
        let operands = [
            operand(&call.receiver, Precedence::Product),
            operand(&call.args[0], Precedence::Tight),
        ];
        Change::replace(
            NAME,
            call,
            fit(template(text, &operands), outermost, context.place),
        )
    };
    match (call.method.to_string().as_str(), call.args.len()) {
        ("round", 0) if context.types.of(&call.receiver).is_float() => {
            vec![rename("floor"), rename("ceil"), rename("round_ties_even")]
        }
        ("round", 0) => vec![rename("floor"), rename("ceil")],
        ("round_ties_even", 0) => vec![rename("floor"), rename("ceil"), rename("round")],
        ("floor" | "ceil" | "trunc", 0) => vec![rename("round")],
        // These are methods of `rust_decimal`, whose `round_dp` rounds a tie to the even neighbour.
        ("round_dp", 1) => vec![leave_out(), rename("trunc_with_scale")],
        ("round_dp_with_strategy", 2) if text(&call.args[1]).ends_with("NearestEven") => {
            vec![
                replace_call(NAME, call, ".trunc_with_scale(#0)"),
                leave_out(),
            ]
        }
        ("round_dp_with_strategy", 2) => {
            vec![replace_call(NAME, call, ".round_dp(#0)"), leave_out()]
        }
        ("next_multiple_of", 1) => vec![leave_out()],
        ("div_ceil", 1) => vec![
            with_operators("#0 / #1", Precedence::Product),
            with_operators("#0 / #1 + 1", Precedence::Sum),
        ],
        ("div_euclid" | "div_floor", 1) => vec![with_operators("#0 / #1", Precedence::Product)],
        ("rem_euclid", 1) => vec![with_operators("#0 % #1", Precedence::Product)],
        _ => Vec::new(),
    }
}

fn division_changes(expr: &Expr, division: &ExprBinary, context: &Context<'_>) -> Vec<Change> {
    let dividend = &*division.left;
    let divisor = &*division.right;
    let is_of_integers = matches!(literal(bare(divisor)), Some(Lit::Int(_)))
        || context.types.of(expr).bits().is_some();
    if !is_of_integers || looks_constant(expr) || number(divisor) == Some(1.0) {
        return Vec::new();
    }
    let mut changes = Vec::new();
    if let Expr::Binary(ExprBinary {
        left,
        op: BinOp::Mul(_),
        right,
        ..
    }) = bare(dividend)
    {
        let operands = [
            operand(left, Precedence::Product),
            kept(divisor),
            operand(right, Precedence::Tight),
        ];
        let divided_first = template("#0 / #1 * #2", &operands);
        changes.push(Change::replace(NAME, expr, divided_first));
    }
    // Rounding up evaluates the divisor twice.
    if makes_no_call(divisor) {
        let rounded_up = template("(#0 + #1 - 1) / #1", &[kept(dividend), kept(divisor)]);
        changes.push(Change::replace(NAME, expr, rounded_up));
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_method_rounds_the_other_way() {
        let source = "fn f() { g(x.floor(), a.div_ceil(b)); }";
        let expected = [
            "x.floor() => x.round()",
            "a.div_ceil(b) => a / b",
            "a.div_ceil(b) => a / b + 1",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn an_integer_division_comes_first_or_rounds_up() {
        let source = "fn f() -> u8 { a * b / 100 }";
        let expected = [
            "a * b / 100 => a / 100 * b",
            "a * b / 100 => (a * b + 100 - 1) / 100",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_cast_to_an_integer_rounds() {
        let source = "fn f(x: f64) -> u8 { x as u8 }";
        assert_eq!(edits(NAME, source), ["x as u8 => x.round() as u8"]);
    }

    #[test]
    fn floats_constants_and_division_by_one_are_left_alone() {
        let source = "fn f(x: f64) { g(x / 2.0, LIMIT / 2, a / 1, x as f32); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
