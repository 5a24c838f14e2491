//! Explains mutants that no test runs. All those in one function or branch that the tests never
//! enter get the same cause, and so make one finding.

use super::survivor::Survivor;
use super::{Wording, constants, rank};
use crate::explanation::{Diagnosis, Explanation, Gap};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::Location;
use mutest_engine::verdict::trace::facts::Coverage;
use mutest_protocol::value::Value;

/// The start of the reason for a mutant in a function that no test calls.
pub const NO_TEST_CALLS: &str = "no test calls";

/// The index of the site that stands for a function's whole body.
const BODY_SITE: usize = 0;

/// The parts of one function that the tests reach, as far as the function's mutants show them.
pub struct FunctionCoverage<'a> {
    /// Every mutant of the function.
    pub mutants: &'a [&'a Mutant],
    pub coverage: &'a Coverage,
}

impl FunctionCoverage<'_> {
    /// The places of the mutants that some test reaches.
    fn reached_places(&self) -> impl Iterator<Item = Location> {
        let reached = self.mutants.iter().filter(|mutant| self.is_reached(mutant));
        reached.map(|mutant| mutant.place)
    }

    fn is_reached(&self, mutant: &Mutant) -> bool {
        let mut instances = mutant.instances.iter();
        instances.any(|instance| {
            self.coverage
                .is_reached(instance.site(instance.switch.reach))
        })
    }

    /// The branches that hold a mutant. A branch comes once for each of its mutants.
    fn branches(&self) -> impl Iterator<Item = Location> {
        self.mutants.iter().filter_map(|mutant| mutant.branch)
    }

    fn is_entered(&self, branch: Location) -> bool {
        let mut inside = self
            .mutants
            .iter()
            .filter(|mutant| contains(branch, mutant.place));
        inside.any(|mutant| self.is_reached(mutant))
    }

    /// The outermost branch around `place` that no test enters.
    fn unentered_branch_around(&self, place: Location) -> Option<Location> {
        self.branches()
            .filter(|&branch| contains(branch, place) && !self.is_entered(branch))
            .min_by_key(|branch| branch.start)
    }

    /// The first branch that starts after `place`, on the line where `place` ends or on the next.
    fn branch_after(&self, place: Location) -> Option<Location> {
        self.branches()
            .filter(|branch| branch.start >= place.end && branch.start.line <= place.end.line + 1)
            .min()
    }
}

/// Explains a mutant that no test reaches.
pub fn explain(mutant: &Mutant, function: &FunctionCoverage<'_>) -> Explanation {
    let mut instances = mutant.instances.iter();
    let is_called =
        instances.any(|instance| function.coverage.is_reached(instance.site(BODY_SITE)));
    if function.is_reached(mutant) {
        reached_by_chance(mutant)
    } else if !is_called && mutant.constant.is_some() {
        constants::unread(mutant)
    } else if !is_called {
        uncalled_function(mutant)
    } else if let Some(branch) = function.unentered_branch_around(mutant.place) {
        unentered_branch(mutant, branch)
    } else {
        after_early_exit(mutant, function)
    }
}

/// For code that a test ran with no mutant on, but that no run with this mutant on came to.
fn reached_by_chance(mutant: &Mutant) -> Explanation {
    let name = &mutant.function;
    let line = mutant.place.start.line;
    let wording = Wording {
        reason: format!(
            "tests reach line {line} only in some runs, and missed it with the mutant on"
        ),
        advice: format!(
            "test `{name}` in a way that always gets here, whatever the timing or the random input"
        ),
    };
    let cause = format!("unreached {} by chance", mutant.function_start);
    explanation(wording, cause)
}

fn uncalled_function(mutant: &Mutant) -> Explanation {
    let name = &mutant.function;
    let wording = Wording {
        reason: format!("{NO_TEST_CALLS} `{name}`"),
        advice: format!(
            "call `{name}` from a test, unless it is dead code or a seam that tests replace"
        ),
    };
    // Stored reports hold this cause with the space at its end.
    explanation(wording, format!("unreached {} ", mutant.function_start))
}

fn unentered_branch(mutant: &Mutant, branch: Location) -> Explanation {
    let name = &mutant.function;
    let wording = Wording {
        reason: format!("no test enters the branch on line {}", branch.start.line),
        advice: format!("test `{name}` with input that takes this branch, unless it is dead code"),
    };
    explanation(wording, branch_cause(mutant, branch))
}

/// For code before which every test leaves the function, as through `return` or `?`.
fn after_early_exit(mutant: &Mutant, function: &FunctionCoverage<'_>) -> Explanation {
    let name = &mutant.function;
    let line = mutant.place.start.line;
    let wording = Wording {
        reason: format!("tests call `{name}`, but none gets as far as this code on line {line}"),
        advice: format!("test `{name}` with input that gets this far, unless it is dead code"),
    };
    let last_reached_line = function
        .reached_places()
        .filter(|place| place.start < mutant.place.start)
        .map(|place| place.start.line)
        .max()
        .unwrap_or(0);
    let cause = format!(
        "unreached {} after {last_reached_line}",
        mutant.function_start
    );
    explanation(wording, cause)
}

/// Links a condition that always has one outcome to the branch that it therefore always skips.
///
/// If `if total > 100 { .. }` is always false, then the mutant `if false` survives and the mutants
/// inside the branch are unreached. One test closes both gaps, so the survivor gets their cause.
pub fn cause_of_skipped_branch(
    survivor: &Survivor<'_>,
    function: &FunctionCoverage<'_>,
) -> Option<String> {
    let mutant = survivor.mutant;
    let Value::Bool(outcome) = survivor.values().next()? else {
        return None;
    };
    let is_constant = survivor.values().all(|value| value == Value::Bool(outcome));
    if !is_constant || mutant.replacement != outcome.to_string() {
        return None;
    }
    let then_branch = function.branch_after(mutant.place)?;
    let skipped = if outcome {
        function.branch_after(then_branch)?
    } else {
        then_branch
    };
    if function.is_entered(skipped) {
        return None;
    }
    Some(branch_cause(mutant, skipped))
}

fn branch_cause(mutant: &Mutant, branch: Location) -> String {
    let start = branch.start;
    format!(
        "unreached {} {}:{}",
        mutant.function_start, start.line, start.column
    )
}

fn explanation(wording: Wording, cause: String) -> Explanation {
    let gap = Gap {
        cause,
        advice: wording.advice,
        rank: rank::UNREACHED,
        likely_equivalent: false,
        concrete: false,
        propagation: None,
    };
    Explanation {
        diagnosis: Diagnosis::Unreached,
        reason: wording.reason,
        gap,
    }
}

fn contains(outer: Location, inner: Location) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
