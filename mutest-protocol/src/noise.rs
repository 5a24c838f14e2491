//! Reads from a file what its macros and error types really are.
//!
//! The attribute leaves logging and error messages alone. It sees only the names of macros and
//! types, and these facts tell it where a name misleads, as that of an `event!` which queues a
//! domain event does.

use crate::declarations::{Declarations, Type};
use crate::markers::{ends_with, nested, unconditional};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{Attribute, ImplItem, Item, ItemImpl};

/// The macros of `log`, `tracing`, `metrics` and the standard library that only report.
const LOGGING_MACROS: &[&str] = &[
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "log",
    "event",
    "dbg",
    "eprint",
    "eprintln",
    "span",
    "trace_span",
    "debug_span",
    "info_span",
    "warn_span",
    "error_span",
    "enabled",
    "log_enabled",
    "event_enabled",
    "span_enabled",
    "counter",
    "gauge",
    "histogram",
    "describe_counter",
    "describe_gauge",
    "describe_histogram",
    "increment_counter",
    "increment_gauge",
    "decrement_gauge",
];

/// The macros that a wrapper around logging may call too.
const FORMATTING_MACROS: &[&str] = &[
    "print",
    "println",
    "format",
    "format_args",
    "concat",
    "stringify",
    "cfg",
    "file",
    "line",
    "module_path",
    "panic",
];

/// The words that such a wrapper may have around those calls, as in `let _ = &$value;`.
const WRAPPER_WORDS: &[&str] = &["let", "_", "if", "else", "true", "false"];

/// Whether a well-known macro of this name logs, asks whether logging is on, records a metric or is
/// a debug assertion.
pub fn is_logging_name(name: &str) -> bool {
    LOGGING_MACROS.contains(&name) || name.strip_prefix("debug_").is_some_and(is_assertion_name)
}

/// Whether the name is `assert`, or has that as its first word.
pub fn is_assertion_name(name: &str) -> bool {
    name.split('_').next() == Some("assert")
}

/// Adds what an item shows about macros and error types to the declarations.
pub fn read_item(item: &Item, declared: &mut Declarations) {
    match item {
        Item::Macro(definition) => {
            let name = definition.ident.as_ref().map(ToString::to_string);
            if has_effect_in_a_rule(definition.mac.tokens.clone()) {
                declared.macros_with_effects.extend(name);
            }
        }
        Item::Struct(item) if derives_error(&item.attrs) => {
            declared.errors.insert(item.ident.to_string());
        }
        Item::Enum(item) if derives_error(&item.attrs) => {
            declared.errors.insert(item.ident.to_string());
        }
        Item::Impl(block) => declared.errors.extend(errors_in(block)),
        Item::Type(alias) => read_type(&Type::of(&alias.ty, &Type::default()), declared),
        _ => {}
    }
}

/// Adds the `E` of a `Result<T, E>` to the error types.
pub fn read_type(ty: &Type, declared: &mut Declarations) {
    if let ("Result", [_, error]) = (ty.name.as_str(), ty.arguments.as_slice()) {
        declared.errors.insert(error.target().name.clone());
    }
}

fn derives_error(attributes: &[Attribute]) -> bool {
    let mut derives = unconditional(attributes);
    derives.retain(|attribute| attribute.path().is_ident("derive"));
    let mut traits = derives.iter().flat_map(nested);
    traits.any(|derived| ends_with(derived.path(), "Error"))
}

/// The type for which the block implements `Error`, or that it names in a `type Error = ..`.
fn errors_in(block: &ItemImpl) -> Vec<String> {
    let owner = Type::of(&block.self_ty, &Type::default());
    let mut errors = Vec::new();
    for member in &block.items {
        match member {
            ImplItem::Type(member) if member.ident == "Err" || member.ident == "Error" => {
                errors.push(Type::of(&member.ty, &owner).name);
            }
            _ => {}
        }
    }
    let implemented = block.trait_.as_ref().map(|(_, path, _)| path);
    if implemented.is_some_and(|path| ends_with(path, "Error") || ends_with(path, "StdError")) {
        errors.push(owner.name);
    }
    errors
}

