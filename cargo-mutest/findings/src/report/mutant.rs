//! What a report says of one mutant. `report.json` and `verdicts.json` both store this type.

use crate::explanation::{Diagnosis, Gap};
use crate::triage::{Certainty, Harm, Level, Proof};
use mutest_engine::model::confinement::is_denial;
use mutest_engine::model::context::{Context, Identity};
use mutest_engine::model::other_edit::OtherEdit;
use mutest_engine::model::text::Location;
use mutest_engine::model::verdict::{Status, TestName};
use mutest_protocol::operators::REVERT;
use serde::{Deserialize, Serialize};
use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

/// The operator that replaces a function's whole body.
const BODY_OPERATOR: &str = "body";

/// A mutant, its verdict, and the explanation if no test detected it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MutantResult {
    pub id: String,
    /// The name of its operator.
    pub mutator_name: String,
    /// The change in words, such as "replace `>=` with `>`".
    pub description: String,
    /// The function or constant that holds it, such as `Cart::total`.
    pub function: String,
    pub location: Location,
    /// Putting this text in place of `location` gives the mutant as plain source.
    pub replacement: String,
    /// What a revert must also undo in other files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_edits: Vec<OtherEdit>,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub killed_by: Vec<TestName>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covered_by: Vec<TestName>,
    /// How many tests ran with the mutant on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests_completed: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    /// What the tests lack. It is present whenever `diagnosis` is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// What a bug like this undetected mutant could do. It is worked out anew for each report.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub harm: Option<Harm>,
    /// Why no test can kill this survivor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    #[serde(skip)]
    pub certainty: Certainty,
    /// The undetected mutants that have the same number here are one finding.
    #[serde(skip)]
    pub group: Option<usize>,
    /// Whether no switch can reach the mutant, so that only `--constants` tries it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_rebuild: bool,
    /// Whether an earlier run reached the verdict, and `--incremental` has found that it holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reused: bool,
    /// The Rust file that includes the mutant's file, if that is a file of SQL or a pattern.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub included_by: Option<String>,
    /// Whether an UPDATE or a DELETE may touch more rows with the mutant than without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_widen_write: bool,
    /// Whether the mutant changes the value of a constant.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_constant: bool,
    /// The row that it changes, if that constant is a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<String>,
    /// The index of that row, for an undetected mutant.
    #[serde(skip)]
    pub row_index: Option<usize>,
    /// The status that the mutant had before the accepted list made it `Ignored`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Status>,
    /// Tells the mutant apart from equal edits in its function.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<Context>,
    /// What has changed since the verdict. Only the latest results set this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale: Option<Changed>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub suggested_test: Option<Box<SuggestedTest>>,
}

impl MutantResult {
    /// What the run found, whether or not the accepted list then set the mutant aside.
    pub fn own_status(&self) -> Status {
        self.accepted.unwrap_or(self.status)
    }

    /// Whether a run found the mutant to be either detected or undetected.
    pub fn was_tried(&self) -> bool {
        let status = self.own_status();
        status.is_detected() || status.is_undetected()
    }

    /// Whether a run never got to the mutant, or failed to reach a verdict on it.
    pub fn lacks_verdict(&self) -> bool {
        matches!(self.status, Status::Pending | Status::RuntimeError)
    }

    /// Whether the mutant has no verdict because the confinement denied its test something.
    pub fn was_denied(&self) -> bool {
        self.status_reason.as_deref().is_some_and(is_denial)
    }

    /// Whether the run left the mutant out because it might have harmed the tests' data.
    pub fn was_held_back(&self) -> bool {
        self.may_widen_write && self.own_status() == Status::Ignored && !self.needs_rebuild
    }

    pub fn replaces_body(&self) -> bool {
        self.mutator_name == BODY_OPERATOR
    }

    pub fn is_revert(&self) -> bool {
        self.mutator_name == REVERT
    }

    /// Findings have this order. The kinds of high harm differ so much that they count for more
    /// than certainty does, unless the gap is in doubt. The other kinds count for less.
    pub(crate) fn urgency(&self) -> impl Ord + use<> {
        let harm = self.harm.unwrap_or(Harm::Unknown);
        let is_in_doubt = self.certainty == Certainty::Doubtful;
        let weighty_harm = (harm.level() != Level::Medium).then_some(harm);
        let rank = Reverse(self.gap.as_ref().map(|gap| gap.rank));
        (
            harm.level(),
            is_in_doubt,
            weighty_harm,
            self.certainty,
            harm,
            rank,
        )
    }

    /// The mutant for which this is least stands for its finding. A survivor leads before code that
    /// no test runs, since its explanation says which input is missing.
    pub(crate) fn claim_to_lead(&self) -> impl Ord + use<> {
        (self.status != Status::Survived, self.urgency())
    }

    pub fn identity(&self) -> Identity<'_> {
        Identity {
            id: &self.id,
            context: self.context.as_ref(),
        }
    }

    /// The order of the mutants within a file: by location, and then by id.
    pub fn source_order(&self, other: &MutantResult) -> Ordering {
        let by_location = self.location.cmp(&other.location);
        by_location.then_with(|| self.id.cmp(&other.id))
    }
}

/// A mutant of a report, with the path of its file.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub path: &'a str,
    pub mutant: &'a MutantResult,
}

/// The change that has made a verdict stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Changed {
    Function,
    Tests,
}

impl Changed {
    pub fn reason(self) -> &'static str {
        match self {
            Changed::Function => "its function has changed since it was tried",
            Changed::Tests => "the tests have changed since it was tried",
        }
    }
}

/// A test that kills a mutant, as `cargo mutest suggest` wrote it.
#[derive(Clone, Debug, Serialize)]
pub struct SuggestedTest {
    pub name: String,
    pub file: String,
    pub code: String,
    /// The test pins today's behaviour, so this asks the reader whether that behaviour is right.
    pub question: String,
    #[serde(skip)]
    pub insertion: Insertion,
}

/// The edit that adds a test to its file.
#[derive(Clone, Debug)]
pub struct Insertion {
    /// The file's text before the edit.
    pub source: Arc<str>,
    /// The byte of `source` in front of which `text` goes.
    pub offset: usize,
    pub text: String,
}
