//! The small runner, which `--test-tool cargo` and `nextest` choose: a whole run of the tests for
//! each mutant that the binaries have registered. All else in this folder gets these verdicts sooner.

use crate::model::cost::Cost;
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, Verdict};
use crate::testing::{Executor, Isolation, Job, Outcome};
use anyhow::Result;
use mutest_protocol::instructions::{Address, Mode};
use std::collections::{BTreeSet, HashMap};

/// The mutants to try: those of the registry that were chosen, in the order in which they were chosen.
pub fn registered<'a>(registry: &BTreeSet<Address>, chosen: &[&'a Mutant]) -> Vec<&'a Mutant> {
    let mut places: HashMap<Address, usize> = HashMap::new();
    for (place, mutant) in chosen.iter().enumerate() {
        places.extend(
            mutant
                .instances
                .iter()
                .map(|instance| (instance.address(), place)),
        );
    }
    let found: BTreeSet<usize> = registry
        .iter()
        .filter_map(|address| places.get(address).copied())
        .collect();
    found.into_iter().map(|place| chosen[place]).collect()
}

/// `unmutated` is what the tests cost with no mutant on.
pub fn run(
    executor: &dyn Executor,
    unmutated: Cost,
    mutants: &[&Mutant],
    mut tell: impl FnMut(&Mutant, Verdict) -> Result<()>,
) -> Result<()> {
    let test = |mode| {
        executor.run(
            0,
            &Job {
                mode,
                isolation: Isolation::Alone,
                expected: Some(unmutated),
                ..Job::default()
            },
        )
    };
    for mutant in mutants {
        let mut attempt = test(mutant.mode())?;
        // A failure counts if the tests pass without the mutant, and then fail with it again.
        if matches!(attempt.outcome, Outcome::Failed { .. }) {
            if test(Mode::Unmutated)?.has_failed() && test(Mode::Unmutated)?.has_failed() {
                tell(
                    mutant,
                    Verdict::new(Status::RuntimeError, "the tests now fail with no mutant on"),
                )?;
                continue;
            }
            attempt = test(mutant.mode())?;
        }
        let (has_reached, verdict) = (attempt.has_reached(), attempt.outcome.verdict());
        let reason = verdict.reason.as_deref().unwrap_or_default();
        let verdict = match verdict.status {
            Status::Survived if !has_reached => Verdict {
                status: Status::NoCoverage,
                ..verdict
            },
            Status::Killed | Status::Timeout if !has_reached => Verdict::new(
                Status::RuntimeError,
                format!("{reason}, without running the mutant"),
            ),
            _ => verdict,
        };
        tell(mutant, verdict)?;
    }
    Ok(())
}
