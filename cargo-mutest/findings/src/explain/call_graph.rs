//! Which function of a project calls which, going by names alone.
//!
//! It reads tokens and not syntax, so that it also finds the tests inside `proptest!` and the calls
//! inside `assert_eq!`. Functions of one name count as one.

use mutest_engine::source::syntax;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeSet, HashMap};

/// Beyond this depth, names that only happen to be equal would connect everything.
const DEEPEST_CALL: usize = 5;

#[derive(Default)]
pub struct CallGraph {
    /// The functions that call each name.
    callers: HashMap<String, BTreeSet<String>>,
}

/// For each function that leads to some other, the number of calls on the shortest way there.
pub type Depths = HashMap<String, usize>;

impl CallGraph {
    pub fn add_file(&mut self, source: &str) {
        if let Ok(tokens) = syntax::tokenize(source) {
            self.add_tokens(tokens.clone(), None);
        }
    }

    /// `function` is the one whose body has these tokens.
    fn add_tokens(&mut self, tokens: TokenStream, function: Option<&str>) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        // The function whose name has been read, and whose body comes next.
        let mut declared = None;
        for (index, token) in tokens.iter().enumerate() {
            let before = index.checked_sub(1).map(|it| &tokens[it]);
            match token {
                TokenTree::Ident(name) if matches!(before, Some(TokenTree::Ident(it)) if it == "fn") =>
                {
                    declared = Some(syntax::plain_name(name));
                }
                TokenTree::Ident(name) if is_call(&tokens[index + 1..]) => {
                    let callers = self.callers.entry(syntax::plain_name(name)).or_default();
                    callers.extend(function.map(str::to_owned));
                }
                TokenTree::Punct(sign) if sign.as_char() == ';' => declared = None,
                TokenTree::Group(group) => {
                    let own = declared.take_if(|_| group.delimiter() == Delimiter::Brace);
                    self.add_tokens(group.stream(), own.as_deref().or(function));
                }
                _ => {}
            }
        }
    }

    pub fn depths_to(&self, function: &str) -> Depths {
        let mut depths = Depths::new();
        let mut level = vec![function];
        for depth in 1..=DEEPEST_CALL {
            let mut next_level = Vec::new();
            for caller in level
                .iter()
                .filter_map(|it| self.callers.get(*it))
                .flatten()
            {
                if !depths.contains_key(caller) {
                    depths.insert(caller.clone(), depth);
                    next_level.push(caller.as_str());
                }
            }
            level = next_level;
        }
        depths
    }
}

/// Whether a name that these tokens follow is called, as in `parse(..)` or `parse::<u8>(..)`.
fn is_call(following: &[TokenTree]) -> bool {
    match following {
        [TokenTree::Group(group), ..] => group.delimiter() == Delimiter::Parenthesis,
        [
            TokenTree::Punct(first),
            TokenTree::Punct(_),
            TokenTree::Punct(third),
            ..,
        ] => first.as_char() == ':' && third.as_char() == '<',
        _ => false,
    }
}
