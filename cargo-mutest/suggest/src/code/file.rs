//! One parsed source file, and the items in it.

use super::syntax::visit_leaves;
use crate::stored::Place;
use mutest_engine::source::syntax::{self, Parsed};
use mutest_protocol::test_code;
use proc_macro2::TokenStream;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{Attribute, Item, ItemFn, ItemMod};

/// The cargo target whose test binary compiles a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub package: String,
    /// The flag that chooses the target within its package, such as `--lib`.
    pub flag: String,
    /// The path of the target's root file from the workspace root, such as `src/lib.rs`.
    pub root: String,
    pub edition: String,
}

/// What is known of a file before its text is parsed. [`File`] describes the fields.
#[derive(Default)]
pub struct FileInfo {
    pub path: String,
    pub target: Target,
    pub module: String,
    pub is_test_code: bool,
}

/// A source file of the project.
pub struct File {
    /// The path from the workspace root, with `/`.
    pub path: String,
    /// The text, without a byte-order mark.
    pub text: String,
    /// The text with spaces in place of its comments, so that any piece of it can be put on one
    /// line. Every token has the same offset as in `text`.
    without_comments: String,
    pub syntax: Parsed<syn::File>,
    pub target: Target,
    /// The file's module path, with each part followed by `::`.
    pub module: String,
    /// Whether the whole file is only for tests.
    pub is_test_code: bool,
}

/// An item, and the inline modules around it.
#[derive(Clone)]
pub struct NestedItem<'a> {
    pub item: &'a Item,
    /// The outermost module comes first.
    pub modules: Vec<&'a ItemMod>,
}

impl File {
    pub fn parse(text: String, info: FileInfo) -> Option<File> {
        let tokens = syntax::tokenize(&text).ok()?;
        let without_comments = blank_comments(&text, tokens.clone())?;
        let syntax = tokens.parse().ok()?;
        Some(File {
            path: info.path,
            text,
            without_comments,
            syntax,
            target: info.target,
            module: info.module,
            is_test_code: info.is_test_code,
        })
    }

    /// The source in a range of bytes, without comments.
    pub fn code_in(&self, range: Range<usize>) -> &str {
        &self.without_comments[range]
    }

    /// The source of a node of this file, without comments.
    pub fn code_of(&self, node: &impl Spanned) -> &str {
        self.code_in(node.span().byte_range())
    }

    /// The items of the file and of its inline modules, in the order of the source.
    pub fn items(&self) -> Vec<NestedItem<'_>> {
        let mut found = Vec::new();
        collect_items(&self.syntax.items, &[], &mut found);
        found
    }

    /// The source of the `cfg` attributes among these attributes, each on a line.
    pub fn conditions(&self, attributes: &[Attribute]) -> String {
        attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"))
            .map(|attribute| format!("{}\n", self.code_of(attribute)))
            .collect()
    }

    /// The name by which the test harness knows a function in these inline modules of the file.
    pub fn path_of(&self, modules: &[String], function: &str) -> String {
        let inline: String = modules.iter().map(|name| format!("{name}::")).collect();
        format!("{}{inline}{function}", self.module)
    }

    /// Whether the file has this line, and the line is no part of the tests.
    pub fn is_product_line(&self, line: usize) -> bool {
        if self.is_test_code || line > self.text.lines().count() {
            return false;
        }
        let is_in_tests = self
            .items()
            .iter()
            .any(|nested| nested.is_for_tests() && nested.has_line(line));
        !is_in_tests
    }
}

/// The text with a space for each byte that is neither part of a token nor a line break.
fn blank_comments(text: &str, tokens: TokenStream) -> Option<String> {
    let mut bytes: Vec<u8> = text
        .bytes()
        .map(|byte| if byte == b'\n' { byte } else { b' ' })
        .collect();
    visit_leaves(tokens, &mut |range, _| {
        // A doc comment becomes tokens, all of which span that comment.
        let rest = &text[range.start..];
        let is_doc_comment = rest.starts_with("//") || rest.starts_with("/*");
        if !is_doc_comment {
            bytes[range.clone()].copy_from_slice(&text.as_bytes()[range]);
        }
    });
    String::from_utf8(bytes).ok()
}

fn collect_items<'a>(items: &'a [Item], modules: &[&'a ItemMod], found: &mut Vec<NestedItem<'a>>) {
    for item in items {
        found.push(NestedItem {
            item,
            modules: modules.to_vec(),
        });
        if let Item::Mod(module) = item
            && let Some((_, inner_items)) = &module.content
        {
            let mut inner_modules = modules.to_vec();
            inner_modules.push(module);
            collect_items(inner_items, &inner_modules, found);
        }
    }
}

impl<'a> NestedItem<'a> {
    /// Whether the item, or a module around it, is compiled only for tests.
    pub fn is_for_tests(&self) -> bool {
        let is_test_item = match self.item {
            Item::Fn(function) => test_code::is_test_code(&function.attrs),
            Item::Mod(module) => test_code::is_test_code(&module.attrs),
            _ => false,
        };
        let is_test_module = |module: &&ItemMod| test_code::is_test_code(&module.attrs);
        is_test_item || self.modules.iter().any(is_test_module)
    }

    /// The item as a function, if it has `#[test]`, `#[tokio::test]`, `#[rstest]` or the like.
    pub fn as_test(&self) -> Option<&'a ItemFn> {
        match self.item {
            Item::Fn(function) if test_code::is_test_function(&function.attrs) => Some(function),
            _ => None,
        }
    }

    /// The names of the inline modules around the item.
    pub fn module_names(&self) -> Vec<String> {
        self.modules
            .iter()
            .map(|module| module.ident.to_string())
            .collect()
    }

    /// The place in the item's module that follows the test with this name.
    pub fn place_after(&self, test_name: String) -> Place {
        Place {
            modules: self.module_names(),
            after: Some(test_name),
        }
    }

    fn has_line(&self, line: usize) -> bool {
        let span = self.item.span();
        (span.start().line..=span.end().line).contains(&line)
    }
}

/// A library's root file with this text.
#[cfg(test)]
pub fn sample_file(text: &str) -> File {
    let path = "src/lib.rs".to_owned();
    let target = Target {
        root: path.clone(),
        ..Target::default()
    };
    let info = FileInfo {
        path,
        target,
        ..FileInfo::default()
    };
    File::parse(text.to_owned(), info).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay() {
        let file = sample_file("/// é\nfn a() { b(\"// é\", /* é */ 1) // c\n}");

        let code = file.code_of(&file.syntax.items[0]);

        let words: Vec<&str> = code.split_whitespace().collect();
        assert_eq!(words.join(" "), "fn a() { b(\"// é\", 1) }");
    }
}
