//! Writes some checks of a value as the statements that assert them.

use super::check::{Aspect, Check, Step};
use super::source::{Manner, ValueWriter, string_literal};
use super::value::{Brackets, Value};
use heck::ToSnakeCase;
use syn::{Expr, Item, Visibility};

/// The expression whose value is checked.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub code: &'a str,
    /// Whether the expression gives the content of the observed `Ok` or `Some`. The parent test's
    /// `let quote = quote(..).unwrap();` makes such a subject of `quote`.
    pub is_unwrapped: bool,
}

impl Subject<'_> {
    /// The code, in parentheses if a method call or a `!` would otherwise apply to a part of it.
    pub fn receiver(&self) -> String {
        receiver(self.code)
    }
}

fn receiver(code: &str) -> String {
    match syn::parse_str(code) {
        // A field or a method is found through a guard or a reference.
        Ok(Expr::Unary(_)) if code.starts_with('*') && code.ends_with(')') => receiver(&code[1..]),
        Ok(
            Expr::Binary(_) | Expr::Cast(_) | Expr::Unary(_) | Expr::Range(_) | Expr::Reference(_),
        ) => {
            format!("({code})")
        }
        _ => code.to_owned(),
    }
}

/// The statements for some checks.
pub struct Statements {
    /// The `let` that names the value or its parts, if one is needed.
    pub binding: String,
    pub assertions: Vec<String>,
    /// For each check, the expression for its part.
    pub parts: Vec<String>,
}

