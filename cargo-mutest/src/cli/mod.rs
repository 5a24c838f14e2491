//! What each command does, and all that goes to standard output.

pub mod args;

use crate::build::{Build, catalog, suites};
use crate::cargo::{self, Cargo};
use crate::cli::args::{CargoOptions, Cli, Command, Options};
use crate::exec::plain::Plain;
use crate::hooks::shim::Task;
use crate::model::exit::Exit;
use crate::os::{files, platform, process};
use crate::project::Project;
use crate::report::{Report, Run, Status, accepted, github, html, merge, sarif, terminal};
use crate::{console, run, select, verify};
use anyhow::{Context, Result, bail};
use clap::CommandFactory;
use mutest_protocol::orders::Orders;
use std::collections::HashSet;
use std::io::{ErrorKind, Write};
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
        Some(Command::Test { mutant, args }) => test(options, &mutant, args),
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
            accepted::command(&project.root, &report, &arguments, &options.choice).map(|()| Exit::Success)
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
    let report = run::run(&project, is_listing, only.as_ref()).inspect_err(|error| {
        if Exit::of(error) == Exit::Interrupted && !is_listing && Report::load(&project.output).is_err() {
            let saved = Report::new(Run { interrupted: true, ..Run::default() }).save(&project.output);
            saved.unwrap_or_else(|error| console::error(&error));
        }
    })?;
    Ok((project, report, lock))
}

/// The options with the report's selection of packages, features and tests, unless they have their own.
fn as_in(report: &Report, mut options: Options) -> Options {
    let CargoOptions { manifest_path, offline, locked, test_args, .. } = options.cargo.clone();
    if options.cargo.for_test().first().is_none_or(|first| first == "--") {
        let test_args = if test_args.is_empty() { report.mutest.cargo.test_args.clone() } else { test_args };
        options.cargo = CargoOptions { manifest_path, offline, locked, test_args, ..report.mutest.cargo.clone() };
    }
    options
}

/// The options narrowed to the files in which the report has these mutants, unless they name files.
fn at(report: &Report, ids: &HashSet<String>, project: &Project, mut options: Options) -> Options {
    let found: Vec<&str> =
        report.mutants().filter(|(_, mutant)| ids.contains(&mutant.id)).map(|found| found.0).collect();
    if options.choice.file.is_empty() && found.len() == ids.len() {
        let paths = found.into_iter().filter(|path| project.root.join(path).exists());
        options.choice.file = paths.map(|path| format!("./{path}")).collect();
        options.choice.file.dedup();
    }
    options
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

/// `cargo mutest test`. Its mutant runs under the user's eye, so with no limit but their own.
fn test(mut options: Options, id: &str, arguments: Vec<String>) -> Result<Exit> {
    let mut project = Project::load(&options)?;
    let _lock = project.lock()?;
    if let Ok(last) = Report::load(&project.output) {
        options = at(&last, &HashSet::from([id.to_owned()]), &project, options);
        project = Project::load(&if arguments.is_empty() { as_in(&last, options) } else { options })?;
    }
    let sources = select::choose(&project)?;
    let arguments = project.test_options().with(arguments);
    let cargo = Cargo::new(&project)?;
    let mut build = Build::new(&cargo, &sources, arguments.clone())?;
    if build.listing.functions.iter().any(|function| function.is_const_fn) {
        // A doctest may need it to stay `const`.
        suites::find(&mut build)?;
    }
    let entries = catalog::catalog(&build)?.entries;
    let entry = entries.iter().find(|entry| entry.mutant.id == id).with_context(|| {
        format!("there is no mutant `{id}`; `cargo mutest list` shows the ids, and `test` needs the same --file")
    })?;
    let mut command = if entry.mutant.status == Status::Pending {
        let log = cargo.scratch().join("log");
        files::empty(&log)?;
        let orders = Orders { mode: entry.switches(), log: log.display().to_string(), ..Orders::default() }.to_string();
        let mut command = cargo.command(&build.stage, &["test"], Task::Run(Some(orders)))?;
        command.args(&arguments);
        command
    } else {
        let mut plain = Plain::new(&cargo, arguments)?;
        plain.edit(&entry.file, &sources.files[&entry.file].text, &entry.mutant)?;
        plain.command()?
    };
    cargo::forbid_blessing(&mut command);
    console::step("Testing", &format!("with {id} on: {}", entry.mutant.description));
    platform::prepare_for_tests(0);
    let finished = process::supervise(&mut command, Some(process::Limits::by_hand(&project.settings)), None)?;
    match (finished.runaway, finished.status.code()) {
        (Some(runaway), _) => console::warn(&format!("the test was stopped: it {runaway}")),
        (_, Some(code)) => return Ok(Exit::PassedThrough(code as u8)),
        _ => bail!("cargo ended with {}", finished.status),
    }
    Ok(Exit::PassedThrough(101))
}

fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to standard output"),
        _ => Ok(()),
    }
}
