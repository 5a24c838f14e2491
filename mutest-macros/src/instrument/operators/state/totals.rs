//! Rounds each item where the code rounds their sum.
//!
//! ```text
//! vat_on(nets.iter().sum())  →  nets.iter().map(|item| vat_on(item.to_owned())).sum::<u64>()
//! ```

use super::NAME;
use crate::instrument::change::{kept, new, Change, Piece};
use crate::instrument::operators::edit::{template, without_receiver};
use crate::instrument::operators::Context;
use crate::instrument::syntax::{calls_one_of, looks_constant, text};
use crate::instrument::types::Types;
use mutest_protocol::declarations::{Signature, Type};
use mutest_protocol::question::Question;
use syn::punctuated::Punctuated;
use syn::{BinOp, Expr, Token};

const ROUNDING_METHODS: &[&str] = &[
    "ceil",
    "div_ceil",
    "floor",
    "round",
    "round_dp",
    "round_dp_with_strategy",
];

/// An item may be a number or a reference to one, and this gives the number for both.
const ITEM: &str = "item.to_owned()";

/// An expression in which one item has taken the place of a sum.
struct PerItem<'a> {
    /// The iterator that was summed.
    items: &'a Expr,
    pieces: Vec<Piece>,
}

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let types = context.types;
    if !may_round(expr, types) {
        return Vec::new();
    }
    let Some(per_item) = PerItem::of(expr, types) else {
        return Vec::new();
    };
    let ty = types.of(expr);
    let sum = if is_amount(&ty) {
        format!(".sum::<{}>()", ty.name)
    } else {
        ".sum()".to_owned()
    };
    let mut closure = vec![new("|item| ")];
    closure.extend(per_item.pieces);
    let parts = [kept(per_item.items), Piece::Parentheses(closure)];
    let change = Change::replace(NAME, expr, template(&format!("#0.map#1{sum}"), &parts));
    vec![change.about(per_item.items).asking(Question::RoundedTotal)]
}

/// A function of the workspace that makes an amount from an amount is taken to round.
fn may_round(expr: &Expr, types: &Types<'_>) -> bool {
    let maps_amount = |function: &Signature| {
        is_amount(&function.returned) && function.parameters.contains(&function.returned)
    };
    match expr {
        Expr::Binary(binary) => {
            let is_of_integers = types.of(expr).bits().is_some();
            matches!(binary.op, BinOp::Div(_)) && is_of_integers && looks_constant(&binary.right)
        }
        Expr::MethodCall(call) => {
            calls_one_of(call, ROUNDING_METHODS) || types.method(call).is_some_and(maps_amount)
        }
        Expr::Call(call) => types.function(call).is_some_and(maps_amount),
        _ => false,
    }
}

fn is_amount(ty: &Type) -> bool {
    (ty.is_number() && ty.name != "usize") || ty.name == "Decimal"
}

impl<'a> PerItem<'a> {
    /// Puts an item in the place of the first sum, or variable that holds a sum, in the expression.
    fn of(expr: &'a Expr, types: &'a Types<'_>) -> Option<PerItem<'a>> {
        match expr {
            Expr::Path(name) => {
                let variable = types.variable(&name.path).filter(|own| !own.is_mutable)?;
                PerItem::of_sum(variable.value.as_deref()?)
            }
            Expr::Paren(inner) => Some(PerItem::of(&inner.expr, types)?.in_parentheses()),
            Expr::Binary(binary) => {
                let sign = new(format!(" {} ", text(binary.op)));
                if let Some(left) = PerItem::of(&binary.left, types) {
                    return Some(left.between([], [sign, kept(&binary.right)]));
                }
                let right = PerItem::of(&binary.right, types)?;
                Some(right.between([kept(&binary.left), sign], []))
            }
            Expr::Call(call) => {
                let arguments = PerItem::of_arguments(&call.args, types)?;
                Some(arguments.between([kept(&call.func)], []))
            }
            Expr::MethodCall(call) if call.method == "sum" => PerItem::of_sum(expr),
            Expr::MethodCall(call) => {
                if let Some(receiver) = PerItem::of(&call.receiver, types) {
                    return Some(receiver.between([], [kept(without_receiver(call))]));
                }
                let arguments = PerItem::of_arguments(&call.args, types)?;
                let method = new(format!(".{}", call.method));
                Some(arguments.between([kept(&call.receiver), method], []))
            }
            _ => None,
        }
    }

    fn of_sum(expr: &'a Expr) -> Option<PerItem<'a>> {
        match expr {
            Expr::MethodCall(call) if call.method == "sum" => Some(PerItem {
                items: &call.receiver,
                pieces: vec![new(ITEM)],
            }),
            _ => None,
        }
    }

    /// The arguments of a call in their parentheses.
    fn of_arguments(
        arguments: &'a Punctuated<Expr, Token![,]>,
        types: &'a Types<'_>,
    ) -> Option<PerItem<'a>> {
        let mut numbered = arguments.iter().enumerate();
        let (position, found) =
            numbered.find_map(|(index, argument)| Some((index, PerItem::of(argument, types)?)))?;
        let earlier = arguments.iter().take(position);
        let later = arguments.iter().skip(position + 1);
        let before = earlier.flat_map(|argument| [kept(argument), new(", ")]);
        let after = later.flat_map(|argument| [new(", "), kept(argument)]);
        Some(found.between(before, after).in_parentheses())
    }

    fn between(
        self,
        before: impl IntoIterator<Item = Piece>,
        after: impl IntoIterator<Item = Piece>,
    ) -> PerItem<'a> {
        let pieces = before.into_iter().chain(self.pieces).chain(after).collect();
        PerItem { pieces, ..self }
    }

    fn in_parentheses(self) -> PerItem<'a> {
        let pieces = vec![Piece::Parentheses(self.pieces)];
        PerItem { pieces, ..self }
    }
}
