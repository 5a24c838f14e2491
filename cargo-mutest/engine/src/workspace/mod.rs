//! A copy of the user's workspace, in which builds and tests run.
//!
//! No mutant sees the user's own files, and nothing that one mutant leaves is seen by the next. The
//! copy stays on disk between runs, and each run rewrites only what has changed.

mod generated;
mod layout;
mod mirror;
mod repository;
mod restore;
mod upgrade;

use crate::model::confinement::Access;
use crate::os::files::{self, Stamp};
use crate::os::platform::Watch;
use crate::project::{Project, manifests};
use anyhow::Result;
use layout::{Layout, Origin};
use mirror::Mirror;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

// The paths below are relative to a copy's folder.

/// The folder that stands for the root of the file system. Cargo's search for an enclosing
/// workspace stops at a folder of this name.
const BASE: &str = "target/package";
/// The copy's target directory.
const TARGET: &str = "out";
/// What tests get as `CARGO_TARGET_TMPDIR`. Cargo's own choice would be in the user's builds.
pub const TEMPORARY: &str = "out/tmp";
/// The folder with a backup of each file that a build made among the sources.
const BACKUPS: &str = "built";
/// The file that keeps the entries from one run to the next.
const ENTRIES_FILE: &str = "entries.json";

/// One copy of the workspace. Its maps are keyed by the user's paths, not by those of the copy.
pub struct Workspace {
    /// The folder that holds the copy, and all that belongs to its builds.
    pub folder: PathBuf,
    /// The copy of the workspace root.
    pub root: PathBuf,
    /// The user's own workspace root.
    original_root: PathBuf,
    mirror: Mirror,
    /// Everything that the copy should hold.
    entries: BTreeMap<PathBuf, Entry>,
    /// The text of each file whose copy differs from the user's file.
    texts: BTreeMap<PathBuf, String>,
    /// The paths that the builds have made directly in the target directory.
    build_outputs: BTreeSet<PathBuf>,
    /// Notices changes, where the system can. Without it, every file is compared.
    watch: Option<Watch>,
    /// How many times the copy has been restored.
    pub generation: u64,
    /// Extra flags for each run of cargo on this copy.
    pub cargo_flags: Vec<String>,
    /// What a whole unmutated run of cargo's tests does outside the copy, if that is known.
    pub access: Option<Access>,
}

/// One file, folder or link of the copy.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    origin: Origin,
    /// The stamp of the copy as mutest left it, or `None` if the copy has yet to be made.
    stamp: Option<Stamp>,
}

