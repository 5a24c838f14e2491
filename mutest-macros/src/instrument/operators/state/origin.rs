//! Uses the source of a normalised or limited value in its place, or the reverse.
//!
//! ```text
//! let code = canonical(typed); used.insert(code)   →  used.insert(typed.to_string())
//! let taken = due.min(left); record(due)           →  record(taken)
//! ```

use super::NAME;
use crate::instrument::change::{Change, Width};
use crate::instrument::operators::sibling::is_other_operand;
use crate::instrument::operators::{Context, Role};
use crate::instrument::syntax::{calls_one_of, is_fixed_place, mentions, text};
use crate::instrument::types::{Types, Variable};
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use quote::ToTokens;
use syn::Expr;

/// These methods give their receiver in a normal form, or within limits.
const NORMALISING_METHODS: &[&str] = &[
    "abs",
    "clamp",
    "max",
    "min",
    "replace",
    "round",
    "round_dp",
    "saturating_sub",
    "to_ascii_lowercase",
    "to_ascii_uppercase",
    "to_lowercase",
    "to_uppercase",
    "trim",
];

/// These methods give the same value in another type.
const CONVERSIONS: &[&str] = &["as_str", "clone", "to_owned", "to_string"];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let Expr::Path(name) = expr else {
        return Vec::new();
    };
    let Some(own) = context.types.variable(&name.path) else {
        return Vec::new();
    };
    // A closure would capture the other variable too, even with no mutant switched on.
    let is_read = !matches!(context.place.role, Role::Assigned | Role::Callee);
    if !is_read || context.in_closure || context.may_hang || own.is_mutable {
        return Vec::new();
    }
    let others = [source(own, context), derivative(own, context.types)];
    let replace = |other: Other| {
        if is_other_operand(&other.code, context) {
            return None;
        }
        let change = Change::replace_with_text(NAME, expr, other.as_type(&own.ty, context.types)?);
        let question = Question::Sibling(other.code);
        Some(change.wide(Width::Value).dropping(expr).asking(question))
    };
    others.into_iter().flatten().filter_map(replace).collect()
}

/// A variable or a field that may be mixed up with a variable.
struct Other {
    code: String,
    ty: Type,
}

impl Other {
    /// The code that gives its value in the wanted type.
    fn as_type(&self, wanted: &Type, types: &Types<'_>) -> Option<String> {
        let Other { code, ty } = self;
        if wanted.name == "String" {
            Some(format!("{code}.to_string()"))
        } else if wanted.is_text() && ty.name == "String" {
            Some(format!("{code}.as_str()"))
        } else {
            // A `usize` is mostly an index, whose limits have mutants enough.
            let fits = ty == wanted && types.is_copy(ty) && ty.name != "usize";
            fits.then(|| code.clone())
        }
    }
}

/// What this variable was normalised from.
fn source(own: &Variable, context: &Context<'_>) -> Option<Other> {
    let source = source_of(own, context.types)?;
    // Of the ways to normalise text, only trimming is meant to change its length.
    let is_trimmed = mentions(&own.value.to_token_stream(), &|word| word == "trim");
    if context.place.is_receiver_of(&["is_empty", "len"]) && !is_trimmed {
        return None;
    }
    Some(Other {
        code: text(source),
        ty: context.types.of(source),
    })
}

/// The latest variable that was normalised from this one.
fn derivative(own: &Variable, types: &Types<'_>) -> Option<Other> {
    let derived = types.variables.iter().rfind(|other| {
        let is_derived = source_of(other, types).is_some_and(|source| text(source) == own.name);
        is_derived && !other.is_unavailable && !types.is_shadowed(other)
    })?;
    Some(Other {
        code: derived.name.clone(),
        ty: derived.ty.clone(),
    })
}

/// The source of a normalised variable, if that can still be named and still has its value.
fn source_of<'a>(derived: &'a Variable, types: &Types<'_>) -> Option<&'a Expr> {
    let source = normalised_in(derived.value.as_deref()?, types)?;
    let root = types.root_variable(source)?;
    let position = |wanted: &Variable| {
        let mut variables = types.variables.iter();
        variables.position(|variable| std::ptr::eq(variable, wanted))
    };
    let is_unchanged = !root.is_mutable && root.ty.name != "&mut" && !root.is_unavailable;
    (is_unchanged && position(root) < position(derived)).then_some(source)
}

/// The variable or field that an expression normalises: `name` for `name.trim().to_owned()`.
fn normalised_in<'a>(value: &'a Expr, types: &Types<'_>) -> Option<&'a Expr> {
    let input = match value {
        Expr::Try(tried) => return normalised_in(&tried.expr, types),
        Expr::MethodCall(call) if calls_one_of(call, CONVERSIONS) => {
            return normalised_in(&call.receiver, types);
        }
        Expr::MethodCall(call) if calls_one_of(call, NORMALISING_METHODS) => &*call.receiver,
        Expr::Call(call) if call.args.len() == 1 => {
            let function = types.function(call)?;
            let returned = &function.returned;
            let gives_text = returned.is_text() || returned.argument(0).is_text();
            if !gives_text || !function.parameters[0].is_text() {
                return None;
            }
            &call.args[0]
        }
        _ => return None,
    };
    let input = match input {
        Expr::Reference(borrow) => &*borrow.expr,
        other => other,
    };
    if is_fixed_place(input) {
        Some(input)
    } else {
        normalised_in(input, types)
    }
}
