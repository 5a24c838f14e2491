//! Runs the tests against each chosen mutant, with the runner that the baseline has chosen.

use super::baseline::{self, Baseline, Runner};
use super::data_guard::{self, Meets};
use super::incremental::{Audit, Incremental, MutatedJobs, Witness};
use super::journal::Journal;
use super::listener::Events;
use super::passes::Pass;
use super::recorder::Recorder;
use super::runners::{DoctestState, Testing, TestingEnd};
use super::{Context, rebuild, server_warning, settings_digest, simple};
use crate::model::event::{Event, Phase};
use crate::model::mutant::Mutant;
use crate::model::text::count;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::os::locks::lock;
use crate::progress::{self, Progress};
use crate::testing::plain::PlainCopy;
use crate::verdict::kill;
use crate::verdict::schedule::Pool;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::trace::facts::Coverage;
use crate::verdict::trace::reach;
use crate::verdict::trial::EarlierTrials;
use crate::workspace::Workspace;
use anyhow::Result;
use std::collections::HashSet;

/// Emits a verdict for each chosen mutant. `plain_copy` is there if rebuilds were expected.
pub fn test(
    pass: Pass<'_>,
    baseline: &mut Baseline,
    doctests: DoctestState,
    plain_copy: &mut Option<Workspace>,
    events: &mut Events<'_>,
) -> Result<TestingEnd> {
    let end = guard_and_test(pass, baseline, doctests, plain_copy, events);
    if !matches!(end, Ok(TestingEnd::NeedsDoctests)) {
        note_writes_to_project(pass, events);
    }
    end
}

fn guard_and_test(
    pass: Pass<'_>,
    baseline: &mut Baseline,
    doctests: DoctestState,
    plain_copy: &mut Option<Workspace>,
    events: &mut Events<'_>,
) -> Result<TestingEnd> {
    let mut switched = pass.chosen.to_vec();
    switched.retain(|mutant| mutant.obstacle.is_none());
    let project = pass.context.project;
    data_guard::hold_back(
        project,
        baseline,
        &mut switched,
        Meets::CoveringTests,
        events,
    );
    if pass.context.request.only_guards_data {
        let mut rebuilds = pass.chosen.to_vec();
        rebuilds.retain(|mutant| mutant.obstacle.is_some());
        data_guard::hold_back(project, baseline, &mut rebuilds, Meets::AllTests, events);
        return Ok(TestingEnd::Stopped);
    }
    if doctests == DoctestState::Postponed
        && !switched
            .iter()
            .all(|mutant| can_be_killed(baseline, mutant))
    {
        return Ok(TestingEnd::NeedsDoctests);
    }

    let mut journal = open_journal(pass, events)?;
    keep_kills(&baseline.before_doctests, &mut journal)?;
    let incremental = Incremental::new(pass, baseline)?;
    if let Some(incremental) = &incremental {
        journal.resumed.extend(incremental.reusable(baseline));
    }
    let mut untested = pass.chosen.to_vec();
    untested.retain(|mutant| !journal.resumed.contains_key(&mutant.id));
    server_warning::warn_once(project, baseline, &untested);
    let switches = Switches {
        mutants: &switched,
        doctests,
        noted_jobs: incremental.as_ref().map(|incremental| &incremental.jobs),
    };
    let end = test_all(pass, baseline, switches, plain_copy, &mut journal, events);

    // An interrupted run keeps its verdicts too, so any error waits.
    let is_complete = matches!(end, Ok(TestingEnd::Complete));
    if let Some(incremental) = incremental {
        let audit = if is_complete {
            Audit::Made
        } else {
            Audit::Missed
        };
        events.emit_kept(incremental.into_kept(baseline, &journal.added, audit));
    }
    if is_complete {
        journal.finish()?;
    }
    end
}

/// Tests the mutants that have a switch, and then those that need a rebuild.
fn test_all(
    pass: Pass<'_>,
    baseline: &mut Baseline,
    switches: Switches<'_>,
    plain_copy: &mut Option<Workspace>,
    journal: &mut Journal,
    events: &mut Events<'_>,
) -> Result<TestingEnd> {
    let Tested { end, mut rebuilds } = test_switched(pass, baseline, switches, journal, events)?;
    if end != TestingEnd::Complete || rebuilds.is_empty() {
        return Ok(end);
    }
    let project = pass.context.project;
    let copy = match plain_copy.take() {
        Some(copy) => copy,
        None => PlainCopy::snapshot(project)?,
    };
    data_guard::hold_back(project, baseline, &mut rebuilds, Meets::AllTests, events);
    let flaky = baseline.test_set.flaky_names();
    emit_reused_rebuilds(&mut rebuilds, journal, &flaky, events);
    rebuild::test_each(pass.context, copy, &rebuilds, flaky, journal, events)
}

