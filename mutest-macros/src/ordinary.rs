//! The attribute outside a mutation run: report misuse, remove the inner markers, change no more.
//! It works on tokens, since parsing the item would slow every build.

use mutest_protocol::markers::{self, Marker};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::{Error, Expr, Meta};

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors: Vec<Error> = Vec::new();
    match Marker::parse(arguments) {
        Ok(Marker::OptIn) => errors.extend(misplaced(item.clone(), Span::call_site())),
        Ok(_) => {}
        Err(error) => errors.push(error),
    }
    let item = without_markers(item, &mut errors);
    let errors = errors.iter().map(Error::to_compile_error);
    quote!(#(#errors)* #item)
}

/// An error unless the tokens begin with an item that can be opted in.
fn misplaced(item: TokenStream, attribute: Span) -> Option<Error> {
    const QUALIFIERS: [&str; 8] = [
        "pub", "const", "async", "unsafe", "safe", "extern", "default", "auto",
    ];
    let mut span = attribute;
    for token in item {
        match token {
            TokenTree::Ident(word) if ["fn", "impl", "trait", "mod"].iter().any(|w| word == w) => {
                return None;
            }
            TokenTree::Ident(word) if QUALIFIERS.iter().any(|w| word == w) => span = word.span(),
            TokenTree::Ident(word) => {
                span = word.span();
                break;
            }
            // An item passed to `macro_rules!` arrives whole, in an invisible group.
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                misplaced(group.stream(), span)?;
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => break,
            _ => {}
        }
    }
    let message =
        "`#[mutate]` goes on a function, `impl`, `trait` or `mod`; put it on the one around this";
    Some(Error::new(span, message))
}

/// The item without the markers inside it, which need no import and are not allowed on statements.
pub fn without_markers(item: TokenStream, errors: &mut Vec<Error>) -> TokenStream {
    if !item.to_string().contains("mutate") {
        return item;
    }
    strip(item.clone(), errors).unwrap_or(item)
}

/// Nothing when there is nothing to remove, so that the compiler gets its own tokens back.
fn strip(stream: TokenStream, errors: &mut Vec<Error>) -> Option<TokenStream> {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut kept: Vec<TokenTree> = Vec::new();
    let mut changed = false;
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            kept.push(token.clone());
            continue;
        };
        let is_template = index >= 3 && is_word(&tokens[index - 3], "macro_rules");
        let is_attribute = group.delimiter() == Delimiter::Bracket
            && kept.last().is_some_and(|last| is_sign(last, '#'));
        let rewritten = if is_template {
            None
        } else if is_attribute {
            strip_attribute(group, &tokens[index + 1..], errors)
        } else {
            strip(group.stream(), errors)
        };
        changed |= rewritten.is_some();
        match rewritten {
            Some(stream) if is_attribute && stream.is_empty() => drop(kept.pop()),
            Some(stream) => kept.push(regroup(group, stream).into()),
            None => kept.push(token.clone()),
        }
    }
    changed.then(|| keep_imports_used(kept.into_iter().map(visible).collect()))
}

fn strip_attribute(
    group: &Group,
    rest: &[TokenTree],
    errors: &mut Vec<Error>,
) -> Option<TokenStream> {
    // The runner's own attribute, on an item among the tokens of a macro, has its work still to do.
    if group
        .stream()
        .to_string()
        .contains(mutest_protocol::ATTRIBUTE)
    {
        return None;
    }
    let meta: Meta = syn::parse2(group.stream()).ok()?;
    let mut is_marker = |meta: &Meta| match Marker::of(meta) {
        Some(Ok(Marker::OptIn)) => {
            errors.extend(misplaced(rest.iter().cloned().collect(), group.span()));
            true
        }
        Some(Ok(_)) => true,
        Some(Err(error)) => {
            errors.push(error);
            true
        }
        None => false,
    };
    if !meta.path().is_ident("cfg_attr") {
        return is_marker(&meta).then(TokenStream::new);
    }
    let mut parts = markers::nested(&meta);
    let before = parts.len();
    parts.retain(|part| !is_marker(part));
    let name = meta.path();
    match parts.len() {
        left if left == before => None,
        0 | 1 => Some(TokenStream::new()),
        _ => Some(quote!(#name(#(#parts),*))),
    }
}

/// Removing a module's markers would leave its `use mutest_runtime::mutate;` unused, and warned of.
fn keep_imports_used(tokens: Vec<TokenTree>) -> TokenStream {
    let mut output = TokenStream::new();
    let mut import: Option<Vec<String>> = None;
    let mut is_conditional = false;
    for token in tokens {
        token.to_tokens(&mut output);
        match (&mut import, &token) {
            (None, TokenTree::Group(group)) => {
                is_conditional = group.delimiter() == Delimiter::Bracket
                    && (is_conditional || group.stream().to_string().starts_with("cfg"));
            }
            (None, _) if is_word(&token, "use") && !is_conditional => import = Some(Vec::new()),
            (_, _) if is_sign(&token, ';') => {
                let names = import.take().unwrap_or_default().join(" ");
                let mut names = names.split(|c: char| !c.is_alphanumeric() && c != '_');
                if names.any(|name| name == "mutate") && names.all(|name| name != "as") {
                    output.extend(quote!(
                        #[mutate(skip)]
                        const _: () = ();
                    ));
                }
                is_conditional = false;
            }
            (Some(names), _) => names.push(token.to_string()),
            (None, _) => {}
        }
    }
    output
}

/// rustc ignores the invisible group around a `$value:expr` once a macro has rebuilt it, which
/// would turn `$a * 2` into `1 + 1 * 2`.
pub fn visible(token: TokenTree) -> TokenTree {
    let TokenTree::Group(group) = &token else {
        return token;
    };
    let needs_parentheses = group.delimiter() == Delimiter::None
        && matches!(
            syn::parse2(group.stream()),
            Ok(Expr::Binary(_)
                | Expr::Cast(_)
                | Expr::Closure(_)
                | Expr::Range(_)
                | Expr::Reference(_)
                | Expr::Unary(_))
        );
    if !needs_parentheses {
        return token;
    }
    let mut parentheses = Group::new(Delimiter::Parenthesis, group.stream());
    parentheses.set_span(Span::mixed_site().located_at(group.span()));
    parentheses.into()
}

pub fn regroup(like: &Group, stream: TokenStream) -> Group {
    let mut group = Group::new(like.delimiter(), stream);
    group.set_span(like.span());
    group
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}
