//! Finds the mutants that compile behind a switch though rustc rejects their plain edit: constants show that they divide
//! by zero or overflow, or they call what a `const fn` may not.

use super::Walker;
use crate::instrument::change::{self, Change, Extent};
use crate::instrument::syntax::{bare, mentions, text};
use quote::ToTokens;
use syn::{Expr, Lit, UnOp};

/// An expression, seen with one of its parts replaced.
struct Edited<'a> {
    part: Extent,
    by: &'a Expr,
}

impl Walker<'_> {
    /// A `const fn` with switches in it is no longer `const`, so the build cannot tell. What the function already calls
    /// is `const`, and so are the methods that the classic families exchange, except a trait's `to_owned`.
    pub(super) fn may_leave_const(&self, change: &Change) -> bool {
        if !self.unit.is_const_fn {
            return false;
        }
        let edited = text(&change.edited);
        let is_called = |code: &str, name: &str| {
            ["(", "::<"]
                .iter()
                .any(|next| code.contains(&format!("{name}{next}")))
        };
        mentions(&change.edited, &|name| {
            let is_function =
                name.starts_with(char::is_lowercase) && syn::parse_str::<syn::Ident>(name).is_ok();
            let is_unknown = change.is_speculative() || name == "to_owned";
            is_function && is_unknown && is_called(&edited, name) && !is_called(&self.text, name)
        })
    }

    /// The expression as written, if a mutant inside it could be one of these.
    pub(super) fn with_constant(&self, expr: &Expr) -> Option<Expr> {
        let is_constant = |part: &Expr| value(part, None).is_some();
        let has_one = match expr {
            Expr::Binary(binary) => is_constant(&binary.right),
            Expr::Unary(_) => is_constant(expr),
            _ => false,
        };
        has_one.then(|| expr.clone())
    }

    /// Looks at the mutants from `first` on, which are those of the expression.
    pub(super) fn reject(&mut self, written: &Expr, first: usize) {
        let whole = change::extent(&written.to_token_stream());
        let constant = match written {
            Expr::Binary(binary) if value(written, None).is_none() => {
                change::extent(&binary.right.to_token_stream())
            }
            _ => whole,
        };
        for mutant in &mut self.unit.mutants[first..] {
            let is_near = |part: &Extent| {
                Some(*part) == whole || constant.is_some_and(|all| all.contains(*part))
            };
            let Some(part) = mutant.subject.whole.filter(is_near) else {
                continue;
            };
            if let Ok(by) = syn::parse2(mutant.change.edited.clone()) {
                let edited = Edited { part, by: &by };
                mutant.is_noise |=
                    is_rejected(edited.at(written), Some(&edited)) && !is_rejected(written, None);
            }
        }
    }
}

impl<'a> Edited<'a> {
    fn at(&self, expr: &'a Expr) -> &'a Expr {
        if change::extent(&expr.to_token_stream()) == Some(self.part) {
            self.by
        } else {
            expr
        }
    }
}

fn is_rejected(expr: &Expr, edited: Option<&Edited<'_>>) -> bool {
    let Expr::Binary(binary) = bare(expr) else {
        // The least number of a type has no neighbour below it, and no opposite.
        let is_past = |value: i128| {
            [7, 15, 31, 63]
                .iter()
                .any(|bits| value == 1 << bits || value == -(1 << bits) - 1)
        };
        return value(expr, edited).is_some_and(is_past);
    };
    let (left, right) = (text(&binary.left), value(&binary.right, edited));
    match (text(binary.op).trim_end_matches('='), right) {
        ("/" | "%", Some(right)) => right == 0,
        ("<<" | ">>", Some(right)) => !(0..128).contains(&right),
        ("+", Some(right)) => right > 0 && left.ends_with("::MAX") && !left.starts_with('f'),
        ("-", Some(right)) => right > 0 && left.ends_with("::MIN") && !left.starts_with('f'),
        _ => false,
    }
}

/// The value of arithmetic on whole literals.
fn value(expr: &Expr, edited: Option<&Edited<'_>>) -> Option<i128> {
    // What replaces a part stands at that part's place, and must not be replaced again.
    let (expr, edited) = match edited.map(|edited| (edited.at(expr), edited.by)) {
        Some((found, by)) if std::ptr::eq(found, by) => (by, None),
        _ => (expr, edited),
    };
    match expr {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(int), ..
        }) if !int.suffix().starts_with('f') => int.base10_parse().ok(),
        Expr::Paren(inner) => value(&inner.expr, edited),
        Expr::Cast(cast) if !text(&cast.ty).starts_with('f') => value(&cast.expr, edited),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            value(&unary.expr, edited)?.checked_neg()
        }
        Expr::Binary(binary) => {
            let (right, left) = (value(&binary.right, edited)?, value(&binary.left, edited)?);
            match text(binary.op).as_str() {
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
        _ => None,
    }
}
