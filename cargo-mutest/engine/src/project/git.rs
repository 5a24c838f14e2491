//! Finds the git repository around a workspace, and runs git in it.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The environment variables that git sets for its hooks. If a test inherited them, its own git
/// commands would act on the user's repository from any directory.
pub const VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
];

/// The folders of a git repository. In an ordinary clone, `own` and `common` are both `.git`.
pub struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    /// The folder with this working tree's `HEAD` and index.
    pub own: PathBuf,
    /// The folder with what all working trees share, such as the objects.
    pub common: PathBuf,
}

impl Repository {
    /// The repository that holds a folder. This reads git's files and does not run git, which may
    /// be missing or may distrust the owner of the files.
    pub fn around(root: &Path) -> Option<Repository> {
        let top = root
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        // In a linked worktree or a submodule, `.git` is a file that names the real folder.
        let dot_git = top.join(".git");
        let own = folder_named_in(&dot_git, "gitdir:").unwrap_or(dot_git);
        let common = folder_named_in(&own.join("commondir"), "").unwrap_or_else(|| own.clone());
        let top = top.to_owned();
        Some(Repository { top, own, common })
    }
}

/// The folder whose path a file holds after `prefix`. A relative path starts beside that file.
fn folder_named_in(file: &Path, prefix: &str) -> Option<PathBuf> {
    let content = std::fs::read_to_string(file).ok()?;
    let path = content.strip_prefix(prefix)?.trim();
    dunce::canonicalize(file.with_file_name(path)).ok()
}

/// Runs git in the workspace root, and returns its standard output.
pub fn run<'a>(root: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let mut command = Command::new("git");
    command
        .args(arguments)
        .current_dir(root)
        .env_remove("GIT_LITERAL_PATHSPECS");
    // With a hook's GIT_DIR, git would take the workspace root for the top of the working tree.
    if Repository::around(root).is_some() {
        for name in VARIABLES {
            command.env_remove(name);
        }
    }
    let output = command.output().context("cannot start git")?;
    ensure!(
        output.status.success(),
        "git: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
