//! `field`: a deleted field of a struct literal, which `..base` then supplies.

use crate::instrument::change::{new, Change};
use crate::instrument::syntax::text;
use quote::ToTokens;
use syn::ExprStruct;

pub fn changes(literal: &ExprStruct) -> Vec<Change> {
    let Some(base) = literal.rest.as_ref().map(text) else {
        return Vec::new();
    };
    let mut changes = Vec::new();
    for (index, pair) in literal.fields.pairs().enumerate() {
        let field = *pair.value();
        let value = text(&field.expr);
        let is_from_base = value
            == format!("{}.{}", base.trim_start_matches('*'), text(&field.member))
            || (value.ends_with("::default()") && base.ends_with("::default()"));
        if is_from_base || !field.attrs.is_empty() {
            continue;
        }
        let mut edited = literal.clone();
        let others = literal.fields.clone().into_pairs().enumerate();
        edited.fields = others
            .filter(|(other, _)| *other != index)
            .map(|(_, pair)| pair)
            .collect();
        let mut change = Change::replace("field", pair, vec![new("")]).dropping(&field.expr);
        change.edited = edited.into_token_stream();
        changes.push(change);
    }
    changes
}
