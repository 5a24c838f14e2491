//! `failure` swallows an error, or assumes that it never happens. Such a mutant survives if no test
//! makes the code fail.
//!
//! ```text
//! check(order)?;        →  _ = check(order);
//! found.unwrap_or(base) →  found.unwrap()
//! a.checked_add(b)      →  Some(a + b)
//! None => fallback(),   →  None => unreachable!(),
//! ```

use super::edit::{insert_call, operand, receiver, replace_call, template};
use super::{Context, Role};
use crate::instrument::change::{kept, Change};
use crate::instrument::syntax::{
    bare, callee, calls_macro, last_name, leaves_type_open, text, Precedence,
};
use crate::instrument::types::Types;
use crate::tokens::is_sign;
use mutest_protocol::declarations::{Signature, Type};
use mutest_protocol::question::Question;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Arm, Expr, ExprMethodCall, ExprTry, Pat};

const NAME: &str = "failure";

/// A library's calls that begin with such a word fail only when a writer does, which tests do not
/// arrange.
const WRITING_WORDS: &[&str] = &["write", "writeln", "serialize", "flush"];

/// The types that are written to, and the usual names of type parameters for them.
const WRITERS: &[&str] = &[
    "Formatter",
    "Write",
    "Writer",
    "BufWriter",
    "File",
    "Stdout",
    "Stderr",
    "Serializer",
    "W",
    "S",
];

/// Calls of which the same holds, or whose outcome is fixed.
const PREDICTABLE_CALLS: &[&str] = &["fmt", "end", "lock", "finish", "Ok", "Err", "Some"];

/// These methods deal with a `None` at once, and have mutants of their own for that.
const HANDLERS: &[&str] = &[
    "unwrap",
    "expect",
    "ok_or",
    "ok_or_else",
    "unwrap_or",
    "unwrap_or_default",
];

const PANICS: &[&str] = &["panic", "unreachable", "todo", "unimplemented"];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let change = match expr {
        Expr::Try(tried) => drop_question_mark(tried, context),
        Expr::MethodCall(call) => {
            method_change(expr, call, context).or_else(|| unwrap_returned(expr, context))
        }
        Expr::Call(_) | Expr::Await(_) => unwrap_returned(expr, context),
        _ => None,
    };
    Vec::from_iter(change)
}

/// Makes the `else` block of a `let` unreachable.
pub fn let_else(block: &Expr) -> Option<Change> {
    if panics(block) {
        return None;
    }
    let change = Change::replace_with_text(NAME, block, "{ unreachable!() }");
    Some(change.asking(Question::Branch))
}

/// Makes the body of an arm for `Err` or `None` unreachable.
pub fn arm(arm: &Arm) -> Option<Change> {
    let variant = match &arm.pat {
        Pat::TupleStruct(tuple) => last_name(&tuple.path),
        other => text(other),
    };
    let body = &*arm.body;
    let handles_failure = variant == "Err" || variant == "None";
    if !handles_failure || panics(body) || matches!(body, Expr::Lit(_)) {
        return None;
    }
    // Only a block may end its arm with no comma.
    let needs_block = matches!(body, Expr::Block(_)) || arm.comma.is_none();
    let replacement = if needs_block {
        "{ unreachable!() }"
    } else {
        "unreachable!()"
    };
    let change = Change::replace_with_text(NAME, body, replacement);
    Some(change.dropping(body).asking(Question::Branch))
}

fn drop_question_mark(tried: &ExprTry, context: &Context<'_>) -> Option<Change> {
    let types = context.types;
    let fallible = &*tried.expr;
    if is_predictable(fallible, types) || types.is_formatting() {
        return None;
    }
    let change = if context.place.role == Role::Discarded {
        Change::replace(NAME, tried, template("_ = #0", &[kept(fallible)]))
    } else {
        let success = types.of(fallible).argument(0);
        // A loop that goes on with a default value may never end.
        let can_swallow = types.has_default(&success) && !context.may_hang;
        let call = if can_swallow {
            ".unwrap_or_default()"
        } else {
            ".unwrap()"
        };
        Change::replace(NAME, tried.question_token, template(call, &[])).preceded_by(fallible)
    };
    Some(change.about(fallible).asking(Question::Failure))
}

