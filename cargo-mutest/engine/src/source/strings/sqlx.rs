//! What mutest knows of sqlx: the data with which its macros compile offline, and its tests.
//!
//! `cargo sqlx prepare` stores the columns and the parameters of each query in a file that is named
//! for the query's hash. A mutant has the same columns and parameters, so its file is the
//! original's, with another query in it.

use super::text::Text;
use super::written::{self, Usage};
use crate::os::files;
use crate::project::Project;
use crate::source::syntax;
use mutest_protocol::{markers, test_code};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::Visit;

const ENTRY_PREFIX: &str = "query-";

/// The files that `cargo sqlx prepare` has written in a workspace.
#[derive(Default)]
pub struct OfflineData {
    /// The content of each, by its path from the workspace root.
    entries: BTreeMap<String, Value>,
}

impl OfflineData {
    pub fn of(project: &Project) -> OfflineData {
        let mut entries = BTreeMap::new();
        for entry in project.entries() {
            let name = entry.file_name().to_string_lossy();
            if name.starts_with(ENTRY_PREFIX)
                && name.ends_with(".json")
                && let Some(path) = project.relative(entry.path())
                && let Some(content) = files::recall::<Value>(entry.path())
            {
                entries.insert(path, content);
            }
        }
        OfflineData { entries }
    }

    pub(super) fn describes(&self, query: &str) -> bool {
        self.entries.values().any(|entry| entry["query"] == query)
    }

    /// The files that describe a mutant of a query, by their paths from the workspace root.
    pub(super) fn entries_for(&self, query: &str, mutated: &str) -> BTreeMap<String, String> {
        let hash = format!("{:x}", Sha256::digest(mutated));
        let mut files = BTreeMap::new();
        for (path, entry) in &self.entries {
            if entry["query"] == query
                && let Some((folder, _)) = path.rsplit_once(ENTRY_PREFIX)
            {
                let mut entry = entry.clone();
                entry["query"] = mutated.into();
                entry["hash"] = hash.as_str().into();
                let path = format!("{folder}{ENTRY_PREFIX}{hash}.json");
                files.insert(path, entry.to_string());
            }
        }
        files
    }
}

/// The files that a copy needs in order to compile offline, once the file at `path` has this text.
pub fn entries_for_edit(project: &Project, path: &str, edited: &str) -> BTreeMap<String, String> {
    let original = syntax::read(&project.root.join(path)).unwrap_or_default();
    let before = queries_in(path, &original);
    let after = queries_in(path, edited);
    // An edit that deletes a query changes none of the others.
    if before == after || before.len() != after.len() {
        return BTreeMap::new();
    }
    let data = OfflineData::of(project);
    let changed = before.iter().zip(&after);
    changed
        .filter(|(_, mutated)| !data.describes(mutated))
        .flat_map(|(query, mutated)| data.entries_for(query, mutated))
        .collect()
}

/// The queries that sqlx's macros may check in a file. One that is not Rust is a query as a whole.
fn queries_in(path: &str, text: &str) -> Vec<String> {
    if !path.ends_with(".rs") {
        return vec![text.to_owned()];
    }
    let Ok(tokens) = syntax::tokenize(text) else {
        return Vec::new();
    };
    let strings = written::strings(&tokens, &[]);
    strings
        .iter()
        .filter(|string| string.usage == Usage::CheckedQuery)
        .map(|string| Text::of(string, text, |_| None).value)
        .collect()
}

/// The names of the test functions for which `#[sqlx::test]` makes a database of their own. A name
/// that another kind of test has too is left out.
pub fn tests_with_own_database(project: &Project) -> BTreeSet<String> {
    let mut tests = TestFunctions::default();
    for path in project.rust_files() {
        if path.ends_with(".rs")
            && let Ok(text) = syntax::read(&project.root.join(path))
            && let Ok(file) = syntax::parse_file(&text)
        {
            tests.visit_file(&file);
        }
    }
    &tests.with_own_database - &tests.others
}

#[derive(Default)]
struct TestFunctions {
    with_own_database: BTreeSet<String>,
    others: BTreeSet<String>,
}

impl Visit<'_> for TestFunctions {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        let is_from_sqlx = |attribute: &syn::Meta| {
            let names = attribute.path().segments.iter();
            names.map(|name| &name.ident).eq(["sqlx", "test"])
        };
        let is_sqlx_test = markers::unconditional(&function.attrs)
            .iter()
            .any(is_from_sqlx);
        let name = function.sig.ident.to_string();
        // sqlx makes no database for a test that takes no pool or connection.
        if is_sqlx_test && !function.sig.inputs.is_empty() {
            self.with_own_database.insert(name);
        } else if is_sqlx_test || test_code::is_test_function(&function.attrs) {
            self.others.insert(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_mutant_gets_the_entry_of_its_query_under_its_own_hash() {
        let entry = json!({ "query": "a", "hash": "1", "describe": { "columns": [] } });
        let data = OfflineData {
            entries: [("api/.sqlx/query-1.json".to_owned(), entry)].into(),
        };
        let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let files = data.entries_for("a", "abc");
        let written: Value =
            serde_json::from_str(&files[&format!("api/.sqlx/query-{hash}.json")]).unwrap();

        let expected = json!({ "query": "abc", "hash": hash, "describe": { "columns": [] } });
        assert_eq!(written, expected);
        assert!(data.entries_for("b", "abc").is_empty());
    }

    #[test]
    fn only_a_sqlx_test_that_takes_a_pool_has_its_own_database() {
        let code = "#[sqlx::test(fixtures(\"a\"))] async fn own(pool: PgPool) {}
            mod inner { #[sqlx::test] async fn bare() {} #[tokio::test] async fn shared() {} }";
        let mut tests = TestFunctions::default();
        tests.visit_file(&syntax::parse_file(code).unwrap());
        assert_eq!(Vec::from_iter(tests.with_own_database), ["own"]);
        assert_eq!(Vec::from_iter(tests.others), ["bare", "shared"]);
    }
}
