//! Readies an item for parsing. Function bodies that nest too deeply are set aside, since parsing
//! and rewriting them would overflow the compiler's stack.

use crate::ordinary::{is_sign, is_word, regroup, visible};
use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};

/// Brackets, operators, method calls and `else` branches within one another.
pub const LIMIT: usize = 256;
pub const PLACEHOLDER: &str = "__mutest_as_written";

/// Each body past the limit is moved to `deep`, and leaves a placeholder.
pub fn shield(stream: TokenStream, deep: &mut Vec<Group>) -> TokenStream {
    let mut in_function = false;
    let shielded = stream.into_iter().map(|token| {
        in_function = (in_function || is_word(&token, "fn")) && !is_sign(&token, ';');
        let TokenTree::Group(group) = &token else {
            return token;
        };
        let is_body = group.delimiter() == Delimiter::Brace && std::mem::take(&mut in_function);
        let stream = if is_body && depth(group.stream(), LIMIT) > LIMIT {
            deep.push(group.clone());
            TokenTree::from(Ident::new(PLACEHOLDER, group.span())).into()
        } else {
            shield(group.stream(), deep)
        };
        visible(regroup(group, stream).into())
    });
    shielded.collect()
}

/// Puts the bodies back, in the order in which they were taken.
pub fn restore(stream: TokenStream, deep: &mut impl Iterator<Item = Group>) -> TokenStream {
    let restored = stream.into_iter().map(|token| match &token {
        TokenTree::Group(group) => match group.stream().into_iter().next() {
            Some(first) if is_word(&first, PLACEHOLDER) => deep.next().map_or(token, Into::into),
            _ => regroup(group, restore(group.stream(), deep)).into(),
        },
        _ => token,
    });
    restored.collect()
}

/// An upper estimate of the depth of the syntax tree, which stops once it is past `room`.
fn depth(stream: TokenStream, room: usize) -> usize {
    let (mut deepest, mut operators, mut inner) = (0, 0, 0);
    let mut after_block = false;
    for token in stream {
        let ends_statement = after_block && !is_word(&token, "else") && !is_sign(&token, '.');
        if ends_statement || is_sign(&token, ';') || is_sign(&token, ',') {
            (operators, inner) = (0, 0);
        }
        after_block = false;
        match &token {
            TokenTree::Group(_) if room == 0 => return 1,
            TokenTree::Group(group) => {
                after_block = group.delimiter() == Delimiter::Brace;
                inner = inner.max(1 + depth(group.stream(), room - 1));
            }
            TokenTree::Punct(sign) if sign.spacing() == Spacing::Alone => {
                operators += usize::from("+-*/%&|^.?".contains(sign.as_char()));
            }
            _ => operators += usize::from(is_word(&token, "else")),
        }
        deepest = deepest.max(operators + inner);
    }
    deepest
}
