//! The attribute outside a mutation run. It reports misuse, removes the markers inside the item,
//! and changes nothing else. It works on tokens, since parsing the item would slow every build.

#[cfg(test)]
mod tests;

use crate::tokens::{is_sign, is_word, regroup, with_visible_grouping};
use mutest_protocol::markers::{self, Marker};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::{Error, Meta};

/// The keywords of the items that can be opted in.
const ITEM_KEYWORDS: [&str; 4] = ["fn", "impl", "trait", "mod"];

/// The words that may stand before such a keyword.
const QUALIFIERS: [&str; 8] = [
    "pub", "const", "async", "unsafe", "safe", "extern", "default", "auto",
];

const MISPLACED: &str =
    "`#[mutate]` goes on a function, `impl`, `trait` or `mod`; put it on the one around this";

/// Returns the item without its markers, after a compile error for each misuse.
pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Vec::new();
    let checked = Marker::parse(arguments).and_then(|marker| match marker {
        Marker::OptIn => check_placement(item.clone(), Span::call_site()),
        Marker::Skip | Marker::SkipOperators(_) => Ok(()),
    });
    if let Err(error) = checked {
        errors.push(error);
    }
    let item = without_markers(item, &mut errors);
    let errors = errors.iter().map(Error::to_compile_error);
    quote!(#(#errors)* #item)
}

/// Checks that the tokens begin with an item that can be opted in. An error points at the word
/// that shows otherwise, or at `attribute` if there is no such word.
fn check_placement(item: TokenStream, attribute: Span) -> syn::Result<()> {
    let mut culprit = attribute;
    for token in item {
        match token {
            TokenTree::Ident(word) => {
                if ITEM_KEYWORDS.iter().any(|keyword| word == keyword) {
                    return Ok(());
                }
                culprit = word.span();
                if !QUALIFIERS.iter().any(|qualifier| word == qualifier) {
                    break;
                }
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => break,
            TokenTree::Group(group) => {
                // An item that was passed to `macro_rules!` arrives whole, in an invisible group.
                let is_invisible = group.delimiter() == Delimiter::None;
                if is_invisible && check_placement(group.stream(), culprit).is_ok() {
                    return Ok(());
                }
            }
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
    }
    Err(Error::new(culprit, MISPLACED))
}

/// Removes the `#[mutate(..)]` markers inside an item, and adds their misuses to `errors`.
///
/// Since the compiler never sees these markers, they need no import, and they can stand on
/// statements, where an attribute macro is not allowed.
pub fn without_markers(item: TokenStream, errors: &mut Vec<Error>) -> TokenStream {
    if !item.to_string().contains("mutate") {
        return item;
    }
    strip_markers(item.clone(), errors).unwrap_or(item)
}

/// Returns `None` if there is nothing to remove, so that the compiler gets its own tokens back.
fn strip_markers(stream: TokenStream, errors: &mut Vec<Error>) -> Option<TokenStream> {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut kept: Vec<TokenTree> = Vec::new();
    let mut has_changed = false;
    for (index, token) in tokens.iter().enumerate() {
        let group = match token {
            TokenTree::Group(group) if !is_template(&tokens[..index]) => group,
            _ => {
                kept.push(token.clone());
                continue;
            }
        };
        let follows_hash = kept.last().is_some_and(|last| is_sign(last, '#'));
        let is_attribute = follows_hash && group.delimiter() == Delimiter::Bracket;
        let stripped = if is_attribute {
            strip_attribute(group, &tokens[index + 1..], errors)
        } else {
            strip_markers(group.stream(), errors)
        };
        has_changed |= stripped.is_some();
        match stripped {
            Some(contents) if is_attribute && contents.is_empty() => {
                // The `#` goes with its attribute.
                kept.pop();
            }
            Some(contents) => kept.push(regroup(group, contents).into()),
            None => kept.push(token.clone()),
        }
    }
    if !has_changed {
        return None;
    }
    let kept = kept.into_iter().map(with_visible_grouping);
    Some(keep_imports_used(kept))
}

/// Whether the group after these tokens is the body of a `macro_rules! name`. The markers in a
/// template stay, since they apply where the template is expanded.
fn is_template(before: &[TokenTree]) -> bool {
    matches!(before, [.., keyword, _bang, _name] if is_word(keyword, "macro_rules"))
}

/// Returns what is left between an attribute's brackets without its markers, which may be
/// nothing, or `None` if the attribute has no marker. `target` is the code after the attribute.
fn strip_attribute(
    brackets: &Group,
    target: &[TokenTree],
    errors: &mut Vec<Error>,
) -> Option<TokenStream> {
    // The runner's own attribute, on an item among the tokens of a macro, has yet to do its work.
    let text = brackets.stream().to_string();
    if text.contains(mutest_protocol::ATTRIBUTE) {
        return None;
    }
    let meta: Meta = syn::parse2(brackets.stream()).ok()?;
    let is_conditional = meta.path().is_ident("cfg_attr");
    let parts = if is_conditional {
        markers::nested(&meta)
    } else {
        vec![meta.clone()]
    };
    let mut kept = Vec::new();
    for part in &parts {
        let checked = match Marker::of(part) {
            None => {
                kept.push(part);
                continue;
            }
            Some(Ok(Marker::OptIn)) => {
                check_placement(target.iter().cloned().collect(), brackets.span())
            }
            Some(Ok(Marker::Skip | Marker::SkipOperators(_))) => Ok(()),
            Some(Err(error)) => Err(error),
        };
        if let Err(error) = checked {
            errors.push(error);
        }
    }
    if kept.len() == parts.len() {
        return None;
    }
    // A `cfg_attr` that has only its condition left goes too.
    if kept.len() <= 1 {
        return Some(TokenStream::new());
    }
    let cfg_attr = meta.path();
    Some(quote!(#cfg_attr(#(#kept),*)))
}

/// Adds a harmless use of the attribute after each `use mutest_runtime::mutate;`.
///
/// Without its markers, a module would get a warning that the import is unused. An import under
/// `cfg` is left alone, since the added use would not compile where the import is off.
fn keep_imports_used(tokens: impl Iterator<Item = TokenTree>) -> TokenStream {
    let mut output = TokenStream::new();
    // The text since `use`, while the tokens are those of an import.
    let mut import: Option<String> = None;
    let mut is_under_cfg = false;
    for token in tokens {
        token.to_tokens(&mut output);
        if is_sign(&token, ';') {
            if import.take().is_some_and(|text| imports_mutate(&text)) {
                output.extend(quote! {
                    #[mutate(skip)]
                    const _: () = ();
                });
            }
            is_under_cfg = false;
        } else if let Some(text) = &mut import {
            text.push(' ');
            text.push_str(&token.to_string());
        } else if let TokenTree::Group(group) = &token {
            let is_attribute = group.delimiter() == Delimiter::Bracket;
            is_under_cfg =
                is_attribute && (is_under_cfg || group.stream().to_string().starts_with("cfg"));
        } else if is_word(&token, "use") && !is_under_cfg {
            import = Some(String::new());
        }
    }
    output
}

/// Whether the text of an import names `mutate`, and renames nothing after it.
fn imports_mutate(import: &str) -> bool {
    let mut words = import.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.any(|word| word == "mutate") && words.all(|word| word != "as")
}
