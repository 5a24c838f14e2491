//! Adds an assertion to the parent test, where a test of its own would be a near copy.

use super::{Form, NAME_PLACEHOLDER, Surroundings, steps};
use crate::code::syntax::{Words, macro_name, variable_name, words};
use crate::code::table::{find_attribute, is_row};
use crate::code::{File, Index};
use crate::scenario::PlainCode;
use crate::stored::placement::indentation_at;
use crate::stored::{Addition, Place};
use crate::write::assertion::{Observation, Subject};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{Expr, ItemFn, Local, Stmt};

/// The test from which a witness descends.
#[derive(Clone, Copy)]
pub struct ParentTest<'a> {
    pub(super) file: &'a File,
    pub(super) test: &'a ItemFn,
}

impl<'a> ParentTest<'a> {
    pub fn at(place: &Place, file: &'a File) -> Option<ParentTest<'a>> {
        let test = place.parent_in(&file.syntax)?;
        Some(ParentTest { file, test })
    }

    /// The variables that the test binds with `let`.
    pub fn variables(self) -> Words {
        self.bindings()
            .flat_map(|binding| words(&binding.pat))
            .collect()
    }

    fn bindings(self) -> impl DoubleEndedIterator<Item = &'a Local> {
        self.test
            .block
            .stmts
            .iter()
            .filter_map(|statement| match statement {
                Stmt::Local(binding) => Some(binding),
                _ => None,
            })
    }

    /// The ways to assert the observation at the end of this test. There are none unless the
    /// assertion is about what the test is about.
    pub fn assertions(
        self,
        code: &PlainCode,
        observation: &Observation<'_>,
        index: &Index<'_>,
    ) -> Vec<Form> {
        let addition = Addition::assertion_in(self.test);
        let Some(last_statement) = addition.predecessor_in(self.test) else {
            return Vec::new();
        };
        let has_own_line = indentation_at(&self.file.text, last_statement.start).is_some();
        let is_plain = !self.test.attrs.iter().any(is_row)
            && find_attribute(&self.test.attrs, "should_panic").is_none();
        if !has_own_line || !is_plain || !self.has_steps_of(code) {
            return Vec::new();
        }
        let Some(subject) = self.subject_at_end(code, index) else {
            return Vec::new();
        };

        let name = self.test.sig.ident.to_string();
        let forms = observation
            .comparisons(subject)
            .into_iter()
            .map(|assertion| Form {
                addition: addition.clone(),
                name: name.clone(),
                question: super::question(&assertion.binding, &assertion.claim),
                code: super::style::with_separators(&assertion.code, self.file),
                version: String::new(),
                is_exact: assertion.is_exact,
                frame: self.surroundings(last_statement.end..last_statement.end),
            });
        forms.collect()
    }

    /// Whether the test takes each of these steps, with the same values.
    fn has_steps_of(self, code: &PlainCode) -> bool {
        steps::statements(code).iter().all(|step| {
            let action = step.trim_start_matches("let _ =").trim_end_matches(';');
            self.contains(action)
        })
    }

    pub fn contains(self, code: &str) -> bool {
        squeezed(self.file.code_of(&self.test.block)).contains(&squeezed(code))
    }

    /// How the end of the test can have the subject's value, without doing anything new.
    fn subject_at_end<'s>(self, code: &'s PlainCode, index: &Index<'_>) -> Option<Subject<'s>>
    where
        'a: 's,
    {
        if let Some(variable) = self.variable_for(&code.subject) {
            return Some(variable);
        }
        let expression: Expr = syn::parse_str(&code.subject).ok()?;
        let used = words(&expression);
        let variables = self.variables();
        let functions = index
            .functions
            .iter()
            .filter(|function| !function.is_for_tests());
        let called: Words = functions
            .map(|function| function.name().to_string())
            .filter(|name| used.contains(name) && !variables.contains(name))
            .collect();

        let only_reads =
            called.is_empty() && !used.contains("await") && !used.is_disjoint(&variables);
        let repeats_plain_call =
            matches!(expression, Expr::Call(_)) && self.contains(&code.subject);
        let continues_list = code.steps.is_empty() && self.is_list_of_examples(&called);
        (only_reads || repeats_plain_call || continues_list).then_some(Subject {
            code: &code.subject,
            is_unwrapped: false,
        })
    }

    /// The variable that holds the value of this expression, or its content.
    fn variable_for(self, subject: &str) -> Option<Subject<'a>> {
        self.bindings().rev().find_map(|binding| {
            variable_name(&binding.pat)?;
            let value = squeezed(self.file.code_of(&binding.init.as_ref()?.expr));
            let rest = value.strip_prefix(&squeezed(subject))?;
            let name = self.file.code_of(&binding.pat).split(':').next()?;
            ["", ".unwrap()", "?"].contains(&rest).then(|| Subject {
                code: name.trim_start_matches("mut ").trim(),
                is_unwrapped: !rest.is_empty(),
            })
        })
    }

    /// Whether the test is only several assertions, each of which calls these functions.
    fn is_list_of_examples(self, called: &Words) -> bool {
        let is_example = |statement: &Stmt| {
            let is_assertion = matches!(statement, Stmt::Macro(call) if macro_name(&call.mac).starts_with("assert"));
            is_assertion && called.is_subset(&words(statement))
        };
        let statements = &self.test.block.stmts;
        !called.is_empty() && statements.len() > 1 && statements.iter().all(is_example)
    }

    /// A copy of the test under another name, around a gap in place of these bytes.
    pub(super) fn surroundings(self, gap: Range<usize>) -> Surroundings {
        let whole = self.test.span().byte_range();
        let name = self.test.sig.ident.span().byte_range();
        let copy = |part: Range<usize>| {
            if !part.contains(&name.start) {
                return self.file.code_in(part).to_owned();
            }
            let start = self.file.code_in(part.start..name.start);
            format!(
                "{start}{NAME_PLACEHOLDER}{}",
                self.file.code_in(name.end..part.end)
            )
        };
        Surroundings {
            before: copy(whole.start..gap.start) + "\n",
            after: copy(gap.end..whole.end),
        }
    }
}

/// The code without its layout.
fn squeezed(code: &str) -> String {
    let without_spaces: String = code.split_whitespace().collect();
    without_spaces.replace(",)", ")").replace(",}", "}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    /// What stands for the subject at the end of a test with this body.
    fn at_end(body: &str, subject: &str) -> Option<String> {
        let files = [sample_file(&format!(
            "fn f(a: u8) {{}} #[test] fn t() {{ {body} }}"
        ))];
        let place = Place {
            modules: Vec::new(),
            after: Some("t".into()),
        };
        let code = PlainCode {
            steps: String::new(),
            subject: subject.to_owned(),
        };
        let parent = ParentTest::at(&place, &files[0]).unwrap();
        let found = parent.subject_at_end(&code, &Index::of(&files));
        found.map(|subject| subject.code.to_owned())
    }

    #[test]
    fn a_parent_takes_more_about_its_own_result_or_one_more_of_its_examples() {
        assert_eq!(at_end("let mut r = f(1).unwrap();", "f(1)").unwrap(), "r");
        assert_eq!(
            at_end("assert!(f(1)); assert!(!f(2));", "f(3)").unwrap(),
            "f(3)"
        );
        assert_eq!(at_end("assert!(f(1));", "f(3)"), None);
    }
}
