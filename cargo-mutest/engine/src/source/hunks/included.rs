//! Finds the files and folders that a Rust file has the compiler read, such as migrations.

use crate::os::files;
use crate::source::syntax;
use proc_macro2::{TokenStream, TokenTree};
use std::path::{Path, PathBuf};

/// Parts of the names of the macros and attributes that read files, as in `include_str!`,
/// `sqlx::migrate!`, `sqlx::query_file!` and `#[template(path = "page.html")]`.
const SIGNS: [&str; 7] = [
    "include", "migrat", "embed", "_file", "template", "grammar", "folder",
];

/// The folder that a macro for migrations reads if it is given none.
const MIGRATIONS: &str = "migrations";

/// The paths that the code may include. `file` is the path of its own file. Each macro has its own
/// rule for where a path starts, so every usual start is given, whether or not the path exists.
pub fn paths(code: &str, file: &Path, package_folder: &Path) -> Vec<PathBuf> {
    if !SIGNS.iter().any(|sign| code.contains(sign)) {
        return Vec::new();
    }
    let mut names = Vec::new();
    if let Ok(tokens) = syntax::tokenize(code) {
        find_names(tokens.clone(), &mut names);
    }
    let starts = [
        file.with_file_name(""),
        package_folder.to_owned(),
        package_folder.join("src"),
        package_folder.join("templates"),
    ];
    let mut paths = Vec::new();
    for name in &names {
        let relative = name.trim_start_matches("$CARGO_MANIFEST_DIR");
        let relative = relative.trim_start_matches('/');
        for start in &starts {
            let path = files::normalised(&start.join(relative));
            // A string such as "" or ".." is no name of an included folder.
            if !file.starts_with(&path) {
                paths.push(path);
            }
        }
    }
    paths
}

/// Collects the strings that are given to the macros and attributes which read files.
fn find_names(tokens: TokenStream, names: &mut Vec<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        let text_before = |back: usize| match index.checked_sub(back) {
            Some(position) if !matches!(tokens[position], TokenTree::Group(_)) => {
                tokens[position].to_string()
            }
            _ => String::new(),
        };
        let is_attribute = text_before(1) == "#" || text_before(2) + &text_before(1) == "#!";
        let name = if is_attribute {
            let first = group.stream().into_iter().next();
            first.map(|first| first.to_string()).unwrap_or_default()
        } else if text_before(1) == "!" {
            text_before(2)
        } else {
            String::new()
        };

        if name.contains("migrat") && group.stream().is_empty() {
            names.push(MIGRATIONS.to_owned());
        } else if SIGNS.iter().any(|sign| name.contains(sign)) {
            collect_strings(group.stream(), names);
        } else if !is_attribute {
            // A file that an attribute includes is documentation.
            find_names(group.stream(), names);
        }
    }
}

fn collect_strings(tokens: TokenStream, strings: &mut Vec<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect_strings(group.stream(), strings),
            TokenTree::Literal(literal) => {
                if let syn::Lit::Str(string) = syn::Lit::new(literal) {
                    strings.push(string.value());
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn includes(code: &str, path: &str) -> bool {
        let found = paths(code, Path::new("/api/src/db/mod.rs"), Path::new("/api"));
        found.iter().any(|found| Path::new(path).starts_with(found))
    }

    #[test]
    fn a_path_starts_at_the_file_or_at_the_package() {
        assert!(includes(r#"f(include_str!("../a.sql"))"#, "/api/src/a.sql"));
        assert!(includes("sqlx::migrate!()", "/api/migrations/001.sql"));
        assert!(includes(
            r#"query_file!("sql/a.sql", id)"#,
            "/api/sql/a.sql"
        ));
        let from_manifest = r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/key"))"#;
        assert!(includes(from_manifest, "/api/key"));
    }

    #[test]
    fn documentation_and_plain_strings_include_nothing() {
        assert!(!includes(r#"#![doc = include_str!("a.md")]"#, "/api/a.md"));
        assert!(!includes(r#"include("a.sql")"#, "/api/a.sql"));
        assert!(!includes(r#"include_str!(concat!("/", "a"))"#, "/api/b"));
    }
}
