//! `variant`: an enum's value becomes a sibling, and `Some(x)` becomes `None`.

use super::edit::{call_arguments, last_renamed, Context};
use crate::instrument::change::{kept, new, Change, Width};
use crate::instrument::syntax::{last_name, text};
use crate::instrument::walk::Role;
use mutest_protocol::declarations::{Enum, Record};
use mutest_protocol::question::Question;
use quote::{quote, ToTokens};
use std::collections::HashSet;
use syn::{Expr, Path};

const NAME: &str = "variant";
/// A sibling is looked for among this many.
const NEAREST: usize = 24;

pub fn changes(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let (path, payload) = match expr {
        Expr::Path(path) if context.place.role != Role::Callee => (&path.path, quote!()),
        Expr::Call(call) => match &*call.func {
            Expr::Path(path) => (&path.path, call_arguments(call)),
            _ => return None,
        },
        Expr::Struct(value) => {
            let mut fields = quote!();
            value
                .brace_token
                .surround(&mut fields, |inner| value.fields.to_tokens(inner));
            (&value.path, fields)
        }
        _ => return None,
    };
    if path.is_ident("Some") && !payload.is_empty() {
        // Elsewhere `None` might leave its type open.
        let change = Change::replace(NAME, expr, vec![new("None")]).dropping(expr);
        return (context.place.expected.name == "Option")
            .then(|| change.asking(Question::Presence));
    }
    let (of, index) = context.types.variant(path)?;
    let own = &of.variants[index];
    let siblings = siblings(of, index, context.names);
    let is_alike =
        |other: &&Record| other.fields == own.fields && (!of.is_partial || payload.is_empty());
    let change = match siblings.iter().copied().find(is_alike) {
        // As a function, each variant has a type of its own.
        Some(sibling) if payload.is_empty() && !own.fields.is_empty() => {
            last_renamed(NAME, path, payload, &sibling.name)?.wide(Width::Chain)
        }
        Some(sibling) if payload.is_empty() => {
            last_renamed(NAME, path, payload, &sibling.name)?.wide(Width::Value)
        }
        Some(sibling) => last_renamed(NAME, path, payload, &sibling.name)?,
        None if payload.is_empty() => return None,
        None => {
            let sibling = siblings.iter().find(|other| other.fields.is_empty())?;
            Change::replace(NAME, expr, beside(path, &sibling.name)).dropping(expr)
        }
    };
    Some(change.asking(if context.in_error {
        Question::Error
    } else {
        Question::Variant
    }))
}

/// The variants after this one, and then those before it. Those that the function names come first, since the others
/// may be all the same to it.
fn siblings<'a>(of: &'a Enum, index: usize, named: &HashSet<String>) -> Vec<&'a Record> {
    let mut all: Vec<&Record> = of.variants[index + 1..]
        .iter()
        .chain(&of.variants[..index])
        .take(NEAREST)
        .collect();
    all.sort_by_key(|other| !named.contains(&other.name));
    all
}

/// A path like this one, to another variant.
pub fn beside(path: &Path, name: &str) -> Vec<crate::instrument::change::Piece> {
    let whole = text(path);
    match whole.strip_suffix(&last_name(path)) {
        Some(front) => vec![new(format!("{front}{name}"))],
        None => vec![kept(path)],
    }
}
