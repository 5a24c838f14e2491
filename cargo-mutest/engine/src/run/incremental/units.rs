//! Works out which Rust files each suite was compiled from, and which others it may run.

use super::inputs::LOCK_FILE;
use crate::build::{Build, files_read};
use crate::os::files;
use crate::project::Project;
use crate::project::lock_file::LockFile;
use crate::testing::suite::{Kind, Suite};
use crate::workspace::Workspace;
use std::collections::{BTreeSet, HashSet};

/// The runs of the compiler on the workspace's files.
pub struct Units {
    units: Vec<Unit>,
    /// It also shows where a dependency from a registry leads back to a member.
    lock: LockFile,
    /// A digest of the lock file with which the copy was built. The user need not have one.
    pub lock_digest: String,
}

/// A library, a program or a test binary. Its paths are from the workspace root.
struct Unit {
    package: String,
    root_file: String,
    is_test: bool,
    /// What it was compiled from. This is empty if the compiler has left no list.
    files: BTreeSet<String>,
}

/// Which programs a test can run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    /// It passes in the sandbox, so it starts no process.
    OwnBinary,
    AnyProgram,
}

impl Units {
    pub fn of(project: &Project, workspace: &Workspace, build: &Build) -> Units {
        let mut units = Vec::new();
        for artifact in &build.artifacts {
            let root_file = workspace.original_path(artifact.target.src_path.as_std_path());
            let Some(root_file) = project.relative(&files::normalised(&root_file)) else {
                continue;
            };
            let manifest = workspace.original_path(artifact.manifest_path.as_std_path());
            let mut members = project.metadata.packages.iter();
            let member = members.find(|package| package.manifest_path == manifest);
            let sources = files_read::sources_of(artifact, workspace);
            units.push(Unit {
                package: member.map(|it| it.name.to_string()).unwrap_or_default(),
                root_file,
                is_test: artifact.profile.test,
                files: sources
                    .iter()
                    .filter_map(|it| project.relative(it))
                    .collect(),
            });
        }
        let lock = files::read(&workspace.root.join(LOCK_FILE)).unwrap_or_default();
        Units {
            units,
            lock: toml::from_str(&lock).unwrap_or_default(),
            lock_digest: files::digest(lock.replace("\r\n", "\n")),
        }
    }

    /// Whether any unit is known to have been compiled from this file.
    pub fn compiles(&self, path: &str) -> bool {
        self.units.iter().any(|unit| unit.files.contains(path))
    }

    /// Whether the file is compiled without `cfg(test)` too.
    pub fn compiles_outside_tests(&self, path: &str) -> bool {
        let mut units = self.units.iter().filter(|unit| !unit.is_test);
        units.any(|unit| self.files_of(unit).contains(&path))
    }

    /// The files of the suite's own binary, in which its tests are written.
    pub fn own_files(&self, suite: &Suite) -> BTreeSet<&str> {
        if is_of_doctests(suite) {
            return BTreeSet::new();
        }
        let own = self.units_at(&suite.file);
        let files = BTreeSet::from_iter(own.flat_map(|unit| self.files_of(unit)));
        if files.is_empty() {
            return self.all_files().collect();
        }
        files
    }

    /// The files whose code a test of this suite can run.
    pub fn files_within(&self, reach: Reach, suite: &Suite) -> BTreeSet<&str> {
        let own = self.units_at(&suite.file);
        let linked = self.dependencies_of(own.map(|unit| unit.package.as_str()).collect());
        let mut files = self.own_files(suite);
        for unit in self.units.iter().filter(|unit| !unit.is_test) {
            let is_linked = match &linked {
                Some(names) => unit.package.is_empty() || names.contains(unit.package.as_str()),
                None => true,
            };
            if is_linked || reach == Reach::AnyProgram {
                files.extend(self.files_of(unit));
            }
        }
        files
    }

    fn units_at(&self, root_file: &str) -> impl Iterator<Item = &Unit> {
        let units = self.units.iter();
        units.filter(move |unit| unit.root_file == root_file)
    }

    /// Cargo may give a program no list of its files. That of its unit tests then serves.
    fn files_of(&self, unit: &Unit) -> Vec<&str> {
        let same_root = self.units_at(&unit.root_file);
        let files = Vec::from_iter(same_root.flat_map(|it| &it.files).map(String::as_str));
        if files.is_empty() {
            return self.all_files().collect();
        }
        files
    }

    fn all_files(&self) -> impl Iterator<Item = &str> {
        let files = self.units.iter().flat_map(|unit| &unit.files);
        files.map(String::as_str)
    }

    /// These packages and all that they depend on, unless one is unknown.
    fn dependencies_of<'a>(&'a self, mut pending: Vec<&'a str>) -> Option<HashSet<&'a str>> {
        let mut found = HashSet::new();
        while let Some(name) = pending.pop() {
            if !found.insert(name) {
                continue;
            }
            let packages = self.lock.package.iter();
            let mut versions = packages.filter(|package| package.name == name).peekable();
            versions.peek()?;
            for dependency in versions.flat_map(|package| &package.dependencies) {
                pending.extend(dependency.split(' ').next());
            }
        }
        (!found.is_empty()).then_some(found)
    }
}

pub fn is_of_doctests(suite: &Suite) -> bool {
    matches!(suite.kind, Kind::Doctest { .. } | Kind::MergedDoctests)
}
