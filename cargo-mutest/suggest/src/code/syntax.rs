//! Small questions about tokens and syntax trees.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::punctuated::Punctuated;
use syn::{Expr, GenericArgument, Macro, Pat, PathArguments, PathSegment, Token, Type};

/// The names and keywords in some code.
pub type Words = BTreeSet<String>;

/// Calls `visit` with the bytes of each bracket, and of each token that holds no other tokens.
/// For a bracket, the token is `None`.
pub fn visit_leaves(tokens: TokenStream, visit: &mut impl FnMut(Range<usize>, Option<TokenTree>)) {
    for token in tokens {
        match token {
            TokenTree::Group(group) if has_written_brackets(&group) => {
                visit(group.span_open().byte_range(), None);
                visit_leaves(group.stream(), visit);
                visit(group.span_close().byte_range(), None);
            }
            TokenTree::Group(_) => {}
            leaf => visit(leaf.span().byte_range(), Some(leaf)),
        }
    }
}

/// Whether the brackets are in the source. Those of the attribute that a doc comment becomes are
/// not.
fn has_written_brackets(group: &Group) -> bool {
    let opening = group.span_open().source_text();
    opening.is_some_and(|opening| "([{".contains(&opening))
}

/// The names and keywords in some code, with the names that its format strings capture.
pub fn words(node: &impl ToTokens) -> Words {
    let mut words = Words::new();
    visit_leaves(node.to_token_stream(), &mut |_, token| match token {
        Some(TokenTree::Ident(name)) => {
            words.insert(name.to_string());
        }
        Some(TokenTree::Literal(literal)) => {
            for after_brace in literal.to_string().split('{').skip(1) {
                if let Some((name, _)) = after_brace.split_once(['}', ':']) {
                    words.insert(name.to_owned());
                }
            }
        }
        _ => {}
    });
    words
}

/// The values of the string literals in some code.
pub fn strings(node: &impl ToTokens) -> Vec<String> {
    let mut strings = Vec::new();
    visit_leaves(node.to_token_stream(), &mut |_, token| {
        if let Some(TokenTree::Literal(literal)) = token
            && let syn::Lit::Str(text) = syn::Lit::new(literal)
        {
            strings.push(text.value());
        }
    });
    strings
}

/// Whether a name begins with a capital, as the names of types, variants and constants do.
pub fn is_capitalised(name: &syn::Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The name that a pattern binds, if the pattern is only that name and perhaps a type.
pub fn variable_name(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Ident(binding) => Some(binding.ident.to_string()),
        Pat::Type(typed) => variable_name(&typed.pat),
        _ => None,
    }
}

/// The last part of a type's path, such as `Vec<u8>` in `std::vec::Vec<u8>`.
pub fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    }
}

/// Whether the type's path ends with this name.
pub fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == name)
}

/// The types between the angle brackets of a path's segment.
pub fn type_arguments(segment: &PathSegment) -> Vec<&Type> {
    let PathArguments::AngleBracketed(brackets) = &segment.arguments else {
        return Vec::new();
    };
    let mut types = Vec::new();
    for argument in &brackets.args {
        match argument {
            GenericArgument::Type(ty) => types.push(ty),
            GenericArgument::AssocType(associated) => types.push(&associated.ty),
            _ => {}
        }
    }
    types
}

/// The last part of a macro's path, such as `vec`.
pub fn macro_name(call: &Macro) -> String {
    match call.path.segments.last() {
        Some(segment) => segment.ident.to_string(),
        None => String::new(),
    }
}

/// The arguments of a macro. There are none unless its body is a list of expressions.
pub fn macro_arguments(call: &Macro) -> Vec<Expr> {
    match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
        Ok(arguments) => arguments.into_iter().collect(),
        Err(_) => Vec::new(),
    }
}

/// Whether a function or a macro has a name that people give to their own assertions, such as
/// `check_total`.
pub fn is_named_like_assertion(name: &str) -> bool {
    const VERBS: [&str; 5] = ["assert", "check", "expect", "verify", "test"];
    name.split('_').any(|word| VERBS.contains(&word))
}
