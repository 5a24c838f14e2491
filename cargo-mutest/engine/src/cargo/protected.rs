//! Chooses the folders that tests may write to and those that they may not, and which of the
//! safeguards for that are in use.

use super::Cargo;
use crate::os::files;
use crate::os::locks::lock;
use crate::os::platform::{self, Protection};
use crate::project::Project;
use crate::project::git::Repository;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The files in cargo's home that it writes to even when it has nothing to download.
const CARGO_BOOKKEEPING: [&str; 4] = [
    ".package-cache",
    ".package-cache-mutate",
    ".global-cache",
    ".global-cache-journal",
];

/// The safeguards that hold for unmutated tests too. For a user without privileges, they can make
/// sound tests fail, and a run then goes on with fewer.
#[derive(Clone, Copy, PartialEq)]
pub enum Safeguards {
    All,
    /// The project is not protected. Landlock also forbids new files in the folders above it.
    OnlyObservation,
    /// The tests are not observed either, since that keeps setuid programs from working.
    None,
}

impl Cargo {
    pub fn safeguards(&self) -> Safeguards {
        *lock(&self.safeguards)
    }

    pub fn set_safeguards(&self, safeguards: Safeguards) {
        *lock(&self.safeguards) = safeguards;
    }

    /// Whether the safeguards that are in use could make a sound test fail.
    pub fn may_hinder_tests(&self) -> bool {
        let has_side_effects = match &self.protection {
            Some(protection) => protection.is_coarse(),
            None => platform::can_supervise(),
        };
        has_side_effects && self.safeguards() != Safeguards::None
    }

    /// Whether tests are kept from writing to the user's workspace and repository.
    pub fn is_protected(&self) -> bool {
        self.protection.is_some() && self.safeguards() == Safeguards::All
    }

    /// Denies the command writes to the user's workspace and repository, where the system can.
    pub fn protect(&self, command: &mut Command) -> Result<()> {
        if let Some(protection) = &self.protection
            && self.is_protected()
        {
            protection
                .apply(command)
                .context("cannot protect the project from its tests")?;
        }
        Ok(())
    }

    /// The real paths at and below which the confined tests of the copy in `folder` may write.
    pub fn inside(&self, folder: &Path) -> Vec<PathBuf> {
        let mut folders = vec![folder, self.scratch()];
        folders.extend(self.shared_builds.as_deref());
        let real_folders = folders.into_iter().filter_map(|it| files::real(it).ok());
        let mut inside: Vec<PathBuf> = real_folders.collect();
        if let Ok(home) = home::cargo_home().and_then(dunce::canonicalize) {
            inside.extend(CARGO_BOOKKEEPING.map(|name| home.join(name)));
        }
        inside
    }
}

/// The protection of the user's workspace and repository, where the system offers one.
/// `shared_builds` is the user's build directory, if mutest builds there too.
pub fn protection(
    project: &Project,
    scratch: &Path,
    shared_builds: Option<&Path>,
) -> Option<Protection> {
    let mut writable = vec![
        project.home.clone(),
        project.metadata.target_directory.clone().into(),
        scratch.to_owned(),
    ];
    writable.extend(shared_builds.map(Path::to_owned));
    writable.extend(home::cargo_home().ok());
    writable.extend(dirs::cache_dir());
    Protection::new(&users_folders(project), &writable)
}

fn users_folders(project: &Project) -> Vec<PathBuf> {
    let mut folders = vec![project.root.clone()];
    if let Some(repository) = Repository::around(&project.root) {
        // Some people keep their whole home in a repository, and tests may well write there.
        let holds_home = dirs::home_dir().is_some_and(|home| home.starts_with(&repository.top));
        if !holds_home {
            folders.push(repository.top);
        }
        folders.push(repository.own);
        folders.push(repository.common);
    }
    folders
}
