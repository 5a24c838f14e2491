//! Finds the `report.json` of this project's last run.
//!
//! Several projects may share one target directory, where each run overwrites the report of the
//! last. So a project keeps a duplicate of its report in a folder of its own.

use crate::report::{Report, scope};
use anyhow::{Result, ensure};
use mutest_engine::os::files;
use mutest_engine::project::Project;

/// Keeps a duplicate of the report that was just saved, unless the user chose its folder.
pub fn keep(project: &Project) -> Result<()> {
    if project.options.running.output.is_some() {
        return Ok(());
    }
    files::duplicate(&Report::path(&project.output), &Report::path(&project.home))
}

/// Reads the project's last report. One that the user names with `--output` is always accepted.
pub fn load(project: &Project) -> Result<Report> {
    let report = Report::load(&project.output)?;
    if project.options.running.output.is_some() || was_made_here(project, &report) {
        return Ok(report);
    }
    let names_its_project = report.mutest.scope.is_some();
    if names_its_project && Report::path(&project.home).exists() {
        return Report::load(&project.home);
    }
    // A report of the first release names no project. And a project may have been moved with its
    // target directory, which changes its id but not its sources.
    let is_ours = (!names_its_project && lies_in_own_target(project, &report))
        || project.source_digest() == report.mutest.source_digest;
    ensure!(
        is_ours,
        "the report in {} is that of another project; run `cargo mutest` first, or name the folder with --output",
        project.output.display()
    );
    Ok(report)
}

/// Whether the report names this project, at its present path.
pub(super) fn was_made_here(project: &Project, report: &Report) -> bool {
    match &report.mutest.scope {
        Some(scope) => scope.project_id == scope::project_id(project),
        None => false,
    }
}

/// Whether the target directory is the project's own, and the project has all the report's files.
fn lies_in_own_target(project: &Project, report: &Report) -> bool {
    project.metadata.target_directory == project.root.join("target")
        && report
            .files
            .keys()
            .all(|path| project.root.join(path).exists())
}
