//! The packages of a build: what is compiled for each, and which of them depend on which.

use crate::build::Build;
use crate::os::files::{self, Stamp};
use crate::project::Project;
use crate::project::lock_file::LockFile;
use cargo_metadata::{Artifact, ArtifactDebuginfo, PackageId};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A package, as `name@version`.
pub type Package = String;

/// The bytes that every test program has from the standard library and libtest.
const PRECOMPILED_BYTES: u64 = 1_000_000;
/// However large its libraries are, at least one in this many bytes of a program is its own.
const LEAST_OWN_PART: u64 = 4;
/// Debug information makes a file about this many times as large.
const DEBUG_INFO_FACTOR: u64 = 3;

#[derive(Default)]
pub struct Packages {
    pub units: Vec<Unit>,
    /// The packages of the workspace.
    pub members: BTreeSet<Package>,
    /// The packages that are not optimised yet.
    pub candidates: BTreeSet<Package>,
    /// The packages whose code is known to be in a program.
    pub linked: BTreeSet<Package>,
    /// The direct dependencies of each package in the build.
    pub dependencies: BTreeMap<Package, BTreeSet<Package>>,
}

/// The output of one run of the compiler.
#[derive(Default)]
pub struct Unit {
    pub package: Package,
    pub crate_name: String,
    pub file: PathBuf,
    pub role: Role,
    /// About how much code the compiler has made for this unit.
    pub code_bytes: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Library,
    /// A test binary, an example, or a program that tests may start.
    Program,
    /// A build script or a procedural macro.
    PartOfBuild,
}

impl Packages {
    /// `copy` is the root of the project's copy, which has the lock file.
    pub fn of(project: &Project, build: &Build, copy: &Path) -> Packages {
        let members = project.metadata.packages.iter();
        let members = members.filter_map(|member| spec(&member.id)).collect();
        let artifacts = build.artifacts.iter();
        let mut units: Vec<Unit> = artifacts
            .filter_map(|artifact| Unit::of(artifact, &members))
            .collect();
        // A build that runs cargo twice reports most units twice.
        units.sort_by_key(|unit| unit.file.clone());
        units.dedup_by_key(|unit| unit.file.clone());

        let built: BTreeSet<Package> = units.iter().map(|unit| unit.package.clone()).collect();
        // Cargo optimises nothing for build scripts, so one optimised unit speaks for its package.
        let optimised = build.artifacts.iter();
        let optimised = optimised.filter(|artifact| artifact.profile.opt_level != "0");
        let optimised = optimised.filter_map(|artifact| spec(&artifact.package_id));
        let lock_file = files::read(&copy.join("Cargo.lock")).unwrap_or_default();
        let mut packages = Packages {
            units,
            candidates: &built - &optimised.collect(),
            linked: BTreeSet::new(),
            dependencies: dependencies(&lock_file, &built),
            members,
        };
        for member in packages.members.clone() {
            packages.look_into_programs_of(member);
        }
        packages
    }

    /// Notes which libraries a member's programs link, and takes those off the programs' sizes.
    /// A search for each library takes time, so the largest program stands for all.
    fn look_into_programs_of(&mut self, member: Package) {
        let is_program = |unit: &Unit| unit.role == Role::Program && unit.package == member;
        let programs = self.units.iter().filter(|unit| is_program(unit));
        let Some(largest) = programs.max_by_key(|program| program.code_bytes) else {
            return;
        };
        let content = std::fs::read(&largest.file).unwrap_or_default();
        let mut linked = BTreeSet::from([member.clone()]);
        let mut library_bytes = 0;
        for library in self.libraries() {
            if library.package != member && library.is_linked_in(&content) {
                linked.insert(library.package.clone());
                library_bytes += library.code_bytes;
            }
        }
        self.linked.extend(linked);

        for program in self.units.iter_mut().filter(|unit| is_program(unit)) {
            let bytes = program.code_bytes.saturating_sub(PRECOMPILED_BYTES);
            let own_bytes = bytes.saturating_sub(library_bytes);
            program.code_bytes = own_bytes.max(bytes / LEAST_OWN_PART);
        }
    }

    pub fn libraries(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.role == Role::Library)
    }

    /// The program at this path. Cargo links some programs under a second name.
    pub fn program(&self, path: &Path) -> Option<&Unit> {
        let stamp = Stamp::of(path)?;
        let mut programs = self.units.iter().filter(|unit| unit.role == Role::Program);
        programs.find(|program| Stamp::of(&program.file) == Some(stamp))
    }

    /// These packages and all that depend on them, which cargo compiles again when these change.
    pub fn with_dependents(&self, packages: &BTreeSet<Package>) -> BTreeSet<Package> {
        let mut found = packages.clone();
        loop {
            let known = found.len();
            for (package, dependencies) in &self.dependencies {
                if !dependencies.is_disjoint(&found) {
                    found.insert(package.clone());
                }
            }
            if found.len() == known {
                return found;
            }
        }
    }
}

