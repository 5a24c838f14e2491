//! Writes what the original code gave as an assertion that the mutants fail.
//!
//! `value` reads the `Debug` text of a result, and `check` finds the parts in which the mutants
//! differ. `statements` and `source` write those parts as Rust, and `outcome` as words. Types are
//! not known for sure, so there are several forms. The proof keeps those that compile.

mod check;
mod outcome;
mod source;
mod statements;
mod status;
mod value;

pub use statements::Subject;

use super::layout::one_line;
use super::naming::Outcome;
use crate::code::{File, Index};
use check::{Aspect, Check};
use mutest_protocol::search::{End, Reply, View, Viewed};
use source::{Manner, ValueWriter, string_literal};
use value::Value;

/// A question does not repeat a longer value.
const LONGEST_VALUE_IN_A_QUESTION: usize = 100;

/// One way to assert a result.
#[derive(Clone)]
pub struct Assertion {
    /// One or more statements.
    pub code: String,
    /// The first of those, if it names what the claim speaks of.
    pub binding: String,
    /// What is asserted, such as "`is_adult(18)` is true".
    pub claim: String,
    pub outcome: Outcome,
    /// Whether it compares with `==`. Such an assertion notices every difference that matters.
    pub is_exact: bool,
}

/// What the original and some mutants gave for one input.
pub struct Observation<'a> {
    original: &'a Reply,
    /// The original's value, if its type has `Debug`.
    value: Option<Value>,
    /// The values of the mutants that returned another `Debug` text.
    mutated: Vec<Value>,
    writer: ValueWriter<'a>,
}

impl<'a> Observation<'a> {
    /// An observation that is to be asserted in this file.
    pub fn new(
        original: &'a Reply,
        mutated: &[Reply],
        index: &'a Index<'a>,
        file: &'a File,
    ) -> Observation<'a> {
        let original_text = debug_text(original);
        let mut value = original_text.map(Value::parse);
        if let Some(value) = &mut value
            && let Ok(ty) = syn::parse_str(&original.detail)
        {
            value.assign_type(&ty, index, file);
        }
        let mutated = mutated
            .iter()
            .filter(|reply| reply.end == End::Returned)
            .filter_map(debug_text)
            .filter(|text| Some(*text) != original_text)
            .map(Value::parse)
            .collect();
        let manner = Manner::Borrowed;
        Observation {
            original,
            value,
            mutated,
            writer: ValueWriter {
                index,
                file,
                manner,
            },
        }
    }

    /// The ways to assert one view of the result, with the most natural first. The `Debug` view
    /// stands for the value itself, and its text is the last resort.
    pub fn assertions(&self, subject: Subject<'_>, view: View) -> Vec<Assertion> {
        if self.value.as_ref().is_some_and(|value| value.text == "()") {
            return vec![Assertion::of_statement(subject.code, Outcome::Success)];
        }
        let mut views: Vec<&Viewed> = self.original.views.iter().collect();
        let mut assertions = Vec::new();
        if view == View::Debug {
            assertions = self.comparisons(subject);
            views.sort_by_key(|viewed| viewed.view == View::Debug);
        } else {
            views.retain(|viewed| viewed.view == view);
        }
        for viewed in views {
            assertions.extend(self.assertions_of_text(subject, viewed));
        }
        without_repeats(assertions)
    }

    /// The assertions that compare values, and not their text.
    pub fn comparisons(&self, subject: Subject<'_>) -> Vec<Assertion> {
        let Some(value) = &self.value else {
            return Vec::new();
        };
        let mut assertions = Vec::new();
        for checks in [self.checks(value), vec![Check::whole(value)]] {
            for manner in [Manner::Borrowed, Manner::Owned, Manner::Pattern] {
                let writer = ValueWriter {
                    manner,
                    ..self.writer
                };
                if let Some(written) = statements::statements(&writer, subject, value, &checks) {
                    assertions.push(Assertion {
                        code: written.binding.clone() + &written.assertions.join("\n"),
                        claim: claim(&written.parts, &checks),
                        binding: written.binding,
                        outcome: outcome::of_checks(&checks),
                        is_exact: manner != Manner::Pattern,
                    });
                }
            }
        }
        without_repeats(assertions)
    }

    /// The ways to write the result in a table's column of expected values. Each comes as the
    /// `code` of an assertion.
    pub fn expected_values(&self, subject: Subject<'_>) -> Vec<Assertion> {
        let Some(value) = &self.value else {
            return Vec::new();
        };
        let check = Check::whole(value);
        let sources = [self.writer.source(value), self.writer.operand(value)];
        let expected = sources.into_iter().flatten().map(|code| Assertion {
            code,
            binding: String::new(),
            claim: claim(&[subject.code.to_owned()], std::slice::from_ref(&check)),
            outcome: outcome::of_check(&check),
            is_exact: true,
        });
        without_repeats(expected.collect())
    }

    fn checks<'v>(&self, value: &'v Value) -> Vec<Check<'v>> {
        let mut checks = check::telling_checks(value, &self.mutated);
        let compares_results = self.writer.file.text.contains(", Ok(");
        if let [only] = &mut checks[..]
            && !compares_results
        {
            only.unwrap_result();
        }
        checks
    }

    fn assertions_of_text(&self, subject: Subject<'_>, viewed: &Viewed) -> Vec<Assertion> {
        let receiver = subject.receiver();
        let expected = string_literal(&viewed.text);
        let of_display = |unwrapping: &str| {
            format!("assert_eq!({receiver}{unwrapping}.to_string(), {expected});")
        };
        let forms = match viewed.view {
            View::Test => vec![format!("assert!({receiver}.{}());", viewed.text)],
            View::Display => vec![of_display("")],
            View::Inner => vec![of_display(".unwrap()")],
            // `unwrap_err` needs the type in `Ok` to implement `Debug`.
            View::Error => vec![of_display(".unwrap_err()"), of_display(".err().unwrap()")],
            View::Debug => {
                let code = subject.code;
                vec![format!(
                    "assert_eq!(format!(\"{{:?}}\", {code}), {expected});"
                )]
            }
        };
        let predicate = match viewed.view {
            View::Test => {
                let variant = viewed.text.trim_start_matches("is_");
                format!("is {}", heck::AsUpperCamelCase(variant))
            }
            View::Display | View::Inner => format!("reads {}", shown(&expected)),
            View::Error => format!("fails with {}", shown(&expected)),
            View::Debug => format!("is {}", shown(&viewed.text)),
        };
        let outcome = match (viewed.view, viewed.text.as_str()) {
            (View::Test, "is_ok" | "is_some") => Outcome::Success,
            (View::Test | View::Error, _) => Outcome::Failure(None),
            _ => outcome::of_check(&Check::whole(&Value::parse(&viewed.text))),
        };
        let claim = format!("`{}` {predicate}", one_line(subject.code));
        let assertion = |code| Assertion {
            code,
            binding: String::new(),
            claim: claim.clone(),
            outcome: outcome.clone(),
            is_exact: false,
        };
        forms.into_iter().map(assertion).collect()
    }
}

