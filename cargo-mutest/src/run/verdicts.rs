//! Has the registered mutants tried, and tells each verdict with its explanation.

use super::baseline::Baseline;
use super::events::Events;
use super::{Context, Order, constants};
use crate::build::Build;
use crate::console::{self, Progress};
use crate::exec::suite::{Kind, Suite};
use crate::explain::{self, Refiner};
use crate::inspect::{self, Inspection};
use crate::model::event::{Event, TestSummary};
use crate::model::mutant::{Instance, Mutant};
use crate::model::text::count;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::schedule::roster::Roster;
use crate::schedule::standing::Standing;
use crate::trace::{Trace, reach};
use crate::trial::journal::Journal;
use crate::trial::{Trials, each};
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct Mutants<'a> {
    pub chosen: &'a [&'a Mutant],
    /// Also those that were built but not chosen.
    pub all: &'a [Mutant],
    pub order: Option<&'a Order>,
    /// Otherwise the first one to be undetected ends the pass with [`NeedsDoctests`].
    pub with_doctests: bool,
}

#[derive(Debug)]
pub struct NeedsDoctests;

impl std::fmt::Display for NeedsDoctests {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a mutant has outlived the tests that were built")
    }
}

/// After an interrupt, what was finished stands.
pub fn get(
    context: Context<'_>,
    baseline: Baseline<'_>,
    (build, snapshot): (&Build, &mut Option<Workspace>),
    Mutants { chosen, all, order, with_doctests }: Mutants<'_>,
    events: &mut Events<'_>,
) -> Result<()> {
    let (project, running) = (context.project, &context.project.options.running);
    let Baseline { suites, mut roster, trace, mut registry, unreachable, executor, whole } = baseline;
    let switched: Vec<&Mutant> = chosen.iter().copied().filter(|mutant| mutant.obstacle.is_none()).collect();
    // A process that is stopped may leave its registry half told, but what a test has reached is linked.
    let instances = switched.iter().flat_map(|mutant| &mutant.instances);
    registry.extend(instances.filter(|it| trace.coverage.is_reached(it.site(it.switch.reach))).map(Instance::address));
    let mut linked = each::registered(&registry, &switched);
    let has_hope = |mutant: &&Mutant| {
        reach::candidates(&trace.coverage, &roster, mutant).iter().any(|it| it.may_kill(&roster, mutant))
    };
    ensure!(with_doctests || switched.iter().all(has_hope), NeedsDoctests);
    let mut journal =
        Journal::open(&project.home, &(build.state.clone() + &events.heading().settings_digest), running.resume)?;
    let killers = journal.earlier.iter().filter_map(|(id, verdict)| Some((id.clone(), verdict.killer.clone()?)));
    let hints: HashMap<String, TestName> = killers.filter(|_| !running.fresh).collect();
    let mut known = if journal.is_resumed { journal.earlier.clone() } else { HashMap::new() };
    known.retain(|_, verdict| verdict.status != Status::Pending);

    if journal.is_resumed {
        let note = format!("reused {} of the run that was interrupted", count(known.len(), "verdict"));
        console::step("Resuming", &note);
        events.tell(Event::Note(note));
    }

    order.inspect(|order| order(&mut linked));
    let mut teller = Teller {
        trace: &trace,
        unreachable,
        functions: HashMap::new(),
        told: HashMap::new(),
        named: HashSet::new(),
        inspected: None,
    };
    all.iter().for_each(|it| teller.functions.entry((&it.file, it.function_start)).or_default().push(it));
    let is_linked: HashSet<&String> = linked.iter().map(|mutant| &mutant.id).collect();
    for mutant in &switched {
        let unlinked = Verdict { status: Status::NoCoverage, ..Verdict::default() };
        if let Some(verdict) = known.get(&mutant.id).or((!is_linked.contains(&mutant.id)).then_some(&unlinked)) {
            teller.tell(&roster, mutant, verdict, events);
        }
    }

    let open: Vec<&Mutant> = linked.iter().copied().filter(|mutant| !known.contains_key(&mutant.id)).collect();
    console::step("Testing", &count(open.len(), "mutant"));
    let (mut progress, has_had_enough) = (Progress::new(open.len()), events.go_on());
    let mut tell = |roster: &Roster, mutant: &Mutant, verdict: &Verdict| {
        ensure!(with_doctests || !verdict.status.is_undetected(), NeedsDoctests);
        journal.add(&mutant.id, verdict)?;
        progress.advance(verdict.status);
        teller.tell(roster, mutant, verdict, events);
        events.go_on()
    };
    let ended = match whole {
        _ if has_had_enough.is_err() => has_had_enough,
        Some(cost) => each::run(&*executor, cost, &open, |mutant, verdict| {
            tell(&roster, mutant, &in_our_names(&trace, &roster, mutant, verdict))
        }),
        None => {
            let mut trials = Trials { coverage: &trace.coverage, hints: &hints, verdicts: known.clone() };
            trials.run((&*executor, project.jobs()), &mut roster, &linked, tell)
        }
    };
    drop(progress);
    if ended.as_ref().is_err_and(|error| error.is::<NeedsDoctests>()) {
        return ended;
    }
    let has_survived = |mutant: &&Mutant| teller.told.get(&mutant.id).is_some_and(|it| it.status == Status::Survived);
    let survivors: Vec<&Mutant> = linked.iter().copied().filter(has_survived).collect();
    let ended = ended.and_then(|()| {
        if whole.is_none() && !survivors.is_empty() {
            let inspections = inspect::run((&*executor, project.jobs()), &roster, &trace.coverage, &survivors)?;
            teller.inspected = Some((Refiner::new(project, all), inspections));
        }
        Ok(())
    });
    drop(executor);
    // There is more to say of them now, and an explanation may name a test that has since proved flaky.
    for mutant in survivors {
        let verdict = teller.told[&mutant.id].clone();
        teller.tell(&roster, mutant, &verdict, events);
    }
    tell_tests(suites, &roster, &teller, events);
    events.tell(Event::Phase("mutants"));
    ended?;
    let needs_rebuild =
        |mutant: &&Mutant| teller.told.get(&mutant.id).unwrap_or(&Verdict::untried(mutant)).needs_rebuild;
    let rebuilds: Vec<&Mutant> = chosen.iter().copied().filter(needs_rebuild).collect();
    if let Some(snapshot) = snapshot.take().filter(|_| !rebuilds.is_empty()) {
        constants::get(context, snapshot, &rebuilds, roster.flaky_names(), (&mut journal, &known), events)?;
    }
    journal.finish()
}

