//! Reads unified diffs: git's, with or without a mail around them, and those of `diff -u`.

use crate::model::text;
use anyhow::{Context, Result, bail, ensure};

/// What a diff does to one file.
#[derive(Default)]
pub struct Patch {
    /// The name after the change, or before a deletion, less git's `a/` or `b/`.
    pub path: String,
    pub renamed_from: Option<String>,
    pub deleted: bool,
    /// The lines are the target of a symbolic link, not the text of a file.
    pub is_link: bool,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub kind: Kind,
    /// From 1, in the new file. A removed line has the number of the line after the cut.
    pub number: usize,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Context,
    Added,
    Removed,
}

impl Patch {
    /// The added lines, and the neighbours of a pure deletion, which may lie outside the file.
    pub fn touched(&self) -> Vec<usize> {
        let mut touched = Vec::new();
        for (at, line) in self.lines.iter().enumerate() {
            let is_replaced =
                |next: &Line| next.kind != Kind::Context && next.number == line.number;
            match line.kind {
                Kind::Added => touched.push(line.number),
                Kind::Removed if !self.lines.get(at + 1).is_some_and(is_replaced) => {
                    touched.extend([line.number - 1, line.number]);
                }
                _ => {}
            }
        }
        touched
    }
}

pub fn parse(diff: &str) -> Result<Vec<Patch>> {
    let diff = text::without_mark(diff);
    let lines: Vec<_> = diff.lines().collect();
    let mut rest = lines.as_slice();
    let mut patches = Vec::new();
    while let Some(line) = rest.first() {
        ensure!(
            !line.starts_with("diff --cc ") && !line.starts_with("diff --combined "),
            "it is the combined diff of a merge; compare with one parent, as `git diff HEAD^` does"
        );
        if line.starts_with("diff --git ") || file_names(rest).is_some() {
            patches.push(patch(&mut rest)?);
        } else {
            rest = &rest[1..];
        }
    }
    let is_remark = |line: &&str| {
        line.trim().is_empty() || line.starts_with("Only in ") || line.starts_with("Binary files ")
    };
    ensure!(
        !patches.is_empty() || lines.iter().all(is_remark),
        "it is not a unified diff; make one with `git diff --no-color` or `diff -u`"
    );
    Ok(patches)
}

fn patch(rest: &mut &[&str]) -> Result<Patch> {
    let mut patch = Patch::default();
    let mut has_prefix = false;
    let mut moved_to = None;
    if let Some(names) = rest[0].trim_end().strip_prefix("diff --git ") {
        // Names may hold spaces, but short of a move both are the same length.
        let (old, new) = names.split_at(names.floor_char_boundary(names.len() / 2));
        has_prefix = old != new.trim_start();
        patch.path = name(new.trim_start());
        *rest = &rest[1..];
        ensure!(
            rest.first().is_some_and(|line| git_header(line).is_some())
                || file_names(rest).is_some(),
            "no change follows a `diff --git` line, so it is cut short or has lost its line ends; make the diff again"
        );
        while let Some((key, value)) = rest.first().and_then(|line| git_header(line)) {
            match key {
                "rename from " => patch.renamed_from = Some(name(value)),
                "rename to " | "copy to " => moved_to = Some(name(value)),
                "deleted file " => patch.deleted = true,
                _ => {}
            }
            patch.is_link |= value.ends_with(" 120000");
            *rest = &rest[1..];
        }
    }
    if let Some((old, new)) = file_names(rest) {
        patch.deleted = new == "/dev/null";
        patch.path = if patch.deleted { old } else { new };
        *rest = &rest[2..];
    }
    if let Some(path) = moved_to {
        patch.path = path;
    } else if has_prefix && let Some((_, path)) = patch.path.split_once('/') {
        patch.path = path.to_owned();
    }
    while let Some(header) = rest.first().filter(|line| line.starts_with("@@ ")) {
        *rest = &rest[1..];
        hunk(header, rest, &mut patch.lines).with_context(|| {
            let path = &patch.path;
            format!("the hunk `{header}` of {path} is damaged; make the diff again")
        })?;
    }
    Ok(patch)
}

