//! The user's workspace: its packages, its settings, and the folders that mutest keeps for it.

pub mod config;
mod contents;
pub mod git;
pub mod globs;
pub mod lock_file;
pub mod manifests;
mod names;
pub mod options;
pub mod output;
mod packages;
pub mod profiles;
pub mod settings;
mod sibling_binaries;
pub mod toolchain;

use crate::model::exit::Stop;
use crate::model::mutant::Mutant;
use crate::os::files;
use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use mutest_protocol::operators::{ATTRIBUTE, CONSTANT};
use names::Names;
use options::{CargoOptions, Options};
use settings::Settings;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The package on which a user depends to write `#[mutate]`.
pub const RUNTIME: &str = "mutest-runtime";

/// The file that marks a folder as a cache, as cargo marks its target directory.
pub const CACHE_TAG: &str = "CACHEDIR.TAG";
/// The content that the Cache Directory Tagging Specification prescribes for that file.
const CACHE_TAG_SIGNATURE: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

/// How many digits of the digest of a workspace's path name our folder for that workspace.
const HOME_NAME_LENGTH: usize = 8;

/// A workspace, with the flags and settings of one run.
pub struct Project {
    /// What `cargo metadata` says of the workspace's members. Dependencies are not resolved.
    pub metadata: Metadata,
    /// The root folder of the workspace.
    pub root: PathBuf,
    /// The manifest that cargo would start from, relative to the root.
    pub manifest: PathBuf,
    /// The packages whose tests run.
    pub selected: Vec<Package>,
    pub settings: Settings,
    /// The flags, with those of cargo's that were not given filled in from the settings.
    pub options: Options,
    /// Our folder for this workspace. It holds the copies, the builds and what earlier runs stored.
    pub home: PathBuf,
    /// The folder of the reports.
    pub output: PathBuf,
    names: OnceLock<Names>,
}

impl Project {
    /// Reads the workspace around the current directory, or the one that `--manifest-path` names.
    pub fn load(options: &Options) -> Result<Project> {
        let manifest = find_manifest(options.cargo.manifest_path.as_deref())?;
        // Without dependencies, cargo neither resolves nor writes the lock file.
        let metadata = MetadataCommand::new()
            .manifest_path(&manifest)
            .no_deps()
            .exec()
            .map_err(|error| Stop::Baseline(format!("cargo cannot read the project: {error}")))?;
        Project::new(&manifest, metadata, options)
    }

    /// The same workspace under other flags, without asking cargo again.
    pub fn with(&self, options: &Options) -> Result<Project> {
        let manifest = self.root.join(&self.manifest);
        Project::new(&manifest, self.metadata.clone(), options)
    }

    fn new(manifest: &Path, metadata: Metadata, options: &Options) -> Result<Project> {
        let root = metadata.workspace_root.clone().into_std_path_buf();
        let selected = packages::select(&metadata, &options.cargo)?;
        let settings = settings::load(&metadata, &selected, options)?;
        let mut options = options.clone();
        settings.complete(&mut options.cargo);

        let our_folder = metadata.target_directory.as_std_path().join("mutest");
        // Several workspaces may share a target directory, so each has a folder of its own.
        let root_digest = files::digest(root.as_os_str().as_encoded_bytes());
        let home = our_folder.join(&root_digest[..HOME_NAME_LENGTH]);
        let output = match &options.running.output {
            Some(folder) => folder.clone(),
            None => our_folder.join("report"),
        };
        let output = std::path::absolute(output).context("--output needs the name of a folder")?;
        files::own(&home);
        files::own(&output);

        Ok(Project {
            manifest: manifest.strip_prefix(&root).unwrap_or(manifest).to_owned(),
            selected: selected.into_iter().cloned().collect(),
            metadata,
            root,
            settings,
            options,
            home,
            output,
            names: OnceLock::new(),
        })
    }

