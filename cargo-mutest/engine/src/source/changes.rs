//! The changed lines that `--since` and `--in-diff` narrow a run to.

use crate::model::text;
use crate::os::files;
use crate::project::git::{Repository, run as git};
use crate::source::diff::{self, Kind, Patch};
use anyhow::{Context, Result, anyhow, bail};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::Path;
use std::{fs, iter};

#[derive(Debug, Default)]
pub struct Changes {
    /// Lines of today's Rust files, from 1, by path from the workspace root.
    pub lines: BTreeMap<String, Vec<RangeInclusive<usize>>>,
    /// Test code changed, which can alter the verdict of a mutant on any line.
    pub touches_tests: bool,
}

/// The changes from the merge base with `reference` to the working tree.
pub fn since(root: &Path, reference: &str) -> Result<Changes> {
    const PATHS: &str = "-- :(glob)**/*.rs :(glob)**/tests/**";
    let base = merge_base(root, reference)?;
    // Unlike `git diff`, this ignores the user's display settings and never rewrites the index.
    let compare = format!(
        "diff-index --patch --unified=0 --text --relative --find-renames --ignore-cr-at-eol \
         --ignore-submodules {base} {PATHS}"
    );
    let mut found = Found::default();
    for patch in diff::parse(&git(root, compare.split(' '))?)? {
        found.note_tests(&patch, &patch.path);
        if is_source(&patch) && !patch.deleted {
            let file = Version::read(root, &root.join(&patch.path))?;
            found.mark(&file, patch.touched());
        }
    }
    let list = format!("ls-files -z --others --exclude-standard {PATHS} :(exclude)target");
    for name in git(root, list.split(' '))?.split_terminator('\0') {
        found.touches_tests |= is_test_path(name);
        let path = root.join(name);
        if name.ends_with(".rs") && path.is_file() {
            let file = Version::read(root, &path)?;
            found.touches_tests |= file.lines.iter().any(|(text, _)| is_test_line(text));
            found.mark(&file, 1..=file.lines.len());
        }
    }
    Ok(found.into_changes())
}

fn merge_base(root: &Path, reference: &str) -> Result<String> {
    let shallow = git(root, ["rev-parse", "--is-shallow-repository"]).with_context(|| {
        let root = root.display();
        format!("--since needs git and a repository around {root}; without them, use --in-diff")
    })?;
    let explain = |problem: String, advice: &str| match shallow.trim() {
        "true" => anyhow!(
            "{problem}, and this is a shallow clone; fetch the branch with `git fetch --unshallow`, \
             or set `fetch-depth: 0` on actions/checkout"
        ),
        _ => anyhow!("{problem}; {advice}"),
    };
    let commit = format!("{reference}^{{commit}}");
    let Ok(commit) = git(root, ["rev-parse", "--verify", "--end-of-options", &commit]) else {
        let problem = format!("--since: git knows no branch, tag or commit `{reference}`");
        return Err(explain(problem, "check the name, or run `git fetch`"));
    };
    let Ok(base) = git(root, ["merge-base", commit.trim(), "HEAD"]) else {
        let problem = format!("--since: `{reference}` and HEAD have no merge base");
        return Err(explain(problem, "name the branch that this one left"));
    };
    Ok(base.trim().to_owned())
}

/// The changes in a unified diff, which must lead to today's source. `-` is standard input.
pub fn in_diff(root: &Path, diff: &Path) -> Result<Changes> {
    let mut bytes = Vec::new();
    let (shown, outcome) = if diff == "-" {
        let outcome = io::stdin().read_to_end(&mut bytes);
        ("standard input".to_owned(), outcome)
    } else {
        let outcome = fs::File::open(diff).and_then(|mut file| file.read_to_end(&mut bytes));
        (diff.display().to_string(), outcome)
    };
    outcome.with_context(|| format!("--in-diff: cannot read {shown}"))?;
    diff::parse(&String::from_utf8_lossy(&bytes))
        .and_then(|patches| trace(root, &patches))
        .with_context(|| format!("--in-diff: cannot use {shown}"))
}

/// Undoes the patches from last to first, since in a series only the last fits today's file.
fn trace(root: &Path, patches: &[Patch]) -> Result<Changes> {
    let repository = &Repository::around(root).map_or(root.to_owned(), |repository| repository.top);
    let mut found = Found::default();
    let mut earlier = BTreeMap::new();
    for patch in patches.iter().rev() {
        if !is_source(patch) {
            found.note_tests(patch, &guess_path(root, repository, &patch.path));
            continue;
        }
        let file = match earlier.remove(&patch.path) {
            _ if patch.deleted => Version::default(),
            Some(file) => file,
            None => locate(root, repository, patch)?,
        };
        match &file.path {
            Some(path) => found.note_tests(patch, path),
            None if file.lines.is_empty() => {
                found.note_tests(patch, &guess_path(root, repository, &patch.path));
            }
            None => {}
        }
        found.mark(&file, patch.touched());
        let name = patch.renamed_from.as_ref().unwrap_or(&patch.path);
        earlier.insert(name, file.undo(patch)?);
    }
    Ok(found.into_changes())
}

/// The path from the workspace root of a file that cannot be recognised by its text.
/// It is empty for a file outside the workspace.
fn guess_path(root: &Path, repository: &Path, name: &str) -> String {
    let path = repository.join(name);
    match relative(root, &path) {
        Some(inside) => inside,
        None if path.exists() => String::new(),
        None => name.to_owned(),
    }
}

