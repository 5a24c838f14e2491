//! Sets aside the function bodies that nest too deeply, before an item is parsed. Parsing and
//! rewriting such a body would overflow the compiler's stack.

use crate::tokens::{is_sign, is_word, regroup, with_visible_grouping};
use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::VecDeque;

/// How many brackets, operators, method calls and `else` branches may lie within one another.
pub const LIMIT: usize = 256;

/// The word that stands between the braces of a body that was set aside.
pub const PLACEHOLDER: &str = "__mutest_as_written";

/// The punctuation that makes a syntax tree one level deeper.
const NESTING_SIGNS: &str = "+-*/%&|^.?";

/// The bodies that were taken out of an item, in the order of the source.
#[derive(Default)]
pub struct DeepBodies {
    bodies: VecDeque<Group>,
}

impl DeepBodies {
    /// Returns the tokens with a placeholder for each body that is past the limit. Since this
    /// rebuilds every group, it also turns invisible groups into parentheses where they matter.
    pub fn take_from(&mut self, tokens: TokenStream) -> TokenStream {
        let mut output = Vec::new();
        let mut is_in_signature = false;
        for token in tokens {
            if is_word(&token, "fn") {
                is_in_signature = true;
            } else if is_sign(&token, ';') {
                is_in_signature = false;
            }
            let TokenTree::Group(group) = &token else {
                output.push(token);
                continue;
            };
            let is_body = is_in_signature && group.delimiter() == Delimiter::Brace;
            if is_body {
                is_in_signature = false;
            }
            let contents = if is_body && depth(group.stream(), LIMIT) > LIMIT {
                self.bodies.push_back(group.clone());
                Ident::new(PLACEHOLDER, group.span()).into_token_stream()
            } else {
                self.take_from(group.stream())
            };
            output.push(with_visible_grouping(regroup(group, contents).into()));
        }
        output.into_iter().collect()
    }

    /// Puts each body back in the place of its placeholder.
    pub fn put_back(mut self, tokens: TokenStream) -> TokenStream {
        if self.bodies.is_empty() {
            return tokens;
        }
        self.replace_placeholders(tokens)
    }

    fn replace_placeholders(&mut self, tokens: TokenStream) -> TokenStream {
        let restored = tokens.into_iter().map(|token| match token {
            TokenTree::Group(group) if is_placeholder(&group) => {
                self.bodies.pop_front().unwrap_or(group).into()
            }
            TokenTree::Group(group) => {
                let contents = self.replace_placeholders(group.stream());
                regroup(&group, contents).into()
            }
            other => other,
        });
        restored.collect()
    }
}

fn is_placeholder(group: &Group) -> bool {
    let first = group.stream().into_iter().next();
    first.is_some_and(|token| is_word(&token, PLACEHOLDER))
}

/// An upper estimate of the depth of the tokens' syntax tree. It looks into no more than
/// `levels_left` groups within one another, so that it cannot overflow the stack itself.
fn depth(tokens: TokenStream, levels_left: usize) -> usize {
    let mut deepest = 0;
    // These two describe the current statement, or the current element of a list.
    let mut operators = 0;
    let mut deepest_group = 0;
    let mut follows_block = false;
    for token in tokens {
        let block_has_ended = follows_block && !is_word(&token, "else") && !is_sign(&token, '.');
        if block_has_ended || is_sign(&token, ';') || is_sign(&token, ',') {
            operators = 0;
            deepest_group = 0;
        }
        follows_block = false;
        if let TokenTree::Group(group) = &token {
            if levels_left == 0 {
                return 1;
            }
            follows_block = group.delimiter() == Delimiter::Brace;
            deepest_group = deepest_group.max(1 + depth(group.stream(), levels_left - 1));
        } else if adds_a_level(&token) {
            operators += 1;
        }
        deepest = deepest.max(operators + deepest_group);
    }
    deepest
}

fn adds_a_level(token: &TokenTree) -> bool {
    match token {
        // Of an operator such as `&&`, only the last sign counts.
        TokenTree::Punct(sign) => {
            sign.spacing() == Spacing::Alone && NESTING_SIGNS.contains(sign.as_char())
        }
        _ => is_word(token, "else"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_deep_body_is_set_aside_and_it_comes_back() {
        let long_sum = "1 + ".repeat(LIMIT + 1);
        let many_sums = "1 + 1;".repeat(LIMIT + 1);
        let text = format!("fn deep() {{ {long_sum} 1 }} fn long() {{ {many_sums} }}");
        let item: TokenStream = text.parse().unwrap();

        let mut deep_bodies = DeepBodies::default();
        let shallow = deep_bodies.take_from(item.clone());
        let expected = format!("fn deep () {{ {PLACEHOLDER} }} fn long () {{ 1 + 1 ;");
        assert!(shallow.to_string().starts_with(&expected));
        assert_eq!(deep_bodies.put_back(shallow).to_string(), item.to_string());
    }
}
