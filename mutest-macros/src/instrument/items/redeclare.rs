//! Gives constants their new types and values, once the whole item has been instrumented.
//!
//! A constant may stand inside a function. If it changed any earlier, then the ids of that
//! function's mutants would follow from generated code.

use crate::instrument::compiler;
use crate::tokens::{is_sign, regroup};
use mutest_protocol::listing::Point;
use proc_macro2::{Ident, TokenStream, TokenTree};

/// The new `: Type = value` of one constant.
pub struct Redeclaration {
    name: String,
    name_at: Point,
    tokens: TokenStream,
}

impl Redeclaration {
    pub fn new(name: &Ident, tokens: TokenStream) -> Redeclaration {
        Redeclaration {
            name: name.to_string(),
            name_at: compiler::start(name.span()),
            tokens,
        }
    }

    /// Returns the code with the constant declared anew, or `None` if it does not declare it.
    ///
    /// The search goes backwards, since the copies of a function's body come before the body
    /// itself, and run only while some other mutant is on.
    pub fn apply(&self, code: TokenStream) -> Option<TokenStream> {
        let mut tokens: Vec<TokenTree> = code.into_iter().collect();
        for index in (0..tokens.len()).rev() {
            if self.is_name(&tokens[index]) {
                let rest = &tokens[index + 1..];
                let length = rest.iter().position(|token| is_sign(token, ';'))?;
                tokens.splice(index + 1..index + 1 + length, self.tokens.clone());
                return Some(tokens.into_iter().collect());
            }
            let TokenTree::Group(group) = &tokens[index] else {
                continue;
            };
            if let Some(contents) = self.apply(group.stream()) {
                tokens[index] = regroup(group, contents).into();
                return Some(tokens.into_iter().collect());
            }
        }
        None
    }

    fn is_name(&self, token: &TokenTree) -> bool {
        let TokenTree::Ident(word) = token else {
            return false;
        };
        *word == self.name && compiler::start(word.span()) == self.name_at
    }
}
