//! Names what a test would have to do to kill a mutant. Mutants of one file that share such a need
//! are one group.

use super::super::calls::without_adapters;
use super::super::conditions::{Condition, first_clause, returns_early};
use super::super::site::{Arm, Part, Site, contains, range_of, words};
use super::super::{Harm, flow, judge};
use super::Member;
use crate::explanation::{Diagnosis, Propagation};
use crate::report::MutantResult;
use mutest_engine::model::verdict::Status;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::{Expr, Stmt};

/// The families whose cause says all that there is to say about the missing test.
const GROUPED_BY_CAUSE: [&str; 3] = ["sql", "revert", "attribute"];

/// Something that a test would have to do.
#[derive(PartialEq, Eq, Hash)]
pub enum Need {
    /// Close the gap that has this cause.
    Cause(String),
    /// Check what this function does at all.
    Function(String),
    /// Vary these variables of the condition that starts at this byte.
    Clause(usize, BTreeSet<String>),
    /// Check what the code at these bytes computes or does.
    Code(Range<usize>),
    /// Make the call at these bytes fail.
    Failure(Range<usize>),
    /// Tell apart the two values that this edit confuses in this function.
    Difference(String, String),
    /// Follow this mutable variable of this function, such as a counter.
    Variable(String, String),
    /// Give invalid texts to the pattern on this line.
    Pattern(usize),
    /// Make the database or I/O fail.
    Fault,
}

/// `file` has all the members of the mutant's file.
pub fn of(member: &Member<'_>, file: &[Member<'_>]) -> Vec<Need> {
    let mutant = &member.mutant;
    let Some(gap) = &mutant.gap else {
        return Vec::new();
    };
    let cause = Need::Cause(gap.cause.clone());
    let operator = member.operator();
    let is_unchecked = mutant.diagnosis == Some(Diagnosis::Unchecked);
    let is_about_whole_function = (is_unchecked || mutant.replaces_body())
        && member.is_in_unchecked_function
        && !member.stands_apart();
    match member.harm {
        // No test kills it, so it must not stand among mutants that one would.
        Harm::Equivalent => Vec::new(),
        Harm::NeedsFault => vec![Need::Fault],
        Harm::Uncalled => vec![cause],
        _ if is_about_whole_function => vec![Need::Function(mutant.function.clone())],
        _ if GROUPED_BY_CAUSE.contains(&operator) => vec![cause],
        _ if operator == "regex" => vec![Need::Pattern(mutant.location.start.line)],
        _ if mutant.in_constant || member.site.function().is_none() => {
            needs_of_constant(mutant, cause, file)
        }
        _ if gap.propagation == Some(Propagation::Reached) => vec![cause],
        _ if mutant.status == Status::NoCoverage => needs_of_unreached(mutant, &member.site, cause),
        // The cause of such a mutant names only its line or its function.
        _ if is_unchecked => needs_by_place(member, file),
        _ => {
            let mut needs = needs_by_place(member, file);
            needs.push(cause);
            needs
        }
    }
}

/// The test of the first condition that uses a constant kills the mutants of its value too.
fn needs_of_constant(constant: &MutantResult, cause: Need, file: &[Member<'_>]) -> Vec<Need> {
    let name = constant.function.rsplit("::").next().unwrap_or_default();
    let of_condition = file.iter().find_map(|member| {
        let condition = Condition::around(&member.mutant, &member.site)?;
        let is_used = words(condition.clause).iter().any(|word| word == name);
        is_used.then(|| need_of_clause(condition.whole, condition.clause))
    });
    std::iter::once(cause).chain(of_condition).collect()
}

fn needs_by_place(member: &Member<'_>, file: &[Member<'_>]) -> Vec<Need> {
    let Member { mutant, site, .. } = member;
    // Each call of a builder chain needs its own test, though the chain is one statement.
    let mut deleted_calls = file.iter().filter(|it| it.harm == Harm::DropsLayer);
    if let Some(call) = deleted_calls.find(|it| contains(&it.site.range, &site.range)) {
        return vec![Need::Code(call.site.range.clone())];
    }
    let mut needs = Vec::from_iter(need_of_site(mutant, site));
    if [Harm::Unknown, Harm::ChangesNumber].contains(&member.harm)
        && let Some(variable) = flow::updated_local(site)
    {
        needs.push(Need::Variable(mutant.function.clone(), variable));
    }
    if mutant.mutator_name == "sibling" {
        let function = mutant.function.clone();
        needs.push(Need::Difference(function, mutant.description.clone()));
    }
    needs
}

