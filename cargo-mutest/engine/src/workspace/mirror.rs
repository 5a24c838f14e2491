//! Translates between the user's paths and those of a copy.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

/// A folder that stands for the root of the user's file system. For example, the copy of
/// `/home/me/shop` is `<base>/home/me/shop`, so relative paths that leave the workspace still work.
pub struct Mirror {
    pub base: PathBuf,
    /// The root of the file system that holds the user's workspace.
    pub file_system_root: PathBuf,
}

impl Mirror {
    pub fn new(base: PathBuf, workspace_root: &Path) -> Mirror {
        let file_system_root = workspace_root.ancestors().last().unwrap_or(workspace_root);
        Mirror {
            base,
            file_system_root: file_system_root.to_owned(),
        }
    }

    /// The path in the copy that stands for one of the user's absolute paths.
    pub fn copy_of(&self, original: &Path) -> PathBuf {
        let names = original
            .components()
            .filter(|component| matches!(component, Component::Normal(_)));
        self.base.components().chain(names).collect()
    }

    /// The user's path that a path in the copy stands for.
    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        let relative = copy.strip_prefix(&self.base).ok()?;
        Some(self.file_system_root.join(relative))
    }

    /// Everything that the copy now has at and below a path. The argument and the results are the
    /// user's paths. No link is followed.
    pub fn present(&self, original: &Path) -> BTreeSet<PathBuf> {
        let walk = WalkDir::new(self.copy_of(original)).follow_root_links(false);
        walk.into_iter()
            .flatten()
            .filter(|entry| entry.path() != self.base)
            .filter_map(|entry| self.original_of(entry.path()))
            .collect()
    }

    /// Everything that the copy now has, by the user's paths.
    pub fn all_present(&self) -> BTreeSet<PathBuf> {
        self.present(&self.file_system_root)
    }
}
