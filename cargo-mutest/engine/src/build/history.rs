//! Remembers what builds have shown of each mutant, and makes the plans that pass it to the macro.
//!
//! That a mutant compiles is checked by every build. That it does not is checked again whenever
//! its cause may have gone ([`History::doubt_outdated`]).

use super::const_callers::ConstCallers;
use super::constants::ConstantsHistory;
use super::inputs::{Digests, Inputs};
use super::listing::Listing;
use crate::os::files;
use crate::project::settings::Settings;
use crate::source::{Source, Sources};
use anyhow::Result;
use mutest_protocol::ATTRIBUTE;
use mutest_protocol::listing::ListedFunction;
use mutest_protocol::plan::{BuildState, Plan};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::SystemTime;

const FILE_NAME: &str = "history.json";

/// What earlier builds have shown. It is kept between runs, so that a second run needs one round.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// A digest of the version of mutest, the compiler and the features for which it holds.
    scope: String,
    /// By path from the workspace root.
    files: BTreeMap<String, FileHistory>,
    /// The keys of the functions that a build script or a procedural macro has run.
    pub run_in_build: BTreeSet<u64>,
    /// The inputs of the builds that have shown all this.
    inputs: Digests,
    /// Some mutant was withdrawn because of another function's body, so any edit may undo that.
    pub rests_on_bodies: bool,
    pub const_callers: ConstCallers,
    /// The keys of the functions whose switches have made a test fail. They are only the first
    /// suspects when that happens again.
    pub broke_tests: BTreeSet<u64>,
    pub constants: ConstantsHistory,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct FileHistory {
    /// By function key, the state of each mutant.
    functions: BTreeMap<u64, Vec<BuildState>>,
    /// By function key, the indices of the mutants that were copies when they were withdrawn.
    /// Checking them again in that form saves a round.
    withdrawn_copies: BTreeMap<u64, BTreeSet<usize>>,
    /// The macros that do not build with our attribute among their tokens.
    unmarked: BTreeSet<String>,
    /// A digest that changes whenever the file must be compiled again for a change of state.
    stamp: String,
}

/// What a round needs of one source file.
pub struct PlannedFile {
    pub plan: Plan,
    /// The file's text in the copy. It ends in a comment that changes with the plan, so that cargo
    /// and compiler caches see the plan as an input.
    pub text: String,
}

impl History {
    /// The history that is saved in the folder, or an empty one if that is for another scope.
    pub fn load(folder: &Path, scope: String) -> History {
        match files::recall::<History>(&folder.join(FILE_NAME)) {
            Some(saved) if saved.scope == scope => saved,
            _ => History {
                scope,
                ..History::default()
            },
        }
    }

    /// Forgets what was learned, for `--fresh`.
    pub fn forget(&mut self) {
        let paths = std::mem::take(&mut self.files).into_keys();
        *self = History {
            scope: self.scope.clone(),
            files: paths.map(|path| (path, FileHistory::default())).collect(),
            ..History::default()
        };
        self.renew_stamps();
    }

    /// Has every file compiled again, and so every build script that links one run again.
    pub fn renew_stamps(&mut self) {
        let stamp = files::digest(format!("{:?}", SystemTime::now()));
        for file in self.files.values_mut() {
            file.stamp.clone_from(&stamp);
        }
    }

    /// Takes back each withdrawal whose cause may have gone, now that the builds have these
    /// inputs. Returns whether there was any.
    pub fn doubt_outdated(&mut self, inputs: &Digests) -> bool {
        let earlier = std::mem::replace(&mut self.inputs, inputs.clone());
        if earlier == *inputs {
            return false;
        }
        if !self.run_in_build.is_empty() {
            self.run_in_build.clear();
            self.renew_stamps();
        }

        let doubts_all = self.rests_on_bodies || earlier.interface != inputs.interface;
        if doubts_all {
            self.rests_on_bodies = false;
            self.const_callers = ConstCallers::default();
        }
        // A function may be left as written for the sake of any test, or for any one switch.
        let is_outdated = |state: BuildState| doubts_all || state == BuildState::AsWritten;
        let mut has_doubts = self.constants.doubt(doubts_all);
        for file in self.files.values_mut() {
            has_doubts |= file.doubt(is_outdated);
            if doubts_all {
                has_doubts |= !file.unmarked.is_empty();
                file.unmarked.clear();
            }
        }
        has_doubts
    }

