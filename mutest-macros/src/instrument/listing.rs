//! Tells the runner what was made.

use crate::instrument::change::{extent, start, Piece};
use crate::instrument::layout::Layout;
use crate::instrument::syntax;
use crate::instrument::walk::{Proposal, Unit};
use mutest_protocol::listing::{Fate, Line, ListedFunction, ListedMutant, Note, Text};
use proc_macro2::Span;

/// New text, and the extents of the text that is kept.
pub fn replacement(pieces: &[Piece]) -> Vec<Text> {
    let new = |text: &str| vec![Text::New(text.to_owned())];
    let one = |piece: &Piece| match piece {
        Piece::Kept(tokens) => extent(tokens).map(Text::Kept).into_iter().collect(),
        Piece::New(text) => new(text),
        Piece::Parentheses(inner) => [new("("), replacement(inner), new(")")].concat(),
    };
    pieces.iter().flat_map(one).collect()
}

pub fn new_text(pieces: &[Piece]) -> String {
    let one = |piece: &Piece| match piece {
        Piece::Kept(_) => String::new(),
        Piece::New(text) => text.clone(),
        Piece::Parentheses(inner) => new_text(inner),
    };
    pieces.iter().map(one).collect()
}

fn mutant((mutant, &fate): (&Proposal, &Fate)) -> ListedMutant {
    let change = &mutant.change;
    ListedMutant {
        operator: change.operator.to_owned(),
        extent: mutant.extent,
        replacement: replacement(&change.pieces),
        subject: mutant.subject,
        branch: mutant.branch,
        print: format!(
            "{}→{}",
            mutant.print,
            change
                .id_text
                .clone()
                .unwrap_or_else(|| syntax::text(&change.edited))
        ),
        probe: change.probe.clone(),
        inert: change.inert,
        likely_equivalent: change.likely_equivalent,
        alters_flow: change.alters_flow,
        question: change.question.clone(),
        fate,
    }
}

pub fn function(file: &str, unit: &Unit, layout: &Layout) -> Line {
    Line::Function(ListedFunction {
        key: layout.key,
        file: file.to_owned(),
        name: unit.name.clone(),
        extent: unit.extent,
        is_const_fn: unit.is_const_fn,
        is_opaque: unit.is_opaque,
        mutants: unit.mutants.iter().zip(&layout.fates).map(mutant).collect(),
    })
}

pub fn note(file: &str, span: Span, text: &str) -> Line {
    Line::Note(Note {
        file: file.to_owned(),
        line: start(span).line,
        text: text.to_owned(),
    })
}
