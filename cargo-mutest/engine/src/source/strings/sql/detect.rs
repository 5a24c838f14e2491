//! Decides whether a string is SQL, and cuts it into statements.
//!
//! Parsing alone cannot decide that, since "select a file from the list" is a valid query. So a
//! statement must also be written as people write SQL.

use super::Dialect;
use super::statement::{PlacedToken, Statement, tokenize};
use sqlparser::tokenizer::Token;
use std::ops::Range;

/// A kind of statement that can have mutants, by its first word and a word that must follow it.
struct Shape {
    first: &'static str,
    later: &'static str,
}

const SHAPES: [Shape; 7] = [
    Shape {
        first: "SELECT",
        later: "FROM",
    },
    Shape {
        first: "INSERT",
        later: "INTO",
    },
    Shape {
        first: "REPLACE",
        later: "INTO",
    },
    Shape {
        first: "MERGE",
        later: "USING",
    },
    Shape {
        first: "UPDATE",
        later: "SET",
    },
    Shape {
        first: "DELETE",
        later: "FROM",
    },
    Shape {
        first: "WITH",
        later: "SELECT",
    },
];

/// A fragment is a piece that code appends to a query. These are the words that can start one.
const CLAUSE_STARTS: [&str; 5] = ["WHERE ", "ORDER BY ", "JOIN ", "LEFT JOIN ", "INNER JOIN "];
const CONDITION_STARTS: [&str; 2] = ["AND ", "OR "];

/// Each placeholder doubles the readings to try, so those after this many are read as names.
const MOST_OPTIONAL_PLACEHOLDERS: usize = 6;

#[derive(Default)]
pub struct Found {
    pub parsed: Vec<Statement>,
    /// The bytes of each statement that no dialect parses.
    pub unparsed: Vec<Range<usize>>,
}

/// Tries each reading of the string, and returns the one that leaves the least unparsed.
pub fn statements(text: &str, placeholders: &[Range<usize>], dialects: &[Dialect]) -> Found {
    if !has_keyword(text) {
        return Found::default();
    }
    let mut best: Option<Found> = None;
    for blanked in 0..1 << placeholders.len().min(MOST_OPTIONAL_PLACEHOLDERS) {
        let filled = fill(text, placeholders, blanked);
        for first in 0..dialects.len() {
            let found = read(&filled, placeholders, &dialects[first..]);
            if found.unparsed.is_empty() && !found.parsed.is_empty() {
                return found;
            }
            if best
                .as_ref()
                .is_none_or(|best| found.parsed.len() > best.parsed.len())
            {
                best = Some(found);
            }
        }
    }
    best.unwrap_or_default()
}

/// Whether any statement of a text looks like SQL. Nothing is parsed, so the text may be long.
pub fn is_script(text: &str) -> bool {
    text.split(';').any(looks_like_statement)
}

/// A quick test that spares most strings the tokenizer.
fn has_keyword(text: &str) -> bool {
    let has_shape =
        words(text).any(|word| SHAPES.iter().any(|shape| is_keyword(word, shape.first)));
    has_shape || assumed_start(text.trim_start()).is_some()
}

/// A placeholder may stand for a name or a value, or for an optional clause. Bit `n` of `blanked`
/// says that the `n`th is read as nothing. Each keeps its length, so that no position moves.
fn fill(text: &str, placeholders: &[Range<usize>], blanked: usize) -> String {
    let mut filled = text.to_owned();
    for (index, placeholder) in placeholders.iter().enumerate() {
        let is_blank = index < MOST_OPTIONAL_PLACEHOLDERS && blanked & (1 << index) != 0;
        let filler = if is_blank { " " } else { "x" };
        filled.replace_range(placeholder.clone(), &filler.repeat(placeholder.len()));
    }
    filled
}

/// Reads the text in the first of the dialects.
fn read(text: &str, placeholders: &[Range<usize>], dialects: &[Dialect]) -> Found {
    let mut found = Found::default();
    let Some(tokens) = tokenize(text, dialects[0]) else {
        if looks_like_statement(text) {
            found.unparsed.push(0..text.len());
        }
        return found;
    };
    let is_separator = |placed: &PlacedToken| placed.token == Token::SemiColon;
    for tokens in tokens
        .split(is_separator)
        .filter(|tokens| !tokens.is_empty())
    {
        let bytes = tokens[0].bytes.start..tokens[tokens.len() - 1].bytes.end;
        let sql = &text[bytes.clone()];
        let fragment_start = assumed_start(sql);
        if fragment_start.is_none() && !looks_like_statement(sql) {
            continue;
        }
        let mut statement = Statement {
            text: text.to_owned(),
            tokens: tokens.to_vec(),
            placeholders: placeholders.to_vec(),
            assumed_start: fragment_start.unwrap_or_default(),
            dialects: Vec::new(),
        };
        let parses = |dialect: &Dialect| statement.parses_in(*dialect);
        statement.dialects = dialects.iter().copied().filter(parses).collect();
        if statement.dialects.first() == dialects.first() {
            found.parsed.push(statement);
        } else {
            found.unparsed.push(bytes);
        }
    }
    found
}

/// Its keywords are all in capitals, or they are all in small letters and it has a sign of SQL.
fn looks_like_statement(text: &str) -> bool {
    let Some(first) = words(text).next() else {
        return false;
    };
    let is_capitals = first.starts_with(char::is_uppercase);
    let has_shape = |shape: &Shape| {
        let is_later = |word: &str| {
            is_keyword(word, shape.later) && word.starts_with(char::is_uppercase) == is_capitals
        };
        is_keyword(first, shape.first) && words(text).any(is_later)
    };
    SHAPES.iter().any(has_shape) && (is_capitals || has_sign_of_sql(text))
}

fn has_sign_of_sql(text: &str) -> bool {
    let signs = [
        "=",
        "<",
        ">",
        "*",
        "$1",
        "(?",
        " is null",
        " is not null",
        " order by ",
    ];
    let calls = ["min(", "max(", "coalesce(", "select distinct "];
    signs.iter().chain(&calls).any(|sign| text.contains(sign))
}

/// For a fragment, the words that make a statement of it.
fn assumed_start(text: &str) -> Option<&'static str> {
    let starts_with = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let has_condition = has_sign_of_sql(&text.to_lowercase());
    if text.starts_with("ORDER BY ") || (has_condition && starts_with(&CLAUSE_STARTS)) {
        Some("SELECT 1 FROM t ")
    } else if has_condition && starts_with(&CONDITION_STARTS) {
        Some("SELECT 1 FROM t WHERE 1 = 1 ")
    } else {
        None
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    text.split(is_separator).filter(|word| !word.is_empty())
}

/// `SELECT` and `select` are keywords, but `Select` starts a sentence.
fn is_keyword(word: &str, keyword: &str) -> bool {
    word == keyword || (word.eq_ignore_ascii_case(keyword) && !word.contains(char::is_uppercase))
}
