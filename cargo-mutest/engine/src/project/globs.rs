//! Matches the user's globs against the workspace's files.

use crate::model::text::{self, offer};
use anyhow::{Result, ensure};
use globset::GlobBuilder;
use std::collections::BTreeSet;
use std::path::Path;

/// The `files` that any glob matches. Each glob must match one; `what` is where it was written.
pub fn matching(globs: &[String], files: &[String], what: &str) -> Result<BTreeSet<String>> {
    let mut matched = BTreeSet::new();
    for glob in globs {
        let pattern = glob.trim_start_matches("./").trim_end_matches('/');
        let by_name = !glob.contains('/');
        // A path is taken literally first, since a folder may be called `[id]`.
        let folder = if pattern == "." { "" } else { pattern };
        let is_below = |file: &&String| Path::new(file).starts_with(folder);
        let mut found: Vec<_> = files.iter().filter(is_below).collect();
        match GlobBuilder::new(pattern).literal_separator(true).build() {
            Ok(pattern) => {
                let matcher = pattern.compile_matcher();
                found.extend(files.iter().filter(|file| {
                    matcher.is_match(file) || by_name && matcher.is_match(file_name(file))
                }));
            }
            Err(error) => ensure!(
                !found.is_empty(),
                "{what}: `{glob}` is not a valid glob ({}){}",
                error.kind(),
                offer_file(pattern, files)
            ),
        }
        ensure!(
            !found.is_empty() && !glob.is_empty(),
            "{what}: `{glob}` matches no Rust file from the workspace root{}",
            offer_file(pattern, files)
        );
        matched.extend(found.into_iter().cloned());
    }
    Ok(matched)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name counts for more than the folder, which is often written from the wrong place.
fn offer_file(wanted: &str, files: &[String]) -> String {
    let name = text::nearest(file_name(wanted), files.iter().map(|file| file_name(file)));
    let files = files.iter().map(String::as_str);
    offer(wanted, files.filter(|file| Some(file_name(file)) == name))
}
