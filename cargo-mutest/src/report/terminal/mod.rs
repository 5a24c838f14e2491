//! The report as styled text. Users' text passes through `escape` on its way in.

mod source;
pub mod summary;

use super::findings::{Finding, findings};
use super::{MutantResult, Report};
use crate::console::escape;
use crate::model::text::{brief, count};
use crate::model::verdict::{Status, TestName};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use source::{Excerpt, Source, Sources, sources};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(super) const LIKELY_EQUIVALENT: &str = "likely equivalent, so perhaps no test can kill it";

const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// What a run prints at its end. `folder` holds the reports, and `root` is the workspace's.
pub fn results(report: &Report, folder: &Path, root: &Path) -> String {
    let sources = sources(report, root);
    let mut sections: Vec<String> = findings(report)
        .iter()
        .filter(|finding| finding.lead.status == Status::Survived)
        .map(|finding| survivor(finding, &sources[finding.path]))
        .collect();
    sections.push(uncovered(report, &sources));
    sections.push(failures(report, &sources));
    let notes = summary::notes(report);
    sections.push(notes.iter().map(|note| labelled("note", note)).collect());

    let mut totals = String::new();
    for (label, text) in summary::totals(report) {
        totals += &labelled(label, &text);
    }
    totals += &labelled("report", &source::shown(&folder.join("index.html")));
    sections.push(totals);
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn survivor(finding: &Finding<'_>, source: &Source<'_>) -> String {
    let Finding { lead, gap, .. } = finding;
    let Excerpt { text, span } = source.excerpt(lead);
    let change = match brief(&lead.replacement).as_str() {
        "" => format!("{}: deleted", lead.mutator_name),
        code => format!("{}: `{code}`", lead.mutator_name),
    };
    let snippet = Snippet::source(text)
        .path(&source.path)
        .line_start(lead.location.start.line)
        .annotation(AnnotationKind::Primary.span(span).label(escape::line(&change)));

    let mut remarks = Vec::new();
    remarks.extend(lead.status_reason.clone().map(|reason| ("note", reason)));
    if gap.likely_equivalent {
        remarks.push(("note", LIKELY_EQUIVALENT.to_owned()));
    }
    remarks.push(("help", gap.advice.clone()));
    for other in &finding.others {
        let (id, place) = (&other.id, source.place(other));
        remarks.push(("also", format!("{id} {place} {}", other.description)));
    }
    let remarks = remarks.iter().map(|(name, text)| Level::NOTE.with_name(*name).message(escape::line(text)));

    let group = Level::WARNING
        .with_name("survived")
        .primary_title(escape::line(&title(lead)))
        .id(escape::line(&lead.id))
        .element(snippet)
        .elements(remarks);
    Renderer::styled().render(&[group]) + "\n"
}

fn uncovered(report: &Report, sources: &Sources<'_>) -> String {
    let mut out = String::new();
    for (path, file) in &report.files {
        let mut by_function: BTreeMap<&str, Vec<&MutantResult>> = BTreeMap::new();
        for mutant in file.mutants.iter().filter(|m| m.status == Status::NoCoverage) {
            by_function.entry(&mutant.function).or_default().push(mutant);
        }
        let mut functions: Vec<_> = by_function.into_values().collect();
        functions.sort_by_key(|mutants| mutants[0].location);
        for mutants in functions {
            let first = mutants[0];
            let gaps = mutants.iter().filter_map(|mutant| mutant.gap.as_ref());
            let causes: BTreeSet<_> = gaps.map(|gap| &gap.cause).collect();
            let mut size = count(mutants.len(), "mutant");
            if causes.len() > 1 {
                size += &format!(" in {} places", causes.len());
            }
            let place = sources[path.as_str()].place(first);
            let text = format!("{place} `{}`, {size}{}", first.function, reason(first));
            out += &styled(YELLOW.bold(), "uncovered", &text);
        }
    }
    out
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
    if let Some(reason) = &mutant.status_reason {
        let label = if mutant.status.is_undetected() { "diagnosis" } else { "reason" };
        out += &labelled(label, reason);
    }
    if let Some(gap) = &mutant.gap {
        if gap.likely_equivalent {
            out += &labelled("note", LIKELY_EQUIVALENT);
        }
        out += &labelled("help", &gap.advice);
    }
    out += &tests("killed by", &mutant.killed_by);
    out += &tests("reached by", &mutant.covered_by);
    if let Some(completed) = mutant.tests_completed {
        out += &labelled("ran", &count(completed, "test"));
    }
    out += &labelled("reproduce", &format!("cargo mutest test {id}"));
    Ok(out)
}

fn diff(source: &Source<'_>, mutant: &MutantResult) -> String {
    let Excerpt { text, span } = source.excerpt(mutant);
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let mutated = escape::source(&format!("{before}{}{after}", mutant.replacement));
    let mut out = String::new();
    for (style, sign, side) in [(RED, '-', &text), (GREEN, '+', &mutated)] {
        if !side.trim().is_empty() {
            out.extend(side.lines().map(|line| format!("{style}{sign} {line}{style:#}\n")));
        }
    }
    out
}

fn tests(label: &str, names: &[TestName]) -> String {
    match names {
        [] => String::new(),
        [name] => labelled(label, name),
        _ => {
            let lines = names.iter().map(|name| format!("  {}\n", escape::line(name)));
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

fn labelled(label: &str, text: &str) -> String {
    styled(BOLD, label, text)
}

fn styled(style: Style, label: &str, text: &str) -> String {
    format!("{style}{label}{style:#}: {}\n", escape::line(text))
}
