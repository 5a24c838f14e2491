//! Evaluates `cfg`, which the compiler has not yet applied inside the item that a macro receives.

use mutest_protocol::markers::{self, Marker};
use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Meta};

/// The output of `rustc --print cfg`.
pub struct Cfg(pub String);

impl Cfg {
    fn holds(&self, condition: &[TokenTree]) -> bool {
        match condition {
            [TokenTree::Ident(name), TokenTree::Group(group)] => {
                let tokens: Vec<TokenTree> = group.stream().into_iter().collect();
                let mut parts = parts(&tokens).map(|part| self.holds(part));
                match name.to_string().as_str() {
                    "all" => parts.all(|holds| holds),
                    "any" => parts.any(|holds| holds),
                    _ => !parts.any(|holds| holds),
                }
            }
            [TokenTree::Group(group)] => self.first_holds(group.stream()),
            _ => {
                let text: String = condition.iter().map(ToString::to_string).collect();
                text == "true" || self.0.lines().any(|line| line == text)
            }
        }
    }

    fn first_holds(&self, arguments: TokenStream) -> bool {
        let tokens: Vec<TokenTree> = arguments.into_iter().collect();
        let holds = parts(&tokens).next().is_some_and(|part| self.holds(part));
        holds
    }

    fn active(&self, meta: &Meta, found: &mut Vec<Meta>) {
        match meta {
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                if self.first_holds(list.tokens.clone()) {
                    let inner = markers::nested(meta);
                    inner
                        .iter()
                        .skip(1)
                        .for_each(|meta| self.active(meta, found));
                }
            }
            _ if meta.path().is_ident("doc") => {}
            _ => found.push(meta.clone()),
        }
    }

    fn all_active(&self, attributes: &[Attribute]) -> Vec<Meta> {
        let mut found = Vec::new();
        attributes
            .iter()
            .for_each(|a| self.active(&a.meta, &mut found));
        found
    }

    pub fn keeps(&self, attributes: &[Attribute]) -> bool {
        self.all_active(attributes).iter().all(|meta| match meta {
            Meta::List(list) if list.path.is_ident("cfg") => self.first_holds(list.tokens.clone()),
            _ => true,
        })
    }

    /// Not so for a helper under `cfg(any(test, ..))`, which only the build of the tests has.
    pub fn keeps_in_product(&self, attributes: &[Attribute]) -> bool {
        let product = || {
            Cfg(self
                .0
                .lines()
                .filter(|line| *line != "test")
                .collect::<Vec<_>>()
                .join("\n"))
        };
        let is_conditional = attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("cfg"));
        self.keeps(attributes) && (!is_conditional || product().keeps(attributes))
    }

    pub fn markers(&self, attributes: &[Attribute]) -> Vec<Marker> {
        let active = self.all_active(attributes);
        active
            .iter()
            .filter_map(|meta| Marker::of(meta)?.ok())
            .collect()
    }
}

fn parts(tokens: &[TokenTree]) -> impl Iterator<Item = &[TokenTree]> {
    let parts = tokens.split(|token| crate::ordinary::is_sign(token, ','));
    parts.filter(|part| !part.is_empty())
}
