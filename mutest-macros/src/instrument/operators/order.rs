//! `order`: an effect happens before the check that should prevent it, or two checks change places.

use super::edit::{call_tail, Context};
use crate::instrument::change::{kept, new, Change};
use crate::instrument::syntax::{self, last_name, text};
use crate::instrument::types::{bound_names, Types};
use mutest_protocol::question::Question;
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Stmt};

const NAME: &str = "order";

/// Two statements that follow each other. The walker, which holds the rest of their block, makes the edited code.
pub fn exchanged(first: &Stmt, second: &Stmt, types: &Types<'_>) -> Option<Change> {
    let is_effect = |statement: &Stmt| matches!(statement, Stmt::Expr(expr, Some(_)) if changes_state(expr, types));
    let (question, left, right) = match (refusal(first), refusal(second)) {
        (Some(one), Some(other))
            if one != other
                && [one.as_str(), &other]
                    .iter()
                    .all(|code| code.starts_with("returnErr(")) =>
        {
            (Question::CheckOrder, first, second)
        }
        (Some(_), None) if is_effect(second) => (Question::EffectOrder, second, first),
        (None, Some(_)) if is_effect(first) => (Question::EffectOrder, first, second),
        _ => return None,
    };
    let depends = |user: &Stmt, on: &Stmt| match on {
        Stmt::Local(local) => syntax::mentions(&user.to_token_stream(), &|word| {
            bound_names(&local.pat).iter().any(|name| name == word)
        }),
        _ => false,
    };
    let change = Change::replace(
        NAME,
        quote!(#first #second),
        vec![kept(second), new(" "), kept(first)],
    );
    (!depends(second, first) && !depends(first, second))
        .then(|| change.about(left, right).asking(question))
}

/// How the statement leaves the function, if it is a check.
fn refusal(statement: &Stmt) -> Option<String> {
    let leaves = |last: &Stmt| match last {
        Stmt::Expr(exit @ Expr::Return(_), _) => Some(text(exit)),
        Stmt::Macro(call) if last_name(&call.mac.path) == "bail" => Some(text(call)),
        _ => None,
    };
    match statement {
        Stmt::Expr(Expr::If(check), _) if check.else_branch.is_none() => {
            leaves(check.then_branch.stmts.last()?)
        }
        Stmt::Expr(Expr::Try(_), Some(_)) => Some(String::new()),
        Stmt::Local(local) => local
            .init
            .as_ref()
            .filter(|init| init.diverge.is_some() || matches!(*init.expr, Expr::Try(_)))
            .map(|_| String::new()),
        _ => None,
    }
}

/// It assigns to, or calls a method for its effect on, something that outlives the function.
fn changes_state(expr: &Expr, types: &Types<'_>) -> bool {
    fn is_outer(place: &Expr, types: &Types<'_>) -> bool {
        match place {
            Expr::Path(path) => types
                .variable(&path.path)
                .is_some_and(|variable| variable.written.name == "&mut"),
            Expr::Field(inner) => is_outer(&inner.base, types),
            Expr::Index(inner) => is_outer(&inner.expr, types),
            Expr::Unary(inner) => is_outer(&inner.expr, types),
            Expr::MethodCall(inner) => is_outer(&inner.receiver, types),
            _ => false,
        }
    }
    match expr {
        Expr::Assign(assign) => is_outer(&assign.left, types),
        Expr::Binary(binary) => {
            syntax::precedence(&binary.op) == 0 && is_outer(&binary.left, types)
        }
        Expr::MethodCall(call) => is_outer(&call.receiver, types) && !types.is_formatting(),
        _ => false,
    }
}

/// A closure with an effect is run whether or not its value is wanted.
pub fn changes(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let Expr::MethodCall(call) = expr else {
        return None;
    };
    let Some(Expr::Closure(closure)) = call.args.first().filter(|_| call.args.len() == 1) else {
        return None;
    };
    let eager = match call.method.to_string().as_str() {
        "then" => "then_some",
        "unwrap_or_else" => "unwrap_or",
        "or_else" => "or",
        "or_insert_with" => "or_insert",
        "get_or_insert_with" => "get_or_insert",
        _ => return None,
    };
    let mut effects = Effects(context.types, false);
    effects.visit_expr_mut(&mut (*closure.body).clone());
    let mut with_body = call.clone();
    with_body.args[0] = (*closure.body).clone();
    let change = call_tail(NAME, &with_body, &format!(".{eager}(#0)"));
    (closure.inputs.is_empty() && effects.1).then(|| {
        change
            .about(&closure.body, &call.receiver)
            .asking(Question::EffectOrder)
    })
}

/// Whether the code assigns, or calls something of the workspace's that may change state.
struct Effects<'a>(&'a Types<'a>, bool);

impl VisitMut for Effects<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.1 |= match &*expr {
            Expr::MethodCall(call) => self
                .0
                .method(call)
                .and_then(|its| its.receiver.as_ref())
                .is_some_and(|its| its.name == "&mut"),
            Expr::Call(call) => self
                .0
                .function(call)
                .is_some_and(|its| its.parameters.iter().any(|its| its.name == "&mut")),
            _ => changes_state(expr, self.0),
        };
        visit_mut::visit_expr_mut(self, expr);
    }
}
