//! What the search varies: a few statements, and one expression to look at.

use super::sources::File;
use super::stored::Place;
use super::template::Template;
use mutest_protocol::search::Input;

#[derive(Clone)]
pub struct Scenario<'a> {
    pub file: &'a File,
    /// Where its test would stand, which is also the scope of its names.
    pub place: Place,
    /// The `cfg` attributes that it needs, each on a line.
    pub conditions: String,
    pub steps: Template,
    pub subject: Template,
    /// The subject is a statement that passes or panics, such as a call of the project's own assertion.
    pub is_check: bool,
    /// It calls a function directly, and has no parent test.
    pub is_direct: bool,
    /// The function that it calls directly is not public, so its test is the last resort.
    pub is_private: bool,
}

/// Versions of one scenario, each with fewer switches than the last. The first that compiles is used.
pub type Draft<'a> = Vec<Scenario<'a>>;

impl Scenario<'_> {
    pub fn example(&self) -> Vec<Input> {
        [&self.steps.example[..], &self.subject.example].concat()
    }

    /// The steps and the subject, as source.
    pub fn plain(&self, inputs: &[Input]) -> (String, String) {
        let (steps, subject) = inputs.split_at(self.steps.holes.len());
        (self.steps.plain(steps), self.subject.plain(subject))
    }

    /// Scenarios of one shape are compiled once, and differ only in their examples.
    pub fn shape(&self) -> String {
        let Scenario {
            file,
            place,
            conditions,
            steps,
            subject,
            ..
        } = self;
        format!(
            "{} {:?} {conditions} {} {}",
            file.path,
            place.modules,
            steps.shape(),
            subject.shape()
        )
    }
}
