//! Chooses the environment variables that can change a verdict.
//!
//! Most variables differ between two jobs of a CI and matter to no test, so all cannot count.

use super::mentions::Mentions;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

/// The starts of the names that the compiler, libtest and common libraries read by themselves.
const READ_BY_TOOLS: [&str; 17] = [
    "BOLERO_",
    "CARGO_BUILD_RUST",
    "CARGO_ENCODED_",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
    "DATABASE_URL",
    "INSTA_",
    "LC_",
    "NEXTEST_",
    "PROPTEST_",
    "QUICKCHECK_",
    "RUSTDOCFLAGS",
    "RUSTFLAGS",
    "RUST_MIN_STACK",
    "RUST_TEST_",
    "SQLX_",
    "TZ",
];
/// These only say where things lie, or a test gets another value for them.
const PLACES: [&str; 4] = ["CARGO_TARGET_DIR", "OLDPWD", "PWD", "TMPDIR"];

/// The values of the variables that count, by their names.
pub fn counted(
    mentions: &Mentions,
    read_by_build: &BTreeSet<String>,
) -> BTreeMap<String, OsString> {
    let mut counted = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().into_owned();
        if counts(&name, mentions, read_by_build) {
            counted.insert(name, value);
        }
    }
    counted
}

fn counts(name: &str, mentions: &Mentions, read_by_build: &BTreeSet<String>) -> bool {
    let is_read = mentions.has(name)
        || has_mentioned_prefix(name, mentions)
        || read_by_build.contains(name)
        || READ_BY_TOOLS.iter().any(|start| name.starts_with(start));
    is_read && !PLACES.contains(&name)
}

/// Whether the code may put the name together, as from `APP`, `app`, `APP_` or `APP_{key}`.
fn has_mentioned_prefix(name: &str, mentions: &Mentions) -> bool {
    name.match_indices('_').any(|(end, _)| {
        let prefix = &name[..end];
        let is_of_tool = ["", "CARGO", "GITHUB", "RUNNER", "RUSTUP"].contains(&prefix);
        !is_of_tool && mentions.has_prefix_of_variables(prefix)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_counts_if_the_code_the_build_or_a_tool_may_read_it() {
        let mut mentions = Mentions::default();
        mentions.add_file(r#"var("RATE"); prefix("app"); format!("SHOP_{key}"); env!("CARGO")"#);
        let read_by_build = BTreeSet::from(["CC".to_owned()]);
        let is_counted = |name| counts(name, &mentions, &read_by_build);
        for name in ["RATE", "APP_DB_PORT", "SHOP_TAX", "CC", "PROPTEST_CASES"] {
            assert!(is_counted(name), "{name}");
        }
        for name in ["GITHUB_SHA", "CARGO_HOME", "CARGO_TARGET_DIR", "APPLE", "_"] {
            assert!(!is_counted(name), "{name}");
        }
    }
}
