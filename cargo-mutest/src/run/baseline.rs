//! Traces the tests, and chooses the executor with which they pass.

use super::Context;
use super::events::Events;
use super::give_up::Failure;
use crate::build::Builder;
use crate::console;
use crate::exec::direct::Direct;
use crate::exec::environment::Environment;
use crate::exec::suite::{Kind, Suite};
use crate::exec::whole::{Commands, Whole};
use crate::exec::{Executor, Isolation, Job, Outcome};
use crate::model::cost::Cost;
use crate::model::event::Event;
use crate::model::exit::Stop;
use crate::project::options::TestTool;
use crate::schedule::roster::Roster;
use crate::trace::Trace;
use anyhow::{Result, bail};
use mutest_protocol::orders::{Address, Mode};
use std::collections::BTreeSet;
use std::time::Duration;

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
    (suites, optimise_after): (&'a [Suite], Option<Duration>),
    events: &mut Events<'_>,
) -> Result<Result<Baseline<'a>, Failure>> {
    console::step("Running", "the tests with no mutant on");
    let (workspace, options) = (&builder.workspace, project.test_options());
    let mut executor: Box<dyn Executor> = Box::new(Direct::new(cargo, environment, workspace, suites));
    let (mut roster, mut trace, mut whole) = (Roster::default(), Trace::default(), None);
    roster.extend(suites);
    trace.extend((&*executor, project.jobs()), &mut roster, 0..suites.len(), optimise_after)?;
    let failing: Vec<usize> = trace.failures.iter().map(|&(test, _)| test).collect();
    let failures =
        trace.failures.drain(..).map(|(test, attempt)| Failure { suite: roster.tests[test].name.to_string(), attempt });
    let failure = failures.min_by_key(|failure| !matches!(failure.attempt.outcome, Outcome::Runaway(..)));
    if let Some(failure @ Failure { attempt, .. }) = &failure
        && matches!(attempt.outcome, Outcome::Runaway(..))
    {
        bail!(Stop::Baseline(format!(
            "the tests do not end within --timeout with no mutant on\n{}",
            failure.describe()
        )));
    }
    if options.tool() != TestTool::Direct || failure.is_some() {
        let has_doctests = suites.iter().any(|suite| matches!(suite.kind, Kind::Doctest { .. } | Kind::MergedDoctests));
        let commands = Commands::new(&options, has_doctests, roster.flaky_names());
        drop(executor);
        executor = Box::new(Whole { cargo, environment, workspace, commands });
        let attempt = executor.run(0, &Job { mode: Mode::Trace, isolation: Isolation::Alone, ..Job::default() })?;
        if attempt.outcome != Outcome::Passed {
            return Ok(Err(failure.unwrap_or(Failure { suite: "all the tests".to_owned(), attempt })));
        }
        failing.iter().for_each(|&test| trace.record(&mut roster, test, &attempt));
        whole = Some(attempt.cost);
        if options.tool() == TestTool::Direct {
            let note = "one test binary passes only after another, so each mutant met a whole `cargo test`";
            events.tell(Event::Note(note.to_owned()));
        }
    }
    let (registry, unreachable) = (environment.registered()?, builder.unreachable()?);
    Ok(Ok(Baseline { suites, roster, trace, registry, unreachable, executor, whole }))
}
