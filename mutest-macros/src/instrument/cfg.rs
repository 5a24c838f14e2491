//! Evaluates `cfg` and `cfg_attr`, which the compiler has not yet applied inside the item that an
//! attribute receives.

use crate::tokens::is_sign;
use mutest_protocol::markers::{self, Marker};
use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Meta};

/// The configuration options that are set, such as `unix` and `feature="std"`.
pub struct Cfg {
    options: Vec<String>,
}

impl Cfg {
    /// Reads the output of `rustc --print cfg`.
    pub fn new(printed: &str) -> Cfg {
        let options = printed.lines().map(str::to_owned).collect();
        Cfg { options }
    }

    /// Whether the crate is being compiled with its unit tests.
    pub fn is_test(&self) -> bool {
        self.is_set("test")
    }

    /// Whether the code that has these attributes is compiled.
    pub fn keeps(&self, attributes: &[Attribute]) -> bool {
        let active = self.active_attributes(attributes);
        active.iter().all(|meta| match meta {
            Meta::List(list) if list.path.is_ident("cfg") => self.first_holds(list.tokens.clone()),
            _ => true,
        })
    }

    /// Whether the code is compiled, and would also be compiled without `cfg(test)`. That leaves
    /// out a helper of the tests under `cfg(any(test, ..))`.
    pub fn keeps_in_product(&self, attributes: &[Attribute]) -> bool {
        if !self.keeps(attributes) {
            return false;
        }
        let is_cfg = |attribute: &Attribute| attribute.path().is_ident("cfg");
        !attributes.iter().any(is_cfg) || self.without_test().keeps(attributes)
    }

    /// The well-formed `#[mutate(..)]` markers that apply under this configuration.
    pub fn markers(&self, attributes: &[Attribute]) -> Vec<Marker> {
        let active = self.active_attributes(attributes);
        active.iter().filter_map(Marker::of).flatten().collect()
    }

    fn is_set(&self, option: &str) -> bool {
        self.options.iter().any(|set| set == option)
    }

    fn without_test(&self) -> Cfg {
        let mut options = self.options.clone();
        options.retain(|option| option != "test");
        Cfg { options }
    }

    /// The attributes other than documentation, with each `cfg_attr` applied.
    fn active_attributes(&self, attributes: &[Attribute]) -> Vec<Meta> {
        let mut active = Vec::new();
        for attribute in attributes {
            self.collect_active(&attribute.meta, &mut active);
        }
        active
    }

    fn collect_active(&self, meta: &Meta, active: &mut Vec<Meta>) {
        match meta {
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                if !self.first_holds(list.tokens.clone()) {
                    return;
                }
                for after_condition in markers::nested(meta).iter().skip(1) {
                    self.collect_active(after_condition, active);
                }
            }
            _ if meta.path().is_ident("doc") => {}
            _ => active.push(meta.clone()),
        }
    }

    /// Evaluates the first argument of a `cfg` or a `cfg_attr`.
    fn first_holds(&self, arguments: TokenStream) -> bool {
        let tokens: Vec<TokenTree> = arguments.into_iter().collect();
        let first = split_at_commas(&tokens).next();
        first.is_some_and(|condition| self.holds(condition))
    }

    fn holds(&self, condition: &[TokenTree]) -> bool {
        match condition {
            [TokenTree::Ident(combinator), TokenTree::Group(arguments)] => {
                let tokens: Vec<TokenTree> = arguments.stream().into_iter().collect();
                let mut parts = split_at_commas(&tokens);
                match combinator.to_string().as_str() {
                    "all" => parts.all(|part| self.holds(part)),
                    "any" => parts.any(|part| self.holds(part)),
                    _not => !parts.any(|part| self.holds(part)),
                }
            }
            // A condition that was passed to `macro_rules!` arrives in an invisible group.
            [TokenTree::Group(group)] => self.first_holds(group.stream()),
            _ => {
                let option: String = condition.iter().map(ToString::to_string).collect();
                option == "true" || self.is_set(&option)
            }
        }
    }
}

fn split_at_commas(tokens: &[TokenTree]) -> impl Iterator<Item = &[TokenTree]> {
    let parts = tokens.split(|token| is_sign(token, ','));
    parts.filter(|part| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse::Parser;

    fn cfg() -> Cfg {
        Cfg::new("unix\ntest\nfeature=\"std\"")
    }

    fn attributes(text: &str) -> Vec<Attribute> {
        Attribute::parse_outer.parse_str(text).unwrap()
    }

    #[test]
    fn conditions_combine_as_in_rustc() {
        let keeps = |text| cfg().keeps(&attributes(text));
        assert!(keeps(
            r#"#[cfg(all(unix, feature = "std", not(windows),))]"#
        ));
        assert!(keeps("#[cfg(any(windows, true))]"));
        assert!(keeps("#[cfg_attr(windows, cfg(any()))]"));
        assert!(!keeps("#[cfg_attr(unix, cfg(any()))]"));
        assert!(!keeps(r#"#[cfg(unix)] #[cfg(feature = "alloc")]"#));
    }

    #[test]
    fn a_helper_of_the_tests_is_not_in_the_product() {
        assert!(!cfg().keeps_in_product(&attributes("#[cfg(any(test, windows))]")));
        assert!(cfg().keeps_in_product(&attributes("#[cfg(any(test, unix))]")));
    }

    #[test]
    fn a_conditional_marker_applies_only_where_its_condition_holds() {
        let markers = |text| cfg().markers(&attributes(text));
        assert_eq!(markers("#[cfg_attr(unix, mutate)]"), [Marker::OptIn]);
        assert_eq!(markers("#[cfg_attr(windows, mutate)]"), []);
    }
}
