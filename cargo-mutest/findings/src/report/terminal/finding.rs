//! Draws one finding with its code, in the layout of a compiler's diagnostic.

use super::{BOLD, GREEN, Sources, diff_lines, labelled};
use crate::escape;
use crate::explanation::Diagnosis;
use crate::report::findings::Finding;
use crate::report::{Located, MutantResult, wording};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet, Title};
use std::collections::HashSet;

/// The finding under a title such as `survived[1a2b3c4d5e]: ...`.
pub fn explained(finding: &Finding<'_>, sources: &Sources<'_>) -> String {
    let lead = finding.lead;
    let title = Level::WARNING
        .with_name(wording::verdict(lead))
        .primary_title(escape::line(&wording::title(lead)))
        .id(escape::line(&lead.id));
    render(finding, sources, title)
}

/// The finding as rustc would write a warning, for the tools that read those. The id is part of
/// the title's text, because bacon accepts no code after the word `warning`.
pub fn as_compiler_warning(finding: &Finding<'_>, sources: &Sources<'_>) -> String {
    let headline = escape::line(&wording::headline(finding.lead));
    let warning = render(finding, sources, Level::WARNING.primary_title(headline));
    format!("{warning}{}\n", suggested_test(finding.lead))
}

/// The test that `suggest` has found for the mutant, or nothing.
pub fn suggested_test(mutant: &MutantResult) -> String {
    let Some(test) = &mutant.suggested_test else {
        return String::new();
    };
    let mut out = format!("{BOLD}a test for {}{BOLD:#}\n", escape::line(&test.file));
    out += &diff_lines(GREEN, '+', &escape::source(&test.code));
    out += &labelled("question", &test.question);
    out
}

fn render(finding: &Finding<'_>, sources: &Sources<'_>, title: Title<'_>) -> String {
    let source = &sources[finding.path];
    let lead = finding.lead;
    let excerpt = source.excerpt(lead);
    let label = escape::line(&wording::change(lead));
    let snippet = Snippet::source(excerpt.text)
        .path(&source.path)
        .line_start(lead.location.start.line)
        .annotation(AnnotationKind::Primary.span(excerpt.span).label(label));

    let mut group = title.element(snippet);
    for remark in wording::remarks(finding) {
        let level = Level::NOTE.with_name(remark.kind.label());
        group = group.element(level.message(escape::line(&remark.text)));
    }
    if let Some(harm) = wording::harm(lead) {
        group = group.element(Level::NOTE.with_name("harm").message(harm));
    }
    for text in other_mutants(finding, sources) {
        group = group.element(Level::NOTE.with_name("also").message(escape::line(&text)));
    }
    Renderer::styled().render(&[group]) + "\n"
}

/// A line for each mutant but the lead. One that needs a further case in the test names that case.
fn other_mutants(finding: &Finding<'_>, sources: &Sources<'_>) -> Vec<String> {
    let mut advised_causes = HashSet::from([&finding.gap.cause]);
    let mut given_advice = HashSet::from([&finding.gap.advice]);
    let mut lines = Vec::new();
    for &Located {
        path,
        mutant: other,
    } in &finding.others
    {
        let change = if other.function == finding.lead.function {
            other.description.clone()
        } else {
            wording::title(other)
        };
        let mut line = format!("{} {} {change}", other.id, sources[path].place(other));
        if other.diagnosis == Some(Diagnosis::SameValue)
            && let Some(gap) = &other.gap
            && advised_causes.insert(&gap.cause)
            && given_advice.insert(&gap.advice)
        {
            line += &format!("; {}", gap.advice);
        }
        lines.push(line);
    }
    lines
}
