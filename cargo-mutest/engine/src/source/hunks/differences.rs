//! Compares two versions of a text line by line, going by the words on each line.

use super::words::{self, Word};
use similar::{Algorithm, DiffTag};
use std::ops::Range;

/// One version of an item or of a file.
pub struct Side<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
}

/// Whole lines that differ, as their bytes in each version. One of the two may have none.
#[derive(Clone)]
pub struct Difference {
    pub earlier: Range<usize>,
    pub today: Range<usize>,
}

/// A range of today's text, and the text that stood there before.
#[derive(Clone, Default)]
pub struct Undo {
    pub range: Range<usize>,
    pub earlier: String,
}

impl Side<'_> {
    /// The words that start within these bytes.
    pub fn words_in(&self, range: &Range<usize>) -> &[Word] {
        let first = self.words.partition_point(|word| word.start < range.start);
        let end = self.words.partition_point(|word| word.start < range.end);
        &self.words[first..end]
    }

    pub fn texts_in(&self, range: &Range<usize>) -> Vec<&str> {
        words::texts(self.words_in(range))
    }

    /// The offset at which each line starts, and then that of the end of the text.
    fn line_bounds(&self) -> Vec<usize> {
        let mut bounds = vec![0];
        let mut offset = 0;
        for line in self.text.split_inclusive('\n') {
            offset += line.len();
            bounds.push(offset);
        }
        bounds
    }

    /// The words of each line. A comma at its end does not count, since the last entry of a list
    /// has lost its own.
    fn lines(&self, bounds: &[usize]) -> Vec<Vec<&str>> {
        let mut lines = Vec::new();
        for &[start, end] in bounds.array_windows() {
            let mut line = self.texts_in(&(start..end));
            line.pop_if(|last| *last == ",");
            lines.push(line);
        }
        lines
    }
}

impl Difference {
    /// The difference that reaches from this one to a later one.
    fn through(&self, later: &Difference) -> Difference {
        Difference {
            earlier: self.earlier.start..later.earlier.end,
            today: self.today.start..later.today.end,
        }
    }
}

/// The runs of lines whose words differ.
pub fn between(earlier: &Side<'_>, today: &Side<'_>) -> Vec<Difference> {
    if words::texts(&earlier.words) == words::texts(&today.words) {
        return Vec::new();
    }
    let old_bounds = earlier.line_bounds();
    let new_bounds = today.line_bounds();
    let old_lines = earlier.lines(&old_bounds);
    let new_lines = today.lines(&new_bounds);

    let mut differences = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines) {
        let old = change.old_range();
        let new = change.new_range();
        let difference = Difference {
            earlier: old_bounds[old.start]..old_bounds[old.end],
            today: new_bounds[new.start]..new_bounds[new.end],
        };
        let has_other_words =
            earlier.texts_in(&difference.earlier) != today.texts_in(&difference.today);
        if change.tag() != DiffTag::Equal && has_other_words {
            differences.push(difference);
        }
    }
    join_moves(differences, earlier, today)
}

/// Lines that have moved are removed in one place and added in another. To undo only one half
/// would repeat them or drop them, which no version did, so the two halves become one difference.
fn join_moves(all: Vec<Difference>, earlier: &Side<'_>, today: &Side<'_>) -> Vec<Difference> {
    let moves_to = |from: &Difference, to: &Difference| {
        let removed = earlier.texts_in(&from.earlier);
        let has_name = removed.iter().any(|word| word.contains(words::is_in_name));
        has_name && removed == today.texts_in(&to.today)
    };
    let mut joined = Vec::new();
    let mut rest = all.as_slice();
    while let Some(first) = rest.first() {
        let is_other_half = |later: &Difference| moves_to(first, later) || moves_to(later, first);
        let last = rest.iter().position(is_other_half).unwrap_or(0);
        joined.push(first.through(&rest[last]));
        rest = &rest[last + 1..];
    }
    joined
}

/// Joins neighbouring differences until each can be undone by itself. Two lines that put an `if`
/// around existing code, for example, can only be removed together.
pub fn join_until(all: Vec<Difference>, is_whole: impl Fn(&Difference) -> bool) -> Vec<Difference> {
    let mut joined: Vec<Difference> = Vec::new();
    let mut unfinished: Option<Difference> = None;
    for difference in all {
        let grown = unfinished.take().unwrap_or(difference.clone());
        let grown = grown.through(&difference);
        if is_whole(&grown) {
            joined.push(grown);
        } else {
            unfinished = Some(grown);
        }
    }
    if let Some(mut last) = unfinished {
        while !is_whole(&last)
            && let Some(previous) = joined.pop()
        {
            last = previous.through(&last);
        }
        joined.push(last);
    }
    joined
}

impl Undo {
    pub fn applied_to(&self, text: &str) -> String {
        let before = &text[..self.range.start];
        let after = &text[self.range.end..];
        format!("{before}{}{after}", self.earlier)
    }

    /// The same edit of `text`, without what its two sides have in common at either end.
    pub fn trimmed(&self, text: &str) -> Undo {
        let old = pieces(&self.earlier);
        let new = pieces(&text[self.range.clone()]);
        let front = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let from_behind = old[front..].iter().rev().zip(new[front..].iter().rev());
        let back = from_behind.take_while(|(a, b)| a == b).count();

        let front_length = old[..front].concat().len();
        let back_length = old[old.len() - back..].concat().len();
        Undo {
            range: self.range.start + front_length..self.range.end - back_length,
            earlier: old[front..old.len() - back].concat(),
        }
    }
}

/// Cuts a text where a reader would, so that a number or an operator stays in one piece.
fn pieces(text: &str) -> Vec<&str> {
    let is_separator = |letter: char| letter.is_whitespace() || "()[]{},;\"".contains(letter);
    let mut pieces = Vec::new();
    for piece in text.split_inclusive(is_separator) {
        let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        pieces.extend([word, separator]);
    }
    pieces.retain(|piece| !piece.is_empty());
    pieces
}
