//! Decides how much harm each undetected mutant could do, and which of them one test would kill.
//!
//! It reads only the report, which holds the source, so it works as well on stored results of any
//! release. It goes by the structure of the code and by what the run observed. The names that users
//! chose mean nothing to it.
//!
//! `site` finds the syntax around a mutant. `conditions`, `calls`, `flow`, `numbers` and `grants`
//! say what that syntax does. From these, `equivalence` may give a [`Proof`], `judge` gives the
//! [`Harm`], `certainty` the [`Certainty`], and `group` the finding.

mod advice;
mod calls;
mod certainty;
mod conditions;
mod equivalence;
mod flow;
mod grants;
mod group;
mod harm;
mod judge;
mod modules;
mod numbers;
mod program;
mod site;
#[cfg(test)]
mod tests;

pub use certainty::Certainty;
pub use equivalence::Proof;
pub use harm::{Harm, Level};

use crate::report::{Changed, MutantResult, Report};
use group::Member;
use mutest_engine::model::text::Lines;
use mutest_engine::source::syntax;
use program::Program;
use site::{Outline, Site};

/// A file of a report, whose mutants can be changed while its text is being read.
struct OpenFile<'a> {
    path: &'a str,
    source: &'a str,
    mutants: &'a mut [MutantResult],
}

/// Whether to look for proofs of equivalence, which takes longer than all the rest.
#[derive(Clone, Copy, PartialEq)]
enum Proofs {
    Seek,
    KeepStored,
}

/// Sets the harm, the certainty and the group of each undetected mutant, and corrects what its gap
/// says where the code shows that to be wrong. Doing it again changes nothing.
pub fn assess(report: &mut Report) {
    assess_report(report, Proofs::KeepStored);
}

/// Like [`assess`], for the report of a run that has just ended. It also sets the proofs.
pub fn prove_and_assess(report: &mut Report) {
    assess_report(report, Proofs::Seek);
}

fn assess_report(report: &mut Report, proofs: Proofs) {
    for mutant in report.mutants_mut() {
        mutant
            .proof
            .take_if(|_| mutant.stale == Some(Changed::Function));
        mutant.harm = None;
        mutant.group = None;
    }
    if !report.mutants().any(is_open) {
        return;
    }
    let files = report.files.iter_mut().map(|(path, file)| OpenFile {
        path,
        source: &file.source,
        mutants: &mut file.mutants,
    });
    assess_files(files.collect(), proofs);
}

/// Assesses one mutant while its run still goes on, from its own file alone.
pub fn assess_alone(source: &str, mutant: &mut MutantResult) {
    let file = OpenFile {
        path: "",
        source,
        mutants: std::slice::from_mut(mutant),
    };
    assess_files(vec![file], Proofs::Seek);
}

fn is_open(mutant: &MutantResult) -> bool {
    mutant.status.is_undetected() && mutant.gap.is_some()
}

fn assess_files(mut files: Vec<OpenFile<'_>>, proofs: Proofs) {
    // A file of SQL does not parse, and its mutants need no syntax.
    let parse = |file: &OpenFile<'_>| syntax::parse_file(file.source).ok();
    let trees: Vec<_> = files.iter().map(parse).collect();
    let mut program = Program::default();
    for (file, tree) in files.iter().zip(&trees) {
        if let Some(tree) = tree {
            program.add_file(file.path, tree);
        }
    }

    let mut members = Vec::new();
    for (file, tree) in files.iter_mut().zip(&trees) {
        if !file.mutants.iter().any(is_open) {
            continue;
        }
        let outline = Outline::of(tree.as_deref());
        let lines = Lines::new(file.source);
        let unchecked = group::unchecked_functions(file.mutants);
        for mutant in file.mutants.iter_mut().filter(|mutant| is_open(mutant)) {
            let site = outline.site(file.source, lines.range(mutant.location));
            if proofs == Proofs::Seek {
                mutant.proof = equivalence::prove(mutant, &site, &program.modules);
            }
            let harm = assess_mutant(mutant, &site, &program);
            members.push(Member {
                path: file.path,
                mutant: mutant.clone(),
                is_in_unchecked_function: unchecked.contains(&mutant.function),
                site,
                harm,
            });
        }
    }

    let groups = group::assign(&members, &program);
    let mutants = files.iter_mut().flat_map(|file| file.mutants.iter_mut());
    for (mutant, group) in mutants.filter(|mutant| is_open(mutant)).zip(groups) {
        mutant.group = Some(group);
    }
}

fn assess_mutant(mutant: &mut MutantResult, site: &Site<'_>, program: &Program<'_>) -> Harm {
    if let Some(gap) = &mut mutant.gap {
        gap.likely_equivalent = mutant.proof.is_some();
    }
    let harm = judge::harm(mutant, site, program);
    mutant.harm = Some(harm);
    mutant.certainty = certainty::of(mutant, site);
    mutant.row_index = mutant.row.as_ref().and(site.index_in_array());
    advice::correct(mutant, site, harm);
    harm
}
