//! The JSON in which the runner and the macro write to each other.
//!
//! Every user compiles the macro in their first run, and serde would take half of that time. So these
//! messages use nanoserde. The types that the runner also stores have serde's traits there, through
//! the feature `stored`.

use crate::listing::Point;
use nanoserde::{DeJson, DeJsonErr, SerJson};
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// A message as one line of text.
pub fn write(message: &impl SerJson) -> String {
    message.serialize_json()
}

pub fn read<Message: DeJson>(text: &str) -> Result<Message, DeJsonErr> {
    Message::deserialize_json(text)
}

/// Cargo allows only paths that are text.
#[derive(SerJson, DeJson)]
#[nserde(transparent)]
pub struct PathAsText(String);

impl From<&PathBuf> for PathAsText {
    fn from(path: &PathBuf) -> PathAsText {
        PathAsText(path.to_string_lossy().into_owned())
    }
}

impl From<&PathAsText> for PathBuf {
    fn from(text: &PathAsText) -> PathBuf {
        PathBuf::from(&text.0)
    }
}

/// The line and the column.
#[derive(SerJson, DeJson)]
pub struct PointAsPair(usize, usize);

impl From<&Point> for PointAsPair {
    fn from(point: &Point) -> PointAsPair {
        PointAsPair(point.line, point.column)
    }
}

impl From<&PointAsPair> for Point {
    fn from(&PointAsPair(line, column): &PointAsPair) -> Point {
        Point { line, column }
    }
}

/// The first and the last line of each range.
#[derive(SerJson, DeJson)]
#[nserde(transparent)]
pub struct LinesAsPairs(Vec<(usize, usize)>);

impl From<&Vec<RangeInclusive<usize>>> for LinesAsPairs {
    fn from(ranges: &Vec<RangeInclusive<usize>>) -> LinesAsPairs {
        let pairs = ranges.iter().map(|range| (*range.start(), *range.end()));
        LinesAsPairs(pairs.collect())
    }
}

impl From<&LinesAsPairs> for Vec<RangeInclusive<usize>> {
    fn from(pairs: &LinesAsPairs) -> Vec<RangeInclusive<usize>> {
        pairs.0.iter().map(|&(first, last)| first..=last).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_script_comes_back_as_it_was_sent_on_one_line() {
        let mut sent: String = ('\0'..='\u{2100}').collect();
        sent.push_str("\u{feff}\u{10ffff}😀 // /* \\u0041");

        let text = write(&sent);

        assert_eq!(text.lines().count(), 1);
        assert_eq!(read::<String>(&text).unwrap(), sent);
    }

    #[test]
    fn a_message_that_is_cut_off_is_an_error() {
        let text = write(&vec![Point { line: 1, column: 2 }; 2]);
        for length in 0..text.len() {
            assert!(read::<Vec<Point>>(&text[..length]).is_err());
        }
    }
}
