//! Findings as the JSON lines that cargo prints for a compiler's warnings, which editors read.

use super::{Destination, MessageFormat, Reader};
use crate::report::findings::{Finding, findings};
use crate::report::wording::{self, RemarkKind};
use crate::report::{Report, SuggestedTest, terminal};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Metadata, Package, Target};
use mutest_engine::model::text::Lines;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

pub const FORMAT: MessageFormat = MessageFormat {
    name: "json",
    help: Some("Cargo's `compiler-message` lines, one warning for each finding"),
    reader: Reader::Program,
    findings: |report, destination| render_findings(report, destination, Colour::Plain),
    failure: |errors, destination| render_errors(errors, destination, Colour::Plain),
};

pub const COLOURED_FORMAT: MessageFormat = MessageFormat {
    name: "json-diagnostic-rendered-ansi",
    help: Some("The same, with colours in `rendered`"),
    reader: Reader::Program,
    findings: |report, destination| render_findings(report, destination, Colour::Ansi),
    failure: |errors, destination| render_errors(errors, destination, Colour::Ansi),
};

const NEEDS_PROJECT: &str = "--message-format json names packages, so it needs a project";

/// How the field `rendered` of a diagnostic is styled.
#[derive(Clone, Copy, PartialEq)]
enum Colour {
    Plain,
    Ansi,
}

/// A `compiler-message` for each finding, and then the line with which cargo ends a build.
fn render_findings(
    report: &Report,
    destination: &Destination<'_>,
    colour: Colour,
) -> Result<String> {
    let metadata = destination.metadata.context(NEEDS_PROJECT)?;
    let sources = terminal::sources(report, metadata.workspace_root.as_std_path());
    let mut out = String::new();
    for finding in findings(report) {
        let styled = terminal::as_compiler_warning(&finding, &sources);
        let rendered = match colour {
            Colour::Ansi => styled,
            Colour::Plain => anstream::adapter::strip_str(&styled).to_string(),
        };
        let diagnostic = diagnostic(report, &finding, &rendered);
        out += &compiler_message(metadata, finding.path, diagnostic);
    }
    let finished = json!({ "reason": "build-finished", "success": true });
    Ok(format!("{out}{finished}\n"))
}

/// The errors of a failed run, and then the line with which cargo ends a failed build.
fn render_errors(
    errors: &[Diagnostic],
    destination: &Destination<'_>,
    colour: Colour,
) -> Result<String> {
    let mut seen = HashSet::new();
    let mut out = String::new();
    for error in errors {
        // A library and its unit tests are compiled apart, with the same errors.
        if !seen.insert(&error.rendered) {
            continue;
        }
        let mut error = error.clone();
        if colour == Colour::Ansi {
            error.rendered = error.rendered.as_deref().map(add_colours);
        }
        let path = error.spans.first().map_or("", |span| &span.file_name);
        out += &match destination.metadata {
            Some(metadata) => compiler_message(metadata, path, json!(error)),
            None => message_without_project(&destination.root, json!(error)),
        };
    }
    let finished = json!({ "reason": "build-finished", "success": false });
    Ok(format!("{out}{finished}\n"))
}

/// Colours the title and the arrow of an error as rustc does, since bacon recognises an error by
/// those colours. Our build asks the compiler for none.
fn add_colours(error: &str) -> String {
    let Some((first_line, rest)) = error.split_once('\n') else {
        return error.to_owned();
    };
    let Some((level, title)) = first_line.split_once(':') else {
        return error.to_owned();
    };
    let red = AnsiColor::BrightRed.on_default().bold();
    let blue = AnsiColor::BrightBlue.on_default().bold();
    let bold = Style::new().bold();
    let rest = rest.replace("--> ", &format!("{blue}--> {blue:#}"));
    format!("{red}{level}{red:#}{bold}:{title}{bold:#}\n{rest}")
}

/// The line that carries a diagnostic about the file at `path`, from the workspace's root.
fn compiler_message(metadata: &Metadata, path: &str, diagnostic: Value) -> String {
    let Some(owner) = Owner::of(metadata, path) else {
        return String::new();
    };
    let message = json!({
        "reason": "compiler-message",
        "package_id": owner.package.id,
        "manifest_path": owner.package.manifest_path,
        "target": owner.target,
        "message": diagnostic,
    });
    format!("{message}\n")
}

/// The line for an error in a project that cargo cannot read. Editors insist on a package and a
/// target, so the manifest stands in for both.
fn message_without_project(root: &Path, diagnostic: Value) -> String {
    let manifest = root.join("Cargo.toml").display().to_string();
    let message = json!({
        "reason": "compiler-message",
        "package_id": format!("path+file://{}", root.display()),
        "manifest_path": manifest,
        "target": { "name": "", "kind": ["lib"], "crate_types": ["lib"], "src_path": manifest },
        "message": diagnostic,
    });
    format!("{message}\n")
}

