//! Replaces what should be added to, adds to what should be replaced, and loses a field of a
//! record that is moved.
//!
//! ```text
//! self.keys = fresh;               →  self.keys.extend(fresh);
//! self.log.extend(lines);          →  self.log = lines.into_iter().collect();
//! total = total.saturating_add(n)  →  total = n
//! live.insert(id, session);        →  live.insert(id, Session { started_at: now, ..session });
//! ```

use super::writes::{assigned_state, lasting_state, reads};
use super::NAME;
use crate::instrument::change::{kept, Change};
use crate::instrument::operators::edit::{receiver, template};
use crate::instrument::operators::{Context, Role};
use crate::instrument::syntax::{calls_one_of, leaves_type_open, mentions, text};
use crate::instrument::types::Types;
use mutest_protocol::declarations::{Field, Type};
use mutest_protocol::question::Question;
use quote::ToTokens;
use syn::{BinOp, Expr, ExprAssign, ExprMethodCall};

const COLLECTIONS: &[&str] = &[
    "BTreeMap", "BTreeSet", "HashMap", "HashSet", "IndexMap", "Vec", "VecDeque",
];

/// These methods take a record out of where it is stored.
const TAKING_METHODS: &[&str] = &["pop", "pop_back", "pop_front", "remove", "take"];

/// The usual names of a variable that holds the present time.
const CLOCKS: &[&str] = &["now", "today"];

/// The usual endings of the name of a field that holds a time.
const TIME_ENDINGS: &[&str] = &["_at", "_on", "since", "created", "issued", "started"];

/// A larger record has too many fields to ask about each.
const MOST_FIELDS: usize = 6;

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let types = context.types;
    match expr {
        Expr::Assign(assign) => {
            Vec::from_iter(merge(assign, types).or_else(|| forget_sum(assign, context)))
        }
        Expr::MethodCall(call) if calls_one_of(call, &["extend", "extend_from_slice"]) => {
            Vec::from_iter(overwrite(call, context))
        }
        Expr::MethodCall(call) if calls_one_of(call, &["insert", "push", "push_back"]) => {
            reset_fields(call, types).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Adds to a collection that the code replaces.
fn merge(assign: &ExprAssign, types: &Types<'_>) -> Option<Change> {
    let state = assigned_state(&assign.left, types)?;
    let items = match &*assign.right {
        Expr::MethodCall(call) if call.method == "collect" => &call.receiver,
        // Adding nothing is the same as deleting the statement.
        empty if leaves_type_open(empty) => return None,
        items => items,
    };
    if !types.of(&assign.left).is_one_of(COLLECTIONS) || reads(items, state) {
        return None;
    }
    let pieces = template("#0.extend(#1)", &[receiver(&assign.left), kept(items)]);
    let change = Change::replace(NAME, assign, pieces).about(state);
    Some(change.asking(Question::Replacement))
}

/// Replaces a collection that the code adds to.
fn overwrite(call: &ExprMethodCall, context: &Context<'_>) -> Option<Change> {
    let collection = &*call.receiver;
    lasting_state(collection, context.types)?;
    let ty = context.types.of(collection);
    // Bytes are mostly a buffer, and any test that reads it has several parts in it.
    let is_buffer = ty.target().argument(0).name == "u8";
    if context.place.role != Role::Discarded || !ty.target().is_one_of(COLLECTIONS) || is_buffer {
        return None;
    }
    let target = if ty.name == "&mut" { "*#0" } else { "#0" };
    let items = if call.method == "extend" {
        "#1.into_iter().collect()"
    } else {
        "#1.to_vec()"
    };
    let parts = [kept(collection), receiver(call.args.first()?)];
    let change = Change::replace(NAME, call, template(&format!("{target} = {items}"), &parts));
    Some(change.about(collection).asking(Question::Accumulation))
}

/// Does to a sum that is spelled out what `assignment` does to `+=`.
fn forget_sum(assign: &ExprAssign, context: &Context<'_>) -> Option<Change> {
    let (old, added) = operands_of_sum(&assign.right)?;
    let is_target = text(old).trim_start_matches('*') == text(&assign.left).trim_start_matches('*');
    if !is_target || context.may_hang {
        return None;
    }
    let change = Change::replace(NAME, &assign.right, vec![kept(added)]).about(&assign.left);
    change.asking(Question::Accumulation).within(assign)
}

/// The operands of an addition, also of one whose overflow is handled.
fn operands_of_sum(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match expr {
        Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_)) => Some((&sum.left, &sum.right)),
        Expr::Try(tried) => operands_of_sum(&tried.expr),
        Expr::MethodCall(call) if calls_one_of(call, &["checked_add", "saturating_add"]) => {
            Some((&call.receiver, call.args.first()?))
        }
        Expr::MethodCall(call) if calls_one_of(call, &["expect", "ok_or", "ok_or_else"]) => {
            operands_of_sum(&call.receiver)
        }
        _ => None,
    }
}

/// Starts each field anew, of a record that was taken out of a store and is now put back.
fn reset_fields(call: &ExprMethodCall, types: &Types<'_>) -> Option<Vec<Change>> {
    let Expr::Path(stored) = call.args.last()? else {
        return None;
    };
    let variable = types.variable(&stored.path)?;
    let value = variable.value.to_token_stream();
    let record = types.struct_of(&variable.ty)?;
    let was_taken = mentions(&value, &|word| TAKING_METHODS.contains(&word));
    if !was_taken || variable.ty != Type::named(&record.name) || record.fields.len() > MOST_FIELDS {
        return None;
    }
    let reset = |field: &Field| {
        let fresh = fresh_value(field, types)?;
        let Field { name, .. } = field;
        let code = format!("{} {{ {name}: {fresh}, ..{} }}", record.name, variable.name);
        let change = Change::replace_with_text(NAME, stored, code).about(stored);
        change
            .asking(Question::Inherited(name.clone()))
            .within(call)
    };
    Some(record.fields.iter().filter_map(reset).collect())
}

/// The value that a field would have in a new record.
fn fresh_value(field: &Field, types: &Types<'_>) -> Option<String> {
    let is_time = TIME_ENDINGS.iter().any(|end| field.name.ends_with(end));
    let mut variables = types.variables.iter();
    let clock = variables.find(|other| CLOCKS.contains(&&*other.name) && other.ty == field.ty);
    match clock {
        Some(clock) if is_time => Some(clock.name.clone()),
        _ => {
            let has_default = types.has_default(&field.ty);
            has_default.then(|| "Default::default()".to_owned())
        }
    }
}
