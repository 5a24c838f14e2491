//! Finds the names that some code mentions, and those that a file imports.

use crate::source::macros::is_sign;
use crate::source::syntax::plain_name;
use mutest_protocol::constants::captured_names;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;
use syn::UseTree;

/// The end of a path, such as `limits::MAX` of `crate::limits::MAX`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    /// The segment before the last, if there is one.
    pub qualifier: Option<String>,
    pub last: String,
}

impl Name {
    pub fn bare(last: String) -> Name {
        Name {
            qualifier: None,
            last,
        }
    }

    /// The name of the path that ends with the last of these tokens, if that is an identifier and
    /// not that of a field or a method.
    pub fn ending(tokens: &[TokenTree]) -> Option<Name> {
        let (TokenTree::Ident(last), before) = tokens.split_last()? else {
            return None;
        };
        let qualifier = match before {
            [.., TokenTree::Ident(qualifier), first, second]
                if is_sign(first, ':') && is_sign(second, ':') =>
            {
                Some(plain_name(qualifier))
            }
            [.., first, second] if is_sign(first, '.') && is_sign(second, '.') => None,
            [.., previous] if is_sign(previous, '.') || is_sign(previous, '$') => return None,
            _ => None,
        };
        Some(Name {
            qualifier,
            last: plain_name(last),
        })
    }
}

/// Whether a word is written as the name of a type or of a constant is.
pub fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// What some code mentions.
#[derive(Default)]
pub struct Mentions {
    /// The capitalised names, and those of the functions that it calls by a path.
    pub names: BTreeSet<Name>,
    /// Every identifier and keyword.
    pub words: BTreeSet<String>,
}

impl Mentions {
    pub fn of(code: TokenStream) -> Mentions {
        let mut mentions = Mentions::default();
        mentions.add(code);
        mentions
    }

    fn add(&mut self, code: TokenStream) {
        let tokens: Vec<TokenTree> = code.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.add(group.stream()),
                TokenTree::Literal(literal) => {
                    let captured = captured_names(&literal.to_string());
                    self.names.extend(captured.into_iter().map(Name::bare));
                }
                TokenTree::Ident(word) => {
                    let word = plain_name(word);
                    if is_capitalised(&word) || tokens.get(index + 1).is_some_and(is_argument_list)
                    {
                        self.names.extend(Name::ending(&tokens[..=index]));
                    }
                    self.words.insert(word);
                }
                TokenTree::Punct(_) => {}
            }
        }
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.words.contains(*word))
    }
}

fn is_argument_list(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis)
}

/// What the `use` declarations of a file bring in, in whichever of its modules they stand.
#[derive(Default)]
pub struct Imports {
    pub named: Vec<Import>,
    pub has_glob: bool,
}

pub struct Import {
    /// The name under which the file knows the item.
    pub alias: String,
    pub original: Name,
}

impl Imports {
    /// Adds a tree that follows the segment `qualifier`.
    pub fn add(&mut self, tree: &UseTree, qualifier: Option<&syn::Ident>) {
        let import = |original: &syn::Ident, alias: &syn::Ident| Import {
            alias: plain_name(alias),
            original: Name {
                qualifier: qualifier.map(plain_name),
                last: plain_name(original),
            },
        };
        match tree {
            UseTree::Path(path) => self.add(&path.tree, Some(&path.ident)),
            UseTree::Name(name) => self.named.push(import(&name.ident, &name.ident)),
            UseTree::Rename(name) => self.named.push(import(&name.ident, &name.rename)),
            UseTree::Glob(_) => self.has_glob = true,
            UseTree::Group(group) => {
                for item in &group.items {
                    self.add(item, qualifier);
                }
            }
        }
    }

    /// The name as its import spells it, or the name itself if nothing imports it.
    pub fn follow<'a>(&'a self, name: &'a Name) -> &'a Name {
        let mut imports = self.named.iter();
        match imports.find(|import| name.qualifier.is_none() && import.alias == name.last) {
            Some(import) => &import.original,
            None => name,
        }
    }
}
