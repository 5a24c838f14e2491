//! Replaces a field by one of a similar name and the same type, which lies in another struct.
//!
//! ```text
//! self.anchor_day  →  self.current.day
//! session.tenant   →  request.tenant
//! ```

use super::NAME;
use crate::instrument::change::{Change, Width};
use crate::instrument::operators::sibling::{can_use_another, is_other_operand, shared_words};
use crate::instrument::operators::{Context, Role};
use crate::instrument::syntax::{is_fixed_place, text};
use crate::instrument::types::Types;
use mutest_protocol::declarations::{Field, Record, Type};
use mutest_protocol::question::Question;
use syn::{Expr, ExprField};

/// A field is looked for behind this many dots.
const DEEPEST: usize = 2;

/// A field that can be named here.
struct Reachable<'a> {
    /// The code that names it, such as `self.current.day`.
    path: String,
    holder: &'a Record,
    field: &'a Field,
}

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    // A closure would capture the other field too, even with no mutant switched on.
    let is_read = !matches!(context.place.role, Role::Assigned | Role::Callee);
    match expr {
        Expr::Field(access) if is_read && !context.in_closure && is_fixed_place(expr) => {
            Vec::from_iter(similar_field(access, context))
        }
        _ => Vec::new(),
    }
}

fn similar_field(access: &ExprField, context: &Context<'_>) -> Option<Change> {
    let types = context.types;
    let name = text(&access.member);
    let holder = types.struct_of(&types.of(&access.base))?;
    let own = holder.fields.iter().find(|field| field.name == name)?;
    let is_of_tuple = name.parse::<usize>().is_ok();
    // A `usize` is mostly a position or a length, which any test tells from another.
    if is_of_tuple || own.ty.name == "usize" || !can_use_another(&own.ty, context) {
        return None;
    }
    let own_path = text(access);
    let candidates = reachable_fields(types).into_iter().filter(|other| {
        let is_alike = other.field.ty == own.ty && shared_words(&name, &other.field.name) > 0;
        is_alike
            && other.holder.name != holder.name
            && !is_other_operand(&other.path, context)
            && !may_be_equal(&own_path, &other.path, context.function_text)
    });
    let similar = candidates.max_by_key(|other| shared_words(&name, &other.field.name))?;
    let change = Change::replace_with_text(NAME, access, &similar.path)
        .wide(Width::Value)
        .dropping(access);
    Some(change.asking(Question::Sibling(similar.path)))
}

/// Whether the function compares the two or assigns one to the other, and so may know them equal.
fn may_be_equal(one: &str, other: &str, function_text: &str) -> bool {
    ["==", "!=", "="].iter().any(|sign| {
        function_text.contains(&format!("{one}{sign}{other}"))
            || function_text.contains(&format!("{other}{sign}{one}"))
    })
}

fn reachable_fields<'a>(types: &Types<'a>) -> Vec<Reachable<'a>> {
    let mut found = Vec::new();
    for variable in &types.variables {
        let is_struct = types.struct_of(&variable.ty).is_some();
        if is_struct && !variable.is_unavailable && !types.is_shadowed(variable) {
            found.extend(fields_behind(&variable.name, &variable.ty, DEEPEST, types));
        }
    }
    found
}

/// The fields of the value at `base`, and their fields, down to this depth.
fn fields_behind<'a>(base: &str, ty: &Type, depth: usize, types: &Types<'a>) -> Vec<Reachable<'a>> {
    let mut found = Vec::new();
    let Some(holder) = types.struct_of(ty) else {
        return found;
    };
    for field in &holder.fields {
        let path = format!("{base}.{}", field.name);
        if depth > 1 {
            found.extend(fields_behind(&path, &field.ty, depth - 1, types));
        }
        found.push(Reachable {
            path,
            holder,
            field,
        });
    }
    found
}