/// Takes the mutants with a reused verdict out of the list, so that the plain copy is built only if
/// another remains.
fn emit_reused_rebuilds(
    rebuilds: &mut Vec<&Mutant>,
    journal: &Journal,
    flaky: &[TestName],
    events: &mut Events<'_>,
) {
    rebuilds.retain(|mutant| {
        let known = journal.resumed.get(&rebuild::journal_key(mutant));
        let reused = known.filter(|it| it.is_reused && !kill::is_withdrawn(it, flaky));
        if let Some(verdict) = reused {
            events.emit(Event::Judged(mutant, verdict));
        }
        reused.is_none()
    });
}

/// The mutants that have a switch, and how to test them.
#[derive(Clone, Copy)]
struct Switches<'a> {
    mutants: &'a [&'a Mutant],
    doctests: DoctestState,
    /// Where an incremental run notes the jobs of each mutant.
    noted_jobs: Option<&'a MutatedJobs>,
}

/// A kill holds without the doctests, so it is taken over as that of a resumed run would be.
fn keep_kills(before_doctests: &EarlierTrials, journal: &mut Journal) -> Result<()> {
    for (id, verdict) in &before_doctests.verdicts {
        if verdict.status.is_detected() {
            journal.add(id, verdict)?;
            journal.resumed.insert(id.clone(), verdict.clone());
        }
    }
    Ok(())
}

/// What came of testing the mutants that have a switch.
struct Tested<'a> {
    end: TestingEnd,
    /// The chosen mutants that only a rebuild can judge.
    rebuilds: Vec<&'a Mutant>,
}

fn test_switched<'a>(
    pass: Pass<'a>,
    baseline: &mut Baseline,
    switches: Switches<'_>,
    journal: &mut Journal,
    events: &mut Events<'_>,
) -> Result<Tested<'a>> {
    let Baseline {
        suites,
        test_set,
        trace,
        runner,
        before_doctests,
        ..
    } = baseline;
    let switched = switches.mutants;
    let linked = linked_mutants(pass, &trace.coverage, switched)?;
    let mut uncounted = linked.clone();
    uncounted.retain(|mutant| !before_doctests.verdicts.contains_key(&mutant.id));
    count_reused(&uncounted, journal, &trace.coverage, test_set);
    let mut recorder = Recorder::new(pass, trace, events)?;
    let untested = record_known_verdicts(switched, &linked, journal, test_set, &mut recorder);

    let mutant_count = count(untested.len(), "mutant");
    if before_doctests.have_run() {
        progress::step("Adding", &format!("the doctests for {mutant_count}"));
    } else {
        progress::step("Testing", &mutant_count);
    }
    let testing = Testing {
        project: pass.context.project,
        coverage: &trace.coverage,
        doctests: switches.doctests,
        journal,
        recorder: &mut recorder,
        progress: Progress::new(untested.len()),
        before_doctests,
    };
    let executor;
    let witness;
    let mut pool = None;
    let end = match *runner {
        Runner::Fast => {
            executor = baseline::direct_executor(pass, suites);
            witness = Witness {
                executor: &executor,
                jobs: switches.noted_jobs,
            };
            let fast_pool = Pool {
                executor: &witness,
                jobs: pass.context.project.jobs(),
            };
            pool = Some(fast_pool);
            testing.run_fast(fast_pool, test_set, &linked)
        }
        Runner::Simple { unmutated_cost } => {
            let cargo_test = baseline::cargo_test(pass, suites);
            testing.run_simple(cargo_test, unmutated_cost, test_set, &linked)
        }
    };
    match end {
        Ok(end @ TestingEnd::NeedsDoctests) => {
            return Ok(Tested {
                end,
                rebuilds: Vec::new(),
            });
        }
        Ok(TestingEnd::Complete) => {}
        Ok(TestingEnd::Stopped) | Err(_) => pool = None,
    }

    // An interrupted run gets its report too, so any error waits until these are emitted.
    let reviewed = recorder.emit_survivors(test_set, &linked, pool);
    recorder.emit_tests(suites, test_set);
    let rebuilds = recorder.into_rebuilds(pass.chosen);
    events.end_phase(Phase::Mutants);
    let end = end?;
    reviewed?;
    Ok(Tested { end, rebuilds })
}

