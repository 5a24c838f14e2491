//! The report as styled text. Users' text passes through `escape` on its way in.

mod finding;
mod source;
pub mod summary;

use super::findings::{Finding, findings};
use super::{MutantResult, Report};
use crate::escape;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
pub use finding::{change, explained, headline, one_line, remarks, suggested_test, warning};
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::{Status, TestName};
use source::{Excerpt, Sources};
pub use source::{Source, shown, sources};
use std::collections::HashSet;
use std::path::Path;

const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// The findings, the surest first. Code that no test reaches takes only a line. `root` is the workspace's.
pub fn results(report: &Report, root: &Path) -> String {
    let sources = sources(report, root);
    let (mut unreached, survived): (Vec<_>, Vec<_>) = findings(report)
        .into_iter()
        .partition(|finding| finding.lead.status == Status::NoCoverage);
    unreached.sort_by_key(|finding| (finding.path, finding.lead.location));
    let mut sections = Vec::from_iter(
        survived
            .iter()
            .map(|finding| explained(finding, &sources[finding.path])),
    );
    sections.push(
        unreached
            .iter()
            .map(|finding| uncovered(finding, &sources[finding.path]))
            .collect(),
    );
    sections
        .into_iter()
        .filter(|section| !section.is_empty())
        .map(|section| section + "\n")
        .collect()
}

/// A line for each finding, as `cargo check --message-format short` has for each warning.
pub fn short(report: &Report, root: &Path) -> String {
    let sources = sources(report, root);
    findings(report)
        .iter()
        .map(|finding| one_line(finding, &sources[finding.path]))
        .collect()
}

/// The compiler's errors in the same form.
pub fn short_errors(errors: &[Diagnostic], root: &Path) -> String {
    let line = |error: &Diagnostic| {
        let span = error.spans.iter().find(|span| span.is_primary)?;
        let (path, text) = (
            shown(&root.join(&span.file_name)),
            escape::line(&error.message),
        );
        Some(format!(
            "{path}:{}:{}: {RED}error{RED:#}: {text}\n",
            span.line_start, span.column_start
        ))
    };
    let mut seen = HashSet::new();
    errors
        .iter()
        .filter_map(line)
        .filter(|line| seen.insert(line.clone()))
        .collect()
}

