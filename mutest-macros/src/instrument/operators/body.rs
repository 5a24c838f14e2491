//! `body`: a function's body replaced by a plain value of its type.

use crate::instrument::change::{new, Change, Probe, Width};
use crate::instrument::syntax::{last_name, mentions, only_asserts, text};
use quote::{quote, ToTokens};
use syn::{Block, GenericArgument, PathArguments, ReturnType, Signature, Type};

const DEFAULT: &str = "Default::default()";

pub fn changes(signature: &Signature, body: &Block) -> Vec<Change> {
    let statements = &body.stmts;
    let written = text(quote!(#(#statements)*));
    let is_unwritten = ["todo!", "unimplemented!", "unreachable!"]
        .iter()
        .any(|name| written.starts_with(name));
    if only_asserts(body) || is_unwritten {
        return Vec::new();
    }
    let values = match &signature.output {
        ReturnType::Default => vec![String::new()],
        ReturnType::Type(_, returned) => values(returned, signature),
    };
    let change = |value: String| {
        let probe = match value.parse::<f64>().is_ok() || value == "true" || value == "false" {
            true => Probe::Constant(value.clone()),
            false => Probe::None,
        };
        let change = Change::replace("body", quote!(#(#statements)*), vec![new(value)]);
        change.wide(Width::Body).probed(probe, false)
    };
    let values = values
        .into_iter()
        .filter(|value| !already_is(&written, value));
    values.map(change).collect()
}

fn already_is(body: &str, value: &str) -> bool {
    let body = body.trim_start_matches("return").trim_end_matches(';');
    let is_empty = |code: &str| {
        [
            "vec![]",
            "\"\".to_owned()",
            "\"\".to_string()",
            "\"\".into()",
        ]
        .contains(&code)
            || (code.matches('(').count() == 1
                && (code.ends_with("::new()") || code.ends_with("::default()")))
    };
    let as_number = |code: &str| {
        code.trim_end_matches(char::is_alphabetic)
            .parse::<f64>()
            .ok()
    };
    body == value
        || (is_empty(body) && (is_empty(value) || ["0", "0.0", "false", "None"].contains(&value)))
        || as_number(body).is_some_and(|number| Some(number) == as_number(value))
}

fn values(returned: &Type, signature: &Signature) -> Vec<String> {
    let of = |values: &[&str]| values.iter().map(|&value| value.to_owned()).collect();
    // A constructor with no arguments is the default, or is what `default` calls.
    let makes_default =
        signature.inputs.is_empty() && (signature.ident == "new" || signature.ident == "default");
    let default = || match signature.constness.is_some()
        || makes_default
        || cannot_default(returned, signature)
    {
        true => Vec::new(),
        false => of(&[DEFAULT]),
    };
    let path = match returned {
        Type::Group(inner) => return values(&inner.elem, signature),
        Type::Paren(inner) => return values(&inner.elem, signature),
        Type::Tuple(tuple) if tuple.elems.is_empty() => return of(&["()"]),
        Type::Tuple(_) => return default(),
        Type::Reference(to) if to.mutability.is_none() && text(&to.elem) == "str" => {
            return of(&["\"\""])
        }
        Type::Reference(to) if to.mutability.is_none() && matches!(*to.elem, Type::Slice(_)) => {
            return of(&["&[]"]);
        }
        Type::Path(path) if path.qself.is_none() => &path.path,
        _ => return Vec::new(),
    };
    let first = match path.segments.last().map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => {
            list.args.iter().find_map(|argument| match argument {
                GenericArgument::Type(first) => Some(first),
                _ => None,
            })
        }
        _ => None,
    };
    let name = last_name(path);
    let is_sized = |kind: char| {
        name.strip_prefix(kind)
            .is_some_and(|size| size == "size" || size.parse::<u8>().is_ok())
    };
    match (name.as_str(), first) {
        ("bool", _) => of(&["true", "false"]),
        ("char", _) => of(&["'\\0'"]),
        _ if is_sized('u') || is_sized('i') => of(&["0", "1"]),
        _ if is_sized('f') => of(&["0.0", "1.0"]),
        ("String" | "Vec", _) if path.segments.len() == 1 => vec![format!("{name}::new()")],
        ("Ordering", _) => vec![format!("{}::Equal", text(path))],
        ("Option", Some(_)) => of(&["None"]),
        (_, Some(inner)) if name.ends_with("Result") => values(inner, signature)
            .iter()
            .map(|value| format!("Ok({value})"))
            .collect(),
        (_, None) if text(path).ends_with("fmt::Result") => of(&["Ok(())"]),
        _ => default(),
    }
}

/// The type has a part that is plainly without a default: a trait object, or a type parameter.
fn cannot_default(returned: &Type, signature: &Signature) -> bool {
    let has_bound = mentions(&signature.to_token_stream(), &|name| name == "Default");
    let is_parameter = signature
        .generics
        .type_params()
        .any(|p| p.ident == text(returned));
    (is_parameter && !has_bound)
        || mentions(&returned.to_token_stream(), &|name| {
            name == "dyn" || name == "impl"
        })
}
