//! One finding, in the words that every format shares.

use super::source::{Excerpt, Source};
use super::{BOLD, GREEN, YELLOW, labelled, title};
use crate::escape;
use crate::report::MutantResult;
use crate::report::findings::Finding;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet, Title};
use mutest_engine::model::text::brief;
use mutest_engine::model::verdict::Status;

pub const LIKELY_EQUIVALENT: &str = "likely equivalent, so perhaps no test can kill it";

fn verdict(lead: &MutantResult) -> &'static str {
    if lead.status == Status::NoCoverage {
        "uncovered"
    } else {
        "survived"
    }
}

pub fn headline(lead: &MutantResult) -> String {
    format!(
        "{}[{}]: {}{}",
        verdict(lead),
        lead.id,
        title(lead),
        if lead.stale.is_some() { " (stale)" } else { "" }
    )
}

/// The label on the code.
pub fn change(lead: &MutantResult) -> String {
    match brief(&lead.replacement).as_str() {
        "" => format!("{}: deleted", lead.mutator_name),
        code => format!("{}: `{code}`", lead.mutator_name),
    }
}

/// Its notes and its help, each with that label.
pub fn remarks(Finding { lead, gap, .. }: &Finding<'_>) -> Vec<(&'static str, String)> {
    let mut remarks = Vec::from_iter(lead.status_reason.clone().map(|reason| ("note", reason)));
    remarks.extend(
        gap.likely_equivalent
            .then(|| ("note", LIKELY_EQUIVALENT.to_owned())),
    );
    remarks.extend(
        lead.stale
            .map(|changed| ("note", format!("stale: {}", changed.reason()))),
    );
    remarks.push(("help", gap.advice.clone()));
    remarks
}

pub fn explained(finding: &Finding<'_>, source: &Source<'_>) -> String {
    let lead = finding.lead;
    let title = Level::WARNING
        .with_name(verdict(lead))
        .primary_title(escape::line(&title(lead)));
    render(finding, source, title.id(escape::line(&lead.id)))
}

/// As rustc would write it, for the tools that read that. Bacon takes no code after the word `warning`.
pub fn warning(finding: &Finding<'_>, source: &Source<'_>) -> String {
    render(
        finding,
        source,
        Level::WARNING.primary_title(escape::line(&headline(finding.lead))),
    ) + &suggested_test(finding.lead)
        + "\n"
}

pub fn one_line(Finding { lead, gap, .. }: &Finding<'_>, source: &Source<'_>) -> String {
    let text = escape::line(&format!("{}; {}", headline(lead), gap.advice));
    format!(
        "{}: {YELLOW}warning{YELLOW:#}: {text}\n",
        source.place(lead)
    )
}

pub fn suggested_test(mutant: &MutantResult) -> String {
    let Some(test) = &mutant.suggested_test else {
        return String::new();
    };
    let code: String = escape::source(&test.code)
        .lines()
        .map(|line| format!("{GREEN}+ {line}{GREEN:#}\n"))
        .collect();
    format!(
        "{BOLD}a test for {}{BOLD:#}\n{code}{}",
        escape::line(&test.file),
        labelled("question", &test.question)
    )
}

fn render(finding: &Finding<'_>, source: &Source<'_>, title: Title<'_>) -> String {
    let lead = finding.lead;
    let Excerpt { text, span } = source.excerpt(lead);
    let snippet = Snippet::source(text)
        .path(&source.path)
        .line_start(lead.location.start.line)
        .annotation(
            AnnotationKind::Primary
                .span(span)
                .label(escape::line(&change(lead))),
        );
    let mut remarks = remarks(finding);
    for other in &finding.others {
        remarks.push((
            "also",
            format!("{} {} {}", other.id, source.place(other), other.description),
        ));
    }
    let remarks = remarks
        .iter()
        .map(|(name, text)| Level::NOTE.with_name(*name).message(escape::line(text)));
    Renderer::styled().render(&[title.element(snippet).elements(remarks)]) + "\n"
}
