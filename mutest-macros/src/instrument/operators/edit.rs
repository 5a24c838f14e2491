//! Shorthand for the edits of operators: templates, and the parentheses that they need.

use crate::instrument::change::{kept, new, Change, Piece};
use crate::instrument::syntax::precedence;
use crate::instrument::types::Types;
use crate::instrument::walk::Place;
use quote::{quote, ToTokens};
use std::collections::HashSet;
use syn::{Expr, ExprMethodCall};

/// Binds tighter than any binary operator.
pub const TIGHT: u8 = 10;

/// What an operator is told besides the code.
pub struct Context<'a> {
    pub types: &'a Types<'a>,
    pub place: &'a Place,
    /// The name of the function that it is in.
    pub function: &'a str,
    /// The function's body, without spaces.
    pub text: &'a str,
    /// The last names of the paths in it.
    pub names: &'a HashSet<String>,
    /// It is in a `while` or a `loop`, whose end may depend on it.
    pub may_hang: bool,
    pub in_closure: bool,
    pub in_const_fn: bool,
    /// It is part of an error, or of its message.
    pub in_error: bool,
}

/// The text, with each `#0`, `#1` and so on replaced by that part.
pub fn template(text: &str, parts: &[Piece]) -> Vec<Piece> {
    let mut open: Vec<Vec<Piece>> = Vec::new();
    let mut pieces = Vec::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match (letter, pieces.last_mut()) {
            ('#', _) => {
                let index = letters.next().and_then(|digit| digit.to_digit(10));
                pieces.extend(index.and_then(|index| parts.get(index as usize)).cloned());
            }
            ('(', _) => open.push(std::mem::take(&mut pieces)),
            (')', _) => {
                let inner = std::mem::replace(&mut pieces, open.pop().unwrap_or_default());
                pieces.push(Piece::Parentheses(inner));
            }
            (_, Some(Piece::New(text))) => text.push(letter),
            _ => pieces.push(new(letter)),
        }
    }
    pieces
}

/// The expression, fit to stand where an operator needs this precedence, and at the start of a statement.
pub fn operand(expr: &Expr, needed: u8) -> Piece {
    let stands = match expr {
        Expr::Binary(binary) => precedence(&binary.op) >= needed.max(1) && !opens_a_block(expr),
        Expr::Cast(_) => needed == 0,
        Expr::Unary(_) | Expr::Reference(_) => needed < TIGHT,
        Expr::Closure(_) | Expr::Range(_) | Expr::Struct(_) | Expr::Assign(_) => false,
        _ => !opens_a_block(expr),
    };
    match stands {
        true => kept(expr),
        false => Piece::Parentheses(vec![kept(expr)]),
    }
}

pub fn opens_a_block(expr: &Expr) -> bool {
    matches!(super::promoted(expr)[..], [Piece::Parentheses(_)])
}

/// Pieces whose outermost operator has this precedence, fit to stand in the place.
pub fn placed(pieces: Vec<Piece>, level: u8, place: &Place) -> Vec<Piece> {
    match place.precedence > level {
        true => vec![Piece::Parentheses(pieces)],
        false => pieces,
    }
}

/// Replaces the `.method(..)` of a call. In the text, `#0` and `#1` are its arguments.
pub fn call_tail(family: &'static str, call: &ExprMethodCall, text: &str) -> Change {
    let parts: Vec<Piece> = call.args.iter().map(kept).collect();
    Change::between(
        family,
        (&call.receiver, tail(call), quote!()),
        template(text, &parts),
    )
}

/// Puts another call before the `.method(..)` of a call.
pub fn preceded(family: &'static str, call: &ExprMethodCall, text: &str) -> Change {
    let (dot, method) = (&call.dot_token, &call.method);
    let (generics, arguments) = (&call.turbofish, arguments(call));
    let pieces = template(&format!("{text}.{method}"), &[]);
    Change::between(
        family,
        (
            &call.receiver,
            quote!(#dot #method),
            quote!(#generics #arguments),
        ),
        pieces,
    )
}

/// The `.method(..)` of a call.
pub fn tail(call: &ExprMethodCall) -> proc_macro2::TokenStream {
    let (dot, method, generics, arguments) = (
        &call.dot_token,
        &call.method,
        &call.turbofish,
        arguments(call),
    );
    quote!(#dot #method #generics #arguments)
}

/// Replaces the name of the method.
pub fn renamed(family: &'static str, call: &ExprMethodCall, name: &str) -> Change {
    let (receiver, dot, generics, arguments) = (
        &call.receiver,
        &call.dot_token,
        &call.turbofish,
        arguments(call),
    );
    Change::within(
        family,
        (
            quote!(#receiver #dot),
            &call.method,
            quote!(#generics #arguments),
        ),
        name,
    )
}

/// Replaces the last name of a path, which `after` follows in the node.
pub fn last_renamed(
    family: &'static str,
    path: &syn::Path,
    after: impl ToTokens,
    name: &str,
) -> Option<Change> {
    let mut front = path.clone();
    let last = front.segments.pop()?.into_value();
    let generics = &last.arguments;
    Some(Change::within(
        family,
        (front, &last.ident, quote!(#generics #after)),
        name,
    ))
}

fn arguments(call: &ExprMethodCall) -> proc_macro2::TokenStream {
    let mut arguments = quote!();
    call.paren_token
        .surround(&mut arguments, |inner| call.args.to_tokens(inner));
    arguments
}

/// The parenthesised arguments of a function's call.
pub fn call_arguments(call: &syn::ExprCall) -> proc_macro2::TokenStream {
    let mut arguments = quote!();
    call.paren_token
        .surround(&mut arguments, |inner| call.args.to_tokens(inner));
    arguments
}

/// The method that gives the receiver, if a method does.
pub fn previous(call: &ExprMethodCall) -> Option<&ExprMethodCall> {
    match &*call.receiver {
        Expr::MethodCall(previous) => Some(previous),
        _ => None,
    }
}
