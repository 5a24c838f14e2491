//! Traces the tests, and chooses the executor with which they pass.

use super::Context;
use super::events::Events;
use super::give_up::Failure;
use anyhow::{Result, bail};
use mutest_engine::model::cost::Cost;
use mutest_engine::model::event::Event;
use mutest_engine::model::exit::Stop;
use mutest_engine::project::options::TestTool;
use mutest_engine::testing::direct::DirectExecutor;
use mutest_engine::testing::environment::Environment;
use mutest_engine::testing::suite::{Kind, Suite};
use mutest_engine::testing::whole::{CargoExecutor, TestCommands};
use mutest_engine::testing::{Executor, Isolation, Job, Outcome};
use mutest_engine::verdict::schedule::Pool;
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::trace::{Trace, TraceOutcome};
use mutest_engine::workspace::Workspace;
use mutest_protocol::instructions::Mode;
use std::sync::Mutex;
use std::time::Duration;

/// The suites of one build, and what they do with no mutant on.
#[derive(Default)]
pub struct Baseline {
    pub suites: Vec<Suite>,
    pub test_set: TestSet,
    pub trace: Trace,
    /// Where each job runs all the tests: the commands for that, and what they cost.
    pub whole: Option<(TestCommands, Cost)>,
}

/// What an executor works with.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub context: Context<'a>,
    pub environment: &'a Environment,
    pub workspace: &'a Mutex<Workspace>,
}

impl<'a> Place<'a> {
    pub fn executor(
        self,
        suites: &'a [Suite],
        whole: Option<&TestCommands>,
    ) -> Box<dyn Executor + 'a> {
        let Place {
            context: Context { cargo, .. },
            environment,
            workspace,
        } = self;
        match whole.cloned() {
            Some(commands) => Box::new(CargoExecutor {
                cargo,
                environment,
                workspace,
                commands,
            }),
            None => Box::new(DirectExecutor::new(cargo, environment, workspace, suites)),
        }
    }
}

impl Baseline {
    /// Traces more suites. It stops once one has computed for longer than `optimise_after`.
    pub fn extend(
        &mut self,
        place: Place<'_>,
        more: Vec<Suite>,
        optimise_after: Option<Duration>,
    ) -> Result<TraceOutcome> {
        let added = self.suites.len()..self.suites.len() + more.len();
        self.test_set.extend(&more);
        self.suites.extend(more);
        let executor = place.executor(&self.suites, None);
        self.trace.extend(
            Pool {
                executor: &*executor,
                jobs: place.context.project.jobs(),
            },
            &mut self.test_set,
            added,
            optimise_after,
        )
    }

    /// Decides whether mutants must meet all the tests at once. Returns a suite that fails even so.
    pub fn settle(&mut self, place: Place<'_>, events: &mut Events<'_>) -> Result<Option<Failure>> {
        let (
            Baseline {
                suites,
                test_set,
                trace,
                whole,
            },
            options,
        ) = (self, place.context.project.test_options());
        let failing: Vec<usize> = trace.failures.iter().map(|failure| failure.test).collect();
        let failures = trace.failures.drain(..).map(|failure| Failure {
            suite: test_set.tests[failure.test].name.to_string(),
            attempt: failure.attempt,
        });
        let failure = failures
            .min_by_key(|failure| !matches!(failure.attempt.outcome, Outcome::Runaway { .. }));
        if let Some(failure @ Failure { attempt, .. }) = &failure
            && matches!(attempt.outcome, Outcome::Runaway { .. })
        {
            bail!(Stop::Baseline(format!(
                "the tests do not end within --timeout with no mutant on\n{}",
                failure.describe()
            )));
        }
        if options.tool() == TestTool::Direct && failure.is_none() {
            return Ok(None);
        }
        let has_doctests = suites
            .iter()
            .any(|suite| matches!(suite.kind, Kind::Doctest { .. } | Kind::MergedDoctests));
        let commands = TestCommands::new(&options, has_doctests, test_set.flaky_names());
        let job = Job {
            mode: Mode::Trace,
            isolation: Isolation::Alone,
            ..Job::default()
        };
        let attempt = place.executor(suites, Some(&commands)).run(0, &job)?;
        if attempt.outcome != Outcome::Passed {
            return Ok(Some(failure.unwrap_or(Failure {
                suite: "all the tests".to_owned(),
                attempt,
            })));
        }
        failing
            .iter()
            .for_each(|&test| trace.record(test_set, test, &attempt));
        *whole = Some((commands, attempt.cost));
        if options.tool() == TestTool::Direct {
            let note = "one test binary passes only after another, so each mutant met a whole `cargo test`";
            events.emit(Event::Note(note.to_owned()));
        }
        Ok(None)
    }
}
