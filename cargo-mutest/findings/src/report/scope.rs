//! What a result covers: which project, when, at which commit, and what narrowed it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Scope {
    pub project: String,
    /// A digest of the workspace's path, which tells apart the projects that share a target directory.
    pub project_id: String,
    /// When the run started, in RFC 3339.
    pub date: String,
    pub commit: Option<String>,
    pub uncommitted_changes: bool,
    /// The flags that left out mutants or tests. A whole run has none.
    pub narrowed_by: Vec<String>,
    /// The flag that ended the run before every mutant was tried.
    pub stopped_by: Option<String>,
    /// This is the standing picture, and not the report of one run.
    pub standing: bool,
    /// For a run on a part, the standing picture after it.
    pub overall: Option<Overall>,
    /// The flags with which a command finds this project and report from any folder, quoted for a shell.
    #[serde(skip)]
    pub location_flags: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overall {
    pub detected: usize,
    pub scored: usize,
    pub stale: usize,
}

impl Scope {
    /// The flags come with their values, as in `--since main`.
    pub fn is_narrowed_by(&self, flag: &str) -> bool {
        self.narrowed_by
            .iter()
            .any(|given| given.split(' ').next() == Some(flag))
    }

    /// It may have only some of the mutants that an operator makes in a file, `--survivors` aside.
    pub fn cuts_files(&self) -> bool {
        let flags = [
            "--since",
            "--in-diff",
            "--function",
            "--exclude-function",
            "--id",
            "--shard",
        ];
        flags.iter().any(|flag| self.is_narrowed_by(flag))
    }

    pub fn is_whole(&self) -> bool {
        self.narrowed_by.is_empty() && self.stopped_by.is_none()
    }

    /// The start of a command for the reader to paste.
    pub fn command(&self) -> String {
        format!("cargo mutest{}", self.location_flags)
    }

    pub fn sentence(&self, is_interrupted: bool) -> String {
        let part = match (self.standing, self.narrowed_by.join(" ").as_str()) {
            (true, "") => "the latest verdicts".to_owned(),
            (true, flags) => format!("the latest verdicts, narrowed by `{flags}`,"),
            (false, "") if self.stopped_by.is_none() && !is_interrupted => "a whole run".to_owned(),
            (false, "") => "an unfinished run".to_owned(),
            (false, flags) => format!("a run narrowed by `{flags}`,"),
        };
        let commit = match (&self.commit, self.uncommitted_changes) {
            (Some(commit), is_changed) => {
                format!(
                    " at {}{}",
                    commit.get(..7).unwrap_or(commit),
                    if is_changed { " with changes" } else { "" }
                )
            }
            (None, _) => String::new(),
        };
        let date = self.date.get(..16).unwrap_or_default().replace('T', " ");
        format!("{part} on `{}`{commit}, {date} UTC", self.project)
    }
}
