//! Asks the compiler where a token is written.
//!
//! These are the only calls that need the real `proc_macro` API, which works only inside rustc.
//! The unit tests get the same answers from proc-macro2's own lexer.

#[cfg(not(test))]
pub use in_rustc::{end, file, start};
#[cfg(test)]
pub use in_tests::{end, file, start};

#[cfg(not(test))]
mod in_rustc {
    use mutest_protocol::listing::Point;
    use proc_macro2::Span;
    use std::path::PathBuf;

    /// The position of the span's first character.
    pub fn start(span: Span) -> Point {
        let span = span.unwrap();
        Point {
            line: span.line(),
            column: span.column(),
        }
    }

    /// The position just after the span's last character.
    pub fn end(span: Span) -> Point {
        start(span.unwrap().end().into())
    }

    /// The file in which the span is written.
    pub fn file(span: Span) -> Option<PathBuf> {
        #[cfg(before_1_88)]
        return Some(span.unwrap().source_file().path());
        #[cfg(not(before_1_88))]
        return span.unwrap().local_file();
    }
}

#[cfg(test)]
mod in_tests {
    use mutest_protocol::listing::Point;
    use proc_macro2::{LineColumn, Span};
    use std::path::PathBuf;

    pub fn start(span: Span) -> Point {
        point(span.start())
    }

    pub fn end(span: Span) -> Point {
        point(span.end())
    }

    /// All the code of a test counts as one file.
    pub fn file(_: Span) -> Option<PathBuf> {
        Some(PathBuf::from("example.rs"))
    }

    /// proc-macro2 counts columns from 0, and rustc counts them from 1.
    fn point(position: LineColumn) -> Point {
        Point {
            line: position.line,
            column: position.column + 1,
        }
    }
}
