//! `default` leaves a field of a struct literal, or an element of a key, at its default value.
//!
//! ```text
//! Order { total: sum }    →  Order { total: Default::default() }
//! Order { id, ..old }     →  Order { id, total: Default::default(), ..old }
//! seen.insert((a, b))     →  seen.insert((u32::default(), b))
//! ```

use super::{Context, Role};
use crate::instrument::change::{kept, new, Change};
use crate::instrument::syntax::{leaves_type_open, looks_constant, text};
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use quote::quote;
use syn::{Expr, ExprStruct};

const NAME: &str = "default";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let mut changes = Vec::from_iter(reset_value(expr, context));
    if let Expr::Struct(literal) = expr {
        changes.extend(reset_inherited_fields(literal, context));
    }
    changes
}

fn reset_value(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let types = context.types;
    let default = match context.place.role {
        Role::Field if types.has_default(&context.place.expected) => {
            "Default::default()".to_owned()
        }
        Role::KeyElement => typed_default(&types.of(expr))?,
        _ => return None,
    };
    let has_own_mutants = looks_constant(expr) || text(expr).starts_with("Some(");
    let may_be_default =
        leaves_type_open(expr) || matches!(expr, Expr::Call(call) if call.args.is_empty());
    if has_own_mutants || may_be_default {
        return None;
    }
    let change = Change::replace_with_text(NAME, expr, default);
    Some(change.dropping(expr).asking(Question::Value))
}

/// The code of a default value that names its type, for where nothing else does.
fn typed_default(ty: &Type) -> Option<String> {
    match ty.name.as_str() {
        "&" if ty.argument(0).name == "str" => Some("\"\"".to_owned()),
        "String" => Some("String::new()".to_owned()),
        name if ty.is_number() || name == "bool" => Some(format!("{name}::default()")),
        _ => None,
    }
}

/// Gives its default to each field that `..base` supplies, one at a time.
fn reset_inherited_fields(literal: &ExprStruct, context: &Context<'_>) -> Vec<Change> {
    let ExprStruct {
        path,
        fields: given,
        dot2_token: Some(dots),
        rest: Some(base),
        ..
    } = literal
    else {
        return Vec::new();
    };
    let Some(declared) = context.types.record(path) else {
        return Vec::new();
    };
    // A call without arguments probably makes the default values already.
    let base_text = text(base);
    if base_text.ends_with("()") && !base_text.ends_with(".clone()") {
        return Vec::new();
    }
    let mut changes = Vec::new();
    for field in &declared.fields {
        let is_given = given.iter().any(|value| text(&value.member) == field.name);
        if is_given || !context.types.has_default(&field.ty) {
            continue;
        }
        let rest = quote!(#dots #base);
        let reset = new(format!("{}: Default::default(), ", field.name));
        let change = Change::replace(NAME, &rest, vec![reset, kept(&rest)]);
        let new_rest = &change.edited;
        let edited = quote!(#path { #given #new_rest });
        let question = Question::Inherited(field.name.clone());
        changes.push(change.giving(edited).about(base).asking(question));
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_field_is_left_at_its_default() {
        let source = "struct Order { total: u8 } fn f() -> Order { Order { total: sum } }";
        assert_eq!(edits(NAME, source), ["sum => Default::default()"]);
    }

    #[test]
    fn a_field_from_the_base_is_left_at_its_default() {
        let source = "struct P { x: u8 } fn f() -> P { P { ..old } }";
        assert_eq!(
            edits(NAME, source),
            ["P { ..old } => P { x: Default::default(), ..old }"]
        );
    }

    #[test]
    fn an_element_of_a_key_gets_a_default_that_names_its_type() {
        let source = "fn f(a: u32, b: &str) { seen.insert((a, b)); }";
        assert_eq!(edits(NAME, source), ["a => u32::default()", r#"b => """#]);
    }

    #[test]
    fn constants_and_types_without_a_default_are_left_alone() {
        let source = "struct P { x: u8, at: Instant } fn f() -> P { P { x: 1, at: start } }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "struct P { x: u8 } fn f() -> P { P { ..P::default() } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
