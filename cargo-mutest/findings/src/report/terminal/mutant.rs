//! Describes single mutants, whatever their status, for the commands `list` and `show`.

use super::{BOLD, GREEN, RED, Source, diff_lines, labelled, sources, suggested_test};
use crate::escape;
use crate::report::{Located, MutantResult, Report, wording};
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::{Status, TestName};
use std::path::Path;

/// A line for each mutant.
pub fn list(report: &Report, root: &Path) -> String {
    let sources = sources(report, root);
    let mut out = String::new();
    for Located { path, mutant } in report.located_mutants() {
        let id = escape::line(&mutant.id);
        let place = sources[path].place(mutant);
        let mut text = format!("{}: {}", mutant.mutator_name, wording::title(mutant));
        if mutant.status != Status::Pending {
            text += &format!(" ({:?}{})", mutant.status, wording::reason_suffix(mutant));
        }
        out += &format!("{BOLD}{id}{BOLD:#} {place} {}\n", escape::line(&text));
    }
    out
}

/// All that the report holds on one mutant.
pub fn show(report: &Report, located: Located<'_>, root: &Path) -> String {
    let Located { path, mutant } = located;
    let source = Source::new(&root.join(path), &report.files[path].source);
    let mut out = labelled(
        "mutant",
        &format!("{}, {}", mutant.id, wording::title(mutant)),
    );
    out += &labelled("operator", &mutant.mutator_name);
    out += &labelled("location", &source.place(mutant));
    out += &format!("\n{}\n", diff(&source, mutant));
    if let Some(text) = wording::other_edits(mutant) {
        out += &labelled("note", &text);
    }
    out += &verdict(mutant);
    out += &tests("killed by", &mutant.killed_by);
    out += &tests("reached by", &mutant.covered_by);
    if let Some(completed) = mutant.tests_completed {
        out += &labelled("ran", &count(completed, "test"));
    }
    let command = format!("{} test {}", report.scope().command(), mutant.id);
    out += &labelled("reproduce", &command);
    out += &suggested_test(mutant);
    out
}

/// The mutant's status, the reason for it, and the advice.
fn verdict(mutant: &MutantResult) -> String {
    let status = match mutant.accepted {
        Some(before) => format!("{:?} (accepted, was {before:?})", mutant.status),
        None => format!("{:?}", mutant.status),
    };
    let mut out = labelled("verdict", &status);
    if let Some(changed) = mutant.stale {
        out += &labelled("stale", changed.reason());
    }
    if let Some(reason) = &mutant.status_reason {
        let label = if mutant.status.is_undetected() {
            "diagnosis"
        } else {
            "reason"
        };
        out += &labelled(label, reason);
    }
    if let Some(gap) = &mutant.gap {
        out += &labelled("help", &gap.advice);
    }
    if let Some(harm) = wording::harm(mutant) {
        out += &labelled("harm", &harm);
    }
    out
}

fn diff(source: &Source<'_>, mutant: &MutantResult) -> String {
    let original = source.excerpt(mutant);
    let before = &original.text[..original.span.start];
    let after = &original.text[original.span.end..];
    let mutated = escape::source(&format!("{before}{}{after}", mutant.replacement));
    let mut out = String::new();
    if !original.text.trim().is_empty() {
        out += &diff_lines(RED, '-', &original.text);
    }
    if !mutated.trim().is_empty() {
        out += &diff_lines(GREEN, '+', &mutated);
    }
    out
}

fn tests(label: &str, names: &[TestName]) -> String {
    match names {
        [] => String::new(),
        [name] => labelled(label, name),
        _ => {
            let mut out = labelled(label, &count(names.len(), "test"));
            for name in names {
                out += &format!("  {}\n", escape::line(name));
            }
            out
        }
    }
}
