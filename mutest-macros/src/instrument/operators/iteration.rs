//! `iteration` gives only the first item to a loop, or to a method that drains an iterator.
//!
//! ```text
//! for line in lines { .. }  →  for line in lines.into_iter().take(1) { .. }
//! prices.iter().sum()       →  prices.iter().take(1).sum()
//! ```

use super::edit::{insert_call, receiver, template};
use super::Context;
use crate::instrument::change::Change;
use crate::instrument::syntax::{bare, calls_one_of, is_iterator, looks_constant};
use mutest_protocol::question::Question;
use quote::quote;
use syn::{Expr, ExprForLoop, ExprMethodCall};

const NAME: &str = "iteration";

const DRAINING_METHODS: &[&str] = &[
    "all",
    "any",
    "collect",
    "count",
    "find",
    "find_map",
    "fold",
    "for_each",
    "position",
    "product",
    "sum",
    "try_fold",
    "try_for_each",
];

pub fn changes(expr: &Expr, _: &Context<'_>) -> Vec<Change> {
    let change = match expr {
        Expr::MethodCall(call) => shorten_chain(call),
        Expr::ForLoop(for_loop) => shorten_loop(for_loop),
        _ => None,
    };
    Vec::from_iter(change)
}

fn shorten_chain(call: &ExprMethodCall) -> Option<Change> {
    if !calls_one_of(call, DRAINING_METHODS) || !is_iterator(&call.receiver) {
        return None;
    }
    let change = insert_call(NAME, call, ".take(1)");
    Some(change.about(&call.receiver).asking(Question::Several))
}

fn shorten_loop(for_loop: &ExprForLoop) -> Option<Change> {
    let items = &*for_loop.expr;
    // The ends of a range have their own mutants.
    if matches!(bare(items), Expr::Range(_)) || looks_constant(items) {
        return None;
    }
    let first_item = if is_iterator(items) {
        "#0.take(1)"
    } else {
        "#0.into_iter().take(1)"
    };
    let ExprForLoop {
        label,
        for_token,
        pat,
        in_token,
        ..
    } = for_loop;
    let change = Change::replace(NAME, items, template(first_item, &[receiver(items)]))
        .preceded_by(quote!(#label #for_token #pat #in_token))
        .followed_by(&for_loop.body);
    Some(change.about(items).asking(Question::Several))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn only_the_first_item_is_taken() {
        let source = "fn f() -> u8 { prices.iter().sum() }";
        assert_eq!(
            edits(NAME, source),
            ["prices.iter().sum() => prices.iter().take(1).sum()"]
        );

        let source = "fn f() { for a in all {} }";
        let expected = ["for a in all {} => for a in all.into_iter().take(1) {}"];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn ranges_constants_and_other_receivers_are_left_alone() {
        let source = "fn f() { for a in 0..n {} for a in ALL {} text.find(word); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
