//! `cargo mutest test`: runs `cargo test` with one mutant on, and passes its output through.
//!
//! The user watches this run, so it has no time limit unless they have set one.

use crate::console;
use anyhow::{Context, Result, bail, ensure};
use mutest_engine::build::discover::{self, Doctests};
use mutest_engine::build::{Build, Builder, catalog};
use mutest_engine::cargo::Cargo;
use mutest_engine::cargo::workers::FIRST_WORKER;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text;
use mutest_engine::os::locks::lock;
use mutest_engine::os::platform::Subreaper;
use mutest_engine::os::{files, process};
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_engine::run::data_guard;
use mutest_engine::source;
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_findings::latest::{LatestResults, rerun, reverts};
use mutest_findings::report::{Located, Report, lookup};
use mutest_findings::run;
use mutest_protocol::instructions::Instructions;
use std::collections::HashSet;
use std::process::Command;

/// The code with which `cargo test` exits when a test fails.
const TESTS_FAILED: u8 = 101;
/// The flags of `cargo test` that cannot add a test.
const NARROWING_FLAGS: [&str; 5] = [
    "--",
    "--exact",
    "--nocapture",
    "--no-capture",
    "--no-fail-fast",
];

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
        if let Ok(located) = latest.report.find(&id)
            && located.mutant.is_revert()
        {
            let arguments = project.test_options().with(arguments);
            return test_revert(&project, &latest.report, located, arguments);
        }
    }
    test_mutant(&project, &id, arguments)
}

/// Makes a revert of the latest results as a plain edit, so that its diff need not be named again.
fn test_revert(
    project: &Project,
    latest: &Report,
    located: Located<'_>,
    arguments: Vec<String>,
) -> Result<Exit> {
    let Located { path, mutant } = located;
    ensure!(
        !mutant.may_widen_write || project.settings.has_disposable_data(),
        "{} may update or delete more rows; {}",
        mutant.id,
        data_guard::HOW_TO_ALLOW
    );
    let others = reverts::other_files(mutant, &project.root)?;
    let cargo = Cargo::new(project)?;
    let mut plain = PlainCopy::new(project, &cargo, arguments)?;
    let edited = text::edited(
        &latest.files[path].source,
        mutant.location,
        &mutant.replacement,
    );
    plain.put_edit(path, &edited)?;
    for file in others {
        plain.put_edit(&file.path, &file.mutated)?;
    }
    console::step(
        "Testing",
        &format!("with {} on: {}", mutant.id, mutant.description),
    );
    run_tests(plain.interactive_command()?, project)
}

/// Fails unless a run would try this mutant, which may update or delete more rows. A run does not
/// see the tests that `arguments` add, so only those that narrow the tests are allowed.
fn ensure_disposable_data(project: &Project, id: &str, arguments: &[String]) -> Result<()> {
    let only_narrows = |word: &String| !word.starts_with('-') || NARROWING_FLAGS.contains(&&**word);
    // A `--` takes the place of the project's own arguments, which may skip tests.
    let has_own_arguments = !project.test_options().test_args.is_empty();
    let drops_own_arguments = has_own_arguments && arguments.iter().any(|word| word == "--");
    let is_allowed = arguments.iter().all(only_narrows)
        && !drops_own_arguments
        && data_guard::allowed_among(project, HashSet::from([id.to_owned()]))?.contains(id);
    ensure!(
        is_allowed,
        "{id} may update or delete more rows, and these tests may use an outside database; {}",
        data_guard::HOW_TO_ALLOW
    );
    Ok(())
}

fn test_mutant(project: &Project, id: &str, given: Vec<String>) -> Result<Exit> {
    let arguments = project.test_options().with(given.clone());
    let mut sources = source::choose(project)?;
    // A failed assertion quotes its code, which must not be the rewritten use of a constant.
    sources.switch_no_constant();
    let cargo = Cargo::new(project)?;
    let mut builder = Builder::new(project, &cargo, &sources, arguments.clone())?;
    let build = build_with_doctests(project, &cargo, &mut builder)?;
    let mutants = catalog::catalog(&sources, &build, &source::function_names(project)?).mutants;
    let mutant = mutants.iter().find(|mutant| mutant.id == id).with_context(|| {
        format!("there is no mutant `{id}`; `cargo mutest list` shows the ids, and `test` needs the same --file")
    })?;

    if data_guard::is_guarded(project, mutant) {
        ensure_disposable_data(project, id, &given)?;
    }

    let has_switch = mutant.obstacle.is_none();
    let command = if has_switch {
        let setup = setup_with(mutant, &cargo)?;
        let mut command = setup.cargo_command(&lock(&builder.workspace), &["test"])?;
        command.args(&arguments);
        command
    } else {
        let original = sources.text_of(&mutant.file);
        let edited = text::edited(original, mutant.location, &mutant.replacement);
        let mut plain = PlainCopy::new(project, &cargo, arguments)?;
        plain.put_edit(&mutant.file, &edited)?;
        plain.interactive_command()?
    };
    let _lease = cargo.workers.lease(FIRST_WORKER)?;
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
