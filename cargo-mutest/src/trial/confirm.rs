//! Tries one mutant against the tests that reach it, the likeliest killer first, and believes a
//! failure only once it has happened again.

use super::baseline::Health;
use super::{Attempt, Job, Lab, Outcome, State};
use crate::build::catalog::Entry;
use crate::model::verdict::Verdict;
use crate::os::process::Runaway;
use crate::os::workers::{self, lock};
use crate::report::{Status, TestName};
use crate::trace::effect::{self, Effect};
use crate::trace::facts::Coverage as Trace;
use anyhow::Result;
use mutest_protocol::orders::Mode;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, RwLock};
use std::time::Duration;

/// The command line of one process holds no more names than this.
const LARGEST_BATCH: usize = 256;
/// What libtest spends on each test, however small.
const LEAST_TEST_TIME: Duration = Duration::from_micros(100);
/// A run that is over within this time has waited for nothing, and costs next to nothing.
const QUICK: Duration = Duration::from_millis(25);
const FIRST_BATCH_TIME: Duration = Duration::from_millis(1);
/// The most unmutated runs before the first kill of a test that is not sealed.
const FIRST_CONTROLS: u32 = 12;

/// A test that reaches a mutant.
pub struct Candidate {
    pub test: usize,
    pub effect: Effect,
}

pub struct Trials<'a> {
    pub lab: &'a Lab<'a>,
    pub trace: &'a Trace,
    /// By mutant id, the test that killed it last time. It never stands in for a run.
    hints: HashMap<String, TestName>,
    /// By function key and test, the lines on which that test has killed.
    kills: Mutex<HashMap<(u64, usize), Vec<usize>>>,
    /// What the quickest process of each suite cost, which a batch pays only once.
    overheads: HashMap<usize, Duration>,
    /// Held alone from a control to the run that it vouches for, or another mutant could leave
    /// something behind between the two.
    turn: RwLock<()>,
}

