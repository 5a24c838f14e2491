//! Where a mutant is, and the lines around it.

use crate::escape;
use crate::report::{MutantResult, Report};
use mutest_engine::model::text::Lines;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

/// A file of the report, ready to print.
pub struct Source<'a> {
    /// From the current directory.
    pub path: String,
    text: &'a str,
    lines: Lines<'a>,
}

/// The whole lines that a mutant touches.
pub struct Excerpt {
    pub text: String,
    /// The part of `text` that the mutant replaces.
    pub span: Range<usize>,
}

pub type Sources<'a> = BTreeMap<&'a str, Source<'a>>;

pub fn sources<'a>(report: &'a Report, root: &Path) -> Sources<'a> {
    let files = report.files.iter();
    files
        .map(|(path, file)| (path.as_str(), Source::new(&root.join(path), &file.source)))
        .collect()
}

impl<'a> Source<'a> {
    pub fn new(path: &Path, text: &'a str) -> Self {
        Source {
            path: shown(path),
            text,
            lines: Lines::new(text),
        }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    /// `file:line:column`, with the column in characters, as editors count.
    pub fn place(&self, mutant: &MutantResult) -> String {
        let start = self.lines.range(mutant.location).start;
        let column = self.text[self.line_start(start)..start].chars().count() + 1;
        format!("{}:{}:{column}", self.path, mutant.location.start.line)
    }

    pub fn excerpt(&self, mutant: &MutantResult) -> Excerpt {
        let Range { start, end } = self.lines.range(mutant.location);
        let before = &self.text[self.line_start(start)..start];
        let after = self.text[end..].lines().next().unwrap_or("");
        let through_span = format!("{before}{}", &self.text[start..end]);
        let text = escape::source(&format!("{through_span}{after}"));
        // An escaped sequence can straddle the span's edge, which moves bytes but not characters.
        let offset = |head: &str| {
            let letters = escape::source(head).chars().count();
            text.chars().take(letters).map(char::len_utf8).sum()
        };
        let span = offset(before)..offset(&through_span);
        Excerpt { text, span }
    }
}

/// The path from the current directory, so that a terminal can open it.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let pairs = here.components().zip(path.components());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    let mut common = here.components().take(shared);
    // With no folder in common, the whole path is the clearer one.
    if !common.any(|part| matches!(part, Component::Normal(_))) {
        return escape::line(&path.to_string_lossy());
    }
    let up = here.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(path.components().skip(shared)).collect();
    escape::line(&relative.to_string_lossy())
}
