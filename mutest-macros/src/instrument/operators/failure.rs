//! `failure`: an error is swallowed, or taken never to happen. Such a mutant lives if no test makes the code fail.

use super::edit::{call_tail, operand, preceded, template, Context, TIGHT};
use crate::instrument::change::{kept, new, Change};
use crate::instrument::syntax::{self, last_name, text};
use crate::instrument::walk::Role;
use mutest_protocol::question::Question;
use quote::quote;
use syn::{Arm, Expr, ExprMethodCall, ExprTry, Pat};

const NAME: &str = "failure";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let special = match expr {
        Expr::Try(tried) => return question_mark(tried, context),
        Expr::MethodCall(call) => method(expr, call, context),
        _ => None,
    };
    special.or_else(|| returned(expr, context))
}

fn question_mark(tried: &ExprTry, context: &Context<'_>) -> Option<Change> {
    let inner = &*tried.expr;
    if is_sure(inner) || context.types.is_formatting() {
        return None;
    }
    let change = if context.place.role == Role::Discarded {
        Change::replace(NAME, tried, template("_ = #0", &[kept(inner)]))
    } else {
        let has_default = context
            .types
            .has_default(&context.types.of(inner).argument(0))
            && !context.may_hang;
        let text = if has_default {
            ".unwrap_or_default()"
        } else {
            ".unwrap()"
        };
        Change::between(
            NAME,
            (inner, tried.question_token, quote!()),
            template(text, &[]),
        )
    };
    Some(change.about(inner, quote!()).asking(Question::Failure))
}

/// It always fails or never does, or fails only when a writer does, which tests do not arrange.
fn is_sure(expr: &Expr) -> bool {
    let is_plumbing = |name: &str| {
        ["write", "serialize", "flush"]
            .iter()
            .any(|word| name.starts_with(word))
            || ["fmt", "end", "lock", "finish", "Ok", "Err", "Some"].contains(&name)
    };
    match syntax::bare(expr) {
        Expr::Macro(call) => is_plumbing(&last_name(&call.mac.path)),
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if is_plumbing(&last_name(&path.path)))
        }
        Expr::MethodCall(call) if call.method == "map_err" => is_sure(&call.receiver),
        Expr::MethodCall(call) => is_plumbing(&call.method.to_string()),
        Expr::Await(inner) => is_sure(&inner.base),
        _ => false,
    }
}

fn method(expr: &Expr, call: &ExprMethodCall, context: &Context<'_>) -> Option<Change> {
    let (name, place) = (call.method.to_string(), context.place);
    let fails = |change: Change| {
        change
            .about(&call.receiver, quote!())
            .asking(Question::Failure)
    };
    match (name.as_str(), call.args.first()) {
        // The mutants of a literal ask already whether it is ever used.
        ("unwrap_or" | "map_or", Some(Expr::Lit(_))) => None,
        ("unwrap_or_else", Some(fallback)) if is_panic(fallback) => None,
        ("unwrap_or" | "unwrap_or_else" | "unwrap_or_default", _) => Some(fails(
            call_tail(NAME, call, ".unwrap()").dropping(&call.args),
        )),
        ("map_or" | "map_or_else", Some(fallback)) => Some(fails(
            call_tail(NAME, call, ".map(#1).unwrap()").dropping(fallback),
        )),
        ("collect" | "sum", None) => {
            let made = if call.turbofish.is_some() {
                context.types.of(expr)
            } else {
                place.expected.clone()
            };
            let test = match () {
                () if made.is_result() => "Result::is_ok",
                () if made.name == "Option" => "Option::is_some",
                () => return None,
            };
            let change = preceded(NAME, call, &format!(".filter({test})"));
            Some(
                change
                    .about(&call.receiver, quote!())
                    .asking(Question::FailedItem),
            )
        }
        // Under a `?`, that has the mutant.
        (_, Some(right))
            if place.role != Role::Tried
                && !place.is_receiver_of(&[
                    "unwrap",
                    "expect",
                    "ok_or",
                    "ok_or_else",
                    "unwrap_or",
                    "unwrap_or_default",
                ]) =>
        {
            let (sign, level) = match name.strip_prefix("checked_")? {
                "add" => ('+', 8),
                "sub" => ('-', 8),
                "mul" => ('*', 9),
                "div" => ('/', 9),
                _ => return None,
            };
            // Any other type's operator is a trait's method, which is not `const`.
            if context.in_const_fn && !context.types.of(&call.receiver).is_number() {
                return None;
            }
            let pieces = template(
                &format!("Some(#0 {sign} #1)"),
                &[operand(&call.receiver, level), operand(right, level + 1)],
            );
            Some(
                Change::replace(NAME, expr, pieces)
                    .about(expr, quote!())
                    .asking(Question::Failure),
            )
        }
        _ => None,
    }
}

/// A `Result` that a function hands on as it gets it.
fn returned(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let is_call = matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Await(_));
    let (place, is_silenced) = (
        context.place,
        matches!(expr, Expr::MethodCall(call) if call.method == "ok"),
    );
    let is_handed_on =
        is_call && place.role == Role::Returned && (place.expected.is_result() || is_silenced);
    if !is_handed_on
        || is_sure(expr)
        || context.types.is_formatting()
        || syntax::leaves_type_open(expr)
    {
        return None;
    }
    // The error's conversion has nothing to go by once the error is not returned.
    let source = match expr {
        Expr::MethodCall(call) if call.method == "map_err" && text(&call.args).contains("into") => {
            &*call.receiver
        }
        _ => expr,
    };
    let change = Change::replace(
        NAME,
        expr,
        template(
            if is_silenced {
                "Some(#0.unwrap())"
            } else {
                "Ok(#0.unwrap())"
            },
            &[operand(source, TIGHT)],
        ),
    );
    Some(change.about(expr, quote!()).asking(Question::Failure))
}

fn is_panic(code: &Expr) -> bool {
    let tokens = quote!(#code);
    syntax::mentions(&tokens, &|name| {
        [
            "panic",
            "unreachable",
            "todo",
            "unimplemented",
            "abort",
            "exit",
        ]
        .contains(&name)
    })
}

/// The `else` of a `let`.
pub fn otherwise(block: &Expr) -> Option<Change> {
    (!is_panic(block)).then(|| {
        Change::replace(NAME, block, vec![new("{ unreachable!() }")]).asking(Question::Branch)
    })
}

/// The body of an arm that takes an error or a missing value.
pub fn arm(arm: &Arm) -> Option<Change> {
    let pattern = match &arm.pat {
        Pat::TupleStruct(tuple) => last_name(&tuple.path),
        other => text(other),
    };
    let body = &*arm.body;
    let is_taken =
        (pattern == "Err" || pattern == "None") && !is_panic(body) && !matches!(body, Expr::Lit(_));
    // A block may end its arm with no comma.
    let text = if matches!(body, Expr::Block(_)) || arm.comma.is_none() {
        "{ unreachable!() }"
    } else {
        "unreachable!()"
    };
    is_taken.then(|| {
        Change::replace(NAME, body, vec![new(text)])
            .dropping(body)
            .asking(Question::Branch)
    })
}
