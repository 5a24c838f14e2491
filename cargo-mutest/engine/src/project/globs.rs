//! Matches the user's globs against the files of the workspace.
//!
//! A glob may be a folder (`src/billing`), a pattern for whole paths (`src/**/*.rs`), or, if it has
//! no `/`, a pattern for file names in any folder (`*_generated.rs`).

use crate::model::text;
use anyhow::{Result, bail, ensure};
use globset::GlobBuilder;
use std::collections::BTreeSet;
use std::path::Path;

/// The `files` that any of the globs matches. A glob that matches none is an error, which begins
/// with `origin`: the flag or the setting in which the user wrote the glob.
pub fn matching(globs: &[String], files: &[String], origin: &str) -> Result<BTreeSet<String>> {
    let mut matched = BTreeSet::new();
    for glob in globs {
        matched.extend(matching_one(glob, files, origin)?.into_iter().cloned());
    }
    Ok(matched)
}

fn matching_one<'a>(glob: &str, files: &'a [String], origin: &str) -> Result<Vec<&'a String>> {
    let pattern = glob.trim_start_matches("./").trim_end_matches('/');

    // The glob is first taken as a plain path, since a folder may be called `[id]`.
    let folder = if pattern == "." { "" } else { pattern };
    let mut found: Vec<&String> = files
        .iter()
        .filter(|file| Path::new(file).starts_with(folder))
        .collect();

    match GlobBuilder::new(pattern).literal_separator(true).build() {
        Ok(compiled) => {
            let matcher = compiled.compile_matcher();
            let is_for_names = !glob.contains('/');
            found.extend(files.iter().filter(|file| {
                matcher.is_match(file) || (is_for_names && matcher.is_match(file_name(file)))
            }));
        }
        Err(error) if found.is_empty() => bail!(
            "{origin}: `{glob}` is not a valid glob ({}){}",
            error.kind(),
            offer_file(pattern, files)
        ),
        Err(_) => {}
    }
    ensure!(
        !found.is_empty() && !glob.is_empty(),
        "{origin}: `{glob}` matches no Rust file from the workspace root{}",
        offer_file(pattern, files)
    );
    Ok(found)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The "did you mean" of an error. The file's name counts for more than its folder, because a path
/// is often written from the wrong starting point.
fn offer_file(wanted: &str, files: &[String]) -> String {
    let paths = || files.iter().map(String::as_str);
    let nearest_name = text::nearest(file_name(wanted), paths().map(file_name));
    let with_that_name = paths().filter(|path| Some(file_name(path)) == nearest_name);
    text::offer(wanted, with_that_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matched(glob: &str) -> Result<Vec<String>> {
        let files = ["src/lib.rs", "src/[id/page.rs", "src/tax/rates.rs"].map(String::from);
        let found = matching(&[glob.to_owned()], &files, "--file")?;
        Ok(found.into_iter().collect())
    }

    #[test]
    fn a_glob_is_a_folder_a_pattern_for_paths_or_a_pattern_for_names() {
        assert_eq!(matched("./src/tax/").unwrap(), ["src/tax/rates.rs"]);
        assert_eq!(matched("src/[id").unwrap(), ["src/[id/page.rs"]);
        assert_eq!(matched("src/*.rs").unwrap(), ["src/lib.rs"]);
        assert_eq!(matched("rat*.rs").unwrap(), ["src/tax/rates.rs"]);
    }

    #[test]
    fn a_glob_that_matches_nothing_offers_the_file_with_the_nearest_name() {
        let error = matched("src/rate.rs").unwrap_err().to_string();
        assert!(
            error.ends_with("did you mean `src/tax/rates.rs`?"),
            "{error}"
        );
    }
}
