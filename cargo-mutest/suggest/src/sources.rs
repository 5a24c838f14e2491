//! The project's files as the search reads them: their tests, types, functions and literals.

use super::stored::Place;
use mutest_engine::source::syntax::{self, Parsed};
use mutest_protocol::test_code;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{Attribute, Item, ItemFn, ItemMod};

/// The test program that compiles a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub package: String,
    /// What chooses it among its package's, such as `--lib`.
    pub flag: String,
    /// Its first file, from the workspace root.
    pub root: String,
    pub edition: String,
}

pub struct File {
    pub path: String,
    /// Less any byte-order mark.
    pub text: String,
    /// With spaces for its comments, so that any piece of it can stand on one line.
    bare: String,
    pub syntax: Parsed<syn::File>,
    pub target: Target,
    /// Its module path, each part followed by `::`.
    pub module: String,
    pub is_test_code: bool,
}

/// An item, and the inline modules around it.
pub struct Nested<'a> {
    pub item: &'a Item,
    pub modules: Vec<&'a ItemMod>,
}

impl File {
    pub fn parse(
        path: String,
        text: String,
        target: Target,
        module: String,
        is_test_code: bool,
    ) -> Option<File> {
        let tokens = syntax::tokenize(&text).ok()?;
        let mut bare: Vec<u8> = text
            .bytes()
            .map(|byte| if byte == b'\n' { byte } else { b' ' })
            .collect();
        leaves(tokens.clone(), &mut |range, _| {
            // The tokens of a doc comment all span that comment.
            if !["//", "/*"]
                .iter()
                .any(|opening| text[range.start..].starts_with(opening))
            {
                bare[range.clone()].copy_from_slice(&text.as_bytes()[range]);
            }
        });
        let bare = String::from_utf8(bare).ok()?;
        let syntax = tokens.parse().ok()?;
        Some(File {
            path,
            text,
            bare,
            syntax,
            target,
            module,
            is_test_code,
        })
    }

    pub fn between(&self, range: Range<usize>) -> &str {
        &self.bare[range]
    }

    pub fn code(&self, node: &impl Spanned) -> &str {
        self.between(node.span().byte_range())
    }

    pub fn items(&self) -> Vec<Nested<'_>> {
        fn walk<'a>(items: &'a [Item], modules: &[&'a ItemMod], found: &mut Vec<Nested<'a>>) {
            for item in items {
                found.push(Nested {
                    item,
                    modules: modules.to_vec(),
                });
                if let Item::Mod(
                    module @ ItemMod {
                        content: Some((_, inner)),
                        ..
                    },
                ) = item
                {
                    walk(inner, &[modules, &[module]].concat(), found);
                }
            }
        }
        let mut found = Vec::new();
        walk(&self.syntax.items, &[], &mut found);
        found
    }

    /// The `cfg` attributes among these, each on a line.
    pub fn conditions(&self, attributes: &[Attribute]) -> String {
        let conditions = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"));
        conditions
            .map(|attribute| format!("{}\n", self.code(attribute)))
            .collect()
    }

    pub fn is_product_line(&self, line: usize) -> bool {
        let holds = |nested: &Nested<'_>| {
            (nested.item.span().start().line..=nested.item.span().end().line).contains(&line)
        };
        let is_in_file = line <= self.text.lines().count();
        is_in_file
            && !self.is_test_code
            && !self
                .items()
                .iter()
                .any(|nested| nested.is_for_tests() && holds(nested))
    }
}

impl<'a> Nested<'a> {
    pub fn is_for_tests(&self) -> bool {
        let is_test_item = match self.item {
            Item::Fn(function) => test_code::is_test_code(&function.attrs),
            Item::Mod(module) => test_code::is_test_code(&module.attrs),
            _ => false,
        };
        is_test_item
            || self
                .modules
                .iter()
                .any(|module| test_code::is_test_code(&module.attrs))
    }

    /// Under `#[test]`, `#[tokio::test]` or the like.
    pub fn test(&self) -> Option<&'a ItemFn> {
        match self.item {
            Item::Fn(function) if test_code::is_plain_test(&function.attrs) => Some(function),
            _ => None,
        }
    }

    pub fn place(&self, after: Option<String>) -> Place {
        Place {
            modules: self
                .modules
                .iter()
                .map(|module| module.ident.to_string())
                .collect(),
            after,
        }
    }
}

/// Every token that holds no others, and each bracket, with its place.
pub fn leaves(tokens: TokenStream, visit: &mut impl FnMut(Range<usize>, Option<TokenTree>)) {
    for token in tokens {
        match token {
            TokenTree::Group(group)
                if group
                    .span_open()
                    .source_text()
                    .is_some_and(|it| "([{".contains(&it)) =>
            {
                visit(group.span_open().byte_range(), None);
                leaves(group.stream(), visit);
                visit(group.span_close().byte_range(), None);
            }
            TokenTree::Group(_) => {}
            leaf => visit(leaf.span().byte_range(), Some(leaf)),
        }
    }
}

/// The names and keywords in some code, with those that its format strings capture.
pub fn words(node: &impl ToTokens) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    leaves(node.to_token_stream(), &mut |_, token| match token {
        Some(TokenTree::Ident(name)) => drop(words.insert(name.to_string())),
        Some(TokenTree::Literal(text)) => {
            let text = text.to_string();
            words.extend(
                text.split('{')
                    .skip(1)
                    .filter_map(|rest| Some(rest.split_once(['}', ':'])?.0.to_owned())),
            );
        }
        _ => {}
    });
    words
}

#[cfg(test)]
pub fn sample(text: &str) -> File {
    let target = Target {
        root: "src/lib.rs".to_owned(),
        ..Target::default()
    };
    File::parse(
        target.root.clone(),
        text.to_owned(),
        target,
        String::new(),
        false,
    )
    .unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay() {
        let file = sample("/// é\nfn a() { b(\"// é\", /* é */ 1) // c\n}");
        let code = file
            .code(&file.syntax.items[0])
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert_eq!(code, "fn a() { b(\"// é\", 1) }");
    }
}
