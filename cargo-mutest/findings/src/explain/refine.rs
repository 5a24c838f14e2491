//! Adds to an explanation what the inspection saw: how far the difference got, and the values around it.

use super::coincidence::Evidence;
use super::redact;
use crate::explanation::{Diagnosis, Explanation, Propagation};
use crate::inspect::{Inspection, Spread};
use mutest_engine::model::mutant::Expression;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_protocol::listing::Probe;
use std::collections::HashMap;

/// This many different inputs that took another path to the same result make a mutant likely equivalent.
const MANY_DETOURS: usize = 20;

pub struct Refiner<'a> {
    /// By function key.
    names: HashMap<u64, &'a str>,
    /// The text of all the project's Rust files.
    sources: String,
}

impl<'a> Refiner<'a> {
    pub fn new(project: &Project, mutants: &'a [Mutant]) -> Refiner<'a> {
        let names = mutants.iter().flat_map(|it| {
            it.instances
                .iter()
                .map(|instance| (instance.function, &*it.function))
        });
        let sources = project
            .rust_files()
            .into_iter()
            .flat_map(|path| files::read(&project.root.join(path)));
        Refiner {
            names: names.collect(),
            sources: sources.collect(),
        }
    }

    pub fn refine(&self, explanation: &mut Explanation, mutant: &Mutant, inspection: &Inspection) {
        let show = |value: &str| redact::shown(value, &self.sources);
        let evidence = Evidence {
            mutant,
            calls: &inspection.calls,
            show: &show,
        };
        let has_differed =
            explanation.diagnosis == Diagnosis::Unchecked && explanation.gap.concrete;
        let seen = compared(explanation, &evidence)
            .or_else(|| evidence.coincidence().filter(|_| !has_differed));
        explanation.gap.concrete |= seen.is_some();
        if let Some((test, spread)) = inspection
            .spread
            .as_ref()
            .filter(|_| explanation.diagnosis == Diagnosis::Unchecked)
        {
            self.spread(explanation, mutant, test, spread);
        }
        // Where the test got another result, its inputs were good enough.
        if explanation.gap.propagation != Some(Propagation::Reached) {
            explanation
                .reason
                .extend(seen.map(|clause| format!("; {clause}")));
        }
        if let Some([one, other]) = evidence
            .pair()
            .filter(|pair| evidence.are_equal(pair) == Some(false))
            && explanation.gap.propagation != Some(Propagation::Reached)
        {
            explanation.reason += "; they have differed";
            explanation.gap.advice = format!(
                "test `{}` where it shows which of `{one}` and `{other}` was used, and check that",
                mutant.function
            );
        }
        let is_always_ok = inspection.calls.iter().all(|call| call.result.is_some())
            && !inspection.calls.is_empty();
        let is_masked = explanation.gap.propagation != Some(Propagation::Reached);
        if let Some(checked) = super::checked_call(mutant).filter(|_| is_always_ok && is_masked) {
            // A `?` that fails leaves its function with no result for the probe to see.
            explanation.reason =
                format!("`{checked}` succeeded in every test, so its `?` never had anything to do");
        }
    }

    fn spread(
        &self,
        Explanation { reason, gap, .. }: &mut Explanation,
        mutant: &Mutant,
        test: &str,
        spread: &Spread,
    ) {
        let name = &mutant.function;
        let instead = |[old, new]: &[String; 2]| match [old, new]
            .map(|value| redact::shown(value, &self.sources))
        {
            [old, new] if old == new => "another value".to_owned(),
            [old, new] if syn::parse_str::<syn::Lit>(&old).is_ok() && !old.starts_with('"') => {
                format!("{new} instead of {old}")
            }
            [old, new] => format!("`{new}` instead of `{old}`"),
        };
        gap.propagation = Some(Propagation::Masked);
        match spread {
            Spread::Reached(change) => {
                let outer = self.names.get(&change.function).copied().unwrap_or(name);
                *reason = format!(
                    "`{test}` got {} from `{outer}`, and did not look",
                    instead(&change.results)
                );
                gap.advice = format!(
                    "assert on the result of `{outer}` there: the input is good, and only the check is missing"
                );
                (gap.propagation, gap.rank, gap.concrete) =
                    (Some(Propagation::Reached), gap.rank.max(72), true);
                gap.cause = format!("unchecked result of {outer}");
            }
            Spread::MaskedByCaller(change) => {
                *reason = format!(
                    "in `{test}`, `{name}` returned {}, and its caller came to the same result",
                    instead(&change.results)
                );
                gap.advice = format!(
                    "add an input for which the result of `{name}` decides its caller's, or test `{name}` itself"
                );
                gap.concrete = true;
            }
            Spread::Masked { detours } if *detours >= MANY_DETOURS => {
                *reason = format!(
                    "in `{test}`, {detours} different inputs took another path through `{name}` to the same result"
                );
                (gap.likely_equivalent, gap.rank) = (true, 10);
            }
            Spread::Masked { .. } => {
                *reason += "; the result stays the same";
                if gap.advice == super::any_input(mutant) {
                    gap.advice = format!("add an input {}", super::telling_input(mutant));
                }
            }
        }
    }
}

/// For a comparison that the probes could not read. It gives a clause on the operands.
fn compared(explanation: &mut Explanation, evidence: &Evidence<'_>) -> Option<String> {
    let (
        mutant,
        Explanation {
            diagnosis,
            reason,
            gap,
        },
    ) = (evidence.mutant, explanation);
    let Probe::Comparison(from, to) = mutant.probe else {
        return None;
    };
    let (was_equal, values) = evidence.operands().filter(|_| !gap.concrete)?;
    let (Expression { whole, left, right }, name) = (&mutant.subject, &mutant.function);
    let is_boundary = from.is_boundary_of(to);
    if is_boundary && was_equal {
        *reason += &format!("; `{left}` has been equal to `{right}`");
        gap.advice = format!(
            "test `{name}` with `{left}` equal to `{right}` and input for which the outcome then matters"
        );
    } else if is_boundary {
        (*diagnosis, gap.propagation, gap.rank) = (
            Diagnosis::SameValue,
            None,
            if gap.likely_equivalent { gap.rank } else { 90 },
        );
        *reason = format!("`{whole}` was never tried with `{left}` equal to `{right}`");
        gap.cause = super::same_value::boundary(mutant);
    }
    values
}
