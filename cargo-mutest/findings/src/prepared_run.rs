//! A run as the commands make it: it draws on the latest results, and adds its verdicts to them.

use crate::early_stop::{EarlyStop, StopRules};
use crate::incremental::Earlier;
use crate::latest::order::Urgencies;
use crate::latest::reverts::StoredReverts;
use crate::latest::{LatestResults, ResultStore, last_report, rerun};
use crate::report::formats::{Destination, html};
use crate::report::scope::{Overall, Scope};
use crate::report::{Report, Run, lookup};
use crate::run::{self, Observer, Remembered, Request};
use anyhow::{Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::model::verdict::Status;
use mutest_engine::os::files;
use mutest_engine::progress;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Instant;

/// A run that is ready to start. It holds the project's lock until it is dropped.
pub struct PreparedRun {
    pub project: Project,
    store: ResultStore,
    request: Request,
    remembered: Remembered,
    /// Whether an incremental run may repeat the last report, which emits no event.
    may_repeat: bool,
    scope: Scope,
    started: Instant,
    _lock: std::fs::File,
}

impl PreparedRun {
    /// Locks the project, and looks up in the latest results what `--survivors` and `--id` stand
    /// for. `given` holds the flags alone, without what the project's settings add.
    pub fn new(mut project: Project, given: &Options) -> Result<PreparedRun> {
        let lock = project.lock()?;
        let started = Instant::now();
        let store = ResultStore::open(&project)?;
        let mut options = given.clone();
        let mut request = Request::default();
        let mut reverts = StoredReverts::default();
        if given.choice.survivors {
            let latest = LatestResults::load(&project)?;
            narrow_to_survivors(&mut options, &latest, &project)?;
            project = project.with(&options)?;
            reverts = StoredReverts::with_ids(&project, &latest.report, &latest.to_retry)?;
            request.only = Some(latest.to_retry);
        } else if !given.choice.id.is_empty()
            && let Ok(latest) = LatestResults::load(&project)
        {
            narrow_to_ids(&mut options, &latest.report, &project)?;
            let ids = options.choice.id.iter().cloned().collect();
            reverts = StoredReverts::with_ids(&project, &latest.report, &ids)?;
            project = project.with(&options)?;
        }
        let scope = store.scope(&project, &given.choice, &options.cargo);
        Ok(PreparedRun {
            project,
            store,
            request,
            remembered: Remembered {
                reverts,
                ..Remembered::default()
            },
            may_repeat: true,
            scope,
            started,
            _lock: lock,
        })
    }

    /// The latest results, which include this run's once it has been made.
    pub fn latest_results(&self) -> Result<Report> {
        Ok(self.store.latest_results(&self.project)?.report)
    }

    /// Makes the run try the most urgent mutants first.
    pub fn order_by(&mut self, urgencies: Urgencies) {
        self.request.order = Some(Box::new(move |mutants| urgencies.sort(mutants)));
    }

    /// Makes the run tell its observer of every verdict, even if nothing has changed.
    pub fn emit_every_verdict(&mut self) {
        self.may_repeat = false;
    }

    /// Builds and lists the mutants, and tries none. They are stored too, so that `show` knows
    /// every id that `list` prints.
    pub fn list(&mut self) -> Result<Report> {
        self.request.is_listing = true;
        let mut report = run::run_with(
            &self.project,
            &self.request,
            &self.remembered,
            &mut |_, _| ControlFlow::Continue(()),
        )?;
        report.mutest.scope = Some(self.scope.clone());
        self.store.record(&self.project, &report, &self.request);
        warn_if_failed(self.store.save(&self.project));
        Ok(report)
    }

    /// Tries the mutants. The caller saves the report, and then calls [`Self::keep_results`].
    pub fn run(&mut self, stop_rules: StopRules, observer: Observer<'_>) -> Result<Report> {
        let destination = Destination::of(&self.project);
        // It is better to learn now than after the run that its report has nowhere to go.
        files::make_dir(&destination.folder)?;
        destination.ensure_free()?;
        let mut early_stop = EarlyStop::new(&self.project, stop_rules, self.started)?;
        html::mark_outdated(&destination.page())?;

        let outcome = self.repeat_or_run(&mut |event, explanation| {
            observer(event, explanation)?;
            early_stop.on_event(event)
        });
        if outcome
            .as_ref()
            .is_err_and(|error| Exit::of(error) == Exit::Interrupted)
        {
            self.save_empty_report_if_none()?;
        }
        let mut report = outcome?;

        let mut scope = self.scope.clone();
        if report.counts().get(Status::Pending) > 0 {
            scope.stopped_by = early_stop.stopped_by;
        }
        report.mutest.scope = Some(scope.clone());
        self.store.record(&self.project, &report, &self.request);
        if !scope.is_whole() && !report.mutest.interrupted {
            scope.overall = self.overall_beside(&report);
            report.mutest.scope = Some(scope);
        }
        Ok(report)
    }

    fn repeat_or_run(&mut self, observer: Observer<'_>) -> Result<Report> {
        if let Some(mut earlier) = Earlier::open(&self.project)? {
            if self.may_repeat
                && let Some(mut report) = earlier.repeat_report(&self.project)?
            {
                report.mutest.seconds = self.started.elapsed().as_secs_f64();
                return Ok(report);
            }
            let (start, refinements) = earlier.into_start();
            self.request.incremental = Some(start);
            self.remembered.refinements = refinements;
        }
        run::run_with(&self.project, &self.request, &self.remembered, observer)
    }

    /// Stores the verdicts for later commands. They hold even if that fails, so it only warns.
    pub fn keep_results(&mut self) {
        let saved = self.store.save(&self.project);
        warn_if_failed(saved.and_then(|()| last_report::keep(&self.project)));
    }

    /// A run that is interrupted before it has listed its mutants has no report. If no earlier run
    /// has left one either, this writes an empty one that says what happened.
    fn save_empty_report_if_none(&self) -> Result<()> {
        let destination = Destination::of(&self.project);
        if Report::path(&destination.folder).exists() {
            return Ok(());
        }
        let run = Run {
            interrupted: true,
            scope: Some(self.scope.clone()),
            ..Run::default()
        };
        destination.save(&Report::new(run))
    }

    /// The totals of the latest results, if those hold more verdicts than this run's report.
    fn overall_beside(&self, report: &Report) -> Option<Overall> {
        let latest = self.latest_results().ok()?;
        let counts = latest.counts();
        if counts.scored() <= report.counts().scored() {
            return None;
        }
        Some(Overall {
            detected: counts.detected(),
            scored: counts.scored(),
            stale: latest.stale_verdicts(),
            accepted: latest.accepted_survivors(),
        })
    }
}

/// Sets the options so that the run builds the survivors as the runs that found them did.
fn narrow_to_survivors(
    options: &mut Options,
    latest: &LatestResults,
    project: &Project,
) -> Result<()> {
    let report = &latest.report;
    let is_only_listed = !report.files.is_empty()
        && report
            .mutants()
            .all(|mutant| mutant.status == Status::Pending);
    let may_have_unknown_survivors = latest.was_interrupted || is_only_listed;
    ensure!(
        !latest.to_retry.is_empty() || !may_have_unknown_survivors,
        "no survivor is known, but the last run was interrupted or only listed; run `cargo mutest` to its end"
    );
    options.choice.id = lookup::whole_ids(report, &options.choice.id, &project.root)?;
    if report
        .mutants()
        .any(|mutant| mutant.needs_rebuild && latest.to_retry.contains(&mutant.id))
    {
        options.choice.constants = true;
    }
    rerun::inherit_cargo_options(options, report);
    rerun::narrow_to_files(options, report, &latest.to_retry, &project.root);
    Ok(())
}

/// Completes the values of `--id`, and narrows the run to the files of those mutants.
fn narrow_to_ids(options: &mut Options, latest: &Report, project: &Project) -> Result<()> {
    options.choice.id = lookup::whole_ids(latest, &options.choice.id, &project.root)?;
    let ids: HashSet<String> = options.choice.id.iter().cloned().collect();
    rerun::narrow_to_files(options, latest, &ids, &project.root);
    Ok(())
}

fn warn_if_failed(result: Result<()>) {
    if let Err(error) = result {
        progress::warn(&format!("{error:#}"));
    }
}
