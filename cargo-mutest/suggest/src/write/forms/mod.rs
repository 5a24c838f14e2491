//! The forms that a new test can take: a row of its parent's table, an assertion in its parent, or
//! a test of its own. `steps` and `style` tidy the statements of the last kind.

mod body;
mod parent;
mod row;
mod steps;
pub mod style;

pub use parent::ParentTest;
pub use steps::{Heritage, Version, versions};

use super::assertion::Assertion;
use super::layout::one_line;
use crate::code::syntax::{variable_name, words};
use crate::code::{Index, STD_PRELUDE};
use crate::scenario::{Frame, PlainCode, Scenario};
use crate::stored::Addition;
use mutest_engine::source::syntax;
use quote::ToTokens;
use syn::{FnArg, ItemFn};

/// Stands for the name of a form's function, until it has one.
const NAME_PLACEHOLDER: &str = "__mutest_name";
/// Longer steps are left out of the question about a test.
const LONGEST_STEPS_IN_A_QUESTION: usize = 200;

/// One way to write a test.
#[derive(Clone)]
pub struct Form {
    pub addition: Addition,
    /// The name of the test's function. For a row or an assertion, that is the parent's.
    pub name: String,
    /// The body of the test, or else the row or the assertion.
    pub code: String,
    pub question: String,
    /// Forms with the same version and the same addition differ only in how they write the result.
    pub version: String,
    /// See [`Assertion::is_exact`].
    pub is_exact: bool,
    frame: Surroundings,
}

/// The text before and after some code, which makes a test function of it.
#[derive(Clone)]
pub struct Surroundings {
    pub before: String,
    pub after: String,
}

impl Form {
    /// A test of its own.
    pub fn test(
        scenario: &Scenario<'_>,
        code: &PlainCode,
        assertion: &Assertion,
        name: String,
    ) -> Form {
        let PlainCode { steps, subject } = code;
        let code = style::with_separators(&format!("{steps}{}", assertion.code), scenario.file);
        let head = without_unused_parameters(&scenario.frame, &code).head(NAME_PLACEHOLDER);
        Form {
            addition: Addition::Test,
            name,
            code,
            question: question(&format!("{steps}{}", assertion.binding), &assertion.claim),
            version: format!("{steps}{subject}"),
            is_exact: assertion.is_exact,
            frame: Surroundings {
                before: format!("{}{head} {{\n", scenario.conditions),
                after: "\n}".to_owned(),
            },
        }
    }

    /// The same test with the imports that it may need in a `no_std` crate, if it is in one.
    pub fn with_std(&self, index: &Index<'_>, scenario: &Scenario<'_>) -> Option<Form> {
        let lacks_imports = index.lacks_std(scenario.file) && !self.code.contains(STD_PRELUDE);
        (lacks_imports && self.addition == Addition::Test).then(|| Form {
            code: format!("{STD_PRELUDE}{}", self.code),
            ..self.clone()
        })
    }

    /// Gives a test of its own this `cfg` attribute, unless it has it. Returns whether it did.
    pub fn put_under(&mut self, condition: &str) -> bool {
        let is_possible = self.addition == Addition::Test && !self.frame.before.contains(condition);
        if is_possible {
            self.frame.before.insert_str(0, condition);
        }
        is_possible
    }

    /// What makes the code a function of this name. For a row, that is the parent without its
    /// other rows.
    pub fn surroundings(&self, name: &str) -> Surroundings {
        Surroundings {
            before: self.frame.before.replacen(NAME_PLACEHOLDER, name, 1),
            after: self.frame.after.replacen(NAME_PLACEHOLDER, name, 1),
        }
    }

    /// A syntax error would hide every other error of a build, and could not be blamed.
    pub fn parses(&self) -> bool {
        let Surroundings { before, after } = &self.frame;
        syntax::parse_fragment::<ItemFn>(&format!("{before}{}{after}", self.code)).is_ok()
    }
}

/// Asks the user whether a claim is right. It names the steps that lead there, whole or not at all.
fn question(steps: &str, claim: &str) -> String {
    let mut statements = steps::statements(&PlainCode {
        steps: steps.to_owned(),
        subject: String::new(),
    });
    statements
        .retain(|statement| !statement.starts_with("use ") && !statement.starts_with("extern "));
    let all = one_line(&statements.join("\n"));
    let context = match statements.last().map(|last| one_line(last)) {
        None => String::new(),
        Some(_) if all.len() <= LONGEST_STEPS_IN_A_QUESTION => format!("After `{all}`, "),
        Some(last) if last.len() <= LONGEST_STEPS_IN_A_QUESTION => {
            format!("After the test's first steps and `{last}`, ")
        }
        Some(_) => "After the test's steps, ".to_owned(),
    };
    format!("{context}{claim}. Is that right?")
}

/// The frame without the fixtures that the body does not name. One such as `_guard` stays.
fn without_unused_parameters(frame: &Frame, body: &str) -> Frame {
    let mut frame = frame.clone();
    let head = format!("fn f({}) {{}}", frame.parameters);
    if let Ok(function) = syntax::parse_fragment::<ItemFn>(&head)
        && let Ok(tokens) = syntax::tokenize(body)
    {
        let used = words(&*tokens);
        let is_needed = |input: &&FnArg| match input {
            FnArg::Typed(typed) => variable_name(&typed.pat)
                .is_none_or(|name| name.starts_with('_') || used.contains(&name)),
            FnArg::Receiver(_) => true,
        };
        let needed = function.sig.inputs.iter().filter(is_needed);
        let sources: Vec<&str> = needed.map(|input| source_of(input, &head)).collect();
        frame.parameters = sources.join(", ");
    }
    frame
}

/// The source of a node that was parsed from this text.
fn source_of<'t>(node: &impl ToTokens, text: &'t str) -> &'t str {
    &text[syn::spanned::Spanned::span(node).byte_range()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_has_whole_steps_or_none() {
        let long = format!("let a = {:?};\n", "word ".repeat(50));

        assert_eq!(
            question("use a::b;\nlet a = f(\n1,\n);\n", "X"),
            "After `let a = f(1);`, X. Is that right?"
        );
        assert_eq!(
            question(&long, "X"),
            "After the test's steps, X. Is that right?"
        );
        assert_eq!(
            question(&format!("{long}g(a);\n"), "X"),
            "After the test's first steps and `g(a);`, X. Is that right?"
        );
    }
}
