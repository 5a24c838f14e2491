//! Gathers the file names that a project mentions.
//!
//! A test can only open a file outside the workspace, or start a program, whose name the project
//! knows. This lets a run copy or build only those. A name counts as known if it is a part of any
//! string in a Rust or TOML file, of the target of a symbolic link, or of a dependency's path.

use super::{Project, manifests};
use std::collections::HashSet;
use std::path::Path;

/// The names that tools look for in every folder above the one in which they start.
const SEARCHED_BY_TOOLS: [&str; 5] = [
    "Cargo.toml",
    ".cargo",
    ".env",
    "rust-toolchain",
    "rust-toolchain.toml",
];

pub struct Names(HashSet<String>);

impl Names {
    pub(super) fn of(project: &Project) -> Names {
        let mut names = Names(SEARCHED_BY_TOOLS.into_iter().map(String::from).collect());
        for entry in project.entries() {
            let path = entry.path();
            if entry.path_is_symlink()
                && let Ok(target) = path.read_link()
            {
                names.add_path(&target);
            }
            let extension = path.extension().unwrap_or_default();
            if extension == "rs" || extension == "toml" {
                names.add_strings(&std::fs::read_to_string(path).unwrap_or_default());
            }
        }
        for path in manifests::path_dependencies(project) {
            names.add_path(&path);
        }
        names
    }

    /// Whether the project mentions a name.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    fn add_path(&mut self, path: &Path) {
        for part in path {
            self.0.insert(part.to_string_lossy().into_owned());
        }
    }

    /// Adds the parts of everything that stands between two quotes on one line.
    ///
    /// A quote in a comment or in a `char` swaps what seems to be inside and outside a string, so
    /// both count. A name too many does no harm.
    fn add_strings(&mut self, text: &str) {
        for piece in text.split(['"', '\'']) {
            if !piece.contains('\n') {
                self.0.extend(piece.split(['/', '\\']).map(String::from));
            }
        }
    }
}
