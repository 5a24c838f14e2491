//! Traces the tests, and chooses the executor with which they pass.

use super::Context;
use super::events::Events;
use crate::build::Builder;
use crate::cargo::Cargo;
use crate::console;
use crate::exec::direct::Direct;
use crate::exec::environment::Environment;
use crate::exec::plain::PlainCopy;
use crate::exec::suite::{Kind, Suite};
use crate::exec::whole::{Commands, Whole};
use crate::exec::{Attempt, Executor, Isolation, Job, Outcome};
use crate::model::cost::Cost;
use crate::model::event::Event;
use crate::model::exit::Stop;
use crate::os::locks::lock;
use crate::project::Project;
use crate::project::options::TestTool;
use crate::schedule::roster::Roster;
use crate::trace::Trace;
use anyhow::{Result, bail, ensure};
use mutest_protocol::orders::{Address, Mode};
use std::collections::BTreeSet;

pub struct Baseline<'a> {
    pub suites: &'a [Suite],
    pub roster: Roster,
    pub trace: Trace,
    pub registry: BTreeSet<Address>,
    /// The keys of the functions that also run where no order reaches them.
    pub unreachable: BTreeSet<u64>,
    pub executor: Box<dyn Executor + 'a>,
    /// What a job costs unmutated, where the executor runs all the tests for each.
    pub whole: Option<Cost>,
}

pub fn establish<'a>(
    Context { project, cargo, .. }: Context<'a>,
    environment: &'a Environment,
    builder: &'a Builder<'_>,
    suites: &'a [Suite],
    events: &mut Events<'_>,
) -> Result<Baseline<'a>> {
    console::step("Running", "the tests with no mutant on");
    let (workspace, tool) = (&builder.workspace, project.options.running.test_tool);
    lock(workspace).watch();
    let mut executor: Box<dyn Executor> =
        Box::new(Direct::new(environment, workspace, suites, &cargo.toolchain.runner));
    let (mut roster, mut trace, mut whole) = (Roster::default(), Trace::default(), None);
    roster.extend(suites);
    trace.extend((&*executor, project.jobs()), &mut roster, 0..suites.len())?;
    let failures = std::mem::take(&mut trace.failures);
    if let Some((test, attempt)) = failures.iter().find(|(_, attempt)| matches!(attempt.outcome, Outcome::Runaway(..)))
    {
        let said = describe(&roster.tests[*test].name, attempt);
        bail!(Stop::Baseline(format!("the tests do not end within --timeout with no mutant on\n{said}")));
    }
    if tool != TestTool::Direct || !failures.is_empty() {
        let has_doctests = suites.iter().any(|suite| matches!(suite.kind, Kind::Doctest { .. } | Kind::MergedDoctests));
        let commands = Commands::new(tool, &project.test_options(), has_doctests, roster.flaky_names());
        let name = commands.each[0].0[0];
        executor = Box::new(Whole { cargo, environment, workspace, commands });
        let attempt = executor.run(0, &Job { mode: Mode::Trace, isolation: Isolation::Alone, ..Job::default() })?;
        if let Some((test, failure)) = failures.first().filter(|_| attempt.outcome != Outcome::Passed) {
            return blame_ourselves(project, cargo, &describe(&roster.tests[*test].name, failure));
        }
        let output = &attempt.output;
        ensure!(
            attempt.outcome == Outcome::Passed,
            "`cargo {name}` fails with no mutant on; try without --test-tool\n{output}"
        );
        failures.iter().for_each(|&(test, _)| trace.record(&mut roster, test, &attempt));
        whole = Some(attempt.cost);
        if tool == TestTool::Direct {
            let note = "one test binary passes only after another, so each mutant met a whole `cargo test`";
            events.tell(Event::Note(note.to_owned()));
        }
    }
    let (registry, unreachable) = (environment.registered()?, builder.unreachable()?);
    Ok(Baseline { suites, roster, trace, registry, unreachable, executor, whole })
}

fn describe(test: &str, attempt: &Attempt) -> String {
    let end = match &attempt.outcome {
        Outcome::Runaway(_, runaway) => format!("it {runaway}"),
        Outcome::Broken(reason) => reason.clone(),
        _ => String::new(),
    };
    format!("{test}:\n{}{end}", attempt.output)
}

/// Tests have failed instrumented. If they fail as plain source too, that is what the user hears.
pub fn blame_ourselves<T>(project: &Project, cargo: &Cargo, output: &str) -> Result<T> {
    let options = project.test_options();
    let commands = Commands::new(TestTool::Cargo, &options, false, Vec::new());
    PlainCopy::new(project, cargo, options.for_test())?.check_tests(&commands)?;
    bail!(
        "the tests pass with plain `cargo test` but fail instrumented, which is mutest's fault and not theirs; \
         leave out the test with `skip-tests` in the settings, or the code with --exclude\n{output}"
    )
}
