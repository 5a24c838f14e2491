//! Exit codes, and the errors that choose one.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    /// Wrong usage, nothing opted in, or mutest itself failed.
    Failure,
    /// Undetected mutants, a score below the minimum, or a verdict that `verify` refutes.
    Undetected,
    /// The project does not build, or its tests fail, with no mutant on.
    Baseline,
    Interrupted,
    /// The code of the `cargo test` that `cargo mutest test` ran.
    PassedThrough(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::Undetected => 2,
            Exit::Baseline => 4,
            Exit::Interrupted => 130,
            Exit::PassedThrough(code) => code,
        }
    }

    pub fn of(error: &anyhow::Error) -> Exit {
        match error.downcast_ref() {
            Some(Stop::Baseline(_) | Stop::DoesNotBuild(..)) => Exit::Baseline,
            Some(Stop::Interrupted | Stop::Enough) => Exit::Interrupted,
            None => Exit::Failure,
        }
    }
}

/// An error that is not mutest's own failure.
#[derive(Debug)]
pub enum Stop {
    Baseline(String),
    /// The same, with the compiler's errors for an editor.
    DoesNotBuild(String, Vec<cargo_metadata::diagnostic::Diagnostic>),
    Interrupted,
    /// The run's observer wants no more verdicts.
    Enough,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Baseline(message) | Stop::DoesNotBuild(message, _) => f.write_str(message),
            Stop::Interrupted | Stop::Enough => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Stop {}
