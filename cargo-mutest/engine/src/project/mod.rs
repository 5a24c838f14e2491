//! The user's workspace: its packages, its settings, and the folders that mutest keeps for it.

pub mod config;
pub mod git;
pub mod globs;
pub mod manifests;
mod names;
pub mod options;
pub mod settings;
pub mod toolchain;

use crate::model::exit::Stop;
use crate::model::text;
use crate::os::files;
use crate::project::options::{CargoOptions, Options};
use crate::project::settings::Settings;
use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use names::Names;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub const RUNTIME: &str = "mutest-runtime";
pub const CACHE_TAG: &str = "CACHEDIR.TAG";

pub struct Project {
    pub metadata: Metadata,
    pub root: PathBuf,
    /// The manifest that cargo would start from, relative to the root.
    pub manifest: PathBuf,
    /// The packages whose tests run.
    pub selected: Vec<Package>,
    pub settings: Settings,
    pub options: Options,
    /// Holds the copies, the builds and what earlier runs have learned.
    pub home: PathBuf,
    pub output: PathBuf,
    names: OnceLock<Names>,
}

impl Project {
    pub fn load(options: &Options) -> Result<Project> {
        let manifest = find_manifest(options.cargo.manifest_path.as_deref())?;
        // Without dependencies, cargo neither resolves nor writes the lock file.
        let metadata = MetadataCommand::new()
            .manifest_path(&manifest)
            .no_deps()
            .exec();
        let metadata = metadata
            .map_err(|error| Stop::Baseline(format!("cargo cannot read the project: {error}")))?;
        Project::of(manifest, metadata, options)
    }

    /// The same project under other flags, without asking cargo again.
    pub fn with(&self, options: &Options) -> Result<Project> {
        Project::of(
            self.root.join(&self.manifest),
            self.metadata.clone(),
            options,
        )
    }

    fn of(manifest: PathBuf, metadata: Metadata, options: &Options) -> Result<Project> {
        let root = metadata.workspace_root.clone().into_std_path_buf();
        let selected = select(&metadata, options)?;
        let settings = settings::load(&metadata, &selected, options)?;
        let ours = metadata.target_directory.as_std_path().join("mutest");
        let output = options
            .running
            .output
            .clone()
            .unwrap_or_else(|| ours.join("report"));
        let mut options = options.clone();
        settings.complete(&mut options.cargo);
        let project = Project {
            names: OnceLock::new(),
            manifest: manifest.strip_prefix(&root).unwrap_or(&manifest).to_owned(),
            selected: selected.into_iter().cloned().collect(),
            // Several workspaces may share a target directory.
            home: ours.join(&files::digest(root.as_os_str().as_encoded_bytes())[..8]),
            output: std::path::absolute(output).context("--output needs the name of a folder")?,
            options,
            metadata,
            root,
            settings,
        };
        [&project.home, &project.output]
            .into_iter()
            .for_each(|folder| files::own(folder));
        Ok(project)
    }

    /// Waits until no other run is using this project. The lock lasts as long as the file.
    pub fn lock(&self) -> Result<File> {
        files::write(
            &self.home.join(CACHE_TAG),
            "Signature: 8a477f597d28d172789f06886806bc55\n",
        )?;
        files::write(&self.home.join(".gitignore"), "*\n")?;
        files::lock(
            &self.home.join("lock"),
            "for another run of mutest in this project",
        )
    }

    pub fn is_selected(&self, package: &Package) -> bool {
        self.selected
            .iter()
            .any(|selected| selected.id == package.id)
    }

    /// Cargo's options, with the tests that the settings skip.
    pub fn test_options(&self) -> CargoOptions {
        self.options
            .cargo
            .skipping(self.settings.skip_tests.iter().map(String::as_str))
    }

    pub fn has_doctests(&self) -> bool {
        self.selected
            .iter()
            .flat_map(|package| &package.targets)
            .any(|target| target.doctest)
    }

    pub fn jobs(&self) -> usize {
        self.settings.jobs()
    }

    /// A path from the root, with `/`. There is none for what lies outside, or has no name in UTF-8.
    pub fn relative(&self, path: &Path) -> Option<String> {
        Some(
            path.strip_prefix(&self.root)
                .ok()?
                .to_str()?
                .replace(std::path::MAIN_SEPARATOR, "/"),
        )
    }

    /// The path from the repository's root to the workspace's, as GitHub needs it.
    pub fn prefix_in_repository(&self) -> String {
        let top = git::Repository::around(&self.root).map(|repository| repository.top);
        let below = top
            .and_then(|top| self.root.strip_prefix(top).ok())
            .into_iter()
            .flatten();
        below
            .map(|part| format!("{}/", part.to_string_lossy()))
            .collect()
    }

