//! Finds the changed lines to which `--since` and `--in-diff` narrow a run.

mod in_diff;
mod since;
mod version;

pub use since::DiffBase;

use super::diff::{LineKind, Patch};
use crate::model::text;
use crate::project::Project;
use anyhow::Result;
use mutest_protocol::test_code;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;
use version::Version;

/// What a change does to the workspace.
#[derive(Debug, Default)]
pub struct Changes {
    /// The changed lines of today's Rust and SQL files, counted from 1, by path from the workspace root.
    pub lines: BTreeMap<String, Vec<RangeInclusive<usize>>>,
    /// Whether test code changed, which can alter the verdict of a mutant on any line.
    pub touches_tests: bool,
    /// Every file that may have changed, of whatever kind, and also if it was deleted.
    pub paths: BTreeSet<String>,
    /// The text of those files before the change, where the diff has shown it.
    earlier_texts: BTreeMap<String, String>,
    /// Where `--since` starts.
    pub base: Option<DiffBase>,
}

impl Changes {
    /// The text of a changed file before the change. It is empty for a new file.
    pub fn earlier_text(&self, root: &Path, path: &str) -> String {
        let from_git = || self.base.as_ref()?.text_of(root, path);
        let earlier = self.earlier_texts.get(path).cloned().or_else(from_git);
        text::without_mark(&earlier.unwrap_or_default()).to_owned()
    }

    /// The changes that `--since` or `--in-diff` names, if either flag is given.
    pub(super) fn asked_for(project: &Project) -> Result<Option<Changes>> {
        let choice = &project.options.choice;
        if let Some(reference) = &choice.since {
            since::changes(&project.root, reference).map(Some)
        } else if let Some(diff) = &choice.in_diff {
            in_diff::changes(&project.root, diff).map(Some)
        } else {
            Ok(None)
        }
    }
}

/// Gathers the changes of one file after another.
#[derive(Default)]
struct Collector {
    lines: BTreeMap<String, BTreeSet<usize>>,
    touches_tests: bool,
    paths: BTreeSet<String>,
    earlier_texts: BTreeMap<String, String>,
}

impl Collector {
    /// Records the version that a file had before the change, in place of any later one.
    fn add_earlier(&mut self, earlier: &Version) {
        if let Some(path) = &earlier.path {
            let text = earlier.texts().flat_map(|line| [line, "\n"]).collect();
            self.paths.insert(path.clone());
            self.earlier_texts.insert(path.clone(), text);
        }
    }

    /// Notes whether a patch of the file at `path` changes test code.
    fn note_test_changes(&mut self, patch: &Patch, path: &str) {
        let changes_test_line = || {
            patch.lines.iter().any(|line| {
                line.kind != LineKind::Context && test_code::line_suggests_test_code(&line.text)
            })
        };
        self.touches_tests |=
            test_code::is_test_path(path) || (is_source(patch) && changes_test_line());
    }

    /// Adds lines of one version of a file, under the numbers that they have today.
    fn add_lines(&mut self, file: &Version, numbers: impl IntoIterator<Item = usize>) {
        let Some(path) = &file.path else {
            return;
        };
        let first_test_line = file.first_line_of_tests();
        for number in numbers {
            if let Some(today) = file.number_today(number) {
                // By convention, unit tests fill the rest of their file.
                self.touches_tests |= first_test_line.is_some_and(|first| number > first);
                self.lines.entry(path.clone()).or_default().insert(today);
            }
        }
    }

    fn finish(self) -> Changes {
        let mut lines = BTreeMap::new();
        for (path, numbers) in self.lines {
            lines.insert(path, consecutive_ranges(numbers));
        }
        Changes {
            lines,
            touches_tests: self.touches_tests,
            paths: self.paths,
            earlier_texts: self.earlier_texts,
            base: None,
        }
    }
}

/// Turns 1, 2, 3, 7 into `1..=3` and `7..=7`.
fn consecutive_ranges(numbers: BTreeSet<usize>) -> Vec<RangeInclusive<usize>> {
    let numbers = Vec::from_iter(numbers);
    numbers
        .chunk_by(|number, next| number + 1 == *next)
        .map(|run| run[0]..=run[run.len() - 1])
        .collect()
}

/// Whether a file is Rust, or is SQL that Rust code may include.
fn may_hold_mutants(path: &str) -> bool {
    path.ends_with(".rs") || path.ends_with(".sql")
}

/// Whether a patch changes a file that can hold mutants. A file whose name is not UTF-8 cannot,
/// because no `mod` can name it.
fn is_source(patch: &Patch) -> bool {
    let is_utf8 = !patch.path.contains(char::REPLACEMENT_CHARACTER);
    may_hold_mutants(&patch.path) && is_utf8 && !patch.is_link
}
