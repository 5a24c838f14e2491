//! Finds items among the tokens of a macro: in a template, which is the right side of a rule of a
//! `macro_rules!`, or in a call such as `cfg_if!`.
//!
//! Such tokens need not be valid Rust, so they are recognised by their shape and not parsed.

use mutest_protocol::markers;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use std::ops::Range;

/// The words that may stand before `fn`, `impl` or `trait`.
const QUALIFIERS: [&str; 6] = ["pub", "const", "async", "unsafe", "extern", "default"];

/// The most tokens that end a repetition: a separator of two characters, and `*`, `+` or `?`.
const LONGEST_REPETITION_END: usize = 3;

/// A function, an `impl` block or a trait among the tokens of a macro.
pub struct MacroItem {
    /// The token before the item. An attribute at that token's end moves no column of the item.
    pub before: Span,
    tokens: Vec<TokenTree>,
}

impl MacroItem {
    pub fn token_stream(&self) -> TokenStream {
        self.tokens.iter().cloned().collect()
    }
}

/// A function with a body among the tokens of a macro.
pub struct MacroFunction {
    /// Its name, which in a template may be a variable such as `$name`.
    pub name: String,
    /// From the `fn` to the end of the body.
    pub span: Span,
    pub body: Group,
}

/// The templates of a `macro_rules!`, given its rules.
pub fn templates(rules: TokenStream) -> Vec<Group> {
    let tokens: Vec<TokenTree> = rules.into_iter().collect();
    let mut templates = Vec::new();
    for pair in tokens.windows(2) {
        if let [arrow_head, TokenTree::Group(template)] = pair
            && is_sign(arrow_head, '>')
        {
            templates.push(template.clone());
        }
    }
    templates
}

/// The items within a pair of delimiters.
pub fn items_in(group: &Group) -> Vec<MacroItem> {
    items(group.span_open(), group.stream())
}

/// The items among some tokens, without those that are test code or are skipped. `open` is the
/// delimiter before the tokens.
pub fn items(open: Span, tokens: TokenStream) -> Vec<MacroItem> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut found = Vec::new();
    let mut before = open;
    let mut start = 0;
    for (index, token) in tokens.iter().enumerate() {
        if let Some(items) = items_if_complete(before, &tokens[start..=index]) {
            found.extend(items);
            before = token.span();
            start = index + 1;
        }
    }
    found
}

/// The items in a run of tokens that ends in a `;`, in braces, or as a repetition of items does.
/// The result is `None` if the run is not complete yet.
fn items_if_complete(before: Span, tokens: &[TokenTree]) -> Option<Vec<MacroItem>> {
    let (last, header) = tokens.split_last()?;
    if let TokenTree::Group(body) = last
        && body.delimiter() == Delimiter::Brace
    {
        return Some(items_of_block(before, header, body));
    }
    if let [dollar, TokenTree::Group(repeated)] = header
        && is_sign(dollar, '$')
    {
        let repeated_items = items_in(repeated);
        if !repeated_items.is_empty() {
            return Some(repeated_items);
        }
    }
    is_sign(last, ';').then(Vec::new)
}

/// The items in `header { body }`. That is itself an item, or holds items, or is of no interest.
fn items_of_block(before: Span, header: &[TokenTree], body: &Group) -> Vec<MacroItem> {
    if markers::leaves_out(&markers::attributes_among(header)) {
        return Vec::new();
    }
    match keyword(header).as_deref() {
        Some("fn" | "impl" | "trait") => {
            let mut tokens = header.to_vec();
            tokens.push(body.clone().into());
            vec![MacroItem { before, tokens }]
        }
        Some("mod" | "if" | "else") => items_in(body),
        _ if header.iter().any(|token| is_word(token, "cfg_if")) => items_in(body),
        _ => Vec::new(),
    }
}

/// The first word of an item's header that is neither a qualifier nor a variable of a template.
fn keyword(header: &[TokenTree]) -> Option<String> {
    let mut follows_dollar = false;
    for token in header {
        if let TokenTree::Ident(word) = token
            && !follows_dollar
            && !QUALIFIERS.iter().any(|qualifier| word == qualifier)
        {
            return Some(word.to_string());
        }
        follows_dollar = is_sign(token, '$');
    }
    None
}

/// The functions among some tokens, without those inside the bodies of others.
pub fn functions(tokens: TokenStream) -> Vec<MacroFunction> {
    /// A function whose body has not been reached yet.
    struct Header {
        name: String,
        start: Span,
    }

    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut found = Vec::new();
    let mut header = None;
    for (index, token) in tokens.iter().enumerate() {
        if let Some(name) = name_after_fn(&tokens[index..]) {
            let start = token.span();
            header = Some(Header { name, start });
        } else if is_sign(token, ';') {
            header = None;
        } else if let TokenTree::Group(group) = token {
            if group.delimiter() == Delimiter::Brace
                && let Some(Header { name, start }) = header.take()
            {
                let span = start.join(group.span()).unwrap_or(start);
                let body = group.clone();
                found.push(MacroFunction { name, span, body });
            } else {
                found.extend(functions(group.stream()));
            }
        }
    }
    found
}

