//! Finds the code that only looks like what is left alone, such as the user's own `reserve`.
//!
//! This decides about ids, and never about which mutants there are. An id counts the equal edits
//! that come earlier in its function, and stored ids do not count those in code with these names.
//! So such mutants are counted apart. A change to any rule here would change stored ids.

use super::Walker;
use crate::instrument::change::Change;
use crate::instrument::syntax::{self, Precedence};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Block, Expr, ExprIf, Path, Stmt};

/// What goes into the id of a mutant that is counted apart.
pub(super) const MARK: &str = "lookalike!";

const HINT_PREFIXES: [&str; 3] = ["with_capacity", "shrink_to", "try_reserve"];
const HINT_NAMES: [&str; 3] = ["reserve", "reserve_exact", "size_hint"];
const LOGGING_NAMES: [&str; 11] = [
    "trace", "debug", "info", "warn", "error", "log", "event", "span", "dbg", "eprint", "eprintln",
];

/// The speculative families that also apply to the code that builds an error.
const FAMILIES_IN_ERRORS: [&str; 1] = ["variant"];

impl Walker<'_> {
    /// Runs `visit`, and counts its mutants apart if `condition` holds.
    pub(super) fn counted_apart_if(&mut self, condition: bool, visit: impl FnOnce(&mut Self)) {
        if condition {
            self.inside(|around| around.macro_names += MARK, visit);
        } else {
            visit(self);
        }
    }
}

/// Whether the expression is named like a capacity hint, a logging call or a test of the platform.
pub(super) fn looks_ignored(expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => syntax::callee(call).is_some_and(|path| {
            looks_like_hint(&syntax::last_name(path)) || is_in_logging_module(path)
        }),
        Expr::MethodCall(call) if call.method == "map_err" => looks_ignored(&call.receiver),
        Expr::MethodCall(call) => call.args.len() <= 1 && looks_like_hint(&call.method.to_string()),
        Expr::Try(tried) => looks_ignored(&tried.expr),
        Expr::Await(awaited) => looks_ignored(&awaited.base),
        Expr::Binary(binary) => {
            Precedence::of(&binary.op) == Precedence::Comparison
                && syntax::number(&binary.right).is_some()
                && syntax::text(&binary.left).ends_with("size_of::<usize>()")
        }
        _ => false,
    }
}

/// Whether the path begins with `log::` or `tracing::`.
pub(super) fn is_in_logging_module(path: &Path) -> bool {
    let first = &path.segments[0].ident;
    path.segments.len() > 1 && (first == "log" || first == "tracing")
}

fn looks_like_hint(name: &str) -> bool {
    HINT_NAMES.contains(&name) || HINT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the branches of an `if` hold nothing but macros that are named like those that log.
pub(super) fn looks_like_logging(branch: &ExprIf) -> bool {
    let otherwise = branch
        .else_branch
        .as_ref()
        .map(|(_, otherwise)| &**otherwise);
    let is_logging = |otherwise: &Expr| matches!(otherwise, Expr::Block(otherwise) if has_only_logging_names(&otherwise.block));
    !branch.then_branch.stmts.is_empty()
        && has_only_logging_names(&branch.then_branch)
        && otherwise.is_none_or(is_logging)
}

fn has_only_logging_names(block: &Block) -> bool {
    block.stmts.iter().all(|statement| {
        let name = match statement {
            Stmt::Macro(call) => syntax::last_name(&call.mac.path),
            Stmt::Expr(Expr::Macro(call), _) => syntax::last_name(&call.mac.path),
            _ => return false,
        };
        LOGGING_NAMES.contains(&name.as_str())
            || name.ends_with("_span")
            || name.ends_with("enabled")
            || name.starts_with("debug_assert")
    })
}

/// Whether a constructor is named like that of an error.
pub(super) fn looks_like_error(constructor: &impl ToTokens) -> bool {
    syntax::mentions(&constructor.to_token_stream(), &|name| {
        name.contains("Error")
    })
}

/// Whether this change to the `written` code is one that is not made inside an error.
pub(super) fn is_spared_in_errors(change: &Change, written: &TokenStream) -> bool {
    if change.is_speculative() {
        return !FAMILIES_IN_ERRORS.contains(&change.operator);
    }
    syn::parse2::<syn::LitStr>(written.clone()).is_ok()
}
