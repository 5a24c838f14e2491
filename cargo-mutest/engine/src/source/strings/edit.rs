//! A change to a part of a text.

use std::ops::Range;

/// Replaces a range of a text. All ranges count bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: Range<usize>,
    pub replacement: Vec<Piece>,
}

/// A part of a replacement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    New(String),
    /// A range of the original. In a Rust literal it keeps its escapes and line breaks as written.
    Kept(Range<usize>),
}

impl Piece {
    pub fn new(text: impl Into<String>) -> Piece {
        Piece::New(text.into())
    }
}

impl TextEdit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> TextEdit {
        TextEdit {
            range,
            replacement: vec![Piece::new(text)],
        }
    }

    pub fn delete(range: Range<usize>) -> TextEdit {
        TextEdit {
            range,
            replacement: Vec::new(),
        }
    }

    /// Keeps the range, and puts text on either side of it.
    pub fn wrap(before: &str, range: Range<usize>, after: &str) -> TextEdit {
        let replacement = vec![
            Piece::new(before),
            Piece::Kept(range.clone()),
            Piece::new(after),
        ];
        TextEdit { range, replacement }
    }

    /// The text that takes the place of the range.
    pub fn replacement_in(&self, original: &str) -> String {
        let mut text = String::new();
        for piece in &self.replacement {
            match piece {
                Piece::New(new) => text.push_str(new),
                Piece::Kept(range) => text.push_str(&original[range.clone()]),
            }
        }
        text
    }

    /// The whole text after the edit.
    pub fn apply(&self, original: &str) -> String {
        let mut text = original.to_owned();
        text.replace_range(self.range.clone(), &self.replacement_in(original));
        text
    }
}

/// Whether two ranges share a byte.
pub fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}
