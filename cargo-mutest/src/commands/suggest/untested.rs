//! Prints why each finding that got no test has none.

use crate::console;
use mutest_findings::report::{Report, findings};
use mutest_suggest::stored::Suggestions;
use std::collections::BTreeSet;

/// Prints a line for each finding that still has a mutant without a test, the most harmful first.
/// The line is about the first such mutant.
pub fn print(found: &Suggestions, report: &Report) {
    let mut in_findings = BTreeSet::new();
    for finding in findings::findings(report) {
        let mut ids: Vec<&String> = finding.mutants().map(|mutant| &mutant.id).collect();
        in_findings.extend(ids.iter().copied());
        ids.retain(|id| found.untested.contains_key(*id));
        if let Some((first, others)) = ids.split_first() {
            print_line(first, others.len(), found, report);
        }
    }
    // An accepted survivor belongs to no finding, but the user may have asked for it by its id.
    for id in found.untested.keys().filter(|id| !in_findings.contains(id)) {
        print_line(id, 0, found, report);
    }
}

fn print_line(id: &str, others: usize, found: &Suggestions, report: &Report) {
    let Ok(located) = report.find(id) else {
        return;
    };
    let more = match others {
        0 => String::new(),
        _ => format!(" and {others} more"),
    };
    let place = format!("{}:{}", located.path, located.mutant.location.start.line);
    let reason = &found.untested[id];
    console::step("No test", &format!("for {id}{more} at {place}: {reason}"));
}
