//! Says of each mutant that got no test what was not searched, and why.

use crate::scenario::Plan;
use crate::search::{Progress, Searched};
use crate::stored::Suggestions;
use mutest_engine::model::mutant::{Mutant, Obstacle};
use mutest_engine::run::data_guard;
use mutest_findings::report::Report;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// What is known of the search when it has ended.
pub struct Explainer<'a> {
    pub report: &'a Report,
    /// All the mutants of the build.
    pub mutants: &'a [Mutant],
    /// The ids of those that were left out because they may harm the tests' data.
    pub guarded: &'a BTreeSet<&'a str>,
    pub plan: &'a Plan<'a>,
    pub searched: &'a Searched,
}

impl Explainer<'_> {
    /// The reason for each of these mutants that none of the tests kills, by its id.
    pub fn reasons(&self, ids: &HashSet<String>, found: &Suggestions) -> BTreeMap<String, String> {
        let untested = ids.iter().filter(|id| found.for_mutant(id).is_none());
        untested.map(|id| (id.clone(), self.reason(id))).collect()
    }

    fn reason(&self, id: &str) -> String {
        let Some(mutant) = self.mutants.iter().find(|mutant| mutant.id == id) else {
            return "not searched: this build does not make it".to_owned();
        };
        match mutant.obstacle {
            Some(Obstacle::NeedsRebuild(_)) => {
                return "not searched: it can be tried only by a rebuild".to_owned();
            }
            Some(_) => return "not searched: this build has no switch for it".to_owned(),
            None => {}
        }
        if self.guarded.contains(id) {
            let advice = data_guard::HOW_TO_ALLOW;
            return format!("not searched: it may update or delete more rows; {advice}");
        }
        let progress = self.searched.progress.get(id).copied();
        let outcome = match progress.unwrap_or(Progress::NotRun) {
            Progress::ToldApart => "an input told it apart, but no test of that passed the proof",
            Progress::Unsteady => "it differs only in results that vary, or are too long to assert",
            Progress::OnlyHangs => "it differs only by hanging or crashing",
            Progress::NotTried => "not searched: the time ran out first",
            Progress::Alike(inputs) => return no_difference(inputs),
            Progress::OnlyFunctionRun => "inputs ran its function, but none came to its code",
            Progress::NotRun => return format!("not searched: {}", self.why_not_run(mutant)),
        };
        outcome.to_owned()
    }

    /// Why no scenario runs the mutant's function.
    fn why_not_run(&self, mutant: &Mutant) -> String {
        let located = self.report.find(&mutant.id);
        let tests = located.map_or(&[][..], |located| &located.mutant.covered_by);
        let function = &mutant.function;
        let Some(first) = tests.first() else {
            return format!("no test runs it, and mutest cannot write a call of `{function}`");
        };
        let obstacle = self.obstacle_of(first);
        match tests.len() {
            1 if is_doctest(first) => "its only test is a doctest".to_owned(),
            _ if tests.iter().all(|test| is_doctest(test)) => {
                "its only tests are doctests".to_owned()
            }
            1 => format!("its only test, `{first}`, {obstacle}"),
            count => format!("none of its {count} tests can be varied; `{first}` {obstacle}"),
        }
    }

    /// Why a test gave no scenario that runs some code, as the words that follow its name.
    fn obstacle_of(&self, test: &str) -> String {
        let Some(parent) = self.plan.parent_of(test) else {
            let words = if is_doctest(test) {
                "is a doctest"
            } else {
                "is written by a macro, or has a harness of its own"
            };
            return words.to_owned();
        };
        let denials = self.searched.denials.iter();
        let mut denials =
            denials.filter(|it| it.file == parent.file.path && it.test == parent.name);
        match (parent.obstacle, denials.next()) {
            (Some(obstacle), _) => obstacle.to_owned(),
            (None, Some(denial)) => format!("tried to {}", denial.action),
            (None, None) => "runs it in code that mutest could not take apart".to_owned(),
        }
    }
}

/// rustdoc gives a doctest a name such as `src/lib.rs - Cart::total (line 7)`.
fn is_doctest(test: &str) -> bool {
    test.contains(" - ") && test.contains("(line ")
}

/// A sentence such as "3,000 inputs showed no difference".
fn no_difference(inputs: usize) -> String {
    let digits = inputs.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
    let noun = if inputs == 1 { "input" } else { "inputs" };
    format!("{} {noun} showed no difference", groups.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_of_inputs_is_grouped() {
        assert_eq!(no_difference(1), "1 input showed no difference");
        assert_eq!(no_difference(3_000), "3,000 inputs showed no difference");
    }
}
