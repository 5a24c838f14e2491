//! Reads the project's tests and signatures into scenarios.
//!
//! A *scenario* is a piece of test code whose inputs can vary. It has some *steps*, which are
//! statements, and a *subject*, which is the expression whose value is observed. For example:
//!
//! ```text
//! the test:     let cart = Cart::new(3); let other = 7; assert_eq!(cart.total(10), 30);
//! the steps:    let cart = Cart::new(□);
//! the subject:  cart.total(□)
//! ```
//!
//! Each `□` is a *hole*, and the values that the test had there, 3 and 10, are the *example*.
//!
//! `plan` chooses the scenarios that are worth building. `from_test` cuts them out of tests, and
//! `from_signature` makes them from the signatures of functions.

mod constants;
mod frame;
mod from_signature;
mod from_test;
mod holes;
mod plan;
mod switches;
mod template;
mod values;

pub use constants::SwitchedConstants;
pub use frame::Frame;
pub use plan::{Plan, plan};
pub use switches::SwitchWriter;
pub use template::{Hole, ListKind, Template, integer_literal};

use crate::code::File;
use crate::stored::Place;
use mutest_protocol::search::Input;

/// A piece of test code whose inputs can vary, and where that code can be compiled.
#[derive(Clone)]
pub struct Scenario<'a> {
    pub file: &'a File,
    /// Where a test made from the scenario would go. The names in the code are in scope there.
    pub place: Place,
    /// The `cfg` attributes that the code needs, each on a line.
    pub conditions: String,
    pub frame: Frame,
    pub origin: Origin,
    pub snippet: Snippet,
}

/// What a scenario was made from. An earlier variant makes a better test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A row of one of the project's tables. Only the cells vary, which the first steps bind.
    Row,
    /// One of the project's tests, which is called the scenario's *parent*.
    Test,
    /// The signature of a public function, which the scenario calls directly.
    PublicFunction,
    /// The signature of a function that is not public. Such a test is the last resort.
    PrivateFunction,
}

/// The code of a scenario.
#[derive(Clone)]
pub struct Snippet {
    pub steps: Template,
    pub subject: Template,
    pub subject_kind: SubjectKind,
}

/// What there is to observe of a subject.
#[derive(Clone, Copy, PartialEq)]
pub enum SubjectKind {
    /// The subject is an expression with a value.
    Value,
    /// The subject is a statement that passes or panics, such as a call of the project's own
    /// assertion.
    Check,
}

/// The code of a scenario with an input in each hole, as a person would write it.
#[derive(Clone)]
pub struct PlainCode {
    pub steps: String,
    pub subject: String,
}

impl Snippet {
    /// Code that observes the value of `subject` after the steps.
    fn observing(steps: Template, subject: Template) -> Snippet {
        Snippet {
            steps,
            subject,
            subject_kind: SubjectKind::Value,
        }
    }
}

impl Scenario<'_> {
    /// Whether the subject is a call that was made from a signature, and that no test has.
    pub fn is_direct_call(&self) -> bool {
        self.origin > Origin::Test
    }

    /// The holes of the steps, followed by those of the subject.
    pub fn holes(&self) -> Vec<Hole> {
        let mut holes = self.snippet.steps.holes.clone();
        holes.extend_from_slice(&self.snippet.subject.holes);
        holes
    }

    /// The input with which each hole began.
    pub fn example(&self) -> Vec<Input> {
        let mut example = self.snippet.steps.example.clone();
        example.extend_from_slice(&self.snippet.subject.example);
        example
    }

    pub fn plain_code(&self, inputs: &[Input]) -> PlainCode {
        let Snippet { steps, subject, .. } = &self.snippet;
        let (step_inputs, subject_inputs) = inputs.split_at(steps.holes.len());
        PlainCode {
            steps: steps.plain_code(step_inputs),
            subject: subject.plain_code(subject_inputs),
        }
    }

    /// A text that is equal for scenarios that differ only in their examples. Scenarios of one
    /// shape are compiled once.
    pub fn shape(&self) -> String {
        format!(
            "{} {:?} {} {:?} {} {}",
            self.file.path,
            self.place.modules,
            self.conditions,
            self.frame,
            self.snippet.steps.shape(),
            self.snippet.subject.shape()
        )
    }
}

/// A scenario that has yet to be compiled, in one or more versions. Each version has fewer holes
/// than the one before, and the first version that compiles is used.
#[derive(Default)]
pub struct Draft<'a> {
    versions: Vec<Scenario<'a>>,
}

impl<'a> Draft<'a> {
    /// A draft with only one version.
    fn of(scenario: Scenario<'a>) -> Draft<'a> {
        Draft {
            versions: vec![scenario],
        }
    }

    /// Adds a version, unless it has the same shape as the version before.
    fn add_version(&mut self, scenario: Scenario<'a>) {
        let previous = self.versions.last();
        if previous.is_none_or(|previous| previous.shape() != scenario.shape()) {
            self.versions.push(scenario);
        }
    }

    /// The first version that the compiler has not rejected.
    pub fn current(&self) -> &Scenario<'a> {
        &self.versions[0]
    }

    /// The draft without its current version, or `None` if that version was the last.
    pub fn fall_back(mut self) -> Option<Draft<'a>> {
        self.versions.remove(0);
        (!self.versions.is_empty()).then_some(self)
    }
}
