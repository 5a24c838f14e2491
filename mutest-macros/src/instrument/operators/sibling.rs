//! `sibling`: a variable, a field, a constant or a method gives way to the likest other of its type.

use super::edit::{last_renamed, renamed, Context};
use crate::instrument::change::{new, Change, Width};
use crate::instrument::syntax::{self, text};
use crate::instrument::types::{field_type, Variable};
use crate::instrument::walk::Role;
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use quote::quote;
use syn::{Expr, ExprField, ExprMethodCall, Path};

const NAME: &str = "sibling";
/// A sibling is looked for among this many of the latest variables.
const NEAREST: usize = 32;

pub fn changes(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let (change, name) = match expr {
        // A closure would capture the sibling too, and be the larger for it with no mutant on.
        _ if context.in_closure && context.text.contains("size_of_val") => None,
        _ if context.place.role == Role::Assigned || context.place.role == Role::Callee => None,
        Expr::Path(path) => variable(&path.path, context).or_else(|| constant(&path.path, context)),
        Expr::Field(access) => field(access, context),
        Expr::MethodCall(call) => method(call, context),
        _ => None,
    }?;
    Some(change.dropping(expr).asking(Question::Sibling(name)))
}

/// Names that share a word, such as `billing_country` and `shipping_country`, are the ones that get mixed up.
fn shared_words(one: &str, other: &str) -> usize {
    let is_telling = |word: &&str| !["is", "has", "get", "to", "as", "of", "in"].contains(word);
    one.split('_')
        .filter(is_telling)
        .filter(|word| other.split('_').any(|its| its == *word))
        .count()
}

/// Whether another value of this type can be used here without taking it from the code that follows.
fn is_spare(of: &Type, context: &Context<'_>) -> bool {
    let may_be_used_up = match &context.place.role {
        Role::Receiver(method) => {
            method.starts_with("into")
                || !(of.is_text()
                    || of.is_one_of(&["Vec", "HashMap", "HashSet", "BTreeMap", "BTreeSet"]))
        }
        _ => context.place.is_value || context.place.precedence == 0,
    };
    let is_lent = !may_be_used_up && !context.in_closure && of.name != "&mut";
    of.is_known() && (context.types.is_copy(of) || is_lent)
}

/// It stands beside this one in the same operation, where `swap` and the classic families ask about it.
fn is_fellow(code: &str, context: &Context<'_>) -> bool {
    context.place.fellows.iter().any(|fellow| fellow == code)
}

fn variable(path: &Path, context: &Context<'_>) -> Option<(Change, String)> {
    let types = context.types;
    let own = types
        .variable(path)
        .filter(|own| own.name != "self" && is_spare(&own.written, context))?;
    // What a loop changes as it goes decides when it ends.
    if own.is_mutable && (context.may_hang || !types.is_copy(&own.written)) {
        return None;
    }
    let is_candidate = |other: &&Variable| {
        let is_visible = || {
            types
                .named(&other.name)
                .is_some_and(|latest| std::ptr::eq(latest, *other))
        };
        let is_other =
            other.name != own.name && other.name != "self" && !other.name.starts_with('_');
        // A slice and the text that it was cut from agree on most things that are asked of them.
        let is_cut = own.written.name == "&" && !(own.is_parameter && other.is_parameter);
        let is_other = is_other
            && (!is_cut || shared_words(&own.name, &other.name) > 0 || !own.written.is_text());
        other.written == own.written
            && is_other
            && !other.is_gone
            && !is_fellow(&other.name, context)
            && is_visible()
    };
    let likeness = |other: &&Variable| {
        let is_related = own.sources.contains(&other.name) || other.sources.contains(&own.name);
        let is_source = own.sources.first() == Some(&other.name);
        let are_parameters = own.is_parameter && other.is_parameter;
        2 * shared_words(&own.name, &other.name)
            + 2 * usize::from(is_related)
            + usize::from(is_source)
            + usize::from(are_parameters)
    };
    let first = types.variables.len().saturating_sub(NEAREST);
    let other = types.variables[first..]
        .iter()
        .filter(is_candidate)
        .max_by_key(likeness)?;
    Some((
        Change::replace(NAME, path, vec![new(&other.name)]).wide(Width::Value),
        other.name.clone(),
    ))
}

fn constant(path: &Path, context: &Context<'_>) -> Option<(Change, String)> {
    let own = context
        .types
        .constant(path)
        .filter(|own| own.written.is_known())?;
    let others = context
        .types
        .declared
        .constants
        .iter()
        .filter(|other| other.name != own.name && !is_fellow(&other.name, context));
    let others = others.filter(|other| {
        (&other.home, &other.written) == (&own.home, &own.written) && other.value != own.value
    });
    let other = others.max_by_key(|other| shared_words(&own.name, &other.name))?;
    Some((
        last_renamed(NAME, path, quote!(), &other.name)?.wide(Width::Value),
        other.name.clone(),
    ))
}

fn field(access: &ExprField, context: &Context<'_>) -> Option<(Change, String)> {
    let (base, dot, name) = (&access.base, &access.dot_token, text(&access.member));
    let holder = context.types.holder(&context.types.of(base), &name)?;
    let own = Some(field_type(Some(holder), &name)).filter(|own| is_spare(own, context))?;
    // A borrow of a temporary's field keeps the temporary alive, which it would not do from inside a switch.
    if !context.place.is_value && !syntax::is_fixed_place(base) {
        return None;
    }
    let at = holder.fields.iter().position(|field| field.name == name)?;
    let written = |other: &str| format!("{}.{other}", text(base));
    let others = holder.fields.iter().enumerate();
    let others = others.filter(|(index, other)| {
        *index != at && other.ty == own && !is_fellow(&written(&other.name), context)
    });
    let (_, other) = others.max_by_key(|(index, other)| {
        (
            shared_words(&name, &other.name),
            std::cmp::Reverse(index.abs_diff(at)),
        )
    })?;
    let other = &other.name;
    let change = Change::within(NAME, (quote!(#base #dot), &access.member, quote!()), other)
        .wide(Width::Value);
    Some((
        change,
        if syntax::is_fixed_place(base) {
            written(other)
        } else {
            other.clone()
        },
    ))
}

/// Conversions, and a method whose name only adds to another's, give the same thing in another form.
fn are_distinct(one: &str, other: &str) -> bool {
    let converts = |name: &str| {
        ["as_", "to_", "into_"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let extends = |long: &str, short: &str| {
        short
            .split('_')
            .all(|word| long.split('_').any(|its| its == word))
    };
    !converts(one) && !converts(other) && !extends(one, other) && !extends(other, one)
}

fn method(call: &ExprMethodCall, context: &Context<'_>) -> Option<(Change, String)> {
    let own = context
        .types
        .method(call)
        .filter(|own| own.returned.is_known() && own.returned.name != "()")?;
    own.receiver
        .as_ref()
        .filter(|receiver| receiver.name == "&" && own.parameters.iter().all(Type::is_known))?;
    let others = context.types.declared.functions.iter().filter(|other| {
        let is_alike = (
            &other.owner,
            &other.receiver,
            &other.parameters,
            &other.returned,
        ) == (&own.owner, &own.receiver, &own.parameters, &own.returned);
        is_alike && other.name != context.function && are_distinct(&own.name, &other.name)
    });
    let other = others.max_by_key(|other| shared_words(&own.name, &other.name))?;
    Some((
        renamed(NAME, call, &other.name),
        format!("{}()", other.name),
    ))
}
