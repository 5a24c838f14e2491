//! Finds the `const fn`s of a file. It reads tokens, so it also finds those in macros.

use super::syntax;
use mutest_protocol::listing::Point;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::ops::Range;

/// The name of a function whose template is given its name, as in `const fn $name`.
pub const TEMPLATE_NAME: &str = "$";

pub struct ConstFn {
    pub name: String,
    /// The bytes of the word `const`.
    pub keyword: Range<usize>,
    /// Where the word `fn` starts.
    pub position: Point,
    /// The bytes of the body.
    pub body: Range<usize>,
}

/// The `const fn`s of a text, in order.
pub fn find(text: &str) -> Vec<ConstFn> {
    let mut found = Vec::new();
    if let Ok(tokens) = syntax::tokenize(text) {
        find_among(tokens.clone(), &mut found);
    }
    found
}

fn find_among(tokens: TokenStream, found: &mut Vec<ConstFn>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            find_among(group.stream(), found);
        } else if is_word(token, "const") {
            found.extend(read_function(token, &tokens[index + 1..]));
        }
    }
}

/// Reads the function that the `keyword` begins, unless it begins something else.
fn read_function(keyword: &TokenTree, following: &[TokenTree]) -> Option<ConstFn> {
    let mut tokens = following.iter().skip_while(|token| is_qualifier(token));
    let fn_token = tokens.next().filter(|token| is_word(token, "fn"))?;
    // A group in place of the name makes it the type `*const fn()`.
    let name = tokens
        .next()
        .filter(|token| !matches!(token, TokenTree::Group(_)))?;
    let body = tokens.find(|token| is_block(token))?;
    let start = fn_token.span().start();
    Some(ConstFn {
        name: name.to_string().trim_start_matches("r#").to_owned(),
        keyword: keyword.span().byte_range(),
        position: Point {
            line: start.line,
            column: start.column + 1,
        },
        body: body.span().byte_range(),
    })
}

/// Whether the token is a part of `unsafe extern "C"`.
fn is_qualifier(token: &TokenTree) -> bool {
    is_word(token, "unsafe") || is_word(token, "extern") || matches!(token, TokenTree::Literal(_))
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn const_fns_are_found_in_items_and_templates_and_other_uses_of_the_word_are_not() {
        let text = "const É: *const fn() = x; // const fn no() {}
            impl A { pub const unsafe extern \"C\" fn r#a() { 1 } }
            macro_rules! m { ($name:ident) => { const fn $name() { const { 2 } } } }";
        let found = find(text);

        let names: Vec<&String> = found.iter().map(|function| &function.name).collect();
        assert_eq!(names, ["a", TEMPLATE_NAME]);
        assert_eq!(&text[found[0].keyword.clone()], "const");
        assert_eq!(&text[found[0].body.clone()], "{ 1 }");
    }
}
