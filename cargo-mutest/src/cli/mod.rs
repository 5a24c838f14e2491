//! What each command does.

mod accept;
pub mod args;
mod early_stop;
mod last_run;
mod mutate;
mod picture;
mod publish;
mod scope;
mod suggest;
mod test;
mod watch;

use crate::console;
use crate::verify;
use anyhow::Result;
use args::{Cli, Command, MessageFormat, Results};
use clap::CommandFactory;
use mutest_engine::model::exit::Exit;
use mutest_engine::os::interrupt;
use mutest_engine::project::options::Options;
use mutest_engine::project::{Project, settings};
use mutest_findings::latest::{ResultStore, last_report};
use mutest_findings::report::merge;
use publish::Destination;
use std::path::PathBuf;

pub fn dispatch(
    Cli {
        command,
        options,
        results,
    }: Cli,
) -> Result<Exit> {
    interrupt::install_handler()?;
    let is_run = matches!(command, None | Some(Command::Watch));
    anyhow::ensure!(
        is_run || (!results.fail_fast && results.budget.is_none()),
        "--fail-fast and --budget stop a run, so this command takes neither"
    );
    let has_findings = is_run
        || matches!(
            command,
            Some(Command::Report { .. } | Command::Merge { .. })
        );
    anyhow::ensure!(
        has_findings || results.message_format == MessageFormat::Human,
        "--message-format is for a run, `watch`, `report` and `merge`; `list` and `show` have --json"
    );
    match command {
        None => mutate::command(&options, results),
        Some(Command::List { json }) => mutate::list(&options, json),
        Some(Command::Watch) => watch::command(&options, results),
        Some(Command::Report { json }) => picture::report(&options, results, json),
        Some(Command::Review) => picture::review(&options),
        Some(Command::Show { mutant, json }) => picture::show(&options, &mutant, json),
        Some(Command::Test { mutant, args }) => test::command(options, &mutant, args),
        Some(Command::Verify { sample, seed }) => check(options, sample, seed),
        Some(Command::Suggest(arguments)) => suggest::command(options, &arguments),
        Some(Command::Accept(arguments)) => picture::accept(&options, &arguments),
        Some(Command::Merge { folders }) => join(&options, results, &folders),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cargo-mutest", &mut script);
            console::results(&String::from_utf8_lossy(&script)).map(|()| Exit::Success)
        }
    }
}

fn check(mut options: Options, sample: Option<usize>, seed: u64) -> Result<Exit> {
    let project = Project::load(&options)?;
    let (_lock, report) = (project.lock()?, last_report::load(&project)?);
    anyhow::ensure!(
        !report.mutest.interrupted || !report.files.is_empty(),
        "the last run was interrupted before it had a verdict to verify; run `cargo mutest` again"
    );
    options.choice.id = last_run::ids(&report, &options.choice.id, &project)?;
    let (text, exit) = verify::verify(
        &Project::load(&last_run::as_in(&report, options))?,
        &report,
        sample,
        seed,
    )?;
    console::results(&text).map(|()| exit)
}

/// The job that merges may have no checkout, if it says where the report goes.
fn join(options: &Options, results: Results, folders: &[PathBuf]) -> Result<Exit> {
    let mut report = merge::merge(folders)?;
    settings::flags(options)?;
    report.mutest.min_score = options.running.min_score.or(report.mutest.min_score);
    match (Project::load(options), &options.running.output) {
        (Ok(project), _) => {
            let (_lock, mut standing) = (project.lock()?, ResultStore::open(&project)?);
            if let Some(scope) = &mut report.mutest.scope {
                (scope.project_id, scope.location_flags) = (
                    last_report::project_id(&project),
                    scope::location_flags(&project),
                );
            }
            let exit = publish::run(&report, &Destination::of(&project), options, results)?;
            standing.adopt(&project, &report);
            standing
                .save(&project)
                .and_then(|()| last_report::keep(&project))
                .map(|()| exit)
        }
        (Err(_), Some(output)) => {
            publish::run(&report, &Destination::alone(output)?, options, results)
        }
        (Err(error), None) => Err(error.context("outside a project, `merge` needs --output")),
    }
}
