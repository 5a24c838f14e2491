//! Decides which files can change a verdict.
//!
//! Those are the files that the build read, those that git tracks, and those that are likely to
//! join them. A file that git ignores counts only if the build read it.

use ignore::WalkBuilder;
use mutest_engine::build::files_read;
use mutest_engine::project::{CACHE_TAG, Project, git};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Vim creates a file of this name to learn whether it may write to a folder.
const VIM_PROBE_FILE: &str = "4913";

/// The places of a workspace that `watch` needs to know.
pub struct Places {
    pub root: PathBuf,
    /// Our folder for the workspace, in which a build lists what it read.
    pub home: PathBuf,
    /// The folder of the reports. Each run writes there, so that must not start another.
    pub reports: PathBuf,
    /// The folders of build output, which would use up the system's watches.
    pub unwatched: Vec<PathBuf>,
}

impl Places {
    pub fn of(project: &Project) -> Places {
        Places {
            root: project.root.clone(),
            home: project.home.clone(),
            reports: project.output.clone(),
            unwatched: vec![
                project.metadata.target_directory.clone().into(),
                project.build_directory().into(),
                project.root.join("target"),
            ],
        }
    }

    /// Walks a folder, without what is hidden, is build output or is ignored by git. A
    /// `.gitignore` counts also where there is no repository.
    pub fn walk(&self, folder: &Path) -> impl Iterator<Item = ignore::DirEntry> + use<> {
        let is_in_repository = git::Repository::around(folder).is_some();
        let unwatched = self.unwatched.clone();
        let is_walked = move |entry: &ignore::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_hidden = name.starts_with('.') && name != ".cargo";
            let is_output = unwatched.iter().any(|folder| folder == entry.path());
            !is_hidden && !is_output && !entry.path().join(CACHE_TAG).exists()
        };
        WalkBuilder::new(folder)
            .hidden(false)
            .ignore(false)
            .parents(is_in_repository)
            .require_git(is_in_repository)
            .filter_entry(is_walked)
            .build()
            .flatten()
    }
}

/// What the build and git say at one moment. All paths are absolute.
#[derive(Default)]
pub struct Watched {
    root: PathBuf,
    reports: PathBuf,
    /// What the build read and what git tracks. These count whether git ignores them or not.
    pub listed: BTreeSet<PathBuf>,
    /// The folders that build scripts have named.
    pub input_folders: Vec<PathBuf>,
    /// The patterns of the listed files below the root, such as `migrations/*.sql`.
    patterns: BTreeSet<PathBuf>,
}

impl Watched {
    pub fn now(places: &Places) -> Watched {
        let mut listed = files_read::recall(&places.home);
        let input_folders = listed
            .iter()
            .filter(|path| path.is_dir())
            .cloned()
            .collect();
        listed.insert(places.root.join("Cargo.toml"));
        listed.extend(tracked(places));
        let below_root = listed
            .iter()
            .filter(|path| path.parent() != Some(&places.root));
        Watched {
            root: places.root.clone(),
            reports: places.reports.clone(),
            patterns: below_root.filter_map(|path| pattern(path)).collect(),
            input_folders,
            listed,
        }
    }

    /// Whether a file counts, provided that it is listed or that git does not ignore it.
    pub fn has(&self, path: &Path) -> bool {
        if self.listed.contains(path) {
            return true;
        }
        let may_be_report =
            path.parent() == Some(&self.reports) && !has_extension(path, &["rs", "toml"]);
        if may_be_report || is_temporary(path) {
            return false;
        }
        self.input_folders
            .iter()
            .any(|folder| path.starts_with(folder))
            || pattern(path).is_some_and(|pattern| self.patterns.contains(&pattern))
            || path
                .strip_prefix(&self.root)
                .is_ok_and(is_code_or_beside_it)
    }

    /// Whether the file may count only because of what has been listed since the `earlier` moment.
    pub fn has_added(&self, path: &Path, earlier: &Watched) -> bool {
        let is_newly_listed = self.listed.contains(path) && !earlier.listed.contains(path);
        let mut folders = self.input_folders.iter();
        let is_in_new_folder =
            folders.any(|folder| path.starts_with(folder) && !earlier.listed.contains(folder));
        is_newly_listed || is_in_new_folder || !earlier.has(path)
    }
}

/// The files that git tracks. Without git or outside a repository there are none.
fn tracked(places: &Places) -> Vec<PathBuf> {
    let arguments = ["ls-files", "-z", "--recurse-submodules"];
    let names = git::run(&places.root, arguments).unwrap_or_default();
    let is_output = |path: &PathBuf| {
        let mut unwatched = places.unwatched.iter();
        path.parent() == Some(&places.reports) || unwatched.any(|folder| path.starts_with(folder))
    };
    let paths = names
        .split_terminator('\0')
        .map(|name| places.root.join(name));
    paths.filter(|path| !is_output(path)).collect()
}

/// The pattern of the files in the same folder that have the same extension.
fn pattern(path: &Path) -> Option<PathBuf> {
    Some(path.with_file_name("*").with_extension(path.extension()?))
}

/// Whether the file is an editor's own, or a log.
fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(['~', '#']) || has_extension(path, &["tmp", "log"]) || name == VIM_PROBE_FILE
}

/// Whether a path from the root is that of code, of a manifest, or of data beside code and tests.
fn is_code_or_beside_it(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(Path::new(""));
    let is_beside_code = folder.iter().any(|part| part == "src" || part == "tests");
    is_beside_code || has_extension(path, &["rs", "toml"])
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|wanted| extension == *wanted)
}
