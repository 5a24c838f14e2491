//! Finds the sources that a build has written, as a build script does that runs a code generator.

use super::Workspace;
use super::layout::Origin;
use crate::os::files::{self, Stamp};
use crate::project;
use anyhow::Result;

impl Workspace {
    /// The text that a build has put in the place of the one that mutest supplied, if it has. The
    /// path is relative to the workspace root.
    pub fn text_written_by_build(&self, path: &str) -> Option<String> {
        let path = self.original_root.join(path);
        let copy = self.mirror.copy_of(&path);
        let is_intact = self.entries.get(&path)?.stamp == Stamp::of(&copy);
        (!is_intact).then(|| files::read(&copy).unwrap_or_default())
    }

    /// Writes mutest's text of a file again. The path is relative to the workspace root.
    pub fn put_back(&mut self, path: &str) -> Result<()> {
        let path = self.original_root.join(path);
        match self.origin(&path).cloned() {
            Some(origin) => self.write_entry(path, origin),
            None => Ok(()),
        }
    }

    /// The Rust files that builds have made and that the user's workspace lacks, by their paths
    /// from its root.
    pub fn sources_made_by_builds(&self) -> Vec<String> {
        let entries = self.entries.iter();
        entries
            .filter(|(_, entry)| entry.origin == Origin::Built { is_folder: false })
            .filter_map(|(path, _)| project::relative_to(&self.original_root, path))
            .filter(|path| path.ends_with(".rs"))
            .collect()
    }
}
