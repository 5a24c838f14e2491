//! One SQL statement as a list of tokens, and the questions that the edits ask of it.
//!
//! Edits go by tokens, since the parser's tree does not know where each of its nodes ends. A range
//! here counts tokens, unless its name or comment says bytes.

use super::Dialect;
use crate::source::strings::edit::{TextEdit, overlap};
use sqlparser::dialect::Precedence;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Token, Tokenizer};
use std::ops::Range;

/// A token that is neither white space nor a comment.
#[derive(Clone)]
pub struct PlacedToken {
    pub token: Token,
    pub bytes: Range<usize>,
    /// How many parentheses, brackets and CASE expressions are open around it.
    pub depth: usize,
}

pub struct Statement {
    /// The whole string, with a name or blanks in place of each placeholder of `format!`.
    pub text: String,
    pub tokens: Vec<PlacedToken>,
    /// The bytes of those placeholders.
    pub placeholders: Vec<Range<usize>>,
    /// For a fragment such as `AND paid = 1`, the words that make a statement of it.
    pub assumed_start: &'static str,
    /// The dialects that parse it. The tokens are those of the first.
    pub dialects: Vec<Dialect>,
}

/// `None` if a quote or a comment is left open.
pub fn tokenize(text: &str, dialect: Dialect) -> Option<Vec<PlacedToken>> {
    let mut tokenizer = Tokenizer::new(dialect.grammar(), text);
    let mut cursor = Cursor::new(text);
    let mut tokens = Vec::new();
    let mut open: Vec<Token> = Vec::new();
    for spanned in tokenizer.tokenize_with_location().ok()? {
        let bytes = cursor.move_to(spanned.span.start)..cursor.move_to(spanned.span.end);
        let token = spanned.token;
        if matches!(token, Token::Whitespace(_)) {
            continue;
        }
        let ends_case =
            is_word(&token, "END") && open.last().is_some_and(|last| is_word(last, "CASE"));
        if ends_case || matches!(token, Token::RParen | Token::RBracket) {
            open.pop();
        }
        let depth = open.len();
        if is_word(&token, "CASE") || matches!(token, Token::LParen | Token::LBracket) {
            open.push(token.clone());
        }
        tokens.push(PlacedToken {
            token,
            bytes,
            depth,
        });
    }
    Some(tokens)
}

/// Whether the token is this keyword or name, in any case and with no quotes.
pub fn is_word(token: &Token, word: &str) -> bool {
    matches!(token, Token::Word(found)
        if found.quote_style.is_none() && found.value.eq_ignore_ascii_case(word))
}

/// Turns the tokenizer's lines and columns into bytes. It only moves forwards.
struct Cursor<'a> {
    characters: std::str::CharIndices<'a>,
    location: Location,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Cursor<'a> {
        Cursor {
            characters: text.char_indices(),
            location: Location::new(1, 1),
        }
    }

    fn move_to(&mut self, target: Location) -> usize {
        while self.location < target {
            match self.characters.next() {
                Some((_, '\n')) => self.location = Location::new(self.location.line + 1, 1),
                Some(_) => self.location.column += 1,
                None => break,
            }
        }
        self.characters.offset()
    }
}

