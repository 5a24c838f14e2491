//! The first part of a round: runs new inputs on the original, and notes what each of them reaches.

use super::{
    CasesByScenario, FIRST_ROUND_WITH_DIRECT_CALLS, Fuzzer, MOST_FAILURES, MutantState, QueuedCase,
};
use crate::search::case::Case;
use crate::search::harness::Answer;
use crate::search::inputs::flatten;
use crate::search::vary::Hints;
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::instructions::{Mode, Site};
use mutest_protocol::search::{End, Request};
use std::collections::BTreeSet;
use std::rc::Rc;
use xxhash_rust::xxh3::xxh3_64;

const INPUTS_IN_A_GENERATION: usize = 250;
/// A new input gets this fuel, or [`FUEL_FACTOR`] times what the cheapest example of its scenario
/// used if that is more. Inputs that cost more would use up the time.
const LEAST_FUEL: u64 = 6_000;
const FUEL_FACTOR: u64 = 4;
/// A mutant keeps this many cases of each scenario even if they ran nothing new. A site that few
/// inputs reach needs more cases to vary than coverage alone would keep.
const LEAST_CASES_FOR_A_SITE: usize = 8;
/// The index of the site that runs whenever its function does.
const FUNCTION_SITE: usize = 0;

/// The sites of which each reply says whether they ran.
#[derive(Default)]
pub struct Watches {
    /// The lines that ask a process to watch the sites.
    requests: String,
    /// What each site stands for, in the order of the requests.
    sites: Vec<Watch>,
}

/// What it means that a watched site ran.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Watch {
    /// The number of a mutant.
    mutant: usize,
    reach: Reach,
}

/// How near a case came to a mutant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Code,
    Function,
}

/// Where a case comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// The case is an example or a witness.
    Seed,
    /// The case is a random variation of another.
    Generated,
}

impl Watches {
    pub fn of(mutants: &[&Mutant]) -> Watches {
        let mut watches = Watches::default();
        for (number, mutant) in mutants.iter().enumerate() {
            for instance in &mutant.instances {
                watches.add(instance.site(instance.switch.reach), number, Reach::Code);
                watches.add(instance.site(FUNCTION_SITE), number, Reach::Function);
            }
        }
        watches
    }

    fn add(&mut self, site: Site, mutant: usize, reach: Reach) {
        self.requests += &format!("{}\n", Request::Watch(site));
        self.sites.push(Watch { mutant, reach });
    }
}

impl MutantState<'_> {
    fn cases_reaching(&mut self, reach: Reach) -> &mut CasesByScenario {
        match reach {
            Reach::Code => &mut self.reaching_code,
            Reach::Function => &mut self.reaching_function,
        }
    }
}

