//! Separates a file's *interface*, which can decide whether other code compiles, from the rest.
//!
//! Most edits change only the body of a function, or add a test. Neither makes a mutant elsewhere
//! compile, so what earlier builds have shown of that mutant still holds.

use super::syntax;
use crate::os::files;
use mutest_protocol::test_code;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Block, ImplItemFn, ItemFn, Signature, TraitItemFn};

/// With one of these words, code may implement a trait or run something at compile time.
const FAR_REACHING_WORDS: [&str; 4] = ["impl", "const", "static", "macro_rules"];

/// A digest of the file's interface. Comments and formatting do not change it, but documentation
/// does, since it may hold doctests.
pub fn digest(text: &str) -> String {
    let mut interface = String::new();
    let mut copied_up_to = 0;
    for part in private_parts(text) {
        interface += &text[copied_up_to..part.start];
        copied_up_to = part.end;
    }
    interface += &text[copied_up_to..];
    match syntax::tokenize(&interface) {
        Ok(tokens) => files::digest(tokens.to_string()),
        Err(_) => files::digest(interface),
    }
}

/// The tests and the bodies that are no part of the interface, in order. A file that does not
/// parse has none.
pub fn private_parts(text: &str) -> Vec<Range<usize>> {
    let mut finder = Finder {
        text,
        parts: Vec::new(),
    };
    if let Ok(file) = syntax::parse_file(text) {
        finder.visit_file(&file);
    }
    finder.parts.sort_by_key(|part| part.start);
    finder.parts
}

/// Whether the code has one of the [`FAR_REACHING_WORDS`]. The lifetime `'static` is not one.
pub fn may_reach_far(code: &str) -> bool {
    let is_separator = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '\'');
    let mut words = code.split(is_separator);
    words.any(|word| FAR_REACHING_WORDS.contains(&word))
}

struct Finder<'a> {
    text: &'a str,
    parts: Vec<Range<usize>>,
}

impl Finder<'_> {
    fn add(&mut self, part: Range<usize>) {
        if !may_reach_far(&self.text[part.clone()]) {
            self.parts.push(part);
        }
    }

    /// The body of a `const fn` stays in the interface, since it may run at compile time.
    fn add_body(&mut self, signature: &Signature, body: &Block) {
        if signature.constness.is_none() {
            self.add(body.brace_token.span.join().byte_range());
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item_fn(&mut self, function: &ItemFn) {
        if test_code::is_test_function(&function.attrs) {
            self.add(function.span().byte_range());
        } else {
            self.add_body(&function.sig, &function.block);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &ImplItemFn) {
        self.add_body(&function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &TraitItemFn) {
        if let Some(body) = &function.default {
            self.add_body(&function.sig, body);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "struct Id(u8);
        impl Id { fn é(&self) -> u8 { let a: &'static str = \"\"; 1 } const fn two() -> u8 { 2 } }
        #[test] fn checks() { assert!(true); }";

    fn changes_interface(old: &str, new: &str) -> bool {
        assert!(CODE.contains(old));
        digest(&CODE.replace(old, new)) != digest(CODE)
    }

    #[test]
    fn bodies_tests_and_comments_are_no_part_of_the_interface() {
        assert!(!changes_interface("; 1 }", "; 1 + 1 }"));
        assert!(!changes_interface("#[test]", "#[test] fn new() {} #[test]"));
        assert!(!changes_interface("struct", "// An id.\r\n\tstruct"));
    }

    #[test]
    fn whatever_can_make_other_code_compile_is() {
        assert!(changes_interface("struct", "#[derive(Default)] struct"));
        assert!(changes_interface("(&self)", "(self)"));
        assert!(changes_interface("{ 2 }", "{ 3 }"));
        assert!(changes_interface("; 1 }", "; impl Copy for Id {} 1 }"));
        assert!(changes_interface("true", "const { Id::two() > 1 }"));
    }
}
