//! What a report says of the run as a whole, under its key `mutest`.

use super::scope::Scope;
use mutest_engine::model::event::Untried;
use mutest_engine::project::options::{CargoOptions, Shard};
use mutest_engine::source::changes::DiffBase;
use serde::{Deserialize, Serialize};
use std::fmt;

/// How a run was set up, and how it went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Run {
    pub format_version: u32,
    /// A report of the first release has no scope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// Whether the user ended the run. The mutants that were not finished are then `Pending`.
    pub interrupted: bool,
    pub seconds: f64,
    /// The phases, in the order in which they first ran.
    pub phases: Vec<PhaseTime>,
    pub operators: Vec<String>,
    pub cargo: CargoOptions,
    pub min_score: Option<f64>,
    /// Whether the run fails if anything is `untried`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deny_untried: bool,
    /// Where `--since` started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff_base: Option<DiffBase>,
    pub shard: Option<Shard>,
    /// Equal for runs on the same Rust sources and manifests, on any machine.
    pub source_digest: String,
    /// Equal for runs that choose and try mutants in the same way, the shard aside.
    pub settings_digest: String,
    /// Sentences for the summary, such as which code could not be mutated.
    pub notes: Vec<String>,
    /// The code that holds logic and had no mutant to try.
    pub untried: Vec<Untried>,
    pub stale_accepted: Vec<StaleAcceptance>,
}

/// The time that one phase of a run took. It is stored as a pair, such as `["build", 1.5]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "(String, f64)", into = "(String, f64)")]
pub struct PhaseTime {
    pub name: String,
    pub seconds: f64,
}

impl From<(String, f64)> for PhaseTime {
    fn from(stored: (String, f64)) -> PhaseTime {
        let (name, seconds) = stored;
        PhaseTime { name, seconds }
    }
}

impl From<PhaseTime> for (String, f64) {
    fn from(phase: PhaseTime) -> (String, f64) {
        (phase.name, phase.seconds)
    }
}

/// An entry of the accepted list that is no longer needed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StaleAcceptance {
    pub id: String,
    pub file: String,
    pub why: StaleReason,
}

/// What became of an accepted mutant. Its words complete the sentence "it is ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum StaleReason {
    #[serde(rename = "gone")]
    Gone,
    #[serde(rename = "now killed")]
    NowKilled,
}

impl fmt::Display for StaleReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            StaleReason::Gone => "gone",
            StaleReason::NowKilled => "now killed",
        })
    }
}
