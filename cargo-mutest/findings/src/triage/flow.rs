//! Tells whether the value of a statement leaves its function.

use super::conditions::refusal_in;
use super::site::{Function, Part, Site, range_of, words};
use std::collections::HashSet;
use std::ops::Range;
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

/// The local variable that the mutant's statement declares or assigns to, mutable or not.
pub fn assigned_local(site: &Site<'_>) -> Option<String> {
    match site.unit()?.part {
        Part::Statement(Stmt::Local(local)) => match &local.pat {
            syn::Pat::Ident(binding) => Some(binding.ident.to_string()),
            _ => None,
        },
        _ => updated_local(site),
    }
}

/// Whether the mutant's statement makes a variable that a later `?` or guard may still refuse.
pub fn is_checked_later(site: &Site<'_>) -> bool {
    let Some(unit) = site.unit() else {
        return false;
    };
    let Part::Statement(statement @ Stmt::Local(local)) = unit.part else {
        return false;
    };
    let mut names = words(&local.pat);
    names.retain(|name| name != "mut");
    let mentions = |code: &Expr| words(code).iter().any(|word| names.contains(word));
    let from_mutant = unit
        .block
        .iter()
        .skip_while(|it| !std::ptr::eq(*it, statement));
    from_mutant.skip(1).any(|later| match later {
        Stmt::Expr(Expr::If(guard), _) => {
            refusal_in(&guard.then_branch).is_some() && mentions(&guard.cond)
        }
        Stmt::Expr(check @ Expr::Try(_), _) => mentions(check),
        Stmt::Local(syn::Local {
            init: Some(init), ..
        }) => matches!(*init.expr, Expr::Try(_)) && mentions(&init.expr),
        _ => false,
    })
}

/// The places at which a function reads a variable for anything but its next value.
pub fn reads(variable: &str, function: Function<'_>) -> Vec<Range<usize>> {
    let mut search = Reads {
        variable,
        found: Vec::new(),
    };
    search.visit_block(function.body);
    search.found
}

struct Reads<'a> {
    variable: &'a str,
    found: Vec<Range<usize>>,
}

impl Visit<'_> for Reads<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let is_variable =
            |it: &Expr| matches!(it, Expr::Path(name) if name.path.is_ident(self.variable));
        if is_variable(expr) {
            self.found.push(range_of(expr));
        } else if !assignment(expr).is_some_and(|it| is_variable(it.target)) {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if words(&call.tokens).iter().any(|word| word == self.variable) {
            self.found.push(range_of(call));
        }
    }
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
