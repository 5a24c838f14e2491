//! The journal: a file that gets each verdict the moment it is reached.
//!
//! It lets `--resume` go on even after the runner was killed, when no report was written. It also
//! tells the next run which test to try first on each mutant. Losing it costs only time.
//!
//! ```text
//! 5f0c..e1                          a digest of the test binaries and the settings
//! ["a1b2c3","tests::boundary"]      a mutant's id, and its killer in an earlier run
//! ["d4e5f6",{"status":"Killed",..}] a mutant's id, and its verdict in this run
//! finished                          the run has all its verdicts
//! ```

use crate::model::verdict::{Status, TestName, Verdict};
use crate::os::files;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "journal";
const LAST_LINE: &str = "finished";
/// Beyond this many the oldest killers are forgotten, as their mutants have long been edited away.
const MOST_KILLERS: usize = 20_000;

pub struct Journal {
    path: PathBuf,
    file: File,
    /// By mutant id, the verdicts that this run starts with: those of the run that it resumes, and
    /// those that `--incremental` reuses.
    pub resumed: HashMap<String, Verdict>,
    /// By mutant id, the last verdict that this run has added.
    pub added: HashMap<String, Verdict>,
    /// By mutant id, the test that killed the mutant when it was last tried, in whichever run.
    pub last_killers: HashMap<String, TestName>,
}

/// A line with a mutant's id and its verdict.
#[derive(Deserialize)]
struct VerdictLine(String, Verdict);

/// A line with a mutant's id and its killer.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct KillerLine(String, TestName);

impl Journal {
    /// Starts a new journal in the folder `home`, and keeps only the killers of the old one.
    /// `state` is the digest of the test binaries and the settings.
    pub fn start(home: &Path, state: &str) -> Result<Journal> {
        let path = home.join(FILE_NAME);
        let killers = last_killers(&files::read(&path).unwrap_or_default());
        let mut text = state.to_owned();
        for killer in &killers {
            text.push('\n');
            text += &serde_json::to_string(killer)?;
        }
        Journal::open(path, text, killers, HashMap::new())
    }

    /// Goes on with the journal, if it is that of an unfinished run with the same `state`.
    pub fn resume(home: &Path, state: &str) -> Result<Option<Journal>> {
        let path = home.join(FILE_NAME);
        let text = files::read(&path).unwrap_or_default();
        if text.lines().next() != Some(state) || text.lines().last() == Some(LAST_LINE) {
            return Ok(None);
        }
        let killers = last_killers(&text);
        let verdicts = latest_verdicts(&text);
        Journal::open(path, text, killers, verdicts).map(Some)
    }

    fn open(
        path: PathBuf,
        text: String,
        killers: Vec<KillerLine>,
        resumed: HashMap<String, Verdict>,
    ) -> Result<Journal> {
        // The line break also ends a last line that was cut short.
        files::write(&path, text + "\n")?;
        let file = files::open_to_append(&path)?;
        let mut last_killers = HashMap::new();
        for KillerLine(id, killer) in killers {
            last_killers.insert(id, killer);
        }
        Ok(Journal {
            path,
            file,
            resumed,
            added: HashMap::new(),
            last_killers,
        })
    }

    pub fn add(&mut self, id: &str, verdict: &Verdict) -> Result<()> {
        self.added.insert(id.to_owned(), verdict.clone());
        self.append(&serde_json::to_string(&(id, verdict))?)
    }

    /// Marks the run as complete, so that there is nothing to resume.
    pub fn finish(mut self) -> Result<()> {
        self.append(LAST_LINE)
    }

    fn append(&mut self, line: &str) -> Result<()> {
        let written = self.file.write_all(format!("{line}\n").as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// By mutant id, the last verdict that the journal has, unless that verdict was withdrawn.
fn latest_verdicts(journal: &str) -> HashMap<String, Verdict> {
    let mut verdicts = HashMap::new();
    for line in journal.lines() {
        if let Ok(VerdictLine(id, verdict)) = serde_json::from_str(line) {
            verdicts.insert(id, verdict);
        }
    }
    verdicts.retain(|_, verdict| verdict.status != Status::Pending);
    verdicts
}

/// The killer of each mutant that was killed when it was last tried, the oldest first.
fn last_killers(journal: &str) -> Vec<KillerLine> {
    let mut seen_ids = HashSet::new();
    let mut killers = Vec::new();
    for line in journal.lines().rev() {
        if let Ok(KillerLine(id, killer)) = serde_json::from_str(line) {
            if seen_ids.insert(id.clone()) {
                killers.push(KillerLine(id, killer));
            }
        } else if let Ok(VerdictLine(id, verdict)) = serde_json::from_str(line)
            && seen_ids.insert(id.clone())
            && let Some(killer) = verdict.killer
        {
            killers.push(KillerLine(id, killer));
        }
    }
    killers.truncate(MOST_KILLERS);
    killers.reverse();
    killers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict_line(id: &str, verdict: Verdict) -> String {
        serde_json::to_string(&(id, verdict)).unwrap()
    }

    fn killed_by(test: &str) -> Verdict {
        Verdict::detected(Status::Killed, test.into(), "fails")
    }

    #[test]
    fn a_killer_is_kept_until_its_mutant_is_tried_again() {
        let lines = [
            "state",
            r#"["untouched","old"]"#,
            r#"["lives","old"]"#,
            r#"["moved","old"]"#,
            &verdict_line("lives", Verdict::new(Status::Survived, "")),
            &verdict_line("moved", killed_by("new")),
            r#"["cut"#,
        ];
        let expected = [
            KillerLine("untouched".into(), "old".into()),
            KillerLine("moved".into(), "new".into()),
        ];
        assert_eq!(last_killers(&lines.join("\n")), expected);
    }

    #[test]
    fn a_withdrawn_verdict_is_not_resumed() {
        let lines = [
            verdict_line("kept", killed_by("steady")),
            verdict_line("withdrawn", killed_by("flaky")),
            verdict_line("withdrawn", Verdict::pending()),
        ];
        let ids: Vec<String> = latest_verdicts(&lines.join("\n")).into_keys().collect();
        assert_eq!(ids, ["kept"]);
    }
}
