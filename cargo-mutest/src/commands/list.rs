//! `cargo mutest list`: prints the mutants, and runs no test.

use super::Output;
use crate::console;
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::prepared_run::PreparedRun;
use mutest_findings::report::terminal;

pub fn command(options: &Options, output: Output) -> Result<Exit> {
    let mut prepared = PreparedRun::new(Project::load(options)?, options)?;
    let report = prepared.list()?;
    for note in &report.mutest.notes {
        console::step("Note", note);
    }
    let text = match output {
        Output::Text => terminal::list(&report, &prepared.project.root),
        Output::Json => serde_json::to_string(&report)? + "\n",
    };
    console::results(&text)?;
    Ok(Exit::Success)
}