fn method_change(expr: &Expr, call: &ExprMethodCall, context: &Context<'_>) -> Option<Change> {
    let without_fallback = match (call.method.to_string().as_str(), call.args.first()) {
        // The mutants of a literal ask already whether it is ever used.
        ("unwrap_or" | "map_or", Some(Expr::Lit(_))) => return None,
        ("unwrap_or_else", Some(fallback)) if panics(fallback) => return None,
        ("unwrap_or" | "unwrap_or_else" | "unwrap_or_default", _) => {
            replace_call(NAME, call, ".unwrap()").dropping(&call.args)
        }
        ("map_or" | "map_or_else", Some(fallback)) => {
            replace_call(NAME, call, ".map(#1).unwrap()").dropping(fallback)
        }
        ("collect" | "sum", None) => return skip_failed_items(expr, call, context),
        ("checked_add", _) => return drop_overflow_check(call, "+", context),
        ("checked_sub", _) => return drop_overflow_check(call, "-", context),
        ("checked_mul", _) => return drop_overflow_check(call, "*", context),
        ("checked_div", _) => return drop_overflow_check(call, "/", context),
        _ => return None,
    };
    Some(
        without_fallback
            .about(&call.receiver)
            .asking(Question::Failure),
    )
}

/// Filters the failed items out before they are collected into a `Result` or an `Option`.
fn skip_failed_items(expr: &Expr, call: &ExprMethodCall, context: &Context<'_>) -> Option<Change> {
    let collected = match call.turbofish {
        Some(_) => context.types.of(expr),
        None => context.place.expected.clone(),
    };
    let filter = if collected.is_result() {
        ".filter(Result::is_ok)"
    } else if collected.name == "Option" {
        ".filter(Option::is_some)"
    } else {
        return None;
    };
    let change = insert_call(NAME, call, filter);
    Some(change.about(&call.receiver).asking(Question::FailedItem))
}

fn drop_overflow_check(call: &ExprMethodCall, sign: &str, context: &Context<'_>) -> Option<Change> {
    let right = call.args.first()?;
    if context.place.role == Role::Tried || context.place.is_receiver_of(HANDLERS) {
        return None;
    }
    // The operator of any other type is a trait's method, which is not `const`.
    if context.in_const_fn && !context.types.of(&call.receiver).is_number() {
        return None;
    }
    let level = Precedence::of_sign(sign);
    let operands = [
        operand(&call.receiver, level),
        operand(right, level.tighter()),
    ];
    let pieces = template(&format!("Some(#0 {sign} #1)"), &operands);
    let change = Change::replace(NAME, call, pieces);
    Some(change.about(call).asking(Question::Failure))
}

/// Unwraps the `Result` of a call that the function returns as it is, or as its `.ok()`.
fn unwrap_returned(call: &Expr, context: &Context<'_>) -> Option<Change> {
    if context.place.role != Role::Returned {
        return None;
    }
    let replacement = match call {
        Expr::MethodCall(last) if last.method == "ok" => "Some(#0.unwrap())",
        _ if context.place.expected.is_result() => "Ok(#0.unwrap())",
        _ => return None,
    };
    if is_predictable(call, context.types)
        || context.types.is_formatting()
        || leaves_type_open(call)
    {
        return None;
    }
    // Once the error is not returned, nothing says which type `map_err(Into::into)` converts it to.
    let fallible = match call {
        Expr::MethodCall(last) if last.method == "map_err" && text(&last.args).contains("into") => {
            &last.receiver
        }
        _ => call,
    };
    let change = Change::replace(NAME, call, template(replacement, &[receiver(fallible)]));
    Some(change.about(call).asking(Question::Failure))
}