impl Workspace {
    /// Makes or updates the copy called `name`. Each of the `texts` is a path relative to the
    /// workspace root, and the text that the copy has there in place of the user's.
    pub fn new(
        project: &Project,
        name: &str,
        texts: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Workspace> {
        upgrade::remove_earlier_copies(project)?;
        let folder = project.home.join(name);
        let mirror = Mirror::new(folder.join(BASE), &project.root);
        let root = mirror.copy_of(&project.root);
        let mut layout = Layout::of(project, &root, folder.join(TARGET));
        for (path, text) in texts.into_iter().chain(manifests::for_copy(project)) {
            layout.put(project.root.join(path), text);
        }
        let earlier_entries = files::recall(&folder.join(ENTRIES_FILE)).unwrap_or_default();
        let mut workspace = Workspace {
            folder,
            root,
            original_root: project.root.clone(),
            mirror,
            entries: updated_entries(earlier_entries, layout.origins),
            texts: layout.texts,
            build_outputs: BTreeSet::new(),
            watch: None,
            generation: 0,
            cargo_flags: Vec::new(),
            access: None,
        };
        files::make_dir(&workspace.mirror.base)?;
        workspace.restore()?;
        workspace.save()?;
        Ok(workspace)
    }

    pub fn target_directory(&self) -> PathBuf {
        self.folder.join(TARGET)
    }

    /// Rewrites a tool's output so that it has the user's paths in place of the copy's.
    pub fn unmask(&self, output: &str) -> String {
        let copied_root = self.root.to_string_lossy();
        let original_root = self.original_root.to_string_lossy();
        output.replace(copied_root.as_ref(), &original_root)
    }

    /// The user's path that a path in the copy stands for. Any other path is given back as it is.
    pub fn original_path(&self, path: &Path) -> PathBuf {
        let original = self.mirror.original_of(path);
        original.unwrap_or_else(|| path.to_owned())
    }

    /// The same path in the copy, if the text is a path in the user's workspace.
    pub fn path_in_copy(&self, path: &str) -> Option<String> {
        if !Path::new(path).starts_with(&self.original_root) {
            return None;
        }
        // Cutting the text keeps the rest as it was written, with any slash at its end.
        let rest = path.strip_prefix(self.original_root.to_str()?)?;
        Some(format!("{}{rest}", self.root.display()))
    }

    /// Gives a file of the copy this text from now on. The path is relative to the workspace root.
    pub fn put(&mut self, path: &str, text: String) -> Result<()> {
        let path = self.original_root.join(path);
        let origin = Origin::Text(files::digest(&text));
        self.texts.insert(path.clone(), text);
        // Writing the same text again would make cargo rebuild.
        if self.origin(&path) != Some(&origin) {
            self.write_entry(path, origin)?;
        }
        Ok(())
    }

    /// Writes each Rust file anew that has this word in it, so that cargo compiles it again.
    pub fn touch_rust_files_with(&mut self, word: &str) -> Result<()> {
        let mut touched = Vec::new();
        for (path, entry) in &self.entries {
            let is_rust = path.extension().is_some_and(|extension| extension == "rs");
            let has_word = |text: String| text.contains(word);
            if is_rust && files::read(&self.mirror.copy_of(path)).is_ok_and(has_word) {
                touched.push((path.clone(), entry.origin.clone()));
            }
        }
        for (path, origin) in touched {
            self.write_entry(path, origin)?;
        }
        Ok(())
    }

    /// Takes what a build has added or changed as part of the copy, and from then on notices every
    /// change.
    pub fn keep_build_outputs(&mut self) -> Result<()> {
        for path in self.mirror.all_present() {
            self.keep_as_it_is(path)?;
        }
        let outputs = files::entries(&self.target_directory());
        self.build_outputs = outputs.map(|entry| entry.path()).collect();

        let mut folders = vec![self.mirror.base.clone()];
        for (path, entry) in &self.entries {
            if entry.origin.is_folder() {
                folders.push(self.mirror.copy_of(path));
            }
        }
        self.watch = Watch::new(folders.into_iter());
        self.save()
    }

    /// Records the present state of one path as the right one. A file that a build made is backed
    /// up, since it has no original from which it could be restored.
    fn keep_as_it_is(&mut self, path: PathBuf) -> Result<()> {
        let copy = self.mirror.copy_of(&path);
        let backup = self.backup(&path);
        let entry = self.entries.entry(path).or_insert_with(|| Entry {
            origin: Origin::Built {
                is_folder: copy.is_dir(),
            },
            stamp: None,
        });
        let stamp = Stamp::of(&copy);
        // A text that mutest supplied must come back if a build has changed it.
        if entry.stamp == stamp || matches!(entry.origin, Origin::Text(_)) {
            return Ok(());
        }
        entry.stamp = stamp;
        if matches!(entry.origin, Origin::Built { is_folder: false }) {
            files::write(&backup, std::fs::read(&copy).unwrap_or_default())?;
        }
        Ok(())
    }

    /// A digest that changes whenever a file of the workspace does. It ignores git's files, and
    /// those in `left_out`, which are paths in the copy.
    pub fn digest(&self, left_out: &[&Path]) -> String {
        let mut description = String::new();
        for (path, entry) in &self.entries {
            let is_in_workspace = path.starts_with(&self.original_root);
            let is_in_git = path.iter().any(|name| name == ".git");
            let is_left_out = left_out.contains(&self.mirror.copy_of(path).as_path());
            if is_in_workspace && !is_in_git && !is_left_out {
                description += &format!("{path:?}{:?}", entry.origin);
            }
        }
        files::digest(description)
    }

    /// The user's own files that have been changed, added or removed since the copy was made.
    pub fn changed_originals(&self, project: &Project) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for found in project.entries() {
            let has_changed = match self.origin(found.path()) {
                Some(earlier @ Origin::File(_)) => Origin::of(&found).as_ref() != Some(earlier),
                Some(_) => false,
                None => found.file_type().is_file(),
            };
            if has_changed {
                changed.push(found.into_path());
            }
        }
        for (path, entry) in &self.entries {
            if matches!(entry.origin, Origin::File(_)) && !path.exists() {
                changed.push(path.clone());
            }
        }
        changed
    }

    fn origin(&self, path: &Path) -> Option<&Origin> {
        self.entries.get(path).map(|entry| &entry.origin)
    }

    /// Where the backup of a file that a build made is kept.
    fn backup(&self, path: &Path) -> PathBuf {
        let name = files::digest(path.as_os_str().as_encoded_bytes());
        self.folder.join(BACKUPS).join(name)
    }

    /// Stores the entries for the next run. JSON cannot hold a path that is not UTF-8, so an entry
    /// with such a path is left out, and is copied again in each run.
    fn save(&self) -> Result<()> {
        let is_utf8 = |path: &Path| path.to_str().is_some();
        let storable: BTreeMap<_, _> = self
            .entries
            .iter()
            .filter(|(path, entry)| is_utf8(path) && entry.origin.inner_path().is_none_or(is_utf8))
            .collect();
        files::store(&self.folder.join(ENTRIES_FILE), &storable)
    }
}

/// The entries for a new layout. An entry of the last run stays if its origin is the same, or if a
/// build made it. Every other entry has no stamp, and so will be made anew.
fn updated_entries(
    mut entries: BTreeMap<PathBuf, Entry>,
    origins: BTreeMap<PathBuf, Origin>,
) -> BTreeMap<PathBuf, Entry> {
    entries.retain(|path, entry| match origins.get(path) {
        Some(origin) => *origin == entry.origin,
        None => matches!(entry.origin, Origin::Built { .. }),
    });
    for (path, origin) in origins {
        let stamp = None;
        entries.entry(path).or_insert(Entry { origin, stamp });
    }
    entries
}
