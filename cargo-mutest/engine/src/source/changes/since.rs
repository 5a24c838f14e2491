//! Asks git what has changed since a branch, a tag or a commit, for `--since`.

use super::version::Version;
use super::{Changes, Collector, is_source, may_hold_mutants};
use crate::project::git;
use crate::source::diff;
use anyhow::{Context, Result, anyhow};
use mutest_protocol::test_code;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The files whose lines matter: Rust and SQL sources, and everything in a folder of tests.
const PATHSPECS: &str = ":(glob)**/*.rs :(glob)**/*.sql :(glob)**/tests/**";

/// The commit from which `--since` takes the changes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DiffBase {
    /// The value of `--since`.
    reference: String,
    /// Its merge base with `HEAD`.
    commit: String,
}

impl DiffBase {
    /// Whether the same `--since` would still start from this commit.
    pub fn is_current(&self, root: &Path) -> bool {
        merge_base(root, &self.reference).is_ok_and(|commit| commit == self.commit)
    }

    /// The text that a file has in this commit, if it is there.
    pub(super) fn text_of(&self, root: &Path, path: &str) -> Option<String> {
        let object = format!("{}:./{path}", self.commit);
        git::run(root, ["cat-file", "blob", &object]).ok()
    }
}

/// The changes from the merge base of `reference` and `HEAD` to the working tree.
pub fn changes(root: &Path, reference: &str) -> Result<Changes> {
    let base = merge_base(root, reference)?;
    let mut collector = Collector::default();
    add_tracked_files(&mut collector, root, &base)?;
    add_untracked_files(&mut collector, root)?;
    add_all_paths(&mut collector, root, &base)?;
    let base = Some(DiffBase {
        reference: reference.to_owned(),
        commit: base,
    });
    Ok(Changes {
        base,
        ..collector.finish()
    })
}

/// Adds the paths of the changed files of every kind, since Rust code may include any of them.
fn add_all_paths(collector: &mut Collector, root: &Path, base: &str) -> Result<()> {
    // With `--numstat`, git passes over a file that has only a new time.
    let command = format!("diff-index -z --numstat --relative --ignore-submodules {base} --");
    let tracked = git::run(root, command.split(' '))?;
    for entry in tracked.split_terminator('\0') {
        let path = entry.splitn(3, '\t').last();
        collector.paths.extend(path.map(str::to_owned));
    }
    let command = "ls-files -z --others --exclude-standard -- . :(exclude)target";
    let untracked = git::run(root, command.split(' '))?;
    let paths = untracked.split_terminator('\0').map(str::to_owned);
    collector.paths.extend(paths);
    Ok(())
}

fn add_tracked_files(collector: &mut Collector, root: &Path, base: &str) -> Result<()> {
    // Unlike `git diff`, this ignores the user's display settings and never rewrites the index.
    let command = format!(
        "diff-index --patch --unified=0 --text --relative --find-renames --ignore-cr-at-eol \
         --ignore-submodules {base} -- {PATHSPECS}"
    );
    let output = git::run(root, command.split(' '))?;
    for patch in diff::parse(&output)? {
        collector.note_test_changes(&patch, &patch.path);
        if is_source(&patch) && !patch.is_deleted {
            let file = Version::read(root, &root.join(&patch.path))?;
            collector.add_lines(&file, patch.touched_lines());
            // Git's filters may keep a patch from fitting. The commit's own text then stands in.
            if let Ok(earlier) = file.before(&patch) {
                collector.add_earlier(&earlier);
            }
        }
    }
    Ok(())
}

/// Adds the files that git does not know yet. Every line of such a file counts as changed.
fn add_untracked_files(collector: &mut Collector, root: &Path) -> Result<()> {
    let command =
        format!("ls-files -z --others --exclude-standard -- {PATHSPECS} :(exclude)target");
    let output = git::run(root, command.split(' '))?;
    for name in output.split_terminator('\0') {
        collector.touches_tests |= test_code::is_test_path(name);
        let path = root.join(name);
        if may_hold_mutants(name) && path.is_file() {
            let file = Version::read(root, &path)?;
            collector.touches_tests |= file.texts().any(test_code::line_suggests_test_code);
            collector.add_lines(&file, 1..=file.line_count());
        }
    }
    Ok(())
}

/// The commit at which the history of `HEAD` left that of `reference`.
fn merge_base(root: &Path, reference: &str) -> Result<String> {
    let is_shallow = is_shallow_clone(root)?;
    let failure = |problem: String, advice: &str| {
        if is_shallow {
            anyhow!(
                "{problem}, and this is a shallow clone; fetch the branch with \
                 `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout"
            )
        } else {
            anyhow!("{problem}; {advice}")
        }
    };

    let revision = format!("{reference}^{{commit}}");
    let resolve = ["rev-parse", "--verify", "--end-of-options", &revision];
    let Ok(commit) = git::run(root, resolve) else {
        let problem = format!("--since: git knows no branch, tag or commit `{reference}`");
        return Err(failure(problem, "check the name, or run `git fetch`"));
    };
    let Ok(base) = git::run(root, ["merge-base", commit.trim(), "HEAD"]) else {
        let problem = format!("--since: `{reference}` and HEAD have no merge base");
        return Err(failure(problem, "name the branch that this one left"));
    };
    Ok(base.trim().to_owned())
}

fn is_shallow_clone(root: &Path) -> Result<bool> {
    let answer = git::run(root, ["rev-parse", "--is-shallow-repository"]).with_context(|| {
        let root = root.display();
        format!("--since needs git and a repository around {root}; without them, use --in-diff")
    })?;
    Ok(answer.trim() == "true")
}
