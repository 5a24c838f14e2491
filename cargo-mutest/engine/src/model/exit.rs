//! The command's exit codes, and the errors that decide which one it ends with.

use std::fmt;

/// How the command ends.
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

    /// The exit of a command that has failed with this error.
    pub fn of(error: &anyhow::Error) -> Exit {
        match error.downcast_ref() {
            Some(Stop::Baseline(_) | Stop::DoesNotBuild(..)) => Exit::Baseline,
            Some(Stop::Interrupted) => Exit::Interrupted,
            None => Exit::Failure,
        }
    }
}

/// An error that is not mutest's own failure.
#[derive(Debug)]
pub enum Stop {
    /// The tests fail with no mutant on. This is the message for the user.
    Baseline(String),
    /// The project does not build. This is the message, and the compiler's errors for an editor.
    DoesNotBuild(String, Vec<cargo_metadata::diagnostic::Diagnostic>),
    /// The user has stopped the command, as with Ctrl-C.
    Interrupted,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Baseline(message) | Stop::DoesNotBuild(message, _) => f.write_str(message),
            Stop::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Stop {}
