//! Runs the original and a mutant on the same inputs, and makes of a difference one that a test can rely on.

use super::harness::{Built, Harness, Loss};
use super::shrink::simpler;
use super::template::Hole;
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{End, Input, Reply, Request, View, Viewed};
use std::borrow::Borrow;

const DAY: i64 = 86_400;
/// How far the clock is moved, in turn, to see whether a result depends on it.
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
/// The runs that must agree at each of those times. Each has its own hash order, addresses and random numbers.
const REPEATS: usize = 8;
/// A longer expected value makes a test that nobody can review.
const LONGEST_VIEW: usize = 600;
/// A batch is given up once this many of its inputs have ended their process.
const MOST_LOSSES: usize = 3;
const MOST_SHRINKS: usize = 40;

/// A scenario with an input, and what the original made of it.
#[derive(Clone)]
pub struct Case {
    pub scenario: usize,
    /// The example from which it descends.
    pub example: usize,
    pub inputs: Vec<Input>,
    fuel: u64,
    pub request: String,
    pub reply: Reply,
}

/// The better for a test come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Value,
    Panic,
    /// The mutant used up its fuel, or was not run.
    Unusable,
    /// It ended its process.
    Lost,
    None,
}

pub struct Comparer<'a> {
    harness: &'a Harness<'a>,
    pub built: &'a [Built<'a>],
    /// Those of each scenario.
    pub holes: Vec<Vec<Hole>>,
    /// The start of today, so that a search can be repeated.
    today: i64,
}

impl Case {
    pub fn new(scenario: usize, example: usize, inputs: Vec<Input>, fuel: u64) -> Case {
        let request = format!(
            "{}\n{}\n",
            Request::Fuel(fuel),
            Request::Try(Input::Choice(scenario, inputs.clone()))
        );
        Case {
            scenario,
            example,
            inputs,
            fuel,
            request,
            reply: Reply::default(),
        }
    }

    pub fn with_fuel(&self, fuel: u64) -> Case {
        Case {
            reply: self.reply.clone(),
            ..Case::new(self.scenario, self.example, self.inputs.clone(), fuel)
        }
    }

    /// The views in which a test would see that a mutant's reply is not the original's.
    pub fn telling_views(&self, mutated: &Reply) -> Vec<View> {
        let tells = |view: &&Viewed| match mutated.end {
            End::Returned => !mutated.views.contains(view),
            end => end == End::Panicked,
        };
        self.reply
            .views
            .iter()
            .filter(tells)
            .filter(|viewed| viewed.text.len() <= LONGEST_VIEW)
            .map(|viewed| viewed.view)
            .collect()
    }
}

impl Difference {
    pub fn is_telling(self) -> bool {
        self <= Difference::Panic
    }
}

