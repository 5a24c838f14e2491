//! Finds the macro's positions in the user's own text, and makes a mutant of an edit there.

use super::description::describe;
use super::edit::{Edit, Entry};
use crate::model::mutant::{Expression, Mutant};
use crate::model::text::{Lines, quoted};
use crate::source::{Source, query_filter};
use mutest_protocol::listing::{Extent, ListedMutant, Point, Probe, Subject, Text};
use std::ops::Range;

/// The operator that drops a `filter` wherever it stands.
const METHOD: &str = "method";

/// Pairs of signs that Rust reads as one token, or as the start of a comment.
const JOINED_SIGNS: [&str; 8] = ["<-", "&&", "||", "/*", "//", "<<", "->", "=>"];

/// One source file. The macro saw it annotated with our attributes, so each of the macro's
/// positions must be mapped back to the text that the user wrote.
pub struct FileText<'a> {
    pub path: &'a str,
    pub source: &'a Source,
    lines: Lines<'a>,
    annotated_lines: Lines<'a>,
}

impl<'a> FileText<'a> {
    pub fn new(path: &'a str, source: &'a Source) -> FileText<'a> {
        FileText {
            path,
            source,
            lines: Lines::new(&source.text),
            annotated_lines: Lines::new(&source.annotated),
        }
    }

    /// The bytes of the user's text that an extent of the annotated text stands for.
    pub fn range(&self, extent: Extent) -> Range<usize> {
        let start = self.offset(extent.start);
        let end = self.offset(extent.end);
        start..end.max(start)
    }

    fn offset(&self, point: Point) -> usize {
        let Point { line, column } = point;
        let annotated = self.annotated_lines.offset_of_char(line, column);
        self.source.original(annotated)
    }

    fn code(&self, extent: Extent) -> &str {
        &self.source.text[self.range(extent)]
    }

    /// The text that replaces a range, with a space where it would otherwise join its neighbour.
    pub fn replacement(&self, range: &Range<usize>, pieces: &[Text]) -> String {
        let mut code = String::new();
        for piece in pieces {
            match piece {
                Text::New(new) => code.push_str(new),
                Text::Kept(extent) => code.push_str(self.code(*extent)),
            }
        }
        if would_join(&self.source.text[..range.start], &code) {
            code.insert(0, ' ');
        }
        if would_join(&code, &self.source.text[range.end..]) {
            code.push(' ');
        }
        code
    }

    /// The mutant that makes an edit. It has no switches and no context yet.
    pub fn mutant(&self, id: String, edit: &Edit<'_>) -> Mutant {
        let entry = edit.entries[0];
        let listed = entry.listed();
        let subject = self.expression(listed.subject);
        let comparison = comparison_around(entry).unwrap_or(listed);
        let original = &self.source.text[edit.range.clone()];
        let function_name = match edit.definition {
            Some(definition) => &definition.name,
            None => &entry.function.name,
        };
        let location = self.lines.location(&edit.range);
        let location_of = |extent: Extent| self.lines.location(&self.range(extent));
        Mutant {
            id,
            description: describe(listed, original, &edit.replacement, &subject),
            operator: listed.operator.clone(),
            replacement: edit.replacement.clone(),
            file: self.path.to_owned(),
            function: function_name.clone(),
            function_start: edit.definition.map_or(0, |function| function.range.start),
            location,
            place: listed.subject.whole.map_or(location, location_of),
            branch: listed.branch.map(location_of),
            subject,
            comparison: self.expression(comparison.subject),
            probe: listed.probe.clone(),
            inert: listed.inert,
            likely_equivalent: listed.likely_equivalent,
            question: listed.question.clone(),
            may_widen_write: listed.operator == METHOD && self.drops_filter_of_write(edit),
            ..Mutant::default()
        }
    }

    fn drops_filter_of_write(&self, edit: &Edit<'_>) -> bool {
        let text = &self.source.text;
        let original = &text[edit.range.clone()];
        let function = match edit.definition {
            Some(definition) => &text[definition.range.clone()],
            None => text,
        };
        query_filter::is_dropped_from_write(original, &edit.replacement, function)
    }

    fn expression(&self, subject: Subject) -> Expression {
        let quote = |part: Option<Extent>| match part {
            Some(extent) => quoted(self.code(extent)),
            None => String::new(),
        };
        Expression {
            whole: quote(subject.whole),
            left: quote(subject.left),
            right: quote(subject.right),
        }
    }
}

/// For a mutant of a literal that is one side of a comparison, a mutant of that comparison itself.
fn comparison_around(entry: Entry<'_>) -> Option<&ListedMutant> {
    let literal = entry.listed();
    if !matches!(literal.probe, Probe::Bound { .. }) {
        return None;
    }
    let holds_literal =
        |side: Option<Extent>| side.is_some_and(|side| side.contains(literal.extent));
    entry.function.mutants.iter().find(|other| {
        matches!(other.probe, Probe::Comparison(..))
            && (holds_literal(other.subject.left) || holds_literal(other.subject.right))
    })
}

/// Whether the end of one text and the start of the next would read as one token, as in `a<-1`.
fn would_join(before: &str, after: &str) -> bool {
    let Some(last) = before.chars().next_back() else {
        return false;
    };
    let Some(first) = after.chars().next() else {
        return false;
    };
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    if is_in_word(last) {
        // A word before a quote is read as the prefix of a literal.
        return is_in_word(first) || first == '"' || first == '\'';
    }
    JOINED_SIGNS.contains(&format!("{last}{first}").as_str())
}