impl<'a> Trials<'a> {
    pub fn new(lab: &'a Lab<'a>, trace: &'a Trace, hints: HashMap<String, TestName>) -> Trials<'a> {
        let mut overheads: HashMap<usize, Duration> = HashMap::new();
        for test in &lab.tests {
            let wall = test.state().cost.unwrap_or_default().wall.min(Duration::from_millis(20));
            overheads.entry(test.suite).and_modify(|least| *least = wall.min(*least)).or_insert(wall);
        }
        Trials { lab, trace, hints, kills: Mutex::default(), overheads, turn: RwLock::default() }
    }

    /// A whole suite counts only where its tests, each by itself, would miss something.
    pub fn candidates(&self, entry: &Entry) -> Vec<Candidate> {
        let mut effects: BTreeMap<usize, Effect> = BTreeMap::new();
        for site in &entry.sites {
            for test in self.trace.tests(site.at(site.switch.reach)) {
                let facts = site.switch.probe.and_then(|probe| self.trace.facts(site.at(probe), test));
                let effect = facts.map_or(Effect::Unknown, |facts| effect::of(&entry.probe, facts));
                effects.entry(test).and_modify(|other| *other = effect.max(*other)).or_insert(effect);
            }
        }
        let tests = &self.lab.tests;
        let mut strongest: HashMap<usize, Effect> = HashMap::new();
        for (&test, &effect) in effects.iter().filter(|(test, _)| tests[**test].filter.is_some()) {
            strongest.entry(tests[test].suite).and_modify(|other| *other = effect.max(*other)).or_insert(effect);
        }
        effects.retain(|test, effect| match strongest.get(test) {
            Some(&members) => members < Effect::Unknown && *effect == Effect::Differs,
            None => true,
        });
        effects.into_iter().map(|(test, effect)| Candidate { test, effect }).collect()
    }

    pub fn serial_tests(&self, candidates: &[Candidate]) -> usize {
        candidates.iter().filter(|candidate| self.lab.tests[candidate.test].state().is_serial).count()
    }

    pub fn judge(&self, worker: usize, entry: &Entry) -> Result<Verdict> {
        let candidates = self.candidates(entry);
        let serial_tests = self.serial_tests(&candidates);
        let status = if candidates.is_empty() { Status::NoCoverage } else { Status::Survived };
        let mut queue = self.order(entry, candidates);
        queue.iter().for_each(|&test| self.lab.tests[test].state().reached += 1);
        let (mode, mut completed) = (entry.switches(), 0);
        let is_hinted = queue.first().is_some_and(|&test| self.is_hinted(entry, test));
        let mut budget = if is_hinted { Duration::ZERO } else { FIRST_BATCH_TIME };
        let wholes = self.wholes(&queue);
        while !queue.is_empty() {
            let batch = self.next_batch(&mut queue, budget);
            budget = FIRST_BATCH_TIME.max(4 * budget);
            if let Some(verdict) = self.judge_batch(Job { worker, tests: &batch, mode: &mode }, entry)? {
                return Ok(Verdict { tests_completed: completed + 1, serial_tests, ..verdict });
            }
            batch.iter().for_each(|&test| self.lab.tests[test].state().passed += 1);
            completed += batch.len();
        }
        for whole in wholes {
            if let Some(verdict) = self.judge_batch(Job { worker, tests: &[whole], mode: &mode }, entry)? {
                return Ok(Verdict { tests_completed: completed + 1, serial_tests, ..verdict });
            }
        }
        Ok(Verdict { status, tests_completed: completed, serial_tests, ..Verdict::default() })
    }

    /// A mutant may break what one test leaves for another that never reaches it. So before it
    /// survives, it meets those suites whole that are quick, or that the user runs in order.
    fn wholes(&self, tests: &[usize]) -> BTreeSet<usize> {
        let members = tests.iter().map(|&test| &self.lab.tests[test]).filter(|test| test.filter.is_some());
        let mut suites: BTreeSet<usize> = members.map(|test| test.suite).collect();
        suites.retain(|&suite| {
            let state = *self.lab.tests[suite].state();
            !state.is_flaky
                && (state.cost.is_some_and(|cost| cost.cpu < QUICK && cost.wall < QUICK)
                    || self.lab.suites[suite].is_in_order())
        });
        suites
    }

    /// A sealed test gets no control for each kill, yet what it reads may have changed on the way.
    pub fn recheck_killers(&self, jobs: usize) -> Result<()> {
        let needs_it = |state: State| state.is_vetted && state.is_sealed && !state.is_flaky;
        let killers: Vec<usize> =
            (0..self.lab.tests.len()).filter(|&test| needs_it(*self.lab.tests[test].state())).collect();
        workers::each(jobs, &killers, |worker, &test| {
            let health = self.lab.health(Job { worker, tests: &[test], mode: &Mode::Unmutated }, 1)?;
            self.lab.tests[test].state().is_flaky |= health != Health::Passes;
            Ok(())
        })
    }

    fn is_hinted(&self, entry: &Entry, test: usize) -> bool {
        self.hints.get(&entry.mutant.id) == Some(&self.lab.tests[test].name)
    }

    fn time(&self, test: usize) -> Duration {
        let test = &self.lab.tests[test];
        let wall = test.state().cost.unwrap_or_default().wall;
        let overhead = self.overheads.get(&test.suite).copied().unwrap_or_default();
        // Starting a process varies by more than a small test takes.
        wall.saturating_sub(2 * overhead) + LEAST_TEST_TIME
    }

    /// The tests that could kill it, by their time over their chance.
    fn order(&self, entry: &Entry, candidates: Vec<Candidate>) -> Vec<usize> {
        let (kills, line) = (lock(&self.kills), entry.mutant.location.start.line);
        let price = |Candidate { test, effect }: Candidate| {
            let lines = entry.sites.iter().filter_map(|site| kills.get(&(site.function, test))).flatten();
            let nearby: f64 = lines.map(|&other| 1.0 + 8.0 / (1 + other.abs_diff(line)) as f64).sum();
            let chance = (1.0 + nearby + if self.is_hinted(entry, test) { 1e3 } else { 0.0 })
                * match effect {
                    Effect::Differs => 2.0,
                    Effect::Unknown => 1.0,
                    _ => 0.1,
                };
            let is_batched = self.lab.tests[test].filter.is_some();
            ((self.time(test) + FIRST_BATCH_TIME * if is_batched { 1 } else { 4 }).as_secs_f64() / chance, test)
        };
        let may_kill = |candidate: &Candidate| {
            let changes_nothing = entry.inert && candidate.effect == Effect::Same;
            !changes_nothing && !self.lab.tests[candidate.test].state().is_flaky
        };
        let mut priced: Vec<(f64, usize)> = candidates.into_iter().filter(may_kill).map(price).collect();
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));
        priced.into_iter().map(|(_, test)| test).collect()
    }

    /// The first test, and those like it that fit into the same process within the budget.
    fn next_batch(&self, queue: &mut Vec<usize>, budget: Duration) -> Vec<usize> {
        let kind = |test: usize| {
            let (test, state) = (&self.lab.tests[test], *self.lab.tests[test].state());
            (test.suite, test.filter.is_some(), state.is_sealed, state.is_serial)
        };
        let (first, mut spent, mut size) = (kind(queue[0]), Duration::ZERO, 0);
        let joins = |test: &mut usize| {
            let fits =
                size == 0 || (size < LARGEST_BATCH && spent + self.time(*test) <= budget && kind(*test) == first);
            if fits {
                (spent, size) = (spent + self.time(*test), size + 1);
            }
            fits
        };
        queue.extract_if(.., joins).collect()
    }

    /// Nothing if the mutant gets past these tests.
    fn judge_batch(&self, job: Job<'_>, entry: &Entry) -> Result<Option<Verdict>> {
        let turn = workers::read(&self.turn);
        let attempt = self.lab.attempt(job)?;
        drop(turn);
        let suspect = match &attempt.outcome {
            Outcome::Passed => return Ok(None),
            Outcome::Failed(failed, _) => failed.iter().copied().min_by_key(|&test| self.time(test)),
            Outcome::Runaway(test, _) => *test,
            _ => None,
        };
        // Neither load nor another test makes a process compute or allocate without end.
        let is_certain = matches!(attempt.outcome, Outcome::Runaway(_, how) if !matches!(how, Runaway::Blocked(_) | Runaway::Deadlock));
        let was_quick = attempt.cost.wall < QUICK;
        // A failure that the last run saw too has happened twice already.
        let is_repeated = |test: usize| {
            let state = *self.lab.tests[test].state();
            was_quick && is_detection(&attempt) && self.is_hinted(entry, test) && state.is_sealed && state.is_vetted
        };
        if (is_certain || matches!(*job.tests, [test] if is_repeated(test))) && attempt.has_reached() {
            return Ok(Some(self.detected(job, entry, &attempt)));
        } else if job.tests.len() == 1 {
            return self.confirm(job, entry, was_quick);
        }
        if let Some(test) = suspect
            && let Some(verdict) = self.confirm(Job { tests: &[test], ..job }, entry, was_quick)?
        {
            return Ok(Some(verdict));
        }
        for &test in job.tests.iter().filter(|&&test| Some(test) != suspect) {
            if let Some(verdict) = self.judge_batch(Job { tests: &[test], ..job }, entry)? {
                return Ok(Some(verdict));
            }
        }
        // Each passes by itself. The mutant may still break what one of them leaves for another.
        let _turn = workers::write(&self.turn);
        let fails = || self.lab.attempt_alone(job).map(|again| is_detection(&again).then_some(again));
        let is_sound = job.tests.iter().all(|&test| !self.lab.tests[test].state().is_flaky);
        match is_sound && fails()?.is_some() && self.lab.health(job, 6)? == Health::Passes {
            true => Ok(fails()?.map(|again| self.detected(job, entry, &again))),
            false => Ok(None),
        }
    }

    /// One test has failed once. It kills if it passes unmutated, and then fails again undisturbed.
    fn confirm(&self, job: Job<'_>, entry: &Entry, was_quick: bool) -> Result<Option<Verdict>> {
        let test = &self.lab.tests[job.tests[0]];
        let is_sealed = test.state().is_sealed;
        let _turn = (is_sealed.then(|| workers::read(&self.turn)), (!is_sealed).then(|| workers::write(&self.turn)));
        let state = *test.state();
        let controls = match (state.is_vetted, is_sealed) {
            (false, false) => FIRST_CONTROLS,
            // A slow failure may be a test of timing on a busy machine.
            (true, true) if was_quick => 0,
            _ => 1,
        };
        let is_steady = controls == 0 || self.lab.health(job, controls)? == Health::Passes;
        if !state.is_flaky && !is_steady && self.lab.investigate(job)? == Health::Fails {
            let reason =
                format!("`{}` now fails with no mutant on; something outside the project has changed", test.name);
            return Ok(Some(Verdict::new(Status::RuntimeError, reason)));
        }
        test.state().is_vetted = true;
        let mut reason = None;
        for is_first in [true, false] {
            if test.state().is_flaky {
                return Ok(None);
            }
            let again = self.lab.attempt_undisturbed(job)?;
            reason = match &again.outcome {
                _ if is_detection(&again) => return Ok(Some(self.detected(job, entry, &again))),
                Outcome::Passed => None,
                Outcome::Broken(reason) => Some(format!("`{}`: {reason}", test.name)),
                Outcome::NotRun => Some(format!("`{}` did not in fact run", test.name)),
                _ => Some(format!("`{}` failed without running the mutant", test.name)),
            };
            if is_first {
                let is_flaky = self.lab.health(job, 24)? == Health::Flaky;
                let mut state = test.state();
                state.is_flaky |= is_flaky;
                state.is_serial |= !state.is_sealed && reason.is_none();
            }
        }
        Ok(reason.map(|reason| Verdict::new(Status::RuntimeError, reason)))
    }

    fn detected(&self, job: Job<'_>, entry: &Entry, attempt: &Attempt) -> Verdict {
        let (status, test, how) = match &attempt.outcome {
            Outcome::Runaway(test, how) => (Status::Timeout, *test, how.to_string()),
            Outcome::Failed(failed, how) => (Status::Killed, failed.first().copied(), how.clone()),
            _ => (Status::Killed, None, "fails".to_owned()),
        };
        let test = test.unwrap_or(job.tests[0]);
        for site in &entry.sites {
            lock(&self.kills).entry((site.function, test)).or_default().push(entry.mutant.location.start.line);
        }
        let name = &self.lab.tests[test].name;
        Verdict { killer: Some(name.clone()), ..Verdict::new(status, format!("`{name}` {how}")) }
    }
}

/// A failure in a process that never ran the mutant is not the mutant's doing.
fn is_detection(attempt: &Attempt) -> bool {
    matches!(attempt.outcome, Outcome::Failed(..) | Outcome::Runaway(..)) && attempt.has_reached()
}
