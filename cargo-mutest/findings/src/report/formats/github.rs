//! Annotations and the job summary on GitHub Actions.
//!
//! The environment turns this output on, and it comes on top of the chosen message format. So it
//! is in neither list of formats.

use super::Destination;
use crate::escape;
use crate::report::findings::{Finding, findings};
use crate::report::{Report, summary, wording};
use anyhow::{Context, Result};
use mutest_engine::model::event::Untried;
use mutest_engine::model::text::{Location, count};
use mutest_engine::os::files;
use std::env;
use std::io::{self, Write};
use std::path::Path;

/// GitHub drops a summary of more than 1 MiB. This leaves room for our last line.
const MOST_SUMMARY_BYTES: usize = 1_000_000;

/// GitHub shows this many warnings of one step, and as many notices.
const MOST_ANNOTATIONS: usize = 10;

/// Prints the annotations to `log` and appends to the job summary, if this is GitHub Actions.
pub fn publish(report: &Report, destination: &Destination<'_>, log: &mut dyn Write) -> Result<()> {
    if !env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true") {
        return Ok(());
    }
    let findings = findings(report);
    let annotations = annotations(report, &findings, destination);
    if let Err(error) = log.write_all(annotations.as_bytes())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(error).context("cannot print the annotations");
    }

    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let path = Path::new(&path);
    append_what_fits(path, &job_summary(report, &findings, destination))
        .with_context(|| format!("cannot write the job summary {}", path.display()))
}

/// The workflow commands that mark the most harmful findings, and the code that was not tried.
fn annotations(report: &Report, findings: &[Finding<'_>], destination: &Destination<'_>) -> String {
    let mut out = String::new();
    for finding in findings.iter().take(MOST_ANNOTATIONS) {
        out += &warning(finding, destination);
    }
    let total = findings.len();
    if total > MOST_ANNOTATIONS {
        let more = count(total - MOST_ANNOTATIONS, "more finding");
        out += &format!(
            "::notice title=mutest::The first {MOST_ANNOTATIONS} of {total} findings are \
             annotated. The job summary has {more}.\n"
        );
    }
    // One of the notices is kept for the line above.
    for untried in report.mutest.untried.iter().take(MOST_ANNOTATIONS - 1) {
        out += &untried_notice(untried, destination);
    }
    out
}

fn warning(finding: &Finding<'_>, destination: &Destination<'_>) -> String {
    let Location { start, end } = finding.lead.location;
    let file = escape_property(&destination.path_in_repository(finding.path));
    let title = escape_property(&format!("Undetected {} mutant", finding.lead.mutator_name));
    let mut place = format!("line={},endLine={}", start.line, end.line);
    // GitHub takes columns only within one line.
    if start.line == end.line {
        place += &format!(",col={},endColumn={}", start.column, end.column);
    }
    let text = escape_message(&escape::lines(&wording::message(finding)));
    format!("::warning file={file},{place},title={title}::{text}\n")
}

fn untried_notice(untried: &Untried, destination: &Destination<'_>) -> String {
    let text = escape_message(&escape::line(&wording::untried(untried)));
    let file = escape_property(&destination.path_in_repository(&untried.file));
    let place = format!("line={},endLine={}", untried.line, untried.end_line);
    format!("::notice file={file},{place},title=Not tried::{text}\n")
}

/// Escapes the text that ends a workflow command.
fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Escapes a value of a workflow command, such as that of `file=`.
fn escape_property(text: &str) -> String {
    escape_message(&escape::source(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}

/// The job summary as pieces of Markdown, the most important first, so that it can be cut short.
fn job_summary(
    report: &Report,
    findings: &[Finding<'_>],
    destination: &Destination<'_>,
) -> Vec<String> {
    let mut pieces = vec!["\n## Mutation testing\n\n".to_owned()];
    for line in summary::totals(report) {
        pieces.push(format!(
            "- **{}**: {}\n",
            line.label,
            escape_markdown(&line.text)
        ));
    }
    for note in summary::notes(report) {
        pieces.push(format!("- **note**: {}\n", escape_markdown(&note)));
    }
    if !findings.is_empty() {
        pieces.push(format!("\n### {}\n\n", count(findings.len(), "finding")));
    }
    for finding in findings {
        let path = destination.path_in_repository(finding.path);
        let place = escape_markdown(&format!("`{path}:{}`", finding.lead.location.start.line));
        let lines: Vec<String> = wording::message(finding)
            .lines()
            .map(escape_markdown)
            .collect();
        pieces.push(format!("- {place}<br>{}\n", lines.join("<br>")));
    }
    pieces
}

/// Appends as many of the pieces as GitHub's limit on the size of the file allows.
fn append_what_fits(path: &Path, pieces: &[String]) -> Result<()> {
    files::own(path);
    let mut file = files::open_to_append(path)?;
    let room = MOST_SUMMARY_BYTES.saturating_sub(file.metadata()?.len() as usize);
    if room == 0 {
        return Ok(());
    }
    let mut text = String::new();
    for piece in pieces {
        if text.len() + piece.len() > room {
            text += "\nThe rest does not fit here; the HTML report has it all.\n";
            break;
        }
        text += piece;
    }
    file.write_all(text.as_bytes())?;
    Ok(())
}

/// Makes one line of Markdown in which only `code` in backticks is markup.
fn escape_markdown(text: &str) -> String {
    let text = escape::line(text);
    let backticks_pair_up = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut is_in_code = false;
    let mut out = String::new();
    for letter in text.chars() {
        let starts_link = letter == '/' && out.ends_with(':');
        let is_markup = starts_link || r"\`*_[]<>&~$".contains(letter);
        if letter == '`' && backticks_pair_up {
            is_in_code = !is_in_code;
        } else if is_markup && !is_in_code {
            out.push('\\');
        }
        out.push(letter);
    }
    out
}
