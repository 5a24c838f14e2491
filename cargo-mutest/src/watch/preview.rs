//! Tries the edited functions by themselves, before the whole run that follows a save.
//!
//! In a large project their mutants are built much sooner than all the mutants are.

use anyhow::Result;
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::project::Project;
use mutest_engine::project::options::Choice;
use mutest_findings::report::{Changed, Report};
use mutest_findings::run::{self, Observer, Request};
use std::collections::BTreeSet;

/// With fewer mutants than this in the other functions, a second build costs more than it saves.
const MANY_OTHERS: usize = 200;

/// Makes the preview, if it is worth making. `before` holds the latest results. The preview's
/// verdicts go only to the observer, since the whole run will store its own.
pub fn run(project: &Project, before: &Report, observer: Observer<'_>) -> Result<()> {
    let functions = functions_worth_previewing(before);
    if functions.is_empty() || is_narrow_already(&project.options.choice) {
        return Ok(());
    }
    let mut options = project.options.clone();
    options.choice.function = functions;
    options.choice.constants = false;
    match run::run(&project.with(&options)?, &Request::default(), observer) {
        Ok(report) if report.mutest.interrupted => Err(Stop::Interrupted.into()),
        Ok(_) => Ok(()),
        // The edit may have left the functions without mutants. If the failure has another cause,
        // the whole run will meet it too.
        Err(error) if Exit::of(&error) == Exit::Failure => Ok(()),
        Err(error) => Err(error),
    }
}

fn is_narrow_already(choice: &Choice) -> bool {
    choice.since.is_some()
        || choice.shard.is_some()
        || choice.survivors
        || !choice.function.is_empty()
        || !choice.id.is_empty()
}

/// The edited functions, as values for `--function`, or none if they are most of the work.
fn functions_worth_previewing(before: &Report) -> Vec<String> {
    let mut functions = BTreeSet::new();
    let mut edited_mutants = 0;
    let mut other_mutants = 0;
    for mutant in before.mutants() {
        if mutant.stale == Some(Changed::Function) {
            functions.insert(globset::escape(&mutant.function));
            edited_mutants += 1;
        } else {
            other_mutants += 1;
        }
    }
    if other_mutants < MANY_OTHERS || other_mutants < edited_mutants {
        return Vec::new();
    }
    functions.into_iter().collect()
}
