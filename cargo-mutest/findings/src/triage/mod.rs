//! Decides how much harm each undetected mutant could do, and which of them one test would kill.
//!
//! It reads only the report, which holds the source, so it works as well on stored results of any
//! release. It goes by the structure of the code and by what the run observed. The names that users
//! chose mean nothing to it.
//!
//! `site` finds the syntax around a mutant. `conditions`, `calls` and `flow` say what that syntax
//! does. From these, `judge` gives the [`Harm`] and `group` the finding.

mod advice;
mod calls;
mod conditions;
mod equivalence;
mod flow;
mod group;
mod harm;
mod judge;
mod site;
#[cfg(test)]
mod tests;

pub use harm::{Harm, Level};

use crate::report::{MutantResult, Report};
use calls::Callees;
use group::Member;
use mutest_engine::model::text::Lines;
use mutest_engine::source::syntax;
use site::Outline;

/// Sets the harm and the group of each undetected mutant, and corrects what its gap says where the
/// code shows that to be wrong. Doing it again changes nothing.
pub fn assess(report: &mut Report) {
    for mutant in report.mutants_mut() {
        mutant.harm = None;
        mutant.group = None;
    }
    if !report.mutants().any(is_open) {
        return;
    }
    let callees = Callees::of(report.files.values().map(|file| file.source.as_str()));
    for file in report.files.values_mut() {
        if file.mutants.iter().any(is_open) {
            assess_file(&file.source, &mut file.mutants, &callees);
        }
    }
}

/// Assesses one mutant while its run still goes on, from its own file alone.
pub fn assess_alone(source: &str, mutant: &mut MutantResult) {
    let callees = Callees::of([source].into_iter());
    assess_file(source, std::slice::from_mut(mutant), &callees);
}

fn is_open(mutant: &MutantResult) -> bool {
    mutant.status.is_undetected() && mutant.gap.is_some()
}

fn assess_file(source: &str, mutants: &mut [MutantResult], callees: &Callees) {
    // A file of SQL does not parse, and its mutants need no syntax.
    let parsed = syntax::parse_file(source).ok();
    let outline = Outline::of(parsed.as_deref());
    let lines = Lines::new(source);

    let mut members = Vec::new();
    for (index, mutant) in mutants.iter_mut().enumerate() {
        if !is_open(mutant) {
            continue;
        }
        let site = outline.site(source, lines.range(mutant.location));
        equivalence::keep_only_if_proven(mutant, &site);
        let harm = judge::harm(mutant, &site, callees);
        advice::correct(mutant, &site, harm);
        mutant.harm = Some(harm);
        members.push(Member { index, site, harm });
    }
    group::assign(mutants, &members);
}
