//! What a copy holds, by the path that each thing has in the user's file system.

use crate::os::files::{self, Stamp};
use crate::project::Project;
use crate::project::git::Repository;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Folder,
    /// The user's file, as it was when the copy was laid out.
    File(Option<Stamp>),
    /// Likewise, from another place.
    Moved(PathBuf, Option<Stamp>),
    Link(PathBuf),
    /// By its digest.
    Text(String),
    /// A build made it: a lock file, or what a build script wrote beside the sources.
    Built {
        is_folder: bool,
    },
}

#[derive(Default)]
pub struct Layout {
    pub origins: BTreeMap<PathBuf, Origin>,
    pub texts: BTreeMap<PathBuf, String>,
}

impl Layout {
    /// `copy` is where the root's copy is, and `target` where its builds go.
    pub fn of(project: &Project, copy: &Path, target: PathBuf) -> Layout {
        let (root, mut layout) = (&project.root, Layout::default());
        layout.add_surroundings(project);
        for entry in project.entries() {
            let origin = match origin(&entry) {
                Some(Origin::Link(to)) => Origin::Link(
                    to.strip_prefix(root)
                        .map_or(to.clone(), |inner| copy.join(inner)),
                ),
                Some(origin) => origin,
                None => continue,
            };
            // A submodule's or a worktree's `.git` names a folder of the user's repository.
            if entry.file_name() == ".git" && !entry.file_type().is_dir() {
                entry
                    .path()
                    .parent()
                    .and_then(Repository::around)
                    .into_iter()
                    .for_each(|it| layout.add_repository(&it));
            } else {
                layout.origins.insert(entry.into_path(), origin);
            }
        }
        // Tests may look for the crate's binaries there.
        layout
            .origins
            .insert(root.join("target"), Origin::Link(target));
        Repository::around(root)
            .into_iter()
            .for_each(|repository| layout.add_repository(&repository));
        layout
    }

    pub fn put(&mut self, path: PathBuf, text: String) {
        self.origins
            .insert(path.clone(), Origin::Text(files::digest(&text)));
        self.texts.insert(path, text);
    }

    /// Links to what lies around the root, so that `..` finds it: all of its repository, and beyond that what it names.
    fn add_surroundings(&mut self, project: &Project) {
        let top = Repository::around(&project.root)
            .map_or(project.root.clone(), |repository| repository.top);
        for folder in project.root.ancestors().skip(1) {
            for entry in folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| entry.file_name() != ".git")
            {
                if folder.starts_with(&top)
                    || project.names().has(&entry.file_name().to_string_lossy())
                {
                    self.origins
                        .insert(entry.path(), Origin::Link(entry.path()));
                }
            }
        }
        let folders = project
            .root
            .ancestors()
            .filter(|folder| folder.parent().is_some());
        self.origins
            .extend(folders.map(|folder| (folder.to_owned(), Origin::Folder)));
    }

    /// A repository of the copy's own, which reads the user's objects and writes its own.
    fn add_repository(&mut self, Repository { top, own, common }: &Repository) {
        let git = top.join(".git");
        let is_needed = |entry: &DirEntry| {
            let left_out = [
                "objects",
                "worktrees",
                "modules",
                "lfs",
                "logs",
                "commondir",
                "gitdir",
                "index.lock",
            ];
            entry.depth() != 1 || !left_out.iter().any(|name| entry.file_name() == *name)
        };
        for folder in [common, own] {
            for entry in WalkDir::new(folder)
                .into_iter()
                .filter_entry(is_needed)
                .flatten()
            {
                let place = git.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
                let file = || Origin::Moved(entry.path().to_owned(), Stamp::of(entry.path()));
                self.origins.insert(
                    place,
                    if entry.file_type().is_dir() {
                        Origin::Folder
                    } else {
                        file()
                    },
                );
            }
        }
        self.origins
            .extend(["objects", "objects/info"].map(|path| (git.join(path), Origin::Folder)));
        self.put(
            git.join("objects/info/alternates"),
            format!("{}\n", common.join("objects").display()),
        );
        let config = files::read(&common.join("config")).unwrap_or_default();
        let leads_away = |line: &&str| {
            ["worktree", "bare"]
                .iter()
                .any(|key| line.trim_start().starts_with(key))
        };
        self.put(
            git.join("config"),
            config
                .split_inclusive('\n')
                .filter(|line| !leads_away(line))
                .collect(),
        );
    }
}

/// Nothing for a socket, a pipe or a device.
pub fn origin(entry: &DirEntry) -> Option<Origin> {
    match entry.file_type() {
        kind if kind.is_dir() => Some(Origin::Folder),
        kind if kind.is_symlink() => entry.path().read_link().ok().map(Origin::Link),
        kind => kind
            .is_file()
            .then(|| Origin::File(Stamp::of(entry.path()))),
    }
}

impl Origin {
    pub fn is_folder(&self) -> bool {
        matches!(self, Origin::Folder | Origin::Built { is_folder: true })
    }
}