impl Statement {
    pub fn all(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// Past the last token, this is the end of input.
    pub fn token(&self, index: usize) -> &Token {
        self.tokens
            .get(index)
            .map_or(&Token::EOF, |placed| &placed.token)
    }

    /// Before the first token, this is the end of input too.
    pub fn token_before(&self, index: usize) -> &Token {
        index
            .checked_sub(1)
            .map_or(&Token::EOF, |before| self.token(before))
    }

    pub fn depth(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(0, |placed| placed.depth)
    }

    /// Whether these words, such as `ORDER BY`, start at the index.
    pub fn has_words(&self, index: usize, words: &str) -> bool {
        let mut words = words.split(' ').enumerate();
        words.all(|(offset, word)| is_word(self.token(index + offset), word))
    }

    pub fn is_one_of(&self, index: usize, words: &[&str]) -> bool {
        words.iter().any(|words| self.has_words(index, words))
    }

    pub fn follows_one_of(&self, index: usize, words: &[&str]) -> bool {
        words
            .iter()
            .any(|word| is_word(self.token_before(index), word))
    }

    /// Each index at which these words start.
    pub fn find_words(&self, words: &str) -> Vec<usize> {
        self.all()
            .filter(|&index| self.has_words(index, words))
            .collect()
    }

    pub fn contains_words(&self, range: &Range<usize>, words: &str) -> bool {
        range.clone().any(|index| self.has_words(index, words))
    }

    /// The bytes of some tokens, of which there is at least one.
    pub fn bytes(&self, range: &Range<usize>) -> Range<usize> {
        self.tokens[range.start].bytes.start..self.tokens[range.end - 1].bytes.end
    }

    pub fn bytes_of(&self, index: usize) -> Range<usize> {
        self.tokens[index].bytes.clone()
    }

    /// The bytes of some tokens and of the space after them, which is what a deletion takes.
    pub fn bytes_with_space(&self, range: &Range<usize>) -> Range<usize> {
        let bytes = self.bytes(range);
        let next = self.tokens.get(range.end);
        bytes.start..next.map_or(bytes.end, |next| next.bytes.start)
    }

    /// Keywords in the case in which the statement has its own.
    pub fn cased(&self, words: &str) -> String {
        let first_word = &self.text[self.bytes_of(0)];
        if first_word.starts_with(char::is_lowercase) {
            words.to_lowercase()
        } else {
            words.to_owned()
        }
    }

    /// The index of the parenthesis that closes the one at `open`.
    pub fn closing(&self, open: usize) -> usize {
        let mut inside = open + 1..self.tokens.len();
        let closing = inside.find(|&index| self.depth(index) <= self.depth(open));
        closing.unwrap_or(self.tokens.len())
    }

    /// The query or subquery that holds a token: all up to the parentheses or the UNION around it.
    pub fn query_around(&self, index: usize) -> Range<usize> {
        let is_border = |other: &usize| {
            let joins_queries = self.is_one_of(*other, &["UNION", "INTERSECT", "EXCEPT"]);
            self.depth(*other) < self.depth(index)
                || (joins_queries && self.depth(*other) == self.depth(index))
        };
        let start = (0..index).rfind(is_border).map_or(0, |border| border + 1);
        let end = (index..self.tokens.len()).find(is_border);
        start..end.unwrap_or(self.tokens.len())
    }

    /// The indices of a range, less those that are nested within it.
    pub fn outermost(&self, range: &Range<usize>) -> Vec<usize> {
        let depth = self.depth(range.start);
        range
            .clone()
            .filter(|&index| self.depth(index) == depth)
            .collect()
    }

    /// The expression that starts at an index.
    pub fn expression(&self, start: usize) -> Option<Range<usize>> {
        self.parse_from(start, self.dialects[0].grammar().prec_unknown())
    }

    /// Likewise, up to the first operator that binds no tighter than `stop`.
    pub fn operand(&self, start: usize, stop: Precedence) -> Option<Range<usize>> {
        self.parse_from(start, self.dialects[0].grammar().prec_value(stop))
    }

    fn parse_from(&self, start: usize, precedence: u8) -> Option<Range<usize>> {
        let rest = self.tokens.get(start..)?;
        let tokens = rest.iter().map(|placed| placed.token.clone()).collect();
        let mut parser = Parser::new(self.dialects[0].grammar()).with_tokens(tokens);
        parser.parse_subexpr(precedence).ok()?;
        Some(start..(start + parser.index()).min(self.tokens.len()))
    }

    /// Whether the tokens hold a bind parameter or a placeholder. An edit must keep each of those,
    /// once and in its order.
    pub fn has_parameter(&self, range: &Range<usize>) -> bool {
        let is_parameter = |index: usize| {
            matches!(
                self.token(index),
                Token::Placeholder(_) | Token::Colon | Token::AtSign
            )
        };
        range.clone().any(is_parameter) || self.has_placeholder(&self.bytes_with_space(range))
    }

    pub fn has_placeholder(&self, bytes: &Range<usize>) -> bool {
        self.placeholders
            .iter()
            .any(|placeholder| overlap(placeholder, bytes))
    }

    pub fn may_be(&self, dialect: Dialect) -> bool {
        self.dialects.contains(&dialect)
    }

    pub fn parses_in(&self, dialect: Dialect) -> bool {
        let accepts = |placed: &PlacedToken| match &placed.token {
            Token::Placeholder(parameter) => dialect.accepts_parameter(parameter),
            _ => true,
        };
        self.tokens.iter().all(accepts) && self.parses(&self.text[self.bytes(&self.all())], dialect)
    }

    pub fn parses_after(&self, edit: &TextEdit) -> bool {
        let bytes = self.bytes(&self.all());
        let edited = edit.apply(&self.text[..bytes.end]);
        self.parses(&edited[bytes.start..], self.dialects[0])
    }

    fn parses(&self, sql: &str, dialect: Dialect) -> bool {
        let whole = format!("{}{sql}", self.assumed_start);
        Parser::parse_sql(dialect.grammar(), &whole).is_ok()
    }
}
