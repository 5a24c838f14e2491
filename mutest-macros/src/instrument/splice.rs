//! Makes an edit in a stream of tokens, by the positions at which the tokens are written.

use crate::instrument::compiler::{end, start};
use crate::tokens::regroup;
use mutest_protocol::listing::Extent;
use proc_macro2::{TokenStream, TokenTree};

/// The tokens with `replacement` in the place of those that are written at `target`, at any depth.
/// The result is `None` if no run of whole tokens is written there.
pub fn replace(
    tokens: TokenStream,
    target: Extent,
    replacement: &TokenStream,
) -> Option<TokenStream> {
    let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let starts_target = |token: &TokenTree| start(token.span()) == target.start;
    let ends_target = |token: &TokenTree| end(token.span()) == target.end;
    let first = tokens.iter().position(starts_target);
    let last = tokens.iter().rposition(ends_target);
    if let (Some(first), Some(last)) = (first, last) {
        if first > last {
            return None;
        }
        tokens.splice(first..=last, replacement.clone());
    } else {
        let around = tokens.iter_mut().find(|token| holds(token, target))?;
        let TokenTree::Group(group) = around else {
            return None;
        };
        *group = regroup(group, replace(group.stream(), target, replacement)?);
    }
    Some(tokens.into_iter().collect())
}

fn holds(token: &TokenTree, target: Extent) -> bool {
    start(token.span()) <= target.start && target.end <= end(token.span())
}

#[cfg(test)]
mod tests {
    use super::*;
    use mutest_protocol::listing::Point;
    use quote::quote;

    fn with_columns_replaced(code: &str, from: usize, to: usize) -> Option<String> {
        let point = |column| Point { line: 1, column };
        let target = Extent {
            start: point(from),
            end: point(to),
        };
        let edited = replace(code.parse().unwrap(), target, &quote!(x))?;
        Some(edited.to_string())
    }

    #[test]
    fn only_whole_tokens_at_the_position_are_replaced() {
        let code = "f(a + 1, a + 1)";
        assert_eq!(
            with_columns_replaced(code, 10, 15).unwrap(),
            "f (a + 1 , x)"
        );
        assert_eq!(with_columns_replaced(code, 1, 4), None);
    }
}
