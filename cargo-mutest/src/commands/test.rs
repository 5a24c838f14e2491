//! `cargo mutest test`: runs `cargo test` with one mutant on, and passes its output through.
//!
//! The user watches this run, so it has no time limit unless they have set one.

use crate::console;
use anyhow::{Context, Result, bail};
use mutest_engine::build::discover::{self, Doctests};
use mutest_engine::build::{Build, Builder, catalog};
use mutest_engine::cargo::Cargo;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text;
use mutest_engine::os::locks::lock;
use mutest_engine::os::platform::Subreaper;
use mutest_engine::os::{files, process};
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_engine::source;
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_findings::latest::{LatestResults, rerun};
use mutest_findings::report::lookup;
use mutest_findings::run;
use mutest_protocol::instructions::Instructions;
use std::collections::HashSet;
use std::process::Command;

/// The code with which `cargo test` exits when a test fails.
const TESTS_FAILED: u8 = 101;

/// `arguments` are for `cargo test`.
pub fn command(mut options: Options, name: &str, arguments: Vec<String>) -> Result<Exit> {
    let mut project = Project::load(&options)?;
    let _lock = project.lock()?;
    // Without earlier results, the name must be a whole id.
    let mut id = name.to_owned();
    if let Ok(latest) = LatestResults::load(&project) {
        id = lookup::one_id(&latest.report, name, &project.root)?;
        let ids = HashSet::from([id.clone()]);
        rerun::narrow_to_files(&mut options, &latest.report, &ids, &project.root);
        if arguments.is_empty() {
            rerun::inherit_cargo_options(&mut options, &latest.report);
        }
        project = Project::load(&options)?;
    }
    test_mutant(&project, &id, project.test_options().with(arguments))
}

fn test_mutant(project: &Project, id: &str, arguments: Vec<String>) -> Result<Exit> {
    let sources = source::choose(project)?;
    let cargo = Cargo::new(project)?;
    let mut builder = Builder::new(project, &cargo, &sources, arguments.clone())?;
    let build = build_with_doctests(project, &cargo, &mut builder)?;
    let mutants = catalog::catalog(&sources, &build, &source::function_names(project)?).mutants;
    let mutant = mutants.iter().find(|mutant| mutant.id == id).with_context(|| {
        format!("there is no mutant `{id}`; `cargo mutest list` shows the ids, and `test` needs the same --file")
    })?;

    let has_switch = mutant.obstacle.is_none();
    let command = if has_switch {
        let setup = setup_with(mutant, &cargo)?;
        let mut command = setup.cargo_command(&lock(&builder.workspace), &["test"])?;
        command.args(&arguments);
        command
    } else {
        let original = &sources.files[&mutant.file].text;
        let edited = text::edited(original, mutant.location, &mutant.replacement);
        let mut plain = PlainCopy::new(project, &cargo, arguments)?;
        plain.workspace.put(&mutant.file, edited)?;
        plain.interactive_command()?
    };
    console::step("Testing", &format!("with {id} on: {}", mutant.description));
    run_tests(command, project)
}

/// Builds until the doctests compile too. A `const fn` loses its `const` to get its switches, and
/// must get it back if a doctest needs it.
fn build_with_doctests(
    project: &Project,
    cargo: &Cargo,
    builder: &mut Builder<'_>,
) -> Result<Build> {
    loop {
        let build = builder.build()?;
        let has_const_fn = build
            .listing
            .functions
            .iter()
            .any(|function| function.is_const_fn);
        if !has_const_fn {
            return Ok(build);
        }
        let doctests = discover::doctests(project, cargo, &lock(&builder.workspace), &build)?;
        let Doctests::DoNotCompile(output) = doctests else {
            return Ok(build);
        };
        run::mend_doctests(project, cargo, builder, &build, &output)?;
    }
}

/// The setup in which each test binary starts with this mutant on.
fn setup_with<'a>(mutant: &Mutant, cargo: &'a Cargo) -> Result<TestSetup<'a>> {
    let log = cargo.scratch().join("log");
    files::empty(&log)?;
    let instructions = Instructions {
        mode: mutant.mode(),
        log: log.display().to_string(),
        ..Instructions::default()
    };
    Ok(TestSetup {
        cargo,
        purpose: Purpose::Interactive,
        instructions: Some(instructions),
    })
}

/// Runs `cargo test` under the user's limits, and returns its exit code.
fn run_tests(mut command: Command, project: &Project) -> Result<Exit> {
    let _subreaper = Subreaper::begin(0);
    let limits = process::Limits::by_hand(project.settings.timeout, project.settings.memory);
    let finished = process::supervise(&mut command, Some(limits), None)?;
    if let Some(runaway) = finished.runaway {
        console::warn(&format!("the test was stopped: it {runaway}"));
        return Ok(Exit::PassedThrough(TESTS_FAILED));
    }
    match finished.status.code() {
        Some(code) => Ok(Exit::PassedThrough(code as u8)),
        None => bail!("cargo ended with {}", finished.status),
    }
}
