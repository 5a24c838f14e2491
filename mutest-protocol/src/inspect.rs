//! What a test process prints while it is inspected: a line for each call, with the `Debug` text of
//! its values.

use crate::words::{quoted, List, Words};
use std::fmt;

/// Begins each line of ours among whatever else the process prints.
pub const MARK: &str = "@mutest-call ";
/// Stands in place of a call once calls have overlapped without nesting. It does not parse as a
/// call, so the runner discards all the calls of that run.
pub const INTERLEAVED: &str = "interleaved";
/// A process prints this many calls of the inspected function, and as many outermost calls.
pub const MOST_CALLS: usize = 200;

/// One finished call of an instrumented function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The function's key.
    pub function: u64,
    /// Whether no instrumented function made the call, so that most likely a test did.
    pub is_outermost: bool,
    /// Whether the function got a `&mut`, so that its result is not all that it gives.
    pub may_change: bool,
    /// There is none if the result has no `Debug`, is too long, or left by a way that no probe sees.
    pub result: Option<String>,
    /// Only calls of the inspected function have these.
    pub arguments: Vec<Argument>,
    /// The sites of the inspected function that ran, each once and in ascending order.
    pub sites: Vec<usize>,
    /// The inspected function's comparisons of values that are not primitives.
    pub comparisons: Vec<Comparison>,
}

/// One argument of a call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Argument {
    pub name: String,
    /// The `Debug` text of its value.
    pub value: String,
}

/// One evaluation of `==` or `!=`.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub site: usize,
    pub is_equal: bool,
    /// The `Debug` text of the left and the right operand. It is empty for a type without `Debug`.
    pub operands: [String; 2],
}

impl Call {
    /// Reads the part of a line that follows [`MARK`].
    pub fn parse(line: &str) -> Option<Call> {
        let mut words = Words::of(line);
        Some(Call {
            function: words.parse()?,
            is_outermost: words.parse()?,
            may_change: words.parse()?,
            result: words.list(Words::text)?.pop(),
            arguments: words.list(Argument::read)?,
            sites: words.list(Words::parse)?,
            comparisons: words.list(Comparison::read)?,
        })
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The result is written as a list of one item or none.
        let result = Vec::from_iter(self.result.as_deref().map(quoted));
        write!(
            f,
            "{} {} {} {} {} {} {}",
            self.function,
            self.is_outermost,
            self.may_change,
            List(&result),
            List(&self.arguments),
            List(&self.sites),
            List(&self.comparisons),
        )
    }
}

impl Argument {
    fn read(words: &mut Words<'_>) -> Option<Argument> {
        Some(Argument {
            name: words.text()?,
            value: words.text()?,
        })
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", quoted(&self.name), quoted(&self.value))
    }
}

impl Comparison {
    fn read(words: &mut Words<'_>) -> Option<Comparison> {
        Some(Comparison {
            site: words.parse()?,
            is_equal: words.parse()?,
            operands: [words.text()?, words.text()?],
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [left, right] = &self.operands;
        write!(f, "{} {} ", self.site, self.is_equal)?;
        write!(f, "{} {}", quoted(left), quoted(right))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_comes_back_as_it_was_sent() {
        let full = Call {
            function: u64::MAX,
            result: Some("Ok(\"\n\")".to_owned()),
            arguments: vec![Argument {
                name: "a b".to_owned(),
                value: String::new(),
            }],
            sites: vec![2, 3],
            comparisons: vec![Comparison {
                site: 3,
                is_equal: true,
                operands: ["a b".to_owned(), String::new()],
            }],
            ..Call::default()
        };
        for call in [Call::default(), full] {
            assert_eq!(Call::parse(&call.to_string()), Some(call));
        }
    }
}
