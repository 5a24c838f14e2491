//! What the macro made in one run of the compiler, as lines of JSON.

use crate::question::Question;
use crate::value::Relation;
use serde::{Deserialize, Serialize};

/// The name of the macro around an unchecked mutant begins so, then has its function and variant.
pub const UNCHECKED: &str = "__mutest_mutant_";
/// The type whose deliberate error ends a build with unchecked mutants before it makes code.
pub const HALT: &str = "__mutest_halt";

/// A line and a column in characters, both from 1, in the file as the compiler reads it.
pub type Point = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Extent(pub Point, pub Point);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Line {
    Function(ListedFunction),
    Note(Note),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Note {
    pub file: String,
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListedFunction {
    pub key: u64,
    pub file: String,
    pub name: String,
    pub extent: Option<Extent>,
    pub is_const_fn: bool,
    /// It returns `impl Trait`.
    pub is_opaque: bool,
    pub mutants: Vec<ListedMutant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedMutant {
    pub operator: String,
    pub extent: Extent,
    pub replacement: Vec<Text>,
    /// The expression that it changes, and the two sides of that.
    pub subject: [Option<Extent>; 3],
    /// The innermost branch around it.
    pub branch: Option<Extent>,
    /// The expression before and after, without spaces.
    pub print: String,
    pub probe: Probe,
    /// Where it gives the original's value, it also has the original's effects.
    pub inert: bool,
    pub likely_equivalent: bool,
    /// It adds a path, so the borrow checker may object far from the edit.
    pub alters_flow: bool,
    /// A guess has one. It is left out of the report unless it compiles.
    pub question: Option<Question>,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Text {
    New(String),
    Kept(Extent),
}

/// How the mutant's value follows from the values that the original had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Probe {
    #[default]
    None,
    Arithmetic,
    Flip,
    /// A literal, whose type only the values will show.
    Constant(String),
    /// The original's relation, and the mutant's.
    Comparison(Relation, Relation),
    Logic {
        is_and: bool,
        kept: Sides,
    },
    /// A literal that is one side of the comparison at `site`.
    Bound {
        site: usize,
        relation: Relation,
        is_left: bool,
        literal: String,
    },
}

/// Of `&&` or `||`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sides {
    Both,
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    /// Not asked for, or the same edit as another.
    Unselected,
    /// For the reason that the plan gave.
    Withdrawn,
    /// Only a plain edit can make it.
    Constant,
    TooLarge,
    Switched(Switch),
}

/// The numbers are those of the function's sites; 0 is its whole body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    /// The site whose switch turns it on.
    pub anchor: usize,
    pub variant: u32,
    /// The site that reports whether a test reaches the mutant.
    pub reach: usize,
    /// The site whose values tell what the mutant would give.
    pub probe: Option<usize>,
    /// It has not compiled yet, so errors in it must name it.
    pub is_unchecked: bool,
}

impl Extent {
    pub fn contains(self, other: Extent) -> bool {
        self.0 <= other.0 && other.1 <= self.1
    }

    pub fn overlaps(self, other: Extent) -> bool {
        self.0 < other.1 && other.0 < self.1
    }
}

impl ListedFunction {
    /// The mutants that were built, each with its index.
    pub fn switches(&self) -> impl Iterator<Item = (usize, &ListedMutant, Switch)> {
        self.mutants
            .iter()
            .enumerate()
            .filter_map(|(index, mutant)| match mutant.fate {
                Fate::Switched(switch) => Some((index, mutant, switch)),
                _ => None,
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_comes_back_as_it_was_sent_on_one_line() {
        let extent = Extent((1, 2), (3, 4));
        let mutant = ListedMutant {
            operator: "literal".to_owned(),
            extent,
            replacement: vec![Text::New("\"\\\n\"".to_owned()), Text::Kept(extent)],
            subject: [Some(extent), None, None],
            branch: None,
            print: "a→b".to_owned(),
            probe: Probe::Bound {
                site: 2,
                relation: Relation::Less,
                is_left: true,
                literal: "-1".to_owned(),
            },
            inert: true,
            likely_equivalent: false,
            alters_flow: false,
            question: Some(Question::Sibling("b".to_owned())),
            fate: Fate::Switched(Switch {
                anchor: 2,
                variant: 1,
                reach: 3,
                probe: Some(2),
                is_unchecked: true,
            }),
        };
        let line = Line::Function(ListedFunction {
            key: u64::MAX,
            mutants: vec![mutant],
            ..Default::default()
        });
        let text = serde_json::to_string(&line).unwrap();
        assert_eq!(
            (text.lines().count(), serde_json::from_str(&text).ok()),
            (1, Some(line))
        );
    }
}