/// Adds to a trial's verdict what the trace knows.
struct Teller<'a> {
    trace: &'a Trace,
    unreachable: BTreeSet<u64>,
    /// By file and start, every mutant of each function, so that every shard explains alike.
    functions: HashMap<(&'a str, usize), Vec<&'a Mutant>>,
    told: HashMap<String, Verdict>,
    /// The tests that reach a mutant.
    named: HashSet<usize>,
    inspected: Option<(Refiner<'a>, HashMap<String, Inspection>)>,
}

impl Teller<'_> {
    fn tell(&mut self, roster: &Roster, mutant: &Mutant, verdict: &Verdict, events: &mut Events<'_>) {
        let (coverage, mut verdict) = (&self.trace.coverage, verdict.clone());
        let candidates = reach::candidates(coverage, roster, mutant);
        if verdict.status.is_undetected() {
            if let Some(test) = &self.trace.silent {
                verdict = Verdict::never_greeted(test);
            } else if mutant.instances.iter().any(|instance| self.unreachable.contains(&instance.function)) {
                let reason = "it also runs where mutest cannot turn it on, in the build or in a detached process";
                verdict = Verdict { tests_completed: verdict.tests_completed, ..Verdict::left_to_rebuild(reason) };
            } else {
                let function = &self.functions[&(&*mutant.file, mutant.function_start)];
                let mut explanation = explain::explain(mutant, verdict.status, function, coverage, roster);
                if let Some((refiner, inspections)) = &self.inspected
                    && let Some(inspection) = inspections.get(&mutant.id)
                {
                    refiner.refine(&mut explanation, mutant, inspection);
                }
                verdict.explanation = Some(explanation);
            }
        }
        let names = candidates.iter().map(|candidate| roster.tests[candidate.test].name.clone());
        verdict.covered_by = names.filter(|_| verdict.status != Status::Pending).collect();
        events.tell(Event::Judged(mutant, &verdict));
        self.named.extend(candidates.iter().map(|candidate| candidate.test));
        verdict.covered_by = Vec::new();
        self.told.insert(mutant.id.clone(), verdict);
    }
}

/// A whole command names its killer as libtest does, and does not say how many tests met the mutant.
fn in_our_names(trace: &Trace, roster: &Roster, mutant: &Mutant, verdict: Verdict) -> Verdict {
    let candidates = reach::candidates(&trace.coverage, roster, mutant);
    if verdict.status.is_undetected() {
        return Verdict { tests_completed: candidates.len(), ..verdict };
    }
    let named = roster.tests.iter().find(|test| test.filter.as_ref().or(Some(&test.name)) == verdict.killer.as_ref());
    let killer = named.or(candidates.first().map(|candidate| &roster.tests[candidate.test]));
    Verdict { killer: killer.map(|test| test.name.clone()), ..verdict }
}

/// A test that stands for a whole suite is listed only if a verdict names it.
fn tell_tests(suites: &[Suite], roster: &Roster, teller: &Teller<'_>, events: &mut Events<'_>) {
    let killers: HashSet<&TestName> = teller.told.values().flat_map(|verdict| &verdict.killer).collect();
    for (index, test) in roster.tests.iter().enumerate().filter(|(_, test)| test.standing != Standing::Ignored) {
        let (suite, flaky) = (&suites[test.suite], test.standing == Standing::Flaky);
        let is_test = test.filter.is_some() || matches!(suite.kind, Kind::Doctest { .. } | Kind::Program);
        if is_test || flaky || teller.named.contains(&index) || killers.contains(&test.name) {
            let (id, name, seconds) = (test.name.clone(), test.name.clone(), test.spent.as_secs_f64());
            let summary = TestSummary { id, name, flaky, reached: test.reached, passed: test.passed, seconds };
            events.tell(Event::Tested(&suite.file, summary));
        }
    }
}
