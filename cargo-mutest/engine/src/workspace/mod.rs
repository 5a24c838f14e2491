//! A copy of the workspace, kept up to date, in which builds and tests run. No mutant sees the
//! user's own files, and nothing that one leaves is seen by the next.

mod layout;

use crate::os::files::{self, Stamp};
use crate::os::platform::Watch;
use crate::os::process;
use crate::project::{CACHE_TAG, Project, manifests};
use anyhow::Result;
use layout::{Layout, Origin};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

/// What tests get as `CARGO_TARGET_TMPDIR`, below the copy's folder. Cargo's own is the user's.
pub const TEMPORARY: &str = "out/tmp";

pub struct Workspace {
    /// Holds the copy, and all that belongs to its builds.
    pub folder: PathBuf,
    /// The copy of the workspace root.
    pub root: PathBuf,
    original: PathBuf,
    /// Stands for the root of the file system.
    base: PathBuf,
    /// By the path of the original.
    entries: BTreeMap<PathBuf, Copied>,
    /// Files whose copy has other text than the user's.
    texts: BTreeMap<PathBuf, String>,
    /// What the builds have put in the target directory.
    outputs: BTreeSet<PathBuf>,
    watch: Option<Watch>,
    /// How often it has been restored.
    pub generation: u64,
    /// For each run of cargo in this copy.
    pub cargo_flags: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Copied {
    origin: Origin,
    /// The copy as we left it.
    stamp: Option<Stamp>,
}

impl Workspace {
    /// `texts` replace the user's files of those names.
    pub fn new(
        project: &Project,
        name: &str,
        texts: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Workspace> {
        let folder = project.home.join(name);
        // Cargo's search for an enclosing workspace stops at a folder of this name.
        let base = folder.join("target/package");
        let root = below(&base, &project.root);
        let mut layout = Layout::of(project, &root, folder.join("out"));
        texts
            .into_iter()
            .chain(manifests::anchored(project))
            .for_each(|(path, text)| layout.put(project.root.join(path), text));
        let mut entries: BTreeMap<PathBuf, Copied> =
            files::recall(&folder.join("copied.json")).unwrap_or_default();
        entries.retain(|path, entry| match layout.origins.get(path) {
            Some(origin) => *origin == entry.origin,
            None => matches!(entry.origin, Origin::Built { .. }),
        });
        for (path, origin) in layout.origins {
            entries.entry(path).or_insert(Copied {
                origin,
                stamp: None,
            });
        }
        let (original, texts, outputs) = (project.root.clone(), layout.texts, BTreeSet::new());
        let mut workspace = Workspace {
            folder,
            root,
            original,
            base,
            entries,
            texts,
            outputs,
            watch: None,
            generation: 0,
            cargo_flags: Vec::new(),
        };
        files::make_dir(&workspace.base)?;
        workspace.restore(None)?;
        workspace.save().map(|()| workspace)
    }

    pub fn target_directory(&self) -> PathBuf {
        self.folder.join("out")
    }

    /// A tool's output, with the user's paths in place of the copy's.
    pub fn unmask(&self, output: &str) -> String {
        output.replace(
            &*self.root.to_string_lossy(),
            &self.original.to_string_lossy(),
        )
    }

    /// The same path in the copy, if the text is a path in the project.
    pub fn mask(&self, path: &str) -> Option<String> {
        let inner = path
            .strip_prefix(self.original.to_str()?)
            .filter(|_| Path::new(path).starts_with(&self.original))?;
        Some(format!("{}{inner}", self.root.display()))
    }

    /// Gives one file other text, from now on.
    pub fn put(&mut self, path: &str, text: String) -> Result<()> {
        let (path, origin) = (self.original.join(path), Origin::Text(files::digest(&text)));
        self.texts.insert(path.clone(), text);
        if self
            .entries
            .get(&path)
            .is_none_or(|entry| entry.origin != origin)
        {
            let stamp = self.make(&path, &origin)?;
            self.entries.insert(path, Copied { origin, stamp });
        }
        Ok(())
    }

    /// Takes what a build has added as part of the copy, and from then on notices every change.
    pub fn adopt(&mut self) -> Result<()> {
        for path in self.present(&self.top()) {
            let (copy, backup) = (below(&self.base, &path), self.backup(&path));
            let new = || Copied {
                origin: Origin::Built {
                    is_folder: copy.is_dir(),
                },
                stamp: None,
            };
            let entry = self.entries.entry(path).or_insert_with(new);
            if entry.stamp != Stamp::of(&copy) && !matches!(entry.origin, Origin::Text(_)) {
                entry.stamp = Stamp::of(&copy);
                if entry.origin == (Origin::Built { is_folder: false }) {
                    files::write(&backup, std::fs::read(&copy).unwrap_or_default())?;
                }
            }
        }
        self.outputs = children(&self.target_directory()).collect();
        let folders = self
            .entries
            .iter()
            .filter(|(_, entry)| entry.origin.is_folder());
        self.watch = Watch::new(
            folders
                .map(|(path, _)| below(&self.base, path))
                .chain([self.base.clone()]),
        );
        self.save()
    }

    /// Changes whenever a file of the project does, but for some files of the copy.
    pub fn digest(&self, left_out: &[&Path]) -> String {
        let entries = self.entries.iter().filter(|(path, _)| {
            path.starts_with(&self.original) && !path.iter().any(|part| part == ".git")
        });
        let entries = entries.filter(|(path, _)| !left_out.contains(&&*below(&self.base, path)));
        files::digest(
            entries
                .map(|(path, entry)| format!("{path:?}{:?}", entry.origin))
                .collect::<String>(),
        )
    }

    /// The user's own files that are not as they were when the copy was made.
    pub fn changed_originals(&self, project: &Project) -> Vec<PathBuf> {
        let was = |path: &Path| self.entries.get(path).map(|entry| &entry.origin);
        let is_changed = |entry: &walkdir::DirEntry| match was(entry.path()) {
            Some(old @ Origin::File(_)) => layout::origin(entry).as_ref() != Some(old),
            old => old.is_none() && entry.file_type().is_file(),
        };
        let files = self
            .entries
            .iter()
            .filter(|(_, entry)| matches!(entry.origin, Origin::File(_)));
        let gone = files
            .map(|(path, _)| path.clone())
            .filter(|path| !path.exists());
        project
            .entries()
            .filter(is_changed)
            .map(walkdir::DirEntry::into_path)
            .chain(gone)
            .collect()
    }

    pub fn is_touched(&mut self) -> bool {
        let has_changed = match &mut self.watch {
            Some(watch) => watch.changes().is_none_or(|paths| !paths.is_empty()),
            None => {
                self.present(&self.top()).len() != self.entries.len()
                    || !self.damaged(&self.top()).is_empty()
            }
        };
        has_changed || self.leftovers().next().is_some()
    }

    /// Undoes whatever tests have done to the copy, and says whether they had done anything.
    pub fn undo_changes(&mut self) -> Result<bool> {
        if !self.is_touched() {
            return Ok(false);
        }
        let changes = self
            .watch
            .as_mut()
            .and_then(|watch| watch.changes().cloned());
        self.restore(changes).map(|()| true)
    }

    /// Looks only at and below the `changes`, where they are known.
    fn restore(&mut self, changes: Option<BTreeSet<PathBuf>>) -> Result<()> {
        self.leftovers().try_for_each(|path| files::remove(&path))?;
        files::make_dir(&self.folder.join(TEMPORARY))?;
        let top = self.top();
        let originals = |paths: BTreeSet<PathBuf>| {
            paths
                .iter()
                .flat_map(|it| it.strip_prefix(&self.base))
                .map(|it| top.join(it))
                .collect()
        };
        let changes: Vec<PathBuf> = changes.map_or(vec![top.clone()], originals);
        for changed in changes {
            files::open_folders(&below(&self.base, &changed));
            for path in self
                .present(&changed)
                .iter()
                .filter(|path| !self.entries.contains_key(*path))
            {
                files::remove(&below(&self.base, path))?;
            }
            for path in self.damaged(&changed) {
                process::check_interrupt()?;
                let Some(Copied { origin, .. }) = self.entries.remove(&path) else {
                    continue;
                };
                let copy = below(&self.base, &path);
                // What a build made goes with its folder, if the user has deleted that.
                if copy.parent().is_some_and(Path::is_dir) {
                    let stamp = self.make(&path, &origin)?;
                    self.watch
                        .take_if(|watch| origin.is_folder() && !watch.add(copy));
                    self.entries.insert(path, Copied { origin, stamp });
                }
            }
        }
        self.watch.iter_mut().for_each(Watch::forget);
        self.generation += 1;
        Ok(())
    }

    /// What tests have left in the target directory. Cargo's builds stay, since cargo keeps them up to date.
    fn leftovers(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let temporary = self.folder.join(TEMPORARY);
        let is_new = |path: &PathBuf| *path != temporary && !self.outputs.contains(path);
        let new: Vec<PathBuf> = children(&self.target_directory())
            .filter(is_new)
            .chain(children(&temporary))
            .collect();
        let is_cargos = |entry: walkdir::DirEntry| {
            [CACHE_TAG, ".cargo-lock", ".rustc_info.json"]
                .iter()
                .any(|it| entry.file_name() == *it)
        };
        let holds_build = move |path: &PathBuf| {
            WalkDir::new(path)
                .max_depth(3)
                .into_iter()
                .flatten()
                .any(is_cargos)
        };
        new.into_iter().filter(move |path| !holds_build(path))
    }

    /// The root of the file system that holds the original.
    fn top(&self) -> PathBuf {
        self.original
            .ancestors()
            .last()
            .unwrap_or(&self.original)
            .to_owned()
    }

    fn backup(&self, path: &Path) -> PathBuf {
        self.folder
            .join("built")
            .join(files::digest(path.as_os_str().as_encoded_bytes()))
    }

    fn save(&self) -> Result<()> {
        // JSON has no names that are not UTF-8; such files are copied again each time.
        let is_text = |entry: &Copied| !matches!(&entry.origin, Origin::Link(it) | Origin::Moved(it, _) if it.to_str().is_none());
        let entries = self
            .entries
            .iter()
            .filter(|(path, entry)| path.to_str().is_some() && is_text(entry));
        files::store(
            &self.folder.join("copied.json"),
            &BTreeMap::from_iter(entries),
        )
    }

    /// What the copy has at and below this path of the original.
    fn present(&self, path: &Path) -> BTreeSet<PathBuf> {
        let (top, found) = (
            self.top(),
            WalkDir::new(below(&self.base, path))
                .follow_root_links(false)
                .into_iter()
                .flatten(),
        );
        let inner = found.filter(|entry| entry.path() != self.base);
        inner
            .filter_map(|entry| Some(top.join(entry.path().strip_prefix(&self.base).ok()?)))
            .collect()
    }

    /// Likewise, what is not as we left it. Parents come first.
    fn damaged(&self, path: &Path) -> Vec<PathBuf> {
        let is_whole = |copy: &Path, entry: &Copied| match entry.origin.is_folder() {
            true => copy.symlink_metadata().is_ok_and(|found| found.is_dir()),
            false => entry.stamp.is_some() && Stamp::of(copy) == entry.stamp,
        };
        let entries = self
            .entries
            .range(path.to_owned()..)
            .take_while(|(inner, _)| inner.starts_with(path));
        let mut damaged: Vec<PathBuf> = Vec::new();
        let mut lost_folder: Option<&PathBuf> = None;
        for (inner, entry) in entries {
            // Where a link has taken a folder's place, the files in it only seem to be there.
            if lost_folder.is_some_and(|folder| inner.starts_with(folder)) {
                damaged.push(inner.clone());
            } else if !is_whole(&below(&self.base, inner), entry) {
                lost_folder = Some(inner);
                damaged.push(inner.clone());
            }
        }
        damaged
    }

    /// A copy gets the time of now, so that cargo sees even a change to an older version.
    fn make(&self, path: &Path, origin: &Origin) -> Result<Option<Stamp>> {
        let to = below(&self.base, path);
        files::remove(&to)?;
        // An editor's temporary file may be gone by now, and another user's may be closed to us.
        let copy = |from: &Path| {
            if std::fs::File::open(from).is_ok() {
                files::copy(from, &to)
            } else {
                Ok(())
            }
        };
        match origin {
            Origin::Folder | Origin::Built { is_folder: true } => files::make_dir(&to),
            Origin::Built { .. } => copy(&self.backup(path)),
            Origin::Link(target) => files::link(target, &to),
            Origin::Text(_) => files::write(&to, self.texts.get(path).map_or("", String::as_str)),
            Origin::File(_) => copy(path),
            Origin::Moved(from, _) => copy(from),
        }?;
        Ok(Stamp::of(&to))
    }
}

/// The place below `base` that stands for an absolute path.
fn below(base: &Path, path: &Path) -> PathBuf {
    let names = path
        .components()
        .filter(|part| matches!(part, Component::Normal(_)));
    base.components().chain(names).collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
