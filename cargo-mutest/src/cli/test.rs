//! `cargo mutest test`. Its mutant runs under the user's eye, so with no limit on time but their own.

use super::last_run::{as_in, at};
use crate::console;
use anyhow::{Context, Result, bail};
use mutest_engine::build::discover::{self, Doctests};
use mutest_engine::build::{Builder, catalog};
use mutest_engine::cargo::Cargo;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::text;
use mutest_engine::os::locks::lock;
use mutest_engine::os::platform::Subreaper;
use mutest_engine::os::{files, process};
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_engine::source;
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_findings::latest::ResultStore;
use mutest_findings::report::lookup;
use mutest_findings::run;
use mutest_protocol::instructions::Instructions;
use std::collections::HashSet;

pub fn command(mut options: Options, name: &str, arguments: Vec<String>) -> Result<Exit> {
    let mut project = Project::load(&options)?;
    let _lock = project.lock()?;
    let mut id = name.to_owned();
    if let Ok(last) = ResultStore::consult(&project)
        .and_then(|standing| Ok(standing.latest_results(&project)?.report))
    {
        let found = lookup::any(&last, name, &project.root)?;
        if !found.is_empty() {
            id = lookup::one(&last, name, &found)?.to_owned();
        }
        options = at(&last, &HashSet::from([id.clone()]), &project, options);
        project = Project::load(&if arguments.is_empty() {
            as_in(&last, options)
        } else {
            options
        })?;
    }
    let sources = source::choose(&project)?;
    let arguments = project.test_options().with(arguments);
    let cargo = Cargo::new(&project)?;
    let mut builder = Builder::new(&project, &cargo, &sources, arguments.clone())?;
    let mut build = builder.build()?;
    // A doctest may need it to stay `const`.
    while build
        .listing
        .functions
        .iter()
        .any(|function| function.is_const_fn)
    {
        let Doctests::DoNotCompile(output) =
            discover::doctests(&project, &cargo, &lock(&builder.workspace), &build)?
        else {
            break;
        };
        run::mend_doctests(&project, &cargo, &mut builder, &build, &output)?;
        build = builder.build()?;
    }
    let mutants = catalog::catalog(&sources, &build, &source::function_names(&project)?).mutants;
    let mutant = mutants.iter().find(|mutant| mutant.id == id).with_context(|| {
        format!("there is no mutant `{id}`; `cargo mutest list` shows the ids, and `test` needs the same --file")
    })?;
    let mut command = if mutant.obstacle.is_none() {
        let log = cargo.scratch().join("log");
        files::empty(&log)?;
        let instructions = Instructions {
            mode: mutant.mode(),
            log: log.display().to_string(),
            ..Instructions::default()
        };
        let setup = TestSetup {
            cargo: &cargo,
            purpose: Purpose::Interactive,
            instructions: Some(instructions),
        };
        let mut command = setup.cargo_command(&lock(&builder.workspace), &["test"])?;
        command.args(&arguments);
        command
    } else {
        let mut plain = PlainCopy::new(&project, &cargo, arguments)?;
        plain.workspace.put(
            &mutant.file,
            text::edited(
                &sources.files[&mutant.file].text,
                mutant.location,
                &mutant.replacement,
            ),
        )?;
        plain.interactive_command()?
    };
    console::step("Testing", &format!("with {id} on: {}", mutant.description));
    let _subreaper = Subreaper::begin(0);
    let finished = process::supervise(
        &mut command,
        Some(process::Limits::by_hand(
            project.settings.timeout,
            project.settings.memory,
        )),
        None,
    )?;
    match (finished.runaway, finished.status.code()) {
        (Some(runaway), _) => console::warn(&format!("the test was stopped: it {runaway}")),
        (_, Some(code)) => return Ok(Exit::PassedThrough(code as u8)),
        _ => bail!("cargo ended with {}", finished.status),
    }
    Ok(Exit::PassedThrough(101))
}
