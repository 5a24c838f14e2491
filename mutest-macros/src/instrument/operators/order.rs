//! `order` lets an effect happen before the check that should prevent it, or exchanges two checks.
//!
//! ```text
//! check(amount)?; self.total += amount;  →  self.total += amount; check(amount)?;
//! cached.unwrap_or_else(|| self.load())  →  cached.unwrap_or(self.load())
//! ```

use super::edit::{template, without_receiver};
use super::Context;
use crate::instrument::change::{kept, new, Change};
use crate::instrument::syntax::{last_name, mentions, text, Precedence};
use crate::instrument::types::{bound_names, Types};
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Stmt};

const NAME: &str = "order";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    match expr {
        Expr::MethodCall(call) => Vec::from_iter(evaluate_eagerly(call, context.types)),
        _ => Vec::new(),
    }
}

/// Runs the body of a closure that has an effect, whether or not its value is wanted.
fn evaluate_eagerly(call: &ExprMethodCall, types: &Types<'_>) -> Option<Change> {
    let Expr::Closure(closure) = call.args.first()? else {
        return None;
    };
    let eager_call = match call.method.to_string().as_str() {
        "then" => ".then_some(#0)",
        "unwrap_or_else" => ".unwrap_or(#0)",
        "or_else" => ".or(#0)",
        "or_insert_with" => ".or_insert(#0)",
        "get_or_insert_with" => ".get_or_insert(#0)",
        _ => return None,
    };
    if call.args.len() != 1 || !closure.inputs.is_empty() || !has_effect(&closure.body, types) {
        return None;
    }
    let pieces = template(eager_call, &[kept(&closure.body)]);
    let change = Change::replace(NAME, without_receiver(call), pieces)
        .preceded_by(&call.receiver)
        .about_both(&closure.body, &call.receiver);
    Some(change.asking(Question::EffectOrder))
}

