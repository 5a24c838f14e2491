//! What manifests and lock files say that `cargo metadata` does not, without resolving anything.

use crate::model::text;
use crate::os::files;
use crate::project::{self, Project, RUNTIME};
use anyhow::{Result, bail};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

#[derive(Default, Deserialize)]
struct Lock {
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    version: String,
    #[serde(default)]
    dependencies: Vec<String>,
}

/// Cargo has read these already, and will say what is wrong with one.
fn read<T: Default + serde::de::DeserializeOwned>(path: &Path) -> T {
    toml::from_str(text::without_mark(&files::read(path).unwrap_or_default())).unwrap_or_default()
}

/// The user's copy of the macro and this runner must speak the same language.
pub fn check_runtime(project: &Project, root: &Path) -> Result<()> {
    let ours = env!("CARGO_PKG_VERSION");
    if !project.metadata.packages.iter().any(project::has_runtime) {
        return Ok(());
    }
    let mut runtimes = read::<Lock>(&root.join("Cargo.lock")).package;
    runtimes.retain(|package| package.name == RUNTIME);
    match runtimes.first() {
        Some(Locked { version, .. }) if runtimes.iter().all(|runtime| runtime.version != ours) => {
            bail!(
                "the project uses {RUNTIME} {version}, but this is cargo-mutest {ours}; depend on \
             `{RUNTIME} = \"={ours}\"`, or run `cargo install cargo-mutest@{version}`"
            )
        }
        _ => Ok(()),
    }
}

/// Whether our build would write files of the same names as the user's: dynamic libraries have no
/// hash, and a package inside the root that is no member gets the same one.
pub fn would_clash<'a>(project: &Project, patches: impl Iterator<Item = &'a PathBuf>) -> bool {
    let members = &project.metadata.packages;
    let is_member = |path: &Path| {
        members
            .iter()
            .any(|member| member.manifest_path == path.join("Cargo.toml"))
    };
    let mut packages = path_dependencies(project)
        .into_iter()
        .chain(patches.cloned());
    members
        .iter()
        .flat_map(|member| &member.targets)
        .any(|target| target.is_cdylib() || target.is_dylib())
        || packages.any(|path| path.starts_with(&project.root) && !is_member(&path))
}

/// The folders that the manifests name, and those that theirs name in turn.
pub fn path_dependencies(project: &Project) -> BTreeSet<PathBuf> {
    let (mut found, mut queue) = (BTreeSet::new(), Vec::from_iter(all(project)));
    while let Some(manifest) = queue.pop() {
        each_path(&mut read(&manifest), &manifest, false, &mut |_, path| {
            // A package may inherit its dependencies from a workspace above it.
            let manifests = path
                .ancestors()
                .take_while(|it| !project.root.starts_with(it))
                .map(|it| it.join("Cargo.toml"));
            queue.extend(manifests.filter(|_| !found.contains(&path)));
            found.insert(path);
        });
    }
    found
}

/// The manifests that name packages outside the workspace, with those paths made absolute. A copy
/// then reuses the user's builds of them.
pub fn anchored(project: &Project) -> Vec<(String, String)> {
    let members = &project.metadata.packages;
    let is_member = |name: &str| {
        members
            .iter()
            .any(|member| Some(member.name.as_str()) == name.split(' ').next())
    };
    let lock = read::<Lock>(&project.root.join("Cargo.lock")).package;
    let points_back = |other: &Locked| {
        !is_member(&other.name) && other.dependencies.iter().any(|name| is_member(name))
    };
    let has_outer_member = all(project)
        .iter()
        .any(|it| !it.starts_with(&project.root) || files::real(it).ok().as_ref() != Some(it));
    // Such a package would bring in the user's own members beside their copies. A manifest behind a link is not ours to write.
    if lock.is_empty() || lock.iter().any(points_back) || has_outer_member {
        return Vec::new();
    }
    let one = |manifest: PathBuf| {
        let (mut table, mut has_changed) = (read::<Table>(&manifest), false);
        each_path(&mut table, &manifest, false, &mut |written, path| {
            if let Some(path) = path
                .to_str()
                .filter(|text| !path.starts_with(&project.root) && text != written)
            {
                (*written, has_changed) = (path.to_owned(), true);
            }
        });
        has_changed.then(|| Some((project.relative(&manifest)?, table.to_string())))?
    };
    all(project).into_iter().filter_map(one).collect()
}

fn all(project: &Project) -> BTreeSet<PathBuf> {
    let members = project
        .metadata
        .packages
        .iter()
        .map(|member| member.manifest_path.clone().into());
    members.chain([project.root.join("Cargo.toml")]).collect()
}

/// Visits the `path` of each dependency and patch, with the folder that it names.
fn each_path(
    table: &mut Table,
    manifest: &Path,
    is_dependency: bool,
    visit: &mut dyn FnMut(&mut String, PathBuf),
) {
    for (key, value) in table {
        match value {
            Value::String(written) if is_dependency && key == "path" => {
                let path = files::normalised(&manifest.with_file_name(&*written));
                visit(written, path);
            }
            Value::Table(inner) if is_dependency || key != "metadata" => {
                let lists_them =
                    key.ends_with("dependencies") || key == "patch" || key == "replace";
                each_path(inner, manifest, is_dependency || lists_them, visit);
            }
            _ => {}
        }
    }
}
