//! `rounding`: another direction of rounding, and division before multiplication.

use super::edit::{call_tail, operand, placed, renamed, template, Context, TIGHT};
use crate::instrument::change::{kept, Change, Width};
use crate::instrument::syntax::{self, bare, is_quiet};
use mutest_protocol::question::Question;
use syn::{BinOp, Expr, ExprBinary, ExprMethodCall};

const NAME: &str = "rounding";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let changes = match expr {
        Expr::MethodCall(call) => method(call, context),
        Expr::Binary(binary) if matches!(binary.op, BinOp::Div(_)) => {
            division(expr, binary, context)
        }
        Expr::Cast(cast)
            if context.types.of(expr).bits().is_some()
                && context.types.of(&cast.expr).is_float() =>
        {
            let is_whole = matches!(bare(&cast.expr), Expr::MethodCall(call) if ["round", "floor", "ceil", "trunc"].iter().any(|name| call.method == name));
            let (keyword, target) = (&cast.as_token, &cast.ty);
            let pieces = template("#0.round()", &[operand(&cast.expr, TIGHT)]);
            let change = Change::between(
                NAME,
                (quote::quote!(), &cast.expr, quote::quote!(#keyword #target)),
                pieces,
            );
            (!is_whole).then_some(change).into_iter().collect()
        }
        _ => Vec::new(),
    };
    changes
        .into_iter()
        .map(|change| change.asking(Question::Remainder))
        .collect()
}

fn method(call: &ExprMethodCall, context: &Context<'_>) -> Vec<Change> {
    let written_as = |text: &str, level: u8| {
        let parts = [operand(&call.receiver, 9), operand(&call.args[0], TIGHT)];
        Change::replace(
            NAME,
            call,
            placed(template(text, &parts), level, context.place),
        )
    };
    match (call.method.to_string().as_str(), call.args.len()) {
        ("round" | "round_ties_even", 0) => {
            let is_float = context.types.of(&call.receiver).is_float();
            let ties = if call.method == "round" {
                is_float.then_some("round_ties_even")
            } else {
                Some("round")
            };
            ["floor", "ceil"]
                .into_iter()
                .chain(ties)
                .map(|name| renamed(NAME, call, name))
                .collect()
        }
        ("floor" | "ceil" | "trunc", 0) => vec![renamed(NAME, call, "round")],
        ("round_dp", 1) => vec![
            call_tail(NAME, call, "").wide(Width::Value),
            renamed(NAME, call, "trunc_with_scale"),
        ],
        ("round_dp_with_strategy", 2) => {
            let is_default = syntax::text(&call.args[1]).ends_with("NearestEven");
            let other = if is_default {
                ".trunc_with_scale(#0)"
            } else {
                ".round_dp(#0)"
            };
            vec![
                call_tail(NAME, call, other),
                call_tail(NAME, call, "").wide(Width::Value),
            ]
        }
        ("next_multiple_of", 1) => vec![call_tail(NAME, call, "").wide(Width::Value)],
        ("div_ceil", 1) => vec![written_as("#0 / #1", 9), written_as("#0 / #1 + 1", 8)],
        ("div_euclid" | "div_floor", 1) => vec![written_as("#0 / #1", 9)],
        ("rem_euclid", 1) => vec![written_as("#0 % #1", 9)],
        _ => Vec::new(),
    }
}

fn division(expr: &Expr, binary: &ExprBinary, context: &Context<'_>) -> Vec<Change> {
    let (left, right, of) = (&*binary.left, &*binary.right, context.types.of(expr));
    let has_whole_divisor =
        matches!(bare(right), Expr::Lit(literal) if matches!(literal.lit, syn::Lit::Int(_)));
    if (of.bits().is_none() && !has_whole_divisor)
        || syntax::looks_constant(expr)
        || syntax::number(right) == Some(1.0)
    {
        return Vec::new();
    }
    let mut changes = Vec::new();
    if let Expr::Binary(
        product @ ExprBinary {
            op: BinOp::Mul(_), ..
        },
    ) = bare(left)
    {
        let parts = [
            operand(&product.left, 9),
            kept(right),
            operand(&product.right, TIGHT),
        ];
        changes.push(Change::replace(
            NAME,
            expr,
            template("#0 / #1 * #2", &parts),
        ));
    }
    if is_quiet(right) {
        changes.push(Change::replace(
            NAME,
            expr,
            template("(#0 + #1 - 1) / #1", &[kept(left), kept(right)]),
        ));
    }
    changes
}
