//! What to do when tests fail with no mutant on.
//!
//! If they also fail as plain source, the fault is the project's, and the run ends. Otherwise one
//! of mutest's own measures is the cause, and it is taken back so that the run can go on.

use super::Context;
use super::baseline::BaselineFailure;
use super::listener::Events;
use crate::build::discover::{self, Doctests};
use crate::build::optimise::Optimiser;
use crate::build::{Build, Builder};
use crate::cargo::Cargo;
use crate::os::files;
use crate::os::locks::lock;
use crate::progress;
use crate::project::Project;
use crate::testing::direct::DirectExecutor;
use crate::testing::environment::Environment;
use crate::testing::plain::PlainCopy;
use crate::testing::whole::TestCommands;
use crate::testing::{Executor, Isolation, Job, Outcome};
use anyhow::{Error, Result, anyhow};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use mutest_protocol::listing::ListedFunction;
use std::collections::HashSet;

/// A test whose text has one of these words probably has a time bound.
const WORDS_OF_TIME: [&str; 4] = ["elapsed", "timeout", "deadline", "Instant"];

/// Recovers from the failures of one run's passes.
pub struct Recovery<'a> {
    context: Context<'a>,
    /// The tests are known to pass as plain source, which takes a whole build to find out.
    plain_tests_pass: bool,
}

impl<'a> Recovery<'a> {
    pub fn new(context: Context<'a>) -> Recovery<'a> {
        Recovery {
            context,
            plain_tests_pass: false,
        }
    }

    /// Takes back the measure that most likely caused the failure: a lost `const`, else the
    /// project's protection, else the switches in a test's own build, else the
    /// optimisation, else the switches of one function. An error ends the run.
    pub fn recover(
        &mut self,
        failure: &BaselineFailure,
        build: &Build,
        builder: &mut Builder<'_>,
        optimiser: &mut Optimiser,
        events: &mut Events<'_>,
    ) -> Result<()> {
        let project = self.context.project;
        if builder.keep_const(build, &failure.attempt.output) {
            return Ok(());
        }

        // The function that was at fault in an earlier run mostly is again, which spares a search.
        let mut suspects = reached_functions(build, failure);
        suspects.retain(|function| builder.has_broken_tests(function));
        let mut culprit = self.find_culprit(&suspects, failure, builder)?;
        if culprit.is_none() {
            if self.take_back_wider_measure(builder, optimiser)? {
                return Ok(());
            }
            culprit = self.find_culprit(&reached_functions(build, failure), failure, builder)?;
        }
        let culprit = culprit.ok_or_else(|| instrumentation_error(&failure.describe()))?;
        builder.give_up_for_tests(culprit);
        events.note(&format!(
            "{}: `{}` runs as written, since `{}` {}",
            culprit.file,
            culprit.name,
            failure.test(),
            likely_cause(project, failure)
        ));
        Ok(())
    }

    /// Checks that the tests pass as plain source, and then takes back a measure that is not
    /// about one function. Returns whether there was one.
    fn take_back_wider_measure(
        &mut self,
        builder: &mut Builder<'_>,
        optimiser: &mut Optimiser,
    ) -> Result<bool> {
        if !self.plain_tests_pass {
            let Context { project, cargo, .. } = self.context;
            let safeguards = cargo.safeguards();
            check_plain_tests(project, cargo)?;
            self.plain_tests_pass = true;
            // The check has given up a safeguard under which the plain tests failed too.
            if cargo.safeguards() != safeguards {
                return Ok(true);
            }
        }
        if builder.leave_nested_builds_plain()? {
            return Ok(true);
        }
        let is_optimised = !optimiser.packages().is_empty();
        if is_optimised {
            optimiser.refuse()?;
        }
        Ok(is_optimised)
    }

    /// Finds by bisection one of the suspects whose switches make the suite fail, if there is one.
    fn find_culprit<'b>(
        &self,
        suspects: &[&'b ListedFunction],
        failure: &BaselineFailure,
        builder: &mut Builder<'_>,
    ) -> Result<Option<&'b ListedFunction>> {
        if suspects.is_empty() {
            return Ok(None);
        }
        let detail = format!(
            "for the function with whose switches `{}` fails",
            failure.test()
        );
        progress::step("Searching", &detail);
        if !self.passes_without(suspects, &failure.suite, builder)? {
            return Ok(None);
        }

        // The suite fails with the first `too_few` suspects left as written, and passes with the
        // first `enough` of them.
        let mut too_few = 0;
        let mut enough = suspects.len();
        while too_few + 1 < enough {
            let middle = usize::midpoint(too_few, enough);
            if self.passes_without(&suspects[..middle], &failure.suite, builder)? {
                enough = middle;
            } else {
                too_few = middle;
            }
        }
        Ok(Some(suspects[too_few]))
    }

