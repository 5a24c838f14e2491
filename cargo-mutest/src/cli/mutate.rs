//! A run, with what it takes from the standing picture and gives back to it.

use super::args::Results;
use super::early_stop::EarlyStop;
use super::last_run::{self, as_in, at};
use super::publish::{self, Destination};
use super::{picture, scope};
use crate::console;
use anyhow::{Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::model::verdict::Status;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::latest::order::Urgencies;
use mutest_findings::latest::{LatestResults, ResultStore, last_report};
use mutest_findings::report::scope::{Overall, Scope};
use mutest_findings::report::{Report, Run, html, terminal};
use mutest_findings::run::{self, Observer, Request};
use std::ops::ControlFlow;
use std::time::Instant;

pub fn command(options: &Options, results: Results) -> Result<Exit> {
    let mut prepared = PreparedRun::new(Project::load(options)?, options)?;
    if results.fail_fast || results.budget.is_some() {
        prepared.put_first(Urgencies::of(&prepared.latest_results()?));
    }
    match prepared.run(results, &mut |_, _| ControlFlow::Continue(())) {
        Ok(report) => {
            let exit = publish::run(
                &report,
                &Destination::of(&prepared.project),
                options,
                results,
            );
            prepared.keep();
            exit
        }
        Err(error) => {
            publish::failure(&error, &prepared.project, results.message_format).and(Err(error))
        }
    }
}

/// The picture learns of the listed mutants, so that `show` knows every id that this prints.
pub fn list(options: &Options, json: bool) -> Result<Exit> {
    let mut prepared = PreparedRun::new(Project::load(options)?, options)?;
    prepared.request.is_listing = true;
    let mut report = run::run(&prepared.project, &prepared.request, &mut |_, _| {
        ControlFlow::Continue(())
    })?;
    report.mutest.scope = Some(prepared.scope);
    prepared
        .standing
        .record(&prepared.project, &report, &prepared.request);
    prepared
        .standing
        .save(&prepared.project)
        .unwrap_or_else(|error| console::warn(&format!("{error:#}")));
    report
        .mutest
        .notes
        .iter()
        .for_each(|note| console::step("Note", note));
    let text = if json {
        serde_json::to_string(&report)? + "\n"
    } else {
        terminal::list(&report, &prepared.project.root)
    };
    console::results(&text).map(|()| Exit::Success)
}

/// A run that is ready to start. It holds the project's lock.
pub struct PreparedRun {
    pub project: Project,
    standing: ResultStore,
    request: Request,
    scope: Scope,
    started: Instant,
    _lock: std::fs::File,
}

impl PreparedRun {
    /// `given` are the flags alone, without what the settings add.
    pub fn new(mut project: Project, given: &Options) -> Result<PreparedRun> {
        let mut options = given.clone();
        let _lock = project.lock()?;
        let (started, standing, mut request) = (
            Instant::now(),
            ResultStore::open(&project)?,
            Request::default(),
        );
        let earlier = |project: &Project| ResultStore::consult(project)?.latest_results(project);
        if given.choice.survivors {
            let LatestResults {
                report: last,
                to_retry: ids,
                is_unfinished,
            } = earlier(&project)?;
            let is_blank = last.files.is_empty()
                || !last
                    .mutants()
                    .all(|(_, mutant)| mutant.status == Status::Pending);
            ensure!(
                !ids.is_empty() || (!is_unfinished && is_blank),
                "no survivor is known, but the last run was interrupted or only listed; run `cargo mutest` to its end"
            );
            options.choice.id = last_run::ids(&last, &given.choice.id, &project)?;
            options.choice.constants |= last
                .mutants()
                .any(|(_, it)| it.needs_rebuild && ids.contains(&it.id));
            options = as_in(&last, options);
            project = project.with(&at(&last, &ids, &project, options.clone()))?;
            request.only = Some(ids);
        } else if let Some(Ok(LatestResults { report: last, .. })) =
            (!given.choice.id.is_empty()).then(|| earlier(&project))
        {
            options.choice.id = last_run::ids(&last, &given.choice.id, &project)?;
            project = project.with(&at(
                &last,
                &options.choice.id.iter().cloned().collect(),
                &project,
                options.clone(),
            ))?;
        }
        let scope = scope::of(
            &project,
            &Options {
                choice: given.choice.clone(),
                ..options
            },
            &standing.now,
        );
        Ok(PreparedRun {
            project,
            standing,
            request,
            scope,
            started,
            _lock,
        })
    }

    pub fn latest_results(&self) -> Result<Report> {
        Ok(self.standing.latest_results(&self.project)?.report)
    }

    pub fn put_first(&mut self, urgencies: Urgencies) {
        self.request.order = Some(Box::new(move |mutants| urgencies.sort(mutants)));
    }

    pub fn run(&mut self, results: Results, observer: Observer<'_>) -> Result<Report> {
        let (project, to) = (&self.project, Destination::of(&self.project));
        // Better to learn now than after the run that its report has nowhere to go.
        files::make_dir(&project.output)?;
        let mut stop = EarlyStop::new(project, results, self.started)?;
        html::mark_superseded(&to.page())?;
        let ended = run::run(project, &self.request, &mut |event, explanation| {
            observer(event, explanation)
                .continue_value()
                .map_or(ControlFlow::Break(()), |()| stop.on_event(event))
        });
        let mut report = match ended {
            Err(error)
                if Exit::of(&error) == Exit::Interrupted
                    && !Report::path(&project.output).exists() =>
            {
                to.save(&Report::new(Run {
                    interrupted: true,
                    scope: Some(self.scope.clone()),
                    ..Run::default()
                }))?;
                return Err(error);
            }
            other => other?,
        };
        let stopped_by = stop
            .reached
            .filter(|_| report.counts().get(Status::Pending) > 0);
        report.mutest.scope = Some(Scope {
            stopped_by,
            ..self.scope.clone()
        });
        self.standing.record(project, &report, &self.request);
        if !report.scope().is_whole() && !report.mutest.interrupted {
            let overall = self
                .latest_results()
                .ok()
                .and_then(|picture| overall(&picture, &report));
            report
                .mutest
                .scope
                .iter_mut()
                .for_each(|scope| scope.overall.clone_from(&overall));
        }
        picture::add_suggestions(&mut report, project);
        Ok(report)
    }

    /// Follows the saving of the report. The run's verdicts stand even if they cannot be kept for the next.
    pub fn keep(&mut self) {
        let kept = self
            .standing
            .save(&self.project)
            .and_then(|()| last_report::keep(&self.project));
        kept.unwrap_or_else(|error| console::warn(&format!("{error:#}")));
    }
}

/// Nothing, if the picture holds no more than the run.
fn overall(picture: &Report, run: &Report) -> Option<Overall> {
    let [(detected, scored), (_, own)] = [picture, run]
        .map(Report::counts)
        .map(|counts| (counts.detected(), counts.detected() + counts.undetected()));
    let stale = picture
        .mutants()
        .filter(|(_, mutant)| mutant.stale.is_some())
        .count();
    (scored > own).then_some(Overall {
        detected,
        scored,
        stale,
    })
}
