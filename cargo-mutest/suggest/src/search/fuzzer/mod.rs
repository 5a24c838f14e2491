//! Decides which inputs to try, in rounds.
//!
//! A round has two parts. First, `explore` runs new inputs on the original alone, and keeps those
//! that run something new. Then `attempt` tries each mutant on the inputs that ran its code.

mod attempt;
mod explore;

use super::case::Case;
use super::compare::Comparer;
use super::faults::Faults;
use super::vary::Varier;
use anyhow::Result;
use explore::Watches;
use mutest_engine::model::mutant::Mutant;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::time::Instant;

const GENERATIONS_IN_A_ROUND: usize = 6;
/// The search ends after this many rounds in a row that found nothing new.
const MOST_IDLE_ROUNDS: usize = 12;
/// Direct calls wait for this round, so that a test goes through the project's own entry points
/// where it can.
const FIRST_ROUND_WITH_DIRECT_CALLS: usize = 1;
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
    pub witnesses: Vec<Case>,
    pub faults: Faults,
}

/// Some cases, by the number of their scenario.
type CasesByScenario = BTreeMap<usize, Vec<Rc<Case>>>;

/// What the search knows of one mutant.
struct MutantState<'a> {
    mutant: &'a Mutant,
    /// The mutant has a witness.
    is_killed: bool,
    /// Some input showed a difference, though perhaps none on which a test can rely.
    has_differed: bool,
    /// The number of inputs that ran the mutant and showed no difference.
    inputs_without_difference: usize,
    /// Cases that ran the mutant's code, from which to make new inputs.
    reaching_code: CasesByScenario,
    /// Cases that ran the mutant's function. They serve while no case has run its code.
    reaching_function: CasesByScenario,
    /// The cases of this round that ran the mutant's code, and have yet to be tried on it.
    queue: Vec<QueuedCase>,
    /// How many of the search's witnesses have been tried on the mutant.
    witnesses_tried: usize,
    /// The number of rounds in which the mutant crashed, or ran into a limit.
    losses: usize,
}

/// A case that waits to be tried on a mutant.
struct QueuedCase {
    case: Rc<Case>,
    is_in_corpus: bool,
}

/// What the search knows of one scenario.
#[derive(Clone, Default)]
struct ScenarioState {
    /// The fuel for a new input, once an example has shown what the scenario costs.
    fuel: Option<u64>,
    /// The number of inputs that crashed, or whose results did not repeat.
    failures: usize,
}

impl ScenarioState {
    fn is_dropped(&self) -> bool {
        self.failures >= MOST_FAILURES
    }
}

impl<'a> MutantState<'a> {
    fn new(mutant: &'a Mutant) -> MutantState<'a> {
        MutantState {
            mutant,
            is_killed: false,
            has_differed: false,
            inputs_without_difference: 0,
            reaching_code: CasesByScenario::new(),
            reaching_function: CasesByScenario::new(),
            queue: Vec::new(),
            witnesses_tried: 0,
            losses: 0,
        }
    }
}

impl<'a> Fuzzer<'a> {
    pub fn new(comparer: &'a Comparer<'a>, mutants: &[&'a Mutant], varier: Varier<'a>) -> Self {
        Fuzzer {
            comparer,
            varier,
            round: 0,
            mutants: mutants.iter().copied().map(MutantState::new).collect(),
            scenarios: vec![ScenarioState::default(); comparer.scenarios().len()],
            watches: Watches::of(mutants),
            features: Vec::new(),
            corpus: Vec::new(),
            generated: HashSet::new(),
            witnesses: Vec::new(),
            faults: Faults::default(),
        }
    }

    /// Runs rounds until the search ends. `on_progress` gets the number of killed mutants.
    pub fn run(&mut self, deadline: Instant, on_progress: &mut dyn FnMut(usize)) -> Result<Ending> {
        let mut idle_rounds = 0;
        let mut witnesses_explored = 0;
        while idle_rounds < MOST_IDLE_ROUNDS && self.killed_count() < self.mutants.len() {
            let features_before = self.features.len();
            let killed_before = self.killed_count();

            self.explore_examples()?;
            // A shrunk input lies on one boundary, and so is likely to be near others.
            let new_witnesses = self.witnesses[witnesses_explored..].to_vec();
            witnesses_explored = self.witnesses.len();
            self.explore_seeds(new_witnesses)?;
            for _ in 0..GENERATIONS_IN_A_ROUND {
                if Instant::now() < deadline {
                    self.explore_generation()?;
                }
            }

            for number in self.living_mutants() {
                if Instant::now() >= deadline {
                    return Ok(Ending::OutOfTime);
                }
                self.attempt_to_kill(number)?;
                on_progress(self.killed_count());
            }

            let has_advanced =
                self.features.len() != features_before || self.killed_count() != killed_before;
            idle_rounds = if has_advanced { 0 } else { idle_rounds + 1 };
            self.round += 1;
        }
        Ok(Ending::Done)
    }

    /// For each mutant that never differed from the original, how many inputs ran it. The keys
    /// are the mutants' ids.
    pub fn inputs_without_difference(&self) -> BTreeMap<String, usize> {
        self.mutants
            .iter()
            .filter(|state| !state.is_killed && !state.has_differed)
            .map(|state| (state.mutant.id.clone(), state.inputs_without_difference))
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
