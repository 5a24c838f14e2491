//! `body` replaces the whole body of a function by a plain value of its return type.
//!
//! ```text
//! fn count(&self) -> usize { .. }  →  fn count(&self) -> usize { 0 }
//! ```

use crate::instrument::change::{Change, Probe, Width};
use crate::instrument::syntax::{last_name, mentions, text};
use quote::{quote, ToTokens};
use syn::{Block, GenericArgument, Path, PathArguments, ReturnType, Signature, Type};

const NAME: &str = "body";

/// A body that begins with one of these is not meant to run.
const PLACEHOLDERS: &[&str] = &["todo!", "unimplemented!", "unreachable!"];

/// Ways to write an empty collection, besides a call of `new` or `default`.
const EMPTY_COLLECTIONS: &[&str] = &[
    "vec![]",
    "\"\".to_owned()",
    "\"\".to_string()",
    "\"\".into()",
];

pub fn changes(signature: &Signature, body: &Block) -> Vec<Change> {
    let statements = &body.stmts;
    let code = quote!(#(#statements)*);
    let written = text(&code);
    let is_placeholder = PLACEHOLDERS.iter().any(|call| written.starts_with(call));
    if is_placeholder {
        return Vec::new();
    }
    let values = match &signature.output {
        ReturnType::Default => vec![String::new()],
        ReturnType::Type(_, returned) => plain_values(returned, signature),
    };
    let mut changes = Vec::new();
    for value in values {
        if !already_gives(&written, &value) {
            let change = Change::replace_with_text(NAME, &code, &value);
            changes.push(change.wide(Width::Body).probed(probe_for(value)));
        }
    }
    changes
}

/// Only a number or a `bool` can be compared with what the original returns.
fn probe_for(value: String) -> Probe {
    if value.parse::<f64>().is_ok() || value == "true" || value == "false" {
        Probe::Constant(value)
    } else {
        Probe::None
    }
}

/// Whether the text of the body is the value already, perhaps in another spelling.
fn already_gives(body: &str, value: &str) -> bool {
    let body = body.trim_start_matches("return").trim_end_matches(';');
    let is_default_value = is_empty_value(value) || matches!(value, "0" | "0.0" | "false" | "None");
    let is_same_number = as_number(body).is_some() && as_number(body) == as_number(value);
    body == value || (is_default_value && is_empty_value(body)) || is_same_number
}

fn is_empty_value(code: &str) -> bool {
    let ends_in_constructor = code.ends_with("::new()") || code.ends_with("::default()");
    EMPTY_COLLECTIONS.contains(&code) || (ends_in_constructor && code.matches('(').count() == 1)
}

fn as_number(code: &str) -> Option<f64> {
    code.trim_end_matches(char::is_alphabetic).parse().ok()
}

/// The code of the simplest values of a type.
fn plain_values(returned: &Type, signature: &Signature) -> Vec<String> {
    match returned {
        Type::Group(inner) => plain_values(&inner.elem, signature),
        Type::Paren(inner) => plain_values(&inner.elem, signature),
        Type::Tuple(tuple) if tuple.elems.is_empty() => owned(&["()"]),
        Type::Tuple(_) => default_value(returned, signature),
        Type::Reference(reference) if reference.mutability.is_none() => match &*reference.elem {
            Type::Slice(_) => owned(&["&[]"]),
            target if text(target) == "str" => owned(&["\"\""]),
            _ => Vec::new(),
        },
        Type::Path(named) if named.qself.is_none() => well_known_values(&named.path, signature)
            .unwrap_or_else(|| default_value(returned, signature)),
        _ => Vec::new(),
    }
}

/// The simplest values of a type of the standard library, or `None` for any other type.
fn well_known_values(path: &Path, signature: &Signature) -> Option<Vec<String>> {
    let name = last_name(path);
    let values = match (name.as_str(), first_type_argument(path)) {
        ("bool", _) => owned(&["true", "false"]),
        ("char", _) => owned(&["'\\0'"]),
        _ if is_number_type(&name, 'u') || is_number_type(&name, 'i') => owned(&["0", "1"]),
        _ if is_number_type(&name, 'f') => owned(&["0.0", "1.0"]),
        ("String" | "Vec", _) if path.segments.len() == 1 => vec![format!("{name}::new()")],
        ("Ordering", _) => vec![format!("{}::Equal", text(path))],
        ("Option", Some(_)) => owned(&["None"]),
        (_, Some(success)) if name.ends_with("Result") => {
            let successes = plain_values(success, signature);
            successes
                .iter()
                .map(|value| format!("Ok({value})"))
                .collect()
        }
        (_, None) if text(path).ends_with("fmt::Result") => owned(&["Ok(())"]),
        _ => return None,
    };
    Some(values)
}

fn owned(values: &[&str]) -> Vec<String> {
    values.iter().map(|value| value.to_string()).collect()
}

/// Whether the name is this letter and a size, as `u8` and `usize` are for `u`.
fn is_number_type(name: &str, letter: char) -> bool {
    let size = name.strip_prefix(letter);
    size.is_some_and(|size| size == "size" || size.parse::<u8>().is_ok())
}

fn first_type_argument(path: &Path) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else {
        return None;
    };
    list.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(first) => Some(first),
        _ => None,
    })
}

/// `Default::default()`, unless that is plainly wrong or changes nothing.
fn default_value(returned: &Type, signature: &Signature) -> Vec<String> {
    // A constructor with no arguments is the default, or is what `default` calls.
    let is_constructor = signature.ident == "new" || signature.ident == "default";
    let makes_default = is_constructor && signature.inputs.is_empty();
    if makes_default || signature.constness.is_some() || lacks_default(returned, signature) {
        return Vec::new();
    }
    owned(&["Default::default()"])
}

/// Whether the type is a type parameter without that bound, or has a `dyn` or an `impl` in it.
fn lacks_default(returned: &Type, signature: &Signature) -> bool {
    let has_bound = mentions(&signature.to_token_stream(), &|name| name == "Default");
    let mut parameters = signature.generics.type_params();
    let is_parameter = parameters.any(|parameter| parameter.ident == text(returned));
    let is_opaque = mentions(&returned.to_token_stream(), &|word| {
        word == "dyn" || word == "impl"
    });
    (is_parameter && !has_bound) || is_opaque
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn the_body_becomes_each_plain_value_of_its_type() {
        let source = "fn f() -> bool { g() }";
        assert_eq!(edits(NAME, source), ["g() => true", "g() => false"]);

        let source = "fn f() -> io::Result<u8> { g() }";
        assert_eq!(edits(NAME, source), ["g() => Ok(0)", "g() => Ok(1)"]);

        let source = "fn f() -> Order { g() }";
        assert_eq!(edits(NAME, source), ["g() => Default::default()"]);
    }

    #[test]
    fn the_value_that_the_body_already_gives_is_left_out() {
        let source = "fn f() -> u8 { return 1; }";
        assert_eq!(edits(NAME, source), ["return 1; => 0"]);

        let source = "fn f() -> Vec<u8> { vec![] }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }

    #[test]
    fn placeholders_and_types_without_a_default_are_left_alone() {
        let source = "fn f() -> u8 { todo!() }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f<T>() -> T { g() }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f() -> Box<dyn Shape> { g() }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
