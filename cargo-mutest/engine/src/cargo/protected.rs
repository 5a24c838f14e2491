//! Chooses the folders that tests may not write to, and the exceptions within them.

use crate::os::platform::Protection;
use crate::project::Project;
use crate::project::git::Repository;
use std::path::{Path, PathBuf};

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
