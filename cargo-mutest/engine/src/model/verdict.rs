//! What came of trying one mutant.

use super::mutant::{Mutant, Obstacle};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A test's name, unique within a report, where it also serves as its id.
pub type TestName = Arc<str>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub reason: Option<String>,
    pub killer: Option<TestName>,
    pub tests_completed: usize,
    /// How many of its tests were known to need a turn alone when it was tried.
    pub lone_tests: usize,
    /// No switch can reach it, so only `--constants` tries it.
    pub needs_rebuild: bool,
    #[serde(skip)]
    pub covered_by: Vec<TestName>,
}

impl Verdict {
    pub fn new(status: Status, reason: impl Into<String>) -> Verdict {
        Verdict {
            status,
            reason: Some(reason.into()),
            ..Verdict::default()
        }
    }

    /// `how` completes "the test ..".
    pub fn detected(status: Status, killer: TestName, how: &str) -> Verdict {
        let verdict = Verdict::new(status, format!("`{killer}` {how}"));
        Verdict {
            killer: Some(killer),
            ..verdict
        }
    }

    /// What the build alone says of a mutant.
    pub fn from_build(mutant: &Mutant) -> Verdict {
        match mutant.obstacle {
            None => Verdict::default(),
            Some(Obstacle::DoesNotCompile) => {
                Verdict::new(Status::CompileError, "the compiler rejects it")
            }
            Some(Obstacle::AsWritten) => Verdict::left_to_rebuild(
                "mutest cannot rewrite its function, which runs as written",
            ),
            Some(Obstacle::NeedsRebuild(reason)) => Verdict::left_to_rebuild(reason),
        }
    }

    pub fn left_to_rebuild(reason: &str) -> Verdict {
        let verdict = Verdict::new(
            Status::Ignored,
            format!("{reason}; `--constants` tries it, by a rebuild"),
        );
        Verdict {
            needs_rebuild: true,
            ..verdict
        }
    }

    pub fn never_connected(test: &str) -> Verdict {
        let advice = "if it starts through a runner, let that pass on the variable MUTEST_ORDERS and the temporary folder";
        Verdict::new(
            Status::RuntimeError,
            format!("`{test}` links the mutants but never reported to mutest; {advice}"),
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    CompileError,
    Ignored,
    RuntimeError,
    #[default]
    Pending,
}

impl Status {
    pub fn is_detected(self) -> bool {
        matches!(self, Status::Killed | Status::Timeout)
    }

    pub fn is_undetected(self) -> bool {
        matches!(self, Status::Survived | Status::NoCoverage)
    }
}
