//! `cargo mutest accept`: records survivors as known, in `mutest-accepted.toml`.

use crate::args::AcceptArgs;
use crate::console;
use anyhow::{Result, bail};
use mutest_engine::model::exit::Exit;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::latest;
use mutest_findings::report::accepted::edit::Edit;
use mutest_findings::report::narrow;

/// The reason that `--all` records if the user gives none.
const DEFAULT_REASON: &str = "not yet reviewed";

pub fn command(options: &Options, arguments: &AcceptArgs) -> Result<Exit> {
    let project = Project::load(options)?;
    let _lock = project.lock()?;
    let report = latest::report(&project)?;
    let choice = narrow::choice_with_whole_ids(&report, &project)?;
    let reason = reason(arguments)?;

    let mut edit = Edit::begin(&report, &project.root)?;
    if arguments.prune {
        edit.prune();
    }
    edit.accept_named(&arguments.mutants, reason)?;
    if arguments.all {
        edit.accept_all(&choice, reason)?;
    }
    console::result_lines(&edit.save()?)?;
    Ok(Exit::Success)
}

fn reason(arguments: &AcceptArgs) -> Result<&str> {
    match arguments.reason.as_deref().map(str::trim) {
        Some(reason) if !reason.is_empty() => Ok(reason),
        None if arguments.mutants.is_empty() => Ok(DEFAULT_REASON),
        _ => bail!("a reason is needed; say with --reason why no test needs to kill the mutant"),
    }
}
