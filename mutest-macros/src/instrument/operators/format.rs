//! `format` takes the width, precision or base from a placeholder, or leaves out one of several
//! values.
//!
//! ```text
//! format!("{total:.2}")     →  format!("{total}")
//! format!("{user}/{id}")    →  format!("/{id}"),  format!("{user}/")
//! format!("{}/{}", a, b)    →  format!("{}/{}", "", b),  format!("{}/{}", a, "")
//! ```

use crate::instrument::change::{Change, Width};
use crate::instrument::syntax::{literal, text};
use mutest_protocol::question::Question;
use std::ops::Range;
use syn::{Expr, Lit};

const NAME: &str = "format";

/// Where formatted text goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// The program keeps the text, as with `format!`.
    Value,
    /// The text is written out, as with `println!` or `write!`.
    Output,
}

/// The changes to a format string.
pub fn changes(template: &Expr, destination: Destination) -> Vec<Change> {
    let Some(Lit::Str(string)) = literal(template) else {
        return Vec::new();
    };
    let source = string.token().to_string();
    let remove = |part: Range<usize>, question: Question| {
        let mut edited = source.clone();
        edited.replace_range(part, "");
        Change::replace_with_text(NAME, template, edited)
            .wide(Width::Match)
            .asking(question)
    };
    let placeholders = placeholders(&source);
    let may_drop_values = destination == Destination::Value && placeholders.len() > 1;
    let mut changes = Vec::new();
    for range in placeholders {
        let placeholder = &source[range.clone()];
        let is_named = placeholder[1..].starts_with(char::is_alphabetic);
        if let Some(colon) = placeholder.find(':') {
            // `?` is for debugging, and `*` and `$` use up an argument.
            if !placeholder.contains(['?', '*', '$']) {
                let specification = range.start + colon..range.end - 1;
                let question = Question::Format(source[specification.clone()].to_owned());
                changes.push(remove(specification, question));
            }
        } else if may_drop_values && is_named {
            changes.push(remove(range, Question::Placeholder(placeholder.to_owned())));
        }
    }
    changes
}

/// Blanks the argument with this index, if it fills a plain `{}` and there are other placeholders.
pub fn argument(template: &Expr, index: usize, argument: &Expr) -> Option<Change> {
    let source = text(template);
    let ranges = placeholders(&source).into_iter();
    let placeholders: Vec<&str> = ranges.map(|range| &source[range]).collect();
    // A digit may be the number of an argument, and then their order says nothing.
    let has_digit = placeholders
        .iter()
        .any(|placeholder| placeholder.contains(char::is_numeric));
    if placeholders.len() < 2 || has_digit || matches!(argument, Expr::Lit(_)) {
        return None;
    }
    let is_positional = |placeholder: &&str| *placeholder == "{}" || placeholder.starts_with("{:");
    if placeholders.into_iter().filter(is_positional).nth(index)? != "{}" {
        return None;
    }
    let change = Change::replace_with_text(NAME, argument, "\"\"").dropping(argument);
    Some(change.wide(Width::Match).asking(Question::Value))
}

/// Where each placeholder stands in the source of a format string, with its braces.
pub fn placeholders(source: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut position = 0;
    while let Some(distance) = source[position..].find('{') {
        let start = position + distance;
        if source[start..].starts_with("{{") {
            position = start + "{{".len();
            continue;
        }
        let Some(length) = source[start..].find('}') else {
            break;
        };
        position = start + length + 1;
        let is_unicode_escape = source[..start].ends_with("\\u");
        if !is_unicode_escape {
            found.push(start..position);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_placeholder_loses_its_specification() {
        let source = r#"fn f() { println!("{total:.2}"); }"#;
        assert_eq!(edits(NAME, source), [r#""{total:.2}" => "{total}""#]);
    }

    #[test]
    fn one_of_several_values_is_left_out() {
        let source = r#"fn f() -> String { format!("{user}/{id}") }"#;
        let expected = [
            r#""{user}/{id}" => "/{id}""#,
            r#""{user}/{id}" => "{user}/""#,
        ];
        assert_eq!(edits(NAME, source), expected);

        let source = r#"fn f() -> String { format!("{}/{}", user, 1) }"#;
        assert_eq!(edits(NAME, source), [r#"user => """#]);
    }

    #[test]
    fn debugging_escapes_and_values_of_output_are_left_alone() {
        let source = r#"fn f() { println!("{a:?} {{b:2}} \u{41} {c} {d}"); }"#;
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
