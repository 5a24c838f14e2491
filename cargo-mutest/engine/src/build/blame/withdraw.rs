//! Decides what becomes of the mutants that errors are blamed on.
//!
//! A mutant is first built beside the original, behind a switch at its own expression. An error
//! there may be the switch's doing, so the mutant is then built as a copy of its function's whole
//! body. That copy is the plain edit, so its errors settle whether the mutant compiles.

use super::{UnnamedError, locate};
use crate::build::history::History;
use cargo_metadata::diagnostic::Diagnostic;
use mutest_protocol::listing::{Extent, ListedFunction, ListedMutant};
use mutest_protocol::plan::BuildState;
use std::collections::BTreeSet;

/// The codes for a missing operator, trait or method, which is missing however the edit is made.
const MISSING_IMPLEMENTATION: [&str; 5] = ["E0277", "E0368", "E0369", "E0599", "E0600"];
/// The codes for an item that is defined twice. A copy of a body repeats the items inside it, which
/// the plain edit would not.
const DEFINED_TWICE: [&str; 3] = ["E0119", "E0428", "E0592"];
const MISMATCHED_TYPES: &str = "E0308";

/// For this many strikes, only the mutants near a function's errors are suspected.
pub const STRIKES_FOR_NEARBY_MUTANTS: u32 = 2;
/// After this many strikes, a function is left as written. An error that comes only with code
/// generation never shows in a round that names mutants, so no other step would end it.
const MOST_STRIKES: u32 = 5;

/// The new state of a mutant that has these errors behind a switch at its own expression.
pub fn failed_switch(errors: &[&Diagnostic]) -> BuildState {
    let mut codes = errors.iter().map(|error| code_of(error));
    if codes.all(|code| MISSING_IMPLEMENTATION.contains(&code)) {
        BuildState::Invalid
    } else {
        BuildState::CopyUnchecked
    }
}

/// The new state of a mutant that has these errors as a copy of its function's body.
pub fn failed_copy(function: &ListedFunction, errors: &[&Diagnostic]) -> BuildState {
    let comes_from_copying = |error: &&Diagnostic| {
        let code = code_of(error);
        // The copies of a function that returns `impl Trait` must all return the same type.
        DEFINED_TWICE.contains(&code) || (function.is_opaque && code == MISMATCHED_TYPES)
    };
    let is_about_our_code = |error: &&Diagnostic| error.message.contains("__mutest");
    if errors.iter().all(comes_from_copying) || errors.iter().any(is_about_our_code) {
        BuildState::Unswitchable
    } else {
        BuildState::Invalid
    }
}

pub fn code_of(error: &Diagnostic) -> &str {
    error.code.as_ref().map_or("", |code| &code.code)
}

/// Withdraws the speculative mutants that the errors point at. Returns whether there were any.
///
/// A type error hides those of the borrow checker, which so may come only once the function's
/// mutants are no longer named. A speculative mutant is not worth the rounds to name it again.
pub fn speculative_mutants(
    function: &ListedFunction,
    errors: &[UnnamedError<'_>],
    history: &mut History,
) -> bool {
    let spans: Vec<Extent> = errors
        .iter()
        .flat_map(|error| &error.diagnostic.spans)
        .filter(|span| span.line_start == span.line_end)
        .map(locate::extent_of)
        .collect();
    history.update(function, |index, old| {
        let mutant = &function.mutants[index];
        let points_at_it = |span: &Extent| {
            span.start.line == mutant.extent.start.line && span.overlaps(mutant.extent)
        };
        if mutant.question.is_some() && old.is_built() && spans.iter().any(points_at_it) {
            BuildState::Invalid
        } else {
            old
        }
    })
}

/// Moves a function whose errors name no mutant to a plainer form. Returns whether there was one.
///
/// The forms are, in order: each mutant named again, the likely mutants as copies, all of them as
/// copies, and the function as written. `strikes` counts this round too.
pub fn step_down(
    function: &ListedFunction,
    errors: &[UnnamedError<'_>],
    strikes: u32,
    history: &mut History,
) -> bool {
    if strikes > MOST_STRIKES {
        return history.withdraw_all(function, BuildState::AsWritten);
    }
    let has_copies = function.switches().any(|built| built.switch.is_copy());
    if function.is_opaque && has_copies {
        // A copy that returns another type sets the hidden type, and the original gets the error.
        return withdraw_copies(function, history);
    }

    let were_all_named = function.switches().all(|built| built.switch.is_unchecked);
    let mut suspects = uncopied_mutants(function, |mutant| is_likely_cause(mutant, errors));
    if were_all_named && (suspects.is_empty() || strikes > STRIKES_FOR_NEARBY_MUTANTS) {
        suspects = uncopied_mutants(function, |_| true);
    }
    if were_all_named && suspects.is_empty() {
        return history.withdraw_all(function, BuildState::AsWritten);
    }
    history.update(function, |index, old| {
        if old.is_built() && suspects.contains(&index) {
            BuildState::CopyUnchecked
        } else {
            old.doubted()
        }
    })
}

/// Has the built mutants at these indices checked as copies. Returns whether there were any.
pub fn into_copies(
    function: &ListedFunction,
    indices: &BTreeSet<usize>,
    history: &mut History,
) -> bool {
    !indices.is_empty()
        && history.update(function, |index, old| {
            if old.is_built() && indices.contains(&index) {
                BuildState::CopyUnchecked
            } else {
                old
            }
        })
}

fn withdraw_copies(function: &ListedFunction, history: &mut History) -> bool {
    let copies = function.switches().filter(|built| built.switch.is_copy());
    let indices: Vec<usize> = copies.map(|built| built.index).collect();
    history.update(function, |index, old| {
        if indices.contains(&index) {
            BuildState::Unswitchable
        } else {
            old
        }
    })
}

/// The indices of the built mutants that are not copies yet, and that pass the filter.
fn uncopied_mutants(
    function: &ListedFunction,
    filter: impl Fn(&ListedMutant) -> bool,
) -> Vec<usize> {
    function
        .switches()
        .filter(|built| !built.switch.is_copy() && filter(built.mutant))
        .map(|built| built.index)
        .collect()
}

fn is_likely_cause(mutant: &ListedMutant, errors: &[UnnamedError<'_>]) -> bool {
    let expression = mutant.subject.whole.unwrap_or(mutant.extent);
    mutant.alters_flow || errors.iter().any(|error| error.extent.overlaps(expression))
}