/// The statements that assert the checks of `value`. There are none if some part cannot be written.
pub fn statements(
    writer: &ValueWriter<'_>,
    subject: Subject<'_>,
    value: &Value,
    checks: &[Check<'_>],
) -> Option<Statements> {
    let all_unwrap = checks
        .iter()
        .all(|check| check.path.first() == Some(&Step::Unwrap));
    if subject.is_unwrapped && !all_unwrap {
        return None;
    }
    let shared_steps = usize::from(all_unwrap);
    let inner = if all_unwrap { value.content()? } else { value };
    let mut base = subject.code.to_owned();
    if all_unwrap && !subject.is_unwrapped {
        base = subject.receiver() + ".unwrap()";
    }
    let paths: Vec<&[Step<'_>]> = checks
        .iter()
        .map(|check| &check.path[shared_steps..])
        .collect();

    let mut binding = String::new();
    let is_variable = syn::parse_str::<syn::Ident>(&base).is_ok();
    let takes_tuple_apart = inner.is_tuple() && paths.iter().all(|path| !path.is_empty());
    let mut part_names = Vec::new();
    if takes_tuple_apart && !is_variable {
        part_names = names_of_parts(inner, &paths);
        binding = format!("let ({}) = {base};\n", part_names.join(", "));
    } else if checks.len() > 1 && !is_variable {
        let name = variable_name(inner);
        binding = format!("let {name} = {base};\n");
        base = name;
    }

    let mut assertions = Vec::new();
    let mut parts = Vec::new();
    for (check, path) in checks.iter().zip(paths) {
        let actual = match path {
            [Step::Position(index), rest @ ..] if !part_names.is_empty() => {
                access(writer, &part_names[*index], rest)
            }
            _ => access(writer, &base, path),
        };
        assertions.push(assertion(writer, &actual, check)?);
        parts.push(actual);
    }
    Some(Statements {
        binding,
        assertions,
        parts,
    })
}

/// A name for each part of a tuple that some path leads into, and `_` for the others.
fn names_of_parts(tuple: &Value, paths: &[&[Step<'_>]]) -> Vec<String> {
    let mut names = Vec::new();
    for (index, part) in tuple.parts.iter().enumerate() {
        let is_used = paths.iter().any(|path| path[0] == Step::Position(index));
        let name = variable_name(&part.value);
        if !is_used {
            names.push("_".to_owned());
        } else if names.contains(&name) {
            names.push(format!("{name}_{index}"));
        } else {
            names.push(name);
        }
    }
    names
}

fn variable_name(value: &Value) -> String {
    let name = match value.type_name.as_str() {
        "StatusCode" => "status".to_owned(),
        "String" | "str" => "text".to_owned(),
        _ if value.is_json => "body".to_owned(),
        _ if value.brackets == Brackets::Square => "items".to_owned(),
        name if name.starts_with(char::is_uppercase) => name.to_snake_case(),
        _ => String::new(),
    };
    let is_identifier = syn::parse_str::<syn::Ident>(&name).is_ok();
    if is_identifier {
        name
    } else {
        "value".to_owned()
    }
}

/// The expression that follows a path from `base`.
fn access(writer: &ValueWriter<'_>, base: &str, path: &[Step<'_>]) -> String {
    if path.is_empty() {
        return base.to_owned();
    }
    let mut code = receiver(base);
    for step in path {
        code += &match *step {
            Step::Unwrap => ".unwrap()".to_owned(),
            Step::UnwrapErr => ".unwrap_err()".to_owned(),
            Step::Field { owner, name } if has_getter(writer, owner, name) => format!(".{name}()"),
            Step::Field { name, .. } => format!(".{name}"),
            Step::Position(index) => format!(".{index}"),
            Step::Item(index) => format!("[{index}]"),
            Step::Key(key) => format!("[{key}]"),
        };
    }
    code
}

/// Whether a field is not public, and its struct has a method of the same name.
fn has_getter(writer: &ValueWriter<'_>, owner: &str, name: &str) -> bool {
    let definition = writer.index.find_type(owner, writer.file);
    let Some(Item::Struct(structure)) = definition.map(|found| found.item) else {
        return false;
    };
    let is_public = structure.fields.iter().any(|field| {
        let has_name = field.ident.as_ref().is_some_and(|ident| ident == name);
        has_name && matches!(field.vis, Visibility::Public(_))
    });
    let has_method = writer.index.functions.iter().any(|function| {
        function.name() == name
            && function.signature.inputs.len() == 1
            && function.owner().as_deref() == Some(owner)
    });
    has_method && !is_public
}

fn assertion(writer: &ValueWriter<'_>, actual: &str, check: &Check<'_>) -> Option<String> {
    let part = check.part;
    let receiver = receiver(actual);
    let is_empty_list = part.brackets == Brackets::Square && part.parts.is_empty();
    let asserted = match check.aspect {
        Aspect::Variant if part.is_in_prelude() => {
            format!("{receiver}.is_{}()", part.name.to_lowercase())
        }
        Aspect::Variant => format!("matches!({actual}, {})", writer.variant_pattern(part)?),
        Aspect::Length if part.is_json => {
            let length = part.parts.len();
            return Some(format!(
                "assert_eq!({receiver}.as_array().unwrap().len(), {length});"
            ));
        }
        _ if is_empty_list && !part.is_json => format!("{receiver}.is_empty()"),
        Aspect::Length => {
            return Some(format!(
                "assert_eq!({receiver}.len(), {});",
                part.parts.len()
            ));
        }
        Aspect::Whole if part.text == "true" => actual.to_owned(),
        Aspect::Whole if part.text == "false" && actual.starts_with('*') => format!("!{actual}"),
        Aspect::Whole if part.text == "false" => format!("!{receiver}"),
        Aspect::Whole if part.is_json && part.name == "Null" => format!("{receiver}.is_null()"),
        Aspect::Whole if writer.manner != Manner::Pattern => {
            return comparison(writer, actual, check);
        }
        Aspect::Whole if part.text == "None" => format!("{receiver}.is_none()"),
        Aspect::Whole if part.text == "Ok(())" => format!("{receiver}.is_ok()"),
        Aspect::Whole
            if part.is_in_prelude() && writer.source(part) == writer.variant_pattern(part) =>
        {
            format!("{receiver}.is_{}()", part.name.to_lowercase())
        }
        Aspect::Whole => format!("matches!({actual}, {})", writer.source(part)?),
    };
    Some(format!("assert!({asserted});"))
}

fn comparison(writer: &ValueWriter<'_>, actual: &str, check: &Check<'_>) -> Option<String> {
    if let Some(expected) = writer.operand(check.part) {
        return Some(format!("assert_eq!({actual}, {expected});"));
    }
    // A date, an address or an id has no literal, and most such types display what `Debug` prints.
    let is_opaque_part = check.part.brackets == Brackets::None && !check.path.is_empty();
    let expected = string_literal(&check.part.text);
    is_opaque_part.then(|| format!("assert_eq!({}.to_string(), {expected});", receiver(actual)))
}
