//! Recognises code whose mutants nobody should have to test for: logging, assertions, capacity
//! hints and the text of error messages.

use super::{last_name, mentions};
use mutest_protocol::markers::ends_with;
use quote::ToTokens;
use syn::{Block, Expr, Ident, ItemImpl, Path, Signature, Stmt};

const LOGGING_MACROS: &[&str] = &[
    "trace", "debug", "info", "warn", "error", "log", "event", "span", "dbg", "eprint", "eprintln",
];

/// The usual names of a method that gives an error's message.
const MESSAGE_METHODS: &[&str] = &["as_str", "to_str", "description", "message", "msg"];

/// Whether a function of this name only tunes performance, as `reserve` does.
pub fn is_capacity_hint(name: &Ident) -> bool {
    let name = name.to_string();
    name.starts_with("with_capacity")
        || name.starts_with("shrink_to")
        || name.starts_with("try_reserve")
        || matches!(name.as_str(), "reserve" | "reserve_exact" | "size_hint")
}

/// Whether the macro logs, asks whether logging is on, or is a debug assertion.
pub fn is_logging_macro(path: &Path) -> bool {
    let name = last_name(path);
    LOGGING_MACROS.contains(&name.as_str())
        || name.ends_with("_span")
        || name.ends_with("enabled")
        || name.starts_with("debug_assert")
}

/// Whether the block does nothing but log.
pub fn only_logs(block: &Block) -> bool {
    only_calls_macros(block, is_logging_macro)
}

/// Whether the block does nothing but log and check the programmer's own assumptions.
pub fn only_asserts(block: &Block) -> bool {
    only_calls_macros(block, |path| {
        last_name(path).starts_with("assert") || is_logging_macro(path)
    })
}

fn only_calls_macros(block: &Block, is_allowed: fn(&Path) -> bool) -> bool {
    block.stmts.iter().all(|statement| match statement {
        Stmt::Macro(call) => is_allowed(&call.mac.path),
        Stmt::Expr(Expr::Macro(call), _) => is_allowed(&call.mac.path),
        _ => false,
    })
}

/// Whether this is `Err`, or the name of an error type.
pub fn is_error_name(name: &str) -> bool {
    name == "Err" || name.contains("Error")
}

/// Whether the block implements `Debug`, which is for programmers, or the `Display` of an error
/// type, which is the text of error messages.
pub fn only_describes(block: &ItemImpl) -> bool {
    let Some((_, implemented, _)) = &block.trait_ else {
        return false;
    };
    if ends_with(implemented, "Display") {
        return mentions(&block.self_ty.to_token_stream(), &is_error_name);
    }
    ends_with(implemented, "Debug")
}

/// Whether this method of the type `owner` gives the text of an error's message.
pub fn gives_error_message(owner: &str, signature: &Signature) -> bool {
    let name = signature.ident.to_string();
    if !is_error_name(owner) || !MESSAGE_METHODS.contains(&name.as_str()) {
        return false;
    }
    let returned = signature.output.to_token_stream();
    mentions(&returned, &|word| word == "str" || word == "String")
}
