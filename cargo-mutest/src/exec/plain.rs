//! The definition of a verdict: make the edit in a copy, and run `cargo test`. It uses neither the
//! macro nor the switch.

use crate::build::suites::libtest;
use crate::cargo::{self, Cargo, Messages};
use crate::console;
use crate::hooks::shim::Task;
use crate::model::exit::Stop;
use crate::model::text::Lines;
use crate::model::verdict::Verdict;
use crate::os::process::{Cost, Finished, Limits};
use crate::os::{files, platform};
use crate::report::{Mutant, Status};
use crate::workspace::Stage;
use anyhow::Result;
use std::process::Command;
use std::time::Duration;

pub struct Plain<'a> {
    cargo: &'a Cargo<'a>,
    stage: Stage,
    /// What follows `cargo test`.
    arguments: Vec<String>,
    build_cost: Cost,
    test_cost: Cost,
}

impl<'a> Plain<'a> {
    /// Builds the unedited copy, or stops with the compiler's errors.
    pub fn new(cargo: &'a Cargo<'a>, arguments: Vec<String>) -> Result<Plain<'a>> {
        console::step("Building", "a plain copy of the project");
        // A build from scratch shows how long the build of an edit may take.
        files::remove(&cargo.project.home.join("plain/target"))?;
        let stage = Stage::new(cargo.project, "plain", [])?;
        cargo.equip(&stage, None)?;
        let mut plain = Plain { cargo, stage, arguments, build_cost: Cost::default(), test_cost: Cost::default() };
        let built = plain.build(None)?;
        if !built.succeeded() {
            let errors = Messages::parse(&built.output).text;
            return Err(Stop::Baseline(format!("the project does not build\n{}", plain.stage.unmask(&errors))).into());
        }
        plain.build_cost = built.cost;
        plain.stage.adopt()?;
        Ok(plain)
    }

    /// Runs the unedited tests, or stops with their output.
    pub fn check_tests(&mut self) -> Result<()> {
        platform::prepare_for_tests(0);
        // The limit is for one test process, and here there are many, with rustdoc's builds among them.
        let timeout = self.cargo.project.settings.timeout.map(|seconds| seconds + 60.0);
        let tested = self.test(Limits::asked_for(timeout))?;
        self.test_cost = tested.cost;
        if tested.succeeded() {
            return Ok(());
        }
        let end = tested.runaway.map(|runaway| format!("\nthe last test {runaway}")).unwrap_or_default();
        let output = self.stage.unmask(&libtest::last_binary(&tested.output));
        Err(Stop::Baseline(format!("the tests fail with no mutant on; mend them first\n{output}{end}")).into())
    }

    /// With `confirms`, a failure counts only if it happens again.
    pub fn judge(&mut self, path: &str, source: &str, mutant: &Mutant, confirms: bool) -> Result<Verdict> {
        let settings = &self.cargo.project.settings;
        self.edit(path, source, mutant)?;
        // With lints capped, rustc evaluates an endless constant for ever. Another build may hold cargo's lock.
        let limits = Limits::around(self.build_cost, None, None).with_compilers();
        let built = self.build(Some(Limits { cpu: 2 * limits.cpu, blocked: Duration::MAX, ..limits }))?;
        let verdict = if let Some(runaway) = built.runaway {
            Verdict::new(Status::Timeout, format!("the compiler {runaway}"))
        } else if !built.succeeded() {
            let messages = Messages::parse(&built.output);
            let error = messages.errors.first().map_or(messages.text.trim(), |error| &error.message);
            Verdict::new(Status::CompileError, format!("the compiler rejects it: {error}"))
        } else {
            let limits = Limits::around(self.test_cost, settings.timeout, settings.memory).with_compilers();
            let first = verdict(&self.test(Some(limits))?);
            if confirms && first.status.is_detected() { verdict(&self.test(Some(limits))?) } else { first }
        };
        self.stage.put(path, source.to_owned())?;
        Ok(verdict)
    }

    pub fn edit(&mut self, path: &str, source: &str, mutant: &Mutant) -> Result<()> {
        let mut edited = source.to_owned();
        edited.replace_range(Lines::new(source).range(mutant.location), &mutant.replacement);
        self.stage.put(path, edited)
    }

    pub fn command(&self) -> Result<Command> {
        let mut command = self.cargo.command(&self.stage, &["test"], Task::Run(None))?;
        command.args(&self.arguments);
        Ok(command)
    }

    /// `--no-run` would not do, since cargo refuses it beside `--doc`.
    fn build(&self, limits: Option<Limits<'_>>) -> Result<Finished> {
        let list = self.cargo.scratch().join("plain-launches");
        files::empty(&list)?;
        let mut command = self.cargo.command(&self.stage, &["test", "--message-format=json"], Task::Record(list))?;
        self.cargo.capture(command.args(&self.arguments), limits)
    }

    fn test(&mut self, limits: Option<Limits<'_>>) -> Result<Finished> {
        let temporary = self.cargo.scratch().join("plain");
        files::clear_dir(&temporary)?;
        let mut command = self.command()?;
        cargo::quieten_tests(command.env("TMPDIR", temporary));
        let tested = self.cargo.capture(&mut command, limits)?;
        self.stage.restore()?;
        self.stage.clear_leftovers().map(|()| tested)
    }
}

/// What a whole `cargo test`, or `cargo nextest run`, came to. `Survived` stands for `NoCoverage` too.
pub fn verdict(tested: &Finished) -> Verdict {
    let test = libtest::culprit(&tested.output).unwrap_or("cargo test".to_owned());
    let verdict = match tested.runaway {
        Some(runaway) => Verdict::new(Status::Timeout, format!("`{test}` {runaway}")),
        None if tested.succeeded() => return Verdict::new(Status::Survived, "every test passes"),
        None if tested.status.code().is_none() || libtest::was_stopped(&tested.output) => {
            Verdict::new(Status::RuntimeError, format!("`{test}` was stopped from outside"))
        }
        None => Verdict::new(Status::Killed, format!("`{test}` fails")),
    };
    Verdict { killer: Some(test.into()), ..verdict }
}
