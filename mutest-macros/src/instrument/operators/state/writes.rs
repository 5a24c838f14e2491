//! Recognises the statements that change state which outlives the function, and those that read it.

use crate::instrument::syntax::{is_fixed_place, mentions, Precedence};
use crate::instrument::types::Types;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, ExprMethodCall, Stmt};

/// A method whose name begins with one of these words changes its receiver, or a store behind it.
const WRITING_VERBS: &[&str] = &[
    "add", "append", "clear", "commit", "delete", "extend", "insert", "mark", "push", "put",
    "record", "remove", "reset", "retain", "revoke", "save", "send", "set", "store", "truncate",
    "update", "upsert",
];

/// These methods give a guard, through which shared state is changed.
const LOCKING_METHODS: &[&str] = &["borrow_mut", "lock", "write"];

/// The variable or field that a statement changes: `self.seen` for `self.seen.insert(id);`.
pub fn written_by<'a>(statement: &'a Stmt, types: &Types<'_>) -> Option<&'a Expr> {
    if types.is_formatting() {
        return None;
    }
    match statement {
        Stmt::Expr(Expr::ForLoop(for_loop), _) => {
            let mut statements = for_loop.body.stmts.iter();
            statements.find_map(|inner| written_by(inner, types))
        }
        Stmt::Expr(expr, Some(_)) => written_by_expr(expr, types),
        _ => None,
    }
}

fn written_by_expr<'a>(expr: &'a Expr, types: &Types<'_>) -> Option<&'a Expr> {
    match expr {
        Expr::Try(tried) => written_by_expr(&tried.expr, types),
        Expr::Await(awaited) => written_by_expr(&awaited.base, types),
        Expr::Assign(assign) => assigned_state(&assign.left, types),
        Expr::Binary(binary) if Precedence::of(&binary.op) == Precedence::Assignment => {
            assigned_state(&binary.left, types)
        }
        Expr::MethodCall(call) if is_writing(call) => lasting_state(&call.receiver, types),
        _ => None,
    }
}

fn is_writing(call: &ExprMethodCall) -> bool {
    let name = call.method.to_string();
    let verb = name.split('_').next().unwrap_or_default();
    WRITING_VERBS.contains(&verb)
}

/// The state behind the left side of an assignment. A plain variable ends with the function.
pub fn assigned_state<'a>(target: &'a Expr, types: &Types<'_>) -> Option<&'a Expr> {
    if matches!(target, Expr::Path(_)) {
        return None;
    }
    lasting_state(target, types)
}

/// The variable or field through which an expression reaches state that outlives the function.
pub fn lasting_state<'a>(expr: &'a Expr, types: &Types<'_>) -> Option<&'a Expr> {
    let place = named_place(expr)?;
    let variable = types.root_variable(place)?;
    let is_reference = variable.ty.name.starts_with('&');
    // What is changed through a variable that is not `mut` must lie behind a reference.
    let acts_as_reference = !variable.is_mutable && variable.name != "self";
    let is_guard = mentions(&variable.value.to_token_stream(), &|word| {
        LOCKING_METHODS.contains(&word)
    });
    (is_reference || acts_as_reference || is_guard).then_some(place)
}

/// The longest chain of fields with which the expression begins.
pub fn named_place(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Unary(unary) => named_place(&unary.expr),
        Expr::Paren(inner) => named_place(&inner.expr),
        _ if is_fixed_place(expr) => Some(expr),
        Expr::Field(access) => named_place(&access.base),
        Expr::Index(access) => named_place(&access.expr),
        Expr::MethodCall(call) => named_place(&call.receiver),
        Expr::Try(tried) => named_place(&tried.expr),
        Expr::Await(awaited) => named_place(&awaited.base),
        _ => None,
    }
}

/// Whether the code names this variable or field.
pub fn reads(code: impl ToTokens, place: &Expr) -> bool {
    let wanted = flattened(place.to_token_stream());
    let tokens = flattened(code.into_token_stream());
    (0..tokens.len()).any(|start| {
        let is_field_of_another = start > 0 && tokens[start - 1] == ".";
        tokens[start..].starts_with(&wanted) && !is_field_of_another
    })
}

/// The text of each token, with an empty text for each bracket.
fn flattened(tokens: TokenStream) -> Vec<String> {
    let mut texts = Vec::new();
    for token in tokens {
        if let TokenTree::Group(group) = token {
            texts.push(String::new());
            texts.extend(flattened(group.stream()));
            texts.push(String::new());
        } else {
            texts.push(token.to_string());
        }
    }
    texts
}