impl Fuzzer<'_> {
    /// Runs the examples of the scenarios that join the search in this round.
    pub(super) fn explore_examples(&mut self) -> Result<()> {
        let mut cases = Vec::new();
        for (number, built) in self.comparer.scenarios().iter().enumerate() {
            if self.first_round_of(number) == self.round {
                cases.extend(Case::examples_of(number, built));
            }
        }
        self.explore_seeds(cases)
    }

    fn first_round_of(&self, scenario: usize) -> usize {
        if self.comparer.scenarios()[scenario]
            .scenario
            .is_direct_call()
        {
            FIRST_ROUND_WITH_DIRECT_CALLS
        } else {
            0
        }
    }

    /// Runs examples or witnesses. Each of them that returns joins the corpus.
    pub(super) fn explore_seeds(&mut self, seeds: Vec<Case>) -> Result<()> {
        self.explore(seeds, Source::Seed)
    }

    /// Makes new inputs from the known ones, and runs them.
    pub(super) fn explore_generation(&mut self) -> Result<()> {
        let generation = (0..INPUTS_IN_A_GENERATION)
            .filter_map(|_| self.generate_case())
            .collect();
        self.explore(generation, Source::Generated)
    }

    /// A variation of a known case. It is `None` if it has run before, or its scenario is not in
    /// the search.
    fn generate_case(&mut self) -> Option<Case> {
        let scenarios = self.comparer.scenarios();
        let parent = self.choose_parent()?;
        let donor = self.varier.random.choice(&self.corpus).unwrap_or(&parent);
        let donor_slots = flatten(&scenarios[donor.scenario].holes, &donor.inputs);
        let hints = Hints {
            misses: &parent.reply.misses,
            donated: donor_slots.iter().map(|slot| slot.input).collect(),
        };
        let holes = &scenarios[parent.scenario].holes;
        let inputs = self.varier.vary(holes, &parent.inputs, &hints);

        let scenario = &self.scenarios[parent.scenario];
        let fuel = scenario.fuel.unwrap_or(LEAST_FUEL);
        let case = Case::new(parent.scenario, parent.example, inputs, fuel);
        let is_new = self.generated.insert(xxh3_64(case.request.as_bytes()));
        (is_new && !scenario.is_dropped()).then_some(case)
    }

    /// The case to vary. Six times in eight, it is one that came near a random living mutant.
    /// Otherwise, it is any case of the corpus, or any example.
    fn choose_parent(&mut self) -> Option<Rc<Case>> {
        let living = self.living_mutants();
        let random = &mut self.varier.random;
        let mutant = &self.mutants[*random.choice(&living)?];
        let nearest = if mutant.reaching_code.is_empty() {
            &mutant.reaching_function
        } else {
            &mutant.reaching_code
        };
        match random.u8(..8) {
            0..6 if !nearest.is_empty() => {
                let cases = random.choice(nearest.values())?;
                // The later of two draws is taken, because later cases have come farther.
                let first_draw = random.usize(..cases.len());
                let second_draw = random.usize(..cases.len());
                Some(Rc::clone(&cases[first_draw.max(second_draw)]))
            }
            0..4 | 6 if !self.corpus.is_empty() => random.choice(&self.corpus).cloned(),
            _ => self.choose_example().map(Rc::new),
        }
    }

    /// A random example as a case to vary. The case itself never runs, so it needs no fuel.
    fn choose_example(&mut self) -> Option<Case> {
        let scenarios = self.comparer.scenarios();
        let number = self.varier.random.choice(0..scenarios.len())?;
        if self.round < self.first_round_of(number) {
            return None;
        }
        let examples = &scenarios[number].examples;
        let index = self.varier.random.usize(..examples.len());
        Some(Case::new(number, index, examples[index].inputs.clone(), 0))
    }

    fn explore(&mut self, cases: Vec<Case>, source: Source) -> Result<()> {
        let known_features = Request::Known(self.features.clone());
        let setup = format!("{}{known_features}\n", self.watches.requests);
        let to_run: Vec<&Case> = cases.iter().collect();
        let answers = match source {
            Source::Seed => self.comparer.run_all(&Mode::Trace, &setup, &to_run)?,
            Source::Generated => self.comparer.run(&Mode::Trace, &setup, &to_run)?,
        };
        for (mut case, answer) in cases.into_iter().zip(answers) {
            if let Answer::Lost(_) = answer {
                self.record_loss(case.scenario, source);
                continue;
            }
            case.reply = answer.into_reply();
            match source {
                _ if case.reply.end == End::Returned => self.record_return(case, source),
                Source::Generated => self.faults.record(case),
                // A test may well expect the panic of its own example.
                Source::Seed => {}
            }
        }
        self.features.sort_unstable();
        self.features.dedup();
        Ok(())
    }

    /// Counts a lost process against its scenario. A seed that is lost drops the scenario at once.
    fn record_loss(&mut self, scenario: usize, source: Source) {
        self.scenarios[scenario].failures += match source {
            Source::Seed => MOST_FAILURES,
            Source::Generated => 1,
        };
    }

    /// Files a case that returned under each mutant that it came near, and adds it to the corpus
    /// if it is a seed or ran something new.
    fn record_return(&mut self, mut case: Case, source: Source) {
        if source == Source::Seed {
            let fuel = LEAST_FUEL.max(FUEL_FACTOR * case.reply.iterations);
            let scenario = &mut self.scenarios[case.scenario];
            scenario.fuel = Some(scenario.fuel.map_or(fuel, |known| known.min(fuel)));
            case = case.with_fuel(fuel);
        }
        let sites_run = case.reply.reached.iter();
        let reached: BTreeSet<Watch> = sites_run
            .map(|&index| self.watches.sites[index as usize])
            .collect();
        let is_first_to_reach = reached.iter().any(|watch| {
            let known = self.mutants[watch.mutant].cases_reaching(watch.reach);
            !known.contains_key(&case.scenario)
        });
        let has_new_features = !case.reply.features.is_empty();
        let is_in_corpus = source == Source::Seed || has_new_features || is_first_to_reach;
        self.features.append(&mut case.reply.features);

        let case = Rc::new(case);
        for watch in reached {
            let mutant = &mut self.mutants[watch.mutant];
            let known = mutant
                .cases_reaching(watch.reach)
                .entry(case.scenario)
                .or_default();
            if is_in_corpus || known.len() < LEAST_CASES_FOR_A_SITE {
                known.push(Rc::clone(&case));
            }
            if watch.reach == Reach::Code && !mutant.is_killed {
                let case = Rc::clone(&case);
                mutant.queue.push(QueuedCase { case, is_in_corpus });
            }
        }
        if is_in_corpus {
            self.corpus.push(case);
        }
    }
}
