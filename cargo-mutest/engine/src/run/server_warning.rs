//! Says before the trials that tests reach a server, and about how often those tests will run.
//!
//! Many suites make a database in each test and never drop it. That goes unnoticed under
//! `cargo test`, and fills a disk under hundreds of mutants.

use super::baseline::{Baseline, Runner};
use crate::model::mutant::Mutant;
use crate::model::text::count;
use crate::progress;
use crate::project::Project;
use crate::verdict::kill::FIRST_CONTROLS;
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::trace::reach;
use std::collections::BTreeSet;

/// A kill takes a failure, a control, and the failure again.
const RUNS_FOR_A_KILL: usize = 3;
/// A survivor meets all the tests that reach it. About one mutant in this many is assumed to be one.
const MUTANTS_PER_SURVIVOR: usize = 4;

/// Warns if the trials of the `chosen` mutants will run a test that has opened a connection.
pub fn warn_once(project: &Project, baseline: &mut Baseline, chosen: &[&Mutant]) {
    let test_set = &baseline.test_set;
    let clients = tests_with_sockets(test_set);
    let Some(&example) = clients.first() else {
        return;
    };
    let runs = expected_runs(project, baseline, &clients, chosen);
    if runs == 0 || baseline.has_warned_of_server {
        return;
    }
    progress::warn(&format!(
        "a server is reached by {}, such as `{}`; the mutants will take about {} of such tests. \
         If a test leaves a database behind, drop it with `teardown` under \
         `[workspace.metadata.mutest.worker]`; the recipe is \"Cleaning up\" in mutest's \
         docs/services.md",
        count(clients.len(), "test"),
        test_set.tests[example].name,
        count(rounded(runs), "run"),
    ));
    baseline.has_warned_of_server = true;
}

/// The tests that use the network or the socket of a server. A whole suite counts only if none of
/// its members does.
fn tests_with_sockets(test_set: &TestSet) -> BTreeSet<usize> {
    let has_sockets = |&test: &usize| test_set.access(&[test]).is_some_and(|it| it.sockets);
    let stands_for_members = |&test: &usize| {
        let suite = test_set.tests[test].suite;
        test_set.is_whole(test) && test_set.members(suite).iter().any(has_sockets)
    };
    let tests = (0..test_set.tests.len()).filter(has_sockets);
    tests.filter(|test| !stands_for_members(test)).collect()
}

/// About how many runs of single tests among the `clients` the mutants will take.
fn expected_runs(
    project: &Project,
    baseline: &Baseline,
    clients: &BTreeSet<usize>,
    chosen: &[&Mutant],
) -> usize {
    let test_set = &baseline.test_set;
    let runs_in_whole_suites = RUNS_FOR_A_KILL * clients.len();
    let mut runs = 0;
    let mut tests_met = BTreeSet::new();
    let mut mutants_met = 0;
    for mutant in chosen {
        if mutant.obstacle.is_some() {
            if project.wants_rebuild_of(mutant) {
                runs += runs_in_whole_suites;
            }
            continue;
        }
        if matches!(baseline.runner, Runner::Simple { .. }) {
            runs += runs_in_whole_suites;
            continue;
        }
        let mut met = reach::candidates(&baseline.trace.coverage, test_set, mutant);
        met.retain(|it| clients.contains(&it.test) && it.may_kill(test_set, mutant));
        if !met.is_empty() {
            runs += RUNS_FOR_A_KILL + met.len() / MUTANTS_PER_SURVIVOR;
            tests_met.extend(met.iter().map(|candidate| candidate.test));
            mutants_met += 1;
        }
    }
    // Each test takes many controls before its first kill.
    let killers = tests_met.len().min(mutants_met);
    runs + killers * FIRST_CONTROLS as usize
}

/// Rounds up to one significant digit, since the number is only an estimate.
fn rounded(number: usize) -> usize {
    let unit = 10_usize.pow(number.max(1).ilog10());
    number.next_multiple_of(unit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::confinement::Access;
    use crate::verdict::schedule::scripted::test_set;

    #[test]
    fn a_suite_counts_only_in_place_of_its_tests() {
        let mut tests = test_set(1, 3);
        tests.tests[0].access = Some(Access::ALL);
        tests.tests[1].access = Some(Access::NONE);
        assert_eq!(tests_with_sockets(&tests), BTreeSet::from([0]));
        tests.tests[2].access = Some(Access::ALL);
        assert_eq!(tests_with_sockets(&tests), BTreeSet::from([2]));
    }

    #[test]
    fn an_estimate_keeps_one_digit() {
        assert_eq!([3, 10, 11, 472].map(rounded), [3, 10, 20, 500]);
    }
}
