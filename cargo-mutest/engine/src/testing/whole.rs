//! The executor that runs a whole `cargo test`, or `cargo nextest run` and the doctests, for each job.

use super::environment::{self, Environment};
use super::{Attempt, Executor, FailureKind, Job, Outcome, libtest};
use crate::cargo::Cargo;
use crate::cargo::hooks::launcher::Task;
use crate::model::verdict::TestName;
use crate::os::locks::lock;
use crate::os::platform::Subreaper;
use crate::os::process::{Finished, Limits};
use crate::project::options::{CargoOptions, TestTool};
use crate::workspace::Workspace;
use anyhow::Result;
use std::sync::Mutex;

pub struct CargoExecutor<'a> {
    pub cargo: &'a Cargo,
    pub environment: &'a Environment,
    pub workspace: &'a Mutex<Workspace>,
    pub commands: TestCommands,
}

/// The cargo commands that together run the user's tests.
#[derive(Clone)]
pub struct TestCommands {
    /// Each command's first words, and the rest.
    each: Vec<(Vec<&'static str>, Vec<String>)>,
    /// Their failures do not count. Skipping them would need `--exact`, which changes the user's own filters.
    flaky: Vec<TestName>,
}

impl TestCommands {
    pub fn new(options: &CargoOptions, has_doctests: bool, flaky: Vec<TestName>) -> TestCommands {
        let mut each = vec![(vec!["test"], options.for_test())];
        if options.tool() == TestTool::Nextest && !options.doc {
            each = vec![(
                vec!["nextest", "run", "--no-tests=pass"],
                options.for_nextest(),
            )];
            let doctests = CargoOptions {
                doc: true,
                ..options.clone()
            }
            .for_test();
            each.extend(
                (has_doctests && options.targets().is_empty()).then_some((vec!["test"], doctests)),
            );
        }
        each.iter_mut()
            .for_each(|(words, _)| words.extend((!flaky.is_empty()).then_some("--no-fail-fast")));
        TestCommands { each, flaky }
    }

    /// The build alone, which `--doc` has no flag for.
    pub fn building(arguments: &[String]) -> TestCommands {
        let arguments = arguments
            .iter()
            .map(|word| if word == "--doc" { "--lib" } else { word }.to_owned());
        TestCommands {
            each: vec![(vec!["test", "--no-run"], arguments.collect())],
            flaky: Vec::new(),
        }
    }

    /// Runs each in turn until one fails. The attempt has no events.
    pub fn attempt(
        &self,
        mut run: impl FnMut(&[&str], &[String]) -> Result<Finished>,
    ) -> Result<Attempt> {
        let mut attempt = Attempt::default();
        for (words, arguments) in &self.each {
            let finished = run(words, arguments)?;
            (attempt.outcome, attempt.cost) =
                (self.outcome(&finished), attempt.cost.and(finished.cost));
            attempt.output = finished.output;
            if attempt.outcome != Outcome::Passed {
                break;
            }
        }
        Ok(attempt)
    }

    fn outcome(&self, finished: &Finished) -> Outcome {
        // A name that several binaries share has its file after it.
        let is_flaky = |name: &str| {
            self.flaky
                .iter()
                .any(|it| **it == *name || it.starts_with(&format!("{name} (")))
        };
        let culprits = libtest::culprits(&finished.output);
        let culprit = culprits
            .iter()
            .find(|name| !is_flaky(name))
            .map(|name| TestName::from(&**name));
        match finished.runaway {
            Some(runaway) => Outcome::Runaway {
                test: libtest::running(&finished.output).map(Into::into),
                cause: runaway,
            },
            None if finished.succeeded() || (culprit.is_none() && !culprits.is_empty()) => {
                Outcome::Passed
            }
            None if finished.status.code().is_none() || libtest::was_stopped(&finished.output) => {
                Outcome::Broken(format!(
                    "`{}` was stopped from outside",
                    culprit.as_deref().unwrap_or("cargo test")
                ))
            }
            None => Outcome::Failed {
                tests: culprit.into_iter().collect(),
                kind: FailureKind::Ordinary,
            },
        }
    }
}

impl Executor for CargoExecutor<'_> {
    fn run(&self, worker: usize, job: &Job) -> Result<Attempt> {
        let (_subreaper, mut workspace) = (
            Subreaper::begin(environment::MAIN_STACK),
            lock(self.workspace),
        );
        let instructions = self.environment.instructions(worker, job)?;
        let limits = job
            .expected
            .and(self.environment.limits(job, 1, &instructions))
            .map(Limits::with_compilers);
        let attempt = self.commands.attempt(|words, arguments| {
            let mut command =
                self.cargo
                    .command(&workspace, words, Task::Run(Some(instructions.to_string())))?;
            self.environment.prepare(
                command.args(arguments),
                worker,
                std::env::var_os("RUST_MIN_STACK").as_deref(),
            )?;
            self.cargo.capture(&mut command, limits)
        })?;
        let (events, cost) = environment::read_log(&instructions, attempt.cost)?;
        Ok(Attempt {
            events,
            cost,
            is_disturbed: workspace.undo_changes()?,
            ..attempt
        })
    }
}