    /// Whether the suite of this name passes in a build in which these functions have no switches.
    fn passes_without(
        &self,
        functions: &[&ListedFunction],
        suite_name: &str,
        builder: &mut Builder<'_>,
    ) -> Result<bool> {
        let Context { project, cargo, .. } = self.context;
        let build = builder.build_without(functions)?;
        let mut suites = discover::binaries(project, cargo, &lock(&builder.workspace), &build)?;
        if suites.iter().all(|suite| suite.name != suite_name) {
            suites = match discover::doctests(project, cargo, &lock(&builder.workspace), &build)? {
                Doctests::Built(doctests) => doctests,
                Doctests::DoNotCompile(_) => return Ok(false),
            };
        }
        let Some(suite) = suites.iter().position(|suite| suite.name == suite_name) else {
            return Ok(false);
        };

        let environment = Environment::new(cargo.scratch(), &project.settings)?;
        let executor = DirectExecutor::new(cargo, &environment, &builder.workspace, &suites);
        let job = Job {
            suite,
            mode: Mode::Trace,
            isolation: Isolation::Alone,
            ..Job::default()
        };
        let only_worker = 0;
        Ok(executor.run(only_worker, &job)?.outcome == Outcome::Passed)
    }
}

/// Has the next build keep the `const` of a `const fn` that a doctest needs it on. Any other error
/// in rustdoc's `output` ends the run.
pub fn mend_doctests(
    project: &Project,
    cargo: &Cargo,
    builder: &mut Builder<'_>,
    build: &Build,
    output: &str,
) -> Result<()> {
    if builder.keep_const(build, output) {
        return Ok(());
    }
    check_plain_tests(project, cargo)?;
    Err(instrumentation_error(output))
}

/// Fails unless the tests pass as plain source.
fn check_plain_tests(project: &Project, cargo: &Cargo) -> Result<()> {
    let options = project.test_options();
    let commands = TestCommands::new(&options, project.has_doctests(), Vec::new());
    PlainCopy::new(project, cargo, options.for_test())?.check_tests(&commands)
}

fn instrumentation_error(output: &str) -> Error {
    anyhow!(
        "the tests pass with plain `cargo test` but fail instrumented, which is mutest's fault \
         and not theirs; leave out the test with `skip-tests` in the settings, or the code with \
         --exclude\n{output}"
    )
}

/// The functions with switches that the failing suite ran.
fn reached_functions<'a>(build: &'a Build, failure: &BaselineFailure) -> Vec<&'a ListedFunction> {
    let mut keys = HashSet::new();
    for event in &failure.attempt.events {
        if let Event::Reached(site) = event {
            keys.insert(site.function);
        }
    }
    let functions = build.listing.functions.iter();
    functions
        .filter(|function| keys.contains(&function.key))
        .collect()
}

/// Why switches make the test fail, as the words that follow the test's name.
fn likely_cause(project: &Project, failure: &BaselineFailure) -> &'static str {
    if failure.attempt.output.contains("has overflowed its stack") {
        "overflows its stack, as switches make frames larger"
    } else if has_time_bound(project, &failure.test()) {
        "has a time bound, which the slower code with switches misses"
    } else {
        "passes plainly, and fails with that function's switches in place"
    }
}

/// Whether the source from the test's name to the next attribute speaks of time.
fn has_time_bound(project: &Project, test: &str) -> bool {
    let function_name = test.rsplit("::").next().unwrap_or(test);
    let heading = format!("fn {function_name}(");
    for path in project.rust_files().iter() {
        let Ok(text) = files::read(&project.root.join(path)) else {
            continue;
        };
        for after_heading in text.split(&heading).skip(1) {
            let body = after_heading.split("#[").next().unwrap_or_default();
            if WORDS_OF_TIME.iter().any(|word| body.contains(word)) {
                return true;
            }
        }
    }
    false
}
