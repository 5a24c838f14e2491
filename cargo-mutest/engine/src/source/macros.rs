//! Finds the items among the tokens of a macro: in a `macro_rules!` template, or in a call such as `cfg_if!`.

use mutest_protocol::markers;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::parse::Parser;

/// A function, an `impl` or a trait.
pub struct MacroItem {
    /// The token before it, at whose end an attribute moves no column of the item.
    pub before: Span,
    pub tokens: Vec<TokenTree>,
}

/// Their functions are tests, or are not code that runs here.
pub fn holds_no_product(name: &str) -> bool {
    ["test", "quickcheck", "bench", "quote", "stringify"]
        .iter()
        .any(|word| name.contains(word))
}

/// The right sides of the rules of a `macro_rules!`.
pub fn templates(rules: TokenStream) -> Vec<Group> {
    let tokens: Vec<TokenTree> = rules.into_iter().collect();
    let template = |pair: &[TokenTree]| match pair {
        [arrow, TokenTree::Group(group)] if is_sign(arrow, '>') => Some(group.clone()),
        _ => None,
    };
    tokens.windows(2).filter_map(template).collect()
}

/// `open` is the delimiter before the tokens.
pub fn items(open: Span, tokens: TokenStream) -> Vec<MacroItem> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut found, mut start) = (Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        let (header, before) = (
            &tokens[start..index],
            start.checked_sub(1).map_or(open, |at| tokens[at].span()),
        );
        let inside = |group: &Group| items(group.span_open(), group.stream());
        match (header, token) {
            (_, TokenTree::Group(body)) if body.delimiter() == Delimiter::Brace => {
                match keyword(header).as_str() {
                    _ if is_left_out(header) => {}
                    "fn" | "impl" | "trait" => found.push(MacroItem {
                        before,
                        tokens: tokens[start..=index].to_vec(),
                    }),
                    "mod" | "if" | "else" => found.extend(inside(body)),
                    _ if header.iter().any(|token| is_word(token, "cfg_if")) => {
                        found.extend(inside(body))
                    }
                    _ => {}
                }
            }
            ([dollar, TokenTree::Group(repeated)], _)
                if is_sign(dollar, '$') && !inside(repeated).is_empty() =>
            {
                found.extend(inside(repeated));
            }
            _ if is_sign(token, ';') => {}
            _ => continue,
        }
        start = index + 1;
    }
    found
}

/// The first word after any attributes and qualifiers, also those that a template is given.
fn keyword(header: &[TokenTree]) -> String {
    const QUALIFIERS: [&str; 6] = ["pub", "const", "async", "unsafe", "extern", "default"];
    let is_given = |at: usize| at > 0 && is_sign(&header[at - 1], '$');
    let words = header
        .iter()
        .enumerate()
        .filter(|&(at, token)| matches!(token, TokenTree::Ident(_)) && !is_given(at));
    words
        .map(|(_, word)| word.to_string())
        .find(|word| !QUALIFIERS.contains(&word.as_str()))
        .unwrap_or_default()
}

fn is_left_out(header: &[TokenTree]) -> bool {
    header
        .windows(2)
        .filter(|pair| is_sign(&pair[0], '#'))
        .any(|pair| {
            syn::Attribute::parse_outer
                .parse2(pair.iter().cloned().collect())
                .is_ok_and(|all| markers::leaves_out(&all))
        })
}

/// The name, the first token and the body of each function among the tokens.
pub fn functions(tokens: &[TokenTree]) -> Vec<(String, Span, Group)> {
    let (mut found, mut open) = (Vec::new(), None);
    for (index, token) in tokens.iter().enumerate() {
        match (token, &tokens[index + 1..]) {
            (word, [TokenTree::Ident(name), ..]) if is_word(word, "fn") => {
                open = Some((name.to_string(), word.span()))
            }
            (word, [dollar, name, ..]) if is_word(word, "fn") && is_sign(dollar, '$') => {
                open = Some((format!("${name}"), word.span()));
            }
            (TokenTree::Group(group), _) => {
                match open.take_if(|_| group.delimiter() == Delimiter::Brace) {
                    Some((name, start)) => found.push((name, start, group.clone())),
                    None => found.extend(functions(&Vec::from_iter(group.stream()))),
                }
            }
            _ if is_sign(token, ';') => open = None,
            _ => {}
        }
    }
    found
}

/// The first and last tokens of each `$( .. )*`.
pub fn repetitions(tokens: TokenStream) -> Vec<(Span, Span)> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut found = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        let is_end = |token: &&TokenTree| ['*', '+', '?'].iter().any(|&sign| is_sign(token, sign));
        // A separator may look like the sign that follows it.
        let end = tokens[index + 1..].iter().take(3).rfind(is_end);
        let dollar = index
            .checked_sub(1)
            .map(|at| &tokens[at])
            .filter(|token| is_sign(token, '$'));
        found.extend(
            dollar
                .zip(end)
                .map(|(dollar, end)| (dollar.span(), end.span())),
        );
        found.extend(repetitions(group.stream()));
    }
    found
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(code: &str) -> Vec<String> {
        let found = items(Span::call_site(), code.parse().unwrap());
        found
            .iter()
            .flat_map(|item| functions(&item.tokens))
            .map(|function| function.0)
            .collect()
    }

    #[test]
    fn items_are_found_in_branches_modules_and_repetitions() {
        assert_eq!(
            names("if #[cfg(unix)] { pub fn a() {} } else { mod m { impl T { fn b() {} } } }"),
            ["a", "b"]
        );
        assert_eq!(
            names("$( $(#[$m])* $v const fn $name(f: fn(u8)) {} )* struct S { f: fn() } fn c() {}"),
            ["$name", "c"]
        );
    }

    #[test]
    fn tests_and_the_arguments_of_other_macros_are_left() {
        let code = "#[test] fn a() {} #[cfg(test)] mod t { fn b() {} } other! { fn c() {} } if #[cfg(test)] { fn d() {} }";
        assert_eq!(names(code), [""; 0]);
    }
}
