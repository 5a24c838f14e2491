//! Finds how far a mutant's difference travels, from the calls of one test with the mutant off
//! and on.

use mutest_protocol::inspect::{Call, MOST_CALLS};
use std::collections::BTreeSet;

/// Inputs count as varied if each argument has at least this many different values.
const FEWEST_VARIED_VALUES: usize = 5;

/// How far a mutant's difference travels in one test.
#[derive(Debug, PartialEq)]
pub enum Spread {
    /// A call that the test itself made gave another result.
    Reached(ChangedResult),
    /// The mutant's function gave another result, but its caller still gave the test the same one.
    MaskedByCaller(ChangedResult),
    /// Every result was the same.
    Masked {
        /// The number of different inputs that took another path through the function. It is 0
        /// unless those inputs are varied.
        rerouted_inputs: usize,
    },
}

/// A call whose result the mutant changed. The results are `Debug` text.
#[derive(Debug, PartialEq)]
pub struct ChangedResult {
    /// The key of the function that was called.
    pub function: u64,
    pub original: String,
    pub mutated: String,
}

impl Spread {
    /// A score for choosing between tests. A changed result says more than any number of inputs.
    pub(super) fn clarity(&self) -> usize {
        match self {
            Spread::Reached(_) | Spread::MaskedByCaller(_) => usize::MAX,
            Spread::Masked { rerouted_inputs } => *rerouted_inputs,
        }
    }
}

/// The spread of a mutant in the function with the key `function`, if the calls show it.
pub fn of(function: u64, original: &[Call], mutated: &[Call]) -> Option<Spread> {
    let by_test = PairedCalls::new(original, mutated, |call| call.is_outermost);
    if let Some(change) = by_test.first_change() {
        return Some(Spread::Reached(change));
    }
    let of_function = PairedCalls::new(original, mutated, |call| call.function == function);
    if let Some(change) = of_function.first_change() {
        return by_test
            .are_all_same()
            .then_some(Spread::MaskedByCaller(change));
    }
    let is_masked =
        of_function.are_all_same() || (of_function.is_complete && by_test.are_all_same());
    is_masked.then(|| Spread::Masked {
        rerouted_inputs: of_function.rerouted_inputs(),
    })
}

/// Some of the calls of two runs, matched up in order.
struct PairedCalls<'a> {
    pairs: Vec<CallPair<'a>>,
    /// Whether both runs made the same number of such calls, at least one, and reported them all.
    is_complete: bool,
}

struct CallPair<'a> {
    original: &'a Call,
    mutated: &'a Call,
}

impl<'a> PairedCalls<'a> {
    fn new(original: &'a [Call], mutated: &'a [Call], is_wanted: impl Fn(&Call) -> bool) -> Self {
        let original: Vec<&Call> = original.iter().filter(|call| is_wanted(call)).collect();
        let mutated: Vec<&Call> = mutated.iter().filter(|call| is_wanted(call)).collect();
        let is_complete =
            original.len() == mutated.len() && (1..MOST_CALLS).contains(&original.len());
        let pairs = std::iter::zip(original, mutated)
            .map(|(original, mutated)| CallPair { original, mutated })
            .collect();
        PairedCalls { pairs, is_complete }
    }

    /// The first call whose result differs between the runs.
    fn first_change(&self) -> Option<ChangedResult> {
        for pair in &self.pairs {
            // From here on the runs have gone different ways, so their calls do not match up.
            if pair.original.function != pair.mutated.function {
                return None;
            }
            if let Some(original) = &pair.original.result
                && let Some(mutated) = &pair.mutated.result
                && original != mutated
            {
                return Some(ChangedResult {
                    function: pair.original.function,
                    original: original.clone(),
                    mutated: mutated.clone(),
                });
            }
        }
        None
    }

    /// Whether every call is known to have had the same effect in both runs. That is not known of
    /// a call whose result went unseen, or of one that may write through a `&mut` argument.
    fn are_all_same(&self) -> bool {
        let is_same = |pair: &CallPair<'_>| {
            let is_known = pair.original.result.is_some() && !pair.original.may_change;
            is_known && pair.original.result == pair.mutated.result
        };
        self.is_complete && self.pairs.iter().all(is_same)
    }

    /// Counts the different inputs for which the mutant ran code that the original did not run.
    /// Inputs that share an argument may all miss the case that matters, so they count as none.
    fn rerouted_inputs(&self) -> usize {
        let mut inputs = BTreeSet::new();
        for CallPair { original, mutated } in &self.pairs {
            if mutated
                .sites
                .iter()
                .any(|site| !original.sites.contains(site))
            {
                inputs.insert(&original.arguments);
            }
        }
        let arity = inputs.first().map_or(0, |arguments| arguments.len());
        let is_varied = (0..arity).all(|position| {
            let values: BTreeSet<_> = inputs.iter().map(|input| input.get(position)).collect();
            values.len() >= FEWEST_VARIED_VALUES
        });
        if is_varied { inputs.len() } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The function that holds the mutant.
    const INNER: u64 = 1;
    /// The function that the test calls, and that calls `INNER`.
    const OUTER: u64 = 2;
    const UNSEEN: &str = "";

    /// The calls of one run, with these results.
    fn calls(inner_result: &str, outer_result: &str) -> Vec<Call> {
        let call = |function, result: &str| Call {
            function,
            is_outermost: function == OUTER,
            result: (result != UNSEEN).then(|| result.to_owned()),
            ..Call::default()
        };
        vec![call(INNER, inner_result), call(OUTER, outer_result)]
    }

    #[test]
    fn a_difference_is_followed_as_far_as_it_gets() {
        let change = |function| ChangedResult {
            function,
            original: "a".to_owned(),
            mutated: "b".to_owned(),
        };
        assert_eq!(
            of(INNER, &calls("a", "a"), &calls("b", "b")),
            Some(Spread::Reached(change(OUTER)))
        );
        assert_eq!(
            of(INNER, &calls("a", "a"), &calls("b", "a")),
            Some(Spread::MaskedByCaller(change(INNER)))
        );
        assert_eq!(
            of(INNER, &calls("a", UNSEEN), &calls("a", UNSEEN)),
            Some(Spread::Masked { rerouted_inputs: 0 })
        );
    }

    #[test]
    fn what_was_not_seen_is_never_called_the_same() {
        assert_eq!(of(INNER, &calls("a", UNSEEN), &calls("b", UNSEEN)), None);
        let no_results = calls(UNSEEN, UNSEEN);
        assert_eq!(of(INNER, &no_results, &no_results), None);

        let never_called = 3;
        assert_eq!(of(never_called, &calls("a", "a"), &calls("a", "a")), None);

        let mut with_mut_arguments = calls("a", "a");
        for call in &mut with_mut_arguments {
            call.may_change = true;
        }
        assert_eq!(of(INNER, &with_mut_arguments, &with_mut_arguments), None);
    }
}
