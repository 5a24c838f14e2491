//! Small tests and edits of single tokens, for code that works without a syntax tree.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::Expr;

/// Whether the token is this identifier or keyword.
pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// Whether the token is this punctuation mark.
pub fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

/// A group with the delimiter and the span of `group`, and other contents.
pub fn regroup(group: &Group, contents: TokenStream) -> Group {
    let mut rebuilt = Group::new(group.delimiter(), contents);
    rebuilt.set_span(group.span());
    rebuilt
}

/// Turns the invisible group around a `$value:expr` into parentheses, if its grouping matters.
///
/// rustc ignores an invisible group once a macro has rebuilt the tokens around it. With `1 + 1`
/// for `$a`, that would turn `$a * 2` into `1 + 1 * 2`.
pub fn with_visible_grouping(token: TokenTree) -> TokenTree {
    let TokenTree::Group(group) = &token else {
        return token;
    };
    if group.delimiter() != Delimiter::None || !binds_loosely(group.stream()) {
        return token;
    }
    let mut parentheses = Group::new(Delimiter::Parenthesis, group.stream());
    parentheses.set_span(Span::mixed_site().located_at(group.span()));
    parentheses.into()
}

/// Whether the tokens are an expression that an operator beside it could take apart.
fn binds_loosely(tokens: TokenStream) -> bool {
    matches!(
        syn::parse2(tokens),
        Ok(Expr::Binary(_)
            | Expr::Cast(_)
            | Expr::Closure(_)
            | Expr::Range(_)
            | Expr::Reference(_)
            | Expr::Unary(_))
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::quote;

    #[test]
    fn only_an_expression_that_could_be_taken_apart_gets_parentheses() {
        let made_visible = |contents| {
            let invisible = Group::new(Delimiter::None, contents);
            with_visible_grouping(invisible.into()).to_string()
        };
        assert_eq!(made_visible(quote!(1 + 1)), "(1 + 1)");
        assert_eq!(made_visible(quote!(count)), "count");
    }
}
