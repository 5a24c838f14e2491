//! Finds the mutants that may have caused an error of the borrow checker somewhere else.
//!
//! A deleted `return` adds a path through its function, on which a later use of a moved value
//! fails. The error points at that use, and so at whichever innocent mutant stands there.

use super::withdraw::code_of;
use cargo_metadata::diagnostic::Diagnostic;
use mutest_protocol::listing::{ListedFunction, SwitchedMutant};

/// The codes of the errors that depend on a path from one place to another.
const ALONG_A_PATH: [&str; 7] = [
    "E0381", "E0382", "E0499", "E0502", "E0503", "E0505", "E0506",
];

/// The indices of the mutants that add a path between the places of an error, and are no copies.
pub fn suspects(function: &ListedFunction, error: &Diagnostic) -> Vec<usize> {
    // A copy of a function that returns `impl Trait` may be impossible, and so is a last resort.
    if function.is_opaque || !ALONG_A_PATH.contains(&code_of(error)) {
        return Vec::new();
    }
    let first_line = error.spans.iter().map(|span| span.line_start).min();
    let Some(first_line) = first_line else {
        return Vec::new();
    };
    // In a loop, the path leads through the rest of the loop's body.
    let mut labels = error.spans.iter().filter_map(|span| span.label.as_ref());
    let last_line = if labels.any(|label| label.contains("loop")) {
        usize::MAX
    } else {
        let last_lines = error.spans.iter().map(|span| span.line_end);
        last_lines.fold(first_line, usize::max)
    };

    let is_suspect = |built: &SwitchedMutant<'_>| {
        let is_between = (first_line..=last_line).contains(&built.mutant.extent.start.line);
        built.mutant.alters_flow && !built.switch.is_copy() && is_between
    };
    let suspects = function.switches().filter(is_suspect);
    suspects.map(|built| built.index).collect()
}