fn git_header(line: &str) -> Option<(&'static str, &str)> {
    const KEYS: [&str; 11] = [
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
    KEYS.into_iter()
        .find_map(|key| Some((key, line.strip_prefix(key)?)))
}

fn file_names(lines: &[&str]) -> Option<(String, String)> {
    let [old, new, ..] = lines else { return None };
    let (old, new) = (old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?);
    Some((name(old), name(new)))
}

/// A file name, less its quotes and any time after a tab.
fn name(field: &str) -> String {
    let field = field.split(['\t', '\r']).next().unwrap_or(field).trim_end();
    match gix_quote::ansi_c::undo(field.into()) {
        Ok((name, _)) => String::from_utf8_lossy(&name).into_owned(),
        Err(_) => field.to_owned(),
    }
}

/// Only the header's counts tell where a hunk ends: a removed `-- x` looks like a file name.
fn hunk(header: &str, rest: &mut &[&str], lines: &mut Vec<Line>) -> Result<()> {
    let mut spans = header.split(' ').skip(1).map(span);
    let (Some(Some((_, mut old))), Some(Some((start, mut new)))) = (spans.next(), spans.next())
    else {
        bail!("its header has no line numbers");
    };
    // An empty span is numbered by the line before it.
    let mut number = if new == 0 { start + 1 } else { start.max(1) };
    while old + new > 0 || rest.first().is_some_and(|line| line.starts_with('\\')) {
        let mut letters = rest.split_off_first().context("it is cut short")?.chars();
        let kind = match letters.next() {
            Some('\\') => continue,
            Some('+') if new > 0 => Kind::Added,
            Some('-') if old > 0 => Kind::Removed,
            // Mailers and editors strip the space from an empty line.
            Some(' ' | '\r') | None if old > 0 && new > 0 => Kind::Context,
            _ => bail!("its lines do not add up to its header"),
        };
        let text = letters.collect();
        lines.push(Line { kind, number, text });
        if kind != Kind::Added {
            old -= 1;
        }
        if kind != Kind::Removed {
            new -= 1;
            number += 1;
        }
    }
    Ok(())
}

/// The first line and the length in `-12,3` or `+12`.
fn span(field: &str) -> Option<(usize, usize)> {
    let field = field.strip_prefix(['-', '+'])?;
    let (start, length) = field.split_once(',').unwrap_or((field, "1"));
    let number = |digits: &str| digits.parse::<u32>().ok().map(|number| number as usize);
    number(start).zip(number(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn touched(diff: &str) -> Vec<(String, Vec<usize>)> {
        parse(diff)
            .unwrap()
            .iter()
            .map(|patch| (patch.path.clone(), patch.touched()))
            .collect()
    }

    #[test]
    fn a_replacement_touches_its_own_line_and_a_deletion_both_neighbours() {
        let diff = "diff --git a/a b.rs b/a b.rs\n--- a/a b.rs\n+++ b/a b.rs\n@@ -2 +2 @@\n-x\n+y\n@@ -7 +6,0 @@\n-z\n";
        assert_eq!(touched(diff), [("a b.rs".to_owned(), vec![2, 6, 7])]);
        assert_eq!(
            touched(&format!("\u{feff}{}", diff.replace('\n', "\r\n"))),
            touched(diff)
        );
    }

    #[test]
    fn a_removed_line_that_looks_like_a_header_stays_in_its_hunk() {
        assert_eq!(
            touched("--- a.rs\n+++ a.rs\n@@ -1 +1 @@\n--- x\n+++ y\n"),
            [("a.rs".to_owned(), vec![1])]
        );
    }

    #[test]
    fn a_rename_has_both_names_unquoted() {
        let patches =
            parse("diff --git a/old.rs \"b/\\303\\251.rs\"\nrename from old.rs\nrename to \"\\303\\251.rs\"\n")
                .unwrap();
        assert_eq!(
            (patches[0].renamed_from.as_deref(), &*patches[0].path),
            (Some("old.rs"), "é.rs")
        );
    }

    #[test]
    fn what_is_no_diff_is_refused() {
        let error = |diff: &str| format!("{:#}", parse(diff).err().unwrap());
        assert!(error("fn main() {}").contains("not a unified diff"));
        assert!(error("--- a\n+++ a\n@@ -1,2 +1,2 @@\n x\n").contains("cut short"));
        assert!(
            error("diff --git a/a b/a\r--- a/a\r+++ b/a\r@@ -1 +1 @@\r-x\r+y\r")
                .contains("line ends")
        );
        assert!(error("diff --cc a.rs\n").contains("combined diff"));
    }
}
