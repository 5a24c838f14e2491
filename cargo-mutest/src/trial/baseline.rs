//! Runs the tests with no mutant on: each suite as cargo would, then each test by itself, so that
//! a value which is computed once counts for every test that needs it.

use super::{Attempt, Job, Lab, Outcome, State, Test};
use crate::build::suites::{self, Kind, libtest};
use crate::model::exit::Stop;
use crate::os::workers::{self, lock};
use crate::os::{files, process};
use crate::trace::facts::Coverage as Trace;
use anyhow::{Result, ensure};
use mutest_protocol::event::Event;
use mutest_protocol::orders::{self, Mode};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// How an unmutated test behaves when it is run again and again.
#[derive(PartialEq)]
pub enum Health {
    Passes,
    Flaky,
    Fails,
}

impl Lab<'_> {
    /// `arguments` are those of `cargo test`, for a second opinion on tests that fail.
    pub fn baseline(&mut self, strays: &Path, arguments: &[String]) -> Result<Trace> {
        files::empty(strays)?;
        self.stage.get_mut().unwrap_or_else(PoisonError::into_inner).clear_leftovers()?;
        self.list()?;
        let mut trace = Trace::default();
        let mut singles: Vec<usize> = Vec::new();
        for suite in 0..self.suites.len() {
            // Rustdoc runs these side by side too.
            if self.suites[suite].is_doctest() {
                singles.push(suite);
                continue;
            }
            let attempt = self.together(suite, arguments)?;
            let members = (0..self.tests.len()).filter(|&test| test != suite && self.tests[test].suite == suite);
            let members: Vec<usize> = members.collect();
            let cost = attempt.cost;
            let has_reached = self.record(suite, attempt, &mut trace);
            members.iter().for_each(|&test| self.tests[test].state().cost = Some(cost));
            singles.extend(members.into_iter().filter(|_| has_reached && self.suites[suite].kind == Kind::Libtest));
        }
        let stage = self.stage.get_mut().unwrap_or_else(PoisonError::into_inner);
        stage.restore()?;
        stage.watch();

        let (trace, failures) = (Mutex::new(trace), Mutex::new(Vec::new()));
        workers::each(self.cargo.project.jobs(), &singles, |worker, &test| {
            let attempt = self.alone(worker, test)?;
            match attempt.outcome {
                Outcome::Passed => drop(self.record(test, attempt, &mut lock(&trace))),
                Outcome::NotRun => self.tests[test].state().is_ignored = true,
                _ if self.tests[test].state().is_flaky => drop(self.record(test, attempt, &mut lock(&trace))),
                _ => lock(&failures).push((test, attempt)),
            }
            Ok(())
        })?;
        let mut inseparable = BTreeSet::new();
        for (test, attempt) in lock(&failures).drain(..) {
            if self.tests[test].filter.is_none() {
                return suites::blame_ourselves(self.cargo, arguments, &self.explain(test, &attempt));
            }
            inseparable.insert(self.tests[test].suite);
        }
        for &suite in &inseparable {
            self.needs_cargo |=
                self.health(Job { worker: 0, tests: &[suite], mode: &Mode::Unmutated }, 1)? == Health::Fails;
        }
        let mut trace = trace.into_inner().unwrap_or_else(PoisonError::into_inner);
        trace.retain(|test| self.tests[test].filter.is_none() || !inseparable.contains(&self.tests[test].suite));
        Ok(trace)
    }

    /// The test that stands for a whole suite has that suite's number.
    fn list(&mut self) -> Result<()> {
        let found = Mutex::new(Vec::new());
        let suites: Vec<usize> =
            (0..self.suites.len()).filter(|&suite| self.suites[suite].kind == Kind::Libtest).collect();
        workers::each(self.cargo.project.jobs(), &suites, |worker, &suite| {
            let launch = &self.suites[suite].launch;
            let mut command = launch.command(&self.cargo.toolchain.runner);
            let (orders, _) = self.orders(worker, &Mode::Unmutated, 0, &[])?;
            command.arg("--list").args(&launch.arguments).env(orders::VARIABLE, orders);
            let listed = process::run(&mut command, &self.scratch(worker, "output"), None)?;
            let file = &self.suites[suite].file;
            ensure!(
                listed.succeeded(),
                "cannot list the tests of {file}; check the arguments after `--`\n{}",
                listed.output
            );
            lock(&found).extend(libtest::listed(&listed.output).into_iter().map(|name| (suite, name)));
            Ok(())
        })?;
        let mut found = std::mem::take(&mut *lock(&found));
        found.sort();
        let mut times: HashMap<&str, usize> = HashMap::new();
        found.iter().for_each(|(_, name)| *times.entry(name).or_default() += 1);
        for (index, suite) in self.suites.iter().enumerate() {
            self.tests.push(Test::new(suite.name.clone(), index, None));
        }
        for (suite, name) in &found {
            let shown =
                if times[&**name] > 1 { format!("{name} ({})", self.suites[*suite].file) } else { name.clone() };
            self.tests.push(Test::new(shown, *suite, Some(name.clone())));
        }
        Ok(())
    }

    /// Runs a whole suite until it passes. Those of its tests that failed on the way are flaky.
    fn together(&mut self, suite: usize, arguments: &[String]) -> Result<Attempt> {
        let job = Job { worker: 0, tests: &[suite], mode: &Mode::Trace };
        let mut attempt = self.launch(job, false)?;
        if self.suites[suite].kind == Kind::MergedDoctests {
            let mut names: Vec<&str> = libtest::results(&attempt.output).map(|(name, _)| name).collect();
            names.sort_unstable();
            self.tests.extend(names.into_iter().map(|name| Test::new(name.to_owned(), suite, Some(name.to_owned()))));
            if matches!(attempt.outcome, Outcome::Failed(..)) {
                attempt = self.launch(job, false)?;
            }
        }
        let mut suspects: Option<Vec<usize>> = None;
        for _ in 0..repeats(attempt.cost.wall, 8) {
            let failed = match &attempt.outcome {
                Outcome::Passed | Outcome::NotRun => Vec::new(),
                Outcome::Failed(failed, _) if !failed.is_empty() => failed.clone(),
                Outcome::Runaway(..) => {
                    let said = self.explain(suite, &attempt);
                    return Err(Stop::Baseline(format!(
                        "the tests do not end within --timeout with no mutant on\n{said}"
                    ))
                    .into());
                }
                _ => vec![suite],
            };
            let before = suspects.replace(failed.clone()).unwrap_or_else(|| failed.clone());
            let has_changed = |test: &&usize| before.contains(test) != failed.contains(test);
            before.iter().chain(&failed).filter(has_changed).for_each(|&test| self.tests[test].state().is_flaky = true);
            if failed.iter().all(|&test| self.tests[test].state().is_flaky) {
                return Ok(attempt);
            }
            attempt = self.launch(job, false)?;
        }
        suites::blame_ourselves(self.cargo, arguments, &self.explain(suite, &attempt))
    }

    /// Traces one test in its own process, and finds out why if it fails there.
    fn alone(&self, worker: usize, test: usize) -> Result<Attempt> {
        let job = Job { worker, tests: &[test], mode: &Mode::Trace };
        self.tests[test].state().is_sealed = true;
        let attempt = self.attempt(job)?;
        self.tests[test].state().is_sealed = attempt.log.contains(&Event::Greeted { is_sandboxed: true });
        if matches!(attempt.outcome, Outcome::Passed | Outcome::NotRun) {
            return Ok(attempt);
        }
        // One that hangs alone is waiting for another test, and would cost its time limit again.
        let may_pass = !matches!(attempt.outcome, Outcome::Runaway(..));
        match may_pass && self.investigate(job)? == Health::Passes {
            true => self.attempt_alone(job),
            false => Ok(attempt),
        }
    }

    /// Called after a failure that no mutant explains. Marks the tests as flaky, or as colliding.
    pub(super) fn investigate(&self, job: Job<'_>) -> Result<Health> {
        workers::write(&self.stage).clear_leftovers()?;
        let health = match self.health(job, 12)? {
            Health::Passes if job.tests.iter().all(|&test| self.tests[test].state().is_sealed) => Health::Flaky,
            health => health,
        };
        for &test in job.tests {
            let mut state = self.tests[test].state();
            state.is_flaky |= health == Health::Flaky;
            state.is_serial |= health == Health::Passes;
        }
        Ok(health)
    }

    /// Runs the tests unmutated up to `most` times, alone unless they are sealed.
    pub(super) fn health(&self, job: Job<'_>, most: u32) -> Result<Health> {
        let (mut passes, mut runs) = (0, 0);
        let mut culprits: Vec<usize> = Vec::new();
        loop {
            let attempt = self.attempt_undisturbed(Job { mode: &Mode::Unmutated, ..job })?;
            runs += 1;
            passes += u32::from(attempt.outcome == Outcome::Passed);
            if let Outcome::Failed(failed, _) = &attempt.outcome {
                culprits.extend(failed.iter().filter(|test| !job.tests.contains(test)));
            }
            if passes > 0 && passes < runs {
                if culprits.is_empty() {
                    return Ok(Health::Flaky);
                }
                // A whole suite is judged without its flaky members, whose failures no longer count.
                culprits.iter().for_each(|&test| self.tests[test].state().is_flaky = true);
                return self.health(job, most);
            } else if runs >= repeats(attempt.cost.wall, most) {
                return Ok(if passes > 0 { Health::Passes } else { Health::Fails });
            }
        }
    }

    pub(super) fn attempt_undisturbed(&self, job: Job<'_>) -> Result<Attempt> {
        match job.tests.iter().all(|&test| self.tests[test].state().is_sealed) {
            true => self.attempt(job),
            false => self.attempt_alone(job),
        }
    }

    /// Says whether the test reached any mutant.
    fn record(&self, test: usize, attempt: Attempt, trace: &mut Trace) -> bool {
        let turns =
            attempt.log.iter().filter_map(|event| if let Event::Turned(turns) = event { Some(*turns) } else { None });
        let mut state = self.tests[test].state();
        (state.cost, state.laps) = (Some(attempt.cost), turns.max().unwrap_or(0));
        let has_reached = attempt.has_reached();
        trace.add(test, &attempt.log);
        has_reached
    }

    fn explain(&self, test: usize, attempt: &Attempt) -> String {
        let end = match &attempt.outcome {
            Outcome::Runaway(_, runaway) => format!("it {runaway}"),
            Outcome::Broken(reason) => reason.clone(),
            _ => String::new(),
        };
        format!("{}:\n{}{end}", self.tests[test].name, attempt.output)
    }
}

impl Test {
    fn new(name: String, suite: usize, filter: Option<String>) -> Test {
        Test { name: name.into(), suite, filter, state: Mutex::new(State::default()) }
    }
}

/// Slow tests are repeated less often.
fn repeats(each: Duration, most: u32) -> u32 {
    let affordable = 0.2 * f64::from(most) / each.as_secs_f64();
    (affordable as u32).clamp(most.div_ceil(3), most)
}
