//! Searches for *witnesses*: inputs on which a mutant and the original differ every time.
//!
//! `harness` builds the scenarios into the test binaries and runs them. `fuzzer` decides which
//! inputs to try, and `vary` makes new ones. `compare` confirms a difference, and simplifies its
//! input through `shrink`. `faults` describes the inputs on which the original itself fails.

mod case;
mod compare;
mod dictionary;
mod faults;
mod fuzzer;
mod harness;
pub mod inputs;
mod shrink;
mod vary;

pub use case::Case;
pub use compare::Comparer;
pub use harness::{Harness, choose_sandbox};

use crate::code::File;
use crate::interruption::{Completion, unless_interrupted};
use crate::stored::Suggestions;
use crate::throttle::Throttle;
use crate::{Context, Request};
use anyhow::Result;
use dictionary::Dictionary;
use fuzzer::{Ending, Fuzzer};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::count;
use mutest_engine::progress;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use vary::Varier;

/// What a search found, and whether Ctrl-C cut it short.
pub struct Searched {
    pub witnesses: Vec<Case>,
    pub completion: Completion,
}

/// Runs the search. Its notes, and the counts of inputs that showed no difference, go into `found`.
pub fn find_witnesses(
    context: &Context<'_>,
    comparer: &Comparer<'_>,
    mutants: &[&Mutant],
    request: &Request,
    found: &mut Suggestions,
) -> Result<Searched> {
    let has_mutant_or_scenario = |file: &&File| {
        let mut scenarios = comparer.scenarios().iter();
        mutants.iter().any(|mutant| mutant.file == file.path)
            || scenarios.any(|built| built.scenario.file.path == file.path)
    };
    let dictionary = Dictionary::of(context.files.iter().filter(has_mutant_or_scenario));
    let varier = Varier::new(request.seed, &dictionary);
    let mut fuzzer = Fuzzer::new(comparer, mutants, varier);

    let ending = unless_interrupted(run_with_progress(&mut fuzzer, mutants.len(), request.time))?;
    let completion = if ending.is_some() {
        Completion::Finished
    } else {
        progress::warn("the search is stopped; proving what it found, until the next Ctrl-C");
        Completion::Interrupted
    };

    if ending == Some(Ending::OutOfTime) {
        let note = "the time ran out; a longer --seconds may find more";
        found.notes.push(note.to_owned());
    }
    found.notes.extend(denial_notes(comparer));
    found
        .notes
        .extend(fuzzer.faults.notes(comparer, context.files)?);
    found.alike = fuzzer.inputs_without_difference();
    Ok(Searched {
        witnesses: fuzzer.witnesses,
        completion,
    })
}

fn run_with_progress(fuzzer: &mut Fuzzer<'_>, total: usize, time: Duration) -> Result<Ending> {
    let all = count(total, "mutant");
    let seconds = time.as_secs_f64();
    let goal = format!("for inputs that tell {all} apart, for up to {seconds}s");
    progress::step("Searching", &goal);

    let deadline = Instant::now() + time;
    let mut throttle = Throttle::start();
    fuzzer.run(deadline, &mut |killed| {
        if throttle.allows_line() {
            let left = deadline.saturating_duration_since(Instant::now()).as_secs();
            progress::step(
                "Searching",
                &format!("{killed}/{total} told apart, {left}s left"),
            );
        }
    })
}

/// A note for each parent test of the scenarios that need more than any isolation allows.
fn denial_notes(comparer: &Comparer<'_>) -> BTreeSet<String> {
    let mut notes = BTreeSet::new();
    for (number, built) in comparer.scenarios().iter().enumerate() {
        let Some(denied) = &comparer.needs(number).denied else {
            continue;
        };
        for test in built.examples.iter().flat_map(|it| &it.parent_test) {
            notes.insert(format!("left out `{test}`: it tried to {denied}"));
        }
    }
    notes
}
