//! What the runner asks of the macro, which it passes as JSON.

use crate::constants::ConstantsPlan;
use crate::declarations::Declarations;
use crate::json::{LinesAsPairs, PathAsText};
use crate::listing::Point;
use nanoserde::{DeJson, SerJson};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// The environment variable that holds a [`Compilation`].
pub const VARIABLE: &str = "MUTEST_COMPILATION";
/// The argument of the attribute that the runner puts on items. It opts nothing in by itself.
pub const INJECTED: &str = "__injected";
/// The start of an argument with which the attribute only lists that its item was compiled.
pub const WITNESS: &str = "__witness_";

/// What the macro needs to know of one run of the compiler.
#[derive(Debug, PartialEq, SerJson, DeJson)]
pub struct Compilation {
    /// The output of `rustc --print cfg`.
    pub cfg: String,
    pub is_optimised: bool,
    /// The root of the workspace's copy.
    #[nserde(proxy = "PathAsText")]
    pub root: PathBuf,
    /// The folder that holds a [`Plan`] at the path of each file that is to be mutated.
    #[nserde(proxy = "PathAsText")]
    pub plans: PathBuf,
    /// The file to which the macro appends its listing.
    #[nserde(proxy = "PathAsText")]
    pub listing: PathBuf,
    /// The file in which a process that got no instructions names the functions that it ran.
    #[nserde(proxy = "PathAsText")]
    pub unreachable_log: PathBuf,
}

/// What the macro is to do with one source file.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Plan {
    /// The path from the workspace root, with `/` on every system.
    pub file: String,
    /// Whether a build with `cfg(test)` stops at its first unchecked mutant, because the build
    /// without `cfg(test)` will show the same errors sooner.
    pub defers: bool,
    /// Whether unchecked mutants are built as if they were known to compile. That saves a round if
    /// they all do.
    pub assumes: bool,
    /// Whether the crate is known to have unchecked mutants, so that its build is only a check. The
    /// code that touches none of `lines_to_check` is then left as written, and is not listed.
    pub is_partial: bool,
    #[nserde(proxy = "LinesAsPairs")]
    pub lines_to_check: Vec<RangeInclusive<usize>>,
    /// The names of the operator families to apply.
    pub operators: Vec<String>,
    /// If there are any lines, a mutant must touch one of them.
    #[nserde(proxy = "LinesAsPairs")]
    pub lines: Vec<RangeInclusive<usize>>,
    /// The mutants of the family `revert`.
    pub earlier_bodies: Vec<EarlierBody>,
    /// The functions and methods whose calls are not mutated.
    pub skip_calls: Vec<String>,
    /// The macros whose calls are not mutated.
    pub skip_macros: Vec<String>,
    /// The macros that the settings declare to take expressions.
    pub expression_macros: Vec<String>,
    /// The declarations that the file may refer to.
    pub declarations: Declarations,
    /// Where the `fn` stands in each `const fn` from whose text the runner has taken the `const`.
    /// Such a function must get the mutants of a `const fn` all the same.
    pub lost_const: Vec<Point>,
    /// The mutants of the statements and the patterns in the file's strings.
    pub strings: Vec<PlannedString>,
    pub constants: ConstantsPlan,
    /// By function key, what earlier builds have shown of each mutant.
    pub history: BTreeMap<u64, Vec<BuildState>>,
}

/// A token that a mutant puts in place of a string literal.
#[derive(Clone, Debug, PartialEq, SerJson, DeJson)]
pub struct PlannedString {
    pub operator: String,
    /// The line on which the literal starts.
    pub line: usize,
    /// The literal's token, with its quotes.
    pub literal: String,
    pub replacement: String,
    /// The name of the macro that needs the literal to be a literal, such as `concat`.
    pub in_macro: Option<String>,
    /// Whether each call of that macro has a type of its own.
    pub changes_type: bool,
}

/// The body that a function would have without one hunk of a diff.
#[derive(Clone, Debug, PartialEq, SerJson, DeJson)]
pub struct EarlierBody {
    /// Where the opening brace of today's body stands.
    pub start: Point,
    /// The text between the braces.
    pub statements: String,
}

/// What builds have shown of one mutant, which decides whether and how the macro builds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, SerJson, DeJson)]
#[cfg_attr(feature = "stored", derive(serde::Serialize, serde::Deserialize))]
pub enum BuildState {
    /// It has not been compiled yet.
    #[default]
    Unchecked,
    /// It compiles behind its switch.
    Compiles,
    /// It must be a copy of its function's whole body, and has not been compiled as one yet.
    CopyUnchecked,
    /// It compiles as a copy of its function's whole body.
    CopyCompiles,
    /// It does not compile, even as a plain edit.
    Invalid,
    /// It may compile as a plain edit, but does not beside the original.
    Unswitchable,
    /// It is in a `const fn` that is called at compile time, or in a constant that is used where
    /// no switch can run.
    CompileTime,
    /// Its function does not work with any switch in it.
    AsWritten,
}

impl Plan {
    /// Whether this round has nothing to check on these lines, and needs no switches there.
    pub fn passes_over(&self, lines: RangeInclusive<usize>) -> bool {
        let overlaps = |checked: &RangeInclusive<usize>| {
            checked.start() <= lines.end() && lines.start() <= checked.end()
        };
        self.is_partial && !self.lines_to_check.iter().any(overlaps)
    }

    /// The state in which to build a mutant, given its function's key and its index there.
    pub fn state(&self, function: u64, index: usize) -> BuildState {
        let states = self.history.get(&function);
        let known = states.and_then(|states| states.get(index));
        let state = known.copied().unwrap_or_default();
        if self.assumes {
            state.compiled()
        } else {
            state
        }
    }
}

impl BuildState {
    /// Whether the mutant is still built, and so has not been withdrawn.
    pub fn is_built(self) -> bool {
        self.is_copy() || matches!(self, Self::Unchecked | Self::Compiles)
    }

    pub fn is_copy(self) -> bool {
        matches!(self, Self::CopyUnchecked | Self::CopyCompiles)
    }

    pub fn is_unchecked(self) -> bool {
        matches!(self, Self::Unchecked | Self::CopyUnchecked)
    }

    /// The state after the mutant has compiled in its present form.
    pub fn compiled(self) -> Self {
        match self {
            Self::Unchecked => Self::Compiles,
            Self::CopyUnchecked => Self::CopyCompiles,
            other => other,
        }
    }

    /// The state in which the mutant is checked again in its present form.
    pub fn doubted(self) -> Self {
        match self {
            Self::Compiles => Self::Unchecked,
            Self::CopyCompiles => Self::CopyUnchecked,
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_comes_back_as_it_was_sent() {
        let sent = Plan {
            file: "src/a \"b\"\n.rs".to_owned(),
            lines: vec![3..=5],
            history: [(u64::MAX, vec![BuildState::Compiles, BuildState::Invalid])].into(),
            ..Plan::default()
        };

        let read: Plan = crate::json::read(&crate::json::write(&sent)).unwrap();

        assert_eq!(read, sent);
        assert_eq!(read.state(u64::MAX, 1), BuildState::Invalid);
        assert_eq!(read.state(u64::MAX, 2), BuildState::Unchecked);
    }
}
