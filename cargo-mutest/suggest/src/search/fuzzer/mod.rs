//! Decides which inputs to try, in rounds.
//!
//! A round has two parts. First, `explore` runs new inputs on the original alone, and keeps those
//! that run something new. Then `attempt` tries each mutant on the inputs that ran its code.
//!
//! A request to a router takes a hundred times as long as a call of a small function. So a round runs
//! either cheap or costly cases, and the two kinds get the same share of the effort.

mod attempt;
mod explore;
mod hunt;
mod neighbours;
mod queue;
mod watches;

pub use watches::Watches;

use super::case::Case;
use super::compare::{Comparer, Difference};
use super::dictionary::Dictionary;
use super::faults::Faults;
use super::harness::{BuiltScenario, Weight};
use super::vary::Varier;
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::string_change::StringChange;
use queue::{Pass, Queue};
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::time::Instant;

const GENERATIONS_IN_A_ROUND: usize = 6;
/// The search ends after this many rounds in a row that found nothing new.
const MOST_IDLE_ROUNDS: usize = 12;
const MOST_IDLE_COSTLY_ROUNDS: usize = 4;
/// Direct calls wait for this round, so that a test goes through the project's own entry points
/// where it can. Costly ones do not wait, since they get few rounds.
const FIRST_ROUND_WITH_DIRECT_CALLS: usize = 1;
/// A costly scenario gets this many times fewer tries at a mutant that it sees only through another
/// function, or from another file.
const DISTANCE_OF_OTHER_FUNCTION: usize = 3;
const DISTANCE_OF_OTHER_FILE: usize = 6;
/// A scenario is dropped after this many inputs that crashed, or whose results did not repeat.
const MOST_FAILURES: usize = 6;

/// Why a search has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// Every mutant is killed, or the last rounds found nothing new.
    Done,
    OutOfTime,
}

/// The state of a search.
pub struct Fuzzer<'a> {
    comparer: &'a Comparer<'a>,
    varier: Varier<'a>,
    /// The number of the current round, from 0.
    round: usize,
    /// How many of the earlier rounds ran costly cases.
    costly_rounds: usize,
    mutants: Vec<MutantState<'a>>,
    /// By the numbers of the scenarios.
    scenarios: Vec<ScenarioState>,
    watches: Watches,
    /// The features of coverage that some input has had.
    features: Vec<u32>,
    /// The examples, and the cases that ran something new. Most new inputs are made from these.
    corpus: Vec<Rc<Case>>,
    /// The hashes of the generated cases, so that none runs twice.
    generated: HashSet<u64>,
    /// Hashes of what the costly cases have done: of the mutants that each ran, and of those
    /// together with its result.
    behaviours: HashSet<u64>,
    pub witnesses: Vec<Case>,
    pub faults: Faults,
}

/// What the rounds of one kind have cost, and whether they still find something.
struct Account {
    pass: Pass,
    effort: Weight,
    idle_rounds: usize,
}

impl Account {
    fn is_exhausted(&self) -> bool {
        match self.pass {
            Pass::Cheap => self.idle_rounds >= MOST_IDLE_ROUNDS,
            Pass::Costly => self.idle_rounds >= MOST_IDLE_COSTLY_ROUNDS,
        }
    }
}

/// Some cases, by the number of their scenario.
type CasesByScenario = BTreeMap<usize, Vec<Rc<Case>>>;

/// What the search knows of one mutant.
struct MutantState<'a> {
    mutant: &'a Mutant,
    nearby_literals: Rc<Dictionary>,
    /// The mutant has a witness.
    is_killed: bool,
    /// The best that any input has shown, though perhaps no test can rely on it.
    best_difference: Difference,
    /// The number of inputs that ran the mutant and showed no difference.
    inputs_without_difference: usize,
    /// Cases that ran the mutant's code, from which to make new inputs.
    reaching_code: CasesByScenario,
    /// Cases that ran the mutant's function. They serve while no case has run its code.
    reaching_function: CasesByScenario,
    /// The cases that ran the mutant's code, and have yet to be tried on it.
    queue: Queue,
    /// The number of rounds in which the mutant crashed, or ran into a limit.
    losses: usize,
}

