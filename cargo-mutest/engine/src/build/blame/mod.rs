//! Assigns each compiler error of a round to a mutant, a function or a macro, and updates the
//! history so that the next round avoids it.
//!
//! `locate` finds what an error points at, and `withdraw` decides what becomes of the mutants there.

mod compile_time;
pub mod constants;
mod flow;
mod locate;
#[cfg(test)]
mod tests;
mod withdraw;

pub use compile_time::ConstCalls;

use super::history::History;
use super::round::Round;
use crate::source::Sources;
use cargo_metadata::diagnostic::Diagnostic;
use locate::{Locator, MarkedMacro, NamedMutant};
use mutest_protocol::listing::{Extent, Fate, ListedFunction};
use mutest_protocol::plan::BuildState;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

/// What an error about `Send` or `Sync` says. Those traits show through `async` and `impl Trait`.
const AUTO_TRAIT_ERROR: &str = "between threads";

/// The errors of one round, sorted by what they are blamed on.
pub struct Blame<'a> {
    round: &'a Round,
    sources: &'a Sources,
    locator: Locator<'a>,
    /// By the function's position in the listing.
    by_function: BTreeMap<usize, FunctionErrors<'a>>,
    /// Whether some error lies in no instrumented function.
    has_stray_errors: bool,
    /// The macros that those errors point into.
    suspect_macros: BTreeSet<MarkedMacro<'a>>,
    /// Whether our deliberate type error is there, which shows that the compiler has checked types.
    has_checked_types: bool,
}

/// The errors that are blamed on one function.
#[derive(Default)]
struct FunctionErrors<'a> {
    /// The errors that name a mutant, by that mutant's index.
    named: BTreeMap<usize, Vec<&'a Diagnostic>>,
    unnamed: Vec<UnnamedError<'a>>,
    /// The indices of the mutants that add a path on which some further error lies.
    flow_suspects: BTreeSet<usize>,
}

/// An error that lies in a function but names none of its mutants.
#[derive(Clone, Copy)]
struct UnnamedError<'a> {
    /// The part of the function that it points at.
    extent: Extent,
    diagnostic: &'a Diagnostic,
}

/// Counts, for each function, the rounds of a build in which its errors named no mutant.
#[derive(Default)]
pub struct Strikes {
    by_key: HashMap<u64, u32>,
    /// How many rounds have had errors in no function, and nothing else to learn from.
    stray_rounds: u32,
}

/// What the history has gained from a round.
#[derive(Default)]
pub struct Lesson {
    /// Whether another round is worth making, which mostly means that the history has changed.
    pub has_learned: bool,
    /// Whether a function keeps failing in every form, as it would with a fault in the user's code.
    pub is_doubtful: bool,
}

impl Strikes {
    /// Adds a strike, and returns how many the function has now.
    fn add(&mut self, function: &ListedFunction) -> u32 {
        let count = self.by_key.entry(function.key).or_default();
        *count += 1;
        *count
    }
}

