//! Adds to an explanation what an inspection has shown: how far the mutant's difference travelled,
//! and which values surrounded the mutant.

use super::call_values::{CallValues, ExchangedPaths};
use super::redact::Redactor;
use super::{advice, rank, same_value};
use crate::explanation::{Diagnosis, Explanation, Propagation};
use crate::inspect::{ChangedResult, Inspection, Spread, SpreadInTest};
use mutest_engine::model::mutant::{Expression, Mutant};
use mutest_engine::project::Project;
use mutest_engine::source::syntax;
use mutest_protocol::inspect::Call;
use mutest_protocol::listing::Probe;
use std::collections::HashMap;

/// The reason counts the inputs that took another path to the same result, if there are so many.
const MANY_REROUTED_INPUTS: usize = 20;

/// Improves the explanations of one project's survivors from their inspections.
pub struct Refiner<'a> {
    /// The name of each function that has mutants, by its key.
    function_names: HashMap<u64, &'a str>,
    redactor: Redactor,
}

impl<'a> Refiner<'a> {
    /// Reads all the project's Rust files, since only values that occur in them may be shown.
    pub fn new(project: &Project, mutants: &'a [Mutant]) -> Refiner<'a> {
        let mut function_names = HashMap::new();
        for mutant in mutants {
            for instance in &mutant.instances {
                function_names.insert(instance.function, mutant.function.as_str());
            }
        }
        let mut sources = String::new();
        for path in project.rust_files() {
            // A file that cannot be read only means that more is hidden.
            sources += &syntax::read(&project.root.join(path)).unwrap_or_default();
        }
        Refiner {
            function_names,
            redactor: Redactor::new(sources),
        }
    }

    /// Updates the explanation of `mutant` from its inspection.
    pub fn refine(&self, explanation: &mut Explanation, mutant: &Mutant, inspection: &Inspection) {
        // The rows or the text that the tests lack say more than the function's values do, unless
        // a test has had the right input and only lacks an assertion.
        let spread = inspection.spread.as_ref().map(|found| &found.spread);
        if mutant.string_change.is_some() && !matches!(spread, Some(Spread::Reached(_))) {
            return;
        }
        let values = CallValues {
            mutant,
            calls: &inspection.calls,
            redactor: &self.redactor,
        };
        // Once a probe has seen the mutant differ, no likeness of the inputs explains its survival.
        let is_known_to_differ =
            explanation.diagnosis == Diagnosis::Unchecked && explanation.gap.concrete;
        let mut clause_on_values = refine_comparison(explanation, &values);
        if clause_on_values.is_none() && !is_known_to_differ {
            clause_on_values = values.coincidence();
        }
        if clause_on_values.is_some() {
            explanation.gap.concrete = true;
        }

        if explanation.diagnosis == Diagnosis::Unchecked
            && let Some(spread) = &inspection.spread
        {
            self.apply_spread(explanation, mutant, spread);
        }
        // All that follows is about inputs. If a test got another result, its input was good enough.
        if explanation.gap.propagation == Some(Propagation::Reached) {
            return;
        }

        if let Some(clause) = clause_on_values {
            explanation.reason += &format!("; {clause}");
        }
        refine_exchange(explanation, &values);
        refine_deleted_check(explanation, mutant, &inspection.calls);
    }

    /// Rewrites the explanation to say how far the mutant's difference travelled.
    fn apply_spread(&self, explanation: &mut Explanation, mutant: &Mutant, found: &SpreadInTest) {
        let SpreadInTest { test, spread } = found;
        let function = &mutant.function;
        let gap = &mut explanation.gap;
        gap.propagation = Some(Propagation::Masked);
        match spread {
            Spread::Reached(change) => {
                self.apply_unchecked_result(explanation, mutant, test, change)
            }
            Spread::MaskedByCaller(change) => {
                let result = self.describe_change(change);
                explanation.reason = format!(
                    "in `{test}`, `{function}` returned {result}, \
                     and its caller came to the same result"
                );
                gap.advice = format!(
                    "add an input for which the result of `{function}` decides its caller's, \
                     or test `{function}` itself"
                );
                gap.concrete = true;
            }
            Spread::Masked { rerouted_inputs } if *rerouted_inputs >= MANY_REROUTED_INPUTS => {
                explanation.reason = format!(
                    "in `{test}`, {rerouted_inputs} different inputs took another path \
                     through `{function}` to the same result"
                );
            }
            Spread::Masked { .. } => {
                explanation.reason += "; the result stays the same";
                // The general advice also asks for a check, but only an input is missing.
                if gap.advice == advice::general(mutant) {
                    gap.advice = format!("add an input {}", advice::distinguishing_input(mutant));
                }
            }
        }
    }

    /// For a test that received another result and passed, so that it only lacks an assertion.
    fn apply_unchecked_result(
        &self,
        explanation: &mut Explanation,
        mutant: &Mutant,
        test: &str,
        change: &ChangedResult,
    ) {
        let called = self.function_names.get(&change.function).copied();
        let called = called.unwrap_or(&mutant.function);
        let result = self.describe_change(change);
        explanation.reason = format!("`{test}` got {result} from `{called}`, and did not look");

        let gap = &mut explanation.gap;
        gap.advice = format!(
            "assert on the result of `{called}` there: \
             the input is good, and only the check is missing"
        );
        gap.cause = format!("unchecked result of {called}");
        gap.propagation = Some(Propagation::Reached);
        gap.rank = gap.rank.max(rank::UNCHECKED_RESULT);
        gap.concrete = true;
    }

    /// As in "4 instead of 5", or "`None` instead of `Some(5)`".
    fn describe_change(&self, change: &ChangedResult) -> String {
        let original = self.redactor.redact(&change.original);
        let mutated = self.redactor.redact(&change.mutated);
        if original == mutated {
            // The two differ only in what is hidden.
            "another value".to_owned()
        } else if same_value::is_literal(&original) && !original.starts_with('"') {
            format!("{mutated} instead of {original}")
        } else {
            format!("`{mutated}` instead of `{original}`")
        }
    }
}

/// Refines the explanation of a comparison whose operands the probes could not read. Returns a
/// clause that lists those operands, if there is one.
fn refine_comparison(explanation: &mut Explanation, values: &CallValues<'_>) -> Option<String> {
    let mutant = values.mutant;
    let Probe::Comparison(original, mutated) = mutant.probe else {
        return None;
    };
    if explanation.gap.concrete {
        return None;
    }
    let compared = values.compared_values()?;
    if !original.is_boundary_of(mutated) {
        return compared.description;
    }

    let function = &mutant.function;
    let Expression { whole, left, right } = &mutant.subject;
    let gap = &mut explanation.gap;
    if compared.were_ever_equal {
        explanation.reason += &format!("; `{left}` has been equal to `{right}`");
        gap.advice = format!(
            "test `{function}` with `{left}` equal to `{right}` \
             and input for which the outcome then matters"
        );
    } else {
        explanation.diagnosis = Diagnosis::SameValue;
        explanation.reason = format!("`{whole}` was never tried with `{left}` equal to `{right}`");
        gap.cause = same_value::boundary_cause(mutant);
        gap.propagation = None;
        if !gap.likely_equivalent {
            gap.rank = rank::UNTESTED_BOUNDARY;
        }
    }
    compared.description
}

/// For a mutant that takes one variable for another. If the two have had different values, then
/// the usual advice to make them differ would not help.
fn refine_exchange(explanation: &mut Explanation, values: &CallValues<'_>) {
    if let Some(exchanged) = values.exchanged_paths()
        && values.have_differed(&exchanged)
    {
        let function = &values.mutant.function;
        let ExchangedPaths { one, other } = exchanged;
        explanation.reason += "; they have differed";
        explanation.gap.advice = format!(
            "test `{function}` where it shows which of `{one}` and `{other}` was used, \
             and check that"
        );
    }
}

/// For a deleted `check(..)?;`. When a `?` returns early, the inspection sees no result of that
/// call. So if every call has a result, the check has never failed.
fn refine_deleted_check(explanation: &mut Explanation, mutant: &Mutant, calls: &[Call]) {
    let has_never_failed = !calls.is_empty() && calls.iter().all(|call| call.result.is_some());
    if has_never_failed && let Some(check) = advice::deleted_check(mutant) {
        explanation.reason =
            format!("`{check}` succeeded in every test, so its `?` never had anything to do");
    }
}
