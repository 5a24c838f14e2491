//! Runs the original and a mutant on the same inputs, and turns a difference between them into a
//! witness on which a test can rely.

use super::case::Case;
use super::harness::{Answer, Batch, BuiltScenario, CONFINED_WEIGHT, Harness, Needs, Weight};
use super::shrink::{Grain, Shrinker};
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
/// What the simpler cases may weigh together that are tried for one case, at each grain.
const WEIGHT_FOR_SHRINKING: Weight = 4_000;
/// The same for a scenario that writes files, whose fine changes are seldom worth their time.
const WEIGHT_FOR_FINE_SHRINKING_OF_COSTLY: Weight = 320;
/// What the simpler cases weigh together that are run before the first success is looked for.
const WEIGHT_FOR_A_TRY: Weight = 96;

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

/// Picks a case to go on with, among simpler ones that have run on the original.
type Chooser<'a> = &'a dyn Fn(&[Case]) -> Result<Option<Case>>;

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

    /// The weight of all that has run so far.
    pub fn effort(&self) -> Weight {
        self.harness.effort.get()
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
        // Shrinking is lost on a result that does not repeat, but so are the runs that show that.
        if !self.is_costly(case) && self.confirm(mutant, case, REPEATS)?.is_none() {
            return Ok(None);
        }
        let built = &self.scenarios()[case.scenario];
        let shrinker = Shrinker {
            holes: &built.holes,
            example: Some(&built.examples[case.example].inputs),
        };
        let shrunk = self.shrink_with(&shrinker, case.clone(), &|candidates| {
            let passing: Vec<&Case> = candidates
                .iter()
                .filter(|candidate| candidate.reply.end == End::Returned)
                .collect();
            let differences = self.differences(mutant, &passing)?;
            let first_as_good = differences.iter().position(|found| *found <= difference);
            Ok(first_as_good.map(|index| passing[index].clone()))
        })?;
        let repeats = if self.is_costly(case) { 1 } else { REPEATS };
        match self.confirm(mutant, &shrunk, repeats)? {
            None if shrunk.inputs != case.inputs => self.confirm(mutant, case, repeats),
            confirmed => Ok(confirmed),
        }
    }

    /// Whether each run of the case takes milliseconds.
    pub fn is_costly(&self, case: &Case) -> bool {
        self.needs(case.scenario).weight >= CONFINED_WEIGHT
    }

    /// Whether a witness gives its value in every run. A costly one has had only a few runs during
    /// the search, and gets the others here.
    pub fn is_steady(&self, witness: &Case) -> Result<bool> {
        Ok(!self.is_costly(witness) || self.repeated(witness, REPEATS)?.is_some())
    }

    /// Replaces a case by a simpler one for as long as `choose` accepts one. `choose` gets some
    /// simpler cases with the original's replies, the simplest first.
    pub fn shrink(
        &self,
        case: Case,
        choose: impl Fn(&[Case]) -> Result<Option<Case>>,
    ) -> Result<Case> {
        let shrinker = Shrinker {
            holes: &self.scenarios()[case.scenario].holes,
            example: None,
        };
        self.shrink_with(&shrinker, case, &choose)
    }

    fn shrink_with(
        &self,
        shrinker: &Shrinker<'_>,
        mut case: Case,
        choose: Chooser<'_>,
    ) -> Result<Case> {
        let weight = self.needs(case.scenario).weight;
        for grain in [Grain::Coarse, Grain::Fine] {
            let allowed = match grain {
                Grain::Fine if self.is_costly(&case) => WEIGHT_FOR_FINE_SHRINKING_OF_COSTLY,
                _ => WEIGHT_FOR_SHRINKING,
            };
            let mut trials_left = allowed / weight;
            for _ in 0..MOST_SHRINKS {
                let simpler = shrinker.simpler_inputs(&case.inputs, grain).into_iter();
                let candidates = simpler
                    .map(|inputs| case.with_inputs(inputs))
                    .take(trials_left)
                    .inspect(|_| trials_left -= 1);
                match self.first_chosen(candidates, weight, choose)? {
                    Some(chosen) => case = chosen,
                    None => break,
                }
            }
        }
        Ok(case)
    }

    /// Runs the candidates a few at a time, until `choose` accepts one.
    fn first_chosen(
        &self,
        mut candidates: impl Iterator<Item = Case>,
        weight: Weight,
        choose: Chooser<'_>,
    ) -> Result<Option<Case>> {
        loop {
            let count = WEIGHT_FOR_A_TRY.div_ceil(weight);
            let mut some: Vec<Case> = candidates.by_ref().take(count).collect();
            if some.is_empty() {
                return Ok(None);
            }
            let answers = self.run(&Mode::Unmutated, "", &Vec::from_iter(&some))?;
            for (candidate, answer) in some.iter_mut().zip(answers) {
                candidate.reply = answer.into_reply();
            }
            if let Some(chosen) = choose(&some)? {
                return Ok(Some(chosen));
            }
        }
    }

    /// The case with the original's views, if the original gives the same value in every run, and
    /// the mutant differs in every run.
    fn confirm(&self, mutant: &Mutant, case: &Case, repeats: usize) -> Result<Option<Case>> {
        let Some(detailed) = self.repeated(case, repeats)? else {
            return Ok(None);
        };
        let shifted = self.at_each_time(case);
        let mutated = self.detailed_replies(&mutant.mode(), &Vec::from_iter(&shifted))?;
        let always_differs = mutated
            .iter()
            .all(|reply| !detailed.differing_views(reply).is_empty());
        Ok(always_differs.then_some(detailed))
    }

    /// The case with the original's views, if that gives the same value in every run.
    fn repeated(&self, case: &Case, repeats: usize) -> Result<Option<Case>> {
        let shifted = self.at_each_time(case);
        let runs = Vec::from_iter(&shifted).repeat(repeats);
        let originals = self.detailed_replies(&Mode::Unmutated, &runs)?;
        let is_repeatable = originals
            .iter()
            .all(|reply| reply.end == End::Returned && reply.digest == case.reply.digest);
        let mut detailed = case.clone();
        detailed.reply = originals[0].clone();
        Ok(is_repeatable.then_some(detailed))
    }

    fn at_each_time(&self, case: &Case) -> Vec<Case> {
        let times = CLOCK_SHIFTS.iter().map(|shift| self.today + shift);
        times.map(|time| case.at_time(time)).collect()
    }
}
