//! Notices when the user saves a file that can change a verdict.

use anyhow::{Context, Result};
use mutest_engine::os::files;
use mutest_engine::project::Project;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// An editor saves in several steps, and a formatter may follow it.
const QUIET: Duration = Duration::from_millis(15);

pub struct Saves {
    root: PathBuf,
    /// Folders of build output, which would use up the system's watches.
    unwatched: Vec<PathBuf>,
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    folders: BTreeSet<PathBuf>,
    digests: BTreeMap<PathBuf, String>,
}

#[derive(Debug, PartialEq)]
pub struct Saved {
    /// From the root.
    pub path: PathBuf,
    /// It is a manifest, or it is new or gone, and so may be a target.
    pub concerns_cargo: bool,
}

impl Saves {
    pub fn of(project: &Project) -> Result<Saves> {
        let target = project.metadata.target_directory.as_std_path();
        Saves::new(
            &project.root,
            vec![
                target.into(),
                project.build_directory().into(),
                project.root.join("target"),
            ],
        )
    }

    fn new(root: &Path, unwatched: Vec<PathBuf>) -> Result<Saves> {
        // One waiting event says all that any number would.
        let (sender, events) = mpsc::sync_channel(1);
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _already_waiting = sender.try_send(());
            }
        });
        let watcher = watcher.context("cannot watch for saves")?;
        let (root, folders, digests) = (root.to_owned(), BTreeSet::new(), BTreeMap::new());
        let mut saves = Saves {
            root,
            unwatched,
            watcher,
            events,
            folders,
            digests,
        };
        saves.scan()?;
        Ok(saves)
    }

    /// The files whose content has changed. There are none if nothing happened within `timeout`.
    pub fn wait(&mut self, timeout: Duration) -> Result<Vec<Saved>> {
        if self.events.recv_timeout(timeout).is_err() {
            return Ok(Vec::new());
        }
        // A log that grows all the time must not hold back a save.
        (0..20)
            .take_while(|_| self.events.recv_timeout(QUIET).is_ok())
            .count();
        self.scan()
    }

    fn scan(&mut self) -> Result<Vec<Saved>> {
        let is_wanted = |entry: &walkdir::DirEntry| {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            let is_hidden = entry.depth() > 0 && name.starts_with('.') && name != ".cargo";
            !is_hidden
                && !self.unwatched.iter().any(|other| other == path)
                && !path.join("CACHEDIR.TAG").exists()
        };
        let (mut folders, mut digests) = (BTreeSet::new(), BTreeMap::new());
        for entry in walkdir::WalkDir::new(&self.root)
            .into_iter()
            .filter_entry(is_wanted)
            .flatten()
        {
            let path = entry
                .path()
                .strip_prefix(&self.root)
                .unwrap_or(entry.path());
            if entry.file_type().is_dir() {
                // Watched before it is read, so that no save falls between the two. Twice does no harm, and
                // a folder that was removed and made again needs it.
                match self
                    .watcher
                    .watch(entry.path(), RecursiveMode::NonRecursive)
                {
                    Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                        return Err(error).context(
                            "cannot watch so many folders; raise fs.inotify.max_user_watches",
                        );
                    }
                    _ => folders.extend([entry.path().to_owned()]),
                }
            } else if is_input(path) && entry.path().is_file() {
                digests.extend(
                    std::fs::read(entry.path())
                        .map(|content| (path.to_owned(), files::digest(content))),
                );
            }
        }
        for gone in self.folders.difference(&folders) {
            let _removed_with_the_folder = self.watcher.unwatch(gone);
        }
        let paths: BTreeSet<&PathBuf> = digests.keys().chain(self.digests.keys()).collect();
        let saved = |path: &PathBuf| {
            let (old, new) = (self.digests.get(path), digests.get(path));
            let concerns_cargo =
                old.is_none() || new.is_none() || path.extension().is_some_and(|end| end == "toml");
            (old != new).then(|| Saved {
                path: path.clone(),
                concerns_cargo,
            })
        };
        let changed = paths.into_iter().filter_map(saved).collect();
        (self.folders, self.digests) = (folders, digests);
        Ok(changed)
    }
}

/// Code, manifests, and the data beside code and tests, but not an editor's own files or a log.
fn is_input(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_editors = name.ends_with(['~', '#'])
        || name.ends_with(".tmp")
        || name.ends_with(".log")
        || name == "4913";
    let is_beside_code = path
        .parent()
        .into_iter()
        .flatten()
        .any(|folder| folder == "src" || folder == "tests");
    !is_editors && (is_beside_code || name.ends_with(".rs") || name.ends_with(".toml"))
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(saves.wait(Duration::from_secs(60)).unwrap(), []);
        for (content, concerns_cargo) in [("a new folder", true), ("and it is watched", false)] {
            write("tests/data/input.json", content);
            assert_eq!(
                saves.wait(Duration::from_secs(60)).unwrap(),
                [Saved {
                    path: "tests/data/input.json".into(),
                    concerns_cargo
                }]
            );
        }
    }
}
