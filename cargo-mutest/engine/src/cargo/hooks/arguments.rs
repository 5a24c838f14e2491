//! Reads the arguments that cargo gives rustc and rustdoc.

use crate::os::files;
use std::ffi::{OsStr, OsString};
use std::path::Path;

/// The arguments of one run of rustc or rustdoc, as text.
pub struct Arguments {
    words: Vec<String>,
}

/// Replaces each `@file` with the lines of that file. Cargo writes such a file where a command
/// would be too long.
pub fn expand(words: &[OsString]) -> Vec<OsString> {
    let mut expanded = Vec::new();
    for word in words {
        match read_argument_file(word) {
            Some(text) => expanded.extend(text.lines().map(OsString::from)),
            None => expanded.push(word.clone()),
        }
    }
    expanded
}

fn read_argument_file(word: &OsStr) -> Option<String> {
    let path = word.to_str()?.strip_prefix('@')?;
    std::fs::read_to_string(path).ok()
}

impl Arguments {
    /// Takes words that have been through [`expand`].
    pub fn new(expanded: &[OsString]) -> Arguments {
        let words = expanded
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        Arguments { words }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    /// The values of a flag that cargo writes as two words, such as `--crate-type lib`.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.words
            .array_windows()
            .filter(move |pair: &&[String; 2]| pair[0] == flag)
            .map(|pair| pair[1].as_str())
    }

    /// The first value of a flag, or an empty text if the flag is missing.
    pub fn value(&self, flag: &str) -> &str {
        self.values(flag).next().unwrap_or_default()
    }

    /// Whether cargo is compiling a crate. Its questions to rustc and the probes of build scripts
    /// pass through the hooks too.
    pub fn is_cargos_crate(&self) -> bool {
        let Ok(cargos_crate) = std::env::var("CARGO_CRATE_NAME") else {
            return false;
        };
        self.values("--crate-name").any(|name| name == cargos_crate)
    }

    /// Whether the crate is a procedural macro or a build script.
    pub fn is_for_the_build(&self) -> bool {
        let is_macro = self.values("--crate-type").any(|kind| kind == "proc-macro");
        is_macro || self.value("--crate-name").starts_with("build_script_")
    }

    /// Whether the compiler makes code that can run, which it does not for `cargo check`.
    pub fn emits_code(&self) -> bool {
        let mut words = self.words.iter();
        words.any(|word| word.starts_with("--emit=") && word.contains("link"))
    }

    /// The flags with which a binary finds the shared libraries that build scripts have made.
    ///
    /// Cargo puts the folder of such a library on the loader's path only if it lies below the
    /// target directory, and mutest's target directory is apart from the build directory.
    pub fn rpath_flags(&self, build_directory: &Path) -> Vec<String> {
        let mut flags = Vec::new();
        for folder in self.values("-L").filter_map(native_search_folder) {
            let path = Path::new(folder);
            if path.starts_with(build_directory) && holds_shared_library(path) {
                for word in ["-Xlinker", "-rpath", "-Xlinker", folder] {
                    flags.push(format!("-Clink-arg={word}"));
                }
            }
        }
        flags
    }
}

/// The folder in a value of `-L`, unless that folder is searched only for Rust crates.
fn native_search_folder(value: &str) -> Option<&str> {
    match value.split_once('=') {
        Some(("dependency", _)) => None,
        Some(("native" | "all", folder)) => Some(folder),
        _ => Some(value),
    }
}

fn holds_shared_library(folder: &Path) -> bool {
    files::entries(folder).any(|entry| {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        name.ends_with(".so") || name.contains(".so.") || name.ends_with(".dylib")
    })
}
