//! Tells from the words of the code whether a test or a body can matter without being run.
//!
//! Names are not resolved, so each answer errs towards yes. That only costs some reuse.

use crate::source::syntax;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::HashSet;

/// With one of these attributes, an item inside a function serves the whole program.
const FAR_REACHING_ATTRIBUTES: [&str; 9] = [
    "ctor",
    "distributed_slice",
    "export_name",
    "global_allocator",
    "link_section",
    "macro_export",
    "no_mangle",
    "template",
    "used",
];
/// The macro with which inventory registers a value before `main`.
const REGISTERING_MACRO: &str = "submit";

/// What the Rust files of a workspace do with the names in one another.
#[derive(Default)]
pub struct Usage {
    /// The names that are called with no arguments, as a test would be.
    called: HashSet<String>,
    /// The names of the `macro_rules!` macros that implement something or register it.
    far_reaching_macros: HashSet<String>,
}

/// An identifier or a keyword.
pub(super) struct Word {
    text: String,
    pub offset: usize,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It follows `.`, `'`, `fn` or `mod`, or leads a path, so it is no use of a free function.
    NoFunction,
    InAttribute,
    Macro,
    CallWithoutArguments,
    CallWithArguments,
    Other,
}

impl Usage {
    pub fn add_file(&mut self, text: &str) {
        let Ok(tokens) = syntax::tokenize(text) else {
            return;
        };
        for word in words((*tokens).clone()) {
            if word.role == Role::CallWithoutArguments {
                self.called.insert(word.text);
            }
        }
        self.add_macros((*tokens).clone());
    }

    fn add_macros(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                continue;
            };
            if let [.., TokenTree::Ident(keyword), _, name] = &tokens[..index]
                && keyword == "macro_rules"
                && self.reaches_far(&words(group.stream()))
            {
                self.far_reaching_macros.insert(name.to_string());
            }
            self.add_macros(group.stream());
        }
    }

    /// Whether any file may call a test of this name.
    pub(super) fn may_call(&self, name: &str) -> bool {
        self.called.contains(name)
    }

    /// Whether code with these words may change the program even if it never runs.
    pub(super) fn reaches_far(&self, words: &[Word]) -> bool {
        words.iter().any(|word| match word.role {
            Role::InAttribute => FAR_REACHING_ATTRIBUTES.contains(&word.text.as_str()),
            Role::Macro => {
                word.text == REGISTERING_MACRO || self.far_reaching_macros.contains(&word.text)
            }
            _ => word.text == "impl",
        })
    }
}

impl Word {
    /// Whether the word may stand for the free function with this name.
    pub fn may_mean_function(&self, name: &str, has_parameters: bool) -> bool {
        let fits = match self.role {
            Role::NoFunction | Role::Macro => false,
            Role::CallWithArguments => has_parameters,
            Role::InAttribute | Role::CallWithoutArguments | Role::Other => true,
        };
        fits && self.text == name
    }
}

/// The words among the tokens, at any depth and in order.
pub(super) fn words(tokens: TokenStream) -> Vec<Word> {
    let mut found = Vec::new();
    add_words(tokens, None, &mut found);
    found
}

/// All the words get the `given_role`, if there is one.
fn add_words(tokens: TokenStream, given_role: Option<Role>, found: &mut Vec<Word>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let before = &tokens[..index];
        match token {
            TokenTree::Ident(identifier) => found.push(Word {
                text: syntax::plain_name(identifier),
                offset: identifier.span().byte_range().start,
                role: given_role.unwrap_or_else(|| role_between(before, &tokens[index + 1..])),
            }),
            TokenTree::Group(group) => {
                let is_attribute = before.last().is_some_and(|token| is_sign(token, '#'));
                let role = is_attribute.then_some(Role::InAttribute).or(given_role);
                add_words(group.stream(), role, found);
            }
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
    }
}

fn role_between(before: &[TokenTree], after: &[TokenTree]) -> Role {
    let is_no_function = match before {
        [.., TokenTree::Ident(keyword)] => keyword == "fn" || keyword == "mod",
        // Two dots make a range.
        [.., first, second] if is_sign(first, '.') && is_sign(second, '.') => false,
        [.., last] => is_sign(last, '.') || is_sign(last, '\''),
        [] => false,
    };
    match after {
        _ if is_no_function => Role::NoFunction,
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Parenthesis => {
            if group.stream().is_empty() {
                Role::CallWithoutArguments
            } else {
                Role::CallWithArguments
            }
        }
        [bang, TokenTree::Group(_), ..] if is_sign(bang, '!') => Role::Macro,
        [first, second, TokenTree::Ident(_), ..] if is_sign(first, ':') && is_sign(second, ':') => {
            Role::NoFunction
        }
        _ => Role::Other,
    }
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}
