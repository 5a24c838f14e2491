//! A line for each finding, as `cargo check --message-format short` prints for each warning.

use super::{Destination, MessageFormat, Reader};
use crate::escape;
use crate::report::findings::findings;
use crate::report::terminal::{self, RED, YELLOW};
use crate::report::{Report, wording};
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::HashSet;

pub const FORMAT: MessageFormat = MessageFormat {
    name: "short",
    help: Some("A line for each finding"),
    reader: Reader::Program,
    findings: render_findings,
    failure: render_errors,
};

fn render_findings(report: &Report, destination: &Destination<'_>) -> Result<String> {
    let sources = terminal::sources(report, &destination.root);
    let mut out = String::new();
    for finding in findings(report) {
        let place = sources[finding.path].place(finding.lead);
        let text = format!(
            "{}; {}",
            wording::headline(finding.lead),
            finding.gap.advice
        );
        out += &format!(
            "{place}: {YELLOW}warning{YELLOW:#}: {}\n",
            escape::line(&text)
        );
    }
    for code in report.untried_changes() {
        let path = terminal::shown_path(&destination.root.join(&code.file));
        let text = escape::line(&wording::untried(code));
        out += &format!("{path}:{}:1: note: {text}\n", code.line);
    }
    Ok(out)
}

fn render_errors(errors: &[Diagnostic], destination: &Destination<'_>) -> Result<String> {
    let mut seen = HashSet::new();
    let mut out = String::new();
    for error in errors {
        let Some(span) = error.spans.iter().find(|span| span.is_primary) else {
            continue;
        };
        let path = terminal::shown_path(&destination.root.join(&span.file_name));
        let place = format!("{path}:{}:{}", span.line_start, span.column_start);
        let line = format!(
            "{place}: {RED}error{RED:#}: {}\n",
            escape::line(&error.message)
        );
        // A library and its unit tests are compiled apart, with the same errors.
        if seen.insert(line.clone()) {
            out += &line;
        }
    }
    Ok(out)
}
