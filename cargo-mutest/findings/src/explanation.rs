//! What a report says about why the tests missed a mutant. `explain` works it out.

use serde::{Deserialize, Serialize};

/// Why a mutant went undetected, and which test would detect it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    pub diagnosis: Diagnosis,
    /// The diagnosis as a sentence, with the values that the tests produced where they are known.
    pub reason: String,
    pub gap: Gap,
}

/// The step at which the tests lose a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Diagnosis {
    /// No test runs the mutated code.
    Unreached,
    /// The mutated code gives the original's value for every input that the tests use.
    SameValue,
    /// The mutant may change a value, and no test checks that value.
    Unchecked,
}

/// The gap in the tests that an undetected mutant reveals.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gap {
    /// What the mutant shares with others of its file. Findings are grouped by it and by the syntax.
    pub cause: String,
    /// The test to add, as a sentence.
    pub advice: String,
    /// From 0 to 100: how surely this is a real gap. It orders findings of equal harm.
    pub rank: u8,
    /// A rule proves that the mutant behaves as the original does, so no test could detect it.
    pub likely_equivalent: bool,
    /// The diagnosis names a value that a test produced here.
    pub concrete: bool,
    /// Present where the diagnosis is `unchecked`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub propagation: Option<Propagation>,
}

/// How far the difference that a mutant makes travelled towards a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Propagation {
    /// The test received a different value, and did not check it.
    Reached,
    /// The difference was lost on the way, so the test received the same value.
    Masked,
    Unknown,
}
