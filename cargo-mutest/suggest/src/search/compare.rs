//! Runs the original and a mutant on the same inputs, and turns a difference between them into a
//! witness on which a test can rely.

use super::case::Case;
use super::harness::{Answer, Batch, BuiltScenario, Harness, Needs};
use super::shrink::simpler_inputs;
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{End, Reply, Request};
use std::time::UNIX_EPOCH;

/// A day, in seconds.
const DAY: i64 = 86_400;
/// The seconds by which the clock is moved, to see whether a result depends on the time.
const CLOCK_SHIFTS: [i64; 8] = [
    0,
    1,
    47,
    3_613,
    DAY + 7,
    40 * DAY + 29,
    400 * DAY + 11,
    4_000 * DAY + 17,
];
/// The number of runs that must agree at each of those times. Each run has its own hash order,
/// addresses and random numbers.
const REPEATS: usize = 8;
/// A batch is given up once this many of its inputs have ended their process.
const MOST_LOSSES: usize = 3;
/// The most times that a case is replaced by a simpler one.
const MOST_SHRINKS: usize = 40;

/// How a mutant's run of a case differs from the original's. An earlier variant makes a better
/// test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    /// The mutant gave another value.
    Value,
    /// The mutant panicked.
    Panic,
    /// The mutant used up its fuel, or was not run.
    Unusable,
    /// The mutant ended its process.
    Lost,
    /// The mutant gave the same value.
    None,
}

impl Difference {
    /// Whether a test would fail on this difference.
    pub fn fails_a_test(self) -> bool {
        matches!(self, Difference::Value | Difference::Panic)
    }

    fn between(original: &Reply, mutated: &Answer) -> Difference {
        let Answer::Replied(reply) = mutated else {
            return Difference::Lost;
        };
        match reply.end {
            End::Returned if reply.digest == original.digest => Difference::None,
            End::Returned => Difference::Value,
            End::Panicked => Difference::Panic,
            End::Endless | End::Invalid => Difference::Unusable,
        }
    }
}

/// Runs cases through the harness, with the clock stopped.
pub struct Comparer<'a> {
    harness: &'a Harness<'a>,
    /// The time on the stopped clock. It is the start of today, so that a search can be repeated.
    today: i64,
}

impl<'a> Comparer<'a> {
    pub fn new(harness: &'a Harness<'a>) -> Comparer<'a> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        Comparer {
            harness,
            today: now - now % DAY,
        }
    }

    /// The scenarios, by their numbers.
    pub fn scenarios(&self) -> &'a [BuiltScenario<'a>] {
        &self.harness.scenarios
    }

    /// What it takes to run the scenario with this number.
    pub fn needs(&self, scenario: usize) -> &'a Needs {
        &self.harness.needs[scenario]
    }

    /// Runs the cases until a few of them have ended their process. Each process first gets the
    /// requests in `setup`.
    pub fn run(&self, mode: &Mode, setup: &str, cases: &[&Case]) -> Result<Vec<Answer>> {
        self.harness.run(&self.batch(mode, setup), cases)
    }

    /// Runs all the cases, however many of them end their process.
    pub fn run_all(&self, mode: &Mode, setup: &str, cases: &[&Case]) -> Result<Vec<Answer>> {
        let mut batch = self.batch(mode, setup);
        batch.most_losses = cases.len();
        self.harness.run(&batch, cases)
    }

    fn batch(&self, mode: &Mode, setup: &str) -> Batch {
        Batch {
            mode: mode.clone(),
            setup: format!("{}\n{setup}", Request::Clock(self.today)),
            most_losses: MOST_LOSSES,
        }
    }

    /// A reply for each case, which has the views of its value and not only their digest.
    pub fn detailed_replies(&self, mode: &Mode, cases: &[&Case]) -> Result<Vec<Reply>> {
        let answers = self.run(mode, &format!("{}\n", Request::Detail), cases)?;
        Ok(answers.into_iter().map(Answer::into_reply).collect())
    }

    /// How the mutant differs from the original on each case.
    pub fn differences(&self, mutant: &Mutant, cases: &[&Case]) -> Result<Vec<Difference>> {
        let answers = self.run(&mutant.mode(), "", cases)?;
        let pairs = cases.iter().zip(&answers);
        Ok(pairs
            .map(|(case, answer)| Difference::between(&case.reply, answer))
            .collect())
    }

    /// The simplest case like this one on which the mutant differs every time, if there is one.
    /// Its difference is at least as good as the one that `case` showed.
    pub fn witness(
        &self,
        mutant: &Mutant,
        case: &Case,
        difference: Difference,
    ) -> Result<Option<Case>> {
        let Some(confirmed) = self.confirm(mutant, case)? else {
            return Ok(None);
        };
        let shrunk = self.shrink(confirmed.clone(), |candidates| {
            let passing: Vec<&Case> = candidates
                .iter()
                .filter(|candidate| candidate.reply.end == End::Returned)
                .collect();
            let differences = self.differences(mutant, &passing)?;
            let first_as_good = differences.iter().position(|found| *found <= difference);
            Ok(first_as_good.map(|index| passing[index].clone()))
        })?;
        let confirmed_shrunk = self.confirm(mutant, &shrunk)?;
        Ok(Some(confirmed_shrunk.unwrap_or(confirmed)))
    }

    /// Replaces a case by a simpler one for as long as `choose` accepts one. `choose` gets the
    /// simpler cases with the original's replies, the simplest first.
    pub fn shrink(
        &self,
        mut case: Case,
        choose: impl Fn(&[Case]) -> Result<Option<Case>>,
    ) -> Result<Case> {
        let holes = &self.scenarios()[case.scenario].holes;
        for _ in 0..MOST_SHRINKS {
            let mut candidates: Vec<Case> = simpler_inputs(holes, &case.inputs)
                .into_iter()
                .map(|inputs| case.with_inputs(inputs))
                .collect();
            let to_run: Vec<&Case> = candidates.iter().collect();
            let answers = self.run(&Mode::Unmutated, "", &to_run)?;
            for (candidate, answer) in candidates.iter_mut().zip(answers) {
                candidate.reply = answer.into_reply();
            }
            match choose(&candidates)? {
                Some(simpler) => case = simpler,
                None => break,
            }
        }
        Ok(case)
    }

    /// The case with the original's views, if the original gives the same value in every run, and
    /// the mutant differs in every run.
    fn confirm(&self, mutant: &Mutant, case: &Case) -> Result<Option<Case>> {
        let shifted = CLOCK_SHIFTS.map(|shift| case.at_time(self.today + shift));
        let at_each_time: Vec<&Case> = shifted.iter().collect();

        let originals = self.detailed_replies(&Mode::Unmutated, &at_each_time.repeat(REPEATS))?;
        let is_repeatable = originals
            .iter()
            .all(|reply| reply.end == End::Returned && reply.digest == case.reply.digest);
        if !is_repeatable {
            return Ok(None);
        }
        let mut detailed = case.clone();
        detailed.reply = originals[0].clone();

        let mutated = self.detailed_replies(&mutant.mode(), &at_each_time)?;
        let always_differs = mutated
            .iter()
            .all(|reply| !detailed.differing_views(reply).is_empty());
        Ok(always_differs.then_some(detailed))
    }
}
