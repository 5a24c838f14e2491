//! Puts the parts of a written string together, and traces an edit of the whole back to its part.

use super::edit::{Piece, TextEdit};
use super::literal::StringLiteral;
use super::written::{FileReference, Part, Usage, WrittenString};
use std::ops::Range;

/// Stands for a part whose text is not known.
const UNKNOWN_PART: &str = "{}";

/// The text that the program gets from a written string.
#[derive(Default)]
pub struct Text<'a> {
    pub value: String,
    /// The places of the value whose real text is not known.
    pub placeholders: Vec<Range<usize>>,
    segments: Vec<Segment<'a>>,
}

/// A part of a text that can be edited.
pub struct Segment<'a> {
    /// Its place in the text's value.
    range: Range<usize>,
    /// The token of its literal, or the content of its file.
    pub written: String,
    pub origin: Origin<'a>,
    literal: StringLiteral,
}

pub enum Origin<'a> {
    /// The bytes of a literal in the Rust file.
    Literal(Range<usize>),
    File {
        reference: &'a FileReference,
        /// The path from the workspace root.
        path: String,
    },
}

/// An included file that has been found and read.
pub struct FileContent {
    /// The path from the workspace root.
    pub path: String,
    pub text: String,
}

impl<'a> Text<'a> {
    /// `source` is the text of the Rust file, and `read` gives the files that it includes.
    pub fn of(
        string: &'a WrittenString,
        source: &str,
        read: impl Fn(&FileReference) -> Option<FileContent>,
    ) -> Text<'a> {
        let mut text = Text::default();
        for part in &string.parts {
            if let Part::Literal(bytes) = part
                && let Some(literal) = StringLiteral::read(&source[bytes.clone()])
            {
                let token = source[bytes.clone()].to_owned();
                text.push(literal, token, Origin::Literal(bytes.clone()), string.usage);
            } else if let Part::File(reference) = part
                && let Some(file) = read(reference)
            {
                let literal = StringLiteral::of_file(&file.text);
                let path = file.path;
                let origin = Origin::File { reference, path };
                text.push(literal, file.text, origin, string.usage);
            } else {
                let start = text.value.len();
                text.value += UNKNOWN_PART;
                text.placeholders.push(start..text.value.len());
            }
        }
        text
    }

    fn push(
        &mut self,
        mut literal: StringLiteral,
        written: String,
        origin: Origin<'a>,
        usage: Usage,
    ) {
        if usage == Usage::Template {
            literal = literal.as_template();
        }
        let start = self.value.len();
        self.value += &literal.value;
        for placeholder in &literal.placeholders {
            let in_value = start + placeholder.start..start + placeholder.end;
            self.placeholders.push(in_value);
        }
        self.segments.push(Segment {
            range: start..self.value.len(),
            written,
            origin,
            literal,
        });
    }

    /// The segment that holds this byte of the value.
    pub fn segment_at(&self, offset: usize) -> Option<&Segment<'a>> {
        let mut segments = self.segments.iter();
        segments.find(|segment| segment.range.contains(&offset))
    }
}

impl Segment<'_> {
    /// The edit of what is written that makes this edit of the text. There is none if the edit
    /// reaches into another segment.
    pub fn edit_of_written(&self, edit: &TextEdit) -> Option<TextEdit> {
        let mut replacement = Vec::new();
        for piece in &edit.replacement {
            replacement.push(match piece {
                Piece::Kept(range) => Piece::Kept(self.own_range(range)?),
                Piece::New(text) => Piece::new(text),
            });
        }
        let range = self.own_range(&edit.range)?;
        Some(self.literal.edit_of_token(&TextEdit { range, replacement }))
    }

    /// The bytes of what is written that give this range of the text, if they all lie here.
    pub fn range_in_written(&self, range: &Range<usize>) -> Option<Range<usize>> {
        Some(self.literal.range_in_token(&self.own_range(range)?))
    }

    fn own_range(&self, range: &Range<usize>) -> Option<Range<usize>> {
        let Range { start, end } = self.range;
        let is_inside = start <= range.start && range.end <= end && !range.is_empty();
        is_inside.then(|| range.start - start..range.end - start)
    }
}
