//! Stops a loop at its first match, and checks a whole batch before any of it is remembered.
//!
//! ```text
//! for s in all { if s.user == user { s.revoke(); } }  →  .. { s.revoke(); break; }
//! .filter(|e| self.seen.insert(e.id))                 →  all the lookups, then all the inserts
//! ```

use super::writes::lasting_state;
use super::NAME;
use crate::instrument::change::{kept, new, Change, Width};
use crate::instrument::operators::edit::{receiver, template, without_receiver};
use crate::instrument::operators::Context;
use crate::instrument::syntax::{bare, mentions};
use crate::instrument::types::Types;
use mutest_protocol::question::{Difference, Question};
use quote::ToTokens;
use syn::{Expr, ExprForLoop, ExprMethodCall, Stmt};

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let change = match expr {
        Expr::ForLoop(for_loop) => stop_at_first_match(for_loop),
        Expr::MethodCall(call) if call.method == "filter" => remember_late(call, context.types),
        _ => None,
    };
    Vec::from_iter(change)
}

/// Adds a `break` to the `if` that is all that a loop does.
fn stop_at_first_match(for_loop: &ExprForLoop) -> Option<Change> {
    let [Stmt::Expr(Expr::If(branch), _)] = &for_loop.body.stmts[..] else {
        return None;
    };
    let last = branch.then_branch.stmts.last()?;
    let has_exit = mentions(&branch.then_branch.to_token_stream(), &|word| {
        matches!(word, "bail" | "break" | "continue" | "return")
    });
    // An assignment of a flag gives the same however often it is made.
    let has_effect = matches!(last, Stmt::Expr(effect, Some(_)) if !sets_flag(effect));
    let is_over_range = matches!(bare(&for_loop.expr), Expr::Range(_));
    if !has_effect || has_exit || is_over_range || branch.else_branch.is_some() {
        return None;
    }
    Change::replace(NAME, last, vec![kept(last), new(" break;")])
        .about(&for_loop.expr)
        .asking(Question::Neighbour(Difference::SeveralMatches))
        .within(for_loop)
}

fn sets_flag(effect: &Expr) -> bool {
    let Expr::Assign(assign) = effect else {
        return false;
    };
    matches!(
        (&*assign.left, &*assign.right),
        (Expr::Path(_), Expr::Lit(_))
    )
}

/// Parts the lookup from the insertion, in a filter that lets each item through once.
fn remember_late(filter: &ExprMethodCall, types: &Types<'_>) -> Option<Change> {
    let Expr::Closure(closure) = filter.args.first()? else {
        return None;
    };
    let Expr::MethodCall(insertion) = &*closure.body else {
        return None;
    };
    if insertion.method != "insert" || insertion.args.len() != 1 {
        return None;
    }
    lasting_state(&insertion.receiver, types)?;
    let parts = [
        kept(closure.inputs.first()?),
        kept(&insertion.receiver),
        receiver(&insertion.args[0]),
    ];
    let two_passes = ".filter(|#0| !#1.contains(&#2)).collect::<Vec<_>>()\
        .into_iter().inspect(|#0| _ = #1.insert(#2))";
    let change = Change::replace(NAME, without_receiver(filter), template(two_passes, &parts))
        .preceded_by(&filter.receiver)
        .wide(Width::Chain)
        .about_both(&insertion.args[0], &filter.receiver);
    Some(change.asking(Question::Repeat))
}
