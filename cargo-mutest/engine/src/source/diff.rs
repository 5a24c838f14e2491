//! Parses unified diffs: those of git, with or without a mail around them, and those of `diff -u`.

use crate::model::text;
use anyhow::{Context, Result, bail, ensure};

/// How the lines between `diff --git` and the file names begin.
const GIT_HEADERS: [&str; 11] = [
    "old mode ",
    "new mode ",
    "new file ",
    "deleted file ",
    "copy from ",
    "copy to ",
    "rename from ",
    "rename to ",
    "similarity ",
    "dissimilarity ",
    "index ",
];

/// The file mode that git gives to symbolic links.
const LINK_MODE: &str = "120000";

/// What a diff does to one file.
#[derive(Default)]
pub struct Patch {
    /// The name after the change, or before a deletion, without git's `a/` or `b/`.
    pub path: String,
    pub renamed_from: Option<String>,
    pub is_deleted: bool,
    /// Whether the lines are the target of a symbolic link, and not the text of a file.
    pub is_link: bool,
    /// The lines of all its hunks.
    pub lines: Vec<Line>,
}

pub struct Line {
    pub kind: LineKind,
    /// Its number in the new file, from 1. A removed line has the number of the line after it.
    pub number: usize,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl Patch {
    /// The numbers of the added lines, and of the two neighbours of each deletion that nothing
    /// replaces. Such a neighbour may lie outside the file.
    pub fn touched_lines(&self) -> Vec<usize> {
        let mut touched = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let change_goes_on = self
                .lines
                .get(index + 1)
                .is_some_and(|next| next.kind != LineKind::Context && next.number == line.number);
            if line.kind == LineKind::Added {
                touched.push(line.number);
            } else if line.kind == LineKind::Removed && !change_goes_on {
                touched.extend([line.number - 1, line.number]);
            }
        }
        touched
    }
}

/// The patches in a diff, in order. Text between them, such as a commit message, is passed over.
pub fn parse(diff: &str) -> Result<Vec<Patch>> {
    let lines: Vec<&str> = text::without_mark(diff).lines().collect();
    let mut parser = Parser { rest: &lines };
    let mut patches = Vec::new();
    while let Some(line) = parser.peek() {
        ensure!(
            !line.starts_with("diff --cc ") && !line.starts_with("diff --combined "),
            "it is the combined diff of a merge; compare with one parent, as `git diff HEAD^` does"
        );
        if line.starts_with("diff --git ") || parser.peek_file_names().is_some() {
            patches.push(parser.patch()?);
        } else {
            parser.skip(1);
        }
    }
    ensure!(
        !patches.is_empty() || lines.iter().all(|line| is_remark(line)),
        "it is not a unified diff; make one with `git diff --no-color` or `diff -u`"
    );
    Ok(patches)
}

/// Whether a line may stand in the output of `diff` although no text file has changed.
fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with("Only in ") || line.starts_with("Binary files ")
}

struct Parser<'a> {
    /// The lines that have not been read yet.
    rest: &'a [&'a str],
}

/// What the lines from `diff --git` up to the file names say. Other diffs have the default.
#[derive(Default)]
struct GitHeader {
    /// The second name on the `diff --git` line.
    path: String,
    /// Whether the names begin with a folder that git has added, such as `a/` and `b/`.
    has_prefix: bool,
    renamed_from: Option<String>,
    /// The new name of a renamed or copied file, which never has a prefix.
    moved_to: Option<String>,
    is_deleted: bool,
    is_link: bool,
}

