//! `variant` replaces a value of an enum by another variant, and `Some(..)` by `None`.
//!
//! ```text
//! Status::Paid     →  Status::Refunded
//! Some(discount)   →  None
//! ```

use super::edit::{argument_list, rename_last};
use super::{Context, Role};
use crate::instrument::change::{kept, new, Change, Width};
use crate::instrument::syntax::{callee, last_name, text};
use crate::instrument::types::Variant;
use mutest_protocol::declarations::Record;
use mutest_protocol::question::Question;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, Path};

const NAME: &str = "variant";

/// Another variant is looked for among this many.
const NEAREST_VARIANTS: usize = 24;

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let path = match expr {
        Expr::Path(name) if context.place.role != Role::Callee => Some(&name.path),
        Expr::Call(call) => callee(call),
        Expr::Struct(value) => Some(&value.path),
        _ => None,
    };
    let change = match path {
        Some(path) if path.is_ident("Some") => some_to_none(expr, context),
        Some(path) => other_variant(expr, path, context),
        None => None,
    };
    Vec::from_iter(change)
}

fn some_to_none(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    // Where no type is written, `None` might leave its type open.
    if matches!(expr, Expr::Path(_)) || context.place.expected.name != "Option" {
        return None;
    }
    let change = Change::replace_with_text(NAME, expr, "None");
    Some(change.dropping(expr).asking(Question::Presence))
}

fn other_variant(expr: &Expr, path: &Path, context: &Context<'_>) -> Option<Change> {
    let own = context.types.variant(path)?;
    let others = other_variants(own, context);
    let same_fields = others
        .iter()
        .find(|other| other.fields == own.record().fields);
    let change = match (payload(expr), same_fields) {
        (None, None) => return None,
        (None, Some(other)) if other.fields.is_empty() => {
            rename_last(NAME, path, &other.name)?.wide(Width::Value)
        }
        // The variant is used as a function, and each function has a type of its own.
        (None, Some(other)) => rename_last(NAME, path, &other.name)?.wide(Width::Chain),
        // The fields of another crate's variants are not known.
        (Some(payload), Some(other)) if !own.owner.is_partial => {
            rename_last(NAME, path, &other.name)?.followed_by(payload)
        }
        (Some(_), _) => {
            let other = others.iter().find(|other| other.fields.is_empty())?;
            let piece = match path_beside(path, &other.name) {
                Some(other_path) => new(other_path),
                None => kept(path),
            };
            Change::replace(NAME, expr, vec![piece]).dropping(expr)
        }
    };
    let question = if context.in_error {
        Question::Error
    } else {
        Question::Variant
    };
    Some(change.asking(question))
}

/// The fields that follow the variant's path, in their parentheses or braces.
fn payload(expr: &Expr) -> Option<TokenStream> {
    match expr {
        Expr::Call(call) => Some(argument_list(&call.paren_token, &call.args)),
        Expr::Struct(value) => {
            let mut tokens = TokenStream::new();
            value
                .brace_token
                .surround(&mut tokens, |inner| value.fields.to_tokens(inner));
            Some(tokens)
        }
        _ => None,
    }
}

/// The variants after this one, and then those before it. The ones that the function names come
/// first, since the function may treat all the rest alike.
fn other_variants<'a>(own: Variant<'a>, context: &Context<'_>) -> Vec<&'a Record> {
    let earlier = &own.owner.variants[..own.index];
    let later = &own.owner.variants[own.index + 1..];
    let mut others: Vec<&Record> = later.iter().chain(earlier).take(NEAREST_VARIANTS).collect();
    others.sort_by_key(|other| !context.path_names.contains(&other.name));
    others
}

/// The text of a path like this one, to another variant. A path that ends in generic arguments
/// gives `None`.
pub fn path_beside(path: &Path, variant: &str) -> Option<String> {
    let whole = text(path);
    let front = whole.strip_suffix(&last_name(path))?;
    Some(format!("{front}{variant}"))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_variant_becomes_the_next_with_the_same_fields() {
        let source = "enum E { A(u8), B, C(u8) } fn f() -> E { E::A(n) }";
        assert_eq!(edits(NAME, source), ["E::A(n) => E::C(n)"]);
    }

    #[test]
    fn a_variant_with_fields_like_no_other_becomes_one_without() {
        let source = "enum E { A(u8), B } fn f() -> E { E::A(n) }";
        assert_eq!(edits(NAME, source), ["E::A(n) => E::B"]);
    }

    #[test]
    fn some_becomes_none_where_the_type_is_written() {
        let source = "fn f() -> Option<u8> { g(Some(a)); Some(b) }";
        assert_eq!(edits(NAME, source), ["Some(b) => None"]);
    }

    #[test]
    fn a_variant_that_nothing_can_replace_is_left_alone() {
        let source = "enum E { A(u8), B } fn f() { g(E::B, Unknown::A); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
