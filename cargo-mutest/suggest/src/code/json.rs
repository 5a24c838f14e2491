//! Finds the values in the body of a `json!`, which is not Rust.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{Expr, LitStr};

/// A value that is neither an object nor an array, and so is a Rust expression.
pub struct JsonValue {
    /// The key of the innermost member that holds the value.
    pub key: Option<String>,
    pub value: Expr,
}

/// The values at any depth, in the order of the source.
pub fn json_values(body: TokenStream) -> Vec<JsonValue> {
    let mut found = Vec::new();
    collect(body, None, &mut found);
    found
}

/// Reads values or members, with commas between them.
fn collect(list: TokenStream, outer_key: Option<&str>, found: &mut Vec<JsonValue>) {
    let tokens: Vec<TokenTree> = list.into_iter().collect();
    for entry in tokens.split(|token| is_sign(token, ',')) {
        let (key, value) = match entry {
            [key @ TokenTree::Literal(_), colon, value @ ..] if is_sign(colon, ':') => {
                let key = syn::parse2::<LitStr>(key.clone().into());
                (key.ok().map(|key| key.value()), value)
            }
            _ => (outer_key.map(str::to_owned), entry),
        };
        if let [TokenTree::Group(group)] = value
            && group.delimiter() != Delimiter::Parenthesis
        {
            collect(group.stream(), key.as_deref(), found);
        } else if let Ok(value) = syn::parse2(value.iter().cloned().collect()) {
            found.push(JsonValue { key, value });
        }
    }
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == sign)
}
