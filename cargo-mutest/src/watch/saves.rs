//! Notices when the user saves a file that can change a verdict.
//!
//! The system's events only wake us. What counts as a save is decided by comparing contents.

use super::watched::{Places, Watched, has_extension};
use anyhow::{Context, Result};
use mutest_engine::os::files;
use mutest_engine::project::Project;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

/// A save is over once no event has come for this long. An editor saves in several steps, and a
/// formatter may follow it.
const QUIET_TIME: Duration = Duration::from_millis(15);

/// After this many events we wait no longer, so that a growing log cannot hold back a save.
const MOST_EVENTS_IN_A_SAVE: usize = 20;

/// A file of more bytes than this is compared by its length and its time, and is not read.
const LARGEST_READ_FILE: u64 = 1 << 20;

/// Watches the folders of a workspace, and those of the other files that its build reads.
pub struct Saves {
    places: Places,
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    last_scan: Scan,
    /// When the latest run began.
    run_began: SystemTime,
}

/// What one walk over the workspace found.
#[derive(Default)]
struct Scan {
    watched: Watched,
    folders: BTreeSet<PathBuf>,
    /// The state of each file that can change a verdict, by its absolute path.
    files: BTreeMap<PathBuf, FileState>,
}

struct FileState {
    digest: String,
    modified: SystemTime,
}

/// A file that has been changed, created or removed.
#[derive(Debug, PartialEq)]
pub struct SavedFile {
    /// Its path from the workspace's root, or its absolute path if it lies elsewhere.
    pub path: PathBuf,
    /// Whether cargo must describe the workspace again. That is so for a manifest, and for a file
    /// that is new or gone, which may be a target.
    pub concerns_cargo: bool,
}

impl Saves {
    pub fn of(project: &Project) -> Result<Saves> {
        Saves::new(Places::of(project))
    }

    fn new(places: Places) -> Result<Saves> {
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
            places,
            watcher: watcher.context("cannot watch for saves")?,
            events,
            last_scan: Scan::default(),
            run_began: SystemTime::now(),
        };
        saves.last_scan = saves.scan()?;
        Ok(saves)
    }

    /// Notes that a run begins, which sees every save before this moment.
    pub fn begin_run(&mut self) {
        self.run_began = SystemTime::now();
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
        self.look()
    }

    /// The files whose content has changed, without waiting for an event.
    pub fn look(&mut self) -> Result<Vec<SavedFile>> {
        let scan = self.scan()?;
        for gone in self.last_scan.folders.difference(&scan.folders) {
            // This fails if the system has removed the watch together with the folder.
            let _ = self.watcher.unwatch(gone);
        }
        let saved = self.changes_in(&scan);
        self.last_scan = scan;
        Ok(saved)
    }

    /// Reads the watched files, and watches their folders. A folder is watched before its files are
    /// read, so that no save falls between the two.
    fn scan(&mut self) -> Result<Scan> {
        let watched = Watched::now(&self.places);
        let mut folders = BTreeSet::new();
        let mut paths = watched.listed.clone();
        for top in watched.input_folders.iter().chain([&self.places.root]) {
            for entry in self.places.walk(top) {
                if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                    watch_folder(&mut self.watcher, entry.path())?;
                    folders.insert(entry.into_path());
                } else if watched.has(entry.path()) {
                    paths.insert(entry.into_path());
                }
            }
        }
        for path in &watched.listed {
            // The folder of a listed file may be hidden, ignored, elsewhere, or not there yet.
            let nearest = path.ancestors().skip(1).find(|folder| folder.is_dir());
            if let Some(folder) = nearest
                && folders.insert(folder.to_owned())
            {
                watch_folder(&mut self.watcher, folder)?;
            }
        }
        let mut files = BTreeMap::new();
        for path in paths {
            if let Some(state) = FileState::of(&path) {
                files.insert(path, state);
            }
        }
        Ok(Scan {
            watched,
            folders,
            files,
        })
    }

    fn changes_in(&self, scan: &Scan) -> Vec<SavedFile> {
        let earlier = &self.last_scan;
        let paths: BTreeSet<&PathBuf> = scan.files.keys().chain(earlier.files.keys()).collect();
        let mut saved = Vec::new();
        for path in paths {
            let old = earlier.files.get(path);
            let new = scan.files.get(path);
            let is_saved = match (old, new) {
                (Some(old), Some(new)) => old.digest != new.digest,
                // The build or git may only now have listed a file that the run has seen as it is.
                (None, Some(new)) if scan.watched.has_added(path, &earlier.watched) => {
                    new.modified >= self.run_began
                }
                (None, Some(_)) => true,
                // A file that is still there is merely no longer watched.
                (_, None) => !path.exists(),
            };
            if is_saved {
                let relative = path.strip_prefix(&self.places.root).unwrap_or(path);
                saved.push(SavedFile {
                    path: relative.to_owned(),
                    concerns_cargo: has_extension(path, &["toml"])
                        || old.is_none()
                        || new.is_none(),
                });
            }
        }
        saved
    }
}

