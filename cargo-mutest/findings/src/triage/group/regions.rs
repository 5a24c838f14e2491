//! Finds the code that a mutant takes out of action. If the tests pass without that code, they pass
//! with any change to it, and the test that needs it is the one that all those changes lack.

use super::super::Harm;
use super::super::conditions::{bare, leaves};
use super::super::site::{Node, Part, Site, range_of};
use super::Member;
use mutest_engine::model::verdict::Status;
use std::ops::Range;
use syn::{Expr, ExprIf, Stmt};

/// The bytes of the code that the mutant deletes or goes round.
pub fn skipped_by(member: &Member<'_>) -> Vec<Range<usize>> {
    let site = &member.site;
    let Some(unit) = site.unit() else {
        return Vec::new();
    };
    let replacement = member.mutant.replacement.trim();
    let is_unreached = member.mutant.status == Status::NoCoverage;
    match (unit.part, replacement.parse()) {
        // No test enters a branch of a condition that no test comes to.
        (Part::Condition(branch), _) if is_unreached => vec![range_of(branch)],
        _ if is_unreached => Vec::new(),
        (Part::Condition(branch), Ok(outcome)) if site.covers(bare(&branch.cond)) => {
            skipped_by_outcome(branch, outcome, unit)
        }
        _ if member.operator() == "statement" => {
            vec![loop_of_sole_statement(site, unit).unwrap_or(site.range.clone())]
        }
        _ if replacement.is_empty() => vec![site.range.clone()],
        _ => Vec::new(),
    }
}

/// The bytes around an unreached mutant that no test runs either.
pub fn unreached_around(member: &Member<'_>) -> Option<Range<usize>> {
    if member.harm == Harm::Uncalled {
        return Some(member.site.function()?.range());
    }
    let unit = member.site.unit()?;
    (member.mutant.status == Status::NoCoverage).then(|| unit.range.clone())
}

fn skipped_by_outcome(branch: &ExprIf, outcome: bool, unit: &Node<'_>) -> Vec<Range<usize>> {
    let mut skipped = vec![range_of(&branch.cond)];
    if !outcome {
        skipped.push(range_of(&branch.then_branch));
        return skipped;
    }
    skipped.extend(branch.else_branch.iter().map(|(_, code)| range_of(code)));
    let is_own_statement = unit.block.iter().any(
        |statement| matches!(statement, Stmt::Expr(Expr::If(it), _) if std::ptr::eq(it, branch)),
    );
    if is_own_statement
        && leaves(&branch.then_branch)
        && let Some(last) = unit.block.last()
    {
        skipped.push(range_of(branch).end..range_of(last).end);
    }
    skipped
}

/// A loop without its only statement does nothing.
fn loop_of_sole_statement(site: &Site<'_>, unit: &Node<'_>) -> Option<Range<usize>> {
    site.ancestors.iter().find_map(|node| {
        let body = match node.part {
            Part::Expression(Expr::ForLoop(repeat)) => &repeat.body,
            Part::Expression(Expr::While(repeat)) => &repeat.body,
            _ => return None,
        };
        let is_sole = body.stmts.len() == 1 && std::ptr::eq(&body.stmts[..], unit.block);
        is_sole.then(|| node.range.clone())
    })
}