/// Exchanges two statements that follow each other. The walker, which holds the rest of their
/// block, makes the edited node.
pub fn exchange(first: &Stmt, second: &Stmt, types: &Types<'_>) -> Option<Change> {
    let is_effect = |statement: &Stmt| matches!(statement, Stmt::Expr(expr, Some(_)) if changes_state(expr, types));
    let exchanged = |question: Question| {
        let pieces = vec![kept(second), new(" "), kept(first)];
        Change::replace(NAME, quote!(#first #second), pieces).asking(question)
    };
    // The question names the effect first.
    let change = match (Check::of(first), Check::of(second)) {
        (Some(Check::ReturnsError(one)), Some(Check::ReturnsError(other))) if one != other => {
            exchanged(Question::CheckOrder).about_both(first, second)
        }
        (Some(_), None) if is_effect(second) => {
            exchanged(Question::EffectOrder).about_both(second, first)
        }
        (None, Some(_)) if is_effect(first) => {
            exchanged(Question::EffectOrder).about_both(first, second)
        }
        _ => return None,
    };
    if uses_variable_of(second, first) || uses_variable_of(first, second) {
        return None;
    }
    Some(change)
}

/// Whether one statement names a variable that the other declares.
pub fn uses_variable_of(user: &Stmt, declaration: &Stmt) -> bool {
    let Stmt::Local(local) = declaration else {
        return false;
    };
    let names = bound_names(&local.pat);
    mentions(&user.to_token_stream(), &|word| {
        names.iter().any(|name| name == word)
    })
}

/// Whether the statement may leave the function early.
pub fn is_check(statement: &Stmt) -> bool {
    Check::of(statement).is_some()
}

/// A statement that may leave the function early.
enum Check {
    /// An `if` that ends in `return Err(..)`, with the text of that.
    ReturnsError(String),
    /// An `if` with another exit, a `?`, or a `let else`.
    Other,
}

impl Check {
    fn of(statement: &Stmt) -> Option<Check> {
        match statement {
            Stmt::Expr(Expr::If(branch), _) if branch.else_branch.is_none() => {
                Check::ending_in(branch.then_branch.stmts.last()?)
            }
            Stmt::Expr(Expr::Try(_), Some(_)) => Some(Check::Other),
            Stmt::Local(local) => {
                let init = local.init.as_ref()?;
                let may_exit = init.diverge.is_some() || matches!(*init.expr, Expr::Try(_));
                may_exit.then_some(Check::Other)
            }
            _ => None,
        }
    }

    fn ending_in(last: &Stmt) -> Option<Check> {
        match last {
            Stmt::Expr(exit @ Expr::Return(_), _) => match text(exit) {
                code if code.starts_with("returnErr(") => Some(Check::ReturnsError(code)),
                _ => Some(Check::Other),
            },
            Stmt::Macro(call) if last_name(&call.mac.path) == "bail" => Some(Check::Other),
            _ => None,
        }
    }
}

/// Whether the expression assigns to, or calls a method on, something that outlives the function.
fn changes_state(expr: &Expr, types: &Types<'_>) -> bool {
    let target = match expr {
        Expr::Assign(assign) => &assign.left,
        Expr::Binary(binary) if Precedence::of(&binary.op) == Precedence::Assignment => {
            &binary.left
        }
        Expr::MethodCall(call) if !types.is_formatting() => &call.receiver,
        _ => return false,
    };
    is_behind_mutable_reference(target, types)
}

fn is_behind_mutable_reference(place: &Expr, types: &Types<'_>) -> bool {
    let base = match place {
        Expr::Path(name) => {
            let variable = types.variable(&name.path);
            return variable.is_some_and(|variable| is_mutable_reference(&variable.ty));
        }
        Expr::Field(access) => &access.base,
        Expr::Index(access) => &access.expr,
        Expr::Unary(unary) => &unary.expr,
        Expr::MethodCall(call) => &call.receiver,
        _ => return false,
    };
    is_behind_mutable_reference(base, types)
}

fn is_mutable_reference(ty: &Type) -> bool {
    ty.name == "&mut"
}

/// Whether any part of the code assigns, or calls something of the workspace's that takes a `&mut`.
fn has_effect(code: &Expr, types: &Types<'_>) -> bool {
    let mut search = EffectSearch {
        types,
        found: false,
    };
    // Only syn's mutable visitor is compiled, so it gets a copy.
    search.visit_expr_mut(&mut code.clone());
    search.found
}

struct EffectSearch<'a> {
    types: &'a Types<'a>,
    found: bool,
}

impl VisitMut for EffectSearch<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.found |= match &*expr {
            Expr::MethodCall(call) => {
                let method = self.types.method(call);
                method.is_some_and(|method| method.receiver.iter().any(is_mutable_reference))
            }
            Expr::Call(call) => {
                let function = self.types.function(call);
                function
                    .is_some_and(|function| function.parameters.iter().any(is_mutable_reference))
            }
            other => changes_state(other, self.types),
        };
        visit_mut::visit_expr_mut(self, expr);
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn an_effect_happens_before_its_check() {
        let source = "fn f(n: &mut u8) { check()?; *n += 1; }";
        assert_eq!(
            edits(NAME, source),
            ["check()?; *n += 1; => *n += 1; check()?;"]
        );
    }

    #[test]
    fn a_closure_with_an_effect_always_runs() {
        let source = "
            impl Ids { fn take(&mut self) -> u8 {} }
            fn f(n: &mut Ids) -> u8 { a.unwrap_or_else(|| n.take()) }
        ";
        let expected = ["a.unwrap_or_else(|| n.take()) => a.unwrap_or(n.take())"];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn local_effects_and_effects_that_need_the_check_are_left_alone() {
        let source = "fn f(mut n: u8) { check()?; n += 1; a.unwrap_or_else(|| g()); }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f(n: &mut u8) { let step = check()?; *n += step; }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
