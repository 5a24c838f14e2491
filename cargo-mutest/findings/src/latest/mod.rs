//! The latest results: the most recent verdict of each mutant, over all runs.
//!
//! A report holds the results of one run, which may cover a single file. [`ResultStore`] gathers
//! the verdicts of all runs in `verdicts.json`, and [`LatestResults`] places them in today's
//! sources. Some of them may be stale, so they inform the user and never decide an exit code.

mod functions;
pub mod last_report;
pub mod order;
pub mod rerun;
mod results;
pub mod reverts;
mod snapshot;
mod store;
mod test_code;
mod update;

pub use results::LatestResults;

use crate::report::Report;
use crate::report::scope::Scope;
use crate::run::Request;
use anyhow::Result;
use mutest_engine::os::files::Stamp;
use mutest_engine::project::Project;
use mutest_engine::project::options::{CargoOptions, Choice};
use snapshot::Snapshot;
use std::path::{Path, PathBuf};
use store::Store;
use update::{Invocation, Update};

/// The stored verdicts of a project, and its sources as they were when the store was opened.
pub struct ResultStore {
    store: Store,
    snapshot: Snapshot,
}

impl ResultStore {
    /// Opens the store for a command that will add to it.
    pub fn open(project: &Project) -> Result<ResultStore> {
        let path = store_path(project);
        let mut results = ResultStore {
            store: Store::load(&path)?,
            snapshot: Snapshot::of(project),
        };
        // A report that is newer than the store comes from a release that kept no store.
        let modified = |path: &Path| Stamp::of(path).map(|stamp| stamp.modified);
        let report_is_newer = modified(&Report::path(&project.output)) > modified(&path);
        if project.options.running.output.is_none()
            && report_is_newer
            && let Ok(report) = last_report::load(project)
        {
            results.import(project, &report);
        }
        Ok(results)
    }

    /// Opens the store for a command that only reads it, and fails if there are no results at all.
    /// If `--output` names a report that was made elsewhere, that report takes the store's place.
    pub fn open_to_read(project: &Project) -> Result<ResultStore> {
        let mut results = ResultStore::open(project)?;
        let names_a_report =
            project.options.running.output.is_some() && Report::path(&project.output).exists();
        if results.store.is_empty() || names_a_report {
            let report = last_report::load(project)?;
            if !last_report::was_made_here(project, &report) || results.store.last_run.is_none() {
                results.store = Store::default();
                results.import(project, &report);
            }
        }
        Ok(results)
    }

    /// Adds the report of a run that this process did not make. The tests that gave its verdicts
    /// are known only if no source has changed since.
    pub fn import(&mut self, project: &Project, report: &Report) {
        let has_same_sources = project.source_digest() == report.mutest.source_digest;
        let tests = has_same_sources.then(|| self.snapshot.tests());
        let update = Update {
            report,
            tests,
            invocation: None,
        };
        update.apply_to(&mut self.store);
    }

    /// Adds the report of a run that began after the store was opened.
    pub(crate) fn record(&mut self, project: &Project, report: &Report, request: &Request) {
        let update = Update {
            report,
            tests: Some(self.snapshot.tests()),
            invocation: Some(Invocation {
                choice: &project.options.choice,
                request,
            }),
        };
        update.apply_to(&mut self.store);
    }

    pub fn save(&mut self, project: &Project) -> Result<()> {
        self.store.save(&store_path(project))
    }

    /// The verdicts, placed in today's sources.
    pub(crate) fn latest_results(&self, project: &Project) -> Result<LatestResults> {
        LatestResults::of(&self.store, project, &self.snapshot)
    }

    /// The scope of a command that starts now with these flags.
    pub(crate) fn scope(&self, project: &Project, choice: &Choice, cargo: &CargoOptions) -> Scope {
        Scope::detect(project, choice, cargo, &self.snapshot.sources)
    }
}

/// The latest results as a report for people to read, which states its scope.
pub fn report(project: &Project) -> Result<Report> {
    let store = ResultStore::open_to_read(project)?;
    let latest = store.latest_results(project)?;
    let mut report = latest.report;
    if latest.was_interrupted {
        let note = "the last run was interrupted, so some mutants may be missing";
        report.mutest.notes.push(note.to_owned());
    }
    // No test runs, so the flags that choose tests narrow nothing.
    let cargo = CargoOptions {
        package: project.options.cargo.package.clone(),
        ..CargoOptions::default()
    };
    let mut scope = store.scope(project, &project.options.choice, &cargo);
    scope.is_latest_results = true;
    report.mutest.scope = Some(scope);
    Ok(report)
}

fn store_path(project: &Project) -> PathBuf {
    project.home.join("verdicts.json")
}
