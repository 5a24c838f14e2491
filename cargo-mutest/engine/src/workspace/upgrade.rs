//! Removes the copies that earlier releases made, since those hold git's whole configuration and
//! any token in it.

use super::{BASE, ENTRIES_FILE};
use crate::os::files;
use crate::project::Project;
use anyhow::Result;
use std::fs::File;
use std::path::Path;

/// The file in which earlier releases kept the entries of a copy.
const EARLIER_ENTRIES_FILE: &str = "copied.json";

/// Removes such copies of this project, and of any other that shares its target directory. A cache
/// that CI has restored under another path counts as another project.
pub fn remove_earlier_copies(project: &Project) -> Result<()> {
    let homes = files::entries(project.home.parent().unwrap_or(&project.home));
    for home in homes.map(|entry| entry.path()) {
        let Ok(lock) = File::open(home.join("lock")) else {
            continue;
        };
        // This run holds the lock of its own project, and another run may be using its copies.
        if home != project.home && lock.try_lock().is_err() {
            continue;
        }
        for folder in files::entries(&home).map(|entry| entry.path()) {
            if is_from_earlier_release(&folder) {
                files::own(&folder);
                files::remove(&folder.join(BASE))?;
                files::remove(&folder.join(ENTRIES_FILE))?;
                files::remove(&folder.join(EARLIER_ENTRIES_FILE))?;
            }
        }
    }
    Ok(())
}

fn is_from_earlier_release(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    has(EARLIER_ENTRIES_FILE) || (has(BASE) && !has(ENTRIES_FILE))
}
