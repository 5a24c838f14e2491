//! Writes the witnesses as tests, and proves those tests.
//!
//! `cover` chooses a few witnesses that together kill all the mutants. `proposal` writes each as a
//! test, in several ways. `prove` keeps the ways that pass on the original and fail on the mutants'
//! plain edits, and this file makes a suggestion of the best one.

mod assertion;
mod cover;
mod debug_text;
mod layout;
mod naming;
mod proposal;
mod prove;

pub use cover::propose_tests;
pub use layout::one_line;

use crate::Context;
use crate::interruption::Completion;
use crate::stored::Suggestion;
use crate::throttle::Throttle;
use anyhow::Result;
use mutest_engine::model::text::count;
use mutest_engine::progress;
use proposal::Proposal;
use prove::{Candidate, Prover};
use std::path::Path;

/// Adds a suggestion for each proposal that is proven to kill some mutant.
pub fn prove_tests(
    context: &Context<'_>,
    proposals: &[Proposal<'_>],
    suggestions: &mut Vec<Suggestion>,
) -> Result<Completion> {
    if proposals.is_empty() {
        return Ok(Completion::Finished);
    }
    let tests = count(proposals.len(), "test");
    let edits = count(edit_count(proposals), "plain edit");
    progress::step("Proving", &format!("{tests} on {edits}"));

    let mut prover = Prover::new(context, proposals)?;
    prover.keep_passing_candidates()?;
    let edits_tried = Completion::of(try_plain_edits(&mut prover, proposals))?;
    for (number, proposal) in proposals.iter().enumerate() {
        if let Some(best) = prover.best_candidate(number) {
            let name = unused_name(proposal, suggestions)?;
            suggestions.push(suggestion(&context.project.root, proposal, best, name));
        }
    }
    let suite_checked = Completion::of(prover.keep_passing_in_suite(suggestions))?;
    Ok(edits_tried.and(suite_checked))
}

fn edit_count(proposals: &[Proposal<'_>]) -> usize {
    proposals
        .iter()
        .map(|proposal| proposal.mutants.len())
        .sum()
}

/// Tries each proposal on the plain edit of each mutant that it should kill.
fn try_plain_edits(prover: &mut Prover<'_>, proposals: &[Proposal<'_>]) -> Result<()> {
    let total = edit_count(proposals);
    let mut done = 0;
    let mut throttle = Throttle::start();
    for (number, proposal) in proposals.iter().enumerate() {
        for mutant in &proposal.mutants {
            if throttle.allows_line() {
                progress::step("Proving", &format!("{done}/{total}"));
            }
            prover.try_plain_edit(number, mutant)?;
            done += 1;
        }
    }
    Ok(())
}

/// The proposal's name, with a number if its module or an earlier suggestion has that name.
fn unused_name(proposal: &Proposal<'_>, earlier: &[Suggestion]) -> Result<String> {
    let mut taken = proposal.place.locate(&proposal.file.text)?.function_names;
    let in_same_file = earlier
        .iter()
        .filter(|other| other.file == proposal.file.path);
    taken.extend(in_same_file.map(|other| other.name.clone()));

    let mut name = proposal.name.clone();
    let mut number = 1;
    while taken.contains(&name) {
        number += 1;
        name = format!("{}_{number}", proposal.name);
    }
    Ok(name)
}

fn suggestion(root: &Path, proposal: &Proposal<'_>, best: &Candidate, name: String) -> Suggestion {
    let head = format!("{}{}", proposal.conditions, proposal.frame.head(&name));
    let function = layout::indented_function(&head, &best.body);
    let depth = proposal.place.modules.len();
    let formatted = layout::rustfmt(&function, root, proposal.file, depth);
    Suggestion {
        name,
        file: proposal.file.path.clone(),
        place: proposal.place.clone(),
        addition: crate::stored::Addition::Test,
        code: formatted.unwrap_or(function),
        question: proposal.question(&best.body),
        kills: best.kills.clone(),
    }
}
