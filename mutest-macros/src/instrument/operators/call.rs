//! `call`: a call, or arithmetic on a type of the user's, becomes its receiver or its argument.

use super::edit::{call_tail, operand, Context};
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax::{self, last_name};
use crate::instrument::walk::Role;
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use quote::quote;
use syn::{BinOp, Expr, ExprCall, ExprMethodCall};

const NAME: &str = "call";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let types = context.types;
    let kept: Vec<&Expr> = match expr {
        _ if context.place.role == Role::Discarded => Vec::new(),
        Expr::MethodCall(call) => return method(expr, call, context),
        Expr::Call(call) => arguments(call, &types.of(expr), context),
        Expr::Try(tried) => match &*tried.expr {
            Expr::Call(call) => arguments(call, &types.of(expr), context),
            Expr::MethodCall(call) if gives_its_like(call, &types.of(expr), context) => {
                vec![&call.receiver]
            }
            _ => Vec::new(),
        },
        // Such a type may lack the opposite operator, which `arithmetic` needs.
        Expr::Binary(binary)
            if matches!(
                binary.op,
                BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_)
            ) =>
        {
            let left = types.of(&binary.left);
            let is_own = types.structure(&left).is_some()
                || left.is_one_of(&["Instant", "SystemTime", "DateTime"]);
            is_own.then_some(&*binary.left).into_iter().collect()
        }
        _ => Vec::new(),
    };
    kept.into_iter()
        .map(|part| becomes(expr, part, context))
        .collect()
}

fn becomes(expr: &Expr, part: &Expr, context: &Context<'_>) -> Change {
    let change = Change::replace(NAME, expr, vec![operand(part, context.place.precedence)]);
    // A place that stands for a value is moved by the switch, and by the plain edit only where a value is wanted.
    change
        .wide(Width::Value)
        .dropping(expr)
        .about(part, quote!())
        .asking(Question::Unchanged)
}

fn arguments<'a>(call: &'a ExprCall, gives: &Type, context: &Context<'_>) -> Vec<&'a Expr> {
    let Expr::Path(function) = &*call.func else {
        return Vec::new();
    };
    let varying = call
        .args
        .iter()
        .filter(|argument| !syntax::looks_constant(argument));
    match (
        context.types.function(call),
        last_name(&function.path).as_str(),
    ) {
        (Some(signature), _) => {
            let alike = call
                .args
                .iter()
                .zip(&signature.parameters)
                .filter(|(_, its)| its.is_known() && *its == gives);
            alike.map(|found| found.0).take(1).collect()
        }
        (None, "min" | "max") if call.args.len() == 2 => varying.collect(),
        _ => Vec::new(),
    }
}

fn gives_its_like(call: &ExprMethodCall, gives: &Type, context: &Context<'_>) -> bool {
    let is_own = context
        .types
        .method(call)
        .is_some_and(|signature| signature.owner == gives.name);
    // A conversion changes a lifetime or who owns the value, and nothing that a test could see.
    let converts = ["clone", "into_", "to_", "as_"]
        .iter()
        .any(|start| call.method.to_string().starts_with(start));
    is_own && !converts && !context.types.of(&call.receiver).name.starts_with('&')
}

fn method(expr: &Expr, call: &ExprMethodCall, context: &Context<'_>) -> Vec<Change> {
    let shortened = |text: &str, width: Width| {
        let change = call_tail(NAME, call, text).dropping(&call.args).wide(width);
        change
            .about(&call.receiver, quote!())
            .asking(Question::Unchanged)
    };
    let first = call.args.first();
    match (call.method.to_string().as_str(), call.args.len()) {
        ("min" | "max", 1) => {
            let other = first
                .filter(|other| syntax::number(other).is_none())
                .map(|other| becomes(expr, other, context));
            let own = syntax::number(&call.receiver)
                .is_none()
                .then(|| shortened("", Width::Value));
            own.into_iter().chain(other).collect()
        }
        ("clamp", 2) => [".max(#0)", ".min(#1)"]
            .map(|text| shortened(text, Width::Node))
            .into(),
        (
            "or" | "or_else" | "then_with" | "trim_matches" | "trim_start_matches"
            | "trim_end_matches",
            1,
        ) => {
            vec![shortened("", Width::Value)]
        }
        // The `then` of an `Ordering` breaks a tie. That of a `bool` takes a closure.
        ("then", 1) if !matches!(first, Some(Expr::Closure(_) | Expr::Path(_))) => {
            vec![shortened("", Width::Value)]
        }
        ("reverse", 0) => vec![shortened("", Width::Value)],
        ("chain" | "skip_while" | "take_while" | "step_by", 1) => vec![shortened("", Width::Chain)],
        ("replace", 2) => vec![shortened(".to_string()", Width::Node)],
        _ if gives_its_like(call, &context.types.of(expr), context) => {
            vec![shortened("", Width::Value)]
        }
        _ => Vec::new(),
    }
}
