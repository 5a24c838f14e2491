//! Takes a test apart into scenarios.
//!
//! Each value that the test asserts on, binds or drops is the subject of one scenario. The steps
//! of that scenario are the earlier statements on which the subject depends.
//!
//! `reader` goes through the statements and finds the subjects. `history` chooses their steps.

mod expressions;
mod history;
mod reader;

use super::holes::{TemplateMaker, Variability};
use super::{Draft, Origin, Scenario};
use crate::code::syntax::words;
use crate::code::{File, Index, NestedItem};
use syn::ItemFn;

/// The versions of each scenario, in the order in which they are offered to the compiler.
const VERSIONS: [Variability; 3] = [
    Variability::Structure,
    Variability::Literals,
    Variability::Nothing,
];

/// Why no scenario can be made from a test, if there is a reason.
pub fn reason_to_skip(test: &ItemFn) -> Option<&'static str> {
    if words(&test.block).contains("unsafe") {
        Some("it has `unsafe` code, whose rules new input could break")
    } else if test.sig.asyncness.is_some() {
        Some("it is `async`")
    } else if !test.sig.inputs.is_empty() {
        Some("it has parameters")
    } else {
        None
    }
}

/// A draft for each subject in a test. `nested` is the test's item.
pub fn drafts<'a>(
    file: &'a File,
    index: &Index<'_>,
    nested: &NestedItem<'_>,
    test: &ItemFn,
) -> Vec<Draft<'a>> {
    let place = nested.place_after(test.sig.ident.to_string());
    let conditions = file.conditions(&test.attrs);
    let mut drafts: Vec<Draft<'a>> = Vec::new();
    for variability in VERSIONS {
        let templates = TemplateMaker {
            file,
            index,
            variability,
        };
        // Every reading finds the same subjects in the same order. Only their holes differ.
        let snippets = reader::read_test(templates, test);
        drafts.resize_with(snippets.len(), Draft::default);
        for (draft, snippet) in drafts.iter_mut().zip(snippets) {
            draft.add_version(Scenario {
                file,
                place: place.clone(),
                conditions: conditions.clone(),
                origin: Origin::Test,
                snippet,
            });
        }
    }
    drafts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    /// Each scenario of a file that is one test, on one line and with the test's own literals.
    fn scenarios(text: &str) -> Vec<String> {
        let files = [sample_file(text)];
        let index = Index::of(&files);
        let nested = &files[0].items()[0];
        let mut scenarios = Vec::new();
        for draft in drafts(&files[0], &index, nested, nested.as_test().unwrap()) {
            let scenario = draft.current();
            let code = scenario.plain_code(&scenario.example());
            scenarios.push(code.steps.replace('\n', " ") + &code.subject);
        }
        scenarios
    }

    #[test]
    fn a_subject_keeps_only_the_statements_that_it_needs() {
        let found = scenarios(
            "#[test] fn t() { let a = 1; let b = 2; let a = 3; \
             assert_eq!(Some(4), f(a), \"{b}\"); }",
        );

        assert_eq!(found, ["let a = 3; f(a)"]);
    }

    #[test]
    fn a_dropped_result_and_a_half_checked_one_are_observed() {
        let found = scenarios("#[test] fn t() { assert!(!g(1).is_ok()); f(2)?; }");

        assert_eq!(found, ["g(1).is_ok()", "g(1)", "f(2)"]);
    }

    #[test]
    fn an_earlier_assertion_stays_as_a_step_if_it_may_change_a_variable() {
        let found = scenarios(
            "#[test] fn t() { let mut c = C(1); assert!(c.take(2)); assert_eq!(c.left, 0); }",
        );

        let expected = "let mut c = C(1); let _ = c.take(2); c.left".to_owned();
        assert!(found.contains(&expected), "{found:?}");
    }

    #[test]
    fn each_row_of_a_table_is_an_example() {
        let found =
            scenarios("#[test] fn t() { for (a, b) in [(1, 2), (3, 4)] { assert_eq!(f(a), b); } }");

        assert_eq!(found[0], "let a = 1; f(a)");
        assert_eq!(found[2], "let a = 3; f(a)");
    }
}
