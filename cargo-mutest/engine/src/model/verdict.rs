//! What came of trying one mutant.

use super::mutant::{Mutant, Obstacle};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A test's name, unique within a report, where it also serves as its id.
pub type TestName = Arc<str>;

/// Why mutest gave up a mutant that a switch should have turned on. Reports store these words.
const AS_WRITTEN: &str = "mutest cannot rewrite its function, which runs as written";
pub const OUT_OF_REACH: &str =
    "it also runs where mutest cannot turn it on, in the build or in a detached process";
pub const BUILT_BY_A_TEST: &str =
    "a test compiles this code by itself, where mutest can neither see it run nor turn it on";

/// Whether this is the reason of an `Ignored` mutant that was to be tried, and was given up. The
/// other ignored mutants, such as those of constants, are left out of every run by default.
pub fn is_given_up(reason: &str) -> bool {
    [AS_WRITTEN, OUT_OF_REACH, BUILT_BY_A_TEST]
        .iter()
        .any(|start| reason.starts_with(start))
}

/// A mutant's status, with what led to it. The journal stores it under these field names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    /// Why the mutant has this status, as in "`tests::boundary` fails".
    pub reason: Option<String>,
    /// The test that failed, or ran away, with the mutant on.
    pub killer: Option<TestName>,
    /// The number of tests that met the mutant, the killer included.
    pub tests_completed: usize,
    /// How many of the mutant's tests were known to need the machine to themselves when it was
    /// tried. A survivor is tried again if that number grows.
    pub lone_tests: usize,
    /// No switch can turn the mutant on, so only `--constants` tries it.
    pub needs_rebuild: bool,
    /// An earlier run reached the verdict, and `--incremental` has found that it still holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reused: bool,
    /// The tests that reach the mutant.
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

    /// The verdict of a mutant that has yet to be tried, or to be tried again.
    pub fn pending() -> Verdict {
        Verdict::default()
    }

    /// A kill or a timeout. `how` is the words that follow the test's name, such as "fails".
    pub fn detected(status: Status, killer: TestName, how: &str) -> Verdict {
        let verdict = Verdict::new(status, format!("`{killer}` {how}"));
        Verdict {
            killer: Some(killer),
            ..verdict
        }
    }

    /// Gives the killer the name that it has today, in the reason too.
    pub fn rename_killer(&mut self, name: &TestName) {
        let earlier = self.killer.replace(name.clone());
        if let (Some(earlier), Some(reason)) = (earlier, &mut self.reason) {
            *reason = reason.replacen(&format!("`{earlier}`"), &format!("`{name}`"), 1);
        }
    }

    /// What the build alone says of a mutant.
    pub fn from_build(mutant: &Mutant) -> Verdict {
        match mutant.obstacle {
            None => Verdict::pending(),
            Some(Obstacle::DoesNotCompile) => {
                Verdict::new(Status::CompileError, "the compiler rejects it")
            }
            Some(Obstacle::AsWritten) => Verdict::left_to_rebuild(AS_WRITTEN),
            Some(Obstacle::NeedsRebuild(reason)) => Verdict::left_to_rebuild(reason),
        }
    }

    /// The verdict of a mutant that only `--constants` would try, in a run without that flag.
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

    /// The verdict where a test's process logged nothing, so that the mutant may never have been on.
    pub fn never_connected(test: &str) -> Verdict {
        let advice = "if it starts through a runner, let that pass on the variable \
                      MUTEST_ORDERS and the temporary folder";
        Verdict::new(
            Status::RuntimeError,
            format!("`{test}` links the mutants but never reported to mutest; {advice}"),
        )
    }
}

/// A mutant's status, under the name that `report.json` gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    /// A test fails because of the mutant.
    Killed,
    /// A test passes a limit of time, memory or output because of the mutant.
    Timeout,
    /// Tests run the mutated code, and all pass.
    Survived,
    /// No test runs the mutated code.
    NoCoverage,
    /// The compiler rejects the mutant.
    CompileError,
    /// The mutant is left out on purpose, and does not count towards the score.
    Ignored,
    /// The mutant was tried, but something else kept the tests from judging it.
    RuntimeError,
    /// The mutant is chosen, but has not been tried.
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