    /// Waits until no other run is using this project. The lock is held until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        files::write(&self.home.join(CACHE_TAG), CACHE_TAG_SIGNATURE)?;
        files::write(&self.home.join(".gitignore"), "*\n")?;
        files::lock(
            &self.home.join("lock"),
            "for another run of mutest in this project",
        )
    }

    /// Whether the tests of a package run.
    pub fn is_selected(&self, package: &Package) -> bool {
        self.selected
            .iter()
            .any(|selected| selected.id == package.id)
    }

    /// Whether a path from the workspace root lies in the folder of a package.
    pub fn is_in_package(&self, path: &str, package: &Package) -> bool {
        let package_folder = package.manifest_path.with_file_name("");
        self.root.join(path).starts_with(package_folder)
    }

    /// Cargo's options, with a `--skip` for each test that the setting `skip-tests` names.
    pub fn test_options(&self) -> CargoOptions {
        let skipped = self.settings.skip_tests.iter().map(String::as_str);
        self.options.cargo.skipping(skipped)
    }

    /// Whether cargo would look for doctests in any selected package.
    pub fn has_doctests(&self) -> bool {
        self.selected
            .iter()
            .flat_map(|package| &package.targets)
            .any(|target| target.doctest)
    }

    /// Whether the run tries this mutant by a rebuild, if no switch can turn it on.
    pub fn wants_rebuild_of(&self, mutant: &Mutant) -> bool {
        let choice = &self.options.choice;
        let wants_constants = self.settings.operators.iter().any(|name| name == CONSTANT);
        let is_constant = mutant.constant.is_some() && wants_constants;
        // A diff has few of these, so they are worth a rebuild each.
        let is_default = choice.has_diff() && (is_constant || mutant.operator == ATTRIBUTE);
        choice.constants || mutant.is_revert() || is_default
    }

    /// How many mutants to try at once.
    pub fn jobs(&self) -> usize {
        self.settings.jobs()
    }

    /// The path from the workspace root to a file, as [`relative_to`] gives it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        relative_to(&self.root, path)
    }

    /// The path from the top of the git repository to the workspace root, each part followed by
    /// `/`. GitHub needs paths from the top of the repository.
    pub fn prefix_in_repository(&self) -> String {
        let Some(repository) = git::Repository::around(&self.root) else {
            return String::new();
        };
        let Ok(below) = self.root.strip_prefix(&repository.top) else {
            return String::new();
        };
        below
            .iter()
            .map(|part| format!("{}/", part.to_string_lossy()))
            .collect()
    }

    /// The folder in which the user's own builds keep their compiled dependencies.
    pub fn build_directory(&self) -> &Path {
        self.metadata
            .build_directory
            .as_ref()
            .unwrap_or(&self.metadata.target_directory)
            .as_std_path()
    }

    /// The file names that the project's code mentions. They are gathered on first use.
    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(self))
    }
}

/// The path from `root` to a file, with `/` between its parts. There is none for a file outside
/// `root`, or for one whose name is not UTF-8.
pub fn relative_to(root: &Path, path: &Path) -> Option<String> {
    let relative = path.strip_prefix(root).ok()?.to_str()?;
    Some(relative.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Whether a package depends on mutest-runtime, and so may have markers in its code.
pub fn has_runtime(package: &Package) -> bool {
    package
        .dependencies
        .iter()
        .any(|dependency| dependency.name == RUNTIME)
}

/// The manifest that `--manifest-path` names, or else the nearest in or above the current folder.
fn find_manifest(named: Option<&Path>) -> Result<PathBuf> {
    let here = std::env::current_dir().context("cannot read the current directory")?;
    let manifest = match named {
        Some(path) => {
            ensure!(
                path.is_file(),
                "--manifest-path: there is no file {}; name a Cargo.toml",
                path.display()
            );
            here.join(path)
        }
        None => nearest_manifest(&here)?,
    };
    // Links are followed only in the folder, since the manifest itself may be a link elsewhere.
    let folder = files::real(manifest.parent().unwrap_or(&here))?;
    Ok(folder.join(manifest.file_name().unwrap_or_default()))
}

fn nearest_manifest(start: &Path) -> Result<PathBuf> {
    start
        .ancestors()
        .map(|folder| folder.join("Cargo.toml"))
        .find(|path| path.is_file())
        .with_context(|| {
            format!(
                "there is no Cargo.toml in or above {}; go to a project, or pass --manifest-path",
                start.display()
            )
        })
}