impl<'a> Blame<'a> {
    /// Sorts the round's errors. `root` is the root of the copy in which they were found.
    pub fn new(round: &'a Round, sources: &'a Sources, root: &Path) -> Blame<'a> {
        let mut blame = Blame {
            round,
            sources,
            locator: Locator::new(&round.listing, sources, root.to_owned()),
            by_function: BTreeMap::new(),
            has_stray_errors: false,
            suspect_macros: BTreeSet::new(),
            has_checked_types: false,
        };
        for error in &round.errors {
            blame.assign(error);
        }
        blame
    }

    fn assign(&mut self, error: &'a Diagnostic) {
        let spans = locate::spans_of(error);
        if locate::is_deliberate(&spans) {
            self.has_checked_types = true;
            return;
        }

        // An error with no place, such as the linker's, is no macro's doing. It is left to `bisect`.
        if spans.is_empty() || compile_time::is_complaint(error) {
            return;
        }

        let locator = &self.locator;
        if let Some(mutant) = locator.named_mutant(&spans) {
            // No other mutant is on in a copy.
            if self.is_copy(&mutant) || !self.blame_flow(mutant.function, error) {
                let named = &mut self.errors_of(mutant.function).named;
                named.entry(mutant.index).or_default().push(error);
            }
        } else if let Some(around) = spans.iter().find_map(|span| locator.functions_around(span)) {
            for position in around.functions {
                if !self.blame_flow(position, error) {
                    self.errors_of(position).unnamed.push(UnnamedError {
                        extent: around.span,
                        diagnostic: error,
                    });
                }
            }
        } else {
            self.has_stray_errors = true;
            let macros = spans.iter().filter_map(|span| locator.macro_around(span));
            self.suspect_macros.extend(macros);
        }
    }

    fn is_copy(&self, mutant: &NamedMutant) -> bool {
        let mut switches = self.round.listing.functions[mutant.function].switches();
        switches.any(|built| built.index == mutant.index && built.switch.is_copy())
    }

    /// Blames an error on the mutants that add a path to its function. Returns whether it did.
    fn blame_flow(&mut self, position: usize, error: &Diagnostic) -> bool {
        let suspects = flow::suspects(&self.round.listing.functions[position], error);
        self.errors_of(position).flow_suspects.extend(&suspects);
        !suspects.is_empty()
    }

    fn errors_of(&mut self, position: usize) -> &mut FunctionErrors<'a> {
        self.by_function.entry(position).or_default()
    }

    /// Changes the history by what the errors show.
    pub fn apply(&self, history: &mut History, strikes: &mut Strikes) -> Lesson {
        let mut lesson = Lesson::default();
        let no_errors = FunctionErrors::default();
        for (position, function) in self.round.listing.functions.iter().enumerate() {
            let errors = self.by_function.get(&position).unwrap_or(&no_errors);
            if !errors.named.is_empty() || errors.unnamed.is_empty() {
                lesson.has_learned |= self.settle_mutants(function, errors, history);
            } else if withdraw::speculative_mutants(function, &errors.unnamed, history) {
                lesson.has_learned = true;
            } else {
                let count = strikes.add(function);
                lesson.is_doubtful |= count > withdraw::STRIKES_FOR_NEARBY_MUTANTS;
                lesson.has_learned |=
                    withdraw::step_down(function, &errors.unnamed, count, history);
            }
            lesson.has_learned |= withdraw::into_copies(function, &errors.flow_suspects, history);
        }

        for suspect in &self.suspect_macros {
            lesson.has_learned |= history.unmark(suspect.file, suspect.name);
        }
        let has_const_errors = self.round.errors.iter().any(compile_time::is_complaint);
        if self.has_stray_errors && !lesson.has_learned && !has_const_errors {
            // Such an error may not come back, so the first one only has the round repeated.
            strikes.stray_rounds += 1;
            let mut sources = self.sources.files.values();
            let has_macros = sources.any(|source| source.marked_macros().next().is_some());
            lesson.has_learned =
                (has_macros && strikes.stray_rounds == 1) || self.unmark_every_macro(history);
        }
        let mut errors = self.round.errors.iter();
        history.rests_on_bodies |= errors.any(|error| error.message.contains(AUTO_TRAIT_ERROR));
        lesson
    }

    /// Has the functions with errors checked again, if they are in one of these files.
    ///
    /// An error may hide others, as a type error hides those of the borrow checker. It is worth no
    /// round of its own to look for them, but they would cost more rounds if they came later.
    pub fn doubt_failed_functions(&self, paths: &BTreeSet<String>, history: &mut History) {
        for &position in self.by_function.keys() {
            let function = &self.round.listing.functions[position];
            if paths.contains(&function.file) {
                history.update(function, |_, old| old.doubted());
            }
        }
    }

    /// Changes the history by the errors about calls at compile time. `root` is the user's own
    /// workspace root. Returns whether the history has changed.
    pub fn apply_const_calls(&self, history: &mut History, root: &Path) -> bool {
        let calls = ConstCalls {
            listing: &self.round.listing,
            sources: self.sources,
            root,
        };
        let mut has_learned = false;
        for error in &self.round.errors {
            if compile_time::is_complaint(error) {
                has_learned |= calls.learn_from_error(error, &self.locator, history);
            }
        }
        has_learned
    }

    /// Withdraws the mutants that errors name. The others are known to compile, if the compiler got
    /// far enough to say so. Returns whether any state has changed.
    fn settle_mutants(
        &self,
        function: &ListedFunction,
        errors: &FunctionErrors<'_>,
        history: &mut History,
    ) -> bool {
        let others_compile = self.has_checked_types || self.round.has_built;
        history.update(function, |index, old| {
            let mutant = &function.mutants[index];
            let Fate::Switched(switch) = mutant.fate else {
                return old;
            };
            match errors.named.get(&index) {
                Some(_) if mutant.question.is_some() => BuildState::Invalid,
                Some(errors) if switch.is_copy() => withdraw::failed_copy(function, errors),
                Some(errors) => withdraw::failed_switch(errors),
                None if others_compile => old.compiled(),
                None => old,
            }
        })
    }

    /// Takes our attribute out of every macro, since a macro's errors may point anywhere. Returns
    /// whether any macro still had it.
    fn unmark_every_macro(&self, history: &mut History) -> bool {
        let mut has_changed = false;
        for (path, source) in &self.sources.files {
            for name in source.marked_macros() {
                has_changed |= history.unmark(path, name);
            }
        }
        has_changed
    }
}
