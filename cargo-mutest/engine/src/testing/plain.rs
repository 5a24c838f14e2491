//! Builds and tests a copy of the project that has neither the macro nor the switch.
//!
//! Making an edit in such a copy and running `cargo test` is what every verdict must agree with.

use super::setup::{Purpose, TestSetup};
use super::whole::TestCommands;
use super::{Attempt, Outcome, as_user, cargo_output, confinement};
use crate::cargo::hooks::launcher::Task;
use crate::cargo::{Cargo, Messages, Safeguards};
use crate::model::confinement::Confinement;
use crate::model::cost::Cost;
use crate::model::exit::Stop;
use crate::os::files;
use crate::os::platform::Subreaper;
use crate::os::process::{Finished, Limits};
use crate::progress;
use crate::project::Project;
use crate::source::strings::sqlx;
use crate::workspace::Workspace;
use anyhow::{Result, bail};
use std::process::Command;
use std::time::Duration;

/// The user's timeout is for one test process. A whole `cargo test` has many of those, and the
/// builds of the doctests too, so it gets this many seconds more.
const EXTRA_TEST_SECONDS: f64 = 60.0;
/// The build of an edit gets this many times the processor time that a test of its cost would get.
const BUILD_TIME_FACTOR: u32 = 2;

/// A built copy of the project, in which edits can be tried one after another.
pub struct PlainCopy<'a> {
    cargo: &'a Cargo,
    project: &'a Project,
    pub workspace: Workspace,
    /// The arguments that follow `cargo test`.
    arguments: Vec<String>,
    /// What the unedited copy cost to build.
    build_cost: Cost,
    /// What the unedited copy cost to test, once [`PlainCopy::check_tests`] has run.
    test_cost: Cost,
}

impl<'a> PlainCopy<'a> {
    /// Copies the project as it is now. The earlier copy is removed, so that the first build is a
    /// whole one and shows how long the build of an edit may take.
    pub fn snapshot(project: &Project) -> Result<Workspace> {
        files::remove(&project.home.join("plain/target"))?;
        Workspace::new(project, "plain", [])
    }

