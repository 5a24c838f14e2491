//! Opts in the constants that opted-in functions name, and the types in their signatures.
//!
//! Names are not resolved as the compiler does it. Each is taken to mean the nearest declaration
//! that fits it. A wrong guess only makes or misses a mutant, and changes no verdict.
//!
//! Every opted-in function counts, even one that `--exclude`, `--package` or a diff leaves out of
//! this run. So a file has the same mutants whichever other files are chosen.

pub mod names;
pub mod reader;
#[cfg(test)]
mod tests;

use super::modules::{self, Module, Modules, Role, Use};
use crate::project::{self, Project};
use cargo_metadata::Package;
use mutest_protocol::operators::{self, ATTRIBUTE, CONSTANT};
use names::{Name, is_capitalised};
use reader::{Declared, FileItems, Kind};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The qualifiers that name some module of the same crate.
const RELATIVE_MODULES: [&str; 3] = ["crate", "self", "super"];

/// The declarations of the workspace's files.
#[derive(Default)]
pub struct Index {
    /// By path from the workspace root.
    pub files: BTreeMap<String, IndexedFile>,
}

pub struct IndexedFile {
    pub declared: FileItems,
    /// The indices of the items that are opted in, by a marker or by being named.
    opted_in: BTreeSet<usize>,
    /// The file's own module, or the name of its crate if it is the root.
    module: String,
    package: String,
    /// The members of the workspace that its package depends on.
    dependencies: Vec<String>,
    is_product: bool,
}

/// One declaration of the index.
#[derive(Clone, Copy)]
struct Entry<'a> {
    path: &'a str,
    file: &'a IndexedFile,
    index: usize,
}

/// How well a declaration fits a name. An earlier field weighs more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Nearness {
    is_local: bool,
    is_in_named_module: bool,
    is_in_same_file: bool,
    is_in_same_package: bool,
}

impl Index {
    /// Reads the `walked` files of these packages, and those of the members that may name their
    /// constants. `named_files` are opted in whole. The index is empty if no family needs it.
    pub fn read(
        project: &Project,
        packages: &[&Package],
        walked: &Modules<'_>,
        named_files: &BTreeSet<String>,
    ) -> Index {
        let mut index = Index::default();
        let families = &project.settings.operators;
        if families.iter().all(|name| operators::is_early_family(name)) {
            return index;
        }
        let dependants = modules::walk(project, &dependants(project, packages, named_files));
        for (real_path, module) in dependants.iter().chain(walked) {
            if let Some(path) = project.relative(real_path) {
                let file = IndexedFile::read(module, named_files.contains(&path));
                index.files.insert(path, file);
            }
        }
        index.opt_in_what_is_named();
        index
    }

    /// The constants and types of a file that are opted in, and have something to mutate.
    pub fn opted_in(&self, path: &str) -> Vec<&Declared> {
        let Some(file) = self.files.get(path) else {
            return Vec::new();
        };
        let items = file.opted_in.iter();
        let items = items.map(|&index| &file.declared.items[index]);
        let may_have_mutants = |item: &&Declared| match &item.kind {
            Kind::Constant(_) | Kind::Initialiser => true,
            Kind::Type(edits) => !edits.is_empty(),
            Kind::Function | Kind::ConstFunction => false,
        };
        items.filter(may_have_mutants).collect()
    }

    /// Every declaration of every file.
    pub fn items(&self) -> impl Iterator<Item = &Declared> {
        self.files.values().flat_map(|file| &file.declared.items)
    }

    /// Opts in what is marked, then what that names, and so on.
    fn opt_in_what_is_named(&mut self) {
        let resolver = Resolver::new(self);
        let mut pending: Vec<Entry<'_>> = self.entries().collect();
        pending.retain(|entry| entry.item().scope.is_opted_in);

        let mut opted_in: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
        while let Some(entry) = pending.pop() {
            if !entry.file.is_product || entry.item().scope.is_left_out {
                continue;
            }
            let in_file = opted_in.entry(entry.path.to_owned()).or_default();
            if in_file.insert(entry.index) {
                pending.extend(resolver.named_by(entry));
            }
        }
        for (path, file) in &mut self.files {
            file.opted_in = opted_in.remove(path).unwrap_or_default();
        }
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.files.iter().flat_map(|(path, file)| {
            (0..file.declared.items.len()).map(move |index| Entry { path, file, index })
        })
    }
}

/// The other members that depend on one of these packages, and that may have opted-in code.
fn dependants<'a>(
    project: &'a Project,
    packages: &[&Package],
    named_files: &BTreeSet<String>,
) -> Vec<&'a Package> {
    let mut members = project.metadata.workspace_packages();
    members.retain(|member| {
        let dependencies = member_dependencies(member);
        let is_dependency = |package: &&Package| dependencies.contains(&package.name.to_string());
        let holds = |path: &String| project.is_in_package(path, member);
        let may_opt_in = project::has_runtime(member) || named_files.iter().any(holds);
        may_opt_in && !packages.contains(member) && packages.iter().any(is_dependency)
    });
    members
}

