//! Sums up what a build depends on, so that a history is trusted only while that is unchanged.

use crate::os::files::{self, Stamp};
use crate::project::{CACHE_TAG, Project, manifests};
use crate::source::{Sources, interface, syntax};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// The file in the copy's folder that spares unchanged sources from being parsed in each run.
const INTERFACES_FILE: &str = "interfaces.json";
/// The variables through which the compiler gets flags.
const FLAG_VARIABLES: [&str; 3] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_RUSTFLAGS",
];
/// A data file of more bytes than this is known by its size and time, and is not read.
const LARGEST_READ_FILE: u64 = 64 * 1024;

/// The inputs of one run's builds.
pub struct Inputs {
    pub digests: Digests,
    /// A digest of the files other than Rust that a macro or a build script may read.
    data: String,
    /// By path from the workspace root, the stamp of the user's own version of each mutated file.
    source_stamps: BTreeMap<String, Option<Stamp>>,
}

/// What a history is compared by.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Digests {
    /// All that can decide whether a mutant compiles, apart from its own function.
    pub interface: String,
    /// That, and all other code, the choice of mutants, and the choice of tests.
    pub everything: String,
}

/// Descriptions of the workspace's files, of which the digests are made.
#[derive(Default)]
struct Descriptions {
    interface: String,
    code: String,
    data: String,
    /// By the digest of a text, the digest of its interface.
    interfaces: BTreeMap<String, String>,
}

impl Inputs {
    /// Reads the project. `folder` is that of the copy.
    pub fn of(project: &Project, sources: &Sources, folder: &Path) -> Result<Inputs> {
        let cache = folder.join(INTERFACES_FILE);
        let known_interfaces = files::recall(&cache).unwrap_or_default();
        let found = Descriptions::of(project, &known_interfaces);
        files::store(&cache, &found.interfaces)?;

        let flags = FLAG_VARIABLES.map(std::env::var_os);
        let targets = project.options.cargo.targets();
        let outside = describe_outside_dependencies(project);
        let interface = files::digest(format!(
            "{}{}{outside}{flags:?}{targets:?}",
            found.interface, found.data
        ));
        let choice = describe_choice(project, sources);
        let everything = files::digest(format!("{interface}{}{choice}", found.code));

        let paths = sources.files.keys();
        let stamps = paths.map(|path| (path.clone(), Stamp::of(&project.root.join(path))));
        Ok(Inputs {
            digests: Digests {
                interface,
                everything,
            },
            data: files::digest(found.data),
            source_stamps: stamps.collect(),
        })
    }

    /// A text that changes whenever a mutated file must be compiled again although it reads the
    /// same. A macro may read a folder of which cargo knows nothing, and users then `touch` the
    /// source. Any plain edit would have the same effect.
    pub fn stamp_of(&self, path: &str) -> String {
        format!("{}{:?}", self.data, self.source_stamps.get(path))
    }
}

impl Descriptions {
    fn of(project: &Project, known_interfaces: &BTreeMap<String, String>) -> Descriptions {
        let mut found = Descriptions::default();
        for entry in project
            .entries()
            .filter(|entry| !entry.file_type().is_dir())
        {
            let path = entry.path();
            if has_extension(path, "rs") {
                found.add_code(project, path, known_interfaces);
            } else if path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock") {
                found.interface += &describe_content(path);
            } else if may_be_read_by_build(project, path) {
                found.data += &describe_data(&entry);
            }
        }
        found
    }

    fn add_code(&mut self, project: &Project, path: &Path, known: &BTreeMap<String, String>) {
        let code = syntax::read(path).unwrap_or_default();
        let digest = files::digest(&code);
        self.code += &format!("{path:?}{digest}");
        // Nothing imports an integration test, though one may call the library at compile time.
        if is_integration_test(project, path) && !interface::may_reach_far(&code) {
            return;
        }
        let interface = match known.get(&digest) {
            Some(interface) => interface.clone(),
            None => interface::digest(&code),
        };
        self.interface += &format!("{path:?}{interface}");
        self.interfaces.insert(digest, interface);
    }
}

fn is_integration_test(project: &Project, path: &Path) -> bool {
    let packages = project.metadata.packages.iter();
    let mut targets = packages.flat_map(|package| &package.targets);
    targets.any(|target| target.is_test() && target.src_path == path)
}

/// Whether the project names the file or a folder around it. That leaves out logs and notes,
/// which change often. The files that editors and git keep for themselves never count.
fn may_be_read_by_build(project: &Project, path: &Path) -> bool {
    let Some(relative) = project.relative(path) else {
        return false;
    };
    let file_name = relative.rsplit('/').next().unwrap_or_default();
    let is_editors = file_name.starts_with(['.', '#']) || file_name.ends_with('~');
    let is_gits = relative.split('/').any(|name| name == ".git");
    let is_named = |name: &str| project.names().has(name);
    is_named(file_name) || (!is_editors && !is_gits && relative.split('/').any(is_named))
}

fn describe_content(path: &Path) -> String {
    let content = std::fs::read(path).unwrap_or_default();
    format!("{path:?}{}", files::digest(content))
}

fn describe_data(entry: &DirEntry) -> String {
    let is_small = entry
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= LARGEST_READ_FILE);
    if is_small {
        describe_content(entry.path())
    } else {
        describe_stamp(entry.path())
    }
}

fn describe_stamp(path: &Path) -> String {
    format!("{path:?}{:?}", Stamp::of(path))
}

/// The code of the path dependencies outside the workspace, of which the lock file says nothing.
fn describe_outside_dependencies(project: &Project) -> String {
    let is_passed_over = |entry: &DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().to_string_lossy().starts_with('.');
        let path = entry.path();
        is_hidden || path.starts_with(&project.root) || path.join(CACHE_TAG).exists()
    };
    let mut description = String::new();
    for folder in manifests::path_dependencies(project) {
        let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_passed_over(entry)).flatten() {
            if has_extension(entry.path(), "rs") || has_extension(entry.path(), "toml") {
                description += &describe_stamp(entry.path());
            }
        }
    }
    description
}

/// Which mutants are built, and which tests run.
fn describe_choice(project: &Project, sources: &Sources) -> String {
    let mut description = format!("{:?}", project.settings.operators);
    description += &format!("{:?}", project.test_options().for_test());
    for (path, source) in &sources.files {
        description += &format!("{path}{:?}", source.lines);
    }
    description
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension == wanted)
}