    /// Where the user's own builds keep their compiled dependencies.
    pub fn build_directory(&self) -> &Path {
        self.metadata
            .build_directory
            .as_ref()
            .unwrap_or(&self.metadata.target_directory)
            .as_std_path()
    }

    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(self))
    }

    /// `cargo test` builds no binary of another package, so a test that starts one counts on an earlier
    /// `cargo build`. These are the arguments that build each which the user has built and the code names.
    pub fn sibling_builds(&self) -> Vec<Vec<String>> {
        let options = &self.options.cargo;
        let profile = options.profile().unwrap_or("test");
        let folder = if ["dev", "test"].contains(&profile) {
            "debug"
        } else {
            profile
        };
        let folder = self
            .metadata
            .target_directory
            .join(options.target.as_deref().unwrap_or_default())
            .join(folder);
        let has_tests = |package: &Package| package.targets.iter().any(Target::is_test);
        let mut builds = Vec::new();
        for package in &self.metadata.packages {
            let is_built = self.is_selected(package) && has_tests(package);
            let may_be_started = !is_built
                && self
                    .selected
                    .iter()
                    .any(|other| other.id != package.id && has_tests(other));
            for Target { name, .. } in package
                .targets
                .iter()
                .filter(|target| may_be_started && target.is_bin())
            {
                if folder
                    .join(name)
                    .with_extension(std::env::consts::EXE_EXTENSION)
                    .exists()
                    && self.names().has(name)
                {
                    let alone = CargoOptions {
                        package: vec![package.name.to_string()],
                        target: options.target.clone(),
                        ..CargoOptions::default()
                    };
                    let packages = if self.is_selected(package) {
                        options.packages()
                    } else {
                        alone.packages()
                    };
                    builds.push(
                        [
                            packages,
                            vec![format!("--bin={name}"), format!("--profile={profile}")],
                        ]
                        .concat(),
                    );
                }
            }
        }
        builds
    }

    /// And the manifests, by path from the root.
    pub fn rust_files(&self) -> Vec<String> {
        let paths = self
            .entries()
            .filter(|entry| !entry.file_type().is_dir())
            .filter_map(|it| self.relative(it.path()));
        paths
            .filter(|path| path.ends_with(".rs") || path.ends_with("Cargo.toml"))
            .collect()
    }

    /// Equal for the same Rust sources and manifests, whatever their line ends.
    pub fn source_digest(&self) -> String {
        let one = |path: String| {
            let content = files::read(&self.root.join(&path)).unwrap_or_default();
            path + &files::digest(text::without_mark(&content).replace("\r\n", "\n"))
        };
        files::digest(self.rust_files().into_iter().map(one).collect::<String>())
    }

    /// Everything in the workspace that is not the output of a build or of mutest, parents first.
    pub fn entries(&self) -> impl Iterator<Item = walkdir::DirEntry> {
        let is_ours = |entry: &walkdir::DirEntry| {
            let path = entry.path();
            path == self.metadata.target_directory
                || path == self.build_directory()
                || path == self.root.join("target")
                || path == self.root.join(".git")
                || (entry.file_type().is_dir() && path.join(CACHE_TAG).exists())
                || (path.parent() == Some(&self.output) && is_report(path))
        };
        let walk = walkdir::WalkDir::new(&self.root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        // What the user cannot read, neither can their tests.
        walk.filter_entry(move |entry| !is_ours(entry)).flatten()
    }
}

fn is_report(path: &Path) -> bool {
    [
        "report.json",
        "index.html",
        "standing.html",
        "report.sarif",
        "suggestions.json",
    ]
    .iter()
    .any(|name| path.ends_with(name))
}

pub fn has_runtime(package: &Package) -> bool {
    package
        .dependencies
        .iter()
        .any(|dependency| dependency.name == RUNTIME)
}

fn find_manifest(named: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = named {
        ensure!(
            path.is_file(),
            "--manifest-path: there is no file {}; name a Cargo.toml",
            path.display()
        );
    }
    let here = std::env::current_dir().context("cannot read the current directory")?;
    let found = here
        .ancestors()
        .map(|folder| folder.join("Cargo.toml"))
        .find(|path| path.is_file());
    let manifest = named
        .map(|path| here.join(path))
        .or(found)
        .with_context(|| {
            format!(
                "there is no Cargo.toml in or above {}; go to a project, or pass --manifest-path",
                here.display()
            )
        })?;
    Ok(files::real(manifest.parent().unwrap_or(&here))?
        .join(manifest.file_name().unwrap_or_default()))
}

fn select<'a>(metadata: &'a Metadata, options: &Options) -> Result<Vec<&'a Package>> {
    let members = metadata.workspace_packages();
    if options.cargo.workspace {
        let excluded = named(
            &members,
            &options.cargo.exclude_package,
            "--exclude-package",
        )?;
        return Ok(members
            .into_iter()
            .filter(|member| !excluded.contains(member))
            .collect());
    }
    let selected = named(&members, &options.cargo.package, "--package")?;
    Ok(if selected.is_empty() {
        metadata.workspace_default_packages()
    } else {
        selected
    })
}

fn named<'a>(members: &[&'a Package], specs: &[String], flag: &str) -> Result<Vec<&'a Package>> {
    let mut selected: Vec<&Package> = Vec::new();
    for spec in specs {
        let name = spec.split('@').next().unwrap_or(spec);
        let glob = globset::Glob::new(name)
            .with_context(|| format!("{flag}: `{spec}` is not a valid name"))?;
        let (glob, before) = (glob.compile_matcher(), selected.len());
        selected.extend(
            members
                .iter()
                .filter(|member| glob.is_match(&*member.name) || member.id.repr == *spec),
        );
        let nearest = text::nearest(name, members.iter().map(|member| member.name.as_str()))
            .unwrap_or_default();
        ensure!(
            selected.len() > before,
            "{flag}: the workspace has no `{spec}`; did you mean `{nearest}`?"
        );
    }
    Ok(selected)
}
