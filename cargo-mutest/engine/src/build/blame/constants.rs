//! Finds the errors that come from switching constants.
//!
//! An error at a rewritten use gives that use a plainer form, and at last leaves it as written. An
//! error at a use that is as written names the constant's handle, and leaves that constant to a
//! rebuild. Either error also appears in every copy that a mutant makes of the use, so a round that
//! has one teaches nothing about mutants.

use super::compile_time;
use super::locate::{self, Locator};
use crate::build::history::History;
use crate::build::listing::Listing;
use crate::build::round::Round;
use crate::source::constants::ConstantUse;
use crate::source::{Source, Sources};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use mutest_protocol::constants::HANDLE;
use mutest_protocol::listing::ListedFunction;
use mutest_protocol::plan::BuildState;
use std::path::Path;

/// The codes of the borrow checker's errors that a rewritten use can cause in the code around it:
/// a value that no longer lives for ever, and a place that is moved from or changed.
const BORROW_ERRORS: [&str; 8] = [
    "E0507", "E0508", "E0509", "E0515", "E0521", "E0596", "E0597", "E0716",
];

/// Changes the history by the round's errors about constants. Returns whether it has changed.
pub fn learn(round: &Round, sources: &Sources, root: &Path, history: &mut History) -> bool {
    let locator = Locator::new(&round.listing, sources, root.to_owned());
    let planned = history.constants.clone();
    let mut has_learned = false;
    for error in &round.errors {
        let rendered = error.rendered.as_deref().unwrap_or_default();
        if withdraw_named_handles(rendered, &round.listing, history) {
            has_learned = true;
        }
        let spans = locate::spans_of(error);
        let calls_users_function =
            compile_time::is_complaint(error) && !error.message.contains("__mutest");
        let is_explained = rendered.contains(HANDLE)
            || locate::is_deliberate(&spans)
            || locator.named_mutant(&spans).is_some()
            || calls_users_function;
        if is_explained {
            continue;
        }

        let mut is_at_use = false;
        for span in &spans {
            let path = locator.file_of(span);
            let Some(source) = path.and_then(|path| sources.annotated(&path)) else {
                continue;
            };
            for usage in uses_at(error, span, source) {
                if let Some(failed) = planned.form(source, usage) {
                    history.constants.step_down(source, usage, failed);
                    is_at_use = true;
                }
            }
        }
        has_learned |= is_at_use || withdraw_constant_at(&spans, &locator, &round.listing, history);
    }
    has_learned
}

/// Leaves to a rebuild each constant whose handle some output of the compiler names. Returns
/// whether there was any.
pub fn withdraw_named_handles(output: &str, listing: &Listing, history: &mut History) -> bool {
    if !output.contains(HANDLE) {
        return false;
    }
    let functions = listing.functions.iter();
    let handles = functions.filter(|function| function.is_constant && function.is_instrumented());
    let has_key = |constant: &&ListedFunction| output.contains(&constant.key.to_string());
    let mut named: Vec<&ListedFunction> = handles.clone().filter(has_key).collect();
    if named.is_empty() {
        // The compiler shortens long types, but it still quotes the line of the use.
        named.extend(handles.filter(|constant| output.contains(&constant.name)));
    }
    let mut has_changed = false;
    for constant in named {
        has_changed |= history.withdraw_all(constant, BuildState::CompileTime);
    }
    has_changed
}

/// The uses that may have caused an error which has this span.
fn uses_at<'a>(
    error: &Diagnostic,
    span: &DiagnosticSpan,
    source: &'a Source,
) -> impl Iterator<Item = &'a ConstantUse> {
    let extent = locate::extent_of(span);
    let range =
        locate::original_offset(source, extent.start)..locate::original_offset(source, extent.end);
    let code = error.code.as_ref().map_or("", |code| &code.code);
    let is_about_borrow = BORROW_ERRORS.contains(&code);
    source.constants.uses.iter().filter(move |usage| {
        // All the tokens that are added to a use have the span of its name, or of its format string.
        let is_on_use = range.start == usage.at
            && (range.len() == usage.name.len()
                || !source.text[usage.at..].starts_with(&usage.name));
        is_on_use || (is_about_borrow && range.contains(&usage.at))
    })
}

/// Leaves a constant to a rebuild if an error that names no mutant lies in its own handle, as one
/// does if its type has interior mutability. Returns whether it did.
fn withdraw_constant_at(
    spans: &[&DiagnosticSpan],
    locator: &Locator<'_>,
    listing: &Listing,
    history: &mut History,
) -> bool {
    let Some(around) = spans.iter().find_map(|span| locator.functions_around(span)) else {
        return false;
    };
    let mut has_changed = false;
    for position in around.functions {
        let function = &listing.functions[position];
        if function.is_constant {
            has_changed |= history.withdraw_all(function, BuildState::Unswitchable);
        }
    }
    has_changed
}