/// The names on the `---` and `+++` lines.
struct FileNames {
    old: String,
    new: String,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.rest.first().copied()
    }

    fn skip(&mut self, count: usize) {
        self.rest = &self.rest[count..];
    }

    /// Reads the next line if it is of a certain kind.
    fn next_if(&mut self, is_wanted: impl FnOnce(&str) -> bool) -> Option<&'a str> {
        let line = self.peek().filter(|line| is_wanted(line))?;
        self.skip(1);
        Some(line)
    }

    fn peek_file_names(&self) -> Option<FileNames> {
        let [old, new, ..] = self.rest else {
            return None;
        };
        Some(FileNames {
            old: file_name(old.strip_prefix("--- ")?),
            new: file_name(new.strip_prefix("+++ ")?),
        })
    }

    fn patch(&mut self) -> Result<Patch> {
        let header = self.git_header()?;
        let mut patch = Patch {
            path: header.path,
            renamed_from: header.renamed_from,
            is_deleted: header.is_deleted,
            is_link: header.is_link,
            lines: Vec::new(),
        };
        if let Some(FileNames { old, new }) = self.peek_file_names() {
            self.skip(2);
            patch.is_deleted = new == "/dev/null";
            patch.path = if patch.is_deleted { old } else { new };
        }
        if let Some(path) = header.moved_to {
            patch.path = path;
        } else if header.has_prefix
            && let Some((_, path)) = patch.path.split_once('/')
        {
            patch.path = path.to_owned();
        }

        while let Some(hunk_header) = self.next_if(|line| line.starts_with("@@ ")) {
            let lines = self.hunk(hunk_header).with_context(|| {
                let path = &patch.path;
                format!("the hunk `{hunk_header}` of {path} is damaged; make the diff again")
            })?;
            patch.lines.extend(lines);
        }
        Ok(patch)
    }

    fn git_header(&mut self) -> Result<GitHeader> {
        let first_line = self.peek().unwrap_or_default().trim_end();
        let Some(names) = first_line.strip_prefix("diff --git ") else {
            return Ok(GitHeader::default());
        };
        self.skip(1);
        ensure!(
            self.peek().is_some_and(is_git_header) || self.peek_file_names().is_some(),
            "no change follows a `diff --git` line, so it is cut short or has lost its line ends; \
             make the diff again"
        );

        // Names may hold spaces, but unless the file has moved, both have the same length.
        let (old, new) = names.split_at(names.floor_char_boundary(names.len() / 2));
        let mut header = GitHeader {
            path: file_name(new.trim_start()),
            has_prefix: old != new.trim_start(),
            ..GitHeader::default()
        };
        while let Some(line) = self.next_if(is_git_header) {
            let name_after = |key: &str| line.strip_prefix(key).map(file_name);
            if let Some(name) = name_after("rename from ") {
                header.renamed_from = Some(name);
            } else if let Some(name) = name_after("rename to ").or(name_after("copy to ")) {
                header.moved_to = Some(name);
            }
            header.is_deleted |= line.starts_with("deleted file ");
            header.is_link |= line.rsplit(' ').next() == Some(LINK_MODE);
        }
        Ok(header)
    }

    /// Reads the lines after a header such as `@@ -12,3 +12,4 @@`. Only the counts in that header
    /// tell where the hunk ends, since a removed `-- x` looks like a file name.
    fn hunk(&mut self, header: &str) -> Result<Vec<Line>> {
        let mut ranges = header.split(' ').skip(1).map(HunkRange::parse);
        let mut next_range = || {
            let range = ranges.next().flatten();
            range.context("its header has no line numbers")
        };
        let mut old_left = next_range()?.length;
        let new_range = next_range()?;
        let mut new_left = new_range.length;
        let mut number = new_range.first_line();

        let mut lines = Vec::new();
        loop {
            // Pass over each `\ No newline at end of file`.
            while self.next_if(|line| line.starts_with('\\')).is_some() {}
            if old_left == 0 && new_left == 0 {
                return Ok(lines);
            }
            let mut letters = self.peek().context("it is cut short")?.chars();
            self.skip(1);
            let kind = match letters.next() {
                Some('+') if new_left > 0 => LineKind::Added,
                Some('-') if old_left > 0 => LineKind::Removed,
                // Mailers and editors strip the space from an empty line.
                Some(' ' | '\r') | None if old_left > 0 && new_left > 0 => LineKind::Context,
                _ => bail!("its lines do not add up to its header"),
            };
            let text = letters.collect();
            lines.push(Line { kind, number, text });
            if kind != LineKind::Added {
                old_left -= 1;
            }
            if kind != LineKind::Removed {
                new_left -= 1;
                number += 1;
            }
        }
    }
}

