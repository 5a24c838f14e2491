//! The events that a run emits as it goes. A report is assembled from these alone.

use super::mutant::Mutant;
use super::verdict::{TestName, Verdict};
use serde::{Deserialize, Serialize};

pub enum Event<'a> {
    /// A sentence for the report's summary.
    Note(String),
    /// The code that holds logic, but has no mutant to try.
    Untried(Vec<Untried>),
    /// The time since the previous event of this kind was spent in this phase.
    PhaseEnded(Phase),
    /// The chosen mutants, in the order of the report. They replace any that were listed earlier.
    Listed(Vec<Listed<'a>>),
    /// A mutant's verdict, which replaces any earlier one. The status `Pending` withdraws a verdict,
    /// as when the test that killed the mutant has since proved flaky.
    Judged(&'a Mutant, &'a Verdict),
    /// What a test did over the whole run, with the root file of the test's target.
    Tested(&'a str, TestSummary),
    /// The user stopped the run. The verdicts so far hold, and the other mutants stay pending.
    Interrupted,
}

/// A part of a run whose time the report gives. A run may enter a phase more than once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Choosing the sources and setting up cargo.
    Prepare,
    /// Building the test binaries with the mutants in them.
    Build,
    /// Listing the tests, and building the doctests.
    Doctests,
    /// Running the tests with no mutant on.
    Trace,
    /// Running the tests against the mutants that have a switch.
    Mutants,
    /// Rebuilding for the mutants that have no switch.
    Constants,
}

impl Phase {
    /// The phase's name in `report.json`.
    pub fn name(self) -> &'static str {
        match self {
            Phase::Prepare => "prepare",
            Phase::Build => "build",
            Phase::Doctests => "doctests",
            Phase::Trace => "trace",
            Phase::Mutants => "mutants",
            Phase::Constants => "constants",
        }
    }
}

/// A mutant that the run has chosen.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub mutant: &'a Mutant,
    /// The text of the mutant's file.
    pub source: &'a str,
}

/// What one test did over a whole run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TestSummary {
    pub id: TestName,
    pub name: TestName,
    /// The test both passed and failed with no mutant on, so it kills nothing.
    pub flaky: bool,
    /// The number of mutants that the test reaches and that could change what it sees.
    pub reached: usize,
    /// The number of those mutants with which the test ran and passed.
    pub passed: usize,
    /// The time that the test took over all mutants.
    pub seconds: f64,
}

impl TestSummary {
    /// Whether the test ran with every mutant that it could have killed, and killed none.
    pub fn is_idle(&self) -> bool {
        !self.flaky && self.reached > 0 && self.passed == self.reached
    }
}

/// Code without a mutant: the body of a function, or changed lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Untried {
    pub file: String,
    pub function: String,
    pub line: usize,
    pub end_line: usize,
    /// These are the lines of a diff, and not the whole body.
    pub is_changed: bool,
    /// The diff has removed logic here, and `line` is the one that now stands in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_removed: bool,
}
