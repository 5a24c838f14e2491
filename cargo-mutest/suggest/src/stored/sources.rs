//! Tells whether the project still has the code on which its suggested tests were proven.

use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::source::syntax;
use mutest_protocol::test_code;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::path::Path;
use syn::{Item, LitStr};

/// A digest of the project's Rust files, manifests and SQL, and of the files that they include.
///
/// Comments, layout and test functions do not count. So one suggested test can be added after
/// another, and so can the user's own tests.
pub fn digest(project: &Project) -> String {
    let mut paths: BTreeSet<String> = project.rust_files().into_iter().collect();
    paths.extend(project.sql_files());
    let mut listing = String::new();
    for path in paths {
        let full_path = project.root.join(&path);
        let text = syntax::read(&full_path).unwrap_or_default();
        let content = if path.ends_with(".rs") {
            rust_content(&text, &full_path)
        } else {
            text
        };
        listing += &path;
        listing += &files::digest(content.replace("\r\n", "\n"));
    }
    files::digest(listing)
}

/// What counts of a Rust file. Of a file that does not parse, everything counts.
fn rust_content(text: &str, path: &Path) -> String {
    let Ok(file) = syntax::parse_file(text) else {
        return text.to_owned();
    };
    let mut tokens = TokenStream::new();
    for attribute in &file.attrs {
        attribute.to_tokens(&mut tokens);
    }
    tokens.extend(without_tests(&file.items));

    let mut content = tokens.to_string();
    for included in included_files(tokens) {
        let bytes = std::fs::read(path.with_file_name(included)).unwrap_or_default();
        content += &String::from_utf8_lossy(&bytes);
    }
    content
}

/// The items without their tests, and without the modules that hold only tests and imports.
fn without_tests(items: &[Item]) -> TokenStream {
    let mut tokens = TokenStream::new();
    for item in items.iter().filter(|item| !is_only_tests(item)) {
        if let Item::Mod(module) = item
            && let Some((_, inner_items)) = &module.content
        {
            let attributes = &module.attrs;
            let name = &module.ident;
            let content = without_tests(inner_items);
            tokens.extend(quote::quote!(#(#attributes)* mod #name { #content }));
        } else {
            item.to_tokens(&mut tokens);
        }
    }
    tokens
}

fn is_only_tests(item: &Item) -> bool {
    match item {
        Item::Fn(function) => test_code::is_test_function(&function.attrs),
        Item::Mod(module) if test_code::is_test_code(&module.attrs) => {
            let is_test_or_import = |item| is_only_tests(item) || matches!(item, Item::Use(_));
            let content = module.content.as_ref();
            content.is_some_and(|(_, items)| items.iter().all(is_test_or_import))
        }
        _ => false,
    }
}

/// The paths that are given to `include_str!`, `include_bytes!` and `include!`.
fn included_files(tokens: TokenStream) -> Vec<String> {
    let mut paths = Vec::new();
    let mut last_name = String::new();
    for token in tokens {
        match token {
            TokenTree::Ident(name) => last_name = name.to_string(),
            TokenTree::Group(group) => match syn::parse2::<LitStr>(group.stream()) {
                Ok(path) if last_name.starts_with("include") => paths.push(path.value()),
                _ => paths.extend(included_files(group.stream())),
            },
            _ => {}
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    fn content(text: &str) -> String {
        rust_content(text, Path::new("lib.rs"))
    }

    #[test]
    fn tests_and_comments_may_change_but_neither_code_nor_helpers() {
        let code = "fn adult(age: u8) -> bool { age >= 18 }";
        let with_test = format!(
            "{code} // why\n#[cfg(test)] mod tests {{ use super::*; #[test] fn t() {{}} }}"
        );
        let with_helper = with_test.replace("#[test]", "");

        assert_eq!(content(code), content(&with_test));
        assert_ne!(content(code), content(&with_helper));
        assert_ne!(content(code), content(&code.replace("18", "21")));
    }

    #[test]
    fn an_included_file_counts() {
        let tokens = quote::quote!(
            fn f() {
                g("a", include_str!("rates.csv"))
            }
        );

        assert_eq!(included_files(tokens), ["rates.csv"]);
    }
}
