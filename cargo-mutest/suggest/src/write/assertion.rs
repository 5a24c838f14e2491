//! Writes what the original code gave as an assertion.
//!
//! Types are not known for sure, so an assertion is written in several forms. The proof keeps
//! those that the compiler accepts.

use super::debug_text::{Ownership, ValueWriter, string_literal};
use super::layout::one_line;
use crate::code::{File, Index};
use mutest_engine::model::text::brief;
use mutest_protocol::search::View;
use syn::Expr;

/// One view of the value that the original code gave for a subject.
pub struct Observation<'a> {
    /// The source of the observed expression.
    pub subject: &'a str,
    /// The name of the value's type.
    pub type_name: &'a str,
    pub view: View,
    /// The text that the view gave.
    pub text: &'a str,
}

impl Observation<'_> {
    /// The statements that could assert the observation in this file. The most natural is first.
    pub fn assertions(&self, index: &Index<'_>, file: &File) -> Vec<String> {
        let subject = self.subject;
        let receiver = self.receiver();
        let is_boolean = self.type_name == "bool";
        match (self.view, self.text) {
            (View::Test, method) => vec![format!("assert!({receiver}.{method}());")],
            (_, "true") if is_boolean => vec![format!("assert!({subject});")],
            (_, "false") if is_boolean => vec![format!("assert!(!{receiver});")],
            (View::Debug, "()") => vec![format!("{subject};")],
            (View::Debug, _) => self.assertions_of_debug_text(index, file),
            (View::Display, _) => vec![self.assertion_of_display("")],
            (View::Inner, _) => vec![self.assertion_of_display(".unwrap()")],
            // `unwrap_err` needs the type in `Ok` to implement `Debug`.
            (View::Error, _) => vec![
                self.assertion_of_display(".unwrap_err()"),
                self.assertion_of_display(".err().unwrap()"),
            ],
        }
    }

    fn assertion_of_display(&self, unwrapping: &str) -> String {
        let receiver = self.receiver();
        let expected = string_literal(self.text);
        format!("assert_eq!({receiver}{unwrapping}.to_string(), {expected});")
    }

    /// Comparisons with the value written as source, and as a last resort with its `Debug` text.
    fn assertions_of_debug_text(&self, index: &Index<'_>, file: &File) -> Vec<String> {
        let subject = self.subject;
        let mut assertions = Vec::new();
        for ownership in [Ownership::Borrowed, Ownership::Owned] {
            let writer = ValueWriter {
                index,
                file,
                type_name: self.type_name,
                ownership,
            };
            if let Some(value) = writer.source_of(self.text) {
                assertions.push(format!("assert_eq!({subject}, {value});"));
            }
        }
        assertions.dedup();
        if self.text == "None" {
            assertions.push(format!("assert!({}.is_none());", self.receiver()));
        }
        let expected = string_literal(self.text);
        assertions.push(format!(
            "assert_eq!(format!(\"{{:?}}\", {subject}), {expected});"
        ));
        assertions
    }

    /// What the assertion claims, in words, such as "`is_adult(18)` is true".
    pub fn claim(&self) -> String {
        let subject = one_line(self.subject);
        let text = brief(self.text);
        match self.view {
            View::Debug if self.text == "()" => {
                format!("`{}` passes", subject.trim_end_matches(';'))
            }
            View::Debug => format!("`{subject}` is {text}"),
            View::Display | View::Inner => format!("`{subject}` reads {text:?}"),
            View::Error => format!("`{subject}` fails with {text:?}"),
            View::Test => {
                let variant = heck::AsUpperCamelCase(self.text.trim_start_matches("is_"));
                format!("`{subject}` is {variant}")
            }
        }
    }

    /// The result as the test's name gives it, or `None` if the subject has no value.
    pub fn result(&self) -> Option<&str> {
        match self.view {
            _ if self.text == "()" => None,
            View::Test => Some(self.text.trim_start_matches("is_")),
            _ => Some(self.text),
        }
    }

    /// The subject, in parentheses if a method call or a `!` would otherwise apply to a part of it.
    fn receiver(&self) -> String {
        match syn::parse_str(self.subject) {
            Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Unary(_) | Expr::Range(_)) => {
                format!("({})", self.subject)
            }
            _ => self.subject.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    fn assertions(subject: &str, type_name: &str, debug_text: &str) -> Vec<String> {
        let files = [sample_file(
            "enum Other { Late } enum Fault { Late { by: String } }",
        )];
        let observation = Observation {
            subject,
            type_name,
            view: View::Debug,
            text: debug_text,
        };
        observation.assertions(&Index::of(&files), &files[0])
    }

    #[test]
    fn a_value_is_written_as_people_write_it() {
        let of_boolean = assertions("a < b", "bool", "false");
        let of_error = assertions("f()", "Result<u8, x::Fault>", "Err(Late { by: \"a\" })");

        assert_eq!(of_boolean, ["assert!(!(a < b));"]);
        assert_eq!(
            of_error[1],
            "assert_eq!(f(), Err(Fault::Late { by: \"a\".to_owned() }));"
        );
    }

    #[test]
    fn what_a_value_prints_never_becomes_code() {
        let found = assertions("f()", "T", "exit(\"#\")");

        assert_eq!(
            found,
            [r##"assert_eq!(format!("{:?}", f()), "exit(\"#\")");"##]
        );
    }
}
