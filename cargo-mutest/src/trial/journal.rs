//! Each verdict as it is reached, so that `--resume` can go on even after the runner was killed.

use crate::console;
use crate::model::verdict::Verdict;
use crate::os::files;
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The last line, once a run has all its verdicts.
const END: &str = "finished";

/// The first line names the test binaries and the settings; each other is an id and a verdict.
pub struct Journal {
    path: PathBuf,
    file: File,
    /// The verdicts of the last run. They stand only when it is resumed.
    pub earlier: HashMap<String, Verdict>,
    pub is_resumed: bool,
}

impl Journal {
    pub fn open(home: &Path, state: &str, resume: bool) -> Result<Journal> {
        let path = home.join("journal");
        let text = files::read(&path).unwrap_or_default();
        // The last line may be cut short.
        let earlier = text.lines().skip(1).flat_map(serde_json::from_str::<(String, Verdict)>).collect();
        let is_resumed = resume && text.lines().next() == Some(state) && text.lines().last() != Some(END);
        if resume && !is_resumed {
            console::warn(
                "there is no unfinished run of these test binaries and settings to resume, so this one starts over",
            );
        }
        files::write(&path, format!("{}\n", if is_resumed { &text } else { state }))?;
        let file = files::open_to_append(&path)?;
        Ok(Journal { path, file, earlier, is_resumed })
    }

    pub fn finish(mut self) -> Result<()> {
        writeln!(self.file, "{END}").with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn add(&mut self, id: &str, verdict: &Verdict) -> Result<()> {
        let line = serde_json::to_string(&(id, verdict))? + "\n";
        self.file.write_all(line.as_bytes()).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
