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
mod intent;
mod shrink;
mod vary;

pub use case::Case;
pub use compare::Comparer;
pub use faults::short_location;
pub use fuzzer::Progress;
pub use harness::{Harness, WorkerData, choose_sandbox};

use crate::code::File;
use crate::interruption::{Completion, unless_interrupted};
use crate::stored::Suggestions;
use crate::throttle::Throttle;
use crate::{Context, Request};
use anyhow::Result;
use dictionary::Dictionary;
use fuzzer::{Ending, Fuzzer, Watches};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::count;
use mutest_engine::progress;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use vary::Varier;

/// While mutants need a test, the time for panics alone is one of this many parts.
const PARTS_OF_THE_TIME: u32 = 20;

/// What a search found, and whether Ctrl-C cut it short.
#[derive(Default)]
pub struct Searched {
    pub witnesses: Vec<Case>,
    /// The cases on which the original panics, where that looks like a bug.
    pub panics: Vec<Case>,
    /// By the mutants' ids.
    pub progress: BTreeMap<String, Progress>,
    pub denials: BTreeSet<Denial>,
    pub completion: Completion,
}

/// A parent test that needs more than any isolation allows.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Denial {
    pub file: String,
    pub test: String,
    /// The words that follow "tried to".
    pub action: String,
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
        mutants
            .iter()
            .chain(&context.landmarks)
            .any(|mutant| mutant.file == file.path)
            || scenarios.any(|built| built.scenario.file.path == file.path)
    };
    let dictionary = Dictionary::of(
        context.files.iter().filter(has_mutant_or_scenario),
        &context.index,
    );
    let varier = Varier::new(request.seed, &dictionary);
    let watches = Watches::of(mutants, context.all_mutants, &context.index);
    let mut fuzzer = Fuzzer::new(comparer, mutants, watches, varier);

    let deadline = Instant::now() + request.time;
    let ending = unless_interrupted(run_with_progress(&mut fuzzer, mutants.len(), request.time))?;
    let mut faults = std::mem::take(&mut fuzzer.faults);
    let mut hunted = None;
    if ending.is_some() {
        progress::step("Searching", "for inputs that panic");
        let watches = Watches::of(&context.landmarks, context.all_mutants, &context.index);
        let varier = Varier::new(request.seed, &dictionary);
        let mut hunter = Fuzzer::new(comparer, &context.landmarks, watches, varier);
        hunter.faults = faults;
        hunted = unless_interrupted(hunter.hunt(deadline))?;
        faults = hunter.faults;
    }
    let completion = if hunted.is_some() {
        Completion::Finished
    } else {
        progress::warn("the search is stopped; proving what it found, until the next Ctrl-C");
        Completion::Interrupted
    };

    let panics = faults.panics(comparer, context.files, &context.index)?;
    found.notes.splice(..0, faults.notes(comparer, &panics)?);
    if ending == Some(Ending::OutOfTime) {
        let note = "the time ran out; a longer --seconds may find more";
        found.notes.push(note.to_owned());
    }
    let denials = denials(comparer);
    for Denial { test, action, .. } in &denials {
        found
            .notes
            .push(format!("left out `{test}`: it tried to {action}"));
    }
    let progress = fuzzer.progress();
    for (id, progress) in &progress {
        match progress {
            Progress::ToldApart | Progress::Unsteady | Progress::OnlyHangs => {}
            Progress::Alike(inputs) => _ = found.alike.insert(id.clone(), *inputs),
            _ => _ = found.alike.insert(id.clone(), 0),
        }
    }
    let mut witnesses = Vec::new();
    for witness in fuzzer.witnesses {
        if comparer.is_steady(&witness)? {
            witnesses.push(witness);
        }
    }
    Ok(Searched {
        witnesses,
        panics,
        progress,
        denials,
        completion,
    })
}

fn run_with_progress(fuzzer: &mut Fuzzer<'_>, total: usize, time: Duration) -> Result<Ending> {
    if total == 0 {
        return Ok(Ending::Done);
    }
    let all = count(total, "mutant");
    let seconds = time.as_secs_f64();
    let goal = format!("for inputs that tell {all} apart, for up to {seconds}s");
    progress::step("Searching", &goal);

    let deadline = Instant::now() + time - time / PARTS_OF_THE_TIME;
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

fn denials(comparer: &Comparer<'_>) -> BTreeSet<Denial> {
    let mut denials = BTreeSet::new();
    for (number, built) in comparer.scenarios().iter().enumerate() {
        let Some(action) = &comparer.needs(number).denied else {
            continue;
        };
        for test in built.examples.iter().flat_map(|it| &it.parent_test) {
            denials.insert(Denial {
                file: built.scenario.file.path.clone(),
                test: test.clone(),
                action: action.clone(),
            });
        }
    }
    denials
}
