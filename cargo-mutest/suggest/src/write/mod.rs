//! Writes the witnesses as tests, and proves those tests.
//!
//! `cover` chooses a few witnesses that together kill all the mutants, and that `reliability` finds
//! no flaw in. `proposal` writes each in several `forms`, with an `assertion` and a name from
//! `naming`. `prove` keeps the forms that pass on the original and fail on the mutants' plain edits,
//! and this file makes a suggestion of the best one.

mod assertion;
mod cover;
mod forms;
mod layout;
mod naming;
mod proposal;
mod prove;
mod reliability;

pub use layout::one_line;

use crate::Context;
use crate::interruption::Completion;
use crate::search::{Comparer, Searched, short_location};
use crate::stored::{Addition, Panic, Suggestion, Suggestions};
use crate::throttle::Throttle;
use anyhow::Result;
use forms::{Form, Surroundings};
use layout::Formatter;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::count;
use mutest_engine::progress;
use proposal::{Goal, Proposal};
use prove::{Candidate, Prover};
use reliability::Globals;

/// Adds to `found` a test for each panic, and the tests that are proven to kill some mutant.
pub fn write_tests(
    context: &Context<'_>,
    comparer: &Comparer<'_>,
    searched: &Searched,
    mutants: &[&Mutant],
    found: &mut Suggestions,
) -> Result<Completion> {
    let index = &context.index;
    let globals = Globals::of(context.files, index);
    let cover = cover::choose_tests(comparer, index, &globals, &searched.witnesses, mutants)?;
    found.notes.extend(cover.notes);
    let mut proposals = cover.proposals;
    let panics = searched.panics.iter();
    proposals.extend(panics.map(|case| Proposal::reproducing(comparer, index, case)));
    if proposals.is_empty() {
        return Ok(Completion::Finished);
    }
    let tests = count(proposals.len(), "test");
    let edits = count(edit_count(&proposals), "plain edit");
    progress::step("Proving", &format!("{tests} on {edits}"));

    let mut prover = Prover::new(context, &proposals)?;
    prover.keep_working_candidates(&mut found.notes)?;
    let edits_tried = Completion::of(try_plain_edits(&mut prover, &proposals))?;
    let formatter = Formatter::new(context);
    for (number, proposal) in proposals.iter().enumerate() {
        if let Some(best) = prover.best_candidate(number) {
            add_result(proposal, best, &formatter, found)?;
        }
    }
    let suite_checked = Completion::of(prover.keep_passing_in_suite(&globals, found))?;
    Ok(edits_tried.and(suite_checked))
}

fn edit_count(proposals: &[Proposal<'_>]) -> usize {
    proposals
        .iter()
        .map(|proposal| proposal.mutants().len())
        .sum()
}

/// Tries each proposal on the plain edit of each mutant that it should kill.
fn try_plain_edits(prover: &mut Prover<'_>, proposals: &[Proposal<'_>]) -> Result<()> {
    let total = edit_count(proposals);
    let mut done = 0;
    let mut throttle = Throttle::start();
    for (number, proposal) in proposals.iter().enumerate() {
        for mutant in proposal.mutants() {
            if throttle.allows_line() {
                progress::step("Proving", &format!("{done}/{total}"));
            }
            prover.try_plain_edit(number, mutant)?;
            done += 1;
        }
    }
    Ok(())
}

/// Stores a proven candidate, as a suggestion or as the test for a panic.
fn add_result(
    proposal: &Proposal<'_>,
    best: &Candidate,
    formatter: &Formatter<'_>,
    found: &mut Suggestions,
) -> Result<()> {
    let form = &best.form;
    let name = match form.addition {
        Addition::Test => unused_name(proposal, &form.name, &found.suggestions)?,
        _ => form.name.clone(),
    };
    let code = finished_code(proposal, form, &name, formatter);
    let file = proposal.file.path.clone();
    match &proposal.goal {
        Goal::Reproduce(reply) => found.panics.push(Panic {
            location: short_location(&reply.place),
            message: reply.detail.lines().next().unwrap_or_default().to_owned(),
            file,
            code,
        }),
        Goal::Kill(_) => found.suggestions.push(Suggestion {
            name,
            file,
            place: proposal.place.clone(),
            addition: form.addition.clone(),
            code,
            question: form.question.clone(),
            kills: best.kills.clone(),
        }),
    }
    Ok(())
}

/// The name, with a number if the proposal's module or an earlier suggestion has that name.
fn unused_name(proposal: &Proposal<'_>, wanted: &str, earlier: &[Suggestion]) -> Result<String> {
    let mut taken = proposal.place.locate(&proposal.file.text)?.function_names;
    let in_same_file = earlier
        .iter()
        .filter(|other| other.file == proposal.file.path);
    taken.extend(in_same_file.map(|other| other.name.clone()));

    let mut name = wanted.to_owned();
    let mut number = 1;
    while taken.contains(&name) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    Ok(name)
}

fn finished_code(
    proposal: &Proposal<'_>,
    form: &Form,
    name: &str,
    formatter: &Formatter<'_>,
) -> String {
    let depth = proposal.place.modules.len();
    match form.addition {
        Addition::Row { .. } => form.code.clone(),
        Addition::Assertion { .. } => formatter.statements(&form.code, proposal.file, depth),
        Addition::Test => {
            let Surroundings { before, after } = form.surroundings(name);
            let function = format!("{before}{}{after}", layout::indented(&form.code));
            formatter.function(&function, proposal.file, depth)
        }
    }
}
