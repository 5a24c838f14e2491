//! Recognises the code whose mutants would only be noise, and which is left as written: logging,
//! capacity hints, tables of data, and the calls that the settings name.

use super::Walker;
use crate::instrument::syntax::{self, Precedence};
use quote::ToTokens;
use syn::{Expr, ExprBinary, ExprIf, ExprMethodCall, Path};

/// A longer array of constants is a table of data, whose entries would drown the other mutants.
const LONGEST_MUTATED_TABLE: usize = 16;

impl Walker<'_> {
    /// Whether the expression is left as written, with all that is inside it.
    pub(super) fn is_ignored(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Call(call) => match &*call.func {
                Expr::Path(function) => self.is_ignored_function(&function.path),
                _ => false,
            },
            Expr::MethodCall(call) => self.is_ignored_method_call(call),
            Expr::Binary(binary) => tests_pointer_width(binary),
            Expr::Try(tried) => self.is_ignored(&tried.expr),
            Expr::Await(awaited) => self.is_ignored(&awaited.base),
            Expr::Array(array) => {
                array.elems.len() > LONGEST_MUTATED_TABLE && syntax::looks_constant(expr)
            }
            // A closure in a constant is a unit of its own.
            Expr::Closure(_) => self.unit.is_constant,
            Expr::Const(_) => true,
            _ => false,
        }
    }

    fn is_ignored_function(&self, path: &Path) -> bool {
        let segments = &path.segments;
        if segments
            .last()
            .is_some_and(|last| syntax::is_capacity_hint(&last.ident))
        {
            return true;
        }
        let names: Vec<String> = segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        let name = names.join("::");
        name.starts_with("log::") || name.starts_with("tracing::") || self.is_skipped_call(&name)
    }

    fn is_ignored_method_call(&self, call: &ExprMethodCall) -> bool {
        if call.method == "map_err" && self.is_ignored(&call.receiver) {
            return true;
        }
        let is_hint = syntax::is_capacity_hint(&call.method) && call.args.len() <= 1;
        is_hint || self.is_skipped_call(&call.method.to_string())
    }

    /// Whether the settings name this function or method, or the end of its path.
    fn is_skipped_call(&self, path: &str) -> bool {
        let mut skipped = self.plan.skip_calls.iter();
        skipped.any(|name| path == name || path.ends_with(&format!("::{name}")))
    }
}

/// Whether this is such as `size_of::<usize>() == 8`, which like `cfg!` asks for the platform.
fn tests_pointer_width(binary: &ExprBinary) -> bool {
    Precedence::of(&binary.op) == Precedence::Comparison
        && syntax::number(&binary.right).is_some()
        && syntax::text(&binary.left).ends_with("size_of::<usize>()")
}

/// Whether a condition depends on the configuration of the build or of the logger.
pub(super) fn tests_configuration(condition: &Expr) -> bool {
    let is_query = |word: &str| word == "cfg" || word.ends_with("log_enabled");
    syntax::mentions(&condition.to_token_stream(), &is_query)
}

/// Whether an `if` decides nothing but what is logged.
pub(super) fn only_chooses_logging(branch: &ExprIf) -> bool {
    if branch.then_branch.stmts.is_empty() || !syntax::only_logs(&branch.then_branch) {
        return false;
    }
    let Some((_, otherwise)) = &branch.else_branch else {
        return true;
    };
    matches!(&**otherwise, Expr::Block(otherwise) if syntax::only_logs(&otherwise.block))
}