    /// Saves the history. Where a whole file was listed, the functions that it no longer has are
    /// dropped first.
    pub fn save(&mut self, folder: &Path, sources: &Sources, listing: &Listing) -> Result<()> {
        let functions = listing.functions.iter();
        let listed_keys: HashSet<u64> = functions.map(|function| function.key).collect();
        for (path, file) in &mut self.files {
            let source = sources.files.get(path);
            let is_wholly_listed = source.is_some_and(|source| source.lines.is_empty());
            if is_wholly_listed {
                file.functions.retain(|key, _| listed_keys.contains(key));
                file.withdrawn_copies
                    .retain(|key, _| listed_keys.contains(key));
            }
        }
        files::store(&folder.join(FILE_NAME), self)
    }

    /// Whether an earlier build has shown anything of this file.
    pub fn knows(&self, path: &str) -> bool {
        let file = self.files.get(path);
        file.is_some_and(|file| !file.functions.is_empty())
    }

    /// The state of the function's mutant at this index.
    pub fn state(&self, function: &ListedFunction, index: usize) -> BuildState {
        let file = self.files.get(&function.file);
        let states = file.and_then(|file| file.functions.get(&function.key));
        let state = states.and_then(|states| states.get(index));
        state.copied().unwrap_or_default()
    }

    /// The state of each of the function's mutants.
    pub fn states(&self, function: &ListedFunction) -> Vec<BuildState> {
        let indices = 0..function.mutants.len();
        indices.map(|index| self.state(function, index)).collect()
    }

    /// Whether any mutant that the function was last built with has yet to compile.
    pub fn has_unchecked(&self, function: &ListedFunction) -> bool {
        let mut switches = function.switches();
        switches.any(|built| self.state(function, built.index).is_unchecked())
    }

    /// Records that every built mutant compiles, after a round that assumed so has succeeded.
    /// The stamps stay as they are, since that round need not be repeated.
    pub fn record_that_all_compile(&mut self, listing: &Listing) {
        for function in &listing.functions {
            let mut states = self.states(function);
            for built in function.switches() {
                states[built.index] = states[built.index].compiled();
            }
            let file = self.file_mut(&function.file);
            file.functions.insert(function.key, states);
        }
    }

    /// Gives each of the function's mutants the state that `change` makes of its index and its old
    /// state. Returns whether any state has changed.
    pub fn update(
        &mut self,
        function: &ListedFunction,
        change: impl Fn(usize, BuildState) -> BuildState,
    ) -> bool {
        let before = self.states(function);
        let after: Vec<BuildState> = before
            .iter()
            .enumerate()
            .map(|(index, &old)| change(index, old))
            .collect();
        if after == before {
            return false;
        }
        let file = self.file_mut(&function.file);
        for (index, old) in before.iter().enumerate() {
            if old.is_copy() && !after[index].is_built() {
                let copies = file.withdrawn_copies.entry(function.key).or_default();
                copies.insert(index);
            }
        }
        file.stamp = files::digest(format!("{}{}{after:?}", file.stamp, function.key));
        file.functions.insert(function.key, after);
        true
    }

    /// Withdraws the function's remaining mutants for this reason. Returns whether it had any.
    pub fn withdraw_all(&mut self, function: &ListedFunction, reason: BuildState) -> bool {
        self.update(function, |_, old| if old.is_built() { reason } else { old })
    }

    /// The macros of this file that have turned out not to take our attribute.
    pub fn unmarked(&self, path: &str) -> impl Iterator<Item = &String> {
        let file = self.files.get(path);
        file.into_iter().flat_map(|file| &file.unmarked)
    }

    /// Takes our attributes out of a macro again. Returns whether they were still in.
    pub fn unmark(&mut self, path: &str, name: &str) -> bool {
        self.file_mut(path).unmarked.insert(name.to_owned())
    }

