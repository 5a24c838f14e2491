//! Finds what differs between a copy on disk and its list of entries, and mends the copy.
//!
//! The same steps make a new copy, update an old one, and undo what a test has done.

use super::layout::Origin;
use super::{Entry, TEMPORARY, Workspace};
use crate::os::files::{self, Stamp};
use crate::os::interrupt;
use crate::project::CACHE_TAG;
use anyhow::Result;
use std::fs::File;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The files that cargo leaves in a folder in which it builds.
const CARGO_MARKERS: [&str; 3] = [CACHE_TAG, ".cargo-lock", ".rustc_info.json"];
/// How far below a folder those files are looked for, as in `<triple>/<profile>/.cargo-lock`.
const MARKER_DEPTH: usize = 3;

impl Workspace {
    /// Whether anything has changed the copy since it was built or last restored.
    pub fn is_touched(&mut self) -> bool {
        let has_changed = match &mut self.watch {
            Some(watch) => watch.changes().is_none_or(|paths| !paths.is_empty()),
            None => self.differs_from_entries(),
        };
        has_changed || !self.leftovers().is_empty()
    }

    /// Undoes whatever tests have done to the copy, and returns whether they had done anything.
    pub fn undo_changes(&mut self) -> Result<bool> {
        if !self.is_touched() {
            return Ok(false);
        }
        self.restore()?;
        Ok(true)
    }

    /// Makes the copy on disk agree with the entries.
    pub(super) fn restore(&mut self) -> Result<()> {
        for leftover in self.leftovers() {
            files::remove(&leftover)?;
        }
        files::make_dir(&self.folder.join(TEMPORARY))?;
        for path in self.possibly_changed() {
            self.restore_below(&path)?;
        }
        if let Some(watch) = &mut self.watch {
            watch.forget();
        }
        self.generation += 1;
        Ok(())
    }

    /// Compares every file, for a copy that has no watch.
    fn differs_from_entries(&self) -> bool {
        self.mirror.all_present().len() != self.entries.len()
            || !self.damaged(&self.mirror.file_system_root).is_empty()
    }

    /// The user's paths at or below which the copy may have changed. Unless the watch knows better,
    /// that is everywhere.
    fn possibly_changed(&mut self) -> Vec<PathBuf> {
        match self.watch.as_mut().and_then(|watch| watch.changes()) {
            Some(copies) => copies
                .iter()
                .filter_map(|copy| self.mirror.original_of(copy))
                .collect(),
            None => vec![self.mirror.file_system_root.clone()],
        }
    }

    /// Removes what was added at and below a path, and makes anew what was changed or removed.
    fn restore_below(&mut self, top: &Path) -> Result<()> {
        files::open_folders(&self.mirror.copy_of(top));
        for path in self.mirror.present(top) {
            if !self.entries.contains_key(&path) {
                files::remove(&self.mirror.copy_of(&path))?;
            }
        }
        for path in self.damaged(top) {
            interrupt::check()?;
            self.restore_entry(path)?;
        }
        Ok(())
    }

    fn restore_entry(&mut self, path: PathBuf) -> Result<()> {
        let Some(Entry { origin, .. }) = self.entries.remove(&path) else {
            return Ok(());
        };
        let copy = self.mirror.copy_of(&path);
        // If the user has deleted a folder, what a build made in that folder goes with it.
        if !copy.parent().is_some_and(Path::is_dir) {
            return Ok(());
        }
        let is_folder = origin.is_folder();
        self.write_entry(path, origin)?;
        // A watch that misses one folder is worthless, so every file is compared from then on.
        if is_folder
            && let Some(watch) = &mut self.watch
            && watch.add(copy).is_err()
        {
            self.watch = None;
        }
        Ok(())
    }

    /// Makes an entry on disk from its origin, and records it. A file gets the current time, so
    /// that cargo notices even a change back to an older version.
    pub(super) fn write_entry(&mut self, path: PathBuf, origin: Origin) -> Result<()> {
        let copy = self.mirror.copy_of(&path);
        files::remove(&copy)?;
        match &origin {
            Origin::Folder | Origin::Built { is_folder: true } => files::make_dir(&copy)?,
            Origin::Built { is_folder: false } => copy_if_readable(&self.backup(&path), &copy)?,
            Origin::File(_) => copy_if_readable(&path, &copy)?,
            Origin::Moved { from, .. } => copy_if_readable(from, &copy)?,
            Origin::Link(target) => files::link(target, &copy)?,
            Origin::Text(_) => {
                let text = self.texts.get(&path).map_or("", String::as_str);
                files::write(&copy, text)?;
            }
        }
        let stamp = Stamp::of(&copy);
        self.entries.insert(path, Entry { origin, stamp });
        Ok(())
    }

    /// The entries at and below a path that are not as mutest left them. Parents come first.
    fn damaged(&self, top: &Path) -> Vec<PathBuf> {
        let entries_below = self
            .entries
            .range(top.to_owned()..)
            .take_while(|(path, _)| path.starts_with(top));
        let mut damaged = Vec::new();
        let mut last_damaged: Option<&Path> = None;
        for (path, entry) in entries_below {
            // Where a link has taken a folder's place, the files in it only seem to be there.
            let is_in_damaged_folder = last_damaged.is_some_and(|folder| path.starts_with(folder));
            if is_in_damaged_folder {
                damaged.push(path.clone());
            } else if !entry.is_intact(&self.mirror.copy_of(path)) {
                last_damaged = Some(path);
                damaged.push(path.clone());
            }
        }
        damaged
    }

    /// What tests have left in the target directory. Builds that tests have made with cargo do not
    /// count, since cargo keeps those up to date.
    fn leftovers(&self) -> Vec<PathBuf> {
        let temporary = self.folder.join(TEMPORARY);
        let mut leftovers = Vec::new();
        for path in files::entries(&self.target_directory()).map(|entry| entry.path()) {
            if path != temporary && !self.build_outputs.contains(&path) {
                leftovers.push(path);
            }
        }
        leftovers.extend(files::entries(&temporary).map(|entry| entry.path()));
        leftovers.retain(|path| !holds_cargo_build(path));
        leftovers
    }
}

impl Entry {
    /// Whether the `copy` of this entry is as mutest left it.
    fn is_intact(&self, copy: &Path) -> bool {
        if self.origin.is_folder() {
            return files::is_real_folder(copy);
        }
        self.stamp.is_some() && Stamp::of(copy) == self.stamp
    }
}

/// Copies a file, unless it cannot be opened. An editor's temporary file may be gone by now, and
/// another user's file may be closed to this one.
fn copy_if_readable(from: &Path, to: &Path) -> Result<()> {
    if File::open(from).is_err() {
        return Ok(());
    }
    files::copy(from, to)
}

fn holds_cargo_build(path: &Path) -> bool {
    let walk = WalkDir::new(path).max_depth(MARKER_DEPTH);
    walk.into_iter()
        .flatten()
        .any(|entry| CARGO_MARKERS.iter().any(|name| entry.file_name() == *name))
}
