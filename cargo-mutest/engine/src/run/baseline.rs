//! Runs the tests with no mutant on, and chooses the runner with which they pass.

use super::listener::Events;
use super::passes::Pass;
use super::simple::CargoTest;
use crate::model::cost::{Allowance, Cost};
use crate::model::exit::Stop;
use crate::model::verdict::TestName;
use crate::project::options::TestTool;
use crate::testing::direct::DirectExecutor;
use crate::testing::suite::{Kind, Suite};
use crate::testing::{Attempt, Outcome};
use crate::verdict::schedule::Pool;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::trace::{Trace, TraceOutcome};
use crate::verdict::trial::EarlierTrials;
use anyhow::{Result, bail};

/// The suites of one build, and what they do with no mutant on.
#[derive(Default)]
pub struct Baseline {
    pub suites: Vec<Suite>,
    pub test_set: TestSet,
    pub trace: Trace,
    pub runner: Runner,
    /// What came of the trials while the doctests were postponed.
    pub before_doctests: EarlierTrials,
    /// Whether the user has been told that tests reach a server.
    pub has_warned_of_server: bool,
}

/// The way in which the tests run against each mutant.
#[derive(Clone, Copy, Default)]
pub enum Runner {
    /// The test binaries are started directly, with only the tests that reach the mutant.
    #[default]
    Fast,
    /// Each mutant meets a whole `cargo test`.
    Simple { unmutated_cost: Cost },
}

/// A suite that fails with no mutant on.
pub struct BaselineFailure {
    /// The suite's name.
    pub suite: String,
    pub attempt: Attempt,
}

impl Baseline {
    /// Adds suites, whose tests are yet to be traced.
    pub fn add_suites(&mut self, suites: Vec<Suite>) {
        let added = self.suites.len()..self.suites.len() + suites.len();
        self.test_set.extend(&suites);
        self.suites.extend(suites);
        self.trace.add(&self.test_set, added);
    }

    /// Runs tests to learn what each one reaches, as far as the allowance goes.
    pub fn advance_trace(&mut self, pass: Pass<'_>, allowance: Allowance) -> Result<TraceOutcome> {
        let executor = direct_executor(pass, &self.suites);
        let pool = Pool {
            executor: &executor,
            jobs: pass.context.project.jobs(),
        };
        self.trace.advance(pool, &mut self.test_set, allowance)
    }

    /// Goes on with the suites of another build. Returns whether the trace so far holds for them,
    /// which it does if they have the same tests, and those pass.
    pub fn move_to(&mut self, pass: Pass<'_>, suites: Vec<Suite>) -> Result<bool> {
        let is_same = |(old, new): (&Suite, &Suite)| old.name == new.name && old.tests == new.tests;
        if suites.len() != self.suites.len() || !self.suites.iter().zip(&suites).all(is_same) {
            return Ok(false);
        }
        self.suites = suites;
        let executor = direct_executor(pass, &self.suites);
        let pool = Pool {
            executor: &executor,
            jobs: pass.context.project.jobs(),
        };
        self.trace.holds_in(pool, &mut self.test_set)
    }

    /// Chooses the small runner if the user asked for it, or if a suite fails by itself and passes
    /// under cargo. Returns the failure if the tests do not pass under cargo either.
    pub fn choose_runner(
        &mut self,
        pass: Pass<'_>,
        events: &mut Events<'_>,
    ) -> Result<Option<BaselineFailure>> {
        let failed_suites: Vec<usize> = self
            .trace
            .failures
            .iter()
            .map(|failure| failure.test)
            .collect();
        let failure = self.take_first_failure()?;
        let wants_fast_runner = pass.context.project.test_options().tool() == TestTool::Direct;
        if wants_fast_runner && failure.is_none() {
            return Ok(None);
        }

        let attempt = cargo_test(pass, &self.suites).run_unmutated(&self.test_set.flaky_names())?;
        if attempt.outcome != Outcome::Passed {
            let of_cargo = BaselineFailure {
                suite: "all the tests".to_owned(),
                attempt,
            };
            return Ok(Some(failure.unwrap_or(of_cargo)));
        }
        // These suites have no trace of their own, so all that cargo's run reached counts as theirs.
        for suite_test in failed_suites {
            self.trace.record(&mut self.test_set, suite_test, &attempt);
        }
        self.runner = Runner::Simple {
            unmutated_cost: attempt.cost,
        };
        if wants_fast_runner {
            events.note("one test binary passes only after another, so each mutant met a whole `cargo test`");
        }
        Ok(None)
    }

    /// Empties the trace's failures, and returns the first. A suite that never ends is an error,
    /// since no other runner would make it end.
    fn take_first_failure(&mut self) -> Result<Option<BaselineFailure>> {
        let mut first = None;
        for traced in self.trace.failures.drain(..) {
            let failure = BaselineFailure {
                suite: self.test_set.tests[traced.test].name.to_string(),
                attempt: traced.attempt,
            };
            if matches!(failure.attempt.outcome, Outcome::Runaway { .. }) {
                bail!(Stop::Baseline(format!(
                    "the tests do not end within --timeout with no mutant on\n{}",
                    failure.describe()
                )));
            }
            first.get_or_insert(failure);
        }
        Ok(first)
    }
}

/// The executor that starts the binaries of these suites without cargo.
pub fn direct_executor<'a>(pass: Pass<'a>, suites: &'a [Suite]) -> DirectExecutor<'a> {
    DirectExecutor::new(
        pass.context.cargo,
        pass.environment,
        &pass.builder.workspace,
        suites,
    )
}

/// The small runner's way to run these suites.
pub fn cargo_test<'a>(pass: Pass<'a>, suites: &[Suite]) -> CargoTest<'a> {
    let is_doctest =
        |suite: &Suite| matches!(suite.kind, Kind::Doctest { .. } | Kind::MergedDoctests);
    CargoTest {
        context: pass.context,
        environment: pass.environment,
        workspace: &pass.builder.workspace,
        has_doctests: suites.iter().any(is_doctest),
    }
}

impl BaselineFailure {
    /// The suite's name and output, for an error message.
    pub fn describe(&self) -> String {
        let ending = match &self.attempt.outcome {
            Outcome::Runaway { cause, .. } => format!("it {cause}"),
            Outcome::Broken(reason) => reason.clone(),
            _ => String::new(),
        };
        format!("{}:\n{}{ending}", self.suite, self.attempt.output)
    }

    /// The first test that failed, or the suite if its output names none.
    pub fn test(&self) -> TestName {
        if let Outcome::Failed { tests, .. } = &self.attempt.outcome
            && let Some(first) = tests.first()
        {
            return first.clone();
        }
        TestName::from(self.suite.as_str())
    }
}
