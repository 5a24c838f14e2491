//! Recognises code whose mutants nobody should have to test for: logging, assertions, capacity
//! hints and the text of error messages.
//!
//! A name is compared whole, and it counts only if the workspace gives it no other meaning.

use super::{last_name, mentions};
use mutest_protocol::declarations::{Declarations, Type};
use mutest_protocol::markers::ends_with;
use mutest_protocol::noise;
use quote::ToTokens;
use syn::{ImplItem, ItemImpl, Path, Signature};

/// A macro that is named through one of these crates is not the workspace's own.
const LIBRARY_CRATES: &[&str] = &["log", "tracing", "metrics", "defmt", "slog", "std", "core"];

/// The functions with which the standard collections, and those like them, tune their memory.
const CAPACITY_HINTS: &[&str] = &[
    "with_capacity",
    "with_capacity_in",
    "with_capacity_and_hasher",
    "with_capacity_and_hasher_in",
    "reserve",
    "reserve_exact",
    "try_reserve",
    "try_reserve_exact",
    "shrink_to",
    "shrink_to_fit",
];

/// The usual names of a method that gives an error's message.
const MESSAGE_METHODS: &[&str] = &["as_str", "to_str", "description", "message", "msg"];

/// The words with which the name of an error type, or of a variant for an error, ends.
const ERROR_ENDINGS: &[&str] = &["Error", "Errors", "ErrorKind"];

/// Whether a library's function of this name only tunes performance, as `reserve` does.
pub fn is_capacity_name(name: &str) -> bool {
    CAPACITY_HINTS.contains(&name)
}

/// Whether a function is the `size_hint` of an iterator, a stream, a sequence or a body.
pub fn is_size_hint(name: &str, returned: &Type) -> bool {
    let length = Type::named("usize");
    let upper_bound = Type::new("Option", [length.clone()]);
    let bounds = Type::new("()", [length, upper_bound.clone()]);
    name == "size_hint" && [upper_bound, bounds, Type::named("SizeHint")].contains(returned)
}

/// Whether the path names a macro of the workspace that does more than log and assert.
pub fn is_macro_with_effects(path: &Path, declared: &Declarations) -> bool {
    let is_in_library = path.segments.len() > 1
        && LIBRARY_CRATES
            .iter()
            .any(|name| path.segments[0].ident == name);
    !is_in_library && declared.macros_with_effects.contains(&last_name(path))
}

/// Whether the macro logs, asks whether logging is on, records a metric or is a debug assertion.
pub fn is_logging_macro(path: &Path, declared: &Declarations) -> bool {
    noise::is_logging_name(&last_name(path)) && !is_macro_with_effects(path, declared)
}

/// Whether the macro checks one of the programmer's own assumptions.
pub fn is_assertion_macro(path: &Path, declared: &Declarations) -> bool {
    noise::is_assertion_name(&last_name(path)) && !is_macro_with_effects(path, declared)
}

/// Whether this is `Err`, or a type or a variant that calls itself an error and is one. An
/// `ErrorBudget` is none, and neither is a struct `StandardError` that no function fails with.
pub fn is_error(name: &str, declared: &Declarations) -> bool {
    if declared.errors.contains(name) && name.contains("Error") {
        return true;
    }
    let is_struct = declared.structs.iter().any(|record| record.name == name);
    let has_error_ending = ERROR_ENDINGS.iter().any(|ending| name.ends_with(ending));
    name == "Err" || (has_error_ending && !is_struct)
}

/// Whether the block implements `Debug`, which is for programmers, or the `Display` of an error
/// type, which is the text of error messages.
pub fn only_describes(block: &ItemImpl, declared: &Declarations) -> bool {
    let Some((_, implemented, _)) = &block.trait_ else {
        return false;
    };
    // A trait with other members only shares its name with one of the standard library.
    if !matches!(&block.items[..], [ImplItem::Fn(only)] if only.sig.ident == "fmt") {
        return false;
    }
    if ends_with(implemented, "Display") {
        return mentions(&block.self_ty.to_token_stream(), &|name| {
            is_error(name, declared)
        });
    }
    ends_with(implemented, "Debug")
}

/// Whether this method of the type `owner` gives the text of an error's message.
pub fn gives_error_message(owner: &str, signature: &Signature, declared: &Declarations) -> bool {
    let name = signature.ident.to_string();
    if !MESSAGE_METHODS.contains(&name.as_str()) || !is_error(owner, declared) {
        return false;
    }
    let returned = signature.output.to_token_stream();
    mentions(&returned, &|word| word == "str" || word == "String")
}
