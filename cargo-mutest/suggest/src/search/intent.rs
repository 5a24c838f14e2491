//! Tells the panics that the author meant from those that may be bugs.

use crate::code::syntax::{macro_name, words};
use crate::code::{File, Function, Index};
use mutest_engine::source::syntax;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprIf, Lit, Macro, Meta};

/// Whether the function around this line documents that it panics, or asserts something there.
pub fn is_intended_at(file: &File, line: usize, index: &Index<'_>) -> bool {
    let mut in_file = index
        .functions
        .iter()
        .filter(|function| function.file.path == file.path);
    let Some(function) = in_file.find(|function| has_line(function.body, line)) else {
        return false;
    };
    let mut finder = AssertionFinder {
        line,
        is_in_branch: false,
        has_found: false,
    };
    finder.visit_block(function.body);
    finder.has_found || documents_panic(function)
}

/// Whether some test code calls a function that documents that it panics. The panic itself may be
/// in a function further in.
pub fn is_documented_for(code: &str, index: &Index<'_>) -> bool {
    let Ok(tokens) = syntax::tokenize(code) else {
        return false;
    };
    let used = words(&*tokens);
    let is_called = |function: &Function<'_>| {
        // Many types have a `new`, so a function without a receiver counts only with its type.
        let is_method = function.signature.receiver().is_some();
        let has_owner = is_method || function.owner().is_none_or(|owner| used.contains(&owner));
        has_owner && used.contains(&function.name().to_string())
    };
    index
        .functions
        .iter()
        .any(|function| is_called(function) && documents_panic(function))
}

fn documents_panic(function: &Function<'_>) -> bool {
    let mut lines = Vec::new();
    for attribute in function.attributes {
        if let Meta::NameValue(doc) = &attribute.meta
            && doc.path.is_ident("doc")
            && let Expr::Lit(syn::ExprLit {
                lit: Lit::Str(line),
                ..
            }) = &doc.value
        {
            lines.push(line.value());
        }
    }
    announces_panic(&lines.join(" "))
}

/// Whether a text says that something panics, and not that it never does.
fn announces_panic(documentation: &str) -> bool {
    const DENIALS: [&str; 8] = [
        "never", "not", "no", "cannot", "without", "won't", "doesn't", "can't",
    ];
    let text = documentation.to_lowercase();
    let text_words: Vec<&str> = text
        .split(|letter: char| !letter.is_alphabetic() && letter != '\'')
        .filter(|word| !word.is_empty())
        .collect();
    text_words.iter().enumerate().any(|(position, word)| {
        let neighbours = [position.wrapping_sub(1), position + 1];
        let [before, after] =
            neighbours.map(|neighbour| text_words.get(neighbour).copied().unwrap_or_default());
        ["panic", "panics"].contains(word)
            && !DENIALS.contains(&before)
            && !["never", "free"].contains(&after)
    })
}

fn has_line(node: &impl Spanned, line: usize) -> bool {
    let span = node.span();
    (span.start().line..=span.end().line).contains(&line)
}

/// Looks for an assertion that begins at a line. A `panic!` under an `if` is one, written by hand.
struct AssertionFinder {
    line: usize,
    is_in_branch: bool,
    has_found: bool,
}

impl Visit<'_> for AssertionFinder {
    fn visit_expr_if(&mut self, branch: &ExprIf) {
        let was_in_branch = std::mem::replace(&mut self.is_in_branch, true);
        visit::visit_expr_if(self, branch);
        self.is_in_branch = was_in_branch;
    }

    fn visit_macro(&mut self, call: &Macro) {
        let name = macro_name(call);
        let is_assertion = name.contains("assert") || (name == "panic" && self.is_in_branch);
        self.has_found |= is_assertion && call.span().start().line == self.line;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    const CODE: &str = r#"fn a(n: u8) -> u8 {
        assert!(n < 9);
        if n == 1 { panic!("one") }
        if n == 2 { unreachable!() }
        9 / n }
        /// # Panics
        fn b(n: u8) -> u8 { 9 / n }
        /// Never panics.
        fn c(n: u8) -> u8 { 9 / n }"#;

    #[test]
    fn an_asserted_or_documented_panic_is_intended() {
        let files = [sample_file(CODE)];
        let index = Index::of(&files);

        let intended: Vec<usize> = (1..=9)
            .filter(|&line| is_intended_at(&files[0], line, &index))
            .collect();

        assert_eq!(intended, [2, 3, 7]);
        assert!(is_documented_for("a(b(0))", &index));
        assert!(!is_documented_for("a(c(0))", &index));
    }
}
