//! The git repository around a workspace.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Git gives these to hooks. They would lead a test to the user's repository from any directory.
pub const VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
];

pub struct Repository {
    /// The working tree.
    pub top: PathBuf,
    /// Holds its `HEAD` and index.
    pub own: PathBuf,
    /// Holds what worktrees share.
    pub common: PathBuf,
}

impl Repository {
    /// It reads git's files, since git itself may be missing or may distrust their owner.
    pub fn around(root: &Path) -> Option<Repository> {
        let top = root
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        let follow = |file: PathBuf, prefix: &str| {
            let target = std::fs::read_to_string(&file).ok()?;
            dunce::canonicalize(file.with_file_name(target.strip_prefix(prefix)?.trim())).ok()
        };
        let own = follow(top.join(".git"), "gitdir:").unwrap_or(top.join(".git"));
        Some(Repository {
            top: top.to_owned(),
            common: follow(own.join("commondir"), "").unwrap_or(own.clone()),
            own,
        })
    }
}

/// The standard output of git, started in the workspace's root.
pub fn run<'a>(root: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let mut command = Command::new("git");
    command
        .args(arguments)
        .current_dir(root)
        .env_remove("GIT_LITERAL_PATHSPECS");
    // With a hook's GIT_DIR, git would take the root for the top of the working tree.
    if Repository::around(root).is_some() {
        VARIABLES
            .iter()
            .for_each(|name| _ = command.env_remove(name));
    }
    let output = command.output().context("cannot start git")?;
    ensure!(
        output.status.success(),
        "git: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
