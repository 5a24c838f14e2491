//! Splits a text into the words that have a meaning, so that two versions can be compared without
//! regard to their comments and their layout.

use crate::source::{logic, syntax};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// A token, or the part of a token that lies on one line.
#[derive(Clone)]
pub struct Word {
    pub text: String,
    /// The offset of its first byte.
    pub start: usize,
}

/// The rules by which a text is split.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    Sql,
    /// Each line is one word, since any character may matter.
    Unknown,
}

impl Language {
    pub fn of_file(path: &str) -> Language {
        match path.rsplit('.').next() {
            Some("rs") => Language::Rust,
            Some("sql" | "SQL") => Language::Sql,
            _ => Language::Unknown,
        }
    }

    pub fn words(self, text: &str) -> Vec<Word> {
        let mut words = Words::default();
        if self == Language::Sql {
            words.add_sql(text);
        } else if self == Language::Rust
            && let Ok(tokens) = syntax::tokenize(text)
        {
            words.add_rust(tokens.clone());
        } else {
            words.add(text, 0);
        }
        words.list
    }
}

/// The texts of some words, which are equal if the words mean the same.
pub fn texts(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

/// Whether a character can be part of a name or a number.
pub fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The names and numbers in any text, even those in its comments and strings.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|letter| !is_in_name(letter));
    pieces.filter(|piece| !piece.is_empty())
}

#[derive(Default)]
struct Words {
    list: Vec<Word>,
}

impl Words {
    /// Adds a word for each line of a token.
    fn add(&mut self, token: &str, mut start: usize) {
        for line in token.split_inclusive('\n') {
            let text = line.trim_end_matches(['\r', '\n']).to_owned();
            self.list.push(Word { text, start });
            start += line.len();
        }
    }

    fn ends_with(&self, ending: &[&str]) -> bool {
        let first = self.list.len().saturating_sub(ending.len());
        texts(&self.list[first..]) == ending
    }

    fn add_rust(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        while let Some((token, following)) = rest.split_first() {
            if let Some(after) = after_inert_tokens(rest) {
                rest = after;
                continue;
            }
            let start = token.span().byte_range().start;
            match token {
                TokenTree::Group(group) => self.add_group(group, following.first()),
                _ if is_sign(token, ',') => self.add_comma(start),
                _ => self.add(&token.to_string(), start),
            }
            rest = following;
        }
    }

    /// A formatter adds and removes the comma after a block, so that one is left out.
    fn add_comma(&mut self, start: usize) {
        if !self.ends_with(&["}"]) && !self.ends_with(&[","]) {
            self.add(",", start);
        }
    }

    /// Leaves out what a formatter adds and removes: the comma at the end of a list, and the
    /// braces around the single expression of a match arm or of a closure.
    fn add_group(&mut self, group: &Group, next: Option<&TokenTree>) {
        let (opening, closing) = match group.delimiter() {
            Delimiter::Brace => ("{", "}"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
        };
        let end = group.span_close().byte_range().start;
        let mut inside = group.stream().into_iter();
        let is_one_expression = opening == "{" && !inside.any(|token| is_sign(&token, ';'));
        let ends_expression = next.is_none_or(|next| is_sign(next, ',') || is_sign(next, ';'));
        if is_one_expression && self.ends_with(&["=", ">"]) {
            self.add_rust(group.stream());
            self.add_comma(end);
        } else if is_one_expression && self.ends_with(&["|"]) && ends_expression {
            self.add_rust(group.stream());
        } else {
            self.add(opening, group.span_open().byte_range().start);
            self.add_rust(group.stream());
            self.list.pop_if(|last| last.text == ",");
            self.add(closing, end);
        }
    }

    fn add_sql(&mut self, text: &str) {
        let mut start = 0;
        while let Some(first) = text[start..].chars().next() {
            let rest = &text[start..];
            let length_through = |closing: &str| match rest[1..].find(closing) {
                Some(position) => 1 + position + closing.len(),
                None => rest.len(),
            };
            let is_comment = rest.starts_with("--") || rest.starts_with("/*");
            let length = match first {
                '-' if is_comment => length_through("\n"),
                '/' if is_comment => length_through("*/"),
                '\'' | '"' | '`' => length_through(&rest[..1]),
                _ if is_in_name(first) => rest.len() - rest.trim_start_matches(is_in_name).len(),
                _ => first.len_utf8(),
            };
            if !is_comment && !first.is_whitespace() {
                self.add(&rest[..length], start);
            }
            start += length;
        }
    }
}

fn is_sign(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(sign) if sign.as_char() == wanted)
}

/// If the tokens start with a visibility or with an inert attribute, the tokens after that.
fn after_inert_tokens(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let is_inert = |attribute: &Group| {
        syn::parse2(attribute.stream()).is_ok_and(|meta| logic::is_inert_attribute(&meta))
    };
    let is_restriction = |group: &Group| {
        let first = group.stream().into_iter().next();
        first.is_some_and(|first| ["crate", "super", "self", "in"].contains(&&*first.to_string()))
    };
    match tokens {
        [hash, TokenTree::Group(attribute), rest @ ..] if is_sign(hash, '#') => {
            is_inert(attribute).then_some(rest)
        }
        [hash, bang, TokenTree::Group(attribute), rest @ ..]
            if is_sign(hash, '#') && is_sign(bang, '!') =>
        {
            is_inert(attribute).then_some(rest)
        }
        [TokenTree::Ident(word), TokenTree::Group(group), rest @ ..]
            if word == "pub" && is_restriction(group) =>
        {
            Some(rest)
        }
        [TokenTree::Ident(word), rest @ ..] if word == "pub" => Some(rest),
        _ => None,
    }
}