impl Assertion {
    /// A statement that is only run, since all that matters is whether it panics.
    pub fn of_statement(code: &str, outcome: Outcome) -> Assertion {
        Assertion {
            code: format!("{code};"),
            binding: String::new(),
            claim: format!("`{}` passes", one_line(code)),
            outcome,
            is_exact: true,
        }
    }
}

/// What some checks assert, given the expression for the part of each.
fn claim(parts: &[String], checks: &[Check<'_>]) -> String {
    let mut claims = Vec::new();
    for (code, Check { part, aspect, .. }) in parts.iter().zip(checks) {
        let json = source::json_text(part).filter(|_| part.is_json);
        let predicate = match aspect {
            Aspect::Whole => format!("is {}", shown(json.as_ref().unwrap_or(&part.text))),
            Aspect::Variant => format!("is {}", part.name),
            Aspect::Length => format!("has the length {}", part.parts.len()),
        };
        claims.push(format!("`{}` {predicate}", one_line(code)));
    }
    claims.join(", and ")
}

fn debug_text(reply: &Reply) -> Option<&str> {
    let viewed = reply
        .views
        .iter()
        .find(|viewed| viewed.view == View::Debug)?;
    Some(&viewed.text)
}

/// A value for a question, which never shows only a piece of one.
fn shown(text: &str) -> &str {
    if text.len() <= LONGEST_VALUE_IN_A_QUESTION {
        text
    } else {
        "what the test shows"
    }
}

fn without_repeats(mut assertions: Vec<Assertion>) -> Vec<Assertion> {
    let mut seen = std::collections::HashSet::new();
    assertions.retain(|assertion| seen.insert(assertion.code.clone()));
    assertions
}

#[cfg(test)]
mod tests;
