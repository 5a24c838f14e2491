//! A file as it was at some point in a series of patches.

use crate::model::text;
use crate::project::relative_to;
use crate::source::diff::{LineKind, Patch};
use anyhow::{Context, Result};
use mutest_protocol::test_code;
use std::fs;
use std::path::Path;

/// What to do about a diff that does not fit the sources.
pub const REMAKE_ADVICE: &str =
    "check out the commit that the diff leads to, or make the diff again";

/// One version of a file. The default is a file that does not exist.
#[derive(Default)]
pub struct Version {
    /// Today's path from the workspace root, unless the file is deleted or lies elsewhere.
    pub path: Option<String>,
    lines: Vec<Line>,
}

#[derive(Clone)]
struct Line {
    text: String,
    /// The number of the line in today's file, if it is still there.
    number_today: Option<usize>,
}

impl Version {
    /// Today's version of a file. It is only compared with a diff, so it need not be UTF-8.
    pub fn read(root: &Path, path: &Path) -> Result<Version> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut lines = Vec::new();
        for (index, text) in String::from_utf8_lossy(&bytes).lines().enumerate() {
            lines.push(Line {
                text: text.to_owned(),
                number_today: Some(index + 1),
            });
        }
        let path = relative_to(root, path);
        Ok(Version { path, lines })
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// The text of each line.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| line.text.as_str())
    }

    /// The number today of this version's line `number`, if that line exists in both.
    pub fn number_today(&self, number: usize) -> Option<usize> {
        let index = number.checked_sub(1)?;
        self.lines.get(index)?.number_today
    }

    /// The number of the first line that starts test code, such as `#[cfg(test)]`.
    pub fn first_line_of_tests(&self) -> Option<usize> {
        let index = self.texts().position(test_code::line_starts_test_code)?;
        Some(index + 1)
    }

    /// The version before a patch, or an error if the patch does not lead to this version.
    pub fn before(&self, patch: &Patch) -> Result<Version> {
        let mut earlier = Vec::new();
        // The index of the first line of this version that has not been dealt with.
        let mut next = 0;
        for patched in &patch.lines {
            let mismatch = || {
                let path = self.path.as_ref().unwrap_or(&patch.path);
                let number = patched.number;
                format!("it does not match the source at {path}:{number}; {REMAKE_ADVICE}")
            };
            let index = patched.number - 1;
            let untouched = self.lines.get(next..index).with_context(mismatch)?;
            earlier.extend_from_slice(untouched);
            next = index;

            if patched.kind == LineKind::Removed {
                earlier.push(Line {
                    text: patched.text.clone(),
                    number_today: None,
                });
                continue;
            }
            let line = self
                .lines
                .get(index)
                .filter(|line| comparable(&line.text) == comparable(&patched.text))
                .with_context(mismatch)?;
            if patched.kind == LineKind::Context {
                earlier.push(line.clone());
            }
            next += 1;
        }
        earlier.extend_from_slice(&self.lines[next..]);
        Ok(Version {
            path: self.path.clone(),
            lines: earlier,
        })
    }
}

/// A line without what mailers and editors add or remove: a byte-order mark and trailing space.
fn comparable(line: &str) -> &str {
    text::without_mark(line).trim_end()
}
