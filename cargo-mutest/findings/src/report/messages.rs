//! Findings in the forms that cargo gives a compiler's warnings, which editors already read.

use super::findings::{Finding, findings};
use super::{Insertion, Report, SuggestedTest, terminal};
use anstyle::{AnsiColor, Style};
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Metadata, Package, Target};
use mutest_engine::model::text::Lines;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

/// A `compiler-message` for each finding.
pub fn json(report: &Report, metadata: &Metadata, has_colour: bool) -> String {
    let sources = terminal::sources(report, metadata.workspace_root.as_std_path());
    let line = |finding: &Finding<'_>| {
        let styled = terminal::warning(finding, &sources[finding.path]);
        let rendered = if has_colour {
            styled
        } else {
            anstream::adapter::strip_str(&styled).to_string()
        };
        compiler_message(
            metadata,
            finding.path,
            diagnostic(report, finding, rendered),
        )
    };
    findings(report).iter().map(line).collect()
}

/// The compiler's own errors, for a project that does not build.
pub fn errors(errors: &[Diagnostic], metadata: &Metadata, has_colour: bool) -> String {
    let line = |error: &Diagnostic| {
        let mut error = error.clone();
        error.rendered = error
            .rendered
            .map(|text| if has_colour { coloured(&text) } else { text });
        compiler_message(
            metadata,
            error.spans.first().map_or("", |span| &span.file_name),
            json!(error),
        )
    };
    // A library and its unit tests are compiled apart, with the same errors.
    let mut seen = HashSet::new();
    errors
        .iter()
        .filter(|error| seen.insert(&error.rendered))
        .map(line)
        .collect()
}

/// The build asked for no colours, and bacon knows an error by those of its title and its arrow.
fn coloured(error: &str) -> String {
    let (red, blue) = (
        AnsiColor::BrightRed.on_default().bold(),
        AnsiColor::BrightBlue.on_default().bold(),
    );
    let Some(((level, title), rest)) = error
        .split_once('\n')
        .and_then(|(first, rest)| Some((first.split_once(':')?, rest)))
    else {
        return error.to_owned();
    };
    let (bold, rest) = (
        Style::new().bold(),
        rest.replace("--> ", &format!("{blue}--> {blue:#}")),
    );
    format!("{red}{level}{red:#}{bold}:{title}{bold:#}\n{rest}")
}

/// The line with which cargo ends its messages.
pub fn finished(success: bool) -> String {
    format!(
        "{}\n",
        json!({ "reason": "build-finished", "success": success })
    )
}

/// `path` leads from the workspace's root to the file that the diagnostic is about.
fn compiler_message(metadata: &Metadata, path: &str, diagnostic: Value) -> String {
    let Some((package, target)) =
        owner(metadata, &metadata.workspace_root.as_std_path().join(path))
    else {
        return String::new();
    };
    let message = json!({
        "reason": "compiler-message",
        "package_id": package.id,
        "manifest_path": package.manifest_path,
        "target": target,
        "message": diagnostic,
    });
    format!("{message}\n")
}

/// The target whose root file is nearest. Libraries come first in cargo's list, and win a tie.
fn owner<'a>(metadata: &'a Metadata, file: &Path) -> Option<(&'a Package, &'a Target)> {
    let targets = metadata
        .packages
        .iter()
        .flat_map(|package| package.targets.iter().map(move |t| (package, t)));
    let shared = |target: &Target| {
        target
            .src_path
            .as_std_path()
            .iter()
            .zip(file)
            .take_while(|(a, b)| a == b)
            .count()
    };
    targets.rev().max_by_key(|(_, target)| shared(target))
}

fn diagnostic(report: &Report, finding: &Finding<'_>, rendered: String) -> Value {
    let Finding { path, lead, .. } = finding;
    let source = &report.files[*path].source;
    let mut place = span(path, source, Lines::new(source).range(lead.location));
    place["label"] = json!(terminal::change(lead));

    let remarks = terminal::remarks(finding).into_iter();
    let mut children: Vec<Value> = remarks
        .map(|(label, text)| child(if label == "help" { "help" } else { "note" }, &text, None))
        .collect();
    children.extend(lead.suggested_test.as_deref().map(suggestion));
    json!({
        "$message_type": "diagnostic",
        "message": terminal::headline(lead),
        "code": { "code": format!("mutest::{}", lead.mutator_name), "explanation": null },
        "level": "warning",
        "spans": [place],
        "children": children,
        "rendered": rendered,
    })
}

/// An editor offers it as a quick fix. It pins what the code does today, so it may be wrong.
fn suggestion(test: &SuggestedTest) -> Value {
    let Insertion {
        source,
        offset,
        text,
    } = &test.insertion;
    let mut fix = span(&test.file, source, *offset..*offset);
    fix["suggested_replacement"] = json!(text);
    fix["suggestion_applicability"] = json!("MaybeIncorrect");
    child(
        "help",
        &format!("add the test `{}`: {}", test.name, test.question),
        Some(fix),
    )
}

fn child(level: &str, message: &str, span: Option<Value>) -> Value {
    let spans = Vec::from_iter(span);
    json!({ "message": message, "code": null, "level": level, "spans": spans, "children": [], "rendered": null })
}

/// Rustc counts columns in characters, from 1.
fn span(path: &str, source: &str, range: Range<usize>) -> Value {
    let line_start = |offset: usize| source[..offset].rfind('\n').map_or(0, |at| at + 1);
    let column = |offset: usize| source[line_start(offset)..offset].chars().count() + 1;
    let first = source[..range.start].matches('\n').count() + 1;
    let height = source[range.clone()].matches('\n').count();
    let text = source[line_start(range.start)..].split('\n').take(height + 1).enumerate().map(|(index, line)| {
        let line = line.trim_end_matches('\r');
        json!({
            "text": line,
            "highlight_start": if index == 0 { column(range.start) } else { 1 },
            "highlight_end": if index == height { column(range.end) } else { line.chars().count() + 1 },
        })
    });
    json!({
        "file_name": path,
        "byte_start": range.start,
        "byte_end": range.end,
        "line_start": first,
        "line_end": first + height,
        "column_start": column(range.start),
        "column_end": column(range.end),
        "is_primary": true,
        "text": Vec::from_iter(text),
        "label": null,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