    /// The plan for a file, and its text for the copy.
    pub fn plan(
        &self,
        settings: &Settings,
        inputs: &Inputs,
        path: &str,
        source: &Source,
    ) -> PlannedFile {
        let file = self.files.get(path).cloned().unwrap_or_default();
        let mut text = if source.has_only_uses && self.constants.has_given_up() {
            source.text.clone()
        } else {
            source.annotated_but(&file.unmarked)
        };
        let mut plan = Plan {
            file: path.to_owned(),
            operators: settings.operators.clone(),
            lines: source.lines.clone(),
            earlier_bodies: source.earlier_bodies.clone(),
            skip_calls: settings.skip_calls.clone(),
            skip_macros: settings.skip_macros.clone(),
            expression_macros: settings.expression_macros.clone(),
            declarations: source.declarations.clone(),
            lost_const: self.const_callers.remove_keywords(path, &mut text),
            strings: source.strings.planned(&source.text),
            constants: self.constants.plan(source),
            ..Plan::default()
        };
        // The file's own stamp stands for the states, as not each change of those needs a new build.
        let input_stamp = inputs.stamp_of(path);
        let stamp = files::digest(format!("{}{plan:?}{}{input_stamp}", self.scope, file.stamp));
        plan.history = file.functions;

        text.push('\n');
        if source.annotated != source.text {
            text.push_str(&switch_check());
        }
        text.push_str(&format!("// mutest {stamp}\n"));
        PlannedFile { plan, text }
    }

    fn file_mut(&mut self, path: &str) -> &mut FileHistory {
        self.files.entry(path.to_owned()).or_default()
    }
}

impl FileHistory {
    /// Has the withdrawn mutants whose state `is_outdated` checked again. Returns whether there
    /// were any.
    fn doubt(&mut self, is_outdated: impl Fn(BuildState) -> bool) -> bool {
        let mut has_doubts = false;
        for (key, states) in &mut self.functions {
            let copies = self.withdrawn_copies.get(key);
            for (index, state) in states.iter_mut().enumerate() {
                if state.is_built() || !is_outdated(*state) {
                    continue;
                }
                has_doubts = true;
                *state = if copies.is_some_and(|copies| copies.contains(&index)) {
                    BuildState::CopyUnchecked
                } else {
                    BuildState::Unchecked
                };
            }
        }
        if has_doubts {
            self.stamp = files::digest(format!("{} doubted", self.stamp));
        }
        has_doubts
    }
}

/// An item that compiles only if the switch is linked. Without it, a build that lacks the switch
/// would succeed once every function had been left as written.
fn switch_check() -> String {
    let uses_switch = "extern crate __mutest; let _ = __mutest::switch::WATCHED;";
    format!("#[cfg({ATTRIBUTE})] const _: () = {{ {uses_switch} }};")
}

#[cfg(test)]
mod tests {
    use super::*;
    use BuildState::*;

    const KNOWN: [BuildState; 5] = [Compiles, Invalid, Invalid, CompileTime, AsWritten];

    fn digests(interface: &str, everything: &str) -> Digests {
        Digests {
            interface: interface.to_owned(),
            everything: everything.to_owned(),
        }
    }

    /// The states of [`KNOWN`] once the inputs have changed from "a" and "a" to these.
    fn states_after(inputs: &Digests, rests_on_bodies: bool) -> Vec<BuildState> {
        let mut history = History {
            inputs: digests("a", "a"),
            rests_on_bodies,
            ..History::default()
        };
        let file = history.file_mut("lib.rs");
        file.functions.insert(7, KNOWN.to_vec());
        file.withdrawn_copies.insert(7, BTreeSet::from([2]));

        let has_doubts = history.doubt_outdated(inputs);

        let file = &history.files["lib.rs"];
        assert_eq!(has_doubts, !file.stamp.is_empty());
        file.functions[&7].clone()
    }

    #[test]
    fn a_withdrawal_holds_only_while_its_possible_causes_are_unchanged() {
        let all_doubted = [Compiles, Unchecked, CopyUnchecked, Unchecked, Unchecked];
        assert_eq!(states_after(&digests("a", "a"), true), KNOWN);
        assert_eq!(
            states_after(&digests("a", "b"), false),
            [Compiles, Invalid, Invalid, CompileTime, Unchecked]
        );
        assert_eq!(states_after(&digests("a", "b"), true), all_doubted);
        assert_eq!(states_after(&digests("b", "b"), false), all_doubted);
    }
}
