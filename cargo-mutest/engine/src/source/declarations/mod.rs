//! Collects the enums, structs, signatures and constants of the workspace.
//!
//! The macro sees one item at a time. To propose speculative mutants, such as another variant of an
//! enum or a sibling method, it needs to know what the code around that item declares. Names are
//! not resolved: a file is given each declaration whose name occurs in its text.
//!
//! A file sees the declarations of its own package and of the members that the package depends on,
//! and no others. So it has the same mutants whichever other files and packages are chosen.

mod packages;
mod reader;
mod selection;
#[cfg(test)]
mod tests;

use super::modules::Modules;
use super::{Sources, syntax};
use crate::project::Project;
use cargo_metadata::Package;
use mutest_protocol::declarations::Declarations;
use packages::PackageFiles;
use selection::Selection;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Gives each source the declarations to which it may refer.
///
/// `walked_modules` are the files of `walked_packages`, which need not be walked again.
pub fn attach<'a>(
    project: &'a Project,
    walked_packages: &[&'a Package],
    walked_modules: Modules<'a>,
    sources: &mut Sources,
) {
    let mut package_files = PackageFiles::new(project, walked_packages, walked_modules);
    let mut workspace = WorkspaceDeclarations::default();
    for (path, source) in &mut sources.files {
        let visible = package_files.visible_from(path);
        for other in &visible {
            workspace.read(other, package_files.text(other));
        }
        source.declarations = workspace.for_file(path, &source.text, &visible);
    }
}

/// For each `Type` in the expressions of the form `Type::Name`, the names that follow it.
type UsedVariants = BTreeMap<String, BTreeSet<String>>;

/// The declarations of all files that were read.
#[derive(Default)]
struct WorkspaceDeclarations {
    /// What each file declares, by its path from the workspace root.
    files: BTreeMap<String, FileDeclarations>,
}

#[derive(Default)]
struct FileDeclarations {
    declared: Declarations,
    /// The variants that the code uses, which is all that is known of another crate's enums.
    used_variants: UsedVariants,
}

impl WorkspaceDeclarations {
    /// Adds a file, unless it has been read. One that does not parse declares nothing.
    fn read(&mut self, path: &str, text: &str) {
        if self.files.contains_key(path) {
            return;
        }
        let mut found = FileDeclarations::default();
        if let Ok(file) = syntax::parse_file(text) {
            found.declared = reader::read(path, &file, &mut found.used_variants);
        }
        self.files.insert(path.to_owned(), found);
    }

    /// The declarations of the `visible` files to which a file may refer. Where several files
    /// declare the same name, the nearest file wins.
    fn for_file(&self, path: &str, text: &str, visible: &BTreeSet<String>) -> Declarations {
        let mut selection = Selection::for_text(text);
        let mut paths: Vec<&String> = visible.iter().collect();
        paths.sort_by_cached_key(|other| {
            Reverse(Nearness {
                is_same_file: *other == path,
                is_named_module: selection.is_named(module_name(other)),
                shared_folders: shared_folders(other, path),
            })
        });
        let mut used_variants = UsedVariants::new();
        for other in paths {
            let file = &self.files[other];
            selection.add_file(&file.declared);
            for (owner, variants) in &file.used_variants {
                if selection.is_named(owner) {
                    let all = used_variants.entry(owner.clone()).or_default();
                    all.extend(variants.iter().cloned());
                }
            }
        }
        selection.add_foreign_enums(&used_variants);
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