    /// Copies the project as it is now, and builds it.
    pub fn new(
        project: &'a Project,
        cargo: &'a Cargo,
        arguments: Vec<String>,
    ) -> Result<PlainCopy<'a>> {
        let workspace = PlainCopy::snapshot(project)?;
        PlainCopy::from_snapshot(workspace, project, cargo, arguments)
    }

    /// Builds a copy that was made earlier, or stops the run with the compiler's errors.
    pub fn from_snapshot(
        workspace: Workspace,
        project: &'a Project,
        cargo: &'a Cargo,
        arguments: Vec<String>,
    ) -> Result<PlainCopy<'a>> {
        progress::step("Building", "a plain copy of the project");
        cargo.equip(&workspace, None)?;
        let mut plain = PlainCopy {
            cargo,
            project,
            workspace,
            arguments,
            build_cost: Cost::default(),
            test_cost: Cost::default(),
        };
        let built = plain.build(None)?;
        if !built.succeeded() {
            let messages = Messages::parse(&built.output);
            let output = plain.workspace.unmask(&messages.text);
            plain.confirm_failure(&TestCommands::building(&plain.arguments), &output)?;
            let text = format!("the project does not build\n{output}");
            bail!(Stop::DoesNotBuild(text, messages.errors));
        }
        plain.build_cost = built.cost;
        plain.workspace.keep_build_outputs()?;
        Ok(plain)
    }

    /// Runs the unedited tests, and stops the run with their output unless they pass.
    pub fn check_tests(&mut self, commands: &TestCommands) -> Result<()> {
        let timeout = self.project.settings.timeout;
        let limits = Limits::asked_for(timeout.map(|seconds| seconds + EXTRA_TEST_SECONDS));
        let mut attempt = self.test(commands, limits, Confinement::Observed)?;
        if matches!(attempt.outcome, Outcome::Failed { .. })
            && self.cargo.may_hinder_tests()
            && let Some(passed) = self.pass_with_fewer_safeguards(commands, limits)?
        {
            attempt = passed;
        }
        self.test_cost = attempt.cost;
        if attempt.outcome == Outcome::Passed {
            return Ok(());
        }
        let last_output = cargo_output::last_binary(&attempt.output);
        let mut output = self.workspace.unmask(last_output);
        if let Outcome::Runaway { cause, .. } = attempt.outcome {
            output += &format!("\nthe last test {cause}");
        } else {
            self.confirm_failure(commands, &output)?;
            as_user::rule_out_protection(self.project, self.cargo, &attempt, &output)?;
        }
        let text = format!("the tests fail with no mutant on; mend them first\n{output}");
        bail!(Stop::Baseline(text))
    }

    /// If the unedited tests pass with no safeguards, keeps as many as they pass with, and returns
    /// the attempt that passed. A denial need not show in a test's output, so only trying can tell.
    fn pass_with_fewer_safeguards(
        &mut self,
        commands: &TestCommands,
        limits: Option<Limits<'_>>,
    ) -> Result<Option<Attempt>> {
        let cargo = self.cargo;
        let mut pass_with = |safeguards| -> Result<Option<Attempt>> {
            cargo.set_safeguards(safeguards);
            let attempt = self.test(commands, limits, Confinement::Observed)?;
            Ok((attempt.outcome == Outcome::Passed).then_some(attempt))
        };
        let before = cargo.safeguards();
        let Some(unguarded) = pass_with(Safeguards::None)? else {
            cargo.set_safeguards(before);
            return Ok(None);
        };
        // The first failure may have been chance.
        if let Some(attempt) = pass_with(before)? {
            return Ok(Some(attempt));
        }
        if let Some(attempt) = pass_with(Safeguards::OnlyObservation)? {
            progress::warn(
                "tests fail under the protection that keeps them from writing to the project, so \
                 they run without it",
            );
            return Ok(Some(attempt));
        }
        cargo.set_safeguards(Safeguards::None);
        progress::warn(
            "tests fail under the safeguards that keep them from writing to the project and \
             beyond it, so they run without those",
        );
        Ok(Some(unguarded))
    }

    /// Gives a file of the copy this text, with the data that sqlx needs to compile it offline.
    pub fn put_edit(&mut self, path: &str, text: &str) -> Result<()> {
        for (entry, content) in sqlx::entries_for_edit(self.project, path, text) {
            self.workspace.put(&entry, content)?;
        }
        // Cargo is not told of the file that `sqlx::query_file_scalar!` reads.
        if !path.ends_with(".rs") {
            self.workspace.touch_rust_files_with("query_file")?;
        }
        self.workspace.put(path, text.to_owned())
    }

    /// Gives a file of the copy this text, and builds the tests.
    pub fn build_edit(&mut self, path: &str, text: &str) -> Result<Finished> {
        self.put_edit(path, text)?;
        // A build needs limits because, with lints capped, rustc evaluates an endless constant for
        // ever. Waiting has no limit, since another build may hold cargo's lock.
        let mut limits = Limits::around(self.build_cost, None, None).with_compilers();
        limits.cpu *= BUILD_TIME_FACTOR;
        limits.blocked = Duration::MAX;
        self.build(Some(limits))
    }

    /// Runs the tests of an edited copy, within limits that follow from the unedited run.
    pub fn test_edit(&mut self, commands: &TestCommands) -> Result<Attempt> {
        let settings = &self.project.settings;
        let limits = Limits::around(self.test_cost, settings.timeout, settings.memory);
        let confinement = Confinement::of_mutant(self.workspace.access);
        self.test(commands, Some(limits.with_compilers()), confinement)
    }

    /// The `cargo test` command with which the user watches the tests of this copy.
    pub fn interactive_command(&self) -> Result<Command> {
        let setup = TestSetup::without_switches(self.cargo, Purpose::Interactive);
        let mut command = setup.cargo_command(&self.workspace, &["test"])?;
        command.args(&self.arguments);
        Ok(command)
    }

    /// Builds the tests, and then the binaries that they may start. The result has the output of
    /// the last build, and the cost of the first.
    pub fn build(&self, limits: Option<Limits<'_>>) -> Result<Finished> {
        // Cargo refuses `--no-run` beside `--doc`. The launcher keeps the tests from running
        // instead, by only recording them.
        let list = self.cargo.scratch().join("plain-launches");
        files::empty(&list)?;
        let run_cargo = |verb: &str, arguments: &[String]| {
            let subcommand = [verb, "--message-format=json"];
            let task = Task::Record(list.clone());
            let mut command = self.cargo.command(&self.workspace, &subcommand, task)?;
            command.args(arguments);
            self.cargo.capture(&mut command, limits)
        };
        let mut built = run_cargo("test", &self.arguments)?;
        let cost = built.cost;
        for arguments in &self.cargo.sibling_builds {
            if !built.succeeded() {
                break;
            }
            built = run_cargo("build", arguments)?;
        }
        Ok(Finished { cost, ..built })
    }

    /// Runs the tests, and undoes whatever they have done to the copy.
    fn test(
        &mut self,
        commands: &TestCommands,
        limits: Option<Limits<'_>>,
        confinement: Confinement,
    ) -> Result<Attempt> {
        let _subreaper = Subreaper::begin(0);
        let temporary = &self.cargo.scratch().join("plain");
        files::clear_dir(temporary)?;
        let setup = TestSetup::without_switches(self.cargo, Purpose::PlainEdit { temporary });
        let attempt = commands.run(&setup, &self.workspace, confinement, limits)?;
        confinement::learn(&mut self.workspace.access, &attempt);
        self.workspace.undo_changes()?;
        Ok(attempt)
    }

    fn confirm_failure(&mut self, commands: &TestCommands, output: &str) -> Result<()> {
        let copy = &mut self.workspace;
        as_user::confirm_failure(self.project, self.cargo, copy, commands, output)
    }
}