fn is_git_header(line: &str) -> bool {
    GIT_HEADERS.iter().any(|key| line.starts_with(key))
}

/// A file's name without its quotes, and without the time that may follow it after a tab.
fn file_name(field: &str) -> String {
    let field = field.split(['\t', '\r']).next().unwrap_or(field).trim_end();
    match gix_quote::ansi_c::undo(field.into()) {
        Ok((name, _)) => String::from_utf8_lossy(&name).into_owned(),
        Err(_) => field.to_owned(),
    }
}

/// The lines that a hunk covers in one version of the file, written as `-12,3` or `+12`.
struct HunkRange {
    start: usize,
    length: usize,
}

impl HunkRange {
    fn parse(field: &str) -> Option<HunkRange> {
        let numbers = field.strip_prefix(['-', '+'])?;
        let (start, length) = numbers.split_once(',').unwrap_or((numbers, "1"));
        // Numbers that fit in 32 bits cannot overflow when they are counted on.
        Some(HunkRange {
            start: start.parse::<u32>().ok()? as usize,
            length: length.parse::<u32>().ok()? as usize,
        })
    }

    /// The number of the first line in the range, or of the line after it if the range is empty.
    fn first_line(&self) -> usize {
        if self.length == 0 {
            // A diff numbers an empty range by the line before it.
            self.start + 1
        } else {
            self.start.max(1)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only_patch(diff: &str) -> Patch {
        let mut patches = parse(diff).unwrap();
        assert_eq!(patches.len(), 1);
        patches.remove(0)
    }

    #[test]
    fn a_replacement_touches_its_own_line_and_a_deletion_both_neighbours() {
        let plain = "diff --git a/a b.rs b/a b.rs\n--- a/a b.rs\n+++ b/a b.rs\n\
            @@ -2 +2 @@\n-x\n+y\n@@ -7 +6,0 @@\n-z\n\\ No newline at end of file\n";
        let saved_on_windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
        for diff in [plain, &saved_on_windows] {
            let patch = only_patch(diff);
            assert_eq!(patch.path, "a b.rs");
            assert_eq!(patch.touched_lines(), [2, 6, 7]);
        }
    }

    #[test]
    fn a_removed_line_that_looks_like_a_header_stays_in_its_hunk() {
        let patch = only_patch("--- a.rs\n+++ a.rs\n@@ -1 +1 @@\n--- x\n+++ y\n");
        assert_eq!(patch.path, "a.rs");
        assert_eq!(patch.touched_lines(), [1]);
    }

    #[test]
    fn a_rename_has_both_names_unquoted() {
        let patch = only_patch(
            "diff --git a/old.rs \"b/\\303\\251.rs\"\n\
             rename from old.rs\nrename to \"\\303\\251.rs\"\n",
        );
        assert_eq!(patch.renamed_from.as_deref(), Some("old.rs"));
        assert_eq!(patch.path, "é.rs");
    }

    #[test]
    fn what_is_no_diff_is_refused() {
        let error = |diff: &str| format!("{:#}", parse(diff).err().unwrap());
        let without_line_feeds = "diff --git a/a b/a\r--- a/a\r+++ b/a\r@@ -1 +1 @@\r-x\r+y\r";
        assert!(error("fn main() {}").contains("not a unified diff"));
        assert!(error("--- a\n+++ a\n@@ -1,2 +1,2 @@\n x\n").contains("cut short"));
        assert!(error(without_line_feeds).contains("line ends"));
        assert!(error("diff --cc a.rs\n").contains("combined diff"));
    }
}