/// Whether the expression always fails, never fails, or fails only when a writer does.
fn is_predictable(expr: &Expr, types: &Types<'_>) -> bool {
    match bare(expr) {
        Expr::MethodCall(call) if call.method == "map_err" => is_predictable(&call.receiver, types),
        Expr::Await(future) => is_predictable(&future.base, types),
        Expr::MethodCall(call) => {
            has_predictable_name(&call.method.to_string())
                && types.method(call).is_none_or(|own| writes(own, types))
        }
        Expr::Macro(call) => has_predictable_name(&last_name(&call.mac.path)),
        Expr::Call(call) => {
            callee(call).is_some_and(|path| has_predictable_name(&last_name(path)))
                && types.function(call).is_none_or(|own| writes(own, types))
        }
        _ => false,
    }
}

fn has_predictable_name(name: &str) -> bool {
    let first_word = name.split('_').next().unwrap_or_default();
    PREDICTABLE_CALLS.contains(&name) || WRITING_WORDS.contains(&first_word)
}

/// Whether a function of the workspace has a writer, which one such as `write_off` does not.
fn writes(function: &Signature, types: &Types<'_>) -> bool {
    // The type of an `impl Write` or a `dyn Write` is not known.
    let is_writer = |ty: &Type| ty.target().is_one_of(WRITERS) || ty.target().name.is_empty();
    let owner = Type::named(&function.owner);
    let mut fields = types
        .struct_of(&owner)
        .into_iter()
        .flat_map(|record| &record.fields);
    function.returned == Type::named("Result")
        || owner.is_one_of(WRITERS)
        || function.parameters.iter().any(is_writer)
        || fields.any(|field| is_writer(&field.ty))
}

fn panics(code: &Expr) -> bool {
    let tokens = code.to_token_stream();
    calls_macro(&tokens, PANICS) || ends_process(tokens)
}

/// Whether the code calls the function `exit` or `abort`. A method or a variable is another thing.
fn ends_process(code: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    (0..tokens.len()).any(|index| match &tokens[index..] {
        [TokenTree::Group(group), ..] => ends_process(group.stream()),
        [TokenTree::Ident(name), TokenTree::Group(_), ..] if name == "exit" || name == "abort" => {
            !tokens[..index]
                .last()
                .is_some_and(|before| is_sign(before, '.'))
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_question_mark_is_dropped() {
        let source = "fn f() -> Option<u8> { check(a)?; Some(load(a)?) }";
        let expected = ["check(a)? => _ = check(a)", "load(a)? => load(a).unwrap()"];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_fallback_or_an_overflow_is_taken_never_to_happen() {
        let source = "fn f() { g(found.unwrap_or(base), a.checked_add(b)); }";
        let expected = [
            "found.unwrap_or(base) => found.unwrap()",
            "a.checked_add(b) => Some(a + b)",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_returned_result_is_unwrapped() {
        let source = "fn f() -> io::Result<u8> { load(a) }";
        assert_eq!(edits(NAME, source), ["load(a) => Ok(load(a).unwrap())"]);
    }

    #[test]
    fn a_branch_for_a_failure_becomes_unreachable() {
        let source = "fn f() -> u8 { match a { Some(n) => n, None => g(), } }";
        assert_eq!(edits(NAME, source), ["g() => unreachable!()"]);

        let source = "fn f() { let Some(n) = a else { return }; }";
        assert_eq!(edits(NAME, source), ["{ return } => { unreachable!() }"]);
    }

    #[test]
    fn writes_literal_fallbacks_and_panics_are_left_alone() {
        let source = "fn f() -> io::Result<()> { out.write_all(a)?; out.flush() }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f() { g(a.unwrap_or(0), a.unwrap_or_else(|| panic!())); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
