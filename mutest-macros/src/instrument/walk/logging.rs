//! Recognises logging: the macros that log, tracing spans, metrics, and the calls on those.
//!
//! Spans and metrics are walked like other code, and their mutants are then left out. They are
//! still listed, because an id counts the mutants like it that come earlier in the function.

use super::lookalikes;
use super::Walker;
use crate::instrument::operators::macros::is_named_in;
use crate::instrument::syntax::{self, bare};
use mutest_protocol::declarations::Type;
use syn::{Block, Expr, ExprCall, ExprIf, ExprMethodCall, Stmt};

/// The methods of `tracing::Span` that a span of source code does not have.
const SPAN_METHODS: [&str; 4] = ["record", "enter", "entered", "follows_from"];

const METRIC_TYPES: [&str; 3] = ["Counter", "Gauge", "Histogram"];
const METRIC_METHODS: [&str; 5] = ["increment", "decrement", "absolute", "set", "record"];

impl Walker<'_> {
    /// A macro that the setting `expression-macros` names is never taken for logging.
    fn is_logging_macro(&self, call: &syn::Macro) -> bool {
        syntax::is_logging_macro(&call.path, self.types.declared)
            && !is_named_in(&self.plan.expression_macros, &call.path)
    }

    /// Whether the expression logs, or makes or uses a span or a metric.
    pub(super) fn is_logging(&self, expr: &Expr) -> bool {
        match bare(expr) {
            // `dbg!` gives its argument, and what is done with that is ordinary code.
            Expr::Macro(call) if syntax::last_name(&call.mac.path) == "dbg" => false,
            Expr::Macro(call) => self.is_logging_macro(&call.mac),
            Expr::Path(name) => {
                let variable = self.types.variable(&name.path);
                variable.is_some_and(|variable| variable.is_for_logging)
            }
            Expr::Reference(borrow) => self.is_logging(&borrow.expr),
            Expr::Call(call) => self.is_logging_function(call),
            Expr::MethodCall(call) => self.is_logging_method(call),
            _ => false,
        }
    }

    /// Whether the function is one of the crates `log` and `tracing`, or is `Span::current`.
    pub(super) fn is_logging_function(&self, call: &ExprCall) -> bool {
        let Some(path) = syntax::callee(call) else {
            return false;
        };
        let is_current_span = syntax::text(path) == "Span::current";
        (is_current_span || lookalikes::is_in_logging_module(path))
            && !self.types.is_own_function(call)
    }

    fn is_logging_method(&self, call: &ExprMethodCall) -> bool {
        // The closure that runs in a span is ordinary code.
        if call.method == "in_scope" {
            return false;
        }
        let types: &[&str] = match call.method.to_string().as_str() {
            "record" => &["Span", "Histogram"],
            name if SPAN_METHODS.contains(&name) => &["Span"],
            name if METRIC_METHODS.contains(&name) => &METRIC_TYPES,
            _ => &[],
        };
        let is_on_logging_type =
            !types.is_empty() && self.is_foreign(&self.types.of(&call.receiver), types);
        is_on_logging_type || self.is_logging(&call.receiver)
    }

    /// Whether the call is the `future.instrument(span)` of tracing.
    pub(super) fn takes_span(&self, call: &ExprMethodCall) -> bool {
        let is_named = call.method == "instrument" && call.args.len() == 1;
        is_named && !self.types.is_own_method(call) && self.may_be_span(&call.args[0])
    }

    /// Whether the call is the `span.in_scope(closure)` of tracing.
    pub(super) fn runs_in_span(&self, call: &ExprMethodCall) -> bool {
        let is_named = call.method == "in_scope" && call.args.len() == 1;
        is_named && !self.types.is_own_method(call) && self.may_be_span(&call.receiver)
    }

    fn may_be_span(&self, expr: &Expr) -> bool {
        let ty = self.types.of(expr);
        ty.target().name.is_empty() || self.is_foreign(&ty, &["Span"])
    }

    /// Whether the type has one of these names, and is not a struct of the workspace.
    fn is_foreign(&self, ty: &Type, names: &[&str]) -> bool {
        ty.target().is_one_of(names) && self.types.struct_of(ty).is_none()
    }

    /// Runs `visit`, and leaves its mutants out if `condition` holds.
    pub(super) fn in_logging_if(&mut self, condition: bool, visit: impl FnOnce(&mut Self)) {
        if condition {
            self.inside(|around| around.in_logging = true, visit);
        } else {
            visit(self);
        }
    }

    pub(super) fn is_logging_statement(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Macro(call) => self.is_logging_macro(&call.mac),
            Stmt::Expr(Expr::Macro(call), _) => self.is_logging_macro(&call.mac),
            Stmt::Expr(Expr::If(branch), _) => {
                syntax::makes_no_call(&branch.cond) && self.only_chooses_logging(branch)
            }
            Stmt::Expr(expr, _) => self.is_logging(expr),
            Stmt::Local(local) => {
                let init = local.init.as_ref();
                init.is_some_and(|init| self.is_logging(&init.expr))
            }
            Stmt::Item(_) => false,
        }
    }

    /// Whether an `if` decides nothing but what is logged.
    pub(super) fn only_chooses_logging(&self, branch: &ExprIf) -> bool {
        if branch.then_branch.stmts.is_empty() || !self.only_logs(&branch.then_branch) {
            return false;
        }
        let Some((_, otherwise)) = &branch.else_branch else {
            return true;
        };
        matches!(&**otherwise, Expr::Block(otherwise) if self.only_logs(&otherwise.block))
    }

    fn only_logs(&self, block: &Block) -> bool {
        let mut statements = block.stmts.iter();
        statements.all(|statement| self.is_logging_statement(statement))
    }

    /// Whether the block does nothing but log and check the programmer's own assumptions.
    pub(super) fn only_logs_and_asserts(&self, block: &Block) -> bool {
        let is_assertion = |path| syntax::is_assertion_macro(path, self.types.declared);
        block.stmts.iter().all(|statement| match statement {
            Stmt::Macro(call) if is_assertion(&call.mac.path) => true,
            Stmt::Expr(Expr::Macro(call), _) if is_assertion(&call.mac.path) => true,
            _ => self.is_logging_statement(statement),
        })
    }
}
