//! Looks for inputs on which a mutant and the original differ.
//!
//! A round breeds inputs on the original alone, keeping those that run something new, and then
//! tries each mutant on the inputs that ran its code.

use super::compare::{Case, Comparer, Difference};
use super::harness::Loss;
use super::shrink::weight;
use super::vary::{Varier, flatten};
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{End, Input, Place, Request};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::time::Instant;

const GENERATIONS: usize = 6;
const INPUTS_FOR_A_GENERATION: usize = 250;
/// The most inputs that one mutant meets in a round.
const QUOTA: u64 = 300;
/// The search ends after this many rounds that found nothing new.
const TIMEOUT: usize = 12;
/// Direct calls wait, so that a test goes through the project's own entry points where it can.
const FIRST_DIRECT_ROUND: usize = 1;
/// A scenario is dropped after this many inputs that crashed, or whose results were not steady.
const MOST_CRASHES: usize = 6;
/// A mutant is given up after this many rounds in which it ended its process.
const MOST_LOSSES: usize = 2;
/// An input may cost this much, or a few times its scenario's cheapest example. Costly inputs would eat the time.
const LEAST_FUEL: u64 = 6_000;
/// What the inputs that one mutant meets in a round may cost together.
const FUEL_FOR_A_MUTANT: u64 = 300_000;
const EXAMPLE_FUEL: u64 = 2_000_000;

/// What the search knows of one mutant.
#[derive(Default)]
pub struct Target {
    pub is_killed: bool,
    /// Some input showed a difference, though perhaps none that a test can rely on.
    pub has_differed: bool,
    /// The inputs that ran it and showed no difference.
    pub alike: usize,
    /// The kept inputs that ran its code, and those that ran its function, by scenario.
    leads: [BTreeMap<usize, Vec<Rc<Case>>>; 2],
    /// The inputs of this round that ran its code, each with whether it was kept.
    waiting: Vec<(bool, Rc<Case>)>,
    witnesses_met: usize,
    /// The rounds in which it crashed, or ran into a limit.
    losses: usize,
}

pub struct Search<'a> {
    comparer: &'a Comparer<'a>,
    mutants: &'a [&'a Mutant],
    varier: Varier<'a>,
    pub targets: Vec<Target>,
    /// The requests that watch sites, and for each its mutant and which of its `leads` it fills.
    watches: (String, Vec<(usize, usize)>),
    features: Vec<u32>,
    kept: Vec<Rc<Case>>,
    seen: HashSet<u64>,
    fuel: Vec<Option<u64>>,
    crashes: Vec<usize>,
    /// Inputs that tell some mutant apart.
    pub witnesses: Vec<Case>,
    /// The simplest input for each place at which the original panicked.
    pub panics: BTreeMap<Place, Case>,
    /// Likewise for each scenario that used up its fuel.
    pub endless: BTreeMap<usize, Case>,
    /// The scenarios that did what the sandbox forbids with their own example.
    pub breaches: BTreeSet<usize>,
}

