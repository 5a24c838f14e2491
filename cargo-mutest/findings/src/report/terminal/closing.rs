//! What is printed after the findings: errors, notes, totals and timings.

use super::{BOLD, RED, labelled, labelled_in, shown_path, sources};
use crate::escape;
use crate::report::{Located, Report, summary, wording};
use mutest_engine::model::verdict::Status;
use std::path::Path;

const MOST_TIMED_TESTS: usize = 10;

/// The errors, the notes and the totals. The last line gives `page`, the path of the HTML report.
pub fn closing(report: &Report, page: &Path, root: &Path) -> String {
    let mut notes = String::new();
    for note in summary::notes(report) {
        notes += &labelled("note", &note);
    }
    let mut totals = String::new();
    for line in summary::totals(report) {
        totals += &labelled(line.label, &line.text);
    }
    totals += &labelled("report", &shown_path(page));

    let mut sections = vec![errors(report, root), notes, totals];
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// A line for each mutant on which mutest failed to reach a verdict.
fn errors(report: &Report, root: &Path) -> String {
    let sources = sources(report, root);
    let mut out = String::new();
    for Located { path, mutant } in report.located_mutants() {
        if mutant.status == Status::RuntimeError {
            let place = sources[path].place(mutant);
            let reason = wording::reason_suffix(mutant);
            let text = format!("no verdict for {} at {place}{reason}", mutant.id);
            out += &if mutant.was_denied() {
                labelled("unknown", &text)
            } else {
                labelled_in(RED.bold(), "error", &text)
            };
        }
    }
    out
}

/// The time of each phase, and the tests that cost most.
pub fn timings(report: &Report) -> String {
    let mut out = format!("{BOLD}phases{BOLD:#}\n");
    for phase in &report.mutest.phases {
        out += &timing_row(phase.seconds, &phase.name);
    }
    out += &timing_row(report.mutest.seconds, "total");

    let mut tests: Vec<_> = report.tests().filter(|test| test.seconds > 0.0).collect();
    tests.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
    if !tests.is_empty() {
        out += &format!("{BOLD}tests that cost most, over all mutants{BOLD:#}\n");
    }
    for test in tests.iter().take(MOST_TIMED_TESTS) {
        out += &timing_row(test.seconds, &test.name);
    }
    out
}

fn timing_row(seconds: f64, name: &str) -> String {
    format!("{seconds:>9.2}s  {}\n", escape::line(name))
}
