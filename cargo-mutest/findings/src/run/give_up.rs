//! Tests fail with no mutant on. Finds out whose fault that is, and where it is ours, which
//! function to leave as written so that the run can go on.

use super::Context;
use anyhow::{Error, Result, anyhow};
use mutest_engine::build::discover::{self, Doctests};
use mutest_engine::build::{Build, Builder};
use mutest_engine::cargo::Cargo;
use mutest_engine::model::verdict::TestName;
use mutest_engine::os::files;
use mutest_engine::os::locks::lock;
use mutest_engine::progress;
use mutest_engine::project::Project;
use mutest_engine::testing::direct::DirectExecutor;
use mutest_engine::testing::environment::Environment;
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::testing::whole::TestCommands;
use mutest_engine::testing::{Attempt, Executor, Isolation, Job, Outcome};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use mutest_protocol::listing::ListedFunction;
use std::collections::HashSet;

/// A suite that fails when it is traced.
pub struct Failure {
    pub suite: String,
    pub attempt: Attempt,
}

impl Failure {
    pub fn describe(&self) -> String {
        let end = match &self.attempt.outcome {
            Outcome::Runaway { cause: runaway, .. } => format!("it {runaway}"),
            Outcome::Broken(reason) => reason.clone(),
            _ => String::new(),
        };
        format!("{}:\n{}{end}", self.suite, self.attempt.output)
    }

    fn test(&self) -> TestName {
        let named = if let Outcome::Failed { tests: names, .. } = &self.attempt.outcome {
            names.first()
        } else {
            None
        };
        named.cloned().unwrap_or(self.suite.as_str().into())
    }
}

/// An error unless the tests pass as plain source.
pub fn check_plain_tests(project: &Project, cargo: &Cargo) -> Result<()> {
    let options = project.test_options();
    PlainCopy::new(project, cargo, options.for_test())?.check_tests(&TestCommands::new(
        &options,
        project.has_doctests(),
        Vec::new(),
    ))
}

pub fn our_fault(output: &str) -> Error {
    anyhow!(
        "the tests pass with plain `cargo test` but fail instrumented, which is mutest's fault and not theirs; \
         leave out the test with `skip-tests` in the settings, or the code with --exclude\n{output}"
    )
}

/// Finds by bisection a function whose switches make the suite fail, leaves it as written from
/// now on, and returns a note that says so.
pub fn a_function(
    context: Context<'_>,
    builder: &mut Builder<'_>,
    build: &Build,
    failure: &Failure,
) -> Result<String> {
    let function = |event: &Event| {
        if let Event::Reached(site) = event {
            Some(site.function)
        } else {
            None
        }
    };
    let reached: HashSet<u64> = failure.attempt.events.iter().filter_map(function).collect();
    let suspects: Vec<&ListedFunction> = build
        .listing
        .functions
        .iter()
        .filter(|it| reached.contains(&it.key))
        .collect();
    progress::step(
        "Searching",
        &format!(
            "for the function with whose switches `{}` fails",
            failure.test()
        ),
    );
    let mut passes_without =
        |count: usize| passes(context, &mut *builder, &suspects[..count], failure);
    if suspects.is_empty() || !passes_without(suspects.len())? {
        return Err(our_fault(&failure.describe()));
    }
    let (mut too_few, mut enough) = (0, suspects.len());
    while too_few + 1 < enough {
        let middle = too_few.midpoint(enough);
        *(if passes_without(middle)? {
            &mut enough
        } else {
            &mut too_few
        }) = middle;
    }
    let (culprit, test) = (suspects[too_few], failure.test());
    builder.leave_as_written(culprit);
    let why = match () {
        () if failure.attempt.output.contains("has overflowed its stack") => {
            "overflows its stack, as switches make frames larger"
        }
        () if has_time_bound(context.project, &test) => {
            "has a time bound, which the slower code with switches misses"
        }
        () => "passes plainly, and fails with that function's switches in place",
    };
    Ok(format!(
        "{}: `{}` runs as written, since `{test}` {why}",
        culprit.file, culprit.name
    ))
}

fn passes(
    Context { project, cargo, .. }: Context<'_>,
    builder: &mut Builder<'_>,
    plain: &[&ListedFunction],
    failure: &Failure,
) -> Result<bool> {
    let build = builder.build_without(plain)?;
    let mut suites = discover::binaries(project, cargo, &lock(&builder.workspace), &build)?;
    if suites.iter().all(|suite| suite.name != failure.suite) {
        suites = match discover::doctests(project, cargo, &lock(&builder.workspace), &build)? {
            Doctests::Built(doctests) => doctests,
            Doctests::DoNotCompile(_) => return Ok(false),
        };
    }
    let Some(suite) = suites.iter().position(|suite| suite.name == failure.suite) else {
        return Ok(false);
    };
    let environment = Environment::new(cargo.scratch(), &project.settings)?;
    let job = Job {
        suite,
        mode: Mode::Trace,
        isolation: Isolation::Alone,
        ..Job::default()
    };
    Ok(
        DirectExecutor::new(cargo, &environment, &builder.workspace, &suites)
            .run(0, &job)?
            .outcome
            == Outcome::Passed,
    )
}

/// Whether the text from the test's name to the next attribute speaks of time.
fn has_time_bound(project: &Project, test: &str) -> bool {
    let heading = format!("fn {}(", test.rsplit("::").next().unwrap_or(test));
    project
        .rust_files()
        .iter()
        .flat_map(|path| files::read(&project.root.join(path)))
        .any(|text| {
            let mut bodies = text
                .split(&heading)
                .skip(1)
                .filter_map(|rest| rest.split("#[").next());
            bodies.any(|body| {
                ["elapsed", "timeout", "deadline", "Instant"]
                    .iter()
                    .any(|word| body.contains(word))
            })
        })
}
