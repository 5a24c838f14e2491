//! Says how surely a test can kill an undetected mutant.

use super::numbers::is_filler;
use super::site::Site;
use crate::explain::{DOUBTFUL_RANK, NO_TEST_CALLS};
use crate::explanation::{Diagnosis, Gap, Propagation};
use crate::report::MutantResult;

/// The families whose survivors name a case that the code spells out, and that no test has.
const FAMILIES_OF_CASES: [&str; 6] = ["pattern", "range", "failure", "iteration", "sql", "regex"];

/// The surest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// A test got another result, or no test calls the function.
    Sure,
    /// The tests lack an input that can be named.
    Likely,
    #[default]
    Unknown,
    /// The tests have had the input that should show the mutant, and it did not.
    Doubtful,
}

pub fn of(mutant: &MutantResult, site: &Site<'_>) -> Certainty {
    let Some(gap) = &mutant.gap else {
        return Certainty::Unknown;
    };
    let reason = mutant.status_reason.as_deref().unwrap_or_default();
    if gap.propagation == Some(Propagation::Reached) || reason.starts_with(NO_TEST_CALLS) {
        return Certainty::Sure;
    }
    if gap.rank <= DOUBTFUL_RANK || is_filler(site) {
        return Certainty::Doubtful;
    }
    if mutant.diagnosis != Some(Diagnosis::Unchecked)
        || mutant.replaces_body()
        || FAMILIES_OF_CASES.contains(&mutant.mutator_name.as_str())
    {
        return Certainty::Likely;
    }
    if showed_no_difference(mutant, gap) {
        return Certainty::Doubtful;
    }
    Certainty::Unknown
}

/// Whether a probe saw the mutant give another value, while the result stayed the same.
fn showed_no_difference(mutant: &MutantResult, gap: &Gap) -> bool {
    let reason = mutant.status_reason.as_deref().unwrap_or_default();
    let took_another_way = reason.contains(" instead of ") || reason.contains("another path");
    took_another_way && gap.propagation == Some(Propagation::Masked)
}
