//! The definition of a verdict: make the edit in a copy, and run `cargo test`. It uses neither the
//! macro nor the switch.

use super::whole::TestCommands;
use super::{Attempt, Outcome, as_user, environment, libtest};
use crate::cargo::hooks::launcher::Task;
use crate::cargo::{Cargo, Messages};
use crate::model::cost::Cost;
use crate::model::exit::Stop;
use crate::os::files;
use crate::os::platform::Subreaper;
use crate::os::process::{Finished, Limits};
use crate::progress;
use crate::project::Project;
use crate::workspace::Workspace;
use anyhow::Result;
use std::process::Command;
use std::time::Duration;

pub struct PlainCopy<'a> {
    cargo: &'a Cargo,
    project: &'a Project,
    pub workspace: Workspace,
    /// What follows `cargo test`.
    arguments: Vec<String>,
    build_cost: Cost,
    test_cost: Cost,
}

impl<'a> PlainCopy<'a> {
    /// A copy of the project as it is now. A build from scratch will show how long the build of an edit may take.
    pub fn snapshot(project: &Project) -> Result<Workspace> {
        files::remove(&project.home.join("plain/target"))?;
        Workspace::new(project, "plain", [])
    }

    pub fn new(
        project: &'a Project,
        cargo: &'a Cargo,
        arguments: Vec<String>,
    ) -> Result<PlainCopy<'a>> {
        PlainCopy::from_snapshot(PlainCopy::snapshot(project)?, project, cargo, arguments)
    }

    /// Builds the unedited copy, or stops with the compiler's errors.
    pub fn from_snapshot(
        workspace: Workspace,
        project: &'a Project,
        cargo: &'a Cargo,
        arguments: Vec<String>,
    ) -> Result<PlainCopy<'a>> {
        progress::step("Building", "a plain copy of the project");
        cargo.equip(&workspace, None)?;
        let (build_cost, test_cost) = Default::default();
        let mut plain = PlainCopy {
            cargo,
            project,
            workspace,
            arguments,
            build_cost,
            test_cost,
        };
        let built = plain.build(None)?;
        if !built.succeeded() {
            let Messages { text, errors, .. } = Messages::parse(&built.output);
            let (text, building) = (
                plain.workspace.unmask(&text),
                TestCommands::building(&plain.arguments),
            );
            as_user::confirm_failure(project, cargo, &mut plain.workspace, &building, &text)?;
            let text = format!("the project does not build\n{text}");
            return Err(Stop::DoesNotBuild(text, errors).into());
        }
        plain.build_cost = built.cost;
        plain.workspace.adopt()?;
        Ok(plain)
    }

    /// Runs the unedited tests, or stops with their output.
    pub fn check_tests(&mut self, commands: &TestCommands) -> Result<()> {
        // The limit is for one test process, and here there are many, with rustdoc's builds among them.
        let tested = self.test(
            commands,
            Limits::asked_for(self.project.settings.timeout.map(|seconds| seconds + 60.0)),
        )?;
        self.test_cost = tested.cost;
        let end = match tested.outcome {
            Outcome::Passed => return Ok(()),
            Outcome::Runaway { cause: runaway, .. } => format!("\nthe last test {runaway}"),
            _ => String::new(),
        };
        let output = self.workspace.unmask(libtest::last_binary(&tested.output));
        if end.is_empty() {
            as_user::confirm_failure(
                self.project,
                self.cargo,
                &mut self.workspace,
                commands,
                &output,
            )?;
        }
        Err(Stop::Baseline(format!(
            "the tests fail with no mutant on; mend them first\n{output}{end}"
        ))
        .into())
    }

    /// Gives a file of the copy this text, and builds the tests.
    pub fn build_edit(&mut self, path: &str, text: &str) -> Result<Finished> {
        self.workspace.put(path, text.to_owned())?;
        // With lints capped, rustc evaluates an endless constant for ever. Another build may hold
        // cargo's lock, so waiting has no limit.
        let limits = Limits::around(self.build_cost, None, None).with_compilers();
        self.build(Some(Limits {
            cpu: 2 * limits.cpu,
            blocked: Duration::MAX,
            ..limits
        }))
    }

    /// Runs the tests of an edited copy, within limits that follow from the unedited run.
    pub fn test_edit(&mut self, commands: &TestCommands) -> Result<Attempt> {
        let settings = &self.project.settings;
        let limits = Limits::around(self.test_cost, settings.timeout, settings.memory);
        self.test(commands, Some(limits.with_compilers()))
    }

    pub fn command(&self) -> Result<Command> {
        let mut command = self
            .cargo
            .command(&self.workspace, &["test"], Task::Run(None))?;
        command.args(&self.arguments);
        Ok(command)
    }

    /// `--no-run` would not do, since cargo refuses it beside `--doc`.
    pub fn build(&self, limits: Option<Limits<'_>>) -> Result<Finished> {
        let list = self.cargo.scratch().join("plain-launches");
        files::empty(&list)?;
        let run = |verb: &str, arguments: &[String]| {
            let mut command = self.cargo.command(
                &self.workspace,
                &[verb, "--message-format=json"],
                Task::Record(list.clone()),
            )?;
            self.cargo.capture(command.args(arguments), limits)
        };
        let mut built = run("test", &self.arguments)?;
        for arguments in &self.cargo.sibling_builds {
            built = if built.succeeded() {
                Finished {
                    cost: built.cost,
                    ..run("build", arguments)?
                }
            } else {
                built
            };
        }
        Ok(built)
    }

    pub fn test(&mut self, commands: &TestCommands, limits: Option<Limits<'_>>) -> Result<Attempt> {
        let (_subreaper, temporary) = (Subreaper::begin(0), self.cargo.scratch().join("plain"));
        files::clear_dir(&temporary)?;
        let tested = commands.attempt(|words, arguments| {
            let mut command = self
                .cargo
                .command(&self.workspace, words, Task::Run(None))?;
            environment::forbid_blessing(command.args(arguments).env("TMPDIR", &temporary));
            self.cargo.capture(&mut command, limits)
        })?;
        self.workspace.undo_changes().map(|_| tested)
    }
}
