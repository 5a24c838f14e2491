//! This project's last report, where several projects write theirs to one target directory.

use crate::report::Report;
use anyhow::{Result, ensure};
use mutest_engine::os::files;
use mutest_engine::project::Project;

pub fn project_id(project: &Project) -> String {
    files::digest(project.root.as_os_str().as_encoded_bytes())
}

pub fn was_made_here(project: &Project, report: &Report) -> bool {
    report
        .mutest
        .scope
        .as_ref()
        .is_some_and(|scope| scope.project_id == project_id(project))
}

/// Gives the report in the shared folder a second name in the project's own.
pub fn keep(project: &Project) -> Result<()> {
    match project.options.running.output {
        Some(_) => Ok(()),
        None => files::duplicate(&Report::path(&project.output), &Report::path(&project.home)),
    }
}

/// A report that the user names with `--output` is taken at their word.
pub fn load(project: &Project) -> Result<Report> {
    let report = Report::load(&project.output)?;
    if project.options.running.output.is_some() || was_made_here(project, &report) {
        return Ok(report);
    }
    // A stored report may name no project, and a project may have been moved with its target directory.
    let has_files = || {
        report
            .files
            .keys()
            .all(|path| project.root.join(path).exists())
    };
    let is_own_target = || project.metadata.target_directory == project.root.join("target");
    let is_ours = match &report.mutest.scope {
        None => {
            is_own_target() && has_files() || project.source_digest() == report.mutest.source_digest
        }
        Some(_) if Report::path(&project.home).exists() => return Report::load(&project.home),
        Some(_) => project.source_digest() == report.mutest.source_digest,
    };
    ensure!(
        is_ours,
        "the report in {} is that of another project; run `cargo mutest` first, or name the folder with --output",
        project.output.display()
    );
    Ok(report)
}
