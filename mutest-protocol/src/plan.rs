//! What the runner asks of the macro, as JSON.

use crate::declarations::Declarations;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// Holds a [`Compilation`].
pub const VARIABLE: &str = "MUTEST_COMPILATION";
/// The argument of the attribute that the runner puts on items. It opts nothing in by itself.
pub const INJECTED: &str = "__injected";

/// One run of the compiler.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Compilation {
    /// The output of `rustc --print cfg`.
    pub cfg: String,
    pub is_optimised: bool,
    /// Of the workspace's copy.
    pub root: PathBuf,
    /// Holds a [`Plan`] at the path of each file that is to be mutated.
    pub plans: PathBuf,
    /// The macro appends to it.
    pub listing: PathBuf,
    /// Where a process that got no instructions names the functions that it ran.
    pub unreachable_log: PathBuf,
}

/// For one source file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// From the workspace root, with `/`.
    pub file: String,
    /// A build without `cfg(test)` will show the same errors sooner, so one with it need not look.
    pub defers: bool,
    /// Unchecked mutants are built as if they were known to compile, which saves a round if they do.
    pub assumes: bool,
    pub operators: Vec<String>,
    /// Where there are any, a mutant must touch one.
    pub lines: Vec<RangeInclusive<usize>>,
    pub skip_calls: Vec<String>,
    pub skip_macros: Vec<String>,
    /// Those that the file may refer to.
    pub declarations: Declarations,
    /// By function key, what earlier builds have shown of each mutant.
    pub history: BTreeMap<u64, Vec<BuildState>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BuildState {
    #[default]
    Unchecked,
    Compiles,
    /// It must be a copy of its function's whole body, and has not yet been compiled so.
    CopyUnchecked,
    CopyCompiles,
    /// It cannot be written in Rust.
    Invalid,
    /// It may be valid as a plain edit, but not beside the original.
    Unswitchable,
    /// Its `const fn` is called at compile time.
    CompileTime,
    /// Its function does not work with any switch in it.
    AsWritten,
}

impl Plan {
    pub fn state(&self, function: u64, index: usize) -> BuildState {
        let state = self
            .history
            .get(&function)
            .and_then(|states| states.get(index))
            .copied()
            .unwrap_or_default();
        if self.assumes {
            return state.compiled();
        }
        state
    }
}

impl BuildState {
    pub fn is_built(self) -> bool {
        self.is_copy() || matches!(self, Self::Unchecked | Self::Compiles)
    }

    pub fn is_copy(self) -> bool {
        matches!(self, Self::CopyUnchecked | Self::CopyCompiles)
    }

    pub fn is_unchecked(self) -> bool {
        matches!(self, Self::Unchecked | Self::CopyUnchecked)
    }

    pub fn compiled(self) -> Self {
        match self {
            Self::Unchecked => Self::Compiles,
            Self::CopyUnchecked => Self::CopyCompiles,
            other => other,
        }
    }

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
        let plan = Plan {
            file: "src/a \"b\"\n.rs".to_owned(),
            lines: vec![3..=5],
            history: [(u64::MAX, vec![BuildState::Compiles, BuildState::Invalid])].into(),
            ..Plan::default()
        };
        let read: Plan = serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
        assert_eq!(read, plan);
        assert_eq!(
            [read.state(u64::MAX, 1), read.state(u64::MAX, 2)],
            [BuildState::Invalid, BuildState::Unchecked]
        );
    }
}
