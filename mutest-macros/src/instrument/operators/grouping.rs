//! `grouping`: parentheses that matter are lost, or stand elsewhere.

use super::edit::{opens_a_block, template, TIGHT};
use crate::instrument::change::{kept, Change};
use crate::instrument::syntax::{precedence, precedence_of, text};
use crate::instrument::walk::Place;
use mutest_protocol::question::Question;
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use syn::{Expr, UnOp};

/// What is left groups anew with the whole run of operators, so the changes belong to its outermost one.
pub fn changes(expr: &Expr, place: &Place) -> Vec<Change> {
    let mut found = Vec::new();
    if place.precedence == 0 && matches!(expr, Expr::Binary(_) | Expr::Unary(_)) {
        search(expr, (0, ""), (quote!(), quote!()), &mut found);
    }
    found.extend(gained(expr));
    found
}

/// `a && b || c` and `a || b && c` are grouped the other way, and so is `a % n + 1`, which counts from one.
fn gained(expr: &Expr) -> Option<Change> {
    let Expr::Binary(outer) = expr else {
        return None;
    };
    let (shape, parts) = match (&*outer.left, text(outer.op).as_str(), &*outer.right) {
        (Expr::Binary(inner), "||", last) if text(inner.op) == "&&" => {
            ("#0 && (#1 || #2)", [&*inner.left, &inner.right, last])
        }
        (first, "||", Expr::Binary(inner)) if text(inner.op) == "&&" => {
            ("(#0 || #1) && #2", [first, &inner.left, &inner.right])
        }
        (Expr::Binary(inner), "+", last) if text(inner.op) == "%" => {
            ("(#0 + #2) % #1", [&*inner.left, &inner.right, last])
        }
        _ => return None,
    };
    let change = Change::replace("grouping", expr, template(shape, &parts.map(kept)));
    Some(change.about(expr, quote!()).asking(Question::Grouping))
}

/// `outer` is the precedence that the operator around it needs, and that operator.
fn search(
    expr: &Expr,
    outer: (u8, &str),
    (before, after): (TokenStream, TokenStream),
    found: &mut Vec<Change>,
) {
    let has_parentheses = |expr: &Expr| {
        !matches!(
            expr,
            Expr::Path(_) | Expr::Lit(_) | Expr::MethodCall(_) | Expr::Field(_) | Expr::Call(_)
        )
    };
    match expr {
        Expr::Binary(binary) if precedence(&binary.op) > 0 => {
            let (left, operator, right) = (&binary.left, &binary.op, &binary.right);
            let (level, sign) = (precedence(operator), text(operator));
            if has_parentheses(left) {
                search(
                    left,
                    (level, &sign),
                    (before.clone(), quote!(#operator #right #after)),
                    found,
                );
            }
            if has_parentheses(right) {
                search(
                    right,
                    (level + 1, &sign),
                    (quote!(#before #left #operator), after),
                    found,
                );
            }
        }
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
            let operator = &unary.op;
            search(
                &unary.expr,
                (TIGHT, &text(operator)),
                (quote!(#before #operator), after),
                found,
            );
        }
        Expr::Paren(group) => {
            let Expr::Binary(inner) = &*group.expr else {
                return;
            };
            let (level, sign) = (precedence(&inner.op), text(inner.op));
            // `a + (b - c)` and `a && (b && c)` are the same without them, and `!(a < b)` is no longer well typed.
            let is_same = level == precedence_of(outer.1)
                && outer.0 != TIGHT
                && outer.1 != "-"
                && (level != 9 || (outer.1, &*sign) == ("*", "*"));
            let is_typed =
                level > 0 && level != 3 && !(outer.1 == "-" && outer.0 == TIGHT && level == 9);
            if level < outer.0 && !is_same && is_typed && !opens_a_block(&group.expr) {
                let change = Change::between("grouping", (before, expr, after), vec![kept(inner)]);
                found.push(
                    change
                        .about(expr.to_token_stream(), quote!())
                        .asking(Question::Grouping),
                );
            }
        }
        _ => {}
    }
}