/// Whether any template of a `macro_rules!` does more than log and assert.
fn has_effect_in_a_rule(rules: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = rules.into_iter().collect();
    tokens.windows(2).any(|pair| match pair {
        [arrow_head, TokenTree::Group(template)] if is_sign(arrow_head, '>') => {
            has_effect(template.stream())
        }
        _ => false,
    })
}

/// Whether a template holds anything but logging, assertions and the variables of its macro.
fn has_effect(template: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = template.into_iter().collect();
    let mut rest = tokens.as_slice();
    while !rest.is_empty() {
        let Some(length) = harmless_start(rest) else {
            return true;
        };
        rest = &rest[length..];
    }
    false
}

/// The number of tokens in the first piece of a template, unless that piece may have an effect.
fn harmless_start(tokens: &[TokenTree]) -> Option<usize> {
    use TokenTree::{Group, Ident};
    match tokens {
        [hash, Group(_), ..] if is_sign(hash, '#') => Some(2),
        // A variable of the macro may name a function, as in `$handler(event)`.
        [dollar, Ident(_), Group(list), ..]
            if is_sign(dollar, '$') && list.delimiter() == Delimiter::Parenthesis =>
        {
            None
        }
        [dollar, Ident(_), ..] if is_sign(dollar, '$') => Some(2),
        [dollar, Group(repeated), optional, ..]
            if is_sign(dollar, '$') && is_sign(optional, '?') =>
        {
            (!has_effect(repeated.stream())).then_some(3)
        }
        // Only the last name of a path says what is called.
        [Ident(_), first, second, ..] if is_sign(first, ':') && is_sign(second, ':') => Some(3),
        [Ident(name), equals, ..] if name == "_" && is_sign(equals, '=') => Some(2),
        [Ident(name), ..] if WRAPPER_WORDS.iter().any(|word| name == word) => Some(1),
        [Ident(name), bang, Group(_), ..] if is_sign(bang, '!') => {
            let name = name.to_string();
            let only_reports = is_logging_name(&name)
                || is_assertion_name(&name)
                || FORMATTING_MACROS.contains(&name.as_str());
            only_reports.then_some(3)
        }
        [Group(group), ..] => (!has_effect(group.stream())).then_some(1),
        [Ident(_), ..] => None,
        [sign, ..] if is_sign(sign, '=') || is_sign(sign, '?') => None,
        _ => Some(1),
    }
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared_by(source: &str) -> Declarations {
        let mut declared = Declarations::default();
        for item in syn::parse_file(source).unwrap().items {
            read_item(&item, &mut declared);
        }
        declared
    }

    fn template_has_effect(template: &str) -> bool {
        let source = format!("macro_rules! event {{ ($($any:tt)*) => {{ {template} }}; }}");
        declared_by(&source).macros_with_effects.contains("event")
    }

    #[test]
    fn a_wrapper_around_logging_has_no_effect() {
        for template in [
            "",
            "#[cfg(feature = \"log\")] ::log::debug!(target: \"a\", $($any)*);",
            "if cfg!(debug_assertions) { $crate::info!($($any)*) }",
            "$( let _ = &$value; )?",
        ] {
            assert!(!template_has_effect(template), "{template}");
        }
    }

    #[test]
    fn a_macro_that_stores_returns_or_calls_has_an_effect() {
        for template in [
            "$queue.push($event)",
            "$total += 1",
            "return Err($error)",
            "$handler($event)",
            "$result?",
            "{ writeln!($file, $line) }",
        ] {
            assert!(template_has_effect(template), "{template}");
        }
    }

    #[test]
    fn a_type_is_an_error_by_its_traits_and_its_uses() {
        let source = "#[derive(thiserror::Error)] struct Derived;
            impl std::error::Error for Implemented {}
            impl FromStr for Parsed { type Err = Associated; }
            type Outcome<T> = Result<T, Aliased>;
            struct StandardError(f64);";
        let errors = Vec::from_iter(declared_by(source).errors);
        assert_eq!(errors, ["Aliased", "Associated", "Derived", "Implemented"]);
    }
}
