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

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Location {
    pub start: Position,
    /// Exclusive.
    pub end: Position,
}

/// Converts between byte offsets and positions. Offsets past the text land on its end.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = std::iter::once(0).chain(breaks).collect();
        Lines { text, starts }
    }

    fn walk(&self, line: usize, column: usize, width: fn(char) -> usize) -> usize {
        let Some(&start) = self.starts.get(line.saturating_sub(1)) else {
            return self.text.len();
        };
        let mut reached = 1;
        for (at, letter) in self.text[start..].char_indices() {
            if reached >= column {
                return start + at;
            }
            reached += width(letter);
        }
        self.text.len()
    }

    /// The offset of a 1-based line and a 1-based column in characters, as rustc counts.
    pub fn offset_of_char(&self, line: usize, column: usize) -> usize {
        self.walk(line, column, |_| 1)
    }

    pub fn range(&self, location: Location) -> Range<usize> {
        let offset = |at: Position| self.walk(at.line, at.column, char::len_utf16);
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

    pub fn lines(&self, range: &Range<usize>) -> RangeInclusive<usize> {
        self.position(range.start).line..=self.position(range.end).line
    }
}

/// The text without a byte-order mark, which is no part of any line or column.
pub fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Code on one line, shortened to fit in a sentence.
pub fn brief(code: &str) -> String {
    shortened(code, 60)
}

/// Code that advice is about. Its point may lie anywhere, so only the middle of a very long piece is left out.
pub fn quoted(code: &str) -> String {
    const HALF: usize = 80;
    let letters: Vec<char> = shortened(code, usize::MAX)
        .replace("( ", "(")
        .replace(", )", ")")
        .chars()
        .collect();
    match letters.len() > 2 * HALF {
        true => letters[..HALF]
            .iter()
            .chain(&['…'])
            .chain(&letters[letters.len() - HALF..])
            .collect(),
        false => letters.into_iter().collect(),
    }
}

fn shortened(code: &str, most: usize) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line.replace(" .", ".");
    match line.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}

/// The name most like `wanted`, to offer in an error.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    names
        .into_iter()
        .min_by_key(|name| strsim::damerau_levenshtein(wanted, name))
}

/// `4.2s`, `3m 07s`.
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

/// The end of an error about an unknown name.
pub fn offer<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    nearest(wanted, names).map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}
