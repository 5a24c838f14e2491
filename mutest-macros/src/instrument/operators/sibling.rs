//! `sibling` replaces a variable, a constant, a field or a method by the most similar other one of
//! the same type.
//!
//! ```text
//! order.billing_country  →  order.shipping_country
//! MAX_RETRIES            →  MAX_REDIRECTS
//! ```

use super::edit::{rename_last, rename_method};
use super::{Context, Role};
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax::{is_fixed_place, text, Precedence};
use crate::instrument::types::Variable;
use mutest_protocol::declarations::{Constant, Signature, Type};
use mutest_protocol::question::Question;
use quote::quote;
use std::cmp::Reverse;
use syn::{Expr, ExprField, ExprMethodCall, Path};

const NAME: &str = "sibling";

/// A sibling is looked for among this many of the latest variables.
const NEAREST_VARIABLES: usize = 32;

/// Two names are no more alike for sharing one of these words.
const FILLER_WORDS: &[&str] = &["is", "has", "get", "to", "as", "of", "in"];

const CONVERSION_PREFIXES: &[&str] = &["as_", "to_", "into_"];

/// The methods of these types borrow their receiver, unless their name begins with `into`.
const COLLECTIONS: &[&str] = &["Vec", "HashMap", "HashSet", "BTreeMap", "BTreeSet"];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    if matches!(context.place.role, Role::Assigned | Role::Callee) {
        return Vec::new();
    }
    // A closure would capture the sibling too, and so be larger even with no mutant switched on.
    if context.in_closure && context.function_text.contains("size_of_val") {
        return Vec::new();
    }
    let change = match expr {
        Expr::Path(name) => {
            other_variable(&name.path, context).or_else(|| other_constant(&name.path, context))
        }
        Expr::Field(access) => other_field(access, context),
        Expr::MethodCall(call) => other_method(call, context),
        _ => None,
    };
    Vec::from_iter(change.map(|change| change.dropping(expr)))
}

fn other_variable(path: &Path, context: &Context<'_>) -> Option<Change> {
    let types = context.types;
    let own = types.variable(path)?;
    if own.name == "self" || !can_use_another(&own.ty, context) {
        return None;
    }
    // What a loop changes as it goes decides when it ends.
    if own.is_mutable && (context.may_hang || !types.is_copy(&own.ty)) {
        return None;
    }
    let first = types.variables.len().saturating_sub(NEAREST_VARIABLES);
    let sibling = types.variables[first..]
        .iter()
        .filter(|other| can_stand_for(other, own, context))
        .max_by_key(|other| similarity(own, other))?;
    let change = Change::replace_with_text(NAME, path, &sibling.name).wide(Width::Value);
    Some(change.asking(Question::Sibling(sibling.name.clone())))
}

fn can_stand_for(other: &Variable, own: &Variable, context: &Context<'_>) -> bool {
    if other.ty != own.ty || other.name == own.name {
        return false;
    }
    if other.name == "self" || other.name.starts_with('_') || other.is_unavailable {
        return false;
    }
    // A slice and the text that it was cut from agree on most things that are asked of them.
    let are_parameters = own.is_parameter && other.is_parameter;
    let may_be_slice = own.ty.name == "&" && own.ty.is_text() && !are_parameters;
    if may_be_slice && shared_words(&own.name, &other.name) == 0 {
        return false;
    }
    !is_other_operand(&other.name, context) && !context.types.is_shadowed(other)
}

/// A score for how easily two variables are mixed up.
fn similarity(own: &Variable, other: &Variable) -> usize {
    let mut score = 2 * shared_words(&own.name, &other.name);
    if own.sources.contains(&other.name) || other.sources.contains(&own.name) {
        score += 2;
    }
    if own.sources.first() == Some(&other.name) {
        score += 1;
    }
    if own.is_parameter && other.is_parameter {
        score += 1;
    }
    score
}

fn other_constant(path: &Path, context: &Context<'_>) -> Option<Change> {
    let own = context.types.constant(path)?;
    if !own.written.is_known() {
        return None;
    }
    let is_candidate = |other: &&Constant| {
        let is_alike = other.home == own.home && other.written == own.written;
        let differs = other.name != own.name && other.value != own.value;
        is_alike && differs && !is_other_operand(&other.name, context)
    };
    let candidates = context.types.declared.constants.iter().filter(is_candidate);
    let sibling = candidates.max_by_key(|other| shared_words(&own.name, &other.name))?;
    let change = rename_last(NAME, path, &sibling.name)?.wide(Width::Value);
    Some(change.asking(Question::Sibling(sibling.name.clone())))
}