impl FileState {
    /// The state of the file at a path, if there is one that can be read.
    fn of(path: &Path) -> Option<FileState> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        let modified = metadata.modified().ok()?;
        let digest = if metadata.len() > LARGEST_READ_FILE {
            format!("{} {modified:?}", metadata.len())
        } else {
            files::digest(std::fs::read(path).ok()?)
        };
        Some(FileState { digest, modified })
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

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(60);

    /// A temporary workspace.
    struct Folder {
        temporary: tempfile::TempDir,
    }

    impl Folder {
        /// Makes one with these files, each holding `old`.
        fn with(paths: &[&str]) -> Folder {
            let temporary = tempfile::tempdir().unwrap();
            files::own(temporary.path());
            let folder = Folder { temporary };
            for path in paths {
                folder.write(path, "old");
            }
            folder
        }

        fn path(&self, path: &str) -> PathBuf {
            self.temporary.path().join(path)
        }

        fn write(&self, path: &str, content: &str) {
            files::write(&self.path(path), content).unwrap();
        }

        fn watch(&self) -> Saves {
            let places = Places {
                root: self.temporary.path().to_owned(),
                home: self.path("target/home"),
                reports: self.path("reports"),
                unwatched: vec![self.path("target")],
            };
            Saves::new(places).unwrap()
        }

        fn git(&self, arguments: &str) {
            mutest_engine::project::git::run(self.temporary.path(), arguments.split(' ')).unwrap();
        }

        /// Does as a build that has read these paths.
        fn build_reads(&self, paths: &[&str]) {
            let paths = Vec::from_iter(paths.iter().map(|path| self.path(path)));
            files::store(&self.path("target/home/files-read.json"), &paths).unwrap();
        }

        /// Changes each file, and returns those that count as saved.
        fn saved_among(&self, saves: &mut Saves, paths: &[&str]) -> Vec<String> {
            for path in paths {
                self.write(path, "new");
            }
            let saved = saves.look().unwrap().into_iter();
            saved.map(|file| file.path.display().to_string()).collect()
        }
    }

    #[test]
    fn what_git_tracks_is_watched_and_what_it_ignores_is_not() {
        let paths = [
            ".env",
            "data/a.csv",
            "tests/kept.db",
            "tests/dev.db",
            "reports/report.json",
        ];
        let folder = Folder::with(&paths);
        folder.write(".gitignore", "*.db\n");
        folder.git("init -q");
        folder.git("add -f .env data tests/kept.db reports");
        let mut saves = folder.watch();
        let saved = folder.saved_among(&mut saves, &paths);
        assert_eq!(saved, [".env", "data/a.csv", "tests/kept.db"]);
        let saved = folder.saved_among(&mut saves, &["data/b.csv", "data/out.txt", "notes.txt"]);
        assert_eq!(saved, ["data/b.csv"]);
    }

    #[test]
    fn what_the_build_read_is_watched_even_if_it_is_ignored_and_there_is_no_repository() {
        let paths = [
            "made/a.rs",
            "made/b.rs",
            "protos/deep/c.proto",
            "tests/dev.db",
        ];
        let folder = Folder::with(&paths);
        folder.write(".gitignore", "made/\n*.db\n");
        let mut saves = folder.watch();
        folder.build_reads(&["made/a.rs", "protos"]);
        assert_eq!(saves.look().unwrap(), []);
        let saved = folder.saved_among(&mut saves, &paths);
        assert_eq!(saved, ["made/a.rs", "protos/deep/c.proto"]);

        folder.build_reads(&[]);
        assert_eq!(saves.look().unwrap(), []);
    }

    #[test]
    fn a_file_that_changed_during_the_build_that_first_read_it_is_a_save() {
        let folder = Folder::with(&["schema.sql"]);
        let mut saves = folder.watch();
        saves.run_began -= TIMEOUT;
        assert!(folder.saved_among(&mut saves, &["schema.sql"]).is_empty());
        folder.build_reads(&["schema.sql"]);
        assert_eq!(folder.saved_among(&mut saves, &[]), ["schema.sql"]);
    }

    #[test]
    fn only_new_content_in_an_input_is_a_save() {
        let folder = Folder::with(&["src/lib.rs"]);
        let write = |path: &str, content: &str| folder.write(path, content);
        let mut saves = folder.watch();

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
