//! Sorts the changed files: which of them are part of the product, and which are opted in.

use super::compare::Versions;
use super::{included, items};
use crate::project::Project;
use crate::source::changes::Changes;
use crate::source::modules::{self, Module, Modules, Role, Use};
use crate::source::{Sources, choose, syntax};
use cargo_metadata::Package;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The changed files, by their paths from the workspace root.
#[derive(Default)]
pub struct ChangedFiles {
    /// The Rust files of the product, and the files that those include.
    pub product: BTreeMap<String, Versions>,
    /// Those of them that are opted in, or that an opted-in file includes.
    pub opted_in: BTreeSet<String>,
    /// The included files that have no text today, since they are binary or were deleted.
    pub without_text: BTreeSet<String>,
    /// The text of the other Rust files, which are mostly tests.
    pub other_code: String,
}

impl ChangedFiles {
    /// There are none without a diff. `excluded` are the files that the user has set aside, and
    /// `walked` are those of the `walked_packages`.
    pub fn of(
        project: &Project,
        sources: &Sources,
        excluded: &BTreeSet<String>,
        walked_packages: &[&Package],
        walked: &Modules<'_>,
    ) -> ChangedFiles {
        let Some(changes) = &sources.changes else {
            return ChangedFiles::default();
        };
        // A walk parses most files, so it is not repeated for the same packages.
        let packages = packages(project, sources);
        let other_walk = (packages != walked_packages).then(|| modules::walk(project, &packages));
        let mut sorter = Sorter {
            project,
            changes,
            files: ChangedFiles::default(),
        };
        for (real_path, module) in other_walk.as_ref().unwrap_or(walked) {
            let Some(path) = project.relative(real_path) else {
                continue;
            };
            let is_opted_in = sources.opted_in_files.contains(&path);
            let is_set_aside = excluded.contains(&path) || choose::is_generated(&module.text);
            if !is_set_aside && (is_opted_in || module.uses.iter().any(is_in_product)) {
                sorter.add_module(&path, module, is_opted_in);
            } else if changes.paths.contains(&path) {
                sorter.files.other_code += &module.text;
            }
        }
        sorter.add_deleted_code();
        // An included file can be excluded too.
        let product = &mut sorter.files.product;
        product.retain(|path, _| !excluded.contains(path));
        sorter.files
    }
}

/// The packages whose changes matter: all of them, unless the user has named some.
fn packages<'a>(project: &'a Project, sources: &Sources) -> Vec<&'a Package> {
    let flags = &project.options.cargo;
    let mut packages = project.metadata.workspace_packages();
    if !flags.package.is_empty() || !flags.exclude_package.is_empty() {
        packages.retain(|package| {
            let holds = |path: &String| project.is_in_package(path, package);
            project.is_selected(package) || sources.opted_in_files.iter().any(holds)
        });
    }
    packages
}

fn is_in_product(usage: &Use<'_>) -> bool {
    usage.role != Role::LeftOut && !usage.target.is_example()
}

struct Sorter<'a> {
    project: &'a Project,
    changes: &'a Changes,
    files: ChangedFiles,
}

impl Sorter<'_> {
    fn add_module(&mut self, path: &str, module: &Module<'_>, is_opted_in: bool) {
        if self.changes.paths.contains(path) {
            self.add(path, module.text.clone(), is_opted_in);
        }
        for included in self.changed_files_included_by(path, module) {
            match syntax::read(&self.project.root.join(&included)) {
                Ok(text) => self.add(&included, text, is_opted_in),
                Err(_) if included.ends_with(".rs") => {}
                Err(_) => {
                    self.files.without_text.insert(included);
                }
            }
        }
    }

    fn add(&mut self, path: &str, today: String, is_opted_in: bool) {
        let earlier = self.changes.earlier_text(&self.project.root, path);
        // A diff does not keep the line ends, so the earlier text takes those of today's.
        let line_end = if today.contains("\r\n") { "\r\n" } else { "\n" };
        let mut earlier: String = earlier.lines().flat_map(|line| [line, line_end]).collect();
        if !today.is_empty() && !today.ends_with('\n') {
            earlier.truncate(earlier.len().saturating_sub(line_end.len()));
        }
        let versions = Versions { earlier, today };
        self.files.product.insert(path.to_owned(), versions);
        if is_opted_in {
            self.files.opted_in.insert(path.to_owned());
        }
    }

    /// The changed files that a module includes outside its test code.
    fn changed_files_included_by(&self, path: &str, module: &Module<'_>) -> Vec<String> {
        let root = &self.project.root;
        let file = root.join(path);
        let package_folder = module.uses[0].package.manifest_path.with_file_name("");
        let changed_among_includes = |code: &str| {
            let includes = included::paths(code, &file, package_folder.as_std_path());
            let mut changed = self.changes.paths.iter().collect::<Vec<_>>();
            changed.retain(|path| includes.iter().any(|it| root.join(path).starts_with(it)));
            changed.into_iter().cloned().collect::<Vec<String>>()
        };
        // Few files include a changed one, so the others are not parsed.
        let in_whole_file = changed_among_includes(&module.text);
        if in_whole_file.is_empty() {
            return in_whole_file;
        }
        let Some(items) = items::of_file(path, &module.text) else {
            return in_whole_file;
        };
        let product_code: Vec<&str> = items.iter().map(|item| item.text.as_str()).collect();
        changed_among_includes(&product_code.join("\n"))
    }

    /// Adds the deleted Rust files, since their items may have moved to other files.
    fn add_deleted_code(&mut self) {
        let changes = self.changes;
        for path in &changes.paths {
            let is_rust = Path::new(path).extension().is_some_and(|it| it == "rs");
            if is_rust && !self.project.root.join(path).exists() {
                self.add(path, String::new(), false);
            }
        }
    }
}
