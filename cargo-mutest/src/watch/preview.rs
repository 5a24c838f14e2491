//! Tries the edited functions by themselves, since they are built much sooner than all the mutants.

use anyhow::{Result, ensure};
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::project::Project;
use mutest_findings::report::{Changed, Report};
use mutest_findings::run::{self, Observer, Request};
use std::collections::BTreeSet;

/// With fewer mutants in other functions, a second build costs more than it saves.
const MANY_OTHERS: usize = 200;

/// `before` is the standing picture, which the whole run that follows brings up to date.
pub fn run(project: &Project, before: &Report, observer: Observer<'_>) -> Result<()> {
    let (mut options, functions) = (project.options.clone(), worth_trying(before));
    let choice = &mut options.choice;
    let is_narrow = choice.since.is_some() || choice.shard.is_some() || choice.survivors;
    if functions.is_empty() || is_narrow || !choice.function.is_empty() || !choice.id.is_empty() {
        return Ok(());
    }
    (choice.function, choice.constants) = (functions, false);
    match run::run(&project.with(&options)?, &Request::default(), observer) {
        Ok(report) => ensure!(!report.mutest.interrupted, Stop::Interrupted),
        // The edit may have left them without mutants. Any other fault meets the whole run too.
        Err(error) => ensure!(Exit::of(&error) == Exit::Failure, error),
    }
    Ok(())
}

/// The edited functions, as `--function` takes them, unless they are most of the work.
fn worth_trying(before: &Report) -> Vec<String> {
    let (edited, others): (Vec<_>, Vec<_>) = before
        .mutants()
        .map(|(_, mutant)| mutant)
        .partition(|mutant| mutant.stale == Some(Changed::Function));
    let names: BTreeSet<String> = edited
        .iter()
        .map(|mutant| globset::escape(&mutant.function))
        .collect();
    if others.len() < MANY_OTHERS.max(edited.len()) {
        Vec::new()
    } else {
        names.into_iter().collect()
    }
}
