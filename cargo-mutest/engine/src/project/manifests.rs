//! Reads from manifests and lock files what `cargo metadata --no-deps` does not say.
//!
//! Asking cargo for more would make it resolve the dependencies, and perhaps write the lock file.

use crate::model::text;
use crate::os::files;
use crate::project::lock_file::{LockFile, LockedPackage};
use crate::project::settings::worker;
use crate::project::{self, Project, RUNTIME};
use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// Reads a TOML file. One that is missing or damaged reads as empty, because cargo reads the same
/// files and says what is wrong with them.
fn read<T: Default + DeserializeOwned>(path: &Path) -> T {
    let content = files::read(path).unwrap_or_default();
    toml::from_str(text::without_mark(&content)).unwrap_or_default()
}

/// The table `[profile]` of the workspace's manifest.
pub fn profiles(project: &Project) -> Option<Table> {
    let manifest: Table = read(&project.root.join("Cargo.toml"));
    manifest.get("profile")?.as_table().cloned()
}

fn locked_packages(root: &Path) -> Vec<LockedPackage> {
    read::<LockFile>(&root.join("Cargo.lock")).package
}

/// Fails if the lock file in `root` has another version of mutest-runtime than this runner's. The
/// two would not understand each other.
pub fn check_runtime(project: &Project, root: &Path) -> Result<()> {
    let ours = env!("CARGO_PKG_VERSION");
    if !project.metadata.packages.iter().any(project::has_runtime) {
        return Ok(());
    }
    let mut runtimes = locked_packages(root);
    runtimes.retain(|package| package.name == RUNTIME);
    if runtimes.is_empty() || runtimes.iter().any(|runtime| runtime.version == ours) {
        return Ok(());
    }
    let theirs = &runtimes[0].version;
    bail!(
        "the project uses {RUNTIME} {theirs}, but this is cargo-mutest {ours}; depend on \
         `{RUNTIME} = \"={ours}\"`, or run `cargo install cargo-mutest@{theirs}`"
    )
}

/// Whether our build would overwrite files of the user's builds if both shared a build directory.
///
/// That happens to a dynamic library, whose file name has no hash. It also happens to a package
/// that lies inside the workspace root without being a member, since its copy gets the same hash.
/// `patches` are the folders that cargo's configuration patches in.
pub fn would_clash<'a>(project: &Project, patches: impl Iterator<Item = &'a PathBuf>) -> bool {
    let members = &project.metadata.packages;
    let has_dynamic_library = members
        .iter()
        .flat_map(|member| &member.targets)
        .any(|target| target.is_cdylib() || target.is_dylib());

    let is_member = |folder: &Path| {
        let manifest = folder.join("Cargo.toml");
        members
            .iter()
            .any(|member| member.manifest_path == manifest)
    };
    let has_inner_non_member = path_dependencies(project)
        .into_iter()
        .chain(patches.cloned())
        .any(|folder| folder.starts_with(&project.root) && !is_member(&folder));

    has_dynamic_library || has_inner_non_member
}

/// The folders of the workspace's path dependencies, and of their path dependencies in turn.
pub fn path_dependencies(project: &Project) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    let mut pending = Vec::from_iter(workspace_manifests(project));
    while let Some(manifest) = pending.pop() {
        for written in dependency_paths(&mut read(&manifest)) {
            let folder = folder_named_by(&manifest, written);
            if !folders.insert(folder.clone()) {
                continue;
            }
            // A package may inherit its dependencies from a workspace above it.
            for ancestor in folder.ancestors() {
                if project.root.starts_with(ancestor) {
                    break;
                }
                pending.push(ancestor.join("Cargo.toml"));
            }
        }
    }
    folders
}

/// The manifests that a copy of the workspace has in place of the user's. The result holds each new
/// text by its path from the workspace root.
///
/// They name the packages outside the workspace by absolute paths, so that the copy reuses the
/// user's builds of those. They lack the settings for workers, which may hold passwords.
pub fn for_copy(project: &Project) -> BTreeMap<String, String> {
    let should_anchor = can_anchor(project);
    let mut rewritten = BTreeMap::new();
    for manifest in workspace_manifests(project) {
        let original: Table = read(&manifest);
        let mut table = original.clone();
        remove_worker_settings(&mut table);
        if should_anchor {
            anchor(&mut table, &manifest, &project.root);
        }
        if table != original
            && is_ours_to_write(project, &manifest)
            && let Some(path) = project.relative(&manifest)
        {
            rewritten.insert(path, table.to_string());
        }
    }
    rewritten
}