/// A diff does not say where its paths start, so this takes the first file that the patch fits.
fn locate(root: &Path, repository: &Path, patch: &Patch) -> Result<Version> {
    let name = patch.path.as_str();
    let tails = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
    let names: Vec<_> = iter::once(name).chain(tails).collect();
    let paths = iter::once(repository)
        .chain(root.ancestors())
        .flat_map(|base| names.iter().map(|name| base.join(name)))
        .filter_map(|path| files::real(&path).ok().filter(|path| path.is_file()));
    let mut mismatch = None;
    for path in paths {
        let file = Version::read(root, &path)?;
        match file.undo(patch) {
            Ok(_) => return Ok(file),
            Err(error) => mismatch = mismatch.or(Some(error)),
        }
    }
    // `diff -N` shows a deleted file as one that lost all its lines.
    let is_emptied = patch.lines.iter().all(|line| line.kind == Kind::Removed);
    match mismatch {
        Some(error) => Err(error),
        None if is_emptied => Ok(Version::default()),
        None => bail!("it changes {name}, which does not exist; {REMAKE}"),
    }
}

const REMAKE: &str = "check out the commit that the diff leads to, or make the diff again";

/// A file at some point in a series of patches.
#[derive(Default)]
struct Version {
    /// Today's path from the workspace root, unless the file is deleted or lies elsewhere.
    path: Option<String>,
    /// The text of each line, and its number today if it is still there.
    lines: Vec<(String, Option<usize>)>,
}

impl Version {
    fn read(root: &Path, path: &Path) -> Result<Version> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let source = String::from_utf8_lossy(&bytes);
        let lines = source.lines().map(str::to_owned).zip((1..).map(Some));
        Ok(Version {
            path: relative(root, path),
            lines: lines.collect(),
        })
    }

    /// The version before `patch`, or an error if the patch does not lead to this one.
    fn undo(&self, patch: &Patch) -> Result<Version> {
        let bare = |line| text::without_mark(line).trim_end();
        let mut lines = Vec::new();
        let mut next = 0;
        for line in &patch.lines {
            let mismatch = || {
                let (path, number) = (self.path.as_ref().unwrap_or(&patch.path), line.number);
                format!("it does not match the source at {path}:{number}; {REMAKE}")
            };
            let at = line.number - 1;
            lines.extend_from_slice(self.lines.get(next..at).with_context(mismatch)?);
            next = at;
            if line.kind == Kind::Removed {
                lines.push((line.text.clone(), None));
                continue;
            }
            let own = self.lines.get(at);
            let own = own.filter(|(text, _)| bare(text) == bare(&line.text));
            let own = own.with_context(mismatch)?;
            if line.kind == Kind::Context {
                lines.push(own.clone());
            }
            next += 1;
        }
        lines.extend_from_slice(&self.lines[next..]);
        let path = self.path.clone();
        Ok(Version { path, lines })
    }
}

#[derive(Default)]
struct Found {
    lines: BTreeMap<String, BTreeSet<usize>>,
    touches_tests: bool,
}

impl Found {
    fn note_tests(&mut self, patch: &Patch, path: &str) {
        let mut changed = patch.lines.iter().filter(|line| line.kind != Kind::Context);
        self.touches_tests |=
            is_test_path(path) || is_source(patch) && changed.any(|line| is_test_line(&line.text));
    }

    fn mark(&mut self, file: &Version, numbers: impl IntoIterator<Item = usize>) {
        let Some(path) = &file.path else { return };
        let opens_tests = |(text, _): &(String, _)| text.trim_start().starts_with("#[cfg(test)]");
        let tests_start = file.lines.iter().position(opens_tests);
        for at in numbers
            .into_iter()
            .filter_map(|number| number.checked_sub(1))
        {
            if let Some((_, Some(today))) = file.lines.get(at) {
                self.touches_tests |= tests_start.is_some_and(|start| at > start);
                self.lines.entry(path.clone()).or_default().insert(*today);
            }
        }
    }

    fn into_changes(self) -> Changes {
        let ranges = |(path, numbers)| {
            let numbers = Vec::from_iter(numbers);
            let runs = numbers.chunk_by(|one: &usize, next| one + 1 == *next);
            (path, runs.map(|run| run[0]..=run[run.len() - 1]).collect())
        };
        Changes {
            lines: self.lines.into_iter().map(ranges).collect(),
            touches_tests: self.touches_tests,
        }
    }
}

/// A file whose name is not UTF-8 cannot be named by `mod`, so it holds no mutant.
fn is_source(patch: &Patch) -> bool {
    let path = &patch.path;
    path.ends_with(".rs") && !path.contains(char::REPLACEMENT_CHARACTER) && !patch.is_link
}

fn is_test_path(path: &str) -> bool {
    path.split('/')
        .any(|part| part == "tests" || part == "tests.rs")
}

fn is_test_line(line: &str) -> bool {
    ["#[test]", "::test]", "#[cfg(test)]", "assert"]
        .iter()
        .any(|sign| line.contains(sign))
}

fn relative(root: &Path, path: &Path) -> Option<String> {
    let path = path.strip_prefix(root).ok()?.to_str()?;
    Some(path.replace(std::path::MAIN_SEPARATOR, "/"))
}
