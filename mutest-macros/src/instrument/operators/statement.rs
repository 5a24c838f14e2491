//! `statement`: a deleted call, assignment, early `return` or `check()?;`.

use crate::instrument::change::{new, Change};
use crate::instrument::syntax::{last_name, precedence, text};
use proc_macro2::TokenStream;
use syn::Expr;

/// `written` is the statement with its attributes and semicolon, and `stub` what must stand in
/// its place. `may_finish` is false where the block has to diverge, as at the end of a `let else`.
pub fn changes(
    expr: &Expr,
    written: TokenStream,
    stub: &str,
    may_finish: bool,
    uninitialised: &[String],
) -> Option<Change> {
    let exits = match expr {
        Expr::Macro(call) => last_name(&call.mac.path) == "bail",
        _ => matches!(expr, Expr::Return(_)),
    };
    let is_deletable = match expr {
        Expr::Assign(assign) => {
            let target = text(&assign.left);
            target != "_" && !target.starts_with('(') && !uninitialised.contains(&target)
        }
        Expr::Binary(binary) => precedence(&binary.op) == 0,
        // Freeing a value sooner or later is rarely a thing that a test could see.
        Expr::Call(call) => may_finish && !text(&call.func).ends_with("drop"),
        Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_) => true,
        _ => exits && may_finish,
    };
    is_deletable.then(|| {
        let mut change = Change::replace("statement", written, vec![new(stub)]).dropping(expr);
        change.edited = quote::quote!(());
        change.alters_flow = exits || matches!(expr, Expr::Assign(_) | Expr::Call(_));
        change
    })
}
