//! Tells whether the value of a statement leaves its function.

use super::site::{Function, Part, Site, words};
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Stmt};

/// Whether the mutant's statement computes a part of the result, or stores outside the function.
pub fn leaves_function(site: &Site<'_>) -> bool {
    let Some(function) = site.function() else {
        return false;
    };
    for node in &site.ancestors {
        let targets = match node.part {
            Part::Expression(Expr::Return(_)) => return true,
            Part::Expression(Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)) => return false,
            Part::Statement(Stmt::Expr(_, Some(_))) => return false,
            Part::Statement(Stmt::Local(local)) => words(&local.pat),
            Part::Expression(expr) => match assignment(expr) {
                Some(assigned) if is_outside(assigned.target, function) => return true,
                Some(assigned) => words(assigned.target),
                None => continue,
            },
            Part::Function(_) => return true,
            _ => continue,
        };
        let returned = returned_names(function);
        return targets.iter().any(|name| returned.contains(name));
    }
    false
}

/// Whether a statement changes something that outlives its function, such as a field of `self`.
pub fn writes_outside(statement: &Expr, function: Function<'_>) -> bool {
    match (statement, assignment(statement)) {
        (_, Some(assigned)) => is_outside(assigned.target, function),
        (Expr::MethodCall(call), _) => starts_at_parameter(&call.receiver, function),
        (Expr::Await(awaited), _) => writes_outside(&awaited.base, function),
        _ => false,
    }
}

/// The mutable local variable that the mutant's statement declares or assigns to.
pub fn updated_local(site: &Site<'_>) -> Option<String> {
    let name = match site.unit()?.part {
        Part::Statement(Stmt::Local(local)) => match &local.pat {
            syn::Pat::Ident(binding) if binding.mutability.is_some() => &binding.ident,
            _ => return None,
        },
        Part::Statement(Stmt::Expr(expr, _)) => match assignment(expr)?.target {
            Expr::Path(target) => target.path.get_ident()?,
            _ => return None,
        },
        _ => return None,
    };
    Some(name.to_string())
}

fn is_outside(target: &Expr, function: Function<'_>) -> bool {
    !matches!(target, Expr::Path(_)) && starts_at_parameter(target, function)
}

fn starts_at_parameter(place: &Expr, function: Function<'_>) -> bool {
    let parameters = words(&function.signature.inputs);
    let words = words(place);
    words.first().is_some_and(|name| parameters.contains(name))
}

struct Assignment<'a> {
    target: &'a Expr,
    value: &'a Expr,
}

fn assignment(expr: &Expr) -> Option<Assignment<'_>> {
    use BinOp::{AddAssign, DivAssign, MulAssign, RemAssign, SubAssign};
    let (target, value) = match expr {
        Expr::Assign(assign) => (&assign.left, &assign.right),
        Expr::Binary(binary) => match binary.op {
            AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_) => {
                (&binary.left, &binary.right)
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(Assignment { target, value })
}

/// The names from whose values the function computes its result.
fn returned_names(function: Function<'_>) -> HashSet<String> {
    let mut flows = Flows::default();
    flows.visit_block(function.body);
    if let Some(tail) = function.tail()
        && !matches!(tail, Expr::Loop(_))
    {
        flows.returned.extend(words(tail));
    }
    // Values mostly flow down the page, so one pass upwards finds their sources.
    for step in flows.steps.iter().rev() {
        if step.targets.iter().any(|it| flows.returned.contains(it)) {
            flows.returned.extend(step.sources.iter().cloned());
        }
    }
    flows.returned
}

#[derive(Default)]
struct Flows {
    returned: HashSet<String>,
    steps: Vec<Step>,
}

/// A `let` or an assignment.
struct Step {
    targets: Vec<String>,
    sources: Vec<String>,
}

impl Visit<'_> for Flows {
    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(initial) = &local.init {
            let mut targets = words(&local.pat);
            targets.retain(|word| word != "mut");
            let sources = words(&initial.expr);
            self.steps.push(Step { targets, sources });
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        if let Expr::Return(exit) = expr {
            self.returned.extend(words(&exit.expr));
        } else if let Some(assigned) = assignment(expr) {
            self.steps.push(Step {
                targets: words(assigned.target),
                sources: words(assigned.value),
            });
        }
        visit::visit_expr(self, expr);
    }
}
