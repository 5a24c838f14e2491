//! Has the registered mutants tried, and tells each verdict with its explanation.

use super::baseline::{Baseline, Place};
use super::events::Events;
use super::explainer::Explainer;
use super::{Order, constants};
use crate::explain::Refiner;
use crate::inspect;
use anyhow::{Result, ensure};
use mutest_engine::build::Build;
use mutest_engine::model::event::{Event, Phase};
use mutest_engine::model::mutant::{Instance, Mutant};
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::{Status, Verdict};
use mutest_engine::progress::{self, Progress};
use mutest_engine::verdict::schedule::Pool;
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::trace::{Trace, reach};
use mutest_engine::verdict::trial::journal::Journal;
use mutest_engine::verdict::trial::{Trials, each};
use mutest_engine::workspace::Workspace;
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Clone, Copy)]
pub struct Mutants<'a> {
    pub chosen: &'a [&'a Mutant],
    /// Also those that were built but not chosen.
    pub all: &'a [Mutant],
    pub order: Option<&'a Order>,
    /// Otherwise the first one to be undetected ends the trials with [`NeedsDoctests`].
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
    place @ Place {
        context,
        environment,
        ..
    }: Place<'_>,
    Baseline {
        suites,
        test_set,
        trace,
        whole,
    }: &mut Baseline,
    (build, unreachable, snapshot): (&Build, BTreeSet<u64>, &mut Option<Workspace>),
    Mutants {
        chosen,
        all,
        order,
        with_doctests,
    }: Mutants<'_>,
    events: &mut Events<'_>,
) -> Result<()> {
    let (project, running) = (context.project, &context.project.options.running);
    let (executor, mut registry) = (
        place.executor(suites, whole.as_ref().map(|it| &it.0)),
        environment.registered()?,
    );
    let switched: Vec<&Mutant> = chosen
        .iter()
        .copied()
        .filter(|mutant| mutant.obstacle.is_none())
        .collect();
    // A process that is stopped may leave its registry half told, but what a test has reached is linked.
    let instances = switched.iter().flat_map(|mutant| &mutant.instances);
    registry.extend(
        instances
            .filter(|it| trace.coverage.is_reached(it.site(it.switch.reach)))
            .map(Instance::address),
    );
    let mut linked = each::registered(&registry, &switched);
    let can_be_killed = |mutant: &&Mutant| {
        reach::candidates(&trace.coverage, test_set, mutant)
            .iter()
            .any(|it| it.may_kill(test_set, mutant))
    };
    ensure!(
        with_doctests || switched.iter().all(can_be_killed),
        NeedsDoctests
    );
    let mut journal = Journal::open(
        &project.home,
        &(build.state.clone() + &events.heading().settings_digest),
        running.resume,
    )?;
    let hints = if running.fresh {
        HashMap::new()
    } else {
        std::mem::take(&mut journal.killers)
    };
    let mut known = if journal.is_resumed {
        journal.earlier.clone()
    } else {
        HashMap::new()
    };
    known.retain(|_, verdict| verdict.status != Status::Pending);

    if journal.is_resumed {
        let note = format!(
            "reused {} of the run that was interrupted",
            count(known.len(), "verdict")
        );
        progress::step("Resuming", &note);
        events.emit(Event::Note(note));
    }

    order.inspect(|order| order(&mut linked));
    let mut explainer = Explainer::new(trace, unreachable, all);
    let is_linked: HashSet<&String> = linked.iter().map(|mutant| &mutant.id).collect();
    for mutant in &switched {
        let unlinked = Verdict {
            status: Status::NoCoverage,
            ..Verdict::default()
        };
        if let Some(verdict) = known
            .get(&mutant.id)
            .or((!is_linked.contains(&mutant.id)).then_some(&unlinked))
        {
            explainer.tell(test_set, mutant, verdict, events);
        }
    }

    let open: Vec<&Mutant> = linked
        .iter()
        .copied()
        .filter(|mutant| !known.contains_key(&mutant.id))
        .collect();
    progress::step("Testing", &count(open.len(), "mutant"));
    let (mut progress, should_stop) = (Progress::new(open.len()), events.go_on());
    let mut tell = |test_set: &TestSet, mutant: &Mutant, verdict: &Verdict| {
        ensure!(
            with_doctests || !verdict.status.is_undetected(),
            NeedsDoctests
        );
        journal.add(&mutant.id, verdict)?;
        progress.advance(verdict.status);
        explainer.tell(test_set, mutant, verdict, events);
        events.go_on()
    };
    let ended = match whole {
        _ if should_stop.is_err() => should_stop,
        Some((_, cost)) => each::run(&*executor, *cost, &open, |mutant, verdict| {
            tell(
                test_set,
                mutant,
                &in_our_names(trace, test_set, mutant, verdict),
            )
        }),
        None => {
            let mut trials = Trials {
                coverage: &trace.coverage,
                hints: &hints,
                verdicts: known.clone(),
            };
            trials.run(
                Pool {
                    executor: &*executor,
                    jobs: project.jobs(),
                },
                test_set,
                &linked,
                tell,
            )
        }
    };
    drop(progress);
    if ended
        .as_ref()
        .is_err_and(|error| error.is::<NeedsDoctests>())
    {
        test_set
            .tests
            .iter_mut()
            .for_each(|test| (test.reached, test.passed) = (0, 0));
        return ended;
    }
    let has_survived = |mutant: &&Mutant| {
        explainer
            .told
            .get(&mutant.id)
            .is_some_and(|it| it.status == Status::Survived)
    };
    let survivors: Vec<&Mutant> = linked.iter().copied().filter(has_survived).collect();
    let ended = ended.and_then(|()| {
        if whole.is_none() && !survivors.is_empty() {
            let inspections = inspect::run(
                Pool {
                    executor: &*executor,
                    jobs: project.jobs(),
                },
                test_set,
                &trace.coverage,
                &survivors,
            )?;
            explainer.inspected = Some((Refiner::new(project, all), inspections));
        }
        Ok(())
    });
    drop(executor);
    // There is more to say of them now, and an explanation may name a test that has since proved flaky.
    for mutant in survivors {
        let verdict = explainer.told[&mutant.id].clone();
        explainer.tell(test_set, mutant, &verdict, events);
    }
    explainer.tell_tests(suites, test_set, events);
    events.emit(Event::PhaseEnded(Phase::Mutants));
    ended?;
    let needs_rebuild = |mutant: &&Mutant| {
        explainer
            .told
            .get(&mutant.id)
            .unwrap_or(&Verdict::from_build(mutant))
            .needs_rebuild
    };
    let rebuilds: Vec<&Mutant> = chosen.iter().copied().filter(needs_rebuild).collect();
    if let Some(snapshot) = snapshot.take().filter(|_| !rebuilds.is_empty()) {
        constants::get(
            context,
            snapshot,
            &rebuilds,
            test_set.flaky_names(),
            (&mut journal, &known),
            events,
        )?;
    }
    journal.finish()
}

/// A whole command names its killer as libtest does, and does not say how many tests met the mutant.
fn in_our_names(trace: &Trace, test_set: &TestSet, mutant: &Mutant, verdict: Verdict) -> Verdict {
    let candidates = reach::candidates(&trace.coverage, test_set, mutant);
    if verdict.status.is_undetected() {
        return Verdict {
            tests_completed: candidates.len(),
            ..verdict
        };
    }
    let named = test_set
        .tests
        .iter()
        .find(|test| test.filter.as_ref().or(Some(&test.name)) == verdict.killer.as_ref());
    let killer = named.or(candidates
        .first()
        .map(|candidate| &test_set.tests[candidate.test]));
    Verdict {
        killer: killer.map(|test| test.name.clone()),
        ..verdict
    }
}
