//! Reads and writes lines of words, the format of `search` and `inspect`.
//!
//! Words are separated by spaces. A list is its length followed by its items, and any text is one
//! [`Quoted`] word. The switch cannot use JSON, since linking serde_json would change type
//! inference in the user's crate.

use std::fmt::{self, Write};
use std::str::{FromStr, SplitAsciiWhitespace};

/// Shows any bytes as one word: a `"`, then the bytes with `%20` for a space and the like.
pub struct Quoted<'a>(pub &'a [u8]);

/// Shows a list as its length and its items.
pub struct List<'a, T>(pub &'a [T]);

/// The words of a line that have not been read yet. Each method gives `None` if the next words are
/// missing, or are not what it reads.
pub struct Words<'a>(SplitAsciiWhitespace<'a>);

pub fn quoted(text: &str) -> Quoted<'_> {
    Quoted(text.as_bytes())
}

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The quote makes a word of the empty text too.
        f.write_char('"')?;
        for &byte in self.0 {
            if byte.is_ascii_graphic() && byte != b'%' {
                f.write_char(byte.into())?;
            } else {
                write!(f, "%{byte:02x}")?;
            }
        }
        Ok(())
    }
}

impl<T: fmt::Display> fmt::Display for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.len())?;
        for item in self.0 {
            write!(f, " {item}")?;
        }
        Ok(())
    }
}

impl<'a> Words<'a> {
    pub fn of(line: &'a str) -> Words<'a> {
        Words(line.split_ascii_whitespace())
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.0.next()
    }

    /// Reads a number or a `bool`.
    pub fn parse<T: FromStr>(&mut self) -> Option<T> {
        self.word()?.parse().ok()
    }

    /// Reads a [`Quoted`] word.
    pub fn bytes(&mut self) -> Option<Vec<u8>> {
        let mut parts = self.word()?.strip_prefix('"')?.split('%');
        let mut bytes = parts.next()?.as_bytes().to_vec();
        for part in parts {
            let digits = part.get(..2)?;
            bytes.push(u8::from_str_radix(digits, 16).ok()?);
            bytes.extend(&part.as_bytes()[2..]);
        }
        Some(bytes)
    }

    /// Reads a [`Quoted`] word that holds UTF-8.
    pub fn text(&mut self) -> Option<String> {
        String::from_utf8(self.bytes()?).ok()
    }

    /// Reads a [`List`], each of whose items `read_item` reads.
    pub fn list<T>(&mut self, read_item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let length: usize = self.parse()?;
        (0..length).map(|_| read_item(self)).collect()
    }
}
