//! Says why the tests missed a mutant, and which test would kill it. An explanation states only
//! what was observed.
//!
//! [`explain`] works from the trace, and has one module for each [`Diagnosis`]: `unreached`,
//! `same_value` and `unchecked`. The [`Refiner`] later adds what an inspection has shown.

mod advice;
mod call_graph;
mod call_values;
mod constants;
mod nearest;
mod questions;
mod rank;
mod redact;
mod refine;
mod revert;
mod same_value;
mod strings;
mod survivor;
mod unchecked;
mod unreached;

pub use constants::changes_value as changes_constant;
pub use nearest::Distances;
pub(crate) use rank::DOUBTFUL as DOUBTFUL_RANK;
pub use refine::Refiner;
pub use same_value::boundary_cause;
pub(crate) use unreached::NO_TEST_CALLS;

use crate::explanation::{Diagnosis, Explanation};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::Status;
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::trace::effect::Effect;
use mutest_engine::verdict::trace::facts::Coverage;
use mutest_engine::verdict::trace::reach::{self, Candidate};
use survivor::Survivor;
use unreached::FunctionCoverage;

/// The two sentences of an explanation.
struct Wording {
    /// Why the tests missed the mutant.
    reason: String,
    /// Which test to add.
    advice: String,
}

/// Explains a mutant that survived, or that no test reaches.
///
/// `function_mutants` holds every mutant of the same function, even those that this run does not
/// try, so that every shard gives the same explanation.
pub fn explain(
    mutant: &Mutant,
    status: Status,
    function_mutants: &[&Mutant],
    coverage: &Coverage,
    test_set: &TestSet,
    distances: &Distances<'_>,
) -> Explanation {
    if mutant.is_revert() {
        return revert::explain(mutant, status);
    }
    let function = FunctionCoverage {
        mutants: function_mutants,
        coverage,
    };
    if status == Status::NoCoverage {
        return unreached::explain(mutant, &function);
    }

    let mut candidates = reach::candidates(coverage, test_set, mutant);
    let is_flaky = |candidate: &Candidate| test_set.is_flaky(candidate.test);
    let are_all_flaky = !candidates.is_empty() && candidates.iter().all(is_flaky);
    if !are_all_flaky {
        candidates.retain(|candidate| !is_flaky(candidate));
    }
    candidates.sort_by_cached_key(|candidate| distances.between(mutant, candidate.test, test_set));

    let survivor = Survivor::new(mutant, &candidates, coverage, test_set);
    let strongest_effect = candidates.iter().map(|candidate| candidate.effect).max();
    let mut explanation = match strongest_effect {
        _ if are_all_flaky => only_flaky_tests(&survivor),
        _ if let Some(change) = mutant.string_change => strings::explain(&survivor, change),
        _ if constants::changes_value(mutant) => constants::unchecked(&survivor),
        Some(Effect::Same | Effect::SameOutcome) => same_value::explain(&survivor),
        _ => unchecked::explain(&survivor),
    };
    if explanation.diagnosis == Diagnosis::SameValue
        && let Some(cause) = unreached::cause_of_skipped_branch(&survivor, &function)
    {
        explanation.gap.cause = cause;
    }
    // Triage keeps the mark only where the types of the operands make a proof of it.
    if mutant.likely_equivalent {
        explanation.gap.likely_equivalent = true;
        explanation.gap.rank = rank::DOUBTFUL;
    }
    explanation
}

/// Explains a survivor that was tried as a plain edit, so that no probe has seen its values.
pub fn rebuilt(mutant: &Mutant) -> Explanation {
    if mutant.is_revert() {
        return revert::explain(mutant, Status::Survived);
    }
    if let Some(change) = mutant.string_change {
        return strings::explain(&Survivor::untraced(mutant), change);
    }
    let survivor = Survivor::untraced(mutant);
    let reason = "every test passes with this edit in place".to_owned();
    let wording = match &mutant.advice {
        Some(advice) => Wording {
            reason: format!("{reason}, so {}", advice.omission),
            advice: advice.test.clone(),
        },
        None if constants::changes_value(mutant) => {
            return constants::unchecked_because(&survivor, reason);
        }
        None => Wording {
            reason,
            advice: format!(
                "add a test that depends on the exact value of `{}`",
                mutant.function
            ),
        },
    };
    survivor.explanation(Diagnosis::Unchecked, wording, rank::PLAIN_EDIT)
}

fn only_flaky_tests(survivor: &Survivor<'_>) -> Explanation {
    let wording = Wording {
        reason: format!("only flaky tests run this code: {}", survivor.name_tests()),
        advice: "mend the flaky test, or add a steady one".to_owned(),
    };
    survivor.explanation(Diagnosis::Unchecked, wording, rank::ONLY_FLAKY_TESTS)
}
