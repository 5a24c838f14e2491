//! Follows each target's `mod` declarations, to learn which files it compiles and in what role.

use super::outline::{Link, Outline};
use crate::model::text;
use crate::os::files;
use crate::project::Project;
use cargo_metadata::{Package, Target};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Product,
    /// Test code, or a module that is skipped.
    LeftOut,
    /// A build script or a procedural macro, which runs in the compiler.
    Build,
}

/// One way in which a file is compiled.
#[derive(Clone)]
pub struct Use<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
    pub role: Role,
    /// A module above it is opted in.
    pub is_opted_in: bool,
    /// Its module path, each part followed by `::`.
    pub module: String,
    /// What must hold for a build without tests to have it.
    pub conditions: Vec<String>,
}

pub struct Module<'a> {
    /// Less any byte-order mark.
    pub text: String,
    /// Only files that can declare others are parsed on the way.
    pub outline: Option<Outline>,
    pub uses: Vec<Use<'a>>,
}

/// The files of the packages, by their real paths.
pub fn walk<'a>(project: &Project, packages: &[&'a Package]) -> BTreeMap<PathBuf, Module<'a>> {
    let mut modules = BTreeMap::new();
    for (package, target) in packages
        .iter()
        .flat_map(|&package| package.targets.iter().map(move |t| (package, t)))
    {
        let role = match () {
            () if target.is_custom_build() || target.is_proc_macro() => Role::Build,
            () if target.is_test() || target.is_bench() => Role::LeftOut,
            () => Role::Product,
        };
        let root = target.src_path.as_std_path();
        let usage = Use {
            package,
            target,
            role,
            is_opted_in: false,
            module: String::new(),
            conditions: Vec::new(),
        };
        let mut queue = vec![(root.to_owned(), folder_of(root), usage)];
        let mut seen = HashSet::new();
        while let Some((path, folder, usage)) = queue.pop() {
            let Ok(real) = files::real(&path) else {
                continue;
            };
            if !real.starts_with(&project.home)
                && seen.insert((real.clone(), usage.role, usage.is_opted_in))
            {
                let module = modules.entry(real).or_insert_with(|| read(&path));
                queue.extend(module.enter(&path, &folder, usage));
            }
        }
    }
    modules
}

/// A file that is missing or is not UTF-8 is left for the compiler to complain of.
fn read<'a>(path: &Path) -> Module<'a> {
    let text = text::without_mark(&files::read(path).unwrap_or_default()).to_owned();
    let may_matter = ["mod ", "mod\t", "mod\n", "mod\r", "include!", "#!["]
        .iter()
        .any(|word| text.contains(word));
    Module {
        outline: may_matter.then(|| Outline::of(&text)),
        text,
        uses: Vec::new(),
    }
}

fn folder_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}

impl<'a> Module<'a> {
    /// Notes the use, and returns each child with the folder of that child's own submodules.
    fn enter(
        &mut self,
        path: &Path,
        folder: &Path,
        mut usage: Use<'a>,
    ) -> Vec<(PathBuf, PathBuf, Use<'a>)> {
        let mut found = Vec::new();
        if self
            .outline
            .as_ref()
            .is_some_and(|outline| outline.is_left_out)
        {
            usage.role = Role::LeftOut;
        }
        for child in self.outline.iter().flat_map(|outline| &outline.children) {
            let mut inner = usage.clone();
            inner.is_opted_in |= child.is_opted_in;
            inner.conditions.extend(child.conditions.iter().cloned());
            inner.role = if child.is_left_out {
                Role::LeftOut
            } else {
                inner.role
            };
            let below = folder.join(&child.within);
            let beside = |file: PathBuf| (folder_of(&file), file);
            let (folder, file) = match &child.link {
                Link::Module(name) => {
                    inner.module += &format!("{name}::");
                    let file = below.join(format!("{name}.rs"));
                    (
                        below.join(name),
                        if file.exists() {
                            file
                        } else {
                            below.join(name).join("mod.rs")
                        },
                    )
                }
                Link::Path(named) if !child.within.as_os_str().is_empty() => {
                    beside(below.join(named))
                }
                Link::Path(named) | Link::Include(named) => beside(folder_of(path).join(named)),
            };
            found.push((file, folder, inner));
        }
        self.uses.push(usage);
        found
    }
}
