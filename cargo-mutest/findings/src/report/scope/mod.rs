//! What a report covers: which project, when, at which commit, and which flags narrowed it.

mod detect;

pub use detect::{location_flags, project_id};

use serde::{Deserialize, Serialize};

/// These flags may choose only some of the mutants that an operator makes in a file.
const FLAGS_THAT_SPLIT_FILES: [&str; 6] = [
    "--since",
    "--in-diff",
    "--function",
    "--exclude-function",
    "--id",
    "--shard",
];

const SHORT_COMMIT_LENGTH: usize = 7;
const DATE_LENGTH_TO_THE_MINUTE: usize = "2000-01-01T00:00".len();

/// What a report covers. Every score is shown with its scope, so that the score of a part does not
/// pass for that of the whole project.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Scope {
    pub project: String,
    /// A digest of the workspace's path. It tells apart projects that share a target directory.
    pub project_id: String,
    /// When the run started, in RFC 3339.
    pub date: String,
    pub commit: Option<String>,
    pub uncommitted_changes: bool,
    /// The flags that left out mutants or tests, with their values, as in `--since main`.
    pub narrowed_by: Vec<String>,
    /// The flag that ended the run before every mutant was tried.
    pub stopped_by: Option<String>,
    /// Whether the report holds the latest results of all runs, and not the results of one.
    #[serde(rename = "standing")]
    pub is_latest_results: bool,
    /// For a partial run, the totals of the latest results after it.
    pub overall: Option<Overall>,
    /// The flags with which a command finds this project and report from any folder. Each follows
    /// a space, and is quoted for a shell.
    #[serde(skip)]
    pub location_flags: String,
}

/// Numbers of mutants in the latest results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overall {
    pub detected: usize,
    pub scored: usize,
    pub stale: usize,
    /// The accepted survivors, which are not among the scored mutants.
    #[serde(default)]
    pub accepted: usize,
}

impl Scope {
    /// Whether this flag, such as `--since`, narrowed the run, with whatever value.
    pub fn is_narrowed_by(&self, flag: &str) -> bool {
        self.narrowed_by
            .iter()
            .any(|given| given.split(' ').next() == Some(flag))
    }

    pub fn is_narrowed_by_any(&self, flags: &[&str]) -> bool {
        flags.iter().any(|flag| self.is_narrowed_by(flag))
    }

    /// Whether the run may have only some of the mutants that an operator makes in a file.
    /// `--survivors` does not count here, since it names its mutants one by one.
    pub fn splits_files(&self) -> bool {
        self.is_narrowed_by_any(&FLAGS_THAT_SPLIT_FILES)
    }

    /// Whether no flag narrowed the run or ended it early.
    pub fn is_whole(&self) -> bool {
        self.narrowed_by.is_empty() && self.stopped_by.is_none()
    }

    /// The start of a command for the reader to paste.
    pub fn command(&self) -> String {
        format!("cargo mutest{}", self.location_flags)
    }

    /// The project, the commit and the time, as in "`shop` at 1a2b3c4, 2026-01-31 09:30 UTC".
    pub(super) fn origin(&self) -> String {
        let mut text = format!("`{}`", self.project);
        if let Some(commit) = &self.commit {
            text += " at ";
            text += commit.get(..SHORT_COMMIT_LENGTH).unwrap_or(commit);
            if self.uncommitted_changes {
                text += " with changes";
            }
        }
        let date = self
            .date
            .get(..DATE_LENGTH_TO_THE_MINUTE)
            .unwrap_or_default();
        format!("{text}, {} UTC", date.replace('T', " "))
    }
}
