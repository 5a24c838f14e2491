//! One way to write a proposed test, and how it is fixed by the compiler's advice.

use crate::compiler::{self, Compiled};
use crate::stored::Addition;
use crate::write::forms::{Form, Surroundings};
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeSet;
use std::ops::Range;

/// The most builds in which a candidate may have warnings. One fix can show the need for another,
/// as when a removed statement leaves a `mut` unused.
const MOST_FIXES: usize = 3;

/// One way to write one proposal.
pub struct Candidate {
    /// The number of the proposal.
    pub proposal: usize,
    pub form: Form,
    /// The ids of the mutants on whose plain edits the candidate failed.
    pub kills: Vec<String>,
    /// The name of the candidate's function during the proof. It is no part of another such name.
    pub(super) name: String,
    /// Where the form's code was in its file in the last build.
    range: Range<usize>,
    /// Where the whole function was.
    function_range: Range<usize>,
    /// The number of builds in which the candidate had warnings.
    fixes: usize,
}

/// What a build has meant for a candidate.
#[derive(Clone, Copy, PartialEq)]
pub enum Review {
    Accepted,
    /// The candidate had warnings, and has taken the compiler's advice.
    Fixed,
    /// The candidate had an error, or has had warnings too often.
    Rejected,
}

/// A replacement that the compiler advises, with offsets in the compiled file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fix<'a> {
    start: usize,
    end: usize,
    replacement: &'a str,
}

fn is_in(diagnostic: &Diagnostic, path: &str, range: &Range<usize>) -> bool {
    let mut spans = compiler::spans(diagnostic).into_iter();
    spans.any(|span| compiler::is_within(span, path, range))
}

impl Candidate {
    pub(super) fn new(number: usize, proposal: usize, form: Form) -> Candidate {
        Candidate {
            proposal,
            form,
            kills: Vec::new(),
            name: format!("mutest_candidate_{number}_"),
            range: 0..0,
            function_range: 0..0,
            fixes: 0,
        }
    }

    /// Appends the candidate's function to the text of its file.
    pub(super) fn append_to(&mut self, text: &mut String) {
        let Surroundings { before, after } = self.form.surroundings(&self.name);
        text.push('\n');
        let start = text.len();
        *text += &before;
        self.range = text.len()..text.len() + self.form.code.len();
        *text += &self.form.code;
        *text += &after;
        self.function_range = start..text.len();
        text.push('\n');
    }

    /// Judges the candidate by a build, and applies the advice on its warnings. `path` is the
    /// candidate's file.
    pub(super) fn review(&mut self, compiled: &Compiled, path: &str) -> Review {
        if self.has_error(compiled, path) {
            return Review::Rejected;
        }
        // The copy of a parent test has that test's warnings.
        let new_code = match self.form.addition {
            Addition::Test => &self.function_range,
            _ => &self.range,
        };
        let all_warnings = compiled.warnings.iter();
        let warnings: Vec<&Diagnostic> = all_warnings
            .filter(|warning| is_in(warning, path, new_code))
            .collect();
        if warnings.is_empty() {
            return Review::Accepted;
        }
        let fixes = self.advised_fixes(&warnings, path);
        if self.fixes == MOST_FIXES || fixes.is_empty() {
            return Review::Rejected;
        }
        self.apply(fixes);
        self.fixes += 1;
        Review::Fixed
    }

    pub(super) fn has_error(&self, compiled: &Compiled, path: &str) -> bool {
        let mut errors = compiled.errors.iter();
        errors.any(|error| is_in(error, path, &self.function_range))
    }

    /// The replacements within the body that the first advice on each warning makes.
    fn advised_fixes<'d>(&self, warnings: &[&'d Diagnostic], path: &str) -> BTreeSet<Fix<'d>> {
        let mut fixes = BTreeSet::new();
        for &warning in warnings {
            let Some(advice) = warning
                .children
                .iter()
                .find(|child| !child.spans.is_empty())
            else {
                continue;
            };
            for span in &advice.spans {
                if compiler::is_within(span, path, &self.range)
                    && let Some(replacement) = &span.suggested_replacement
                {
                    fixes.insert(Fix {
                        start: span.byte_start as usize,
                        end: span.byte_end as usize,
                        replacement,
                    });
                }
            }
        }
        fixes
    }

    /// Applies the fixes from the last to the first, so that their offsets stay valid. A fix that
    /// overlaps the next one is skipped.
    fn apply(&mut self, fixes: BTreeSet<Fix<'_>>) {
        let body_start = self.range.start;
        let mut start_of_next = self.range.end;
        for fix in fixes.into_iter().rev() {
            if fix.end <= start_of_next {
                let in_body = fix.start - body_start..fix.end - body_start;
                self.form.code.replace_range(in_body, fix.replacement);
            }
            start_of_next = fix.start;
        }
    }
}
