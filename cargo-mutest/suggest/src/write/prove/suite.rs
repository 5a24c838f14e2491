//! The last proof, in which the finished tests run with all the other tests of their targets.

use super::Prover;
use crate::code::File;
use crate::stored::{self, Addition, Suggestion, Suggestions};
use crate::write::reliability::Globals;
use anyhow::{Result, bail};
use mutest_engine::model::text::count;
use mutest_engine::testing::libtest;

/// The number of shuffled orders for a target in which a new test may use a global.
const SHUFFLES: u64 = 6;

/// How the tests failed with the new ones among them.
struct Failure {
    /// The root file of the target that failed. There is none if the build failed.
    root: Option<String>,
    output: String,
}

impl Prover<'_> {
    /// Drops the suggestions that fail among the other tests, or that may make those fail. It is
    /// an error if a failure remains that no suggestion can be blamed for.
    pub fn keep_passing_in_suite(
        &mut self,
        globals: &Globals,
        found: &mut Suggestions,
    ) -> Result<()> {
        let count_before = found.suggestions.len();
        while !found.suggestions.is_empty() {
            let Some(failure) = self.run_suite_with(&found.suggestions, globals)? else {
                break;
            };
            if !self.drop_suspects(&failure, globals, &mut found.suggestions) {
                let output = self.runner.workspace.unmask(&failure.output);
                bail!("the tests fail with the new ones beside them\n{output}");
            }
        }
        let dropped = count_before - found.suggestions.len();
        if dropped > 0 {
            let tests = count(dropped, "test");
            found.notes.push(format!(
                "left out {tests}, which did not get on with the other tests"
            ));
        }
        Ok(())
    }

    /// Drops the likeliest causes of a failure, and returns whether there were any.
    fn drop_suspects(
        &self,
        failure: &Failure,
        globals: &Globals,
        suggestions: &mut Vec<Suggestion>,
    ) -> bool {
        let Some(root) = &failure.root else {
            // Each assertion compiles by itself, but one may move a value that the next one needs.
            let is_assertion =
                |suggestion: &Suggestion| matches!(suggestion.addition, Addition::Assertion { .. });
            let is_stacked = |&index: &usize| {
                let later = &suggestions[index];
                let has_same_parent = |earlier: &Suggestion| {
                    earlier.file == later.file && earlier.place == later.place
                };
                is_assertion(later)
                    && suggestions[..index]
                        .iter()
                        .any(|earlier| is_assertion(earlier) && has_same_parent(earlier))
            };
            let last_stacked = (0..suggestions.len()).rfind(is_stacked);
            return last_stacked
                .map(|index| suggestions.remove(index))
                .is_some();
        };
        let failed_tests = libtest::failures(&failure.output);
        let count_before = suggestions.len();
        suggestions.retain(|suggestion| {
            let file = self.file_in_target(suggestion, root);
            !file.is_some_and(|file| {
                failed_tests
                    .iter()
                    .any(|test| is_run_as(suggestion, file, test))
            })
        });
        if suggestions.len() == count_before {
            suggestions.retain(|suggestion| !self.may_use_global(suggestion, root, globals));
        }
        suggestions.len() < count_before
    }

    /// The suggestion's file, if that belongs to the target with this root file.
    fn file_in_target(&self, suggestion: &Suggestion, root: &str) -> Option<&File> {
        let mut files = self.runner.context.files.iter();
        files.find(|file| file.path == suggestion.file && file.target.root == root)
    }

    fn may_use_global(&self, suggestion: &Suggestion, root: &str, globals: &Globals) -> bool {
        self.file_in_target(suggestion, root).is_some_and(|file| {
            let parent = suggestion.place.parent_in(&file.syntax);
            let host = parent.filter(|_| suggestion.addition != Addition::Test);
            globals.may_be_used_by(&suggestion.code)
                || host.is_some_and(|host| globals.may_be_used_by(file.code_of(host)))
        })
    }

    /// Adds the suggestions to the copy as the user would get them, and runs their targets.
    fn run_suite_with(
        &mut self,
        suggestions: &[Suggestion],
        globals: &Globals,
    ) -> Result<Option<Failure>> {
        let context = self.runner.context;
        self.undo_included_edit()?;
        let mut targets = Vec::new();
        for file in context.files {
            let text = stored::with_suggestions(&file.path, &file.text, suggestions)?;
            if text != file.text {
                targets.push(&file.target);
            }
            self.runner.workspace.put(&file.path, text)?;
        }
        context.compiler.build_siblings(&self.runner.workspace)?;
        let compiled = self.build(targets)?;
        if !compiled.has_built {
            let output = compiled.text;
            return Ok(Some(Failure { root: None, output }));
        }

        for (root, launch) in compiled.launches {
            let mut seeds = vec![None];
            if suggestions
                .iter()
                .any(|suggestion| self.may_use_global(suggestion, &root, globals))
            {
                seeds.extend((1..=SHUFFLES).map(Some));
            }
            for seed in seeds {
                let finished = self.runner.run_suite(&launch, seed)?;
                // A harness that cannot shuffle fails without naming a test.
                let is_refusal = seed.is_some() && libtest::failures(&finished.output).is_empty();
                if !finished.succeeded() && !is_refusal {
                    return Ok(Some(Failure {
                        root: Some(root),
                        output: finished.output,
                    }));
                }
            }
        }
        Ok(None)
    }
}

/// Whether the test harness has this name for the suggestion's function, or for one of its rows.
fn is_run_as(suggestion: &Suggestion, file: &File, test: &str) -> bool {
    let path = file.path_of(&suggestion.place.modules, &suggestion.name);
    let rest = test.strip_prefix(&path);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    #[test]
    fn a_failed_test_is_known_by_its_whole_path() {
        let mut suggestion = Suggestion {
            name: "adds".into(),
            ..Suggestion::default()
        };
        suggestion.place.modules.push("tests".into());
        let file = sample_file("");

        let names = [
            "tests::adds",
            "tests::adds::case_2",
            "cart::tests::adds",
            "tests::adds_up",
        ];

        assert_eq!(
            names.map(|name| is_run_as(&suggestion, &file, name)),
            [true, true, false, false]
        );
    }
}
