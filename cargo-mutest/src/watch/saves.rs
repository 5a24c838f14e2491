//! Notices when the user saves a file that can change a verdict.
//!
//! The system's events only wake us. What counts as a save is decided by comparing contents.

use anyhow::{Context, Result};
use mutest_engine::os::files;
use mutest_engine::project::Project;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use walkdir::{DirEntry, WalkDir};

/// A save is over once no event has come for this long. An editor saves in several steps, and a
/// formatter may follow it.
const QUIET_TIME: Duration = Duration::from_millis(15);

/// After this many events we wait no longer, so that a growing log cannot hold back a save.
const MOST_EVENTS_IN_A_SAVE: usize = 20;

/// Vim creates a file of this name to learn whether it may write to a folder.
const VIM_PROBE_FILE: &str = "4913";

/// Watches the folders of a workspace.
pub struct Saves {
    root: PathBuf,
    /// The folders of build output, which would use up the system's watches.
    unwatched: Vec<PathBuf>,
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    last_scan: Scan,
}

/// What one walk over the workspace found.
#[derive(Default)]
struct Scan {
    folders: BTreeSet<PathBuf>,
    /// The digest of each file that can change a verdict, by its path from the root.
    digests: BTreeMap<PathBuf, String>,
}

/// A file that has been changed, created or removed.
#[derive(Debug, PartialEq)]
pub struct SavedFile {
    /// Its path from the workspace's root.
    pub path: PathBuf,
    /// Whether cargo must describe the workspace again. That is so for a manifest, and for a file
    /// that is new or gone, which may be a target.
    pub concerns_cargo: bool,
}

impl Saves {
    pub fn of(project: &Project) -> Result<Saves> {
        let unwatched = vec![
            project.metadata.target_directory.clone().into(),
            project.build_directory().into(),
            project.root.join("target"),
        ];
        Saves::new(&project.root, unwatched)
    }

    fn new(root: &Path, unwatched: Vec<PathBuf>) -> Result<Saves> {
        // One waiting event says all that any number of them would.
        let (sender, events) = mpsc::sync_channel(1);
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let is_only_a_read = event.is_ok_and(|event| event.kind.is_access());
            if !is_only_a_read {
                // This fails if an event is already waiting.
                let _ = sender.try_send(());
            }
        });
        let mut saves = Saves {
            root: root.to_owned(),
            unwatched,
            watcher: watcher.context("cannot watch for saves")?,
            events,
            last_scan: Scan::default(),
        };
        saves.last_scan = saves.scan()?;
        Ok(saves)
    }

    /// The files whose content has changed. There are none if nothing happened within `timeout`.
    pub fn wait(&mut self, timeout: Duration) -> Result<Vec<SavedFile>> {
        if self.events.recv_timeout(timeout).is_err() {
            return Ok(Vec::new());
        }
        for _ in 0..MOST_EVENTS_IN_A_SAVE {
            if self.events.recv_timeout(QUIET_TIME).is_err() {
                break;
            }
        }
        let scan = self.scan()?;
        for gone in self.last_scan.folders.difference(&scan.folders) {
            // This fails if the system has removed the watch together with the folder.
            let _ = self.watcher.unwatch(gone);
        }
        let saved = scan.changes_since(&self.last_scan);
        self.last_scan = scan;
        Ok(saved)
    }

    /// Reads the workspace, and watches each of its folders.
    fn scan(&mut self) -> Result<Scan> {
        let mut scan = Scan::default();
        let walk = WalkDir::new(&self.root).into_iter();
        for entry in walk
            .filter_entry(|entry| is_watched(entry, &self.unwatched))
            .flatten()
        {
            let path = entry.path();
            let relative = path.strip_prefix(&self.root).unwrap_or(path);
            if entry.file_type().is_dir() {
                // A folder is watched before it is read, so that no save falls between the two.
                watch_folder(&mut self.watcher, path)?;
                scan.folders.insert(path.to_owned());
            } else if can_change_a_verdict(relative)
                && path.is_file()
                && let Ok(content) = std::fs::read(path)
            {
                scan.digests
                    .insert(relative.to_owned(), files::digest(content));
            }
        }
        Ok(scan)
    }
}

impl Scan {
    fn changes_since(&self, earlier: &Scan) -> Vec<SavedFile> {
        let paths: BTreeSet<&PathBuf> = self.digests.keys().chain(earlier.digests.keys()).collect();
        let mut saved = Vec::new();
        for path in paths {
            let old = earlier.digests.get(path);
            let new = self.digests.get(path);
            if old != new {
                let is_toml = path
                    .extension()
                    .is_some_and(|extension| extension == "toml");
                saved.push(SavedFile {
                    path: path.clone(),
                    concerns_cargo: is_toml || old.is_none() || new.is_none(),
                });
            }
        }
        saved
    }
}

/// Watching a folder twice does no harm, and one that was removed and made again needs it.
fn watch_folder(watcher: &mut RecommendedWatcher, folder: &Path) -> Result<()> {
    match watcher.watch(folder, RecursiveMode::NonRecursive) {
        Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
            Err(error).context("cannot watch so many folders; raise fs.inotify.max_user_watches")
        }
        // Any other error concerns only this folder, which may just have been removed.
        _ => Ok(()),
    }
}

fn is_watched(entry: &DirEntry, unwatched: &[PathBuf]) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_hidden = entry.depth() > 0 && name.starts_with('.') && name != ".cargo";
    if is_hidden || unwatched.iter().any(|folder| folder == entry.path()) {
        return false;
    }
    let is_cache = entry.path().join("CACHEDIR.TAG").exists();
    !is_cache
}

/// Code, manifests, and the data beside code and tests can. An editor's own files and logs cannot.
fn can_change_a_verdict(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_temporary =
        name.ends_with(['~', '#']) || name.ends_with(".tmp") || name == VIM_PROBE_FILE;
    if is_temporary || name.ends_with(".log") {
        return false;
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let is_beside_code = folder.iter().any(|part| part == "src" || part == "tests");
    is_beside_code || name.ends_with(".rs") || name.ends_with(".toml")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(60);

    #[test]
    fn only_new_content_in_an_input_is_a_save() {
        let root = tempfile::tempdir().unwrap();
        files::own(root.path());
        let write =
            |path: &str, content: &str| files::write(&root.path().join(path), content).unwrap();
        write("src/lib.rs", "old");
        let mut saves = Saves::new(root.path(), vec![root.path().join("target")]).unwrap();

        for path in [
            "src/lib.rs",
            "src/.lib.rs.swp",
            "src/lib.rs~",
            "target/debug/out.rs",
            "output.txt",
        ] {
            write(path, "old");
        }
        assert_eq!(saves.wait(TIMEOUT).unwrap(), []);

        let data = "tests/data/input.json";
        write(data, "a file in a new folder");
        let created = SavedFile {
            path: data.into(),
            concerns_cargo: true,
        };
        assert_eq!(saves.wait(TIMEOUT).unwrap(), [created]);

        write(data, "the new folder is watched");
        let changed = SavedFile {
            path: data.into(),
            concerns_cargo: false,
        };
        assert_eq!(saves.wait(TIMEOUT).unwrap(), [changed]);
    }
}
