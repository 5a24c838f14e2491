//! Reads `#[mutate(..)]` and the other attributes that take code out.

use crate::operators::{self, CLASSIC, OPERATORS};
use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, LitStr, Meta, Path, Result, Token};

#[derive(Debug, PartialEq)]
pub enum Marker {
    OptIn,
    Skip,
    SkipOperators(Vec<String>),
}

const USAGE: &str = "write `#[mutate]`, `#[mutate(skip)]` or `#[mutate(skip(OPERATOR, ..))]`";

impl Marker {
    pub fn parse(arguments: TokenStream) -> Result<Marker> {
        let mut marker = Marker::OptIn;
        let mut reason: Option<Path> = None;
        let parser = syn::meta::parser(|meta| {
            if meta.path.is_ident("reason") && reason.is_none() {
                let text = meta.value().and_then(|value| value.parse::<LitStr>());
                text.map_err(|_| meta.error("write the reason as text: `reason = \"..\"`"))?;
                reason = Some(meta.path);
            } else if !meta.path.is_ident("skip") || marker != Marker::OptIn {
                return Err(meta.error(format!("unexpected argument; {USAGE}")));
            } else if meta.input.peek(syn::token::Paren) {
                marker = Marker::SkipOperators(operators(meta.input)?);
            } else {
                marker = Marker::Skip;
            }
            Ok(())
        });
        parser.parse2(arguments)?;
        match reason {
            Some(path) if marker == Marker::OptIn => Err(Error::new_spanned(
                path,
                "a reason explains a skip; write `#[mutate(skip, reason = \"..\")]`",
            )),
            _ => Ok(marker),
        }
    }

    /// Nothing, unless `meta` is our attribute.
    pub fn of(meta: &Meta) -> Option<Result<Marker>> {
        ends_with(meta.path(), "mutate").then(|| match meta {
            Meta::Path(_) => Ok(Marker::OptIn),
            Meta::List(list) => Marker::parse(list.tokens.clone()),
            Meta::NameValue(_) => Err(Error::new_spanned(meta, USAGE)),
        })
    }
}

fn operators(input: syn::parse::ParseStream<'_>) -> Result<Vec<String>> {
    let content;
    let parentheses = syn::parenthesized!(content in input);
    let names = Punctuated::<syn::Ident, Token![,]>::parse_terminated(&content)?;
    let known = format!("{}, {CLASSIC}", OPERATORS.join(", "));
    if names.is_empty() {
        let message =
            format!("name the operators to skip, or write `skip` alone; they are: {known}");
        return Err(Error::new(parentheses.span.join(), message));
    }
    match names
        .iter()
        .find(|name| operators::named(&name.to_string()).is_empty())
    {
        Some(name) => Err(Error::new_spanned(
            name,
            format!("no operator is called `{name}`; try one of: {known}"),
        )),
        None => Ok(names
            .iter()
            .flat_map(|name| operators::named(&name.to_string()))
            .map(|&name| name.to_owned())
            .collect()),
    }
}

pub fn ends_with(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// The parts of `all(..)`, `cfg_attr(..)` and the like.
pub fn nested(meta: &Meta) -> Vec<Meta> {
    let list = meta.require_list();
    let parts =
        list.and_then(|l| l.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    parts
        .map(|parts| parts.into_iter().collect())
        .unwrap_or_default()
}

/// The attributes, with those inside `cfg_attr` unwrapped whatever its condition.
pub fn unconditional(attributes: &[Attribute]) -> Vec<Meta> {
    let unwrap = |meta: &Meta| match meta.path().is_ident("cfg_attr") {
        true => nested(meta).into_iter().skip(1).collect(),
        false => vec![meta.clone()],
    };
    let attributes = attributes.iter().filter(|a| !a.path().is_ident("doc"));
    attributes
        .flat_map(|attribute| unwrap(&attribute.meta))
        .collect()
}

/// Whether the attributes make this test code, or skip it whole.
pub fn leaves_out(attributes: &[Attribute]) -> bool {
    let skips = |meta: &Meta| {
        (ends_with(meta.path(), "skip") && meta.path().segments[0].ident == "mutants")
            || matches!(Marker::of(meta), Some(Ok(Marker::Skip)))
    };
    is_test_code(attributes) || unconditional(attributes).iter().any(skips)
}

pub fn is_test_code(attributes: &[Attribute]) -> bool {
    const TESTS: [&str; 8] = [
        "test",
        "bench",
        "rstest",
        "test_case",
        "proptest",
        "quickcheck",
        "fixture",
        "wasm_bindgen_test",
    ];
    unconditional(attributes).iter().any(|meta| {
        let path = meta.path();
        TESTS.iter().any(|name| ends_with(path, name))
            || (path.is_ident("cfg") && nested(meta).iter().any(needs_test))
    })
}

fn needs_test(condition: &Meta) -> bool {
    let path = condition.path();
    let parts = nested(condition);
    path.is_ident("test")
        || path.is_ident("doctest")
        || (path.is_ident("all") && parts.iter().any(needs_test))
        || (path.is_ident("any") && parts.iter().any(needs_test) && parts.iter().all(serves_tests))
}

/// As `feature = "test-util"` and `fuzzing` do.
fn serves_tests(condition: &Meta) -> bool {
    let name = match condition {
        Meta::NameValue(syn::MetaNameValue {
            value:
                syn::Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Str(name),
                    ..
                }),
            ..
        }) => name.value(),
        Meta::Path(path) => path
            .get_ident()
            .map(ToString::to_string)
            .unwrap_or_default(),
        _ => return needs_test(condition),
    };
    let words = [
        "test", "doctest", "mock", "fake", "fixture", "fuzz", "bench",
    ];
    name.split(['-', '_'])
        .any(|part| words.iter().any(|word| part.starts_with(word)))
}
