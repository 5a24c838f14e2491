//! The default output: each finding with its code, its explanation and its advice.

use super::{Destination, MessageFormat, Reader};
use crate::report::findings::{Finding, findings};
use crate::report::terminal::{self, Source, YELLOW};
use crate::report::{Report, wording};
use anyhow::Result;
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::Status;

pub const FORMAT: MessageFormat = MessageFormat {
    name: "human",
    help: None,
    reader: Reader::Person,
    findings: render_findings,
    // The error on standard error already shows what the compiler said.
    failure: |_, _| Ok(String::new()),
};

/// The survivors come first, the surest at the top. Code that no test reaches follows in source
/// order, and takes only a line.
fn render_findings(report: &Report, destination: &Destination<'_>) -> Result<String> {
    let sources = terminal::sources(report, &destination.root);
    let mut out = String::new();
    let mut uncovered = Vec::new();
    for finding in findings(report) {
        if finding.lead.status == Status::NoCoverage {
            uncovered.push(finding);
        } else {
            out += &terminal::explained(&finding, &sources[finding.path]);
            out += "\n";
        }
    }
    uncovered.sort_by_key(|finding| (finding.path, finding.lead.location));
    for finding in &uncovered {
        out += &uncovered_line(finding, &sources[finding.path]);
    }
    if !uncovered.is_empty() {
        out += "\n";
    }
    Ok(out)
}

fn uncovered_line(finding: &Finding<'_>, source: &Source<'_>) -> String {
    let lead = finding.lead;
    let place = source.place(lead);
    let mutants = count(finding.mutants().count(), "mutant");
    let reason = wording::reason_suffix(lead);
    let stale = wording::stale_suffix(lead);
    let text = format!("{place} `{}`, {mutants}{reason}{stale}", lead.function);
    terminal::labelled_in(YELLOW.bold(), "uncovered", &text)
}