impl<'a> Search<'a> {
    pub fn new(
        comparer: &'a Comparer<'a>,
        mutants: &'a [&'a Mutant],
        varier: Varier<'a>,
    ) -> Search<'a> {
        let mut watches = (String::new(), Vec::new());
        for (number, mutant) in mutants.iter().enumerate() {
            for (instance, lead) in mutant
                .instances
                .iter()
                .flat_map(|instance| [(instance, 0), (instance, 1)])
            {
                watches.0 += &format!(
                    "{}\n",
                    Request::Watch(instance.site([instance.switch.reach, 0][lead]))
                );
                watches.1.push((number, lead));
            }
        }
        let (features, kept, seen, witnesses, panics, endless, breaches) = Default::default();
        let (fuel, crashes) = (
            vec![None; comparer.built.len()],
            vec![0; comparer.built.len()],
        );
        let targets = mutants.iter().map(|_| Target::default()).collect();
        Search {
            comparer,
            mutants,
            varier,
            targets,
            watches,
            features,
            kept,
            seen,
            fuel,
            crashes,
            witnesses,
            panics,
            endless,
            breaches,
        }
    }

    /// Gives `false` if the time ran out first. `progress` hears how many mutants have been told apart.
    pub fn run(&mut self, deadline: Instant, progress: &mut dyn FnMut(usize)) -> Result<bool> {
        let (mut round, mut idle, mut planted) = (0, 0, 0);
        while idle < TIMEOUT && !self.alive().is_empty() {
            let before = (self.features.len(), self.alive().len());
            if round == 0 || round == FIRST_DIRECT_ROUND {
                self.plant(round > 0)?;
            }
            // A shrunk input lies on one boundary, and so is likely to be near others.
            let witnesses =
                self.witnesses[std::mem::replace(&mut planted, self.witnesses.len())..].to_vec();
            self.explore(witnesses, true)?;
            for _ in 0..GENERATIONS {
                if Instant::now() < deadline {
                    let generation = (0..INPUTS_FOR_A_GENERATION)
                        .filter_map(|_| self.vary(round >= FIRST_DIRECT_ROUND))
                        .collect();
                    self.explore(generation, false)?;
                }
            }
            for number in self.alive() {
                if Instant::now() >= deadline {
                    return Ok(false);
                }
                self.try_inputs(number)?;
                progress(self.mutants.len() - self.alive().len());
            }
            idle = if before == (self.features.len(), self.alive().len()) {
                idle + 1
            } else {
                0
            };
            round += 1;
        }
        Ok(true)
    }

    fn alive(&self) -> Vec<usize> {
        (0..self.targets.len())
            .filter(|&number| !self.targets[number].is_killed)
            .collect()
    }

    /// Tries the scenarios on their own examples.
    fn plant(&mut self, direct: bool) -> Result<()> {
        let built = self
            .comparer
            .built
            .iter()
            .enumerate()
            .filter(|(_, it)| it.scenario.is_direct == direct);
        let examples = built.flat_map(|(number, built)| {
            let examples = built.examples.iter().enumerate();
            examples.map(move |(example, (inputs, _))| {
                Case::new(number, example, inputs.clone(), EXAMPLE_FUEL)
            })
        });
        self.explore(examples.collect(), true)
    }

    /// A variation of an input that came near some living mutant, or else of any input.
    fn vary(&mut self, may_call: bool) -> Option<Case> {
        let (built, alive) = (self.comparer.built, self.alive());
        let random = &mut self.varier.random;
        let leads = self.targets[*random.choice(&alive)?]
            .leads
            .iter()
            .find(|leads| !leads.is_empty());
        let fresh;
        let parent: &Case = match (random.u8(..8), leads) {
            (0..6, Some(leads)) => {
                let cases = random.choice(leads.values())?;
                // The latest have come farthest.
                &cases[random.usize(..cases.len()).max(random.usize(..cases.len()))]
            }
            (0..4 | 6, _) if !self.kept.is_empty() => random.choice(&self.kept)?,
            _ => {
                let number = random
                    .choice(0..built.len())
                    .filter(|&it| may_call || !built[it].scenario.is_direct)?;
                let example = random.usize(..built[number].examples.len());
                fresh = Case::new(
                    number,
                    example,
                    built[number].examples[example].0.clone(),
                    0,
                );
                &fresh
            }
        };
        let donor = random.choice(&self.kept).map_or(parent, |donor| donor);
        let donated: Vec<&Input> = flatten(&self.comparer.holes[donor.scenario], &donor.inputs)
            .iter()
            .map(|it| it.2)
            .collect();
        let inputs = self.varier.vary(
            &self.comparer.holes[parent.scenario],
            &parent.inputs,
            &parent.reply.misses,
            &donated,
        );
        let case = Case::new(
            parent.scenario,
            parent.example,
            inputs,
            self.fuel[parent.scenario].unwrap_or(LEAST_FUEL),
        );
        let is_new = self
            .seen
            .insert(xxhash_rust::xxh3::xxh3_64(case.request.as_bytes()));
        (is_new && self.crashes[case.scenario] < MOST_CRASHES).then_some(case)
    }

    fn explore(&mut self, cases: Vec<Case>, are_examples: bool) -> Result<()> {
        let start = format!(
            "{}{}\n",
            self.watches.0,
            Request::Known(self.features.clone())
        );
        let answers = match are_examples {
            true => self.comparer.ask_all(&Mode::Trace, &start, &cases)?,
            false => self.comparer.ask(&Mode::Trace, &start, &cases)?,
        };
        for (mut case, answer) in cases.into_iter().zip(answers) {
            let scenario = case.scenario;
            case.reply = answer.unwrap_or_else(|loss| {
                self.crashes[scenario] += if are_examples { MOST_CRASHES } else { 1 };
                self.breaches
                    .extend((are_examples && loss == Loss::Breach).then_some(scenario));
                Default::default()
            });
            let keep_simpler = |known: &mut Case| {
                if weight(&case.inputs) < weight(&known.inputs) {
                    *known = case.clone();
                }
            };
            match case.reply.end {
                End::Returned => self.admit(case, are_examples),
                // A test may well expect the panic of its own example.
                _ if are_examples => {}
                End::Panicked => {
                    _ = self
                        .panics
                        .entry(case.reply.place.clone())
                        .and_modify(keep_simpler)
                        .or_insert(case)
                }
                End::Endless => {
                    _ = self
                        .endless
                        .entry(scenario)
                        .and_modify(keep_simpler)
                        .or_insert(case)
                }
                End::Invalid => {}
            }
        }
        self.features.sort_unstable();
        self.features.dedup();
        Ok(())
    }

    fn admit(&mut self, mut case: Case, is_example: bool) {
        if is_example {
            let (fuel, known) = (
                LEAST_FUEL.max(4 * case.reply.iterations),
                &mut self.fuel[case.scenario],
            );
            *known = Some(fuel.min(known.unwrap_or(fuel)));
            case = case.with_fuel(fuel);
        }
        let reached: BTreeSet<(usize, usize)> = case
            .reply
            .reached
            .iter()
            .map(|&it| self.watches.1[it as usize])
            .collect();
        let is_first = |&(number, lead): &(usize, usize)| {
            !self.targets[number].leads[lead].contains_key(&case.scenario)
        };
        let is_kept = is_example || !case.reply.features.is_empty() || reached.iter().any(is_first);
        self.features.append(&mut case.reply.features);
        let case = Rc::new(case);
        for (number, lead) in reached {
            let target = &mut self.targets[number];
            // A site that few inputs reach needs more of them to breed from than coverage alone would keep.
            let leads = target.leads[lead].entry(case.scenario).or_default();
            leads.extend((is_kept || leads.len() < 8).then(|| case.clone()));
            target
                .waiting
                .extend((lead == 0 && !target.is_killed).then(|| (is_kept, case.clone())));
        }
        self.kept.extend(is_kept.then_some(case));
    }

    fn try_inputs(&mut self, number: usize) -> Result<()> {
        let (target, mutant) = (&mut self.targets[number], self.mutants[number]);
        let mut waiting = std::mem::take(&mut target.waiting);
        waiting.retain(|(_, case)| self.crashes[case.scenario] < MOST_CRASHES);
        if waiting.is_empty() || target.losses >= MOST_LOSSES {
            return Ok(());
        }
        self.varier.random.shuffle(&mut waiting);
        waiting.sort_by_key(|(is_kept, _)| !is_kept);
        let mut spent = 0;
        waiting.retain(|(is_kept, case)| {
            spent += case.reply.iterations.max(FUEL_FOR_A_MUTANT / QUOTA);
            *is_kept || spent <= FUEL_FOR_A_MUTANT
        });
        let known =
            &self.witnesses[std::mem::replace(&mut target.witnesses_met, self.witnesses.len())..];
        let cases: Vec<&Case> = known
            .iter()
            .chain(waiting.iter().map(|(_, case)| &**case))
            .collect();
        let differences = self.comparer.differences(mutant, &cases)?;
        target.is_killed = differences[..known.len()].contains(&Difference::Value);
        target.losses += usize::from(differences.contains(&Difference::Lost));
        target.has_differed |= differences.iter().any(|it| *it != Difference::None);
        target.alike += differences[known.len()..]
            .iter()
            .filter(|it| **it == Difference::None)
            .count();
        let mut telling: Vec<_> = differences
            .into_iter()
            .zip(cases)
            .filter(|(it, _)| it.is_telling())
            .collect();
        let built = self.comparer.built;
        telling.sort_by_cached_key(|(difference, case)| {
            let (steps, subject) = built[case.scenario].scenario.plain(&case.inputs);
            let scenario = &built[case.scenario].scenario;
            (
                scenario.is_direct,
                scenario.is_private,
                *difference,
                steps.len() + subject.len(),
            )
        });
        let mut scenarios = BTreeSet::new();
        telling.retain(|(_, case)| !target.is_killed && scenarios.insert(case.scenario));
        for (difference, case) in telling.into_iter().take(3) {
            if let Some(witness) = self.comparer.witness(mutant, case, difference)? {
                target.is_killed = true;
                self.witnesses.push(witness);
                break;
            }
            self.crashes[case.scenario] += 1;
        }
        Ok(())
    }
}
