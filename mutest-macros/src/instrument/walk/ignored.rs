//! Recognises the code whose mutants would only be noise, and which is left as written: logging,
//! capacity hints, tables of data, and the calls that the settings name.

use super::{lookalikes, Walker};
use crate::instrument::syntax::{self, Precedence};
use quote::ToTokens;
use syn::{Expr, ExprBinary, ExprCall, ExprMethodCall};

impl Walker<'_> {
    /// Whether the expression is left as written, with all that is inside it.
    pub(super) fn is_ignored(&self, expr: &Expr) -> bool {
        self.is_capacity_hint(expr) || self.is_ignored_by_kind(expr)
    }

    fn is_ignored_by_kind(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Call(call) => self.is_ignored_function(call),
            Expr::MethodCall(call) => self.is_ignored_method_call(call),
            Expr::Binary(binary) => tests_pointer_width(binary),
            Expr::Try(tried) => self.is_ignored_by_kind(&tried.expr),
            Expr::Await(awaited) => self.is_ignored_by_kind(&awaited.base),
            Expr::Array(array) => self.is_ignored_table(&array.elems),
            // A closure in a constant is a unit of its own.
            Expr::Closure(_) => self.unit.is_constant,
            Expr::Const(_) => true,
            _ => false,
        }
    }

    fn is_ignored_function(&self, call: &ExprCall) -> bool {
        let Some(path) = syntax::callee(call) else {
            return false;
        };
        if lookalikes::is_in_logging_module(path) && self.is_logging_function(call) {
            return true;
        }
        let segments = path.segments.iter();
        let names: Vec<String> = segments.map(|segment| segment.ident.to_string()).collect();
        self.is_skipped_call(&names.join("::"))
    }

    fn is_ignored_method_call(&self, call: &ExprMethodCall) -> bool {
        if call.method == "map_err" && self.is_ignored_by_kind(&call.receiver) {
            return true;
        }
        self.is_skipped_call(&call.method.to_string())
    }

    /// Whether the expression calls a library's function that only tunes performance.
    pub(super) fn is_capacity_hint(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Call(call) => {
                let name = syntax::callee(call)
                    .map(syntax::last_name)
                    .unwrap_or_default();
                let is_named = syntax::is_capacity_name(&name) || name == "size_hint";
                is_named && !self.types.is_own_function(call)
            }
            Expr::MethodCall(call) if call.method == "map_err" => self.is_fallible_hint(expr),
            Expr::MethodCall(call) => self.is_hinting_method(call),
            Expr::Try(tried) => self.is_fallible_hint(&tried.expr),
            _ => false,
        }
    }

    /// The `reserve` of a collection cannot fail, so one with a `?` after it reserves something else.
    fn is_fallible_hint(&self, expr: &Expr) -> bool {
        match expr {
            Expr::MethodCall(call) if call.method == "map_err" => {
                self.is_fallible_hint(&call.receiver)
            }
            Expr::MethodCall(call) => {
                syntax::calls_one_of(call, &["try_reserve", "try_reserve_exact"])
                    && self.is_hinting_method(call)
            }
            _ => false,
        }
    }

    fn is_hinting_method(&self, call: &ExprMethodCall) -> bool {
        let name = call.method.to_string();
        if name == "size_hint" && call.args.is_empty() {
            let mut own = self.types.own_methods(call).into_iter();
            return own.all(|method| syntax::is_size_hint(&name, &method.returned));
        }
        if !syntax::is_capacity_name(&name) || call.args.len() > 1 {
            return false;
        }
        let may_be_length = |argument: &Expr| {
            let ty = self.types.of(argument);
            ty.name.is_empty() || ty.name == "usize"
        };
        call.args.iter().all(may_be_length) && !self.types.is_own_method(call)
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
        && matches!(&*binary.left, Expr::Call(call) if is_size_of_usize(call))
}

fn is_size_of_usize(call: &ExprCall) -> bool {
    let last = syntax::callee(call).and_then(|path| path.segments.last());
    last.is_some_and(|last| syntax::text(last) == "size_of::<usize>")
}

/// Whether a condition depends on the configuration of the build or of the logger.
pub(super) fn tests_configuration(condition: &Expr) -> bool {
    let queries = [
        "cfg",
        "log_enabled",
        "enabled",
        "event_enabled",
        "span_enabled",
    ];
    syntax::calls_macro(&condition.to_token_stream(), &queries)
}
