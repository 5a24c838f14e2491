//! `default`: a field of a struct literal, or an element of a tuple, is left at its default.

use super::edit::Context;
use crate::instrument::change::{kept, new, Change};
use crate::instrument::syntax::{self, text};
use crate::instrument::walk::Role;
use mutest_protocol::declarations::{Field, Type};
use mutest_protocol::question::Question;
use quote::quote;
use syn::{Expr, ExprStruct};

const NAME: &str = "default";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let (place, code) = (context.place, || text(expr));
    // Constants and `Some(..)` have their own mutants, and a call without arguments may be the default.
    let has_own = || {
        syntax::looks_constant(expr)
            || code().starts_with("Some(")
            || syntax::leaves_type_open(expr)
            || matches!(expr, Expr::Call(call) if call.args.is_empty())
    };
    let value = match place.role {
        Role::Field => context
            .types
            .has_default(&place.expected)
            .then(|| "Default::default()".to_owned()),
        Role::Key => typed(&context.types.of(expr)),
        _ => None,
    };
    let own = value
        .filter(|_| !has_own())
        .map(|value| Change::replace(NAME, expr, vec![new(value)]).dropping(expr));
    let inherited = match expr {
        Expr::Struct(literal) => inherited(literal, context),
        _ => Vec::new(),
    };
    own.map(|change| change.asking(Question::Value))
        .into_iter()
        .chain(inherited)
        .collect()
}

/// The default of a type, for where nothing else says which type is meant.
fn typed(of: &Type) -> Option<String> {
    match of.name.as_str() {
        "&" if of.argument(0).name == "str" => Some("\"\"".to_owned()),
        "String" => Some("String::new()".to_owned()),
        name => (of.is_number() || name == "bool").then(|| format!("{name}::default()")),
    }
}

/// The fields that `..base` supplies are lost.
fn inherited(literal: &ExprStruct, context: &Context<'_>) -> Vec<Change> {
    let (Some(dots), Some(base)) = (&literal.dot2_token, &literal.rest) else {
        return Vec::new();
    };
    let fields = context
        .types
        .record(&literal.path)
        .filter(|_| !text(base).ends_with("()") || text(base).ends_with(".clone()"));
    let is_given = |name: &str| {
        literal
            .fields
            .iter()
            .any(|field| text(&field.member) == name)
    };
    let fields = fields.into_iter().flat_map(|record| &record.fields);
    let lost = |lost: &Field| {
        let name = &lost.name;
        let mut change = Change::replace(
            NAME,
            quote!(#dots #base),
            vec![
                new(format!("{name}: Default::default(), ")),
                kept(quote!(#dots #base)),
            ],
        );
        let (path, given, rest) = (&literal.path, &literal.fields, &change.edited);
        change.edited = quote!(#path { #given #rest });
        change
            .about(base, quote!())
            .asking(Question::Inherited(name.clone()))
    };
    fields
        .filter(|field| !is_given(&field.name) && context.types.has_default(&field.ty))
        .map(lost)
        .collect()
}