/// How far the search has come with a mutant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// It has a witness.
    ToldApart,
    /// It gave another result, which was too long, or did not repeat.
    Unsteady,
    /// Where it differed, it hung or crashed.
    OnlyHangs,
    /// It gave the original's result on this many inputs.
    Alike(usize),
    /// Some input runs its code, but the search ended first.
    NotTried,
    /// Some input runs its function, but none its code.
    OnlyFunctionRun,
    NotRun,
}

/// What the search knows of one scenario.
#[derive(Clone, Default)]
struct ScenarioState {
    /// The path of its file, and the code of its subject.
    file: String,
    subject: String,
    /// The fuel for a new input, once an example has shown what the scenario costs.
    fuel: Option<u64>,
    /// The number of inputs that crashed, or whose results did not repeat.
    failures: usize,
}

impl ScenarioState {
    fn new(built: &BuiltScenario<'_>) -> ScenarioState {
        let scenario = &built.scenario;
        ScenarioState {
            file: scenario.file.path.clone(),
            subject: scenario.plain_code(&scenario.example()).subject,
            ..ScenarioState::default()
        }
    }

    fn is_dropped(&self) -> bool {
        self.failures >= MOST_FAILURES
    }
}

impl<'a> MutantState<'a> {
    fn new(mutant: &'a Mutant, dictionary: &Dictionary) -> MutantState<'a> {
        MutantState {
            mutant,
            nearby_literals: Rc::new(dictionary.near(mutant)),
            is_killed: false,
            best_difference: Difference::None,
            inputs_without_difference: 0,
            reaching_code: CasesByScenario::new(),
            reaching_function: CasesByScenario::new(),
            queue: Queue::default(),
            losses: 0,
        }
    }

    fn is_in_sql(&self) -> bool {
        matches!(self.mutant.string_change, Some(StringChange::Sql(_)))
    }

    /// How much less a scenario is likely to show of the mutant's effects than one that looks right
    /// at its function's result, or into a table. Other layers hide the more, the more there are.
    fn distance_to(&self, scenario: &ScenarioState) -> usize {
        let name = self.mutant.function.rsplit("::").next().unwrap_or_default();
        let subject = &scenario.subject;
        if subject.contains(&format!("{name}(")) || subject.contains("\"SELECT ") {
            1
        } else if scenario.file == self.mutant.rust_file() {
            DISTANCE_OF_OTHER_FUNCTION
        } else {
            DISTANCE_OF_OTHER_FILE
        }
    }

    /// Whether rounds of this kind are of use to the mutant. Either may be, if no case has come near.
    fn is_served_by(&self, pass: Pass, comparer: &Comparer<'_>) -> bool {
        let is_far = self.reaching_code.is_empty() && self.reaching_function.is_empty();
        is_far || !self.nearest_cases(pass, comparer).is_empty()
    }

    /// For each scenario of one kind, the cases that ran the mutant's code. If there are none, those
    /// that ran its function.
    fn nearest_cases(&self, pass: Pass, comparer: &Comparer<'_>) -> Vec<&[Rc<Case>]> {
        let mut found = Vec::new();
        for by_scenario in [&self.reaching_code, &self.reaching_function] {
            for (&scenario, cases) in by_scenario {
                if Pass::of(comparer.needs(scenario).weight) == pass {
                    found.push(cases.as_slice());
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found
    }

    fn progress(&self) -> Progress {
        match self.best_difference {
            _ if self.is_killed => Progress::ToldApart,
            Difference::Value | Difference::Panic => Progress::Unsteady,
            Difference::Unusable | Difference::Lost => Progress::OnlyHangs,
            _ if self.inputs_without_difference > 0 => {
                Progress::Alike(self.inputs_without_difference)
            }
            _ if !self.reaching_code.is_empty() => Progress::NotTried,
            _ if !self.reaching_function.is_empty() => Progress::OnlyFunctionRun,
            _ => Progress::NotRun,
        }
    }
}

impl<'a> Fuzzer<'a> {
    pub fn new(
        comparer: &'a Comparer<'a>,
        mutants: &[&'a Mutant],
        watches: Watches,
        varier: Varier<'a>,
    ) -> Self {
        let dictionary = varier.dictionary;
        Fuzzer {
            comparer,
            varier,
            round: 0,
            costly_rounds: 0,
            mutants: mutants
                .iter()
                .map(|mutant| MutantState::new(mutant, dictionary))
                .collect(),
            scenarios: comparer
                .scenarios()
                .iter()
                .map(ScenarioState::new)
                .collect(),
            watches,
            features: Vec::new(),
            corpus: Vec::new(),
            generated: HashSet::new(),
            behaviours: HashSet::new(),
            witnesses: Vec::new(),
            faults: Faults::default(),
        }
    }

    /// Runs rounds until the search ends. `on_progress` gets the number of killed mutants.
    pub fn run(&mut self, deadline: Instant, on_progress: &mut dyn FnMut(usize)) -> Result<Ending> {
        let mut accounts = Vec::new();
        for pass in [Pass::Cheap, Pass::Costly] {
            if (0..self.scenarios.len()).any(|it| Pass::of(self.comparer.needs(it).weight) == pass)
            {
                accounts.push(Account {
                    pass,
                    effort: 0,
                    idle_rounds: 0,
                });
            }
        }
        while self.killed_count() < self.mutants.len() {
            let open = accounts
                .iter_mut()
                .filter(|account| !account.is_exhausted());
            let Some(account) = open.min_by_key(|account| account.effort) else {
                break;
            };
            let effort_before = self.comparer.effort();
            let found_before = self.features.len() + self.killed_count();
            if self.run_round(account.pass, deadline, on_progress)? == Ending::OutOfTime {
                return Ok(Ending::OutOfTime);
            }
            let has_advanced = self.features.len() + self.killed_count() > found_before;
            account.idle_rounds = if has_advanced {
                0
            } else {
                account.idle_rounds + 1
            };
            account.effort += self.comparer.effort() - effort_before;
            self.round += 1;
        }
        Ok(Ending::Done)
    }

    fn run_round(
        &mut self,
        pass: Pass,
        deadline: Instant,
        on_progress: &mut dyn FnMut(usize),
    ) -> Result<Ending> {
        self.explore_examples()?;
        if self.round <= FIRST_ROUND_WITH_DIRECT_CALLS {
            self.explore_neighbours()?;
        }
        for _ in 0..GENERATIONS_IN_A_ROUND {
            if Instant::now() < deadline {
                self.explore_generation(pass)?;
            }
        }
        for number in self.living_mutants() {
            if Instant::now() >= deadline {
                return Ok(Ending::OutOfTime);
            }
            self.attempt_to_kill(number, pass)?;
            on_progress(self.killed_count());
        }
        self.costly_rounds += usize::from(pass == Pass::Costly);
        Ok(Ending::Done)
    }

    /// The progress with each mutant, by its id.
    pub fn progress(&self) -> BTreeMap<String, Progress> {
        let states = self.mutants.iter();
        states
            .map(|state| (state.mutant.id.clone(), state.progress()))
            .collect()
    }

    fn killed_count(&self) -> usize {
        self.mutants.iter().filter(|state| state.is_killed).count()
    }

    /// The numbers of the mutants that have no witness yet.
    fn living_mutants(&self) -> Vec<usize> {
        (0..self.mutants.len())
            .filter(|&number| !self.mutants[number].is_killed)
            .collect()
    }
}
