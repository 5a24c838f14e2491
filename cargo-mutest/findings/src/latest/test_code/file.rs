//! Sorts the contents of one file into tests, their helpers and doctests.

use crate::latest::functions::digest;
use mutest_engine::source::syntax;
use mutest_protocol::test_code;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeSet, HashSet};
use syn::{Item, ItemFn, ItemMacro, ItemMod};

/// The items of one file, reduced to what the digests need.
#[derive(Default)]
pub struct FileContents {
    pub tests: Vec<TestFunction>,
    /// The names of the modules in other files that only tests compile, such as the `support` of
    /// `#[cfg(test)] mod support;`.
    pub test_modules: Vec<String>,
    other_items: Vec<OtherItem>,
    /// The names of the macros that the file defines and whose expansions hold tests.
    test_macros: HashSet<String>,
}

pub struct TestFunction {
    pub name: String,
    pub digest: String,
    pub identifiers: BTreeSet<String>,
}

/// An item that is not a test function.
struct OtherItem {
    code: String,
    origin: Origin,
}

/// Whether code belongs to the product or to its tests.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Product,
    Tests,
}

impl Origin {
    /// The origin of code that has these attributes and lies within code of this origin.
    fn under(self, attributes: &[syn::Attribute]) -> Origin {
        if test_code::is_test_code(attributes) {
            Origin::Tests
        } else {
            self
        }
    }
}

impl FileContents {
    /// Reads a file. One that does not parse counts as a single helper, since it may hold anything.
    pub fn of(text: &str) -> FileContents {
        let mut contents = FileContents::default();
        match syntax::parse_file(text) {
            Ok(file) => contents.read_items(&file.items, Origin::Product.under(&file.attrs)),
            Err(_) => contents.other_items.push(OtherItem {
                code: text.to_owned(),
                origin: Origin::Tests,
            }),
        }
        contents
    }

    /// For a file that is test code as a whole, whatever the attributes of its items say.
    pub fn treat_all_items_as_helpers(&mut self) {
        for item in &mut self.other_items {
            item.origin = Origin::Tests;
        }
    }

    pub fn has_helpers(&self) -> bool {
        self.helpers().any(|code| !code.is_empty())
    }

    /// The digest of all test code in the file other than its test functions.
    pub fn helper_digest(&self) -> String {
        digest(&self.helpers().collect::<String>())
    }

    fn helpers(&self) -> impl Iterator<Item = &str> {
        self.other_items
            .iter()
            .filter(|item| item.origin == Origin::Tests)
            .map(|item| item.code.as_str())
    }

    fn read_items(&mut self, items: &[Item], around: Origin) {
        for item in items {
            let origin = around.under(syntax::attributes_of(item));
            match item {
                Item::Fn(function) if test_code::is_test_function(&function.attrs) => {
                    self.tests.push(TestFunction::of(function));
                }
                Item::Mod(module) => self.read_module(module, origin),
                // Most new tests bring an import, which changes no old test.
                Item::Use(_) => {}
                Item::Macro(call) if self.writes_tests(call) => {
                    if let Some(defined) = &call.ident {
                        self.test_macros.insert(syntax::plain_name(defined));
                    }
                    self.add_item(item, Origin::Tests);
                }
                _ => self.add_item(item, origin),
            }
        }
    }

    fn read_module(&mut self, module: &ItemMod, origin: Origin) {
        if let Some((_, items)) = &module.content {
            self.read_items(items, origin);
        } else if test_code::is_test_code(&module.attrs) {
            self.test_modules.push(syntax::plain_name(&module.ident));
        }
    }

    fn add_item(&mut self, item: &Item, origin: Origin) {
        let code = item.to_token_stream().to_string();
        self.other_items.push(OtherItem { code, origin });
    }

    /// Whether a macro's call or definition gives rise to tests.
    fn writes_tests(&self, call: &ItemMacro) -> bool {
        let name = syntax::last_name(&call.mac.path);
        test_code::is_test_macro(&name)
            || self.test_macros.contains(&name)
            || test_code::tokens_hold_test_code(call.mac.tokens.clone())
    }
}

impl TestFunction {
    fn of(function: &ItemFn) -> TestFunction {
        let tokens = function.to_token_stream();
        let digest = digest(&tokens.to_string());
        let mut identifiers = BTreeSet::new();
        collect_identifiers(tokens, &mut identifiers);
        TestFunction {
            name: function.sig.ident.to_string(),
            digest,
            identifiers,
        }
    }
}

fn collect_identifiers(tokens: TokenStream, found: &mut BTreeSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Ident(identifier) => {
                found.insert(identifier.to_string());
            }
            TokenTree::Group(group) => collect_identifiers(group.stream(), found),
            _ => {}
        }
    }
}

/// The code blocks in a file's doc comments, joined into one text.
pub fn doctests(text: &str) -> String {
    let doc_lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")))
        .collect();
    let docs = doc_lines.join("\n");
    // Prose and code alternate between the fences, and prose comes first.
    docs.split("```").skip(1).step_by(2).collect()
}
