//! How far a mutant's difference gets, from one test's calls with the mutant off and on.

use mutest_protocol::inspect::{Call, MOST_CALLS};
use std::collections::BTreeSet;

const LEAST_VALUES: usize = 5;

/// One call's result, as it was and with the mutant on.
#[derive(Debug, PartialEq)]
pub struct Change {
    pub function: u64,
    pub results: [String; 2],
}

#[derive(Debug, PartialEq)]
pub enum Spread {
    /// A call that the test made gave another result.
    Reached(Change),
    /// The mutant's function gave another result, and the test got the same all the same.
    MaskedByCaller(Change),
    /// Every result was the same, though this many varied inputs took another path.
    Masked { detours: usize },
}

impl Spread {
    /// Of several tests, the one with most says it best.
    pub fn evidence(&self) -> usize {
        if let Spread::Masked { detours } = self {
            *detours
        } else {
            usize::MAX
        }
    }
}

pub fn of(function: u64, original: &[Call], mutated: &[Call]) -> Option<Spread> {
    let pairs = |keep: &dyn Fn(&&Call) -> bool| {
        let (old, new): (Vec<_>, Vec<_>) = (
            original.iter().filter(keep).collect(),
            mutated.iter().filter(keep).collect(),
        );
        let is_whole = old.len() == new.len() && (1..MOST_CALLS).contains(&old.len());
        (old.into_iter().zip(new).collect::<Vec<_>>(), is_whole)
    };
    let (outer, inner) = (
        pairs(&|call| call.is_outermost),
        pairs(&|call| call.function == function),
    );
    let change = |pairs: &[(&Call, &Call)]| {
        pairs
            .iter()
            .take_while(|(old, new)| old.function == new.function)
            .find_map(|(old, new)| {
                let results = [old.result.clone()?, new.result.clone()?];
                (results[0] != results[1]).then_some(Change {
                    function: old.function,
                    results,
                })
            })
    };
    let is_same = |(pairs, is_whole): &(Vec<(&Call, &Call)>, bool)| {
        *is_whole
            && pairs.iter().all(|(old, new)| {
                !old.may_change && old.result.is_some() && old.result == new.result
            })
    };
    let is_detour =
        |(old, new): &&(&Call, &Call)| new.sites.iter().any(|site| !old.sites.contains(site));
    let detours: BTreeSet<_> = inner
        .0
        .iter()
        .filter(is_detour)
        .map(|(old, _)| &old.arguments)
        .collect();
    // Inputs that share an argument may all miss the case that matters.
    let values = |at: usize| {
        detours
            .iter()
            .map(|arguments| arguments.get(at))
            .collect::<BTreeSet<_>>()
            .len()
    };
    let is_varied = detours
        .first()
        .is_some_and(|first| (0..first.len()).all(|at| values(at) >= LEAST_VALUES));
    let detours = if is_varied { detours.len() } else { 0 };
    match (change(&outer.0), change(&inner.0)) {
        (Some(change), _) => Some(Spread::Reached(change)),
        (None, Some(change)) => is_same(&outer).then_some(Spread::MaskedByCaller(change)),
        (None, None) => {
            (is_same(&inner) || (inner.1 && is_same(&outer))).then_some(Spread::Masked { detours })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Function 1 is called by function 2, which the test calls.
    fn calls(inner: &str, outer: &str) -> [Call; 2] {
        let call = |function, result: &str| Call {
            function,
            is_outermost: function == 2,
            result: Some(result.to_owned()).filter(|text| !text.is_empty()),
            ..Call::default()
        };
        [call(1, inner), call(2, outer)]
    }

    #[test]
    fn a_difference_is_followed_as_far_as_it_gets() {
        let change = |function| Change {
            function,
            results: ["a".to_owned(), "b".to_owned()],
        };
        assert_eq!(
            of(1, &calls("a", "a"), &calls("b", "b")),
            Some(Spread::Reached(change(2)))
        );
        assert_eq!(
            of(1, &calls("a", "a"), &calls("b", "a")),
            Some(Spread::MaskedByCaller(change(1)))
        );
        assert_eq!(
            of(1, &calls("a", ""), &calls("a", "")),
            Some(Spread::Masked { detours: 0 })
        );
    }

    #[test]
    fn what_was_not_seen_is_never_called_the_same() {
        assert_eq!(of(1, &calls("a", ""), &calls("b", "")), None);
        assert_eq!(of(1, &calls("", ""), &calls("", "")), None);
        assert_eq!(of(3, &calls("a", "a"), &calls("a", "a")), None);
        let changing = calls("a", "a").map(|call| Call {
            may_change: true,
            ..call
        });
        assert_eq!(of(1, &changing, &changing), None);
    }
}
