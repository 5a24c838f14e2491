//! What builds have shown of each mutant, and the plans that pass it to the macro.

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

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// It holds for one version of mutest, one compiler and one choice of features.
    scope: String,
    files: BTreeMap<String, FileHistory>,
    /// The keys of functions that a build script or a procedural macro has run.
    pub run_in_build: BTreeSet<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct FileHistory {
    /// By function key, the state of each mutant.
    functions: BTreeMap<u64, Vec<BuildState>>,
    /// The macros that do not build with our attribute among their tokens.
    unmarked: BTreeSet<String>,
    /// Changes with every change that the file must be compiled again for.
    stamp: String,
}

impl History {
    pub fn load(folder: &Path, scope: String, fresh: bool) -> History {
        let known = files::recall::<History>(&folder.join("history.json"))
            .filter(|known| known.scope == scope);
        let mut history = known.unwrap_or(History {
            scope,
            ..History::default()
        });
        if fresh {
            // A new stamp has everything compiled again, and so every build script run.
            let stamp = files::digest(format!("{:?}", std::time::SystemTime::now()));
            history.files.values_mut().for_each(|file| {
                *file = FileHistory {
                    stamp: stamp.clone(),
                    ..Default::default()
                }
            });
            history.run_in_build.clear();
        }
        history
    }

    /// Functions that a file no longer has are forgotten, where the whole file was listed.
    pub fn save(&mut self, folder: &Path, sources: &Sources, listing: &Listing) -> Result<()> {
        let keys: HashSet<&u64> = listing
            .functions
            .iter()
            .map(|function| &function.key)
            .collect();
        for (path, file) in &mut self.files {
            if sources
                .files
                .get(path)
                .is_some_and(|source| source.lines.is_empty())
            {
                file.functions.retain(|key, _| keys.contains(key));
            }
        }
        files::store(&folder.join("history.json"), self)
    }

    pub fn knows(&self, path: &str) -> bool {
        self.files
            .get(path)
            .is_some_and(|file| !file.functions.is_empty())
    }

    /// After a build that assumed as much, and so need not be made again.
    pub fn all_compile(&mut self, listing: &Listing) {
        for function in &listing.functions {
            let mut states: Vec<BuildState> = (0..function.mutants.len())
                .map(|index| self.get(function, index))
                .collect();
            function
                .switches()
                .for_each(|built| states[built.index] = states[built.index].compiled());
            self.files
                .entry(function.file.clone())
                .or_default()
                .functions
                .insert(function.key, states);
        }
    }

    pub fn get(&self, function: &ListedFunction, index: usize) -> BuildState {
        let states = self
            .files
            .get(&function.file)
            .and_then(|file| file.functions.get(&function.key));
        states
            .and_then(|states| states.get(index))
            .copied()
            .unwrap_or_default()
    }

    pub fn unmarked(&self, path: &str) -> impl Iterator<Item = &String> {
        self.files
            .get(path)
            .into_iter()
            .flat_map(|file| &file.unmarked)
    }

    /// Takes the attributes out of a macro again, and says whether they were still in.
    pub fn unmark(&mut self, path: &str, name: &str) -> bool {
        self.files
            .entry(path.to_owned())
            .or_default()
            .unmarked
            .insert(name.to_owned())
    }

    /// Gives the function's mutants new states, and says whether any is other than it was.
    pub fn update(
        &mut self,
        function: &ListedFunction,
        change: impl Fn(usize, BuildState) -> BuildState,
    ) -> bool {
        let before: Vec<BuildState> = (0..function.mutants.len())
            .map(|index| self.get(function, index))
            .collect();
        let after: Vec<BuildState> = before
            .iter()
            .enumerate()
            .map(|(index, &old)| change(index, old))
            .collect();
        let has_changed = after != before;
        if has_changed {
            let file = self.files.entry(function.file.clone()).or_default();
            file.stamp = files::digest(format!("{}{}{after:?}", file.stamp, function.key));
            file.functions.insert(function.key, after);
        }
        has_changed
    }

    /// The plan of a file, and its text for the copy. That ends in a comment which changes with
    /// the plan, so that cargo and compiler caches see the plan as an input.
    pub fn plan(&self, settings: &Settings, path: &str, source: &Source) -> (Plan, String) {
        let plan = Plan {
            file: path.to_owned(),
            operators: settings.operators.clone(),
            lines: source.lines.clone(),
            skip_calls: settings.skip_calls.clone(),
            skip_macros: settings.skip_macros.clone(),
            declarations: source.declarations.clone(),
            ..Plan::default()
        };
        let file = self.files.get(path).cloned().unwrap_or_default();
        // If the switch cannot be linked, no build succeeds, however many functions are left as written.
        let link = format!("#[cfg({ATTRIBUTE})] const _: () = {{ extern crate __mutest; }};");
        let link = if source.annotated == source.text {
            ""
        } else {
            &link
        };
        let stamp = files::digest(format!("{}{plan:?}{}", self.scope, file.stamp));
        let text = source.annotated_but(&file.unmarked);
        (
            Plan {
                history: file.functions,
                ..plan
            },
            format!("{text}\n{link}// mutest {stamp}\n"),
        )
    }
}
