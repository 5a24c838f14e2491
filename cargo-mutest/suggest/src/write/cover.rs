//! Chooses a few tests that together kill every mutant that any witness kills.

use super::proposal::Proposal;
use crate::code::Index;
use crate::scenario::Origin;
use crate::search::{Case, Comparer};
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::search::{View, Viewed};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// A longer `Debug` text shows more of a value's insides than a test should assert.
const LONGEST_NATURAL_DEBUG: usize = 60;

/// A test that could be written: an assertion on one view of one witness's value.
pub struct PossibleTest<'c> {
    pub witness: &'c Case,
    pub viewed: &'c Viewed,
    /// How good the test is to read. The number of its kills is multiplied by this.
    quality: usize,
    /// The indices of the mutants that this test kills, and that no chosen test kills.
    kills: BTreeSet<usize>,
}

/// Takes the test with the best score again and again, until no test kills a further mutant. The
/// proposals come in the order of their files, and then of their first mutants.
pub fn propose_tests<'a>(
    comparer: &Comparer<'a>,
    index: &Index<'_>,
    witnesses: &[Case],
    mutants: &[&'a Mutant],
) -> Result<Vec<Proposal<'a>>> {
    let mut possible = possible_tests(comparer, witnesses, mutants)?;
    let mut proposals = Vec::new();
    while let Some(best) = take_best(&mut possible) {
        let killed = best.kills.iter().map(|&number| mutants[number]).collect();
        proposals.push(Proposal::new(comparer, index, &best, killed));
    }
    proposals.sort_by_key(|proposal| {
        let first = proposal.mutants[0];
        (&proposal.file.path, &first.file, first.location)
    });
    Ok(proposals)
}

/// Runs each mutant on all the witnesses, to learn what each possible test kills.
fn possible_tests<'c>(
    comparer: &Comparer<'_>,
    witnesses: &'c [Case],
    mutants: &[&Mutant],
) -> Result<Vec<PossibleTest<'c>>> {
    let mut by_witness: Vec<Vec<PossibleTest<'c>>> = Vec::new();
    for witness in witnesses {
        let origin = comparer.scenarios()[witness.scenario].scenario.origin;
        let tests = witness.reply.views.iter().map(|viewed| PossibleTest {
            witness,
            viewed,
            quality: quality(viewed, origin),
            kills: BTreeSet::new(),
        });
        by_witness.push(tests.collect());
    }

    let cases: Vec<&Case> = witnesses.iter().collect();
    for (number, mutant) in mutants.iter().enumerate() {
        let replies = comparer.detailed_replies(&mutant.mode(), &cases)?;
        for (tests, reply) in by_witness.iter_mut().zip(&replies) {
            for test in tests {
                if test
                    .witness
                    .differing_views(reply)
                    .contains(&test.viewed.view)
                {
                    test.kills.insert(number);
                }
            }
        }
    }
    Ok(by_witness.into_iter().flatten().collect())
}

/// How good a test is to read, from 1 to 6. People seldom assert a long `Debug` text, and an
/// `is_ok()` says little.
fn quality(viewed: &Viewed, origin: Origin) -> usize {
    match (viewed.view, origin) {
        (View::Test, _) => 1,
        (View::Debug, _) if viewed.text.len() > LONGEST_NATURAL_DEBUG => 1,
        (_, Origin::PrivateFunction) => 3,
        (_, Origin::PublicFunction) => 5,
        (_, Origin::Row | Origin::Test) => 6,
    }
}

/// Removes the first test with the best score. Its kills then no longer count for the others.
fn take_best<'c>(tests: &mut Vec<PossibleTest<'c>>) -> Option<PossibleTest<'c>> {
    tests.retain(|test| !test.kills.is_empty());
    let score = |test: &PossibleTest<'_>| test.kills.len() * test.quality;
    let index = (0..tests.len()).min_by_key(|&index| Reverse(score(&tests[index])))?;
    let best = tests.remove(index);
    for test in tests {
        test.kills.retain(|number| !best.kills.contains(number));
    }
    Some(best)
}
