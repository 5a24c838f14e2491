//! Walks the module tree of each target, to learn which files it compiles and in what role.

use super::outline::{Child, Link, Outline};
use super::syntax;
use crate::os::files;
use crate::project::Project;
use cargo_metadata::{Package, Target};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// The files of some packages, by their real paths.
pub type Modules<'a> = BTreeMap<PathBuf, Module<'a>>;

/// One source file.
pub struct Module<'a> {
    /// Its text, without a byte-order mark.
    pub text: String,
    /// Its outline, if the walk had to parse the file.
    outline: Option<Outline>,
    /// The ways in which it is compiled. Several targets, or several `mod` declarations, may name
    /// the same file.
    pub uses: Vec<Use<'a>>,
}

/// One way in which a file is compiled.
#[derive(Clone)]
pub struct Use<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
    pub role: Role,
    /// Whether a module above the file is opted in.
    pub is_opted_in: bool,
    /// The file's module path, each part followed by `::`.
    pub module: String,
    /// The `cfg` conditions under which a build without tests has the file.
    pub conditions: Vec<String>,
}

/// What a file is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// Code that the tests test.
    Product,
    /// Test code, or a module that is skipped.
    LeftOut,
    /// A build script or a procedural macro, which runs during the build.
    Build,
}

/// Finds every file that the targets of these packages compile.
pub fn walk<'a>(project: &Project, packages: &[&'a Package]) -> Modules<'a> {
    let mut modules = Modules::new();
    for package in packages {
        for target in &package.targets {
            walk_target(project, Declared::root_of(package, target), &mut modules);
        }
    }
    modules
}

fn walk_target<'a>(project: &Project, root: Declared<'a>, modules: &mut Modules<'a>) {
    let mut pending = vec![root];
    let mut seen = HashSet::new();
    while let Some(mut file) = pending.pop() {
        // A file that does not exist is left for the compiler to report.
        let Ok(real_path) = files::real(&file.path) else {
            continue;
        };
        let is_our_copy = real_path.starts_with(&project.home);
        let key = (real_path.clone(), file.usage.role, file.usage.is_opted_in);
        if is_our_copy || !seen.insert(key) {
            continue;
        }

        let module = modules
            .entry(real_path)
            .or_insert_with(|| Module::read(&file.path));
        if let Some(outline) = &module.outline {
            if outline.is_left_out {
                file.usage.role = Role::LeftOut;
            }
            pending.extend(outline.children.iter().map(|child| file.child(child)));
        }
        module.uses.push(file.usage);
    }
}

impl<'a> Module<'a> {
    /// Reads a file, and parses it only if it may declare other files or have inner attributes.
    fn read(path: &Path) -> Module<'a> {
        const SIGNS: [&str; 6] = ["mod ", "mod\t", "mod\n", "mod\r", "include!", "#!["];
        // A file that is not UTF-8 is left for the compiler to report.
        let text = syntax::read(path).unwrap_or_default();
        let needs_parsing = SIGNS.iter().any(|sign| text.contains(sign));
        Module {
            outline: needs_parsing.then(|| Outline::of(&text)),
            text,
            uses: Vec::new(),
        }
    }

    /// The file's outline. The file is parsed now unless the walk has parsed it already.
    pub(super) fn take_outline(&mut self) -> Outline {
        self.outline
            .take()
            .unwrap_or_else(|| Outline::of(&self.text))
    }
}

/// A file that a target or another file declares, and that the walk has yet to read.
struct Declared<'a> {
    path: PathBuf,
    /// The folder in which the file's own `mod name;` declarations are looked up.
    submodule_folder: PathBuf,
    usage: Use<'a>,
}

impl<'a> Declared<'a> {
    fn root_of(package: &'a Package, target: &'a Target) -> Declared<'a> {
        let role = if target.is_custom_build() || target.is_proc_macro() {
            Role::Build
        } else if target.is_test() || target.is_bench() {
            Role::LeftOut
        } else {
            Role::Product
        };
        let usage = Use {
            package,
            target,
            role,
            is_opted_in: false,
            module: String::new(),
            conditions: Vec::new(),
        };
        Declared::at(target.src_path.clone().into(), usage)
    }

    /// A file that is named by its path. Its submodules lie beside it.
    fn at(path: PathBuf, usage: Use<'a>) -> Declared<'a> {
        Declared {
            submodule_folder: folder_of(&path).to_owned(),
            path,
            usage,
        }
    }

    /// Finds a file that this one declares, by the compiler's rules.
    fn child(&self, child: &Child) -> Declared<'a> {
        let mut usage = self.usage.clone();
        usage.is_opted_in |= child.is_opted_in;
        usage.conditions.extend_from_slice(&child.conditions);
        if child.is_left_out {
            usage.role = Role::LeftOut;
        }

        let folder = self.submodule_folder.join(&child.within);
        let is_in_inline_module = !child.within.as_os_str().is_empty();
        match &child.link {
            Link::Module(name) => {
                usage.module += &format!("{name}::");
                Declared {
                    path: module_file(&folder, name),
                    submodule_folder: folder.join(name),
                    usage,
                }
            }
            Link::Path(path) if is_in_inline_module => Declared::at(folder.join(path), usage),
            Link::Path(path) | Link::Include(path) => {
                Declared::at(folder_of(&self.path).join(path), usage)
            }
        }
    }
}

/// The file of `mod name;`, which is `name.rs` or else `name/mod.rs`.
fn module_file(folder: &Path, name: &str) -> PathBuf {
    let file = folder.join(format!("{name}.rs"));
    if file.exists() {
        file
    } else {
        folder.join(name).join("mod.rs")
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
