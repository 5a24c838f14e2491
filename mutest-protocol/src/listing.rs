//! The listing: the functions and mutants that the macro made in one run of the compiler.
//!
//! The macro appends each [`Line`] to a file as JSON, and the runner reads it after the build.

use crate::json::PointAsPair;
use crate::question::Question;
use crate::value::Relation;
use nanoserde::{DeJson, SerJson};

/// The start of the name of the macro that is wrapped around an unchecked mutant.
///
/// The function's key and the mutant's variant follow, as in `__mutest_mutant_00ab…_3`. A compiler
/// error inside the macro carries that name, and so says which mutant does not compile.
pub const UNCHECKED: &str = "__mutest_mutant_";

/// The type in the deliberate error that stops a build with unchecked mutants before it makes code.
pub const HALT: &str = "__mutest_halt";

/// The missing file whose inclusion ends a deferred build of unit tests at once.
pub const DEFERRED: &str = "__mutest_deferred";

/// A position in a file as the compiler reads it. The column counts characters, and both numbers
/// start at 1.
///
/// A listing holds many thousands of points, so JSON has each as a bare pair of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerJson, DeJson)]
#[cfg_attr(feature = "stored", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "stored",
    serde(from = "(usize, usize)", into = "(usize, usize)")
)]
#[nserde(proxy = "PointAsPair")]
pub struct Point {
    pub line: usize,
    pub column: usize,
}

/// A stretch of a file. The end is the position after its last character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
#[cfg_attr(feature = "stored", derive(serde::Serialize, serde::Deserialize))]
pub struct Extent {
    pub start: Point,
    pub end: Point,
}

/// One line of a listing.
#[derive(Debug, PartialEq, SerJson, DeJson)]
pub enum Line {
    Function(ListedFunction),
    Note(Note),
    /// The attribute with this argument was expanded, so `cfg` keeps the code that it stands on.
    Witness(String),
}

/// A remark of the macro for the user, about one line of their source.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, SerJson, DeJson)]
pub struct Note {
    pub file: String,
    pub line: usize,
    pub text: String,
}

/// A function, or the value of a constant, that the macro has looked for mutants in.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct ListedFunction {
    /// The number by which plans, instructions and events refer to this function.
    pub key: u64,
    /// The path from the workspace root.
    pub file: String,
    pub name: String,
    /// Where its body is.
    pub extent: Option<Extent>,
    pub is_const_fn: bool,
    /// Whether it is the value of a constant, which the compiler evaluates.
    pub is_constant: bool,
    /// Whether only the family `constant` opts it in, to which its older mutants then belong.
    pub is_opted_in_by_name: bool,
    /// Whether it returns `impl Trait`.
    pub is_opaque: bool,
    pub mutants: Vec<ListedMutant>,
}

/// One edit that the macro has found, whether or not it was built.
#[derive(Clone, Debug, PartialEq, SerJson, DeJson)]
pub struct ListedMutant {
    pub operator: String,
    /// The text that the edit replaces.
    pub extent: Extent,
    pub replacement: Vec<Text>,
    pub subject: Subject,
    /// The innermost branch around the edit.
    pub branch: Option<Extent>,
    /// The expression before and after the edit, without spaces. The mutant's id derives from it.
    pub print: String,
    pub probe: Probe,
    /// Whether the mutant has the original's effects wherever it gives the original's value.
    pub inert: bool,
    pub likely_equivalent: bool,
    /// Whether the mutant adds a path, so that the borrow checker may object far from the edit.
    pub alters_flow: bool,
    /// Only a speculative mutant has a question. Such a mutant is reported only if it compiles.
    pub question: Option<Question>,
    pub fate: Fate,
}

/// The expression that a mutant changes. For `<` in `a < b`, the parts are `a < b`, `a` and `b`.
#[derive(Clone, Copy, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Subject {
    pub whole: Option<Extent>,
    pub left: Option<Extent>,
    pub right: Option<Extent>,
}

/// One piece of a mutant's replacement.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
pub enum Text {
    /// Text that the mutant brings in.
    New(String),
    /// The user's own text from this place.
    Kept(Extent),
}

