//! Asks `state` about the order of a statement and those after it.
//!
//! That takes the types of the block's earlier variables, so it is done as the walk comes to each
//! statement. The changes wait until their code has been walked.

use super::nodes::Written;
use super::speculative::Exchange;
use super::Walker;
use crate::instrument::change;
use crate::instrument::operators::state::steps;
use crate::instrument::syntax;
use crate::instrument::unit::Form;
use proc_macro2::TokenStream;
use syn::{Expr, Stmt};

/// A check is taken to guard a write among this many statements, itself included.
const LONGEST_GUARDED: usize = 6;

impl Walker<'_> {
    /// Finds the changes that begin with the statement at `index`, which is not yet walked. An
    /// exchange is returned, and a change to the exit of a check waits in the walker.
    pub(super) fn plan_steps(&mut self, statements: &mut [Stmt], index: usize) -> Option<Exchange> {
        if !self.around.speculates {
            return None;
        }
        let is_second_last = index + 2 == statements.len();
        let mut window: Vec<&Stmt> = Vec::new();
        for statement in statements[index..].iter_mut().take(LONGEST_GUARDED) {
            if !self.is_movable(statement) {
                break;
            }
            window.push(statement);
        }
        let refusal = steps::write_despite_refusal(&window, &self.types);
        self.changes_of_exits.extend(refusal);

        let [first, second, ..] = window[..] else {
            return None;
        };
        // A loop at the end of a block is its value, and gets no semicolon to stand before another.
        if is_second_last && matches!(second, Stmt::Expr(_, None)) {
            return None;
        }
        let change = steps::exchange(first, second, &self.types)?;
        Some(Exchange {
            first: index,
            change,
        })
    }

    fn is_movable(&self, statement: &mut Stmt) -> bool {
        let is_plain = syntax::statement_attributes(statement).is_some_and(|all| all.is_empty());
        match statement {
            Stmt::Expr(expr, _) => is_plain && !self.is_ignored(expr) && !self.is_logging(expr),
            _ => is_plain,
        }
    }

    /// Gives a walked statement one more switch, if it is an exit for which a change waits.
    pub(super) fn change_exit(&mut self, exit: &mut Expr, written: &TokenStream) {
        let Some(waiting) = self.changes_of_exits.last() else {
            return;
        };
        let extent = change::extent(written);
        if extent.is_none() || change::extent(&waiting.target) != extent {
            return;
        }
        let change = self.changes_of_exits.pop();
        let written = Written::of(written);
        if let Some(hole) = self.wrap_speculatively(Form::Choice, &*exit, &written, change) {
            *exit = Expr::Verbatim(hole);
        }
    }
}
