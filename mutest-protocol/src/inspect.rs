//! What a test process prints while it is inspected: calls, with the `Debug` text of their values.

use crate::search::{list, number, text, write_list, Word, Words};
use std::fmt;

/// Begins each line of ours among whatever else the process prints.
pub const MARK: &str = "@mutest-call ";
/// Only this many calls are told of the inspected function, and as many of those that tests make.
pub const MOST_CALLS: usize = 200;

/// One finished call of an instrumented function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub function: u64,
    /// No instrumented function made it, so most likely a test did.
    pub is_outermost: bool,
    /// It got a `&mut`, so its result is not all that it gives.
    pub may_change: bool,
    /// Nothing if it has no `Debug`, is too long, or left by a way that no probe sees.
    pub result: Option<String>,
    /// The rest is told only of the inspected function: the names and values of its arguments,
    pub arguments: Vec<Argument>,
    /// the sites that ran, each once and in order of their numbers,
    pub sites: Vec<usize>,
    /// and its comparisons of values that are not primitives.
    pub comparisons: Vec<Comparison>,
}

/// One argument of a call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Argument {
    pub name: String,
    /// The `Debug` text of its value.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub site: usize,
    pub is_equal: bool,
    /// Empty for a type without `Debug`.
    pub operands: [String; 2],
}

fn pair(words: &mut Words<'_>) -> Option<[String; 2]> {
    Some([text(words)?, text(words)?])
}

fn word(text: &str) -> Word<'_> {
    Word(text.as_bytes())
}

impl Call {
    pub fn parse(line: &str) -> Option<Call> {
        let words = &mut line.split_ascii_whitespace();
        let comparison = |words: &mut Words<'_>| {
            Some(Comparison {
                site: number(words)?,
                is_equal: number(words)?,
                operands: pair(words)?,
            })
        };
        Some(Call {
            function: number(words)?,
            is_outermost: number(words)?,
            may_change: number(words)?,
            result: list(words, text)?.pop(),
            arguments: list(words, |words| {
                pair(words).map(|[name, value]| Argument { name, value })
            })?,
            sites: list(words, number)?,
            comparisons: list(words, comparison)?,
        })
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pair = |[first, second]: &[String; 2]| format!("{} {}", word(first), word(second));
        write!(
            f,
            "{} {} {}",
            self.function, self.is_outermost, self.may_change
        )?;
        write_list(f, &Vec::from_iter(self.result.as_deref().map(word)))?;
        write_list(
            f,
            &self
                .arguments
                .iter()
                .map(|argument| format!("{} {}", word(&argument.name), word(&argument.value)))
                .collect::<Vec<_>>(),
        )?;
        write_list(f, &self.sites)?;
        let comparison =
            |it: &Comparison| format!("{} {} {}", it.site, it.is_equal, pair(&it.operands));
        write_list(
            f,
            &self.comparisons.iter().map(comparison).collect::<Vec<_>>(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_comes_back_as_it_was_told() {
        let pair = || ["a b".to_owned(), String::new()];
        let comparisons = vec![Comparison {
            site: 3,
            is_equal: true,
            operands: pair(),
        }];
        let result = Some("Ok(\"\n\")".to_owned());
        let full = Call {
            function: u64::MAX,
            result,
            arguments: vec![Argument {
                name: "a b".to_owned(),
                value: String::new(),
            }],
            sites: vec![2, 3],
            comparisons,
            ..Call::default()
        };
        for call in [Call::default(), full] {
            assert_eq!(Call::parse(&call.to_string()), Some(call));
        }
    }
}
