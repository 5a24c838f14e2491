//! Explains a revert that no test detects.

use super::rank;
use crate::explanation::{Diagnosis, Explanation, Gap, Propagation};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::Status;

pub fn explain(mutant: &Mutant, status: Status) -> Explanation {
    let function = &mutant.function;
    let mut diagnosis = Diagnosis::Unchecked;
    let mut evidence = "no test tells the new code from the old".to_owned();
    if status == Status::NoCoverage {
        diagnosis = Diagnosis::Unreached;
        evidence = format!(
            "no test calls `{function}`, so none notices if you {}",
            mutant.description
        );
    }
    let start = mutant.location.start;
    let gap = Gap {
        // Hunks that need each other make the same edit, and so they make one finding.
        cause: format!("revert {}:{}", start.line, start.column),
        advice: "add a test that fails without this change, or accept the mutant if the change \
                 is a refactoring"
            .to_owned(),
        rank: rank::REVERTED_CHANGE,
        likely_equivalent: false,
        concrete: false,
        propagation: (diagnosis == Diagnosis::Unchecked).then_some(Propagation::Unknown),
    };
    Explanation {
        diagnosis,
        reason: format!("{evidence}: either this changes nothing, or no test checks it"),
        gap,
    }
}
