//! The names of files that a project can know of: each part of each string in its sources and manifests.

use super::{Project, manifests};
use std::collections::HashSet;
use std::path::Path;

/// Tools look for these in every folder above the one that they start in.
const SEARCHED: [&str; 5] = [
    "Cargo.toml",
    ".cargo",
    ".env",
    "rust-toolchain",
    "rust-toolchain.toml",
];

pub struct Names(HashSet<String>);

impl Names {
    pub fn of(project: &Project) -> Names {
        let mut names = Names(SEARCHED.map(str::to_owned).into());
        for entry in project.entries() {
            if let Some(target) = entry
                .path_is_symlink()
                .then(|| entry.path().read_link().ok())
                .flatten()
            {
                names.add_path(&target);
            }
            if entry
                .path()
                .extension()
                .is_some_and(|end| end == "rs" || end == "toml")
            {
                let text = std::fs::read_to_string(entry.path()).unwrap_or_default();
                // A quote in a comment or a `char` swaps inside and outside, so both count.
                let strings = text
                    .split(['"', '\''])
                    .filter(|piece| !piece.contains('\n'));
                names.0.extend(
                    strings
                        .flat_map(|string| string.split(['/', '\\']))
                        .map(str::to_owned),
                );
            }
        }
        manifests::path_dependencies(project)
            .iter()
            .for_each(|path| names.add_path(path));
        names
    }

    fn add_path(&mut self, path: &Path) {
        self.0
            .extend(path.iter().map(|part| part.to_string_lossy().into_owned()));
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}
