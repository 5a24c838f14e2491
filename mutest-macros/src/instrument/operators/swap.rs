//! `swap` exchanges two arguments, operands or elements of the same type.
//!
//! ```text
//! transfer(from, to)  →  transfer(to, from)
//! end - start         →  start - end
//! a.cmp(&b)           →  b.cmp(&a)
//! ```

use super::edit::{operand, receiver, template};
use super::Context;
use crate::instrument::change::{kept, new, Change};
use crate::instrument::syntax::{
    bare, callee, calls_one_of, last_name, looks_constant, text, Precedence,
};
use crate::instrument::types::Types;
use mutest_protocol::declarations::{Signature, Type};
use mutest_protocol::question::Question;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{BinOp, Expr, ExprBinary, ExprMethodCall, Token};

const NAME: &str = "swap";

/// The receiver and the argument of these methods have one type, and their order matters.
const ASYMMETRIC_METHODS: &[&str] = &[
    "checked_duration_since",
    "checked_sub",
    "cmp",
    "difference",
    "duration_since",
    "is_subset",
    "is_superset",
    "or",
    "partial_cmp",
    "saturating_duration_since",
    "saturating_sub",
    "signed_duration_since",
    "total_cmp",
];

/// A function with one of these words in its name is taken not to mind the order of its arguments.
const SYMMETRIC_WORDS: &[&str] = &[
    "min", "max", "eq", "equal", "equals", "same", "swap", "gcd", "lcm", "clamp", "or", "diff",
    "distance",
];

/// The arguments of a call, or the elements of a tuple.
type List = Punctuated<Expr, Token![,]>;

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let types = context.types;
    match expr {
        Expr::Binary(binary) if matches!(binary.op, BinOp::Sub(_) | BinOp::Div(_)) => {
            Vec::from_iter(swap_operands(binary, types))
        }
        Expr::MethodCall(call) if calls_one_of(call, ASYMMETRIC_METHODS) => {
            Vec::from_iter(swap_with_receiver(call))
        }
        Expr::MethodCall(call) if !is_symmetric(&call.method.to_string()) => {
            swaps_in_list(expr, &call.args, types.method(call), types)
        }
        Expr::Call(call) if callee(call).is_some_and(|path| !is_symmetric(&last_name(path))) => {
            swaps_in_list(expr, &call.args, types.function(call), types)
        }
        // A tuple that is matched on is taken apart by the patterns, which have their own mutants.
        Expr::Tuple(tuple) if context.place.is_value => {
            swaps_in_list(expr, &tuple.elems, None, types)
        }
        _ => Vec::new(),
    }
}

fn is_symmetric(function: &str) -> bool {
    function
        .split('_')
        .any(|word| SYMMETRIC_WORDS.contains(&word))
}

/// The two must differ, and each closure has a type of its own.
fn can_swap(one: &Expr, other: &Expr) -> bool {
    let has_closure = matches!(one, Expr::Closure(_)) || matches!(other, Expr::Closure(_));
    !has_closure && text(one) != text(other)
}

fn swap_operands(binary: &ExprBinary, types: &Types<'_>) -> Option<Change> {
    let ExprBinary { left, right, .. } = binary;
    let left_type = types.of(left);
    if !left_type.is_known() || left_type != types.of(right) {
        return None;
    }
    if !can_swap(left, right) || looks_constant(left) || looks_constant(right) {
        return None;
    }
    let level = Precedence::of(&binary.op);
    let sign = new(format!(" {} ", text(binary.op)));
    let pieces = vec![operand(right, level), sign, operand(left, level.tighter())];
    let change = Change::replace(NAME, binary, pieces);
    Some(change.about_both(left, right).asking(Question::Swap))
}

fn swap_with_receiver(call: &ExprMethodCall) -> Option<Change> {
    if call.args.len() != 1 {
        return None;
    }
    let method = &call.method;
    let (argument, swapped) = match &call.args[0] {
        Expr::Reference(borrow) => (&*borrow.expr, format!("#0.{method}(&#1)")),
        argument => (argument, format!("#0.{method}(#1)")),
    };
    if !can_swap(&call.receiver, argument) || matches!(bare(argument), Expr::Lit(_)) {
        return None;
    }
    let pieces = template(&swapped, &[receiver(argument), kept(&call.receiver)]);
    let change = Change::replace(NAME, call, pieces).about_both(&call.receiver, argument);
    Some(change.asking(Question::Swap))
}

/// Exchanges each entry of the list in `expr` with the next one of its type.
fn swaps_in_list(
    expr: &Expr,
    list: &List,
    signature: Option<&Signature>,
    types: &Types<'_>,
) -> Vec<Change> {
    let entry_types: Vec<Type> = match signature {
        Some(signature) => signature.parameters.clone(),
        None => list.iter().map(|entry| types.of(entry)).collect(),
    };
    let mut changes = Vec::new();
    for (first, ty) in entry_types.iter().enumerate() {
        if !ty.is_known() {
            continue;
        }
        let mut later = first + 1..entry_types.len();
        if let Some(second) = later.find(|&index| entry_types[index] == *ty) {
            changes.extend(swap_entries(expr, list, first, second));
        }
    }
    changes
}

fn swap_entries(expr: &Expr, list: &List, first: usize, second: usize) -> Option<Change> {
    let one = &list[first];
    let other = &list[second];
    if !can_swap(one, other) {
        return None;
    }
    let mut swapped = list.clone();
    swapped[first] = other.clone();
    swapped[second] = one.clone();

    // The text that is replaced runs from the one entry to the other.
    let entries_with_commas = list.pairs().take(second).skip(first);
    let target = quote!(#(#entries_with_commas)* #other);
    let mut pieces = vec![kept(other)];
    for entry in swapped.iter().take(second + 1).skip(first + 1) {
        pieces.push(new(", "));
        pieces.push(kept(entry));
    }

    let mut edited = expr.clone();
    match &mut edited {
        Expr::Call(call) => call.args = swapped,
        Expr::MethodCall(call) => call.args = swapped,
        Expr::Tuple(tuple) => tuple.elems = swapped,
        _ => return None,
    }
    let change = Change::replace(NAME, target, pieces).giving(edited);
    Some(change.about_both(one, other).asking(Question::Swap))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn arguments_of_one_type_are_exchanged() {
        let source = "fn f(a: u8, on: bool, b: u8) { g(a, on, b); }";
        assert_eq!(edits(NAME, source), ["g(a, on, b) => g(b, on, a)"]);
    }

    #[test]
    fn operands_and_receivers_are_exchanged() {
        let source = "fn f(a: u8, b: u8) { g(a - b, c.cmp(&d)); }";
        assert_eq!(
            edits(NAME, source),
            ["a - b => b - a", "c.cmp(&d) => d.cmp(&c)"]
        );
    }

    #[test]
    fn symmetric_calls_equal_arguments_and_unknown_types_are_left_alone() {
        let source = "fn f(a: u8, b: u8) { max(a, b); g(a, a); g(c, d); g(a - 1u8); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
