//! Chooses a few tests that together kill every mutant that any witness kills.

use super::proposal::Proposal;
use super::reliability::{Examiner, Flaw, Globals};
use crate::code::Index;
use crate::scenario::Origin;
use crate::search::{Case, Comparer};
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::count;
use mutest_protocol::search::{Reply, View, Viewed};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A test that could be written: an assertion on one view of one witness's value.
pub struct PossibleTest<'c> {
    pub witness: &'c Case,
    pub viewed: &'c Viewed,
    /// How good the test is to read. The number of its kills is multiplied by this.
    quality: usize,
    /// The replies of the mutants that this test kills, and that no chosen test kills. The keys
    /// are the mutants' indices.
    kills: BTreeMap<usize, Reply>,
}

/// The tests that are chosen.
pub struct Cover<'a> {
    /// They come in the order of their files, and then of their first mutants.
    pub proposals: Vec<Proposal<'a>>,
    /// Sentences about the tests that were left out.
    pub notes: Vec<String>,
}

/// Takes the test with the best score again and again, until no test kills a further mutant.
pub fn choose_tests<'a>(
    comparer: &Comparer<'a>,
    index: &Index<'_>,
    globals: &Globals,
    witnesses: &[Case],
    mutants: &[&'a Mutant],
) -> Result<Cover<'a>> {
    let mut possible = possible_tests(comparer, witnesses, mutants)?;
    let examiner = Examiner::new(comparer, globals, witnesses)?;
    let mut proposals = Vec::new();
    let mut flaws: BTreeMap<Flaw, usize> = BTreeMap::new();
    while let Some(best) = take_best(&mut possible) {
        if let Some(flaw) = examiner.flaw_of(best.witness)? {
            *flaws.entry(flaw).or_default() += 1;
            possible.retain(|test| !std::ptr::eq(test.witness, best.witness));
            continue;
        }
        for test in &mut possible {
            test.kills
                .retain(|number, _| !best.kills.contains_key(number));
        }
        let killed = best.kills.keys().map(|&number| mutants[number]).collect();
        let replies: Vec<Reply> = best.kills.values().cloned().collect();
        proposals.push(Proposal::killing(comparer, index, &best, killed, &replies));
    }
    proposals.sort_by_key(|proposal| {
        let first = proposal.mutants()[0];
        (&proposal.file.path, &first.file, first.location)
    });
    let note = |(flaw, tests): (Flaw, usize)| {
        format!(
            "left out {}, which {}",
            count(tests, "test"),
            flaw.description()
        )
    };
    let notes = flaws.into_iter().map(note).collect();
    Ok(Cover { proposals, notes })
}

/// Runs each mutant on the witnesses that reach it, to learn what each possible test kills.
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
            quality: quality(viewed.view, origin),
            kills: BTreeMap::new(),
        });
        by_witness.push(tests.collect());
    }

    for (number, mutant) in mutants.iter().enumerate() {
        let reaching: Vec<usize> = (0..witnesses.len())
            .filter(|&index| witnesses[index].may_reach(mutant))
            .collect();
        let cases: Vec<&Case> = reaching.iter().map(|&index| &witnesses[index]).collect();
        let replies = comparer.detailed_replies(&mutant.mode(), &cases)?;
        for (index, reply) in reaching.into_iter().zip(replies) {
            let differing = witnesses[index].differing_views(&reply);
            for test in &mut by_witness[index] {
                if differing.contains(&test.viewed.view) {
                    test.kills.insert(number, reply.clone());
                }
            }
        }
    }
    Ok(by_witness.into_iter().flatten().collect())
}

/// How good a test is to read. A value is better to compare than a text, and a row is the least
/// that a reviewer has to read.
fn quality(view: View, origin: Origin) -> usize {
    let of_view = match view {
        View::Debug => 4,
        View::Display | View::Inner | View::Error => 3,
        View::Test => 1,
    };
    let of_origin = match origin {
        Origin::Row => 18,
        Origin::Test => 6,
        Origin::PublicFunction => 5,
        Origin::PrivateFunction => 3,
    };
    of_view * of_origin
}

/// Removes the first test with the best score.
fn take_best<'c>(tests: &mut Vec<PossibleTest<'c>>) -> Option<PossibleTest<'c>> {
    tests.retain(|test| !test.kills.is_empty());
    let score = |test: &PossibleTest<'_>| test.kills.len() * test.quality;
    let index = (0..tests.len()).min_by_key(|&index| Reverse(score(&tests[index])))?;
    Some(tests.remove(index))
}
