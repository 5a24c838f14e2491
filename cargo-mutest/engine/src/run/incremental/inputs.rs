//! Reads all that a run's results depend on: the files, the toolchain, the settings and the
//! environment. It builds nothing, and no digest depends on where the checkout lies.

use super::mentions::Mentions;
use super::variables;
use crate::build::files_read;
use crate::os::{files, platform};
use crate::project::git::Repository;
use crate::project::toolchain::Toolchain;
use crate::project::{CACHE_TAG, Project, config, manifests, output};
use crate::source::syntax;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub const LOCK_FILE: &str = "Cargo.lock";
/// The name of the input that decides which mutants a run tries, and none of their verdicts.
pub(super) const CHOICE: &str = "the choice of mutants";
/// The name of the input that holds all the variables, and the start of the name of each one.
pub(super) const ENVIRONMENT: &str = "the environment";
pub(super) const VARIABLE: &str = "the variable ";
/// How many digits of the digest of a single variable are stored.
const DIGITS_OF_A_VARIABLE: usize = 2;
/// Accepting a survivor changes how its verdict is shown, and not the verdict.
const ACCEPTED_FILE: &str = "mutest-accepted.toml";
/// The bit of a file's mode that lets its owner run it.
const EXECUTABLE: u32 = 0o100;

/// The state of a project at one moment.
pub struct Inputs {
    pub digests: Digests,
    /// The text of each Rust file of the workspace, by its path from the root.
    pub(super) rust_files: BTreeMap<String, String>,
    pub(super) mentions: Mentions,
}

/// A digest of each input, by the path of its file or by words such as "the toolchain".
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Digests(pub(super) BTreeMap<String, String>);

/// What a build has read. The code need not name it, so only a build can tell.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildReads {
    /// Paths from the workspace root, which may start with `..`.
    files: BTreeSet<String>,
    variables: BTreeSet<String>,
}

impl Digests {
    /// The names of the inputs that are new, changed or gone since the `earlier` digests.
    pub fn changed_since<'a>(&'a self, earlier: &'a Digests) -> BTreeSet<&'a str> {
        let names = self.0.keys().chain(earlier.0.keys());
        let changed = names.filter(|name| self.0.get(*name) != earlier.0.get(*name));
        changed.map(String::as_str).collect()
    }
}

impl BuildReads {
    pub(super) fn of_last_build(project: &Project) -> BuildReads {
        let mut paths = files_read::recall(&project.home);
        // Those are read whole anyway, and may be named by an absolute path.
        for folder in outside_dependencies(project) {
            paths.retain(|path| !path.starts_with(&folder) || path.starts_with(&project.root));
        }
        BuildReads {
            files: paths.iter().map(|path| from_root(project, path)).collect(),
            variables: files_read::recall_variables(&project.home),
        }
    }
}

impl Inputs {
    pub fn read(project: &Project, build_reads: &BuildReads) -> Result<Inputs> {
        let mut inputs = Inputs {
            digests: Digests::default(),
            rust_files: BTreeMap::new(),
            mentions: Mentions::default(),
        };
        inputs.add_workspace(project);
        inputs.add_surroundings(project);
        for folder in outside_dependencies(project) {
            let name = folder.file_name().unwrap_or_default().display();
            inputs.add(
                &format!("the dependency in {name}"),
                describe_tree(project, &folder),
            );
        }
        for name in &build_reads.files {
            if !inputs.digests.0.contains_key(name) {
                let path = files::normalised(&project.root.join(name));
                inputs.add(name, describe_tree(project, &path));
            }
        }
        inputs.add_tools(project)?;
        inputs.add_environment(project, build_reads);
        Ok(inputs)
    }

    /// Adds to the input of this name.
    fn add(&mut self, name: &str, description: impl AsRef<[u8]>) {
        *self.digests.0.entry(name.to_owned()).or_default() += &files::digest(description);
    }

    fn add_workspace(&mut self, project: &Project) {
        let mut other_files = Vec::new();
        for entry in project.entries() {
            let path = entry.path();
            if entry.file_type().is_dir() || entry.file_name() == ".git" {
                continue;
            }
            let name = from_root(project, path);
            if name.ends_with(".rs")
                && path.is_file()
                && let Ok(text) = syntax::read(path)
            {
                self.mentions.add_file(&text);
                self.add(&name, &text);
                self.rust_files.insert(name, text);
            } else if name != ACCEPTED_FILE && !output::is_ours(path) {
                other_files.push(entry.into_path());
            }
        }
        for path in other_files {
            if !self.mentions.is_unread_note(&inner_path(project, &path)) {
                self.add(&from_root(project, &path), describe_tree(project, &path));
            }
        }
    }

