//! Annotations and the job summary on GitHub Actions.

use super::Report;
use super::findings::{Finding, findings};
use super::sarif::message;
use super::terminal::summary;
use crate::escape;
use anyhow::{Context, Result};
use mutest_engine::model::event::Untried;
use mutest_engine::model::text::{Location, count};
use mutest_engine::os::files;
use std::env;
use std::io::{self, Write};
use std::path::Path;

/// GitHub drops a summary of more than 1 MiB. The rest is room for our last line.
const MOST_BYTES: usize = 1_000_000;

/// GitHub shows no more of one step's warnings.
const MOST_ANNOTATIONS: usize = 10;

/// Does nothing outside GitHub Actions. `prefix` leads from the repository's root to the
/// workspace's, and is empty or ends in `/`.
pub fn publish(report: &Report, prefix: &str, log: &mut dyn Write) -> Result<()> {
    if !env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true") {
        return Ok(());
    }
    let findings = findings(report);
    let mut annotations: String = findings
        .iter()
        .take(MOST_ANNOTATIONS)
        .map(|finding| annotation(finding, prefix))
        .collect();
    if findings.len() > MOST_ANNOTATIONS {
        let (more, all) = (
            count(findings.len() - MOST_ANNOTATIONS, "more finding"),
            findings.len(),
        );
        let text = format!(
            "The {MOST_ANNOTATIONS} surest of {all} findings are annotated. The job summary has {more}."
        );
        annotations += &format!("::notice title=mutest::{text}\n");
    }
    // GitHub counts notices apart from warnings.
    annotations.extend(
        report
            .mutest
            .untried
            .iter()
            .take(MOST_ANNOTATIONS - 1)
            .map(|untried| notice(untried, prefix)),
    );
    if let Err(error) = log.write_all(annotations.as_bytes())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(error).context("cannot print the annotations");
    }

    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let append = || -> Result<()> {
        files::own(Path::new(&path));
        let mut file = files::open_to_append(Path::new(&path))?;
        let room = MOST_BYTES.saturating_sub(file.metadata()?.len() as usize);
        Ok(file.write_all(job_summary(report, &findings, prefix, room).as_bytes())?)
    };
    append().with_context(|| {
        format!(
            "cannot write the job summary {}",
            Path::new(&path).display()
        )
    })
}

fn annotation(finding: &Finding<'_>, prefix: &str) -> String {
    let Location { start, end } = finding.lead.location;
    let file = property(&format!("{prefix}{}", finding.path));
    let title = property(&format!("Undetected {} mutant", finding.lead.mutator_name));
    let mut place = format!("line={},endLine={}", start.line, end.line);
    // GitHub takes columns only within one line.
    if start.line == end.line {
        place += &format!(",col={},endColumn={}", start.column, end.column);
    }
    let text = data(&escape::lines(&message(finding)));
    format!("::warning file={file},{place},title={title}::{text}\n")
}

fn notice(
    Untried {
        file,
        function,
        line,
        end_line,
        is_changed,
    }: &Untried,
    prefix: &str,
) -> String {
    let what = if *is_changed {
        format!("This change to `{function}`")
    } else {
        format!("`{function}`")
    };
    let text = data(&escape::line(&format!(
        "{what} holds logic and had no mutant to try, so the score says nothing of it"
    )));
    format!(
        "::notice file={},line={line},endLine={end_line},title=Not tried::{text}\n",
        property(&format!("{prefix}{file}"))
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&escape::source(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}

/// As much of the summary as fits in `room` bytes, the totals and the surest gaps first.
fn job_summary(report: &Report, findings: &[Finding<'_>], prefix: &str, room: usize) -> String {
    let mut parts = vec!["\n## Mutation testing\n\n".to_owned()];
    let notes = summary::notes(report)
        .into_iter()
        .map(|note| ("note", note));
    for (label, text) in summary::totals(report).into_iter().chain(notes) {
        parts.push(format!("- **{label}**: {}\n", markdown(&text)));
    }
    if !findings.is_empty() {
        parts.push(format!("\n### {}\n\n", count(findings.len(), "finding")));
    }
    for finding in findings {
        let line = finding.lead.location.start.line;
        let place = markdown(&format!("`{prefix}{}:{line}`", finding.path));
        let lines: Vec<String> = message(finding).lines().map(markdown).collect();
        parts.push(format!("- {place}<br>{}\n", lines.join("<br>")));
    }

    let mut out = String::new();
    for part in parts {
        if out.len() + part.len() > room {
            if room > 0 {
                out += "\nThe rest does not fit here; the HTML report has it all.\n";
            }
            break;
        }
        out += &part;
    }
    out
}

/// One line in which only `code` in backticks is markup.
fn markdown(text: &str) -> String {
    let text = escape::line(text);
    let pairs_up = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut in_code = false;
    let mut out = String::new();
    for letter in text.chars() {
        let starts_link = letter == '/' && out.ends_with(':');
        if letter == '`' && pairs_up {
            in_code = !in_code;
        } else if !in_code && (starts_link || r"\`*_[]<>&~$".contains(letter)) {
            out.push('\\');
        }
        out.push(letter);
    }
    out
}
