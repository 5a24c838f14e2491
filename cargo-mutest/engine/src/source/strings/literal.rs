//! Relates the value of a Rust string literal to the way in which it is written.
//!
//! SQL is parsed in the value, but a mutant is an edit of the source. The two differ wherever the
//! literal has an escape, such as `\"` or a backslash at the end of a line.

use super::edit::{Piece, TextEdit};
use std::ops::Range;

#[derive(Default)]
pub struct StringLiteral {
    /// The text that the program sees.
    pub value: String,
    /// For each byte of the value, where its character is written in the token.
    origins: Vec<Range<usize>>,
    /// The places of the value that `format!` fills in, such as `{}` and `{table:?}`.
    pub placeholders: Vec<Range<usize>>,
    is_raw: bool,
    is_template: bool,
}

impl StringLiteral {
    /// Reads a token such as `"a\n"` or `r#"a"#`. Any other token gives `None`.
    pub fn read(token: &str) -> Option<StringLiteral> {
        let (prefix, rest) = token.split_once('"')?;
        let (content, _hashes) = rest.rsplit_once('"')?;
        let is_raw = prefix.trim_end_matches('#') == "r";
        if !is_raw && !prefix.is_empty() {
            return None;
        }
        let mut literal = StringLiteral {
            is_raw,
            ..StringLiteral::default()
        };
        let start = prefix.len() + 1;
        // The compiler reads CRLF as LF, so the carriage return is the one error to pass over.
        let mut add = |range: Range<usize>, character: Result<char, _>| {
            if let Ok(character) = character {
                literal.push(character, start + range.start..start + range.end);
            }
        };
        if is_raw {
            rustc_literal_escaper::check_raw_str(content, &mut add);
        } else {
            // The library continues a line only at LF. A space is skipped after it, as CR would be.
            let content = continue_lines_at_lf(content);
            rustc_literal_escaper::unescape_str(&content, &mut add);
        }
        Some(literal)
    }

    /// The content of an included file, which is its own token and has no escapes.
    pub fn of_file(content: &str) -> StringLiteral {
        let mut literal = StringLiteral {
            is_raw: true,
            ..StringLiteral::default()
        };
        for (offset, character) in content.char_indices() {
            literal.push(character, offset..offset + character.len_utf8());
        }
        literal
    }

    /// The literal as `format!` reads it. `{{` becomes one brace, and each placeholder is noted.
    pub fn as_template(&self) -> StringLiteral {
        let mut template = StringLiteral {
            is_raw: self.is_raw,
            is_template: true,
            ..StringLiteral::default()
        };
        let mut placeholder_start = None;
        let mut characters = self.value.char_indices().peekable();
        while let Some((offset, character)) = characters.next() {
            let may_be_doubled = placeholder_start.is_none() && matches!(character, '{' | '}');
            let twin = characters.next_if(|(_, next)| may_be_doubled && *next == character);
            if character == '{' && twin.is_none() {
                placeholder_start = Some(template.value.len());
            }
            let last = twin.map_or(offset, |(twin_offset, _)| twin_offset);
            template.push(character, self.range_in_token(&(offset..last + 1)));
            if character == '}'
                && let Some(start) = placeholder_start.take()
            {
                template.placeholders.push(start..template.value.len());
            }
        }
        template
    }

    fn push(&mut self, character: char, origin: Range<usize>) {
        self.value.push(character);
        self.origins.resize(self.value.len(), origin);
    }

    /// Where a range of the value, which is not empty, is written in the token.
    pub fn range_in_token(&self, range: &Range<usize>) -> Range<usize> {
        self.origins[range.start].start..self.origins[range.end - 1].end
    }

    /// The edit of the token that makes this edit of the value.
    pub fn edit_of_token(&self, edit: &TextEdit) -> TextEdit {
        let translate = |piece: &Piece| match piece {
            Piece::Kept(range) => Piece::Kept(self.range_in_token(range)),
            Piece::New(text) => Piece::New(self.escape(text)),
        };
        TextEdit {
            range: self.range_in_token(&edit.range),
            replacement: edit.replacement.iter().map(translate).collect(),
        }
    }

    /// New text as it must be written in this token.
    fn escape(&self, text: &str) -> String {
        let mut escaped = text.to_owned();
        if !self.is_raw {
            escaped = escaped.replace('\\', r"\\").replace('"', "\\\"");
        }
        if self.is_template {
            escaped = escaped.replace('{', "{{").replace('}', "}}");
        }
        escaped
    }
}

/// Writes each CRLF after a backslash as LF and a space, which have the same length.
fn continue_lines_at_lf(content: &str) -> String {
    // An escaped backslash continues no line, so those are split off first.
    let parts: Vec<String> = content
        .split(r"\\")
        .map(|part| part.replace("\\\r\n", "\\\n "))
        .collect();
    parts.join(r"\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Puts parentheses around a part of the value, and returns the token after that.
    fn parenthesised(token: &str, part: &str) -> String {
        let literal = StringLiteral::read(token).unwrap();
        let start = literal.value.find(part).unwrap();
        let edit = TextEdit::wrap("(", start..start + part.len(), r"\)");
        literal.edit_of_token(&edit).apply(token)
    }

    #[test]
    fn an_edit_keeps_the_escapes_around_it_and_within_it() {
        assert_eq!(
            parenthesised(r#""é\t\"a\" = 1\n""#, "\"a\" = 1"),
            r#""é\t(\"a\" = 1\\)\n""#
        );
        assert_eq!(
            parenthesised(r##"r#"\ "a""#"##, "\"a\""),
            r##"r#"\ ("a"\)"#"##
        );
    }

    #[test]
    fn crlf_gives_the_value_that_lf_gives() {
        for token in ["\"a \\\n  b\nc\"", "r\"a\nb\"", "\"a\\\\\nb\""] {
            let with_crlf = token.replace('\n', "\r\n");
            assert_eq!(
                StringLiteral::read(&with_crlf).unwrap().value,
                StringLiteral::read(token).unwrap().value
            );
        }
        assert_eq!(
            parenthesised("\"a \\\r\n  b\"", "b"),
            "\"a \\\r\n  (b\\\\)\""
        );
    }

    #[test]
    fn other_literals_are_not_read() {
        for token in ["b\"a\"", "c\"a\"", "'\"'", "12"] {
            assert!(StringLiteral::read(token).is_none(), "{token}");
        }
    }

    #[test]
    fn doubled_braces_are_no_placeholder_and_new_ones_are_doubled() {
        let token = r#""{} {{a}} {b:?}""#;
        let template = StringLiteral::read(token).unwrap().as_template();
        assert_eq!(template.value, "{} {a} {b:?}");
        assert_eq!(template.placeholders, [0..2, 7..12]);

        let edit = template.edit_of_token(&TextEdit::replace(3..6, "{1,2}"));
        assert_eq!(edit.apply(token), r#""{} {{1,2}} {b:?}""#);
    }
}