    /// Adds what lies in the folders above the workspace, if the code may lead there.
    fn add_surroundings(&mut self, project: &Project) {
        let repository = Repository::around(&project.root);
        for folder in project.root.ancestors().skip(1) {
            let is_in_repository = repository
                .as_ref()
                .is_some_and(|repository| folder.starts_with(&repository.top));
            let is_parent = project.root.parent() == Some(folder);
            for entry in files::entries(folder) {
                let path = entry.path();
                let name = entry.file_name().to_string_lossy().into_owned();
                let may_be_read = (is_in_repository && self.mentions.has(&name))
                    || (is_parent && self.mentions.has_above(&name))
                    || (name == ".env" && path.is_file());
                if may_be_read && name != ".git" && !project.root.starts_with(&path) {
                    self.add(&from_root(project, &path), describe_tree(project, &path));
                }
            }
        }
    }

    /// A variable may hold a password, which its own digest would let anyone guess. So that digest
    /// is cut short, and only serves to tell the user which variable has changed.
    fn add_environment(&mut self, project: &Project, build_reads: &BuildReads) {
        let mut environment = String::new();
        for (name, value) in variables::counted(&self.mentions, &build_reads.variables) {
            let value = without_root(project, &value.to_string_lossy());
            environment += &format!("{name}={value:?}");
            let mut digest = files::digest(value);
            digest.truncate(DIGITS_OF_A_VARIABLE);
            self.digests.0.insert(format!("{VARIABLE}{name}"), digest);
        }
        self.add(ENVIRONMENT, environment);
    }

    fn add_tools(&mut self, project: &Project) -> Result<()> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        files::own(scratch.path());
        let config = config::Files::read(&std::env::current_dir()?)?;
        let target = project.options.cargo.target.as_deref();
        let toolchain = Toolchain::find(&config.merged(scratch.path())?, target)?;
        self.add("the toolchain", toolchain.version + &toolchain.triple);
        let configuration = without_root(project, &config.describe_builds());
        self.add("cargo's configuration", configuration);

        // Builds from different commits may have one version, but hardly one size.
        let binary = std::env::current_exe().and_then(|path| path.metadata());
        let size = binary.map(|metadata| metadata.len()).ok();
        self.add("mutest", format!("{}{size:?}", env!("CARGO_PKG_VERSION")));
        self.add("the settings", describe_settings(project)?);
        let choice = &project.options.choice;
        self.add(
            CHOICE,
            format!("{choice:?}{:?}", project.settings.operators),
        );
        Ok(())
    }
}

/// The settings and flags that can change a verdict.
fn describe_settings(project: &Project) -> Result<String> {
    let mut settings = project.settings.clone();
    settings.jobs = None;
    settings.min_score = None;
    settings.deny_untried = None;
    settings.incremental = None;
    settings.optimise = None;
    // These only choose mutants. A body that thereby loses its switches changes its file's frame.
    settings.operators.clear();
    settings.files.clear();
    settings.exclude.clear();
    settings.exclude_functions.clear();
    let packages = Vec::from_iter(project.selected.iter().map(|package| &package.name));
    Ok(serde_json::to_string(&(
        settings,
        project.test_options(),
        packages,
    ))?)
}

fn outside_dependencies(project: &Project) -> Vec<PathBuf> {
    let folders = manifests::path_dependencies(project).into_iter();
    let outside = folders.filter(|folder| !folder.starts_with(&project.root));
    outside.collect()
}

/// The content of a file, or of all the files in a folder. Links are followed.
fn describe_tree(project: &Project, top: &Path) -> String {
    let is_passed_over = |entry: &DirEntry| {
        let path = entry.path();
        let is_of_tool = entry.file_name() == ".git" || entry.file_name() == "node_modules";
        let is_output = path.join(CACHE_TAG).exists()
            || path == project.root.join("target")
            || path == project.metadata.target_directory;
        entry.depth() > 0 && (is_of_tool || is_output || path == project.root)
    };
    let mut description = String::new();
    let walk = WalkDir::new(top).follow_links(true).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(|it| !is_passed_over(it));
    for entry in entries.flatten() {
        if !entry.file_type().is_file() {
            continue;
        }
        let name = entry.path().strip_prefix(top).unwrap_or(entry.path());
        let mode = entry.metadata().map_or(0, |it| platform::mode(&it));
        let content = files::digest_of_file(entry.path()).ok();
        description += &format!("{name:?}{}{content:?}", mode & EXECUTABLE);
    }
    description
}

/// The path from the workspace root to any other, with `/` between its parts.
fn from_root(project: &Project, path: &Path) -> String {
    for (steps_up, ancestor) in project.root.ancestors().enumerate() {
        if let Ok(below) = path.strip_prefix(ancestor) {
            let below = below.to_string_lossy();
            return "../".repeat(steps_up) + &below.replace(std::path::MAIN_SEPARATOR, "/");
        }
    }
    path.to_string_lossy().into_owned()
}

/// The path to a file from the folder of the innermost package around it, or else from the root.
fn inner_path(project: &Project, path: &Path) -> String {
    let packages = project.metadata.packages.iter();
    let from_packages = packages.filter_map(|package| {
        let folder = package.manifest_path.parent()?;
        crate::project::relative_to(folder.as_std_path(), path)
    });
    let innermost = from_packages.min_by_key(String::len);
    innermost.unwrap_or_else(|| from_root(project, path))
}

fn without_root(project: &Project, text: &str) -> String {
    text.replace(project.root.to_string_lossy().as_ref(), "")
}