/// The name, if the tokens begin with `fn name` or `fn $name`.
fn name_after_fn(tokens: &[TokenTree]) -> Option<String> {
    let (first, rest) = tokens.split_first()?;
    if !is_word(first, "fn") {
        return None;
    }
    match rest {
        [TokenTree::Ident(name), ..] => Some(name.to_string()),
        [dollar, name, ..] if is_sign(dollar, '$') => Some(format!("${name}")),
        _ => None,
    }
}

/// The byte range of each `$( .. )*` among some tokens, at any depth.
pub fn repetitions(tokens: TokenStream) -> Vec<Range<usize>> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut found = Vec::new();
    for index in 0..tokens.len() {
        match &tokens[index..] {
            [dollar, TokenTree::Group(_), after @ ..] if is_sign(dollar, '$') => {
                if let Some(end) = end_of_repetition(after) {
                    found.push(dollar.span().byte_range().start..end.span().byte_range().end);
                }
            }
            [TokenTree::Group(group), ..] => found.extend(repetitions(group.stream())),
            _ => {}
        }
    }
    found
}

/// The `*`, `+` or `?` that ends a repetition, given the tokens after its parentheses. The last
/// such sign counts, because a separator before it may look the same.
fn end_of_repetition(after: &[TokenTree]) -> Option<&TokenTree> {
    after
        .iter()
        .take(LONGEST_REPETITION_END)
        .rfind(|token| is_sign(token, '*') || is_sign(token, '+') || is_sign(token, '?'))
}

/// Whether an identifier or a keyword stands among the tokens, at any depth.
pub fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => is_word(&token, word),
    })
}

/// Whether a `#[mutate]` stands among the tokens, at any depth and also inside `cfg_attr`.
pub fn has_opt_in(tokens: TokenStream) -> bool {
    has_attribute(tokens, &|after_name| {
        after_name.is_none_or(|next| is_sign(next, ','))
    })
}

/// Whether any marker, such as `#[mutate]` or `#[mutate(skip)]`, stands among the tokens.
pub fn has_marker(tokens: TokenStream) -> bool {
    has_attribute(tokens, &|_| true)
}

/// Judges a marker by the token that follows the word `mutate`.
type MarkerFilter<'a> = &'a dyn Fn(Option<&TokenTree>) -> bool;

fn has_attribute(tokens: TokenStream, is_wanted: MarkerFilter<'_>) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    (0..tokens.len()).any(|index| match &tokens[index..] {
        [hash, TokenTree::Group(attribute), ..]
        | [hash, TokenTree::Punct(_), TokenTree::Group(attribute), ..]
            if is_sign(hash, '#') && attribute.delimiter() == Delimiter::Bracket =>
        {
            names_marker(attribute.stream(), is_wanted)
        }
        [TokenTree::Group(group), ..] => has_attribute(group.stream(), is_wanted),
        _ => false,
    })
}

/// Looks into the content of an attribute. It is not parsed, since it may hold a `$variable`.
fn names_marker(attribute: TokenStream, is_wanted: MarkerFilter<'_>) -> bool {
    let tokens: Vec<TokenTree> = attribute.into_iter().collect();
    (0..tokens.len()).any(|index| match &tokens[index..] {
        [name, rest @ ..] if is_word(name, "mutate") => is_wanted(rest.first()),
        [name, TokenTree::Group(arguments), ..] if is_word(name, "cfg_attr") => {
            names_marker(arguments.stream(), is_wanted)
        }
        _ => false,
    })
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

pub fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_attribute_opts_in() {
        let opts_in = |code: &str| has_opt_in(code.parse().unwrap());
        assert!(opts_in("() => { #[mutest_runtime::mutate] fn f() {} }"));
        assert!(opts_in(
            "#[cfg_attr($when, $crate::mutate, inline)] fn f() {}"
        ));
        assert!(!opts_in("#[mutate(skip)] fn f() {}"));
        assert!(!opts_in(
            "#[serde(mutate)] fn f() { g(mutate); [can_mutate]; \"mutate)\" }"
        ));
        assert!(!has_marker("fn mutate(genes: u8) {}".parse().unwrap()));
    }

    /// The names of the functions in the items that are found among the tokens of `code`.
    fn function_names(code: &str) -> Vec<String> {
        items(Span::call_site(), code.parse().unwrap())
            .iter()
            .flat_map(|item| functions(item.token_stream()))
            .map(|function| function.name)
            .collect()
    }

    #[test]
    fn items_are_found_in_branches_modules_and_repetitions() {
        let branches = "if #[cfg(unix)] { pub fn a() {} } else { mod m { impl T { fn b() {} } } }";
        assert_eq!(function_names(branches), ["a", "b"]);

        let repeated =
            "$( $(#[$m])* $v const fn $name(f: fn(u8)) {} )* struct S { f: fn() } fn c() {}";
        assert_eq!(function_names(repeated), ["$name", "c"]);
    }

    #[test]
    fn tests_and_the_arguments_of_other_macros_are_left() {
        let code = "#[test] fn a() {} #[cfg(test)] mod t { fn b() {} } other! { fn c() {} }
            if #[cfg(test)] { fn d() {} }";
        assert_eq!(function_names(code), [""; 0]);
    }

    #[test]
    fn a_repetition_ends_after_its_separator() {
        let code = "f($($a)+*, [$($b),*])";
        let ranges = repetitions(code.parse().unwrap());
        let texts: Vec<&str> = ranges.into_iter().map(|range| &code[range]).collect();
        assert_eq!(texts, ["$($a)+*", "$($b),*"]);
    }
}
