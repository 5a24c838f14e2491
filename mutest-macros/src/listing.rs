//! The lines of JSON that tell the runner what was made. They are written by hand, because a
//! dependency of this crate would be a dependency of every user's build.

use crate::change::{start, Extent, Piece, Probe};
use crate::layout::{Fate, Layout};
use crate::syntax;
use crate::walk::{Mutant, Unit};
use proc_macro2::Span;

fn string(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' | '\0'..='\x1f' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    match text.contains(|letter| matches!(letter, '"' | '\\' | '\0'..='\x1f')) {
        true => format!("\"{}\"", text.chars().map(escape).collect::<String>()),
        false => format!("\"{text}\""),
    }
}

fn extent(extent: Option<Extent>) -> String {
    extent.map_or("null".to_owned(), |Extent(from, to)| format!("[[{},{}],[{},{}]]", from.0, from.1, to.0, to.1))
}

/// New text, and the extents of the text that is kept.
pub fn pieces(all: &[Piece]) -> String {
    let one = |piece: &Piece| match piece {
        Piece::Kept(tokens) => extent(Extent::of(tokens)),
        Piece::New(text) => string(text),
        Piece::Parentheses(inner) => format!(r#""(",{},")""#, pieces(inner)),
    };
    all.iter().map(one).collect::<Vec<_>>().join(",")
}

fn probe(probe: &Probe) -> String {
    match probe {
        Probe::None => r#""none""#.to_owned(),
        Probe::Arithmetic => r#""arithmetic""#.to_owned(),
        Probe::Flip => r#""flip""#.to_owned(),
        Probe::Constant(value) => format!(r#"{{"constant":"{value}"}}"#),
        Probe::Comparison(from, to) => format!(r#"{{"comparison":["{from}","{to}"]}}"#),
        Probe::Logic(is_and, kept) => format!(r#"{{"logic":[{is_and},"{kept}"]}}"#),
        Probe::Bound(_, operator, is_left, value) => {
            format!(r#"{{"bound":["{operator}",{is_left},"{value}"]}}"#)
        }
    }
}

fn fate(fate: &Fate) -> String {
    match fate {
        Fate::Unselected => r#""unselected""#.to_owned(),
        Fate::Withdrawn => r#""withdrawn""#.to_owned(),
        Fate::Constant => r#""constant""#.to_owned(),
        Fate::TooLarge => r#""too_large""#.to_owned(),
        Fate::Switched(switch) => format!(
            r#"{{"switched":{{"anchor":{},"variant":{},"reach":{},"probe":{},"on_probation":{}}}}}"#,
            switch.anchor,
            switch.variant,
            switch.reach,
            switch.probe.map_or("null".to_owned(), |node| node.to_string()),
            switch.on_probation,
        ),
    }
}

fn mutant((mutant, its_fate): (&Mutant, &Fate)) -> String {
    let change = &mutant.change;
    let print = format!("{}→{}", mutant.print, syntax::text(&change.edited));
    let fields = [
        ("operator", string(change.operator)),
        ("extent", extent(Some(mutant.extent))),
        ("pieces", format!("[{}]", pieces(&change.pieces))),
        ("subject", format!("[{}]", mutant.subject.map(extent).join(","))),
        ("branch", extent(mutant.branch)),
        ("print", string(&print)),
        ("probe", probe(&change.probe)),
        ("inert", change.inert.to_string()),
        ("likely_equivalent", change.likely_equivalent.to_string()),
        ("alters_flow", change.alters_flow.to_string()),
        ("fate", fate(its_fate)),
    ];
    object(&fields)
}

fn object(fields: &[(&str, String)]) -> String {
    let fields: Vec<String> = fields.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
    format!("{{{}}}", fields.join(","))
}

pub fn function(file: &str, unit: &Unit, layout: &Layout) -> String {
    let mutants: Vec<String> = unit.mutants.iter().zip(&layout.fates).map(mutant).collect();
    let fields = [
        ("key", format!("\"{:016x}\"", layout.key)),
        ("file", string(file)),
        ("name", string(&unit.name)),
        ("extent", extent(unit.extent)),
        ("is_const_fn", unit.is_const_fn.to_string()),
        ("is_opaque", unit.is_opaque.to_string()),
        ("mutants", format!("[{}]", mutants.join(","))),
    ];
    object(&[("function", object(&fields))])
}

pub fn note(file: &str, span: Span, text: &str) -> String {
    let fields = [("file", string(file)), ("line", start(span).0.to_string()), ("text", string(text))];
    object(&[("note", object(&fields))])
}
