//! Keeps the list of the places that mutest may write to, and checks paths against that list.
//!
//! A copy of a project holds links that lead back to the user's files, so paths are compared with
//! their links resolved.

use crate::os::locks::lock;
use anyhow::{Result, ensure};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

/// The files and folders that mutest may write to, with their links resolved.
static OWNED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Allows writes to this path, and to everything below it.
pub fn own(path: &Path) {
    let mut owned = lock(&OWNED);
    // The two differ if the path is a link. mutest then owns both the link and its target.
    for place in [resolved(path), location_of_name(path)] {
        if !owned.contains(&place) {
            owned.push(place);
        }
    }
}

/// Checks a path that is about to be created, replaced or removed. If the path is a link, those
/// operations act on the link itself, so the link's target does not matter.
pub(super) fn check_name(path: &Path) -> Result<()> {
    let place = location_of_name(path);
    let is_owned = lock(&OWNED).iter().any(|owned| place.starts_with(owned));
    ensure!(
        is_owned,
        "mutest will not write to {}, which is outside its own folders; please report this",
        place.display()
    );
    Ok(())
}

/// Checks a path that is about to be opened for writing, which follows a link to its target.
pub(super) fn check_content(path: &Path) -> Result<()> {
    check_name(&resolved(path))
}

/// The absolute path with the links resolved in all but its last component.
fn location_of_name(path: &Path) -> PathBuf {
    let path = absolute(path);
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => resolved(&path),
    }
}

/// The absolute path with the links resolved in the part of it that exists.
fn resolved(path: &Path) -> PathBuf {
    let path = absolute(path);
    for ancestor in path.ancestors() {
        if let Ok(existing) = dunce::canonicalize(ancestor)
            && let Ok(missing) = path.strip_prefix(ancestor)
        {
            return normalised(&existing.join(missing));
        }
    }
    normalised(&path)
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Removes each `..` together with the name before it. Like cargo, this follows no links.
pub fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