impl<'a> Comparer<'a> {
    pub fn new(harness: &'a Harness<'a>, built: &'a [Built<'a>]) -> Comparer<'a> {
        let holes = built
            .iter()
            .map(|it| [&it.scenario.steps.holes[..], &it.scenario.subject.holes].concat())
            .collect();
        let now = std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs() as i64;
        Comparer {
            harness,
            built,
            holes,
            today: now / DAY * DAY,
        }
    }

    pub fn ask(
        &self,
        mode: &Mode,
        start: &str,
        cases: &[impl Borrow<Case>],
    ) -> Result<Vec<Result<Reply, Loss>>> {
        self.ask_within(MOST_LOSSES, mode, start, cases)
    }

    /// However many of them end their process.
    pub fn ask_all(
        &self,
        mode: &Mode,
        start: &str,
        cases: &[Case],
    ) -> Result<Vec<Result<Reply, Loss>>> {
        self.ask_within(cases.len(), mode, start, cases)
    }

    fn ask_within(
        &self,
        losses: usize,
        mode: &Mode,
        start: &str,
        cases: &[impl Borrow<Case>],
    ) -> Result<Vec<Result<Reply, Loss>>> {
        let trials: Vec<_> = cases
            .iter()
            .map(Borrow::borrow)
            .map(|case| (case.scenario, &*case.request))
            .collect();
        self.harness.ask(
            mode,
            &format!("{}\n{start}", Request::Clock(self.today)),
            &trials,
            losses,
        )
    }

    pub fn details(&self, mode: &Mode, cases: &[impl Borrow<Case>]) -> Result<Vec<Reply>> {
        let answers = self.ask(mode, &format!("{}\n", Request::Detail), cases)?;
        Ok(answers.into_iter().map(Result::unwrap_or_default).collect())
    }

    pub fn differences(&self, mutant: &Mutant, cases: &[&Case]) -> Result<Vec<Difference>> {
        let difference = |(answer, case): (Result<Reply, Loss>, &&Case)| match answer
            .map(|it| (it.end, it.digest))
        {
            Ok((End::Returned, digest)) if digest == case.reply.digest => Difference::None,
            Ok((End::Returned, _)) => Difference::Value,
            Ok((End::Panicked, _)) => Difference::Panic,
            Ok(_) => Difference::Unusable,
            Err(_) => Difference::Lost,
        };
        Ok(self
            .ask(&mutant.mode(), "", cases)?
            .into_iter()
            .zip(cases)
            .map(difference)
            .collect())
    }

    /// The simplest case like this one that tells the mutant apart every time, if any does.
    pub fn witness(
        &self,
        mutant: &Mutant,
        case: &Case,
        difference: Difference,
    ) -> Result<Option<Case>> {
        let Some(steady) = self.steady(mutant, case)? else {
            return Ok(None);
        };
        let shrunk = self.shrink(steady.clone(), |candidates| {
            let passing: Vec<&Case> = candidates
                .iter()
                .filter(|it| it.reply.end == End::Returned)
                .collect();
            let differences = self.differences(mutant, &passing)?;
            Ok(passing
                .into_iter()
                .zip(differences)
                .find(|(_, its)| *its <= difference)
                .map(|(it, _)| it.clone()))
        })?;
        Ok(self.steady(mutant, &shrunk)?.or(Some(steady)))
    }

    /// `choose` gets simpler cases with the original's replies, the simplest first.
    pub fn shrink(
        &self,
        mut case: Case,
        choose: impl Fn(&[Case]) -> Result<Option<Case>>,
    ) -> Result<Case> {
        for _ in 0..MOST_SHRINKS {
            let inputs = simpler(&self.holes[case.scenario], &case.inputs).into_iter();
            let mut candidates: Vec<Case> = inputs
                .map(|it| Case::new(case.scenario, case.example, it, case.fuel))
                .collect();
            let answers = self.ask(&Mode::Unmutated, "", &candidates)?;
            candidates
                .iter_mut()
                .zip(answers)
                .for_each(|(it, answer)| it.reply = answer.unwrap_or_default());
            let Some(next) = choose(&candidates)? else {
                break;
            };
            case = next;
        }
        Ok(case)
    }

    /// The case with the original's views, if those are the same every time and never the mutant's.
    fn steady(&self, mutant: &Mutant, case: &Case) -> Result<Option<Case>> {
        let at = |shift: i64| Case {
            request: format!("{}\n{}", Request::Clock(self.today + shift), case.request),
            ..case.clone()
        };
        let times = CLOCK_SHIFTS.map(at);
        let replies = self.details(
            &Mode::Unmutated,
            &times
                .iter()
                .cycle()
                .take(REPEATS * times.len())
                .collect::<Vec<_>>(),
        )?;
        if !replies
            .iter()
            .all(|reply| reply.end == End::Returned && reply.digest == case.reply.digest)
        {
            return Ok(None);
        }
        let case = Case {
            reply: replies[0].clone(),
            ..case.clone()
        };
        Ok(self
            .details(&mutant.mode(), &times)?
            .iter()
            .all(|reply| !case.telling_views(reply).is_empty())
            .then_some(case))
    }
}
