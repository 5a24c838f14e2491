//! Splits a Rust file into the parts that `--incremental` follows one by one.
//!
//! An edit of a test matters only where that test runs, and an edit of a body only where its
//! function is called. All that remains of the file is its *frame*: types, signatures, constants,
//! macros, and the functions whose calls nothing logs. An edit of the frame may matter anywhere.

mod global_state;
#[cfg(test)]
mod tests;
mod usage;

pub use usage::Usage;

use super::syntax;
use crate::os::files;
use mutest_protocol::{markers, test_code};
use quote::ToTokens;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, ImplItemFn, ItemFn, ItemImpl, ItemMod, ItemTrait, TraitItemFn};
use usage::Word;

/// The attributes that are known not to read documentation. Any other may turn it into behaviour,
/// as clap does with the text of `--help`.
const INERT_ATTRIBUTES: [&str; 13] = [
    "allow",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "forbid",
    "inline",
    "must_use",
    "mutate",
    "track_caller",
    "warn",
];

/// Digests of the parts of one file. Plain comments and layout change none of them.
#[derive(Default)]
pub struct Parts {
    pub frame: String,
    /// The documentation that only doctests depend on.
    pub documentation: String,
    /// In the order of the file.
    pub bodies: Vec<Body>,
    pub tests: Vec<TestFunction>,
    /// Whether the code has a way to pass something from one test of a process to another.
    pub has_global_state: bool,
}

pub struct Body {
    pub range: Range<usize>,
    pub digest: String,
}

pub struct TestFunction {
    pub name: String,
    pub digest: String,
}

/// Splits a file. `is_logged` says whether each call of the function with this body is logged. A
/// file that does not parse is all frame.
pub fn split(text: &str, usage: &Usage, is_logged: &dyn Fn(&Range<usize>) -> bool) -> Parts {
    let Ok(tokens) = syntax::tokenize(text) else {
        return Parts::all_frame(text);
    };
    let words = usage::words((*tokens).clone());
    let has_global_state = global_state::is_among((*tokens).clone());
    let Ok(file) = tokens.parse::<syn::File>() else {
        return Parts::all_frame(text);
    };
    let mut splitter = Splitter {
        text,
        usage,
        is_logged,
        words: &words,
        is_under_macro: false,
        taken: Vec::new(),
        documentation: String::new(),
        parts: Parts::default(),
    };
    splitter.take_documentation(&file.attrs);
    splitter.visit_file(&file);
    Parts {
        frame: splitter.digest_of_frame(),
        documentation: files::digest(&splitter.documentation),
        has_global_state,
        ..splitter.parts
    }
}

impl Parts {
    fn all_frame(text: &str) -> Parts {
        Parts {
            frame: files::digest(text),
            has_global_state: true,
            ..Parts::default()
        }
    }
}

struct Splitter<'a> {
    text: &'a str,
    usage: &'a Usage,
    is_logged: &'a dyn Fn(&Range<usize>) -> bool,
    /// The words of the whole file.
    words: &'a [Word],
    /// Whether an item around the present one has an attribute that is not inert.
    is_under_macro: bool,
    /// The pieces of the text that are no part of the frame.
    taken: Vec<Range<usize>>,
    documentation: String,
    parts: Parts,
}

impl Splitter<'_> {
    fn take_documentation(&mut self, attributes: &[Attribute]) {
        if self.is_under_macro || !are_inert(attributes) {
            return;
        }
        for attribute in attributes {
            let range = attribute.span().byte_range();
            let is_comment = self.text[range.clone()].starts_with('/');
            if is_comment {
                self.documentation += &attribute.to_token_stream().to_string();
                self.taken.push(range);
            }
        }
        // A line that moves to the next item may turn into another doctest.
        if attributes.iter().any(|it| it.path().is_ident("doc")) {
            self.documentation.push('\n');
        }
    }

    fn take_function(&mut self, attributes: &[Attribute], body: &Block) {
        let range = body.brace_token.span.join().byte_range();
        // syn lists the attributes inside a body among those of the function.
        let outer = attributes.partition_point(|it| it.span().byte_range().start < range.start);
        self.take_documentation(&attributes[..outer]);
        if (self.is_logged)(&range) && !self.usage.reaches_far(self.words_in(&range)) {
            self.taken.push(range.clone());
            let digest = files::digest(body.to_token_stream().to_string());
            self.parts.bodies.push(Body { range, digest });
        }
    }

    /// Takes a test, unless its code may also run or matter outside that test.
    fn take_test(&mut self, test: &ItemFn) {
        let range = test.span().byte_range();
        let name = syntax::plain_name(&test.sig.ident);
        let has_parameters = !test.sig.inputs.is_empty();
        let is_elsewhere = |word: &&Word| !range.contains(&word.offset);
        let mut other_words = self.words.iter().filter(is_elsewhere);
        let is_used = self.usage.may_call(&name)
            || other_words.any(|word| word.may_mean_function(&name, has_parameters));
        let is_private = matches!(test.vis, syn::Visibility::Inherited);
        if is_private && !is_used && !self.usage.reaches_far(self.words_in(&range)) {
            self.taken.push(range);
            let digest = files::digest(test.to_token_stream().to_string());
            self.parts.tests.push(TestFunction { name, digest });
        }
    }

    fn words_in(&self, range: &Range<usize>) -> &[Word] {
        let start = self.words.partition_point(|it| it.offset < range.start);
        let end = self.words.partition_point(|it| it.offset < range.end);
        &self.words[start..end]
    }

    /// Visits what an item with these attributes holds.
    fn enter(&mut self, attributes: &[Attribute], visit_content: impl FnOnce(&mut Self)) {
        self.take_documentation(attributes);
        let was_under_macro = self.is_under_macro;
        self.is_under_macro |= !are_inert(attributes);
        visit_content(self);
        self.is_under_macro = was_under_macro;
    }

    fn digest_of_frame(&mut self) -> String {
        self.taken.sort_by_key(|range| range.start);
        let mut frame = String::new();
        let mut copied_up_to = 0;
        for range in &self.taken {
            frame += &self.text[copied_up_to..range.start];
            frame.push(' ');
            copied_up_to = range.end;
        }
        frame += &self.text[copied_up_to..];
        match syntax::tokenize(&frame) {
            Ok(tokens) => files::digest(tokens.to_string()),
            Err(_) => files::digest(frame),
        }
    }
}

impl Visit<'_> for Splitter<'_> {
    fn visit_item_fn(&mut self, function: &ItemFn) {
        if test_code::is_test_function(&function.attrs) {
            self.take_test(function);
        } else {
            self.take_function(&function.attrs, &function.block);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &ImplItemFn) {
        self.take_function(&function.attrs, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &TraitItemFn) {
        if let Some(body) = &function.default {
            self.take_function(&function.attrs, body);
        }
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        self.enter(&item.attrs, |this| visit::visit_item_mod(this, item));
    }

    fn visit_item_impl(&mut self, item: &ItemImpl) {
        self.enter(&item.attrs, |this| visit::visit_item_impl(this, item));
    }

    fn visit_item_trait(&mut self, item: &ItemTrait) {
        self.enter(&item.attrs, |this| visit::visit_item_trait(this, item));
    }
}

fn are_inert(attributes: &[Attribute]) -> bool {
    attributes.iter().all(|attribute| {
        let is_named = |name: &&str| markers::ends_with(attribute.path(), name);
        INERT_ATTRIBUTES.iter().any(is_named)
    })
}