impl Unit {
    fn of(artifact: &Artifact, members: &BTreeSet<Package>) -> Option<Unit> {
        let package = spec(&artifact.package_id)?;
        let target = &artifact.target;
        let role = if target.is_custom_build() || target.is_proc_macro() {
            Role::PartOfBuild
        } else if artifact.executable.is_some() {
            Role::Program
        } else {
            Role::Library
        };
        let mut files = artifact.filenames.iter();
        let library = files.find(|file| file.extension() == Some("rlib"));
        let file = artifact.executable.as_ref().or(library);
        let file = file.or(artifact.filenames.first())?;

        let mut code_bytes = file.metadata().ok()?.len();
        // The wrapper compiles the members without debug information, whatever their profile is.
        if artifact.profile.debuginfo != ArtifactDebuginfo::None && !members.contains(&package) {
            code_bytes /= DEBUG_INFO_FACTOR;
        }
        Some(Unit {
            package,
            crate_name: target.name.replace('-', "_"),
            file: file.into(),
            role,
            code_bytes,
        })
    }

    /// Whether a program has symbols of this library. The linker has dropped those that are unused.
    fn is_linked_in(&self, program: &[u8]) -> bool {
        // Both of rustc's ways to mangle a symbol put a name's length before the name.
        let symbol = format!("{}{}", self.crate_name.len(), self.crate_name);
        memchr::memmem::find(program, symbol.as_bytes()).is_some()
    }
}

/// The dependencies among the `built` packages. A lock file has those of every platform.
fn dependencies(
    lock_file: &str,
    built: &BTreeSet<Package>,
) -> BTreeMap<Package, BTreeSet<Package>> {
    let lock_file: LockFile = toml::from_str(lock_file).unwrap_or_default();
    let resolve = |dependency: &String| {
        let mut words = dependency.split(' ');
        let name = words.next()?;
        match words.next() {
            Some(version) => built.get(&format!("{name}@{version}")),
            None => {
                let prefix = format!("{name}@");
                built.iter().find(|package| package.starts_with(&prefix))
            }
        }
    };
    let mut dependencies = BTreeMap::new();
    for locked in &lock_file.package {
        let package = format!("{}@{}", locked.name, locked.version);
        if built.contains(&package) {
            let resolved = locked.dependencies.iter().filter_map(resolve);
            dependencies.insert(package, resolved.cloned().collect());
        }
    }
    dependencies
}

/// The package of one of cargo's ids.
fn spec(id: &PackageId) -> Option<Package> {
    let (source, fragment) = id.repr.rsplit_once('#')?;
    if fragment.contains('@') {
        return Some(fragment.to_owned());
    }
    // An id leaves out the name where its path ends in that name.
    let path = source.split('?').next()?;
    let name = path.rsplit('/').next()?;
    Some(format!("{name}@{fragment}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_id_names_its_package() {
        for text in [
            "path+file:///a/b#shop@1.0.0",
            "path+file:///a/shop#1.0.0",
            "git+file:///a/shop?branch=b#1.0.0",
        ] {
            let id = PackageId {
                repr: text.to_owned(),
            };
            assert_eq!(spec(&id).as_deref(), Some("shop@1.0.0"));
        }
    }

    #[test]
    fn the_lock_file_says_which_built_packages_depend_on_one() {
        let lock_file = r#"package = [
            { name = "shop", version = "1.0.0", dependencies = ["auth", "hash 2.0.0", "windows"] },
            { name = "auth", version = "1.0.0", dependencies = ["hash 1.0.0 (registry+url)"] },
            { name = "windows", version = "1.0.0", dependencies = ["hash 1.0.0"] },
            { name = "hash", version = "1.0.0" },
            { name = "hash", version = "2.0.0" },
        ]"#;
        let built = ["shop@1.0.0", "auth@1.0.0", "hash@1.0.0", "hash@2.0.0"].map(String::from);
        let packages = Packages {
            dependencies: dependencies(lock_file, &built.into()),
            ..Packages::default()
        };
        let with_dependents =
            |package: &str| Vec::from_iter(packages.with_dependents(&[package.to_owned()].into()));
        assert_eq!(
            with_dependents("hash@1.0.0"),
            ["auth@1.0.0", "hash@1.0.0", "shop@1.0.0"]
        );
        assert_eq!(with_dependents("hash@2.0.0"), ["hash@2.0.0", "shop@1.0.0"]);
    }
}
