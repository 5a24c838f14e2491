//! `cargo mutest test`. Its mutant runs under the user's eye, so with no limit on time but their own.

use super::last_run::{as_in, at};
use crate::build::{Builder, catalog};
use crate::cargo::Cargo;
use crate::discover;
use crate::exec::environment;
use crate::exec::plain::PlainCopy;
use crate::hooks::launcher::Task;
use crate::model::exit::Exit;
use crate::model::text;
use crate::os::locks::lock;
use crate::os::platform::Adoption;
use crate::os::{files, process};
use crate::project::Project;
use crate::project::options::Options;
use crate::report::lookup;
use crate::standing::Standing;
use crate::{console, run, select};
use anyhow::{Context, Result, bail};
use mutest_protocol::orders::Orders;
use std::collections::HashSet;

pub fn command(mut options: Options, name: &str, arguments: Vec<String>) -> Result<Exit> {
    let mut project = Project::load(&options)?;
    let _lock = project.lock()?;
    let mut id = name.to_owned();
    if let Ok(last) = Standing::consult(&project).and_then(|standing| Ok(standing.picture(&project)?.report)) {
        let found = lookup::any(&last, name, &project.root)?;
        if !found.is_empty() {
            id = lookup::one(&last, name, &found)?.to_owned();
        }
        options = at(&last, &HashSet::from([id.clone()]), &project, options);
        project = Project::load(&if arguments.is_empty() { as_in(&last, options) } else { options })?;
    }
    let sources = select::choose(&project)?;
    let arguments = project.test_options().with(arguments);
    let cargo = Cargo::new(&project)?;
    let mut builder = Builder::new(&project, &cargo, &sources, arguments.clone())?;
    let mut build = builder.build()?;
    // A doctest may need it to stay `const`.
    while build.listing.functions.iter().any(|function| function.is_const_fn) {
        let Err(output) = discover::doctests(&project, &cargo, &lock(&builder.workspace), &build)? else { break };
        run::mend_doctests(&project, &cargo, &mut builder, &build, &output)?;
        build = builder.build()?;
    }
    let mutants = catalog::catalog(&sources, &build, &select::function_names(&project)?).mutants;
    let mutant = mutants.iter().find(|mutant| mutant.id == id).with_context(|| {
        format!("there is no mutant `{id}`; `cargo mutest list` shows the ids, and `test` needs the same --file")
    })?;
    let mut command = if mutant.obstacle.is_none() {
        let log = cargo.scratch().join("log");
        files::empty(&log)?;
        let orders = Orders { mode: mutant.mode(), log: log.display().to_string(), ..Orders::default() }.to_string();
        let mut command = cargo.command(&lock(&builder.workspace), &["test"], Task::Run(Some(orders)))?;
        command.args(&arguments);
        command
    } else {
        let mut plain = PlainCopy::new(&project, &cargo, arguments)?;
        plain
            .workspace
            .put(&mutant.file, text::edited(&sources.files[&mutant.file].text, mutant.location, &mutant.replacement))?;
        plain.command()?
    };
    environment::forbid_blessing(&mut command);
    console::step("Testing", &format!("with {id} on: {}", mutant.description));
    let _adoption = Adoption::begin(0);
    let finished = process::supervise(
        &mut command,
        Some(process::Limits::by_hand(project.settings.timeout, project.settings.memory)),
        None,
    )?;
    match (finished.runaway, finished.status.code()) {
        (Some(runaway), _) => console::warn(&format!("the test was stopped: it {runaway}")),
        (_, Some(code)) => return Ok(Exit::PassedThrough(code as u8)),
        _ => bail!("cargo ended with {}", finished.status),
    }
    Ok(Exit::PassedThrough(101))
}
