//! `cargo mutest verify`: checks the last report by making its mutants as plain edits.

use crate::console;
use anyhow::{Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::latest::{last_report, rerun};
use mutest_findings::report::lookup;
use mutest_findings::verify::{Sample, verify};

pub fn command(mut options: Options, sample: Sample) -> Result<Exit> {
    let project = Project::load(&options)?;
    let _lock = project.lock()?;
    let report = last_report::load(&project)?;
    ensure!(
        !report.mutest.interrupted || !report.files.is_empty(),
        "the last run was interrupted before it had a verdict to verify; run `cargo mutest` again"
    );
    options.choice.id = lookup::whole_ids(&report, &options.choice.id, &project.root)?;
    rerun::inherit_cargo_options(&mut options, &report);

    let verification = verify(&Project::load(&options)?, &report, sample)?;
    console::result_lines(&verification.lines())?;
    Ok(verification.exit())
}
