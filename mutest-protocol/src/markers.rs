//! Reads markers: `#[mutate(..)]` and the other attributes that opt code in or leave it out.

use crate::operators::{self, CLASSIC, OPERATORS};
use crate::test_code;
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, LitStr, Meta, Path, Result, Token};

const USAGE: &str = "write `#[mutate]`, `#[mutate(skip)]` or `#[mutate(skip(OPERATOR, ..))]`";

/// What one `#[mutate]` attribute asks for.
#[derive(Debug, PartialEq)]
pub enum Marker {
    /// `#[mutate]`: mutate this item.
    OptIn,
    /// `#[mutate(skip)]`: do not mutate this code.
    Skip,
    /// `#[mutate(skip(literal, range))]`: do not apply these operator families here.
    SkipOperators(Vec<String>),
}

impl Marker {
    /// Parses what stands between the parentheses of `#[mutate(..)]`.
    pub fn parse(arguments: TokenStream) -> Result<Marker> {
        let mut marker = Marker::OptIn;
        let mut reason_key: Option<Path> = None;
        let parser = syn::meta::parser(|argument| {
            if argument.path.is_ident("reason") && reason_key.is_none() {
                parse_reason(&argument)?;
                reason_key = Some(argument.path);
            } else if argument.path.is_ident("skip") && marker == Marker::OptIn {
                marker = parse_skip(argument.input)?;
            } else {
                return Err(argument.error(format!("unexpected argument; {USAGE}")));
            }
            Ok(())
        });
        parser.parse2(arguments)?;

        match reason_key {
            Some(key) if marker == Marker::OptIn => Err(Error::new_spanned(
                key,
                "a reason explains a skip; write `#[mutate(skip, reason = \"..\")]`",
            )),
            _ => Ok(marker),
        }
    }

    /// Parses one attribute. The result is `None` if the attribute is not `mutate`.
    pub fn of(attribute: &Meta) -> Option<Result<Marker>> {
        if !ends_with(attribute.path(), "mutate") {
            return None;
        }
        Some(match attribute {
            Meta::Path(_) => Ok(Marker::OptIn),
            Meta::List(list) => Marker::parse(list.tokens.clone()),
            Meta::NameValue(_) => Err(Error::new_spanned(attribute, USAGE)),
        })
    }

    /// The valid markers among an item's attributes, including those inside `cfg_attr`.
    pub fn all_of(attributes: &[Attribute]) -> Vec<Marker> {
        unconditional(attributes)
            .iter()
            .filter_map(|attribute| Marker::of(attribute)?.ok())
            .collect()
    }
}

/// Checks the `= ".."` after `reason`. The text itself is only for the reader of the source.
fn parse_reason(argument: &ParseNestedMeta<'_>) -> Result<()> {
    match argument.value().and_then(|value| value.parse::<LitStr>()) {
        Ok(_) => Ok(()),
        Err(_) => Err(argument.error("write the reason as text: `reason = \"..\"`")),
    }
}

/// Parses what follows `skip`: nothing, or a list of operator families in parentheses.
fn parse_skip(input: ParseStream<'_>) -> Result<Marker> {
    if !input.peek(syn::token::Paren) {
        return Ok(Marker::Skip);
    }
    let content;
    let parentheses = syn::parenthesized!(content in input);
    // The name of the family `macro` is a keyword.
    let names = content.parse_terminated(Ident::parse_any, Token![,])?;
    let known = format!("{}, {CLASSIC}", OPERATORS.join(", "));
    if names.is_empty() {
        let message =
            format!("name the operators to skip, or write `skip` alone; they are: {known}");
        return Err(Error::new(parentheses.span.join(), message));
    }

    let mut skipped = Vec::new();
    for name in &names {
        let families = operators::named(&name.unraw().to_string());
        if families.is_empty() {
            let message = format!("no operator is called `{name}`; try one of: {known}");
            return Err(Error::new_spanned(name, message));
        }
        skipped.extend(families.iter().map(ToString::to_string));
    }
    Ok(Marker::SkipOperators(skipped))
}

/// Whether code with these attributes is never mutated, because it is test code or is skipped.
pub fn leaves_out(attributes: &[Attribute]) -> bool {
    test_code::is_test_code(attributes) || unconditional(attributes).iter().any(is_skip)
}

/// Whether the attribute is `#[mutate(skip)]`, or the `#[mutants::skip]` of cargo-mutants.
fn is_skip(attribute: &Meta) -> bool {
    let path = attribute.path();
    let is_mutants_skip = ends_with(path, "skip") && path.segments[0].ident == "mutants";
    is_mutants_skip || matches!(Marker::of(attribute), Some(Ok(Marker::Skip)))
}

