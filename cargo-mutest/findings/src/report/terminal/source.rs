//! Gives the place of a mutant and the lines around it, ready to print.

use crate::escape;
use crate::report::{MutantResult, Report};
use mutest_engine::model::text::Lines;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

/// A source file of a report.
pub struct Source<'a> {
    /// Its path, as [`shown_path`] gives it.
    pub path: String,
    text: &'a str,
    lines: Lines<'a>,
}

/// The whole lines that a mutant touches, escaped.
pub(super) struct Excerpt {
    pub text: String,
    /// The bytes of `text` that the mutant replaces.
    pub span: Range<usize>,
}

/// Source files, by the paths that their report has for them.
pub type Sources<'a> = BTreeMap<&'a str, Source<'a>>;

pub fn sources<'a>(report: &'a Report, root: &Path) -> Sources<'a> {
    let mut sources = BTreeMap::new();
    for (path, file) in &report.files {
        sources.insert(path.as_str(), Source::new(&root.join(path), &file.source));
    }
    sources
}

impl<'a> Source<'a> {
    pub fn new(path: &Path, text: &'a str) -> Self {
        Source {
            path: shown_path(path),
            text,
            lines: Lines::new(text),
        }
    }

    /// The mutant's `file:line:column`, with the column in characters, as editors count.
    pub fn place(&self, mutant: &MutantResult) -> String {
        let start = self.lines.range(mutant.location).start;
        let column = self.line_up_to(start).chars().count() + 1;
        format!("{}:{}:{column}", self.path, mutant.location.start.line)
    }

    pub(super) fn excerpt(&self, mutant: &MutantResult) -> Excerpt {
        let Range { start, end } = self.lines.range(mutant.location);
        let before = self.line_up_to(start);
        let through_mutant = format!("{before}{}", &self.text[start..end]);
        let after = self.text[end..].lines().next().unwrap_or("");
        let text = escape::source(&format!("{through_mutant}{after}"));
        // An escaped sequence can straddle the span's edge, which moves bytes but not characters.
        let escaped_length = |prefix: &str| {
            let letters = escape::source(prefix).chars().count();
            text.chars().take(letters).map(char::len_utf8).sum()
        };
        let span = escaped_length(before)..escaped_length(&through_mutant);
        Excerpt { text, span }
    }

    /// The text between the start of the offset's line and the offset.
    fn line_up_to(&self, offset: usize) -> &'a str {
        let before = &self.text[..offset];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        &before[line_start..]
    }
}

/// The path from the current folder, escaped, so that a terminal can open it.
pub fn shown_path(path: &Path) -> String {
    let current = std::env::current_dir().unwrap_or_default();
    let pairs = current.components().zip(path.components());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    let shares_a_folder = current
        .components()
        .take(shared)
        .any(|part| matches!(part, Component::Normal(_)));
    // With no folder in common, the whole path is the clearer one.
    if !shares_a_folder {
        return escape::line(&path.to_string_lossy());
    }
    let mut relative = PathBuf::new();
    for _ in current.components().skip(shared) {
        relative.push(Component::ParentDir);
    }
    relative.extend(path.components().skip(shared));
    escape::line(&relative.to_string_lossy())
}