fn remove_worker_settings(manifest: &mut Table) {
    for section in ["workspace", "package"] {
        let settings = manifest
            .get_mut(section)
            .and_then(|section| section.get_mut("metadata"))
            .and_then(|metadata| metadata.get_mut("mutest"));
        if let Some(Value::Table(settings)) = settings {
            settings.remove(worker::KEY);
        }
    }
}

/// A manifest that lies outside the root, or behind a link, is not ours to write in a copy.
fn is_ours_to_write(project: &Project, manifest: &Path) -> bool {
    manifest.starts_with(&project.root) && files::real(manifest).is_ok_and(|real| real == manifest)
}

/// Whether it is safe for a copy of the workspace to use outside packages where they are.
fn can_anchor(project: &Project) -> bool {
    let is_member = |locked_name: &str| {
        let name = locked_name.split(' ').next().unwrap_or(locked_name);
        let mut members = project.metadata.packages.iter();
        members.any(|member| member.name.as_str() == name)
    };
    // An outside package that depends on a member would bring in the user's own member beside our
    // copy of it. Without a lock file, there is no telling whether any does.
    let locked = locked_packages(&project.root);
    let depends_back_on_member = |package: &LockedPackage| {
        !is_member(&package.name) && package.dependencies.iter().any(|name| is_member(name))
    };
    let is_writable = |manifest: &PathBuf| is_ours_to_write(project, manifest);
    !locked.is_empty()
        && !locked.iter().any(depends_back_on_member)
        && workspace_manifests(project).iter().all(is_writable)
}

/// Makes the paths to packages outside `root` absolute, in the `table` that a manifest holds.
fn anchor(table: &mut Table, manifest: &Path, root: &Path) {
    for written in dependency_paths(table) {
        let folder = folder_named_by(manifest, written);
        if !folder.starts_with(root)
            && let Some(absolute) = folder.to_str()
        {
            *written = absolute.to_owned();
        }
    }
}

/// The manifests of the workspace root and of all members.
fn workspace_manifests(project: &Project) -> BTreeSet<PathBuf> {
    let mut manifests = BTreeSet::from([project.root.join("Cargo.toml")]);
    for member in &project.metadata.packages {
        manifests.insert(member.manifest_path.clone().into());
    }
    manifests
}

/// The absolute folder that a path in a manifest names.
fn folder_named_by(manifest: &Path, written: &str) -> PathBuf {
    files::normalised(&manifest.with_file_name(written))
}

/// The `path` of each dependency and patch in a manifest, such as those under
/// `[target.'cfg(unix)'.dev-dependencies]`.
fn dependency_paths(table: &mut Table) -> Vec<&mut String> {
    let mut paths = Vec::new();
    for (key, value) in table {
        let Value::Table(inner) = value else {
            continue;
        };
        if key.ends_with("dependencies") || key == "patch" || key == "replace" {
            paths.extend(all_paths(inner));
        } else if key != "metadata" {
            paths.extend(dependency_paths(inner));
        }
    }
    paths
}

/// The value of each key `path` in a table, at any depth.
fn all_paths(table: &mut Table) -> Vec<&mut String> {
    let mut paths = Vec::new();
    for (key, value) in table {
        match value {
            Value::String(path) if key == "path" => paths.push(path),
            Value::Table(inner) => paths.extend(all_paths(inner)),
            _ => {}
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_paths_of_dependencies_and_patches_are_found() {
        let manifest = r#"
            lib.path = "library"
            package.metadata.tool.dependencies.a.path = "metadata"
            patch.crates-io.b.path = "patched"
            target.'cfg(unix)'.dev-dependencies.metadata.path = "for unix"
        "#;
        let mut table: Table = manifest.parse().unwrap();
        assert_eq!(dependency_paths(&mut table), ["patched", "for unix"]);
    }
}
