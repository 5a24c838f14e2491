//! What each command does, and all that goes to standard output.

mod accept;
pub mod args;
mod last_run;
mod test;

use crate::model::exit::Exit;
use crate::os::{files, process};
use crate::project::Project;
use crate::project::options::Options;
use crate::report::{Report, Run, github, html, merge, sarif, terminal};
use crate::run::{self, Request};
use crate::{console, verify};
use anyhow::{Context, Result};
use args::{Cli, Command};
use clap::CommandFactory;
use last_run::{as_in, at};
use std::collections::HashSet;
use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::Path;

pub fn dispatch(Cli { command, options }: Cli) -> Result<Exit> {
    process::handle_interrupts()?;
    let printed = |text: &str| print(text).map(|()| Exit::Success);
    match command {
        None => mutate(options),
        Some(Command::List { json }) => {
            let (project, report, _lock) = run_on(options, true)?;
            report.mutest.notes.iter().for_each(|note| console::step("Note", note));
            printed(&if json { serde_json::to_string(&report)? + "\n" } else { terminal::list(&report, &project.root) })
        }
        Some(Command::Show { mutant }) => {
            let project = Project::load(&options)?;
            printed(&terminal::show(&Report::load(&project.output)?, &mutant, &project.root)?)
        }
        Some(Command::Test { mutant, args }) => test::command(options, &mutant, args),
        Some(Command::Verify { sample, seed }) => {
            let project = Project::load(&options)?;
            let (_lock, report) = (project.lock()?, Report::load(&project.output)?);
            let (text, exit) = verify::verify(&Project::load(&as_in(&report, options))?, &report, sample, seed)?;
            print(&text).map(|()| exit)
        }
        Some(Command::Accept(arguments)) => {
            let project = Project::load(&options)?;
            let _lock = project.lock()?;
            let report = Report::load(&project.output)?;
            accept::command(&project.root, &report, &arguments, &options.choice).map(|()| Exit::Success)
        }
        Some(Command::Merge { folders }) => join(&options, &folders),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cargo-mutest", &mut script);
            printed(&String::from_utf8_lossy(&script))
        }
    }
}

fn mutate(options: Options) -> Result<Exit> {
    let (project, report, _lock) = run_on(options, false)?;
    publish(&report, &project.options, &project.output, &project.root, &project.prefix_in_repository())
}

fn run_on(mut options: Options, is_listing: bool) -> Result<(Project, Report, std::fs::File)> {
    let mut project = Project::load(&options)?;
    let lock = project.lock()?;
    let mut only: Option<HashSet<String>> = None;
    if options.choice.survivors {
        let last = Report::load(&project.output)?;
        let survivors = last.mutants().filter(|(_, mutant)| mutant.status.is_undetected());
        let ids: HashSet<String> = survivors.map(|(_, mutant)| mutant.id.clone()).collect();
        options.choice.constants |= last.mutants().any(|(_, mutant)| mutant.needs_rebuild && ids.contains(&mutant.id));
        project = Project::load(&at(&last, &ids, &project, as_in(&last, options)))?;
        only = Some(ids);
    } else if let (false, Ok(last)) = (options.choice.id.is_empty(), Report::load(&project.output)) {
        project = Project::load(&at(&last, &options.choice.id.iter().cloned().collect(), &project, options))?;
    }
    if !is_listing {
        // Better to learn now than after the run that its report has nowhere to go.
        files::make_dir(&project.output)?;
    }
    let report =
        run::run(&project, &Request { is_listing, only, order: None }, &mut |_| ControlFlow::Continue(()))
            .inspect_err(|error| {
                if Exit::of(error) == Exit::Interrupted && !is_listing && Report::load(&project.output).is_err() {
                    let saved = Report::new(Run { interrupted: true, ..Run::default() }).save(&project.output);
                    saved.unwrap_or_else(|error| console::error(&error));
                }
            })?;
    Ok((project, report, lock))
}

fn publish(report: &Report, options: &Options, folder: &Path, root: &Path, prefix: &str) -> Result<Exit> {
    let saved = report
        .save(folder)
        .and_then(|()| sarif::save(report, folder, prefix))
        .and_then(|()| html::save(report, folder));
    // The verdicts are worth seeing even if they cannot be saved.
    print(&terminal::results(report, folder, root))?;
    if options.running.timings {
        print(&terminal::timings(report))?;
    }
    let page = saved?;
    github::publish(report, prefix)?;
    if options.running.open {
        opener::open(&page).unwrap_or_else(|error| console::warn(&format!("cannot open {}: {error}", page.display())));
    }
    Ok(report.exit())
}

/// The job that merges may have no checkout, if it says where the report goes.
fn join(options: &Options, folders: &[std::path::PathBuf]) -> Result<Exit> {
    let mut report = merge::merge(folders)?;
    crate::project::settings::flags(options)?;
    report.mutest.min_score = options.running.min_score.or(report.mutest.min_score);
    match (Project::load(options), &options.running.output) {
        (Ok(project), _) => publish(&report, options, &project.output, &project.root, &project.prefix_in_repository()),
        (Err(_), Some(output)) => {
            publish(&report, options, &std::path::absolute(output)?, &std::env::current_dir()?, "")
        }
        (Err(error), None) => Err(error.context("outside a project, `merge` needs --output")),
    }
}

fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to standard output"),
        _ => Ok(()),
    }
}
