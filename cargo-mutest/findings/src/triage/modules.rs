//! The modules of a report's files, among which an import can be followed.

use mutest_engine::source::module_of_path;
use syn::Item;

/// A file, or a module that is written inside one.
pub struct Module<'a> {
    /// The folder that holds the `src` of its crate.
    package: &'a str,
    /// Its path from the root of its crate.
    names: Vec<String>,
    pub items: &'a [Item],
}

#[derive(Default)]
pub struct Modules<'a> {
    pub all: Vec<Module<'a>>,
}

impl<'a> Modules<'a> {
    pub fn add_file(&mut self, path: &'a str, file: &'a syn::File) {
        let package = path.rsplit_once("src/").map_or(path, |(above, _)| above);
        let module = module_of_path(path);
        let names = module.split_terminator("::").map(str::to_owned).collect();
        self.add(package, names, &file.items);
    }

    fn add(&mut self, package: &'a str, names: Vec<String>, items: &'a [Item]) {
        for item in items {
            if let Item::Mod(inner) = item
                && let Some((_, content)) = &inner.content
            {
                let mut inner_names = names.clone();
                inner_names.push(inner.ident.to_string());
                self.add(package, inner_names, content);
            }
        }
        self.all.push(Module {
            package,
            names,
            items,
        });
    }

    /// The index of the module that has these very items.
    pub fn index_of(&self, items: &[Item]) -> Option<usize> {
        let mut modules = self.all.iter();
        modules.position(|module| std::ptr::eq(module.items, items))
    }

    /// The index of the module that a path such as `crate::shop` names in the module `from`.
    pub fn follow(&self, from: usize, path: &[String]) -> Option<usize> {
        let start = &self.all[from];
        let is_in_own_crate = ["crate", "super", "self"].contains(&path.first()?.as_str());
        let mut names = start.names.clone();
        for step in path {
            match step.as_str() {
                "crate" => names.clear(),
                "super" => _ = names.pop()?,
                "self" => {}
                _ => names.push(step.clone()),
            }
        }
        let fits = |index: &usize| {
            let module = &self.all[*index];
            is_in_own_crate && module.package == start.package && module.names == names
        };
        // A library and a binary of one package have two roots, which cannot be told apart.
        let mut found = (0..self.all.len()).filter(fits);
        found.next().filter(|_| found.next().is_none())
    }
}