/// How the mutant's value follows from the values that the original had.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub enum Probe {
    /// The original's values say nothing of the mutant's.
    #[default]
    None,
    /// The mutant applies another operator to the same operands.
    Arithmetic,
    /// The mutant negates a condition.
    Flip,
    /// The mutant is this literal, whose type only the values will show.
    Constant(String),
    /// The mutant replaces the first relation with the second.
    Comparison(Relation, Relation),
    /// The mutant changes an `&&` or an `||`.
    Logic { is_and: bool, kept: Sides },
    /// The mutant is a literal that is one side of the comparison at `site`.
    Bound {
        site: usize,
        relation: Relation,
        is_left: bool,
        literal: String,
    },
}

/// The operands of `&&` or `||` that a mutant keeps.
#[derive(Clone, Copy, Debug, PartialEq, SerJson, DeJson)]
pub enum Sides {
    Both,
    Left,
    Right,
}

/// What the macro did with an edit.
#[derive(Clone, Copy, Debug, PartialEq, SerJson, DeJson)]
pub enum Fate {
    /// The plan did not ask for it, or it is the same edit as another.
    Unselected,
    /// The plan's history says that it cannot be built.
    Withdrawn,
    /// It lies in the value of a constant that is not switched, so only a plain edit can make it.
    Constant,
    /// Its function is too large for another switch or copy.
    TooLarge,
    /// It was built behind this switch.
    Switched(Switch),
}

/// Where a built mutant is among its function's sites. Site 0 is the function's whole body.
#[derive(Clone, Copy, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Switch {
    /// The site whose switch turns the mutant on.
    pub anchor: usize,
    /// The position of that switch, which is the mutant's index plus one. The original is 0.
    pub variant: u32,
    /// The site that reports whether a test reaches the mutant.
    pub reach: usize,
    /// The site whose values show what the mutant would give.
    pub probe: Option<usize>,
    /// Whether the mutant has yet to compile, so that errors in it must name it.
    pub is_unchecked: bool,
}

/// A mutant that was built behind a switch.
#[derive(Clone, Copy)]
pub struct SwitchedMutant<'a> {
    /// Its place in [`ListedFunction::mutants`].
    pub index: usize,
    pub mutant: &'a ListedMutant,
    pub switch: Switch,
}

impl From<(usize, usize)> for Point {
    fn from(pair: (usize, usize)) -> Point {
        let (line, column) = pair;
        Point { line, column }
    }
}

impl From<Point> for (usize, usize) {
    fn from(point: Point) -> (usize, usize) {
        (point.line, point.column)
    }
}

impl Extent {
    pub fn contains(self, other: Extent) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Extent) -> bool {
        self.start < other.end && other.start < self.end
    }
}

impl Switch {
    /// Whether the mutant is built as a copy of its function's whole body.
    pub fn is_copy(self) -> bool {
        self.anchor == 0
    }
}

impl ListedFunction {
    /// The mutants that were built.
    pub fn switches(&self) -> impl Iterator<Item = SwitchedMutant<'_>> {
        let mutants = self.mutants.iter().enumerate();
        mutants.filter_map(|(index, mutant)| match mutant.fate {
            Fate::Switched(switch) => Some(SwitchedMutant {
                index,
                mutant,
                switch,
            }),
            _ => None,
        })
    }

    /// Whether any mutant was built into the function.
    pub fn is_instrumented(&self) -> bool {
        self.switches().next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_comes_back_as_it_was_sent_on_one_line() {
        let extent = Extent {
            start: Point { line: 1, column: 2 },
            end: Point { line: 3, column: 4 },
        };
        let mutant = ListedMutant {
            operator: "literal".to_owned(),
            extent,
            replacement: vec![Text::New("\"\\\n\"".to_owned()), Text::Kept(extent)],
            subject: Subject {
                whole: Some(extent),
                ..Subject::default()
            },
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

        let text = crate::json::write(&line);

        assert_eq!(text.lines().count(), 1);
        assert_eq!(crate::json::read::<Line>(&text).unwrap(), line);
    }
}
