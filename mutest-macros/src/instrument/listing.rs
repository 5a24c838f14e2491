//! Describes the functions and their mutants to the runner, as lines of JSON in a file.

use crate::instrument::layout::Layout;
use crate::instrument::unit::{Membership, Proposal, Unit};
use crate::instrument::{compiler, syntax};
use mutest_protocol::json;
use mutest_protocol::listing::{Fate, Line, ListedFunction, ListedMutant, Note};
use proc_macro2::Span;
use std::io::{self, Write};
use std::path::Path;

/// The line for a function of `file`, with all its mutants, whether they are built or not.
pub fn function(file: &str, unit: &Unit, layout: &Layout) -> Line {
    let with_fates = unit.mutants.iter().zip(&layout.fates);
    let mutants = with_fates.map(|(proposal, &fate)| mutant(proposal, fate));
    Line::Function(ListedFunction {
        key: layout.key,
        file: file.to_owned(),
        name: unit.name.clone(),
        extent: unit.extent,
        is_const_fn: unit.is_const_fn,
        is_constant: unit.is_constant,
        is_opted_in_by_name: unit.membership == Membership::ByName,
        is_opaque: unit.is_opaque,
        mutants: mutants.collect(),
    })
}

fn mutant(proposal: &Proposal, fate: Fate) -> ListedMutant {
    let change = &proposal.change;
    let edited_text = match &change.id_text {
        Some(text) => text.clone(),
        None => syntax::text(&change.edited),
    };
    ListedMutant {
        operator: change.operator.to_owned(),
        extent: proposal.extent,
        replacement: proposal.replacement.clone(),
        subject: proposal.subject,
        branch: proposal.branch,
        print: format!("{}→{edited_text}", proposal.original_text),
        probe: change.probe.clone(),
        inert: change.inert,
        likely_equivalent: change.likely_equivalent,
        alters_flow: change.alters_flow,
        question: change.question.clone(),
        fate,
    }
}

/// The line for a remark to the user about the code at `span`.
pub fn note(file: &str, span: Span, text: &str) -> Line {
    Line::Note(Note {
        file: file.to_owned(),
        line: compiler::start(span).line,
        text: text.to_owned(),
    })
}

/// Adds lines to the listing at `path`, which the runner has created.
pub fn append(path: &Path, lines: &[Line]) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let mut text = String::new();
    for line in lines {
        text += &json::write(line);
        text.push('\n');
    }
    let mut file = std::fs::OpenOptions::new().append(true).open(path)?;
    file.write_all(text.as_bytes())
}
