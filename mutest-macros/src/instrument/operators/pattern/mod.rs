//! `pattern` makes a pattern match fewer values, or more.
//!
//! ```text
//! Paid | Shipped =>      →  Shipped =>,  Paid =>        (an alternative is dropped)
//! (Admin, true) =>       →  (_, true) =>,  (Admin, _) =>  (a part is widened)
//! Role::Admin =>         →  Role::Admin | Role::Guest =>  (an unnamed variant is added)
//! ```
//!
//! It also deletes an arm before `other =>`, and treats `role == Role::Admin` as a pattern.

mod arms;
mod coverage;
mod parts;
mod unnamed;

pub use arms::Arms;

use super::edit::template;
use super::{arm, Context};
use crate::instrument::change::{kept, new, Change};
use crate::instrument::syntax::text;
use crate::instrument::types::bound_names;
use mutest_protocol::question::Question;
use syn::{Arm, BinOp, Expr, ExprBinary, Pat};
use unnamed::unnamed_variants;

const NAME: &str = "pattern";

/// A `match` with more arms than this is a table of data, and each mutant of one of its patterns
/// would be a copy of them all.
const MOST_ARMS: usize = 48;

const PANICS: &[&str] = &["unreachable!", "panic!", "todo!", "unimplemented!"];

/// Adds each unnamed variant to a comparison such as `role == Role::Admin`.
pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let Expr::Binary(ExprBinary {
        left, op, right, ..
    }) = expr
    else {
        return Vec::new();
    };
    let test = match op {
        BinOp::Eq(_) => "matches!(#0, #1 | #2)",
        BinOp::Ne(_) => "!matches!(#0, #1 | #2)",
        _ => return Vec::new(),
    };
    let Expr::Path(compared) = &**right else {
        return Vec::new();
    };
    let Some(variant) = context.types.variant(&compared.path) else {
        return Vec::new();
    };
    let is_named = |name: &str| {
        let is_compared_by = |sign: &str| {
            let comparison = format!("{sign}{}::{name}", variant.owner.name);
            context.function_text.contains(&comparison)
        };
        name == variant.record().name || is_compared_by("==") || is_compared_by("!=")
    };
    let mut changes = Vec::new();
    for unnamed in unnamed_variants(variant.owner, &compared.path, &is_named) {
        let pieces = template(test, &[kept(left), kept(compared), new(unnamed.pattern)]);
        let change = Change::replace(NAME, expr, pieces).about(left);
        changes.push(change.asking(Question::Unnamed(unnamed.path)));
    }
    changes
}

/// Deletes an arm of a `match` that ends in `other =>`. The `arm` operator needs a `_ =>`.
pub fn arm_deletion(arms: &[Arm], index: usize) -> Option<Change> {
    let (last, earlier) = arms.split_last()?;
    let deleted = earlier.get(index)?;
    let is_lone_name = matches!(&last.pat, Pat::Ident(name) if name.subpat.is_none());
    if !is_lone_name || last.guard.is_some() || bound_names(&last.pat).is_empty() {
        return None;
    }
    let fallback = text(&last.body);
    if panics(&fallback) {
        return None;
    }
    let mut change = arm::deletion(deleted, &fallback)?;
    change.operator = NAME;
    Some(change.about(&deleted.pat).asking(Question::Alternative))
}

/// Whether the text of an arm's body shows that the arm is not meant to be taken.
fn panics(body: &str) -> bool {
    let body = body.trim_start_matches('{');
    PANICS.iter().any(|call| body.starts_with(call))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_comparison_with_a_variant_accepts_each_unnamed_one() {
        let source = "enum E { A, B, C } fn f() -> bool { e != E::A }";
        let expected = [
            "e != E::A => !matches!(e, E::A | E::B)",
            "e != E::A => !matches!(e, E::A | E::C)",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn an_arm_before_a_catch_all_is_deleted() {
        let source = "fn f() -> u8 { match n { 0 => a, other => other } }";
        assert_eq!(edits(NAME, source), ["0 => a, => "]);
    }

    #[test]
    fn a_lone_other_variant_and_a_catch_all_that_panics_are_left_alone() {
        let source = "enum E { A, B } fn f() -> bool { e == E::A }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f() -> u8 { match n { 0 => a, other => panic!() } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
