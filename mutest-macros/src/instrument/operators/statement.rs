//! `statement` deletes a call, an assignment, an early `return` or a `check()?;`.
//!
//! ```text
//! { save(order); total += 1; }  →  { total += 1; },  { save(order); }
//! ```

use crate::instrument::change::Change;
use crate::instrument::syntax::{callee, last_name, qualifier, text, Precedence};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, ExprCall};

const NAME: &str = "statement";

/// A statement, or the body of an arm whose type is `()`.
pub struct Statement<'a> {
    pub expr: &'a Expr,
    /// The statement with its attributes and its semicolon.
    pub written: TokenStream,
    /// The text that must stand in its place, such as `{}` for the body of an arm.
    pub stub: &'a str,
    /// Control may go on past it. That is not so where the block has to diverge, as at the end of
    /// a `let else`.
    pub may_finish: bool,
    /// The variables that were declared without a value, whose assignments must stay.
    pub uninitialised: &'a [String],
}

pub fn deletion(statement: &Statement<'_>) -> Option<Change> {
    if !is_deletable(statement) {
        return None;
    }
    let expr = statement.expr;
    let mut change = Change::replace_with_text(NAME, &statement.written, statement.stub)
        .dropping(expr)
        .giving(quote!(()));
    change.alters_flow = is_exit(expr) || matches!(expr, Expr::Assign(_) | Expr::Call(_));
    Some(change)
}

fn is_deletable(statement: &Statement<'_>) -> bool {
    match statement.expr {
        Expr::Assign(assign) => {
            let target = text(&assign.left);
            let is_pattern = target == "_" || target.starts_with('(');
            !is_pattern && !statement.uninitialised.contains(&target)
        }
        Expr::Binary(binary) => Precedence::of(&binary.op) == Precedence::Assignment,
        // A function may be one that never returns. And freeing a value sooner or later is rarely
        // a thing that a test could see.
        Expr::Call(call) => statement.may_finish && !is_drop(call),
        Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_) => true,
        other => statement.may_finish && is_exit(other),
    }
}

/// Whether the call is the standard library's `drop`, which `airdrop` and `Table::drop` are not.
fn is_drop(call: &ExprCall) -> bool {
    let Some(path) = callee(call) else {
        return false;
    };
    let is_in_library = |owner: String| owner == "mem" || owner == "ManuallyDrop";
    last_name(path) == "drop" && qualifier(path).is_none_or(is_in_library)
}

fn is_exit(expr: &Expr) -> bool {
    match expr {
        Expr::Macro(call) => last_name(&call.mac.path) == "bail",
        _ => matches!(expr, Expr::Return(_)),
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn calls_assignments_and_early_returns_are_deleted() {
        let source = "fn f() { save(); n += 1; if a { return; } }";
        assert_eq!(
            edits(NAME, source),
            ["save(); => ", "n += 1; => ", "return; => "]
        );
    }

    #[test]
    fn drops_and_first_assignments_are_left_alone() {
        let source = "fn f() { let n; n = 1; _ = n; drop(guard); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }

    #[test]
    fn an_exit_that_the_block_needs_is_left_alone() {
        let source = "fn f() -> u8 { let Some(n) = a else { return 0; }; return n; }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
