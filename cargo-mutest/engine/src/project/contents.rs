//! Lists the files of the workspace, without the output of cargo and of mutest.

use super::{CACHE_TAG, Project, output};
use crate::model::text;
use crate::os::files;
use walkdir::{DirEntry, WalkDir};

impl Project {
    /// Every file and folder of the workspace that is not output. A folder comes before what it
    /// holds.
    pub fn entries(&self) -> impl Iterator<Item = DirEntry> {
        WalkDir::new(&self.root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !self.is_output(entry))
            // What the user cannot read, their tests cannot read either.
            .filter_map(Result::ok)
    }

    /// Whether cargo, git or mutest wrote the entry.
    fn is_output(&self, entry: &DirEntry) -> bool {
        let path = entry.path();
        let is_cache = || entry.file_type().is_dir() && path.join(CACHE_TAG).exists();
        let is_report = path.parent() == Some(&self.output) && output::is_ours(path);
        let is_in_git = path.parent().is_some_and(|folder| folder.ends_with(".git"));
        path == self.metadata.target_directory
            || path == self.build_directory()
            || path == self.root.join("target")
            || path == self.root.join(".git")
            || is_in_git
            || is_report
            || is_cache()
    }

    /// The Rust files and the manifests, by their paths from the workspace root.
    pub fn rust_files(&self) -> Vec<String> {
        self.entries()
            .filter(|entry| !entry.file_type().is_dir())
            .filter_map(|entry| self.relative(entry.path()))
            .filter(|path| path.ends_with(".rs") || path.ends_with("Cargo.toml"))
            .collect()
    }

    /// The files of SQL, by their paths from the workspace root.
    pub fn sql_files(&self) -> impl Iterator<Item = String> {
        self.entries()
            .filter_map(|entry| self.relative(entry.path()))
            .filter(|path| path.ends_with(".sql"))
    }

    /// A digest that is equal for the same Rust files and manifests, whatever their line ends.
    pub fn source_digest(&self) -> String {
        let mut listing = String::new();
        for path in self.rust_files() {
            let content = files::read(&self.root.join(&path)).unwrap_or_default();
            let normalised = text::without_mark(&content).replace("\r\n", "\n");
            listing += &path;
            listing += &files::digest(normalised);
        }
        files::digest(listing)
    }
}
