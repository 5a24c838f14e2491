//! `--test-tool cargo` and `nextest`: the tool itself, once for each mutant, one mutant at a time.

use super::confirm::Trials;
use crate::build::catalog::Entry;
use crate::build::suites;
use crate::cli::args::{CargoOptions, TestTool};
use crate::exec::plain;
use crate::hooks::shim::Task;
use crate::model::verdict::Verdict;
use crate::os::process::{Cost, Finished};
use crate::os::workers;
use crate::report::Status;
use anyhow::{Result, ensure};
use mutest_protocol::orders::Mode;

pub struct Literal<'a, 'b> {
    trials: &'a Trials<'b>,
    /// Each command's first words, the rest, and what it cost with no mutant on.
    commands: Vec<(&'static [&'static str], Vec<String>, Option<Cost>)>,
}

impl<'a, 'b> Literal<'a, 'b> {
    pub fn new(trials: &'a Trials<'b>, tool: TestTool, options: &CargoOptions) -> Result<Self> {
        let lab = trials.lab;
        let flaky = lab.tests.iter().filter(|test| test.state().is_flaky).map(|test| &*test.name);
        let mut options = options.without_flaky(flaky);
        let mut commands: Vec<(&[&str], _, _)> = Vec::new();
        if tool == TestTool::Nextest && !options.doc {
            let profile =
                |word: String| word.strip_prefix("--profile=").map_or(word.clone(), |p| format!("--cargo-profile={p}"));
            commands.push((
                &["nextest", "run", "--no-tests=pass"],
                options.for_test().into_iter().map(profile).collect(),
                None,
            ));
            options.doc = true;
        }
        let has_doctests =
            || lab.suites.iter().any(|suite| suite.is_doctest() || suite.kind == suites::Kind::MergedDoctests);
        if commands.is_empty() || has_doctests() {
            commands.push((&["test"], options.for_test(), None));
        }
        let mut literal = Literal { trials, commands };
        for index in 0..literal.commands.len() {
            let (finished, _) = literal.run(index, &Mode::Unmutated)?;
            let (name, output) = (literal.commands[index].0[0], &finished.output);
            ensure!(finished.succeeded(), "`cargo {name}` fails with no mutant on; try without --test-tool\n{output}");
            literal.commands[index].2 = Some(finished.cost);
        }
        Ok(literal)
    }

    pub fn judge(&self, entry: &Entry) -> Result<Verdict> {
        let tests = &self.trials.lab.tests;
        let candidates = self.trials.candidates(entry);
        for index in 0..self.commands.len() {
            let (mut finished, mut has_reached) = self.run(index, &entry.switches())?;
            if !finished.succeeded() && finished.runaway.is_none() {
                if !self.run(index, &Mode::Unmutated)?.0.succeeded()
                    && !self.run(index, &Mode::Unmutated)?.0.succeeded()
                {
                    return Ok(Verdict::new(Status::RuntimeError, "the tests now fail with no mutant on"));
                }
                (finished, has_reached) = self.run(index, &entry.switches())?;
            }
            let verdict = plain::verdict(&finished);
            if verdict.status.is_detected() && !has_reached {
                let reason = verdict.reason.unwrap_or_default();
                return Ok(Verdict::new(Status::RuntimeError, format!("{reason}, without running the mutant")));
            } else if verdict.status != Status::Survived {
                let named =
                    tests.iter().find(|test| test.filter.as_deref().or(Some(&*test.name)) == verdict.killer.as_deref());
                let killer = named.or(candidates.first().map(|candidate| &tests[candidate.test]));
                return Ok(Verdict { killer: killer.map(|test| test.name.clone()), ..verdict });
            }
        }
        let status = if candidates.is_empty() { Status::NoCoverage } else { Status::Survived };
        Ok(Verdict { status, tests_completed: candidates.len(), ..Verdict::default() })
    }

    /// Also says whether the mutant ran.
    fn run(&self, index: usize, mode: &Mode) -> Result<(Finished, bool)> {
        let (lab, (words, arguments, cost)) = (self.trials.lab, &self.commands[index]);
        let mut stage = workers::write(&lab.stage);
        let laps = lab.tests.iter().map(|test| test.state().laps).max().unwrap_or(0);
        let (orders, log) = lab.orders(0, mode, laps, &[])?;
        let mut command = lab.cargo.command(&stage, words, Task::Run(Some(orders)))?;
        lab.prepare(command.args(arguments), 0, std::env::var_os("RUST_MIN_STACK").as_deref())?;
        let limits = cost.map(|cost| lab.limits(cost, &log).with_compilers());
        let finished = lab.cargo.capture(&mut command, limits)?;
        if !finished.succeeded() {
            stage.clear_leftovers()?;
        }
        if stage.is_touched() {
            stage.restore()?;
        }
        Ok((finished, crate::os::files::read(&log)?.contains("reached")))
    }
}
