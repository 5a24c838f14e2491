//! `field` deletes a field from a struct literal, so that `..base` supplies it.
//!
//! ```text
//! Config { retries: 3, ..base }  →  Config { ..base }
//! ```

use super::Context;
use crate::instrument::change::Change;
use crate::instrument::syntax::text;
use syn::{Expr, ExprStruct, FieldValue};

const NAME: &str = "field";

pub fn changes(expr: &Expr, _: &Context<'_>) -> Vec<Change> {
    let Expr::Struct(literal) = expr else {
        return Vec::new();
    };
    let Some(base) = literal.rest.as_ref().map(text) else {
        return Vec::new();
    };
    let mut changes = Vec::new();
    for (index, field_with_comma) in literal.fields.pairs().enumerate() {
        let field = *field_with_comma.value();
        if !field.attrs.is_empty() || is_same_as_in_base(field, &base) {
            continue;
        }
        let change = Change::replace_with_text(NAME, field_with_comma, "");
        changes.push(
            change
                .dropping(&field.expr)
                .giving(without_field(literal, index)),
        );
    }
    changes
}

fn is_same_as_in_base(field: &FieldValue, base: &str) -> bool {
    let value = text(&field.expr);
    let in_base = format!("{}.{}", base.trim_start_matches('*'), text(&field.member));
    let are_defaults = value.ends_with("::default()") && base.ends_with("::default()");
    value == in_base || are_defaults
}

fn without_field(literal: &ExprStruct, index: usize) -> ExprStruct {
    let mut fields: Vec<_> = literal.fields.clone().into_pairs().collect();
    fields.remove(index);
    let mut edited = literal.clone();
    edited.fields = fields.into_iter().collect();
    edited
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_field_is_left_to_the_base() {
        let source = "fn f() -> P { P { x: a, ..base } }";
        assert_eq!(edits(NAME, source), ["P { x: a, ..base } => P {  ..base }"]);
    }

    #[test]
    fn a_field_needs_a_base_that_gives_something_else() {
        let source = "fn f() { g(P { x: a }, P { x: base.x, ..base }); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
