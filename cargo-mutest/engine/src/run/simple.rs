//! The small runner, which `--test-tool cargo` and `--test-tool nextest` choose. Its steps are the
//! functions of this file, in order:
//!
//! 1. [`build`] the tests once, with every mutant behind a switch.
//! 2. Run `cargo test` with no mutant on ([`CargoTest::run_unmutated`]).
//! 3. Read which mutants the test binaries have [`registered`].
//! 4. Run `cargo test` for each of those, and emit its verdict ([`CargoTest::test_each`]).
//!
//! No verdict here depends on knowing what each test reaches. The caller does trace the tests
//! after the first step, so that a report can say which tests cover a mutant, and why it survived.
//! The default runner shares the first and the third step, and gets the same verdicts sooner.

use super::Context;
use crate::build::catalog::{self, Catalog};
use crate::build::{Build, Builder};
use crate::model::cost::Cost;
use crate::model::mutant::Mutant;
use crate::model::verdict::{TestName, Verdict};
use crate::source;
use crate::testing::environment::Environment;
use crate::testing::whole::{CargoExecutor, TestCommands};
use crate::testing::{Attempt, Executor, Isolation, Job};
use crate::verdict::kill::History;
use crate::verdict::whole_suite::{Code, Judge, WholeSuite, Worklist};
use crate::workspace::Workspace;
use anyhow::Result;
use mutest_protocol::instructions::{Address, Mode};
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Mutex;

/// The test binaries, and the mutants that were compiled into them.
pub struct Built {
    pub build: Build,
    pub catalog: Catalog,
}

/// Step 1: builds the tests in a copy of the workspace, with every mutant behind a switch.
pub fn build(context: Context<'_>, builder: &mut Builder<'_>) -> Result<Built> {
    let build = builder.build()?;
    let function_names = source::function_names(context.project)?;
    let catalog = catalog::catalog(context.sources, &build, &function_names);
    Ok(Built { build, catalog })
}

/// Runs all the tests of the build through cargo.
#[derive(Clone, Copy)]
pub struct CargoTest<'a> {
    pub context: Context<'a>,
    pub environment: &'a Environment,
    pub workspace: &'a Mutex<Workspace>,
    /// Nextest runs no doctests, so they then take a second command.
    pub has_doctests: bool,
}

impl CargoTest<'_> {
    /// Step 2: runs the tests with no mutant on, which they must pass. Each test binary writes
    /// its registry of mutants as it starts.
    pub fn run_unmutated(self, flaky: &[TestName]) -> Result<Attempt> {
        self.run(Mode::Trace, None, flaky)
    }

    /// Runs `cargo test` once. The `mode` reaches the switch in each test process through a
    /// variable, and the run's limits follow from the `expected` cost.
    fn run(self, mode: Mode, expected: Option<Cost>, flaky: &[TestName]) -> Result<Attempt> {
        let options = self.context.project.test_options();
        let executor = CargoExecutor {
            cargo: self.context.cargo,
            environment: self.environment,
            workspace: self.workspace,
            commands: TestCommands::new(&options, self.has_doctests, flaky.to_vec()),
        };
        let job = Job {
            mode,
            expected,
            isolation: Isolation::Alone,
            ..Job::default()
        };
        let only_worker = 0;
        executor.run(only_worker, &job)
    }
}

/// Step 3: picks the `chosen` mutants that a test binary has registered, and keeps their order.
/// No test binary links the others, so no test can reach them.
pub fn registered<'a>(registry: &BTreeSet<Address>, chosen: &[&'a Mutant]) -> Vec<&'a Mutant> {
    let is_registered = |mutant: &&Mutant| {
        let mut instances = mutant.instances.iter();
        instances.any(|instance| registry.contains(&instance.address()))
    };
    chosen.iter().copied().filter(is_registered).collect()
}

impl CargoTest<'_> {
    /// Step 4: runs the tests against each mutant and emits its verdict, until `emit` answers
    /// `Break`. The judge repeats a failing run as the rule in `verdict::kill` asks.
    pub fn test_each(
        self,
        mut worklist: Worklist<'_>,
        unmutated_cost: Cost,
        judge: &mut Judge,
        mut emit: impl FnMut(&Mutant, Verdict) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        while let Some(mutant) = worklist.take_next() {
            let mut suite = SwitchedSuite {
                cargo_test: self,
                mutant,
                unmutated_cost,
            };
            let verdict = judge.judge(&mut suite, History::Unknown)?;
            worklist.record(mutant, &verdict);
            let mut should_stop = emit(mutant, verdict)?.is_break();
            if !should_stop && !worklist.take_unaudited().is_empty() {
                // Each kill had a control that passed, so it stands even if these all fail.
                judge.audit(&mut suite)?;
            }

            // A test may just have proved flaky. The mutants that it killed are tried again.
            for doubtful in worklist.withdraw_kills(judge.flaky_tests()) {
                should_stop |= emit(doubtful, Verdict::pending())?.is_break();
            }
            if should_stop {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// `cargo test`, with the switch of one mutant either on or off.
struct SwitchedSuite<'a> {
    cargo_test: CargoTest<'a>,
    mutant: &'a Mutant,
    unmutated_cost: Cost,
}

impl WholeSuite for SwitchedSuite<'_> {
    fn run(&mut self, code: Code, flaky: &[TestName]) -> Result<Attempt> {
        let mode = match code {
            Code::Original => Mode::Unmutated,
            Code::Mutated => self.mutant.mode(),
        };
        self.cargo_test.run(mode, Some(self.unmutated_cost), flaky)
    }

    fn has_reached(&self, attempt: &Attempt) -> bool {
        attempt.has_reached()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::mutant::Instance;
    use mutest_protocol::listing::Switch;

    fn mutant(variant: u32) -> Mutant {
        let switch = Switch {
            variant,
            ..Switch::default()
        };
        Mutant {
            id: variant.to_string(),
            instances: vec![Instance {
                function: 0,
                switch,
            }],
            ..Mutant::default()
        }
    }

    #[test]
    fn only_registered_mutants_are_tried() {
        let chosen = [1, 2, 3].map(mutant);
        let addresses = [3, 1, 9].map(|variant| mutant(variant).instances[0].address());
        let tried = registered(&BTreeSet::from(addresses), &chosen.each_ref());
        let ids: Vec<&String> = tried.iter().map(|mutant| &mutant.id).collect();
        assert_eq!(ids, ["1", "3"]);
    }
}