/// The target to which a file is taken to belong.
struct Owner<'a> {
    package: &'a Package,
    target: &'a Target,
    /// How many leading components the file's path shares with that of the target's root file.
    nearness: usize,
}

impl<'a> Owner<'a> {
    /// Finds the target whose root file is nearest. Libraries come first in cargo's list, and so
    /// they win a tie.
    fn of(metadata: &'a Metadata, path: &str) -> Option<Owner<'a>> {
        let file = metadata.workspace_root.join(path);
        let mut nearest: Option<Owner<'a>> = None;
        for package in &metadata.packages {
            for target in &package.targets {
                let pairs = target.src_path.iter().zip(file.iter());
                let nearness = pairs.take_while(|(one, other)| one == other).count();
                if nearest
                    .as_ref()
                    .is_none_or(|owner| nearness > owner.nearness)
                {
                    nearest = Some(Owner {
                        package,
                        target,
                        nearness,
                    });
                }
            }
        }
        nearest
    }
}

/// A finding in the form of rustc's JSON diagnostics.
fn diagnostic(report: &Report, finding: &Finding<'_>, rendered: &str) -> Value {
    let lead = finding.lead;
    let source = &report.files[finding.path].source;
    let range = Lines::new(source).range(lead.location);
    let survivor_span = span(finding.path, source, range);
    let mut primary_span = survivor_span.clone();
    primary_span["label"] = json!(wording::change(lead));

    let mut children = Vec::new();
    for remark in wording::remarks(finding) {
        children.push(child(remark.kind, &remark.text, &[]));
    }
    if let Some(test) = &lead.suggested_test {
        children.push(quick_fix(test, survivor_span));
    }
    json!({
        "$message_type": "diagnostic",
        "message": wording::headline(lead),
        "code": { "code": format!("mutest::{}", lead.mutator_name), "explanation": null },
        "level": "warning",
        "spans": [primary_span],
        "children": children,
        "rendered": rendered,
    })
}

/// A suggested test as an edit that an editor can offer. The test pins what the code does today,
/// so it is marked as possibly incorrect.
///
/// rust-analyzer offers a fix on each of its spans, but only in the file of the first one. So the
/// survivor's span is added, with no edit, and comes first if the test goes into another file.
fn quick_fix(test: &SuggestedTest, survivor_span: Value) -> Value {
    let insertion = &test.insertion;
    let mut fix = span(
        &test.file,
        &insertion.source,
        insertion.offset..insertion.offset,
    );
    fix["suggested_replacement"] = json!(insertion.text);
    fix["suggestion_applicability"] = json!("MaybeIncorrect");
    let message = format!("add the test `{}`: {}", test.name, test.question);
    let spans = if survivor_span["file_name"] == fix["file_name"] {
        [fix, survivor_span]
    } else {
        [survivor_span, fix]
    };
    child(RemarkKind::Help, &message, &spans)
}

fn child(kind: RemarkKind, message: &str, spans: &[Value]) -> Value {
    json!({
        "message": message,
        "code": null,
        "level": kind.label(),
        "spans": spans,
        "children": [],
        "rendered": null,
    })
}

/// A range of bytes as a span of rustc's, which counts lines and characters from 1.
pub(super) fn span(path: &str, source: &str, range: Range<usize>) -> Value {
    let line_start = |offset: usize| {
        source[..offset]
            .rfind('\n')
            .map_or(0, |newline| newline + 1)
    };
    let column = |offset: usize| source[line_start(offset)..offset].chars().count() + 1;
    let first_line = source[..range.start].matches('\n').count() + 1;
    let last_line = first_line + source[range.clone()].matches('\n').count();

    let mut quoted_lines = Vec::new();
    let lines = source[line_start(range.start)..].split('\n');
    for (number, line) in (first_line..=last_line).zip(lines) {
        let line = line.trim_end_matches('\r');
        let start = if number == first_line {
            column(range.start)
        } else {
            1
        };
        let end = if number == last_line {
            column(range.end)
        } else {
            line.chars().count() + 1
        };
        quoted_lines.push(json!({ "text": line, "highlight_start": start, "highlight_end": end }));
    }
    json!({
        "file_name": path,
        "byte_start": range.start,
        "byte_end": range.end,
        "line_start": first_line,
        "line_end": last_line,
        "column_start": column(range.start),
        "column_end": column(range.end),
        "is_primary": true,
        "text": quoted_lines,
        "label": null,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
