//! The default output: each finding with its code, its explanation and its advice.

use super::{Destination, MessageFormat, Reader};
use crate::report::findings::{Finding, equivalents, findings};
use crate::report::terminal::{self, Source, Sources, YELLOW};
use crate::report::{Located, Report, wording};
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::Status;
use std::collections::BTreeSet;

pub const FORMAT: MessageFormat = MessageFormat {
    name: "human",
    help: None,
    reader: Reader::Person,
    findings: |report, destination| Ok(render_findings(report, destination, usize::MAX)),
    // The error on standard error already shows what the compiler said.
    failure: |_, _| Ok(String::new()),
};

/// The same for a terminal, on which a long list would push the first findings out of sight.
pub const TERMINAL_FORMAT: MessageFormat = MessageFormat {
    findings: |report, destination| Ok(render_findings(report, destination, MOST_ON_TERMINAL)),
    ..FORMAT
};

const MOST_ON_TERMINAL: usize = 10;

/// Gives the first `most` findings. Code that no test reaches takes only a line.
fn render_findings(report: &Report, destination: &Destination<'_>, most: usize) -> String {
    let sources = terminal::sources(report, &destination.root);
    let findings = findings(report);
    let (shown, rest) = findings.split_at(most.min(findings.len()));
    let is_uncovered = |finding: &Finding<'_>| finding.lead.status == Status::NoCoverage;
    let mut out = String::new();
    for paragraph in shown.chunk_by(|one, next| is_uncovered(one) && is_uncovered(next)) {
        for finding in paragraph {
            if is_uncovered(finding) {
                out += &uncovered_line(finding, &sources[finding.path]);
            } else {
                out += &terminal::explained(finding, &sources);
            }
        }
        out += "\n";
    }
    if !rest.is_empty() {
        out += &note_on_rest(rest.len(), "more finding");
        out += "\n";
    }
    out + &render_equivalents(report, &sources, most)
}

fn note_on_rest(number: usize, noun: &str) -> String {
    let more = count(number, noun);
    let text = format!("{more}; `cargo mutest report --all-findings` prints them all");
    terminal::labelled("note", &text)
}

/// A line for each of the first `most` proven equivalents, and the command that accepts those.
fn render_equivalents(report: &Report, sources: &Sources<'_>, most: usize) -> String {
    let mut out = String::new();
    let mut ids = Vec::new();
    let proven = equivalents(report);
    for Located { path, mutant } in proven.iter().take(most) {
        let place = sources[path].place(mutant);
        let proof = mutant.proof.map(|it| it.reason()).unwrap_or_default();
        let text = format!("{} {place} {}: {proof}", mutant.id, wording::title(mutant));
        out += &terminal::labelled("equivalent", &text);
        ids.push(mutant.id.as_str());
    }
    if !ids.is_empty() {
        let command = report.scope().command();
        let ids = ids.join(" ");
        let text = format!("to set these aside, run `{command} accept {ids} --reason equivalent`");
        out += &terminal::labelled("help", &text);
        if proven.len() > most {
            out += &note_on_rest(proven.len() - most, "more equivalent mutant");
        }
        out += "\n";
    }
    out
}

/// The lead's reason names one place, and a finding may have more, as the arms of a table.
fn other_unreached_places(finding: &Finding<'_>) -> String {
    let lead = finding.lead;
    let mut reasons = BTreeSet::new();
    for mutant in finding.mutants() {
        if mutant.status == Status::NoCoverage && mutant.function == lead.function {
            reasons.insert(&mutant.status_reason);
        }
    }
    match reasons.len() {
        0 | 1 => String::new(),
        places => format!(", and {} like it", count(places - 1, "more place")),
    }
}

fn uncovered_line(finding: &Finding<'_>, source: &Source<'_>) -> String {
    let lead = finding.lead;
    let place = source.place(lead);
    let mutants = count(finding.mutants().count(), "mutant");
    let reason = wording::reason_suffix(lead);
    let stale = wording::stale_suffix(lead);
    let mut text = format!("{place} `{}`, {mutants}{reason}{stale}", lead.function);
    text += &other_unreached_places(finding);
    let functions = finding.mutants().map(|mutant| mutant.function.as_str());
    let others: BTreeSet<&str> = functions.filter(|it| *it != lead.function).collect();
    if !others.is_empty() {
        let names = Vec::from_iter(others).join("`, `");
        text += &format!("; the same test would reach `{names}`");
    }
    terminal::labelled_in(YELLOW.bold(), "uncovered", &text)
}
