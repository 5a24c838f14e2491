//! Finds the files whose declarations a source may see. No flag of a run has a say in that.

use crate::project::Project;
use crate::source::modules::{self, Modules, Role, Use};
use cargo_metadata::{DependencyKind, Package, PackageId};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The files of the workspace's packages. A package is walked when it is first needed.
pub struct PackageFiles<'a> {
    project: &'a Project,
    /// The paths of the files that each walked package compiles, without its tests and build code.
    paths: HashMap<&'a PackageId, BTreeSet<String>>,
    /// The text of each of those files.
    texts: BTreeMap<String, String>,
}

impl<'a> PackageFiles<'a> {
    /// Starts from the `modules` that a walk of `packages` has found.
    pub fn new(project: &'a Project, packages: &[&'a Package], modules: Modules<'a>) -> Self {
        let mut files = PackageFiles {
            project,
            paths: HashMap::new(),
            texts: BTreeMap::new(),
        };
        files.add(packages, modules);
        files
    }

    /// The files of the package that holds this one, and of the members on which that depends.
    pub fn visible_from(&mut self, path: &str) -> BTreeSet<String> {
        let mut packages = self.owners(path);
        let mut visible = BTreeSet::new();
        // A type may come from further away, through a re-export or as the result of a function.
        let mut next = 0;
        while let Some(&package) = packages.get(next) {
            visible.extend(self.paths_of(package).iter().cloned());
            for member in self.project.metadata.workspace_packages() {
                let is_new = packages.iter().all(|known| known.id != member.id);
                if is_new && depends_on(package, member) {
                    packages.push(member);
                }
            }
            next += 1;
        }
        visible
    }

    /// The text of a file that [`Self::visible_from`] has named.
    pub fn text(&self, path: &str) -> &str {
        &self.texts[path]
    }

    /// The innermost package around the file, if it compiles the file. Otherwise the file is
    /// reached through a `#[path]`, and belongs to every member that does so.
    fn owners(&mut self, path: &str) -> Vec<&'a Package> {
        let project = self.project;
        let mut members = project.metadata.workspace_packages();
        let around = members
            .iter()
            .copied()
            .filter(|member| project.is_in_package(path, member));
        let innermost = around.max_by_key(|member| member.manifest_path.components().count());
        if let Some(package) = innermost
            && self.paths_of(package).contains(path)
        {
            return vec![package];
        }
        members.retain(|member| self.paths_of(member).contains(path));
        members
    }

    fn paths_of(&mut self, package: &'a Package) -> &BTreeSet<String> {
        if !self.paths.contains_key(&package.id) {
            self.add(&[package], modules::walk(self.project, &[package]));
        }
        &self.paths[&package.id]
    }

    fn add(&mut self, packages: &[&'a Package], modules: Modules<'a>) {
        for &package in packages {
            self.paths.entry(&package.id).or_default();
        }
        for (real_path, module) in modules {
            let Some(path) = self.project.relative(&real_path) else {
                continue;
            };
            for usage in module.uses.iter().filter(|usage| is_in_product(usage)) {
                let package: &'a Package = usage.package;
                self.paths
                    .entry(&package.id)
                    .or_default()
                    .insert(path.clone());
            }
            self.texts.insert(path, module.text);
        }
    }
}

fn is_in_product(usage: &Use<'_>) -> bool {
    usage.role != Role::Build && !usage.target.is_test() && !usage.target.is_bench()
}

/// Whether the package's own code, and not only its tests or its build script, can use the member.
fn depends_on(package: &Package, member: &Package) -> bool {
    package.dependencies.iter().any(|dependency| {
        dependency.kind == DependencyKind::Normal
            && dependency.path.is_some()
            && dependency.name == member.name.as_str()
    })
}