fn member_dependencies(package: &Package) -> Vec<String> {
    let dependencies = package.dependencies.iter();
    let local = dependencies.filter(|dependency| dependency.path.is_some());
    local.map(|dependency| dependency.name.clone()).collect()
}

impl IndexedFile {
    fn read(module: &Module<'_>, is_named: bool) -> IndexedFile {
        let is_product = |usage: &&Use<'_>| usage.role == Role::Product;
        let product = module.uses.iter().find(is_product);
        let usage = product.unwrap_or(&module.uses[0]);
        let mut uses = module.uses.iter().filter(is_product);
        let is_whole = is_named || uses.any(|usage| usage.is_opted_in);
        let own_module = usage.module.split("::").filter(|part| !part.is_empty());
        IndexedFile {
            declared: reader::read(&module.text, is_whole),
            opted_in: BTreeSet::new(),
            module: own_module
                .last()
                .unwrap_or(&usage.target.name)
                .replace('-', "_"),
            package: usage.package.name.to_string(),
            dependencies: member_dependencies(usage.package),
            is_product: product.is_some(),
        }
    }
}

impl<'a> Entry<'a> {
    fn item(self) -> &'a Declared {
        &self.file.declared.items[self.index]
    }

    fn module(self) -> &'a str {
        let inline = self.item().scope.modules.last();
        inline.unwrap_or(&self.file.module)
    }
}

/// Finds the declarations that names mean.
struct Resolver<'a> {
    /// All but the plain functions.
    by_name: HashMap<&'a str, Vec<Entry<'a>>>,
    /// The names of the workspace's modules and crates.
    modules: HashSet<&'a str>,
}

impl<'a> Resolver<'a> {
    fn new(index: &'a Index) -> Resolver<'a> {
        let mut resolver = Resolver {
            by_name: HashMap::new(),
            modules: HashSet::from(RELATIVE_MODULES),
        };
        let files = index.files.values();
        resolver.modules.extend(files.map(|file| &*file.module));
        for entry in index.entries() {
            let item = entry.item();
            resolver.modules.insert(entry.module());
            if !matches!(item.kind, Kind::Function | Kind::ConstFunction) {
                resolver.by_name.entry(&item.name).or_default().push(entry);
            }
        }
        resolver
    }

    /// The constants that the body of an item names, and the types in its signature or its fields.
    fn named_by(&self, from: Entry<'a>) -> Vec<Entry<'a>> {
        let item = from.item();
        let is_skipped = |family: &str| item.scope.skipped.iter().any(|name| name == family);
        let is_type = |entry: &Entry<'_>| matches!(entry.item().kind, Kind::Type(_));
        let mut named = Vec::new();
        if !is_skipped(CONSTANT) {
            let names = item.body.names.iter();
            let meanings = names.flat_map(|name| self.meanings(name, from));
            named.extend(meanings.filter(|entry| !is_type(entry)));
        }
        if !is_skipped(ATTRIBUTE) {
            let meanings = item.types.iter().flat_map(|name| self.meanings(name, from));
            named.extend(meanings.filter(is_type));
        }
        named
    }

    /// The nearest declarations that a name in `from` may mean. `cfg` may choose among several.
    fn meanings(&self, name: &Name, from: Entry<'a>) -> Vec<Entry<'a>> {
        let mut name = name.clone();
        let owner = &from.item().scope.owner;
        if name.qualifier.as_deref() == Some("Self") {
            name.qualifier = owner.clone();
        } else if name.last == "Self" {
            name.last = owner.clone().unwrap_or_default();
        }
        let name = from.file.declared.imports.follow(&name);

        let mut meanings = self.by_name.get(&*name.last).cloned().unwrap_or_default();
        let nearness = |entry: &Entry<'_>| self.nearness(name, from, *entry);
        let best = meanings.iter().filter_map(nearness).max();
        meanings.retain(|entry| best.is_some() && nearness(entry) == best);
        meanings
    }

    /// How well `to` fits a name that stands in `from`, or `None` if it cannot be meant.
    fn nearness(&self, name: &Name, from: Entry<'_>, to: Entry<'_>) -> Option<Nearness> {
        let scope = &to.item().scope;
        let is_in_same_file = from.path == to.path;
        let is_in_same_package = from.file.package == to.file.package;
        let is_visible = match &scope.local_to {
            Some(around) => is_in_same_file && around.contains(&from.item().name_at),
            None => is_in_same_package || from.file.dependencies.contains(&to.file.package),
        };
        let fits = match (&name.qualifier, &scope.owner) {
            (qualifier, Some(_)) => *qualifier == scope.owner,
            (Some(module), None) => !is_capitalised(module) && self.modules.contains(&**module),
            (None, None) => is_in_same_file || from.file.declared.imports.has_glob,
        };
        let is_in_named_module = match name.qualifier.as_deref() {
            None | Some("self") => is_in_same_file && from.module() == to.module(),
            Some(module) => module == to.module(),
        };
        (is_visible && fits).then_some(Nearness {
            is_local: scope.local_to.is_some(),
            is_in_named_module,
            is_in_same_file,
            is_in_same_package,
        })
    }
}