/// Code that no test runs also belongs with the condition, the arm or the call that leads to it.
fn needs_of_unreached(mutant: &MutantResult, site: &Site<'_>, cause: Need) -> Vec<Need> {
    let mut needs = vec![cause];
    if let Some(condition) = Condition::around(mutant, site) {
        needs.push(need_of_clause(condition.whole, condition.clause));
    } else if let Some(Part::Arm(arm)) = site.unit().map(|node| node.part) {
        needs.push(need_of_arm(arm, site));
    }
    needs.extend(need_of_failure(mutant, site));
    needs
}

fn need_of_site(mutant: &MutantResult, site: &Site<'_>) -> Option<Need> {
    if let Some(condition) = Condition::around(mutant, site) {
        return Some(need_of_clause(condition.whole, condition.clause));
    }
    if let Some(branch) = site.if_of_sole_statement()
        && (["statement", "jump"].contains(&mutant.mutator_name.as_str()) || returns_early(branch))
        && !matches!(site.statement_expression(), Some(Expr::Try(_)))
    {
        return Some(need_of_condition(&branch.cond));
    }
    let unit = site.unit()?;
    if let Part::Arm(arm) = unit.part {
        return Some(need_of_arm(arm, site));
    }
    let is_call_statement = matches!(
        unit.part,
        Part::Statement(Stmt::Expr(Expr::Try(_), Some(_)))
    );
    if !is_call_statement && let Some(need) = need_of_failure(mutant, site) {
        return Some(need);
    }
    Some(Need::Code(unit.range.clone()))
}

fn need_of_failure(mutant: &MutantResult, site: &Site<'_>) -> Option<Need> {
    let call = judge::failing_call(mutant, site)?;
    Some(Need::Failure(range_of(without_adapters(call))))
}

fn need_of_condition(condition: &Expr) -> Need {
    need_of_clause(condition, first_clause(condition))
}

/// Clauses about the same variables need one test, as the three of a rule for leap years do.
fn need_of_clause(condition: &Expr, clause: &Expr) -> Need {
    let mut variables = Variables::default();
    syn::visit::Visit::visit_expr(&mut variables, clause);
    Need::Clause(range_of(condition).start, variables.0)
}

/// An arm belongs with its guard, or with the guard that decides whether it gets anything. All the
/// arms of a table of plain values need one test.
fn need_of_arm(arm: Arm<'_>, site: &Site<'_>) -> Need {
    let pattern = site.text(arm.pattern());
    let mut twins = arm
        .siblings()
        .filter(|it| site.text(it.pattern()) == pattern);
    if let Some(guard) = twins.find_map(Arm::guard) {
        return need_of_condition(guard);
    }
    // A table often ends in an arm that refuses all other input, which needs a test of its own.
    let mut rows = arm
        .siblings()
        .filter(|it| !matches!(it.pattern(), syn::Pat::Wild(_)));
    if is_plain(arm.body()) && rows.all(|it| is_plain(it.body())) {
        Need::Code(range_of(arm.owner))
    } else {
        Need::Code(range_of(arm.pattern()))
    }
}

fn is_plain(value: &Expr) -> bool {
    match value {
        Expr::Lit(_) | Expr::Path(_) | Expr::Macro(_) => true,
        Expr::Unary(unary) => is_plain(&unary.expr),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_plain),
        _ => false,
    }
}

/// The variables and fields in an expression. Constants and the names of functions are left out.
#[derive(Default)]
struct Variables(BTreeSet<String>);

impl syn::visit::Visit<'_> for Variables {
    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        let name = path.path.get_ident().map(ToString::to_string);
        self.0
            .extend(name.filter(|name| !name.starts_with(char::is_uppercase)));
    }

    fn visit_member(&mut self, field: &syn::Member) {
        self.0.extend(words(field));
    }
}
