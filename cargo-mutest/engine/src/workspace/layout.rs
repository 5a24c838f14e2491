//! Decides what a copy of the workspace holds. Nothing is written here.

use super::repository::{self, CredentialFiles};
use crate::os::files::{self, Stamp};
use crate::project::Project;
use crate::project::git::Repository;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Where one entry of the copy comes from. An entry is made anew whenever its origin changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Folder,
    /// The user's file of the same path, which had this stamp when the copy was laid out.
    File(Option<Stamp>),
    /// A file of the user's that has another path than its copy.
    Moved {
        from: PathBuf,
        stamp: Option<Stamp>,
    },
    /// A symbolic link with this target.
    Link(PathBuf),
    /// A text that mutest supplies, which has this digest.
    Text(String),
    /// Something that a build made, such as a lock file or what a build script wrote beside the
    /// sources.
    Built {
        is_folder: bool,
    },
}

/// The entries of a copy, each by the path that it stands for in the user's file system.
#[derive(Default)]
pub struct Layout {
    pub origins: BTreeMap<PathBuf, Origin>,
    /// The content of each [`Origin::Text`].
    pub texts: BTreeMap<PathBuf, String>,
}

impl Origin {
    /// The origin of the copy of one of the user's entries. A socket, a pipe or a device has none.
    pub fn of(entry: &DirEntry) -> Option<Origin> {
        let kind = entry.file_type();
        if kind.is_dir() {
            Some(Origin::Folder)
        } else if kind.is_symlink() {
            entry.path().read_link().ok().map(Origin::Link)
        } else if kind.is_file() {
            Some(Origin::File(Stamp::of(entry.path())))
        } else {
            None
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Origin::Folder | Origin::Built { is_folder: true })
    }

    /// The path that this origin refers to, if it holds one.
    pub fn inner_path(&self) -> Option<&Path> {
        match self {
            Origin::Link(path) | Origin::Moved { from: path, .. } => Some(path),
            _ => None,
        }
    }
}

impl Layout {
    /// Lays out a copy whose workspace root is `copied_root`, and whose builds go to `target`.
    pub fn of(project: &Project, copied_root: &Path, target: PathBuf) -> Layout {
        let repository = Repository::around(&project.root);
        let mut layout = Layout::default();
        layout.add_surroundings(project, repository.as_ref());
        let credential_files = CredentialFiles::of(&project.root);
        for entry in project.entries() {
            let path = entry.path();
            if credential_files.contains(path) {
                layout.add(path.to_owned(), Origin::Link(path.to_owned()));
            } else {
                layout.add_entry(&entry, &project.root, copied_root);
            }
        }
        // Tests may look for the crate's binaries in `target`.
        layout.add(project.root.join("target"), Origin::Link(target));
        if let Some(repository) = &repository {
            layout.add_repository(repository);
        }
        layout
    }

    /// Gives a file of the copy this text, whatever the user's file holds.
    pub fn put(&mut self, path: PathBuf, text: String) {
        if let Some(folder) = path.parent() {
            self.origins
                .entry(folder.to_owned())
                .or_insert(Origin::Folder);
        }
        self.add(path.clone(), Origin::Text(files::digest(&text)));
        self.texts.insert(path, text);
    }

    fn add(&mut self, path: PathBuf, origin: Origin) {
        self.origins.insert(path, origin);
    }

    /// Adds one entry of the user's workspace.
    fn add_entry(&mut self, entry: &DirEntry, root: &Path, copied_root: &Path) {
        let Some(mut origin) = Origin::of(entry) else {
            return;
        };
        // In a submodule or a worktree, `.git` is a file that names a folder of the user's
        // repository. A plain copy of that file would let tests change the user's repository.
        if entry.file_name() == ".git" {
            if let Some(repository) = entry.path().parent().and_then(Repository::around) {
                self.add_repository(&repository);
            }
            return;
        }
        // An absolute link into the workspace must lead into the copy.
        if let Origin::Link(target) = &origin
            && let Ok(relative) = target.strip_prefix(root)
        {
            origin = Origin::Link(copied_root.join(relative));
        }
        self.add(entry.path().to_owned(), origin);
    }

    /// Adds the folders above the workspace root, with links to what lies in them, so that a path
    /// with `..` still works. Everything in the repository is linked. Outside the repository, only
    /// the names that the project mentions are.
    fn add_surroundings(&mut self, project: &Project, repository: Option<&Repository>) {
        for folder in project.root.ancestors().skip(1) {
            let is_in_repository =
                repository.is_some_and(|repository| folder.starts_with(&repository.top));
            for entry in files::entries(folder) {
                let name = entry.file_name();
                if name == ".git" {
                    continue;
                }
                if is_in_repository || project.names().has(&name.to_string_lossy()) {
                    self.add(entry.path(), Origin::Link(entry.path()));
                }
            }
        }
        for folder in project.root.ancestors() {
            let is_file_system_root = folder.parent().is_none();
            if !is_file_system_root {
                self.add(folder.to_owned(), Origin::Folder);
            }
        }
    }

    /// Gives the copy a repository of its own, which reads the user's objects and writes its own.
    fn add_repository(&mut self, repository: &Repository) {
        let git = repository.top.join(".git");
        // A worktree's own files, such as `HEAD`, come second and replace the shared ones.
        self.add_git_files(&repository.common, &git);
        self.add_git_files(&repository.own, &git);

        self.add(git.join("objects"), Origin::Folder);
        self.add(git.join("objects/info"), Origin::Folder);
        let users_objects = repository.common.join("objects");
        let alternates = format!("{}\n", users_objects.display());
        self.put(git.join("objects/info/alternates"), alternates);

        // Build scripts that install a hook expect its folder.
        self.add(git.join("hooks"), Origin::Folder);
        self.put(git.join("config"), repository::configuration(repository));
    }

    /// Adds the content of one of the user's git folders as the content of `git`.
    fn add_git_files(&mut self, users_folder: &Path, git: &Path) {
        let walk = WalkDir::new(users_folder).into_iter();
        for entry in walk.filter_entry(is_copied_git_entry).flatten() {
            let from = entry.path();
            let origin = if entry.file_type().is_dir() {
                Origin::Folder
            } else {
                Origin::Moved {
                    from: from.to_owned(),
                    stamp: Stamp::of(from),
                }
            };
            let relative = from.strip_prefix(users_folder).unwrap_or(from);
            self.add(git.join(relative), origin);
        }
    }
}

fn is_copied_git_entry(entry: &DirEntry) -> bool {
    entry.depth() != 1 || repository::is_copied(&entry.file_name().to_string_lossy())
}
