//! A copy of the workspace, kept up to date, in which builds and tests run. No mutant sees the
//! user's own files, and what one damages is put back before the next.

use crate::os::files::{self, Stamp};
use crate::os::platform::{self, Watch};
use crate::os::process;
use crate::project::{Project, manifests};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};

/// What tests get as `CARGO_TARGET_TMPDIR`, below the copy's folder. Cargo's own is the user's.
pub const LEFTOVERS: &str = "out/tmp";

pub struct Workspace {
    /// Holds the copy, and all that belongs to its builds.
    pub folder: PathBuf,
    /// The copy of the workspace root.
    pub root: PathBuf,
    original: PathBuf,
    /// By path from the root.
    entries: BTreeMap<PathBuf, Copied>,
    /// Files whose copy has other text than the user's.
    texts: HashMap<PathBuf, String>,
    watch: Option<Watch>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Copied {
    origin: Origin,
    /// The copy as we left it.
    stamp: Option<Stamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Origin {
    Folder,
    File(Option<Stamp>),
    Link(PathBuf),
    /// By its digest.
    Text(String),
    /// A build made it: a lock file, or what a build script wrote beside the sources.
    Built {
        is_folder: bool,
    },
}

impl Workspace {
    /// `texts` replace the user's files of those names.
    pub fn new(project: &Project, name: &str, texts: impl IntoIterator<Item = (String, String)>) -> Result<Workspace> {
        let folder = project.home.join(name);
        let mut workspace = Workspace {
            root: mirror(&project.root, &folder)?,
            original: project.root.clone(),
            entries: files::recall(&folder.join("entries.json")).unwrap_or_default(),
            texts: texts
                .into_iter()
                .chain(manifests::anchored(project))
                .map(|(path, text)| (path.into(), text))
                .collect(),
            watch: None,
            folder,
        };
        let mut wanted: BTreeMap<PathBuf, Origin> = BTreeMap::new();
        for entry in project.entries() {
            let (path, kind) = (entry.path(), entry.file_type());
            let origin = if kind.is_dir() {
                Origin::Folder
            } else if let Some(target) = kind.is_symlink().then(|| fs::read_link(path).ok()).flatten() {
                Origin::Link(
                    target.strip_prefix(&project.root).map_or(target.clone(), |inner| workspace.root.join(inner)),
                )
            } else if kind.is_file() {
                Origin::File(Stamp::of(path))
            } else {
                continue;
            };
            wanted.insert(path.strip_prefix(&project.root)?.to_owned(), origin);
        }
        // Tests may look for the crate's binaries there.
        wanted.insert("target".into(), Origin::Link(workspace.target_directory()));
        if wanted.get(Path::new(".git")) == Some(&Origin::Folder) {
            // Git reads the user's objects through this file, and writes its own here.
            wanted.extend([".git/objects", ".git/objects/info"].map(|path| (path.into(), Origin::Folder)));
            let objects = format!("{}\n", project.root.join(".git/objects").display());
            workspace.texts.insert(".git/objects/info/alternates".into(), objects);
        }
        wanted.extend(workspace.texts.iter().map(|(path, text)| (path.clone(), Origin::Text(files::digest(text)))));
        workspace.entries.retain(|path, entry| match wanted.get(path) {
            Some(origin) => *origin == entry.origin,
            None => matches!(entry.origin, Origin::Built { .. }),
        });
        for (path, origin) in wanted {
            workspace.entries.entry(path).or_insert(Copied { origin, stamp: None });
        }
        workspace.restore()?;
        Ok(workspace)
    }

    pub fn target_directory(&self) -> PathBuf {
        self.folder.join("out")
    }

    /// A tool's output, with the user's paths in place of the copy's.
    pub fn unmask(&self, output: &str) -> String {
        output.replace(&*self.root.to_string_lossy(), &self.original.to_string_lossy())
    }

    /// Gives one file other text, from now on.
    pub fn put(&mut self, path: &str, text: String) -> Result<()> {
        let origin = Origin::Text(files::digest(&text));
        self.texts.insert(path.into(), text);
        if self.entries.get(Path::new(path)).is_none_or(|entry| entry.origin != origin) {
            let stamp = self.make(Path::new(path), &origin)?;
            self.entries.insert(path.into(), Copied { origin, stamp });
        }
        Ok(())
    }

    /// Takes what a build has added as part of the copy.
    pub fn adopt(&mut self) -> Result<()> {
        for path in self.present() {
            let (copy, backup) = (self.root.join(&path), self.backup(&path));
            let origin = Origin::Built { is_folder: copy.is_dir() };
            let entry = self.entries.entry(path).or_insert(Copied { origin, stamp: None });
            if entry.stamp != Stamp::of(&copy) && !matches!(entry.origin, Origin::Text(_)) {
                entry.stamp = Stamp::of(&copy);
                if entry.origin == (Origin::Built { is_folder: false }) {
                    files::write(&backup, fs::read(&copy).unwrap_or_default())?;
                }
            }
        }
        self.save()
    }

    /// Changes whenever a file that tests or doctests could read does.
    pub fn digest(&self) -> String {
        let entries = self.entries.iter().filter(|(path, _)| !path.starts_with(".git"));
        files::digest(entries.map(|(path, entry)| format!("{path:?}{:?}", entry.origin)).collect::<String>())
    }

    /// From here on, [`Workspace::is_touched`] notices every change.
    pub fn watch(&mut self) {
        let folders = self.entries.keys().map(|path| self.root.join(path));
        let folders = folders.filter(|path| path.symlink_metadata().is_ok_and(|found| found.is_dir()));
        self.watch = Watch::new(folders.chain([self.root.clone()]));
    }

    pub fn is_touched(&self) -> bool {
        match &self.watch {
            Some(watch) => watch.has_news() || self.has_leftovers(),
            None => self.has_leftovers() || self.present().len() != self.entries.len() || !self.damaged().is_empty(),
        }
    }

    fn has_leftovers(&self) -> bool {
        !self.folder.join(LEFTOVERS).read_dir().is_ok_and(|mut entries| entries.next().is_none())
    }

    /// Undoes whatever tests have done to the copy, and says whether they had done anything.
    pub fn undo_changes(&mut self) -> Result<bool> {
        let is_touched = self.is_touched();
        if is_touched {
            self.restore()?;
        }
        Ok(is_touched)
    }

    fn restore(&mut self) -> Result<()> {
        if !self.root.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            files::clear_dir(&self.root)?;
        }
        files::open_folders(&self.root);
        if self.has_leftovers() {
            files::clear_dir(&self.folder.join(LEFTOVERS))?;
        }
        for path in self.present().iter().filter(|path| !self.entries.contains_key(*path)) {
            files::remove(&self.root.join(path))?;
        }
        let damaged = self.damaged();
        for path in &damaged {
            process::check_interrupt()?;
            let Some(Copied { origin, .. }) = self.entries.remove(path) else { continue };
            // What a build made goes with its folder, if the user has deleted that.
            if self.root.join(path).parent().is_some_and(Path::is_dir) {
                let stamp = self.make(path, &origin)?;
                self.entries.insert(path.clone(), Copied { origin, stamp });
            }
        }
        if let Some(watch) = &self.watch {
            watch.forget();
        }
        if damaged.is_empty() {
            return Ok(());
        }
        if self.watch.is_some() {
            self.watch();
        }
        self.save()
    }

    fn backup(&self, path: &Path) -> PathBuf {
        self.folder.join("built").join(files::digest(path.as_os_str().as_encoded_bytes()))
    }

    fn save(&self) -> Result<()> {
        // JSON has no keys for names that are not UTF-8; such files are copied again each time.
        let entries: BTreeMap<&str, &Copied> =
            self.entries.iter().filter_map(|(path, entry)| Some((path.to_str()?, entry))).collect();
        files::store(&self.folder.join("entries.json"), &entries)
    }

    fn present(&self) -> BTreeSet<PathBuf> {
        let found = walkdir::WalkDir::new(&self.root).min_depth(1).into_iter().flatten();
        found.filter_map(|entry| Some(entry.path().strip_prefix(&self.root).ok()?.to_owned())).collect()
    }

    /// Parents come first.
    fn damaged(&self) -> Vec<PathBuf> {
        let is_whole = |path: &Path, entry: &Copied| match entry.origin {
            Origin::Folder | Origin::Built { is_folder: true } if path.is_dir() && !path.is_symlink() => true,
            _ => entry.stamp.is_some() && Stamp::of(path) == entry.stamp,
        };
        let damaged = self.entries.iter().filter(|(path, entry)| !is_whole(&self.root.join(path), entry));
        damaged.map(|(path, _)| path.clone()).collect()
    }

    /// A copy gets the time of now, so that cargo sees even a change to an older version.
    fn make(&self, path: &Path, origin: &Origin) -> Result<Option<Stamp>> {
        let (from, to) = (self.original.join(path), self.root.join(path));
        files::remove(&to)?;
        let made = match origin {
            Origin::Folder | Origin::Built { is_folder: true } => fs::create_dir(&to),
            Origin::Built { .. } => fs::copy(self.backup(path), &to).map(drop),
            Origin::Link(target) => platform::symlink(target, &to),
            Origin::Text(_) => fs::write(&to, self.texts.get(path).map_or("", String::as_str)),
            // An editor's temporary file may be gone by now, and another user's may be closed to us.
            Origin::File(_) if fs::File::open(&from).is_err() => Ok(()),
            Origin::File(_) => fs::copy(&from, &to).map(drop),
        };
        made.with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?;
        Ok(Stamp::of(&to))
    }
}

/// Makes a place for `root` with links to all that is around it, so that `..` finds the same files.
fn mirror(root: &Path, folder: &Path) -> Result<PathBuf> {
    // Cargo's search for an enclosing workspace stops at a folder of this name.
    let mut copy = folder.join("target/package");
    let mut original = PathBuf::new();
    for part in root.components() {
        if let Component::Normal(name) = part {
            files::make_dir(&copy)?;
            for entry in fs::read_dir(&original).into_iter().flatten().flatten() {
                if entry.file_name() != name {
                    // It fails where the link is there from an earlier run.
                    drop(platform::symlink(&entry.path(), &copy.join(entry.file_name())));
                }
            }
            copy.push(name);
        }
        original.push(part);
    }
    Ok(copy)
}