/// What follows the findings. `page` is the HTML report.
pub fn closing(report: &Report, page: &Path, root: &Path) -> String {
    let notes = summary::notes(report)
        .iter()
        .map(|note| labelled("note", note))
        .collect();
    let totals: String = summary::totals(report)
        .iter()
        .map(|(label, text)| labelled(label, text))
        .collect();
    let mut sections = vec![
        failures(report, &sources(report, root)),
        notes,
        totals + &labelled("report", &shown(page)),
    ];
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn uncovered(finding: &Finding<'_>, source: &Source<'_>) -> String {
    let Finding { lead, others, .. } = finding;
    let (place, size) = (source.place(lead), count(others.len() + 1, "mutant"));
    let stale = if lead.stale.is_some() { " (stale)" } else { "" };
    styled(
        YELLOW.bold(),
        "uncovered",
        &format!("{place} `{}`, {size}{}{stale}", lead.function, reason(lead)),
    )
}

fn failures(report: &Report, sources: &Sources<'_>) -> String {
    report
        .mutants()
        .filter(|(_, mutant)| mutant.status == Status::RuntimeError)
        .map(|(path, mutant)| {
            let (id, place) = (&mutant.id, sources[path].place(mutant));
            let text = format!("no verdict for {id} at {place}{}", reason(mutant));
            styled(RED.bold(), "error", &text)
        })
        .collect()
}

/// A line for each mutant.
pub fn list(report: &Report, root: &Path) -> String {
    let sources = sources(report, root);
    let mut out = String::new();
    for (path, mutant) in report.mutants() {
        let (id, place) = (escape::line(&mutant.id), sources[path].place(mutant));
        let mut text = format!("{}: {}", mutant.mutator_name, mutant.description);
        if mutant.status != Status::Pending {
            text += &format!(" ({:?}{})", mutant.status, reason(mutant));
        }
        out += &format!("{BOLD}{id}{BOLD:#} {place} {}\n", escape::line(&text));
    }
    out
}

/// All that the report holds on one mutant.
pub fn show(report: &Report, id: &str, root: &Path) -> Result<String> {
    let (path, mutant) = report.find(id)?;
    let source = &sources(report, root)[path];
    let mut out = labelled("mutant", &format!("{id}, {}", title(mutant)));
    out += &labelled("operator", &mutant.mutator_name);
    out += &labelled("location", &source.place(mutant));
    out += &format!("\n{}\n", diff(source, mutant));

    let verdict = match mutant.accepted {
        Some(before) => format!("{:?} (accepted, was {before:?})", mutant.status),
        None => format!("{:?}", mutant.status),
    };
    out += &labelled("verdict", &verdict);
    out.extend(
        mutant
            .stale
            .map(|changed| labelled("stale", changed.reason())),
    );
    if let Some(reason) = &mutant.status_reason {
        let label = if mutant.status.is_undetected() {
            "diagnosis"
        } else {
            "reason"
        };
        out += &labelled(label, reason);
    }
    if let Some(gap) = &mutant.gap {
        if gap.likely_equivalent {
            out += &labelled("note", finding::LIKELY_EQUIVALENT);
        }
        out += &labelled("help", &gap.advice);
    }
    out += &tests("killed by", &mutant.killed_by);
    out += &tests("reached by", &mutant.covered_by);
    if let Some(completed) = mutant.tests_completed {
        out += &labelled("ran", &count(completed, "test"));
    }
    out += &labelled(
        "reproduce",
        &format!("{} test {id}", report.scope().command()),
    );
    Ok(out + &suggested_test(mutant))
}

fn diff(source: &Source<'_>, mutant: &MutantResult) -> String {
    let Excerpt { text, span } = source.excerpt(mutant);
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let mutated = escape::source(&format!("{before}{}{after}", mutant.replacement));
    let mut out = String::new();
    for (style, sign, side) in [(RED, '-', &text), (GREEN, '+', &mutated)] {
        if !side.trim().is_empty() {
            out.extend(
                side.lines()
                    .map(|line| format!("{style}{sign} {line}{style:#}\n")),
            );
        }
    }
    out
}

fn tests(label: &str, names: &[TestName]) -> String {
    match names {
        [] => String::new(),
        [name] => labelled(label, name),
        _ => {
            let lines = names
                .iter()
                .map(|name| format!("  {}\n", escape::line(name)));
            labelled(label, &count(names.len(), "test")) + &lines.collect::<String>()
        }
    }
}

/// The time of each phase, and the tests that cost most.
pub fn timings(report: &Report) -> String {
    const MOST_TESTS: usize = 10;
    let row = |seconds: f64, name: &str| format!("{seconds:>9.2}s  {}\n", escape::line(name));
    let mut out = format!("{BOLD}phases{BOLD:#}\n");
    for (phase, seconds) in &report.mutest.phases {
        out += &row(*seconds, phase);
    }
    out += &row(report.mutest.seconds, "total");

    let mut tests: Vec<_> = report.tests().filter(|test| test.seconds > 0.0).collect();
    tests.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    if !tests.is_empty() {
        out += &format!("{BOLD}tests that cost most, over all mutants{BOLD:#}\n");
    }
    for test in tests.iter().take(MOST_TESTS) {
        out += &row(test.seconds, &test.name);
    }
    out
}

fn title(mutant: &MutantResult) -> String {
    format!("{} in `{}`", mutant.description, mutant.function)
}

fn reason(mutant: &MutantResult) -> String {
    let reason = mutant.status_reason.as_ref();
    reason.map_or_else(String::new, |reason| format!(": {reason}"))
}

pub fn labelled(label: &str, text: &str) -> String {
    styled(BOLD, label, text)
}

fn styled(style: Style, label: &str, text: &str) -> String {
    format!("{style}{label}{style:#}: {}\n", escape::line(text))
}
