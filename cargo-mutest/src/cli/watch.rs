//! `cargo mutest watch`.

use super::args::{MessageFormat, Results};
use super::mutate::PreparedRun;
use super::publish::{self, Destination};
use crate::watch::{self, News, Saves, preview};
use anyhow::{Result, ensure};
use mutest_engine::model::event::Event;
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::explanation::Explanation;
use mutest_findings::latest::order::Urgencies;
use mutest_findings::report::terminal;
use std::ops::ControlFlow;

pub fn command(options: &Options, results: Results) -> Result<Exit> {
    ensure!(
        options.choice.in_diff.is_none(),
        "a diff no longer fits once you edit, so `watch` takes --since and not --in-diff"
    );
    let (mut project, mut options) = (Project::load(options)?, options.clone());
    let saves = Saves::of(&project)?;
    let (mut is_first, mut is_outdated) = (true, false);
    watch::on_each_save(saves, &mut |saved| {
        is_outdated |= saved.iter().any(|file| file.concerns_cargo);
        if is_outdated {
            (project, is_outdated) = (Project::load(&options)?, false);
        }
        once(
            PreparedRun::new(project.with(&options)?, &options)?,
            results,
            is_first,
        )?;
        (
            options.running.open,
            options.running.fresh,
            options.running.resume,
            is_first,
        ) = (false, false, false, false);
        Ok(())
    })
}

fn once(mut prepared: PreparedRun, results: Results, is_first: bool) -> Result<()> {
    let format = results.message_format;
    let before = prepared.latest_results()?;
    let urgencies = Urgencies::of(&before);
    prepared.put_first(urgencies.clone());
    let mut news = News::new(&prepared.project, &before, urgencies, is_first)?;
    let mut said = Ok(());
    let mut tell = |event: &Event<'_>, explanation: Option<&Explanation>| {
        said = publish::summary(&news.on_event(event, explanation), format);
        if said.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let previewed = if is_first {
        Ok(())
    } else {
        preview::run(&prepared.project, &before, &mut tell)
    };
    drop(before);
    let ended = previewed.and_then(|()| prepared.run(results, &mut tell));
    let report = match ended {
        Err(error) if Exit::of(&error) != Exit::Interrupted => {
            return publish::failure(&error, &prepared.project, format).and(Err(error));
        }
        other => other?,
    };
    if report.mutest.interrupted {
        prepared.keep();
        return Err(Stop::Interrupted.into());
    }
    let to = Destination::of(&prepared.project);
    to.save(&report)?;
    if format != MessageFormat::Human {
        publish::findings(&report, &to, format)?;
    }
    publish::summary(
        &format!(
            "\n{}{}",
            terminal::closing(&report, &to.page(), &prepared.project.root),
            news.tally()
        ),
        format,
    )?;
    publish::open(&to.page(), &prepared.project.options);
    prepared.keep();
    said
}