fn can_be_killed(baseline: &Baseline, mutant: &Mutant) -> bool {
    let candidates = reach::candidates(&baseline.trace.coverage, &baseline.test_set, mutant);
    candidates
        .iter()
        .any(|candidate| candidate.may_kill(&baseline.test_set, mutant))
}

/// The mutants that a test binary links, in the order in which to try them.
fn linked_mutants<'a>(
    pass: Pass<'_>,
    coverage: &Coverage,
    switched: &[&'a Mutant],
) -> Result<Vec<&'a Mutant>> {
    let mut registry = pass.environment.registered()?;
    // A killed process may have written only part of its registry. Any mutant that a test reached
    // must be in the binary, so add those too.
    for instance in switched.iter().flat_map(|mutant| &mutant.instances) {
        if coverage.is_reached(instance.site(instance.switch.reach)) {
            registry.insert(instance.address());
        }
    }
    let mut linked = simple::registered(&registry, switched);
    if let Some(order) = &pass.context.request.order {
        order(&mut linked);
    }
    Ok(linked)
}

fn open_journal(pass: Pass<'_>, events: &mut Events<'_>) -> Result<Journal> {
    let Context {
        project, sources, ..
    } = pass.context;
    let state = pass.build.state.clone() + &settings_digest(project, sources)?;
    if !project.options.running.resume {
        return Journal::start(&project.home, &state);
    }
    let Some(journal) = Journal::resume(&project.home, &state)? else {
        progress::warn(
            "there is no unfinished run of these test binaries and settings to resume, so this \
             one starts over",
        );
        return Journal::start(&project.home, &state);
    };
    let note = format!(
        "reused {} of the run that was interrupted",
        count(journal.resumed.len(), "verdict")
    );
    progress::step("Resuming", &note);
    events.note(&note);
    Ok(journal)
}

/// Counts the mutants with reused verdicts among those that each test has reached and passed, as
/// their trials would have done. Otherwise a test whose kills are all reused would seem idle.
fn count_reused(
    mutants: &[&Mutant],
    journal: &Journal,
    coverage: &Coverage,
    test_set: &mut TestSet,
) {
    for mutant in mutants {
        let Some(verdict) = journal.resumed.get(&mutant.id).filter(|it| it.is_reused) else {
            continue;
        };
        for candidate in reach::candidates(coverage, test_set, mutant) {
            if candidate.may_kill(test_set, mutant) {
                let test = &mut test_set.tests[candidate.test];
                test.reached += 1;
                test.passed += usize::from(verdict.status == Status::Survived);
            }
        }
    }
}

/// Records the verdicts that need no test: those that the journal starts with, and those of mutants
/// that no test binary links. Returns the mutants that remain.
fn record_known_verdicts<'a>(
    switched: &[&Mutant],
    linked: &[&'a Mutant],
    journal: &Journal,
    test_set: &TestSet,
    recorder: &mut Recorder<'_, '_>,
) -> Vec<&'a Mutant> {
    let linked_ids: HashSet<&String> = linked.iter().map(|mutant| &mutant.id).collect();
    for mutant in switched {
        if let Some(verdict) = journal.resumed.get(&mutant.id) {
            recorder.record(test_set, mutant, verdict.clone());
        } else if !linked_ids.contains(&mutant.id) {
            let unlinked = Verdict {
                status: Status::NoCoverage,
                ..Verdict::default()
            };
            recorder.record(test_set, mutant, unlinked);
        }
    }
    let mut untested = linked.to_vec();
    untested.retain(|mutant| !journal.resumed.contains_key(&mutant.id));
    untested
}

/// Where the tests could not be kept from the user's files, says whether any of those changed.
fn note_writes_to_project(pass: Pass<'_>, events: &mut Events<'_>) {
    let Context { project, cargo, .. } = pass.context;
    if cargo.is_protected() {
        return;
    }
    let changed = lock(&pass.builder.workspace).changed_originals(project);
    if let Some(first) = changed.first().and_then(|path| project.relative(path)) {
        let files = count(changed.len(), "file");
        events.note(&format!(
            "{files} of the project itself changed during the run, such as {first}; unless that \
             was you, a test wrote there, perhaps with a mutant on"
        ));
    }
}
