//! Shows the tests that `cargo mutest suggest` has found beside the mutants that they kill.

use crate::console;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_findings::report::{Insertion, Report, SuggestedTest};
use mutest_suggest::stored::{self, Suggestion, Suggestions};
use std::collections::HashMap;

/// Gives each undetected mutant the first stored suggestion that kills it. Tests that were proven
/// on older code are not offered.
pub fn attach(report: &mut Report, project: &Project) {
    let stored = Suggestions::load(&project.output).unwrap_or_else(|error| {
        console::warn(&format!("{error:#}"));
        Suggestions::default()
    });
    if stored.suggestions.is_empty() || stored.is_outdated(project) {
        return;
    }
    let mut test_by_id = HashMap::new();
    for suggestion in &stored.suggestions {
        let Some(test) = test_to_offer(suggestion, project) else {
            continue;
        };
        for id in &suggestion.kills {
            test_by_id
                .entry(id)
                .or_insert_with(|| Box::new(test.clone()));
        }
    }
    for mutant in report.mutants_mut() {
        if mutant.status.is_undetected() {
            mutant.suggested_test = test_by_id.remove(&mutant.id);
        }
    }
}

/// The suggested test, unless its file has it by now or no longer has a place for it.
fn test_to_offer(suggestion: &Suggestion, project: &Project) -> Option<SuggestedTest> {
    let source = files::read(&project.root.join(&suggestion.file)).ok()?;
    let stored::Insertion { offset, text } = suggestion.insertion(&source).ok()?;
    if text.is_empty() {
        return None;
    }
    Some(SuggestedTest {
        name: suggestion.name.clone(),
        file: suggestion.file.clone(),
        code: suggestion.code.clone(),
        question: suggestion.question.clone(),
        insertion: Insertion {
            source: source.into(),
            offset,
            text,
        },
    })
}
