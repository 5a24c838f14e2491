//! Lets a write happen before the check that guards it, or on the other side of a read.
//!
//! ```text
//! if *spent + n > limit { return Err(e); } *spent += n;
//!     →  if *spent + n > limit { *spent += n; return Err(e); } *spent += n;
//! notify(&self.email); self.email = new;  →  self.email = new; notify(&self.email);
//! ```

use super::writes::{named_place, reads, written_by};
use super::NAME;
use crate::instrument::change::{kept, new, Change};
use crate::instrument::operators::order::{is_check, uses_variable_of};
use crate::instrument::syntax::text;
use crate::instrument::types::Types;
use mutest_protocol::question::Question;
use quote::quote;
use syn::{Expr, Stmt};

/// How a statement begins that refuses a request.
const REFUSALS: &[&str] = &["returnErr(", "returnfalse", "bail!", "anyhow::bail!"];

/// Exchanges two statements that follow each other. The walker makes the edited node.
pub fn exchange(first: &Stmt, second: &Stmt, types: &Types<'_>) -> Option<Change> {
    let exchanged = || {
        let pieces = vec![kept(second), new(" "), kept(first)];
        Change::replace(NAME, quote!(#first #second), pieces)
    };
    let written_first = written_by(first, types);
    let written_second = written_by(second, types);
    // The question names the write first.
    let change = match (written_first, written_second) {
        (None, Some(state)) if is_check(first) && !reads(first, state) => {
            let change = exchanged().about_both(second, first);
            change.asking(Question::EffectOrder)
        }
        (Some(_), None) if is_check(second) && !is_check(first) => {
            let change = exchanged().about_both(first, second);
            change.asking(Question::EffectOrder)
        }
        (_, Some(state)) if only_reads(first, state) => {
            let change = exchanged().about_both(second, first);
            change.asking(Question::ReadOrder)
        }
        (Some(state), _) if only_reads(second, state) => {
            let change = exchanged().about_both(first, second);
            change.asking(Question::ReadOrder)
        }
        _ => return None,
    };
    let are_independent = !uses_variable_of(second, first) && !uses_variable_of(first, second);
    are_independent.then_some(change)
}

/// Whether a plain statement uses the state, and does not seem to change it.
fn only_reads(statement: &Stmt, state: &Expr) -> bool {
    let subject = match statement {
        Stmt::Local(_) if !is_check(statement) => None,
        Stmt::Expr(Expr::Assign(assign), Some(_)) => named_place(&assign.left),
        Stmt::Expr(Expr::Binary(assign), Some(_)) => named_place(&assign.left),
        Stmt::Expr(
            call @ (Expr::Call(_) | Expr::MethodCall(_) | Expr::Await(_) | Expr::Try(_)),
            Some(_),
        ) => named_place(call),
        _ => return false,
    };
    let name = text(state);
    let acts_on_it = subject.is_some_and(|subject| text(subject) == name);
    name != "self" && !acts_on_it && reads(statement, state)
}

/// Makes a check do the next write even as it refuses, as it would if the write came first. The
/// check is the first of `statements`, and the change is one to its exit.
///
/// Unlike an exchange, this leaves the check its old values, and reaches past other checks.
pub fn write_despite_refusal(statements: &[&Stmt], types: &Types<'_>) -> Option<Change> {
    let (check, later) = statements.split_first()?;
    let exit = refusal_in(check)?;
    let mut candidates = later.iter().enumerate();
    let (position, state) =
        candidates.find_map(|(index, later)| Some((index, written_by(later, types)?)))?;
    let write = later[position];
    let mut between = later[..position].iter();
    let needs_later_variable = between.any(|earlier| uses_variable_of(write, earlier));
    let is_exchanged = position == 0 && !reads(check, state);
    // A `usize` is mostly the position of a parser, which nobody looks at after an error.
    let is_position = types.of(state).target().name == "usize";
    if needs_later_variable || is_exchanged || is_position {
        return None;
    }
    let change = Change::replace(NAME, exit, vec![kept(write), new(" "), kept(exit)])
        .giving(quote!({ #write #exit }))
        .about_both(write, check);
    Some(change.asking(Question::EffectOrder))
}

/// The statement with which an `if` refuses the request.
fn refusal_in(statement: &Stmt) -> Option<&Stmt> {
    let Stmt::Expr(Expr::If(branch), _) = statement else {
        return None;
    };
    let exit = branch.then_branch.stmts.last()?;
    let code = text(exit);
    let refuses = REFUSALS.iter().any(|start| code.starts_with(start));
    (refuses && branch.else_branch.is_none()).then_some(exit)
}
