//! Makes the `Debug` text of a value safe to put into a report.
//!
//! Reports get shared, and a test may handle secrets from its environment. So a word or a string is
//! shown only if the project's sources contain it, and long numbers are hidden.

/// What stands in place of hidden text.
pub const ELLIPSIS: &str = "…";
/// The most characters that are shown of one value.
const MOST_CHARACTERS: usize = 70;
/// A longer number may be a secret, such as a card number.
const MOST_DIGITS: usize = 12;
/// A longer list of numbers may be the bytes of a key.
const MOST_NUMBERS_IN_A_ROW: usize = 6;
/// Words that the standard library prints, which are shown even if the sources lack them.
const STANDARD_WORDS: [&str; 11] = [
    "Some", "None", "Ok", "Err", "true", "false", "Less", "Equal", "Greater", "NaN", "inf",
];
/// The letters of the units in which a `Duration` prints itself, as in `15ms`.
const DURATION_UNIT_LETTERS: [char; 4] = ['s', 'm', 'n', 'µ'];

/// Hides the parts of `Debug` text that may be secret, given the text of the project's sources.
pub struct Redactor {
    sources: String,
}

#[derive(Clone, Copy)]
enum TokenKind {
    /// A string with its quotes.
    String,
    /// Digits, which the unit of a duration may follow.
    Number,
    Word,
    /// One character of punctuation or white space.
    Other,
}

struct Token<'a> {
    kind: TokenKind,
    text: &'a str,
}

impl Redactor {
    pub fn new(sources: String) -> Redactor {
        Redactor { sources }
    }

    /// For example, `User { password: "hunter2" }` becomes `User { password: "…" }`.
    pub fn redact(&self, value: &str) -> String {
        let mut shown = String::new();
        let mut numbers_in_a_row = 0;
        let mut rest = value;
        while let Some(token) = first_token(rest) {
            rest = &rest[token.text.len()..];
            match token.kind {
                TokenKind::Number => numbers_in_a_row += 1,
                TokenKind::Word => numbers_in_a_row = 0,
                TokenKind::String | TokenKind::Other => {}
            }
            if numbers_in_a_row > MOST_NUMBERS_IN_A_ROW {
                // The numbers that were already copied go too, back to the start of their list.
                let list_start = shown.rfind('[').map_or(0, |bracket| bracket + 1);
                shown.truncate(list_start);
                return shown + ELLIPSIS;
            }
            shown += self.redact_token(&token);
        }
        if let Some((cut, _)) = shown.char_indices().nth(MOST_CHARACTERS) {
            shown.truncate(cut);
            shown += ELLIPSIS;
        }
        shown
    }

    fn redact_token<'a>(&self, token: &Token<'a>) -> &'a str {
        let text = token.text;
        match token.kind {
            TokenKind::Other => text,
            TokenKind::String if self.sources.contains(text.trim_matches('"')) => text,
            TokenKind::String => "\"…\"",
            TokenKind::Number if text.len() <= MOST_DIGITS => text,
            TokenKind::Number | TokenKind::Word => {
                let is_known = STANDARD_WORDS.contains(&text) || self.sources.contains(text);
                if is_known { text } else { ELLIPSIS }
            }
        }
    }
}

fn first_token(text: &str) -> Option<Token<'_>> {
    let first = text.chars().next()?;
    if first == '"' {
        return Some(Token {
            kind: TokenKind::String,
            text: &text[..string_length(text)],
        });
    }
    if !is_word_character(first) {
        return Some(Token {
            kind: TokenKind::Other,
            text: &text[..first.len_utf8()],
        });
    }
    let length = text
        .find(|character| !is_word_character(character))
        .unwrap_or(text.len());
    let word = &text[..length];
    let is_number = word
        .trim_end_matches(DURATION_UNIT_LETTERS)
        .parse::<u64>()
        .is_ok();
    let kind = if is_number {
        TokenKind::Number
    } else {
        TokenKind::Word
    };
    Some(Token { kind, text: word })
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length in bytes of the quoted string at the start of `text`, or of all the text if the
/// string is never closed.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (offset, character) in text.char_indices().skip(1) {
        if is_escaped {
            is_escaped = false;
        } else if character == '\\' {
            is_escaped = true;
        } else if character == '"' {
            return offset + 1;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::Redactor;

    fn redact(value: &str) -> String {
        let sources = r#"struct User { name: String, key: Key } "alice""#;
        Redactor::new(sources.to_owned()).redact(value)
    }

    #[test]
    fn short_numbers_and_what_the_sources_hold_are_shown() {
        let value = r#"Some(User { name: "alice", key: 200.00 })"#;
        assert_eq!(redact(value), value);
    }

    #[test]
    fn other_strings_and_words_are_hidden() {
        assert_eq!(
            redact(r#"User { name: "hun\"ter2", key: Key(a9f3c1) }"#),
            r#"User { name: "…", key: Key(…) }"#
        );
    }

    #[test]
    fn long_numbers_and_long_lists_of_numbers_are_hidden() {
        assert_eq!(redact("Key([104, 117, 110, 116, 101, 114, 50])"), "Key([…");
        assert_eq!(redact("4111111111111111"), "…");
    }
}