/// Whether the attribute is an opt-in that depends on `cfg(test)`, as `#[cfg_attr(test, mutate)]`
/// does. Integration tests and doctests do not see the mutants of such an item.
pub fn is_opt_in_under_test(attribute: &Attribute) -> bool {
    opts_in_under_test(&attribute.meta)
}

fn opts_in_under_test(attribute: &Meta) -> bool {
    if !attribute.path().is_ident("cfg_attr") {
        return false;
    }
    let arguments = nested(attribute);
    let Some((condition, applied)) = arguments.split_first() else {
        return false;
    };
    if !test_code::depends_on_test(condition) {
        return applied.iter().any(opts_in_under_test);
    }
    let mut under_test = Vec::new();
    collect_unconditional(attribute, &mut under_test);
    let is_opt_in = |inner: &Meta| matches!(Marker::of(inner), Some(Ok(Marker::OptIn)));
    under_test.iter().any(is_opt_in)
}

/// Whether the last segment of a path is `name`, as `test` is of `tokio::test`.
pub fn ends_with(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// The arguments of `all(..)`, `cfg_attr(..)` and the like. Anything else has none.
pub fn nested(meta: &Meta) -> Vec<Meta> {
    let Meta::List(list) = meta else {
        return Vec::new();
    };
    match list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated) {
        Ok(arguments) => arguments.into_iter().collect(),
        Err(_) => Vec::new(),
    }
}

/// The attributes that an item would have if the condition of every `cfg_attr` held, without its
/// doc comments.
pub fn unconditional(attributes: &[Attribute]) -> Vec<Meta> {
    let mut found = Vec::new();
    for attribute in attributes {
        collect_unconditional(&attribute.meta, &mut found);
    }
    found
}

fn collect_unconditional(attribute: &Meta, found: &mut Vec<Meta>) {
    if attribute.path().is_ident("cfg_attr") {
        for after_condition in nested(attribute).iter().skip(1) {
            collect_unconditional(after_condition, found);
        }
    } else if !attribute.path().is_ident("doc") {
        found.push(attribute.clone());
    }
}

/// The outer attributes that stand directly among unparsed tokens. One that does not parse, such
/// as a template's `#[$meta]`, is passed over.
pub fn attributes_among(tokens: &[TokenTree]) -> Vec<Attribute> {
    let mut attributes = Vec::new();
    for pair in tokens.windows(2) {
        if matches!(&pair[0], TokenTree::Punct(sign) if sign.as_char() == '#') {
            let parsed = Attribute::parse_outer.parse2(pair.iter().cloned().collect());
            attributes.extend(parsed.unwrap_or_default());
        }
    }
    attributes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attributes(code: &str) -> Vec<Attribute> {
        Attribute::parse_outer.parse_str(code).unwrap()
    }

    #[test]
    fn markers_are_read_also_inside_cfg_attr() {
        let code = "#[mutate] #[inline] #[cfg_attr(unix, mutate(skip(range), reason = \"why\"))]";
        let skip_range = Marker::SkipOperators(vec!["range".to_owned()]);
        assert_eq!(
            Marker::all_of(&attributes(code)),
            [Marker::OptIn, skip_range]
        );
    }

    #[test]
    fn a_cfg_attr_is_read_at_any_depth() {
        let skip = "#[cfg_attr(unix, cfg_attr(feature = \"a\", inline, mutate(skip)))]";
        assert!(leaves_out(&attributes(skip)));
        for code in [
            "#[cfg_attr(unix, cfg_attr(test, mutate))]",
            "#[cfg_attr(test, cfg_attr(unix, mutate))]",
        ] {
            assert_eq!(Marker::all_of(&attributes(code)), [Marker::OptIn]);
            assert!(is_opt_in_under_test(&attributes(code)[0]), "{code}");
        }
    }

    #[test]
    fn only_a_whole_skip_leaves_code_out() {
        assert!(leaves_out(&attributes("#[mutate(skip)]")));
        assert!(leaves_out(&attributes("#[mutants::skip]")));
        assert!(!leaves_out(&attributes("#[mutate(skip(range))]")));
        assert!(!leaves_out(&attributes("#[rustfmt::skip]")));
    }

    #[test]
    fn an_opt_in_under_test_is_recognised_by_its_condition() {
        let is_under_test = |code: &str| is_opt_in_under_test(&attributes(code)[0]);
        assert!(is_under_test("#[cfg_attr(all(test, unix), mutate)]"));
        assert!(!is_under_test("#[cfg_attr(unix, mutest_runtime::mutate)]"));
        assert!(!is_under_test("#[cfg_attr(test, derive(Debug))]"));
    }
}
