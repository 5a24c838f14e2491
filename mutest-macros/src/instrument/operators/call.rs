//! `call` leaves out a call whose result has the type of its receiver or of an argument. Arithmetic
//! on a struct of the workspace, or on a point in time, counts as such a call.
//!
//! ```text
//! normalise(name)   →  name
//! price.max(floor)  →  price,  floor
//! start + timeout   →  start
//! ```

use super::edit::{operand, replace_call};
use super::{Context, Role};
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax::{callee, last_name, looks_constant, number};
use mutest_protocol::question::Question;
use syn::{BinOp, Expr, ExprBinary, ExprCall, ExprMethodCall};

const NAME: &str = "call";

/// A conversion changes a lifetime or who owns the value, and nothing that a test could see.
const CONVERSION_PREFIXES: &[&str] = &["clone", "into_", "to_", "as_"];

const POINTS_IN_TIME: &[&str] = &["Instant", "SystemTime", "DateTime"];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    // `statement` deletes a call that is made only for its effect.
    if context.place.role == Role::Discarded {
        return Vec::new();
    }
    let inputs: Vec<&Expr> = match expr {
        Expr::MethodCall(call) => return method_changes(expr, call, context),
        Expr::Call(call) => arguments_like_result(expr, call, context),
        Expr::Try(tried) => match &*tried.expr {
            Expr::Call(call) => arguments_like_result(expr, call, context),
            Expr::MethodCall(call) if is_receiver_like_result(expr, call, context) => {
                vec![&call.receiver]
            }
            _ => Vec::new(),
        },
        Expr::Binary(binary) if is_overloaded_arithmetic(binary, context) => vec![&binary.left],
        _ => Vec::new(),
    };
    let replace = |input| replace_by_input(expr, input, context);
    inputs.into_iter().map(replace).collect()
}

fn replace_by_input(expr: &Expr, input: &Expr, context: &Context<'_>) -> Change {
    // If the input names a place, a switch right around it would move out of that place, while the
    // plain edit does so only where a value is wanted. So the switch goes around the nearest value.
    Change::replace(NAME, expr, vec![operand(input, context.place.precedence)])
        .wide(Width::Value)
        .dropping(expr)
        .about(input)
        .asking(Question::Unchanged)
}

/// Such a type may lack the opposite operator, which `arithmetic` needs.
fn is_overloaded_arithmetic(binary: &ExprBinary, context: &Context<'_>) -> bool {
    if !matches!(
        binary.op,
        BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_)
    ) {
        return false;
    }
    let left = context.types.of(&binary.left);
    context.types.struct_of(&left).is_some() || left.is_one_of(POINTS_IN_TIME)
}

/// The arguments that can stand for `result`, which is the call with or without a `?` after it.
fn arguments_like_result<'a>(
    result: &Expr,
    call: &'a ExprCall,
    context: &Context<'_>,
) -> Vec<&'a Expr> {
    let Some(function) = callee(call) else {
        return Vec::new();
    };
    let arguments = call.args.iter();
    if let Some(signature) = context.types.function(call) {
        let result = context.types.of(result);
        let mut typed_arguments = arguments.zip(&signature.parameters);
        let first = typed_arguments.find(|(_, ty)| ty.is_known() && **ty == result);
        return Vec::from_iter(first.map(|(argument, _)| argument));
    }
    if call.args.len() == 2 && matches!(last_name(function).as_str(), "min" | "max") {
        return arguments
            .filter(|argument| !looks_constant(argument))
            .collect();
    }
    Vec::new()
}

/// Whether a method of the workspace gives another value of its own type.
fn is_receiver_like_result(result: &Expr, call: &ExprMethodCall, context: &Context<'_>) -> bool {
    let types = context.types;
    let Some(method) = types.method(call) else {
        return false;
    };
    let converts = CONVERSION_PREFIXES
        .iter()
        .any(|prefix| method.name.starts_with(prefix));
    let is_borrowed = types.of(&call.receiver).name.starts_with('&');
    !converts && !is_borrowed && method.owner == types.of(result).name
}

fn method_changes(expr: &Expr, call: &ExprMethodCall, context: &Context<'_>) -> Vec<Change> {
    let replace = |text: &str, width: Width| {
        replace_call(NAME, call, text)
            .dropping(&call.args)
            .wide(width)
            .about(&call.receiver)
            .asking(Question::Unchanged)
    };
    let leave_out = |width: Width| vec![replace("", width)];
    match (call.method.to_string().as_str(), call.args.len()) {
        ("min" | "max", 1) => {
            let mut changes = Vec::new();
            if number(&call.receiver).is_none() {
                changes.push(replace("", Width::Value));
            }
            if number(&call.args[0]).is_none() {
                changes.push(replace_by_input(expr, &call.args[0], context));
            }
            changes
        }
        ("clamp", 2) => vec![
            replace(".max(#0)", Width::Node),
            replace(".min(#1)", Width::Node),
        ],
        ("or" | "or_else" | "then_with", 1) | ("reverse", 0) => leave_out(Width::Value),
        ("trim_matches" | "trim_start_matches" | "trim_end_matches", 1) => leave_out(Width::Value),
        // The `then` of an `Ordering` breaks a tie. That of a `bool` takes a function.
        ("then", 1) if !matches!(call.args[0], Expr::Closure(_) | Expr::Path(_)) => {
            leave_out(Width::Value)
        }
        ("chain" | "skip_while" | "take_while" | "step_by", 1) => leave_out(Width::Chain),
        ("replace", 2) => vec![replace(".to_string()", Width::Node)],
        _ if is_receiver_like_result(expr, call, context) => leave_out(Width::Value),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_call_becomes_the_input_that_has_its_type() {
        let source = "fn tidy(n: u8, s: String) -> String {} fn f() { g(tidy(1, name)); }";
        assert_eq!(edits(NAME, source), ["tidy(1, name) => name"]);

        let source = "fn f() -> u8 { price.max(floor) }";
        let expected = ["price.max(floor) => price", "price.max(floor) => floor"];
        assert_eq!(edits(NAME, source), expected);

        let source = "fn f(start: Instant) -> Instant { start + timeout }";
        assert_eq!(edits(NAME, source), ["start + timeout => start"]);
    }

    #[test]
    fn a_clamp_loses_each_of_its_bounds() {
        let source = "fn f() -> u8 { n.clamp(a, b) }";
        let expected = ["n.clamp(a, b) => n.max(a)", "n.clamp(a, b) => n.min(b)"];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn calls_for_effect_and_calls_of_another_type_are_left_alone() {
        let source = "fn f() { items.reverse(); }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn size(s: String) -> u8 {} fn f() { g(size(name)); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