fn other_field(access: &ExprField, context: &Context<'_>) -> Option<Change> {
    let ExprField {
        base, dot_token, ..
    } = access;
    let name = text(&access.member);
    let base_type = context.types.of(base);
    let fields = &context.types.struct_with_field(&base_type, &name)?.fields;
    let own_index = fields.iter().position(|field| field.name == name)?;
    let own_type = &fields[own_index].ty;
    // A borrow of a temporary's field keeps the temporary alive, but not from inside a switch.
    let borrows_temporary = !context.place.is_value && !is_fixed_place(base);
    if borrows_temporary || !can_use_another(own_type, context) {
        return None;
    }
    let with_base = |field: &str| format!("{}.{field}", text(base));
    let candidates = fields.iter().enumerate().filter(|(index, other)| {
        *index != own_index
            && other.ty == *own_type
            && !is_other_operand(&with_base(&other.name), context)
    });
    // Of fields whose names are equally similar, the one that is declared nearest wins.
    let (_, sibling) = candidates.max_by_key(|(index, other)| {
        let distance = index.abs_diff(own_index);
        (shared_words(&name, &other.name), Reverse(distance))
    })?;
    let shown = if is_fixed_place(base) {
        with_base(&sibling.name)
    } else {
        sibling.name.clone()
    };
    let change = Change::replace_with_text(NAME, &access.member, &sibling.name)
        .preceded_by(quote!(#base #dot_token))
        .wide(Width::Value);
    Some(change.asking(Question::Sibling(shown)))
}

fn other_method(call: &ExprMethodCall, context: &Context<'_>) -> Option<Change> {
    let own = context.types.method(call)?;
    let is_query = own.receiver.as_ref()?.name == "&" && own.returned.name != "()";
    let is_known = own.returned.is_known() && own.parameters.iter().all(Type::is_known);
    if !is_query || !is_known {
        return None;
    }
    let is_candidate = |other: &&Signature| {
        have_same_types(own, other)
            && other.name != context.function_name
            && ask_different_things(&own.name, &other.name)
    };
    let candidates = context.types.declared.functions.iter().filter(is_candidate);
    let sibling = candidates.max_by_key(|other| shared_words(&own.name, &other.name))?;
    let change = rename_method(NAME, call, &sibling.name);
    Some(change.asking(Question::Sibling(format!("{}()", sibling.name))))
}

fn have_same_types(one: &Signature, other: &Signature) -> bool {
    one.owner == other.owner
        && one.receiver == other.receiver
        && one.parameters == other.parameters
        && one.returned == other.returned
}

/// A conversion, or a method whose name only adds to another's, gives the same in another form.
fn ask_different_things(one: &str, other: &str) -> bool {
    let converts = |name: &str| {
        CONVERSION_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
    };
    let extends = |long: &str, short: &str| short.split('_').all(|word| has_word(long, word));
    !converts(one) && !converts(other) && !extends(one, other) && !extends(other, one)
}

/// Names that share a word, such as `net_price` and `gross_price`, are the ones that get mixed up.
pub fn shared_words(one: &str, other: &str) -> usize {
    let is_shared = |word: &&str| !FILLER_WORDS.contains(word) && has_word(other, word);
    one.split('_').filter(is_shared).count()
}

fn has_word(name: &str, wanted: &str) -> bool {
    name.split('_').any(|word| word == wanted)
}

/// Whether another value of this type can be used here, without being moved away from the code
/// that follows.
pub fn can_use_another(ty: &Type, context: &Context<'_>) -> bool {
    let place = context.place;
    let may_be_moved = match &place.role {
        Role::Receiver(method) => {
            let has_borrowing_methods = ty.is_text() || ty.is_one_of(COLLECTIONS);
            method.starts_with("into") || !has_borrowing_methods
        }
        _ => place.is_value || place.precedence == Precedence::Assignment,
    };
    let is_only_borrowed = !may_be_moved && !context.in_closure && ty.name != "&mut";
    ty.is_known() && (is_only_borrowed || context.types.is_copy(ty))
}

/// `swap` and the classic operators ask already about the other operands of the same operation.
pub fn is_other_operand(code: &str, context: &Context<'_>) -> bool {
    let mut operands = context.place.other_operands.iter();
    operands.any(|operand| operand == code)
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::{edits, Example};
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_variable_becomes_the_one_with_the_most_similar_name() {
        let source = "fn f(net_price: u8, max_price: u8, count: u8) -> u8 { net_price }";
        assert_eq!(edits(NAME, source), ["net_price => max_price"]);
    }

    #[test]
    fn a_field_a_constant_or_a_method_becomes_another_of_its_type() {
        let source = "struct P { x: u8, on: bool, y: u8 } fn f(p: P) -> u8 { p.x }";
        assert_eq!(edits(NAME, source), ["p.x => p.y"]);

        let source = "const LOW: u8 = 1; const HIGH: u8 = 9; fn f() -> u8 { LOW }";
        let mut example = Example::new(source).only(NAME);
        for constant in &mut example.plan.declarations.constants {
            constant.home = "example.rs ".to_owned();
        }
        let mutants = example.expand().mutants;
        assert_eq!(mutants.len(), 1);
        assert_eq!(mutants[0].description, "LOW => HIGH");

        let source = "impl P { fn x(&self) -> u8 {} fn y(&self) -> u8 {} } fn f(p: P) { p.x(); }";
        assert_eq!(edits(NAME, source), ["p.x() => p.y()"]);
    }

    #[test]
    fn other_operands_other_types_and_values_that_move_are_left_alone() {
        let source = "fn f(a: u8, b: u8, c: u16) -> u8 { a + b }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f(a: String, b: String) -> String { a }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
