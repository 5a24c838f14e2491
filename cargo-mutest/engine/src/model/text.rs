//! Positions in source text, and small helpers for sentences.

use serde::{Deserialize, Serialize};
use std::ops::{Range, RangeInclusive};

/// A 1-based line, and a 1-based column in UTF-16 units.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A stretch of source text.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Location {
    pub start: Position,
    /// The first position after the stretch.
    pub end: Position,
}

/// Converts between byte offsets and positions. Offsets past the text land on its end.
pub struct Lines<'a> {
    text: &'a str,
    /// The byte offset at which each line starts.
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let after_breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let starts = std::iter::once(0).chain(after_breaks).collect();
        Lines { text, starts }
    }

    /// The byte offset of a 1-based line and column, where `width` gives the columns of a character.
    fn offset(&self, line: usize, column: usize, width: fn(char) -> usize) -> usize {
        let Some(&start) = self.starts.get(line.saturating_sub(1)) else {
            return self.text.len();
        };
        let mut current_column = 1;
        for (offset_in_line, letter) in self.text[start..].char_indices() {
            if current_column >= column {
                return start + offset_in_line;
            }
            current_column += width(letter);
        }
        self.text.len()
    }

    /// The offset of a 1-based line and a 1-based column in characters, as rustc counts.
    pub fn offset_of_char(&self, line: usize, column: usize) -> usize {
        self.offset(line, column, |_| 1)
    }

    /// The bytes of a location.
    pub fn range(&self, location: Location) -> Range<usize> {
        let offset =
            |position: Position| self.offset(position.line, position.column, char::len_utf16);
        let start = offset(location.start);
        start..offset(location.end).max(start)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset);
        let before = &self.text[self.starts[line - 1]..offset];
        let column = before.encode_utf16().count() + 1;
        Position { line, column }
    }

    pub fn location(&self, range: &Range<usize>) -> Location {
        Location {
            start: self.position(range.start),
            end: self.position(range.end),
        }
    }

    /// The numbers of the lines that these bytes touch.
    pub fn lines(&self, range: &Range<usize>) -> RangeInclusive<usize> {
        self.position(range.start).line..=self.position(range.end).line
    }
}

/// The text without a byte-order mark, which is no part of any line or column.
pub fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A number with its noun, such as `1 test` or `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Code on one line, shortened to fit in a sentence.
pub fn brief(code: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    let line = on_one_line(code);
    match line.char_indices().nth(MOST_CHARACTERS) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}

/// Code on one line, to quote in advice. What matters in it may lie anywhere, so only the middle
/// of a very long piece is left out.
pub fn quoted(code: &str) -> String {
    const KEPT_AT_EACH_END: usize = 80;
    let line = on_one_line(code).replace("( ", "(").replace(", )", ")");
    let characters: Vec<char> = line.chars().collect();
    if characters.len() <= 2 * KEPT_AT_EACH_END {
        return line;
    }
    let start = String::from_iter(&characters[..KEPT_AT_EACH_END]);
    let end = String::from_iter(&characters[characters.len() - KEPT_AT_EACH_END..]);
    format!("{start}…{end}")
}

/// Joins the lines of code, and closes the gaps in a chain of method calls.
fn on_one_line(code: &str) -> String {
    let words: Vec<&str> = code.split_whitespace().collect();
    words.join(" ").replace(" .", ".")
}

/// The name most like `wanted`, to offer in an error.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    names
        .into_iter()
        .min_by_key(|name| strsim::damerau_levenshtein(wanted, name))
}

/// A time for people to read, such as `4.2s` or `3m 07s`.
pub fn time(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..60 => format!("{seconds:.1}s"),
        whole => format!("{}m {:02}s", whole / 60, whole % 60),
    }
}

/// The source with `replacement` in place of what stands at `location`.
pub fn edited(source: &str, location: Location, replacement: &str) -> String {
    let range = Lines::new(source).range(location);
    [&source[..range.start], replacement, &source[range.end..]].concat()
}

/// The end of an error about an unknown name, such as "; did you mean `jobs`?".
pub fn offer<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(wanted, names) {
        Some(name) => format!("; did you mean `{name}`?"),
        None => String::new(),
    }
}
