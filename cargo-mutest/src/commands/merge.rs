//! `cargo mutest merge`: joins the reports of shards, and publishes the result as a run would.

use crate::publish;
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::project::options::Options;
use mutest_engine::project::{Project, settings};
use mutest_findings::latest::{ResultStore, last_report};
use mutest_findings::report::formats::{Destination, MessageFormat};
use mutest_findings::report::{Report, merge, scope};
use std::path::PathBuf;

pub fn command(options: &Options, format: &MessageFormat, folders: &[PathBuf]) -> Result<Exit> {
    let mut report = merge::merge(folders)?;
    // This checks the values of the flags, even where there is no project to load.
    settings::flags(options)?;
    if options.running.min_score.is_some() {
        report.mutest.min_score = options.running.min_score;
    }
    report.mutest.deny_untried |= options.running.deny_untried;
    match Project::load(options) {
        Ok(project) => publish_in_project(report, &project, options, format),
        // The CI job that merges needs no checkout, if it says where the report goes.
        Err(error) => {
            let Some(folder) = &options.running.output else {
                return Err(error.context("outside a project, `merge` needs --output"));
            };
            publish::run(
                &report,
                &Destination::outside_project(folder)?,
                options,
                format,
            )
        }
    }
}

/// Publishes the report as that of the project's last run, and adds it to the latest results.
fn publish_in_project(
    mut report: Report,
    project: &Project,
    options: &Options,
    format: &MessageFormat,
) -> Result<Exit> {
    let _lock = project.lock()?;
    let mut store = ResultStore::open(project)?;
    if let Some(merged) = &mut report.mutest.scope {
        merged.project_id = scope::project_id(project);
        merged.location_flags = scope::location_flags(project);
    }
    let exit = publish::run(&report, &Destination::of(project), options, format)?;
    store.import(project, &report);
    store.save(project)?;
    last_report::keep(project)?;
    Ok(exit)
}
