//! Each verdict as it is reached, so that `--resume` can go on even after the runner was killed.

use crate::model::verdict::{TestName, Verdict};
use crate::os::files;
use crate::progress;
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The last line, once a run has all its verdicts.
const END: &str = "finished";
/// The killers of mutants that have long been edited away are forgotten.
const MOST_KILLERS: usize = 20_000;

/// The first line names the test binaries and the settings. Each other is an id with its killer in
/// an earlier run, or with its verdict in this one.
pub struct Journal {
    path: PathBuf,
    file: File,
    /// The verdicts of the last run. They stand only when it is resumed.
    pub earlier: HashMap<String, Verdict>,
    /// By id, the test that killed it when it was last tried. A narrow run leaves those of the others as they were.
    pub killers: HashMap<String, TestName>,
    pub is_resumed: bool,
}

impl Journal {
    pub fn open(home: &Path, state: &str, resume: bool) -> Result<Journal> {
        let path = home.join("journal");
        let text = files::read(&path).unwrap_or_default();
        // The last line may be cut short.
        let earlier = text
            .lines()
            .skip(1)
            .flat_map(serde_json::from_str::<(String, Verdict)>)
            .collect();
        let killers = killers(&text);
        let is_resumed =
            resume && text.lines().next() == Some(state) && text.lines().last() != Some(END);
        if resume && !is_resumed {
            progress::warn(
                "there is no unfinished run of these test binaries and settings to resume, so this one starts over",
            );
        }
        let carried: Vec<String> = killers
            .iter()
            .map(serde_json::to_string)
            .collect::<Result<_, _>>()?;
        let lines = if is_resumed {
            text
        } else {
            [&[state.to_owned()], &carried[..]].concat().join("\n")
        };
        files::write(&path, lines + "\n")?;
        let file = files::open_to_append(&path)?;
        Ok(Journal {
            path,
            file,
            earlier,
            killers: killers.into_iter().collect(),
            is_resumed,
        })
    }

    pub fn finish(mut self) -> Result<()> {
        writeln!(self.file, "{END}")
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn add(&mut self, id: &str, verdict: &Verdict) -> Result<()> {
        let line = serde_json::to_string(&(id, verdict))? + "\n";
        self.file
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// The oldest first.
fn killers(journal: &str) -> Vec<(String, TestName)> {
    let entry = |line: &str| {
        let tried = || {
            serde_json::from_str::<(String, Verdict)>(line)
                .map(|(id, verdict)| (id, verdict.killer))
        };
        serde_json::from_str::<(String, Option<TestName>)>(line)
            .or_else(|_| tried())
            .ok()
    };
    let mut seen = HashSet::new();
    let latest = journal
        .lines()
        .rev()
        .filter_map(entry)
        .filter(|(id, _)| seen.insert(id.clone()));
    let mut killers: Vec<_> = latest
        .filter_map(|(id, killer)| Some((id, killer?)))
        .take(MOST_KILLERS)
        .collect();
    killers.reverse();
    killers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_killer_is_kept_until_its_mutant_is_tried_again() {
        let tried = |id: &str, killer: Option<&str>| {
            serde_json::to_string(&(
                id,
                Verdict {
                    killer: killer.map(Into::into),
                    ..Verdict::default()
                },
            ))
            .unwrap()
        };
        let carried = ["untouched", "lives", "moved"]
            .map(|id| format!(r#"["{id}","old"]"#))
            .join("\n");
        let journal = format!(
            "state\n{carried}\n{}\n{}\n[\"cut",
            tried("lives", None),
            tried("moved", Some("new"))
        );
        assert_eq!(
            killers(&journal),
            [
                ("untouched".into(), "old".into()),
                ("moved".into(), "new".into())
            ]
        );
    }
}
