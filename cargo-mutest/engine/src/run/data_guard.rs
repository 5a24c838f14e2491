//! Keeps a mutant that widens an UPDATE or a DELETE away from data that someone may want to keep.
//!
//! Such a mutant could wipe a developer's database. Unless the settings call the data disposable,
//! it is tried only if each test that can run it keeps to its own files, or gets a database of its
//! own from `#[sqlx::test]`. The others are *held back*.

use super::baseline::Baseline;
use super::listener::{Events, Listener, Survivors, TraceEvidence};
use super::{Request, run};
use crate::model::confinement::Access;
use crate::model::event::Event;
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, Verdict};
use crate::project::Project;
use crate::source::strings::sqlx;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Trust;
use crate::verdict::trace::reach;
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

/// What the user can do to have the mutants tried that are held back.
pub const HOW_TO_ALLOW: &str = "if the tests' data is disposable, pass `--disposable-data`, or put \
    `disposable-data = true` under `[workspace.metadata.mutest]` or `[package.metadata.mutest]`";

/// Which tests a mutant meets.
#[derive(Clone, Copy)]
pub(super) enum Meets {
    /// It has a switch, so the trace knows which tests run it.
    CoveringTests,
    /// It is tried as a plain edit, which any test may run.
    AllTests,
}

/// Whether the mutant may be tried only after a look at its tests.
pub fn is_guarded(project: &Project, mutant: &Mutant) -> bool {
    mutant.may_widen_write && !project.settings.has_disposable_data()
}

/// Takes the mutants that must not be tried out of the list, and emits a verdict that says why.
pub(super) fn hold_back(
    project: &Project,
    baseline: &Baseline,
    mutants: &mut Vec<&Mutant>,
    meets: Meets,
    events: &mut Events<'_>,
) {
    if !mutants.iter().any(|mutant| is_guarded(project, mutant)) {
        return;
    }
    let tests = Tests {
        test_set: &baseline.test_set,
        with_own_database: sqlx::tests_with_own_database(project),
    };
    mutants.retain(|mutant| {
        if !is_guarded(project, mutant) {
            return true;
        }
        let mut met = tests_met(baseline, mutant, meets).into_iter();
        let Some(risk) = met.find_map(|test| tests.risk_of(test)) else {
            return true;
        };
        let reason = format!("it may update or delete more rows, and {risk}; {HOW_TO_ALLOW}");
        let verdict = Verdict::new(Status::Ignored, reason);
        events.emit(Event::Judged(mutant, &verdict));
        false
    });
}

fn tests_met(baseline: &Baseline, mutant: &Mutant, meets: Meets) -> Vec<usize> {
    let test_set = &baseline.test_set;
    match meets {
        Meets::CoveringTests => {
            let candidates = reach::candidates(&baseline.trace.coverage, test_set, mutant);
            candidates.iter().map(|candidate| candidate.test).collect()
        }
        Meets::AllTests => {
            let stands_for_others = |test: usize| {
                test_set.is_whole(test) && !test_set.members(test_set.tests[test].suite).is_empty()
            };
            let runs = |test: usize| test_set.tests[test].trust != Trust::Ignored;
            let all = 0..test_set.tests.len();
            all.filter(|&test| runs(test) && !stands_for_others(test))
                .collect()
        }
    }
}

struct Tests<'a> {
    test_set: &'a TestSet,
    /// The names of their functions.
    with_own_database: BTreeSet<String>,
}

impl Tests<'_> {
    /// Why the data of a test may be worth keeping, or `None` if it is disposable.
    fn risk_of(&self, test: usize) -> Option<String> {
        let entry = &self.test_set.tests[test];
        let path = entry.filter.as_deref().unwrap_or_default();
        let function = path.rsplit("::").next().unwrap_or(path);
        if self.with_own_database.contains(function) {
            return None;
        }
        let name = &entry.name;
        let Some(access) = entry.access else {
            return Some(format!("mutest cannot see which data `{name}` uses"));
        };
        if access.sockets {
            Some(format!("`{name}` opens a socket"))
        } else if access != Access::NONE {
            Some(format!(
                "`{name}` reaches beyond the project's copy and its temporary folder"
            ))
        } else {
            None
        }
    }
}

/// Those of these mutants that a run would try, for the commands that run mutants by themselves.
///
/// This builds and traces the tests as they are now, and tries no mutant. What an earlier run saw
/// would not do, since a new test or another `DATABASE_URL` may lead to other data.
pub fn allowed_among(project: &Project, ids: HashSet<String>) -> Result<HashSet<String>> {
    if ids.is_empty() || project.settings.has_disposable_data() {
        return Ok(ids);
    }
    let request = Request {
        only: Some(ids),
        only_guards_data: true,
        ..Request::default()
    };
    let mut allowed = AllowedMutants::default();
    let sources = crate::source::choose(project)?;
    run(project, &sources, &request, &mut allowed)?;
    crate::os::interrupt::check()?;
    Ok(allowed.ids)
}

/// Collects the mutants that a run lists and does not hold back.
#[derive(Default)]
struct AllowedMutants {
    ids: HashSet<String>,
}

impl Listener for AllowedMutants {
    fn on_event(&mut self, event: Event<'_>, _: Option<TraceEvidence<'_>>) -> ControlFlow<()> {
        match event {
            Event::Listed(listed) => {
                self.ids = listed.iter().map(|it| it.mutant.id.clone()).collect();
            }
            Event::Judged(mutant, verdict) if verdict.status == Status::Ignored => {
                self.ids.remove(&mutant.id);
            }
            Event::Interrupted => self.ids.clear(),
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn on_survivors(&mut self, _: &Survivors<'_>) -> Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }
}
