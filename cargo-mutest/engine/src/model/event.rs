//! What a run tells as it goes. The report is assembled from these, and from nothing else.

use super::mutant::Mutant;
use super::verdict::{TestName, Verdict};

pub enum Event<'a> {
    /// A sentence for the summary.
    Note(String),
    /// The code that holds logic and has no mutant to try.
    Untried(Vec<Untried>),
    /// The phase of this name has ended.
    Phase(&'static str),
    /// The chosen mutants in the order of the report, each with the text of its file. They replace any earlier ones.
    Listed(Vec<(&'a Mutant, &'a str)>),
    /// It replaces any earlier verdict. `Pending` takes back one that rested on a test which has lost our trust.
    Judged(&'a Mutant, &'a Verdict),
    /// What a test did over the whole run, with the root file of its target.
    Tested(&'a str, TestSummary),
    Interrupted,
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct TestSummary {
    pub id: TestName,
    pub name: TestName,
    /// It passed and failed with no mutant on, so it kills nothing.
    pub flaky: bool,
    /// The mutants that it reaches and that could change what it sees.
    pub reached: usize,
    /// Those of them with which it ran and passed.
    pub passed: usize,
    /// The time that it took over all mutants.
    pub seconds: f64,
}

/// The body of a function, or changed lines in it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Untried {
    pub file: String,
    pub function: String,
    pub line: usize,
    pub end_line: usize,
    /// These are lines of a diff.
    pub is_changed: bool,
}

impl TestSummary {
    /// It ran with every mutant that it could have killed, and killed none.
    pub fn is_idle(&self) -> bool {
        !self.flaky && self.reached > 0 && self.passed == self.reached
    }
}
