//! `cargo mutest watch`: runs again on each save, and says what has changed.

use crate::args::ResultArgs;
use crate::watch::{self, News, Occasion, Saves, preview};
use crate::{publish, suggestions};
use anyhow::{Result, ensure};
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::latest::order::Urgencies;
use mutest_findings::prepared_run::PreparedRun;
use mutest_findings::report::formats::{Destination, MessageFormat, Reader};
use mutest_findings::report::{Report, terminal};
use mutest_findings::run::Observer;
use std::ops::ControlFlow;

pub fn command(mut options: Options, results: ResultArgs) -> Result<Exit> {
    ensure!(
        options.choice.in_diff.is_none(),
        "a diff no longer fits once you edit, so `watch` takes --since and not --in-diff"
    );
    let mut project = publish::load_project(&options, results.message_format)?;
    let mut occasion = Occasion::Start;
    // This stays set until loading succeeds, since a manifest may be broken for several saves.
    let mut needs_reload = false;
    watch::on_each_save(Saves::of(&project)?, &mut |saved| {
        needs_reload |= saved.iter().any(|file| file.concerns_cargo);
        if needs_reload {
            project = publish::load_project(&options, results.message_format)?;
            needs_reload = false;
        }
        let mut flags = options.clone();
        // `watch` is incremental unless the setting says no.
        flags.running.incremental |=
            project.settings.incremental.is_none() && !flags.choice.picks_within_files();
        let prepared = PreparedRun::new(project.with(&flags)?, &flags)?;
        run_once(prepared, results, occasion)?;
        // These flags hold only for the first run that gets to its end.
        options.running.open = false;
        options.running.fresh = false;
        options.running.resume = false;
        occasion = Occasion::Save;
        Ok(())
    })
}

/// Makes one run, and prints each new verdict as it comes.
fn run_once(mut prepared: PreparedRun, results: ResultArgs, occasion: Occasion) -> Result<()> {
    let format = results.message_format;
    let before = prepared.latest_results()?;
    let urgencies = Urgencies::of(&before);
    prepared.order_by(urgencies.clone());
    prepared.emit_every_verdict();
    let mut news = News::new(&prepared.project, &before, urgencies, occasion)?;

    let mut printed = Ok(());
    let observer: Observer<'_> = &mut |event, explanation| {
        printed = publish::for_people(&news.on_event(event, explanation), format);
        match printed {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    };
    let previewed = match occasion {
        Occasion::Start => Ok(()),
        Occasion::Save => preview::run(&prepared.project, &before, observer),
    };
    // The earlier results can be large, and the run needs the memory more.
    drop(before);
    let mut report = match previewed.and_then(|()| prepared.run(results.stop_rules(), observer)) {
        Ok(report) => report,
        Err(error) => {
            if Exit::of(&error) != Exit::Interrupted {
                publish::failure(&error, &prepared.project, format)?;
            }
            return Err(error);
        }
    };

    if report.mutest.interrupted {
        prepared.keep_results();
        return Err(Stop::Interrupted.into());
    }
    suggestions::attach(&mut report, &prepared.project);
    publish_report(&report, &prepared.project, &news, format)?;
    prepared.keep_results();
    printed
}

fn publish_report(
    report: &Report,
    project: &Project,
    news: &News,
    format: &MessageFormat,
) -> Result<()> {
    let destination = Destination::of(project);
    destination.save(report)?;
    // A person has already seen the findings that are new, but a program needs them all.
    if format.reader == Reader::Program {
        publish::findings(report, &destination, format)?;
    }
    let closing = terminal::closing(report, &destination.page(), &project.root);
    publish::for_people(&format!("\n{closing}{}", news.totals()), format)?;
    publish::open_if_asked(&destination.page(), &project.options);
    Ok(())
}
