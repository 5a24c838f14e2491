//! Collects the enums, structs, signatures and constants of the workspace.
//!
//! The macro sees one item at a time. To propose speculative mutants, such as another variant of an
//! enum or a sibling method, it needs to know what the code around that item declares. Names are
//! not resolved: a file is given each declaration whose name occurs in its text.

mod reader;
mod selection;
#[cfg(test)]
mod tests;

use super::modules::{self, Modules, Role, Use};
use super::{Sources, syntax};
use crate::project::Project;
use cargo_metadata::Package;
use mutest_protocol::declarations::Declarations;
use selection::Selection;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Gives each source the declarations to which it may refer.
///
/// These come from the packages that hold sources, and from the members that those depend on.
/// `walked_modules` are the files of `walked_packages`, which need not be read again.
pub fn attach(
    project: &Project,
    walked_packages: &[&Package],
    walked_modules: &Modules<'_>,
    sources: &mut Sources,
) {
    let needed = needed_packages(project, walked_packages, sources);
    let mut remaining = needed.clone();
    remaining.retain(|package| !walked_packages.contains(package));
    let remaining_modules = modules::walk(project, &remaining);

    let is_needed = |usage: &Use<'_>| {
        let is_product =
            usage.role != Role::Build && !usage.target.is_test() && !usage.target.is_bench();
        is_product && needed.iter().any(|package| package.id == usage.package.id)
    };
    let mut workspace = WorkspaceDeclarations::default();
    for (real_path, module) in walked_modules.iter().chain(&remaining_modules) {
        if module.uses.iter().any(is_needed)
            && let Some(path) = project.relative(real_path)
        {
            workspace.read(&path, &module.text);
        }
    }
    for (path, source) in &mut sources.files {
        source.declarations = workspace.for_file(path, &source.text);
    }
}

/// The packages that hold sources, and the members of the workspace that they depend on directly.
fn needed_packages<'a>(
    project: &'a Project,
    packages: &[&Package],
    sources: &Sources,
) -> Vec<&'a Package> {
    let mut mutated = packages.to_vec();
    mutated.retain(|package| {
        let mut paths = sources.files.keys();
        paths.any(|path| project.is_in_package(path, package))
    });
    let mut members = project.metadata.workspace_packages();
    members.retain(|member| {
        mutated
            .iter()
            .any(|package| package.id == member.id || depends_on(package, member))
    });
    members
}

fn depends_on(package: &Package, member: &Package) -> bool {
    package
        .dependencies
        .iter()
        .any(|dependency| dependency.path.is_some() && dependency.name == member.name.as_str())
}

/// For each `Type` in the expressions of the form `Type::Name`, the names that follow it.
type UsedVariants = BTreeMap<String, BTreeSet<String>>;

/// The declarations of all files that were read.
#[derive(Default)]
struct WorkspaceDeclarations {
    /// What each file declares, by its path from the workspace root.
    files: BTreeMap<String, Declarations>,
    /// The variants that the code uses, which is all that is known of another crate's enums.
    used_variants: UsedVariants,
}

impl WorkspaceDeclarations {
    /// Adds a file. One that does not parse declares nothing.
    fn read(&mut self, path: &str, text: &str) {
        if let Ok(file) = syntax::parse_file(text) {
            let declared = reader::read(path, &file, &mut self.used_variants);
            self.files.insert(path.to_owned(), declared);
        }
    }

    /// The declarations to which a file may refer. Where several files declare the same name, the
    /// nearest file wins.
    fn for_file(&self, path: &str, text: &str) -> Declarations {
        let mut selection = Selection::for_text(text);
        let mut paths: Vec<&String> = self.files.keys().collect();
        paths.sort_by_cached_key(|other| {
            Reverse(Nearness {
                is_same_file: *other == path,
                is_named_module: selection.is_named(module_name(other)),
                shared_folders: shared_folders(other, path),
            })
        });
        for other in paths {
            selection.add_file(&self.files[other]);
        }
        selection.add_foreign_enums(&self.used_variants);
        selection.finish()
    }
}

/// How near another file is to the one that is being served. An earlier field weighs more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Nearness {
    is_same_file: bool,
    /// Whether the served file mentions the other file's module.
    is_named_module: bool,
    shared_folders: usize,
}

/// The `cart` of `src/cart.rs` or `src/cart/mod.rs`.
fn module_name(path: &str) -> &str {
    let module_path = path.trim_end_matches(".rs").trim_end_matches("/mod");
    module_path.rsplit('/').next().unwrap_or_default()
}

/// The number of leading parts that two paths have in common.
fn shared_folders(one: &str, other: &str) -> usize {
    one.split('/')
        .zip(other.split('/'))
        .take_while(|(one_part, other_part)| one_part == other_part)
        .count()
}
