//! Reads the arguments that cargo gives rustc and rustdoc.

use std::ffi::OsString;
use std::path::Path;

/// With each `@file` replaced by its lines. Cargo writes one where a command would be too long.
pub fn expand(words: &[OsString]) -> Vec<OsString> {
    let lines = |word: &OsString| {
        let text = std::fs::read_to_string(word.to_str()?.strip_prefix('@')?).ok()?;
        Some(text.lines().map(OsString::from).collect())
    };
    words
        .iter()
        .flat_map(|word| lines(word).unwrap_or(vec![word.clone()]))
        .collect()
}

/// The flags with which a binary finds the shared libraries that build scripts have made. Cargo puts
/// those on the loader's path only below the target directory, and ours is apart from the builds.
pub fn library_paths(arguments: &[String], build_directory: &Path) -> Vec<String> {
    let is_shared =
        |name: &str| name.ends_with(".so") || name.contains(".so.") || name.ends_with(".dylib");
    let holds_one = |folder: &&str| {
        let mut names = Path::new(folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        Path::new(folder).starts_with(build_directory)
            && names.any(|name| is_shared(&name.to_string_lossy()))
    };
    let searched = values(arguments, "-L").filter(|path| !path.starts_with("dependency="));
    let folders = searched.map(|path| {
        ["native=", "all="]
            .iter()
            .find_map(|kind| path.strip_prefix(kind))
            .unwrap_or(path)
    });
    let words = folders
        .filter(holds_one)
        .flat_map(|folder| ["-Xlinker", "-rpath", "-Xlinker", folder]);
    words.map(|word| format!("-Clink-arg={word}")).collect()
}

/// The values of a flag, in the form that cargo writes.
pub fn values<'a>(arguments: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    arguments
        .array_windows()
        .filter(move |[name, _]| name == flag)
        .map(|[_, value]| value.as_str())
}
