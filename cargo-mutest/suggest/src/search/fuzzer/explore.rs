//! The first part of a round: runs new inputs on the original, and notes what each of them reaches.

use super::queue::{Pass, Promise, QueuedCase};
use super::watches::Reach;
use super::{CasesByScenario, FIRST_ROUND_WITH_DIRECT_CALLS, Fuzzer, MOST_FAILURES, MutantState};
use crate::search::case::Case;
use crate::search::harness::{Answer, CONFINED_WEIGHT, Weight};
use crate::search::inputs::flatten;
use crate::search::vary::Hints;
use anyhow::Result;
use mutest_protocol::instructions::Mode;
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
/// What the cases of a generation may weigh together.
const WEIGHT_OF_A_GENERATION: Weight = 600;

/// Where a case comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Example,
    Witness,
    /// The case is one step from an example.
    Neighbour,
    /// The case is a random variation of another.
    Generated,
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
        self.explore(cases, Source::Example)
    }

    fn first_round_of(&self, scenario: usize) -> usize {
        let is_cheap = self.comparer.needs(scenario).weight < CONFINED_WEIGHT;
        if is_cheap
            && self.comparer.scenarios()[scenario]
                .scenario
                .is_direct_call()
        {
            FIRST_ROUND_WITH_DIRECT_CALLS
        } else {
            0
        }
    }

    /// Keeps a witness, and offers it to the other mutants that it runs. A shrunk input lies on one
    /// boundary, and so is likely to be near others.
    pub(super) fn add_witness(&mut self, witness: Case) -> Result<()> {
        self.witnesses.push(witness.clone());
        self.explore(vec![witness], Source::Witness)
    }

    /// Makes new inputs from the known ones of one kind, and runs them.
    pub(super) fn explore_generation(&mut self, pass: Pass) -> Result<()> {
        let mut targets = self.living_mutants();
        targets.retain(|&number| self.mutants[number].is_served_by(pass, self.comparer));
        if pass == Pass::Costly {
            targets.retain(|&number| self.allowance_for_costly(number) > 0);
        }
        let mut generation = Vec::new();
        let mut weight = 0;
        for _ in 0..INPUTS_IN_A_GENERATION {
            if weight < WEIGHT_OF_A_GENERATION
                && let Some(&target) = self.varier.random.choice(&targets)
                && let Some(parent) = self.choose_parent(target, pass)
                && let Some(case) = self.variation_of(&parent, target)
            {
                weight += self.comparer.needs(case.scenario).weight;
                generation.push(case);
            }
        }
        self.explore(generation, Source::Generated)
    }

    /// A variation of a known case. It is `None` if it has run before, or its scenario is not in
    /// the search.
    fn variation_of(&mut self, parent: &Rc<Case>, target: usize) -> Option<Case> {
        self.varier.nearby = Rc::clone(&self.mutants[target].nearby_literals);
        let scenarios = self.comparer.scenarios();
        let donor = self.varier.random.choice(&self.corpus).unwrap_or(parent);
        let donor_slots = flatten(&scenarios[donor.scenario].holes, &donor.inputs);
        let hints = Hints {
            misses: &parent.reply.misses,
            donated: donor_slots.iter().map(|slot| slot.input).collect(),
            is_careful: self.comparer.is_costly(parent),
        };
        let holes = &scenarios[parent.scenario].holes;
        let inputs = self.varier.vary(holes, &parent.inputs, &hints);

        let scenario = &self.scenarios[parent.scenario];
        let fuel = scenario.fuel.unwrap_or(LEAST_FUEL);
        let case = Case::new(parent.scenario, parent.example, inputs, fuel);
        (!scenario.is_dropped() && self.is_new(&case)).then_some(case)
    }

    /// Whether this is the first time that the case has been made.
    pub(super) fn is_new(&mut self, case: &Case) -> bool {
        self.generated.insert(xxh3_64(case.request.as_bytes()))
    }

    /// The case to vary. Six times in eight, it is one that came near the `target` mutant.
    /// Otherwise, it is any case of the corpus, or any example.
    fn choose_parent(&mut self, target: usize, pass: Pass) -> Option<Rc<Case>> {
        let random = &mut self.varier.random;
        let mutant = &self.mutants[target];
        let nearest = mutant.nearest_cases(pass, self.comparer);
        let parent = match random.u8(..8) {
            0..6 if !nearest.is_empty() => {
                let mut cases = *random.choice(&nearest)?;
                if pass == Pass::Costly {
                    let draws = [cases, *random.choice(&nearest)?].into_iter();
                    cases = draws
                        .min_by_key(|it| mutant.distance_to(&self.scenarios[it[0].scenario]))?;
                }
                // The later of two draws is taken, because later cases have come farther.
                let first_draw = random.usize(..cases.len());
                let second_draw = random.usize(..cases.len());
                Rc::clone(&cases[first_draw.max(second_draw)])
            }
            0..4 | 6 if !self.corpus.is_empty() => random.choice(&self.corpus).cloned()?,
            _ => Rc::new(self.choose_example()?),
        };
        let weight = self.comparer.needs(parent.scenario).weight;
        (Pass::of(weight) == pass).then_some(parent)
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

    pub(super) fn explore(&mut self, cases: Vec<Case>, source: Source) -> Result<()> {
        let known_features = Request::Known(self.features.clone());
        let setup = format!("{}{known_features}\n", self.watches.requests);
        let to_run: Vec<&Case> = cases.iter().collect();
        let answers = match source {
            Source::Generated | Source::Neighbour => {
                self.comparer.run(&Mode::Trace, &setup, &to_run)?
            }
            _ => self.comparer.run_all(&Mode::Trace, &setup, &to_run)?,
        };
        for (mut case, answer) in cases.into_iter().zip(answers) {
            if let Answer::Lost(_) = answer {
                self.record_loss(case.scenario, source);
                continue;
            }
            case.reply = answer.into_reply();
            let is_direct_call = self.comparer.scenarios()[case.scenario]
                .scenario
                .is_direct_call();
            match source {
                _ if case.reply.end == End::Returned => self.record_return(case, source),
                Source::Generated | Source::Neighbour => self.faults.record(case),
                Source::Example if is_direct_call => self.faults.record(case),
                Source::Example => self.faults.expect(&case),
                Source::Witness => {}
            }
        }
        self.features.sort_unstable();
        self.features.dedup();
        Ok(())
    }

    /// Counts a lost process against its scenario. An example that is lost drops the scenario at once.
    fn record_loss(&mut self, scenario: usize, source: Source) {
        self.scenarios[scenario].failures += match source {
            Source::Example | Source::Witness => MOST_FAILURES,
            Source::Generated | Source::Neighbour => 1,
        };
    }

    /// Files a case that returned under each mutant that it came near, and adds it to the corpus
    /// unless it is a variation that ran nothing new.
    fn record_return(&mut self, mut case: Case, source: Source) {
        let is_seed = matches!(source, Source::Example | Source::Witness);
        if is_seed {
            let fuel = LEAST_FUEL.max(FUEL_FACTOR * case.reply.iterations);
            let scenario = &mut self.scenarios[case.scenario];
            scenario.fuel = Some(scenario.fuel.map_or(fuel, |known| known.min(fuel)));
            case = case.with_fuel(fuel);
        }
        let reached = self.watches.reached_by(&case.reply);
        if source == Source::Witness
            && let Some(witness) = self.witnesses.last_mut()
        {
            let in_code = reached.iter().filter(|watch| watch.reach == Reach::Code);
            let ids = in_code.map(|watch| self.mutants[watch.mutant].mutant.id.clone());
            witness.reached_mutants = Some(BTreeSet::from_iter(ids));
        }
        let is_first_to_reach = reached.iter().any(|watch| {
            let known = self.mutants[watch.mutant].cases_reaching(watch.reach);
            !known.contains_key(&case.scenario)
        });
        let has_new_features = !case.reply.features.is_empty();
        let mut is_in_corpus = is_seed || has_new_features || is_first_to_reach;
        let promise = match source {
            Source::Witness => Promise::Witness,
            _ if self.comparer.is_costly(&case) => self.promise_of_costly(&case, source),
            _ if is_in_corpus => Promise::NewCode,
            _ => Promise::Ordinary,
        };
        is_in_corpus |= promise == Promise::NewCode;
        let weight = self.comparer.needs(case.scenario).weight;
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
                mutant.queue.push(QueuedCase {
                    case,
                    promise,
                    weight,
                });
            }
        }
        if is_in_corpus {
            self.corpus.push(case);
        }
    }

    /// Most requests end as some earlier one has, so only a few are worth a try on each mutant.
    fn promise_of_costly(&mut self, case: &Case, source: Source) -> Promise {
        let reply = &case.reply;
        let path = xxh3_64(format!("{:?}", reply.reached).as_bytes());
        let is_new_path = self.behaviours.insert(path);
        let is_new_result = self.behaviours.insert(path ^ reply.digest);
        if is_new_path || !reply.features.is_empty() {
            Promise::NewCode
        } else if is_new_result || source == Source::Neighbour {
            Promise::NewResult
        } else {
            Promise::Ordinary
        }
    }
}
