//! What builds have shown of each mutant, and the plans that pass it to the macro.

use super::listing::{Function, Listing};
use crate::os::files;
use crate::project::Project;
use crate::select::{Source, Sources};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

/// The letters are those that the macro's `layout` reads.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Standing {
    Untried = b'?',
    Compiles = b'.',
    CopyUntried = b'c',
    CopyCompiles = b'C',
    /// It cannot be written in Rust.
    Invalid = b'x',
    /// It may be valid as a plain edit, but not beside the original.
    Unswitchable = b'u',
    /// Its `const fn` is called at compile time.
    CompileTime = b'k',
    /// Its function does not compile with any switch in it.
    AsWritten = b'w',
}

use Standing::*;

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
    /// By function key, a letter for each mutant.
    functions: BTreeMap<String, String>,
    /// Changes with every change that the file must be compiled again for.
    stamp: String,
}

impl History {
    pub fn load(folder: &Path, scope: String, fresh: bool) -> History {
        let known = files::recall::<History>(&folder.join("history.json")).filter(|known| known.scope == scope);
        let mut history = known.unwrap_or(History { scope, ..History::default() });
        if fresh {
            // A new stamp has everything compiled again, and so every build script run.
            let stamp = files::digest(format!("{:?}", std::time::SystemTime::now()));
            history
                .files
                .values_mut()
                .for_each(|file| *file = FileHistory { stamp: stamp.clone(), ..Default::default() });
            history.run_in_build.clear();
        }
        history
    }

    /// Functions that a file no longer has are forgotten, where the whole file was listed.
    pub fn save(&mut self, folder: &Path, sources: &Sources, listing: &Listing) -> Result<()> {
        let keys: HashSet<&String> = listing.functions.iter().map(|function| &function.key).collect();
        for (path, file) in &mut self.files {
            if sources.files.get(path).is_some_and(|source| source.lines.is_empty()) {
                file.functions.retain(|key, _| keys.contains(key));
            }
        }
        files::store(&folder.join("history.json"), self)
    }

    pub fn get(&self, function: &Function, index: usize) -> Standing {
        let letters = self.files.get(&function.file).and_then(|file| file.functions.get(&function.key));
        let letter = letters.and_then(|letters| letters.as_bytes().get(index));
        let all = [Compiles, CopyUntried, CopyCompiles, Invalid, Unswitchable, CompileTime, AsWritten];
        all.into_iter().find(|&standing| Some(&(standing as u8)) == letter).unwrap_or(Untried)
    }

    /// Gives the function's mutants new standings, and says whether any is other than it was.
    pub fn update(&mut self, function: &Function, change: impl Fn(usize, Standing) -> Standing) -> bool {
        let before: Vec<Standing> = (0..function.mutants.len()).map(|index| self.get(function, index)).collect();
        let after: Vec<Standing> = before.iter().enumerate().map(|(index, &old)| change(index, old)).collect();
        if after != before {
            let file = self.files.entry(function.file.clone()).or_default();
            let letters: String = after.iter().map(|&standing| char::from(standing as u8)).collect();
            file.stamp = files::digest([&*file.stamp, &function.key, &letters].concat());
            file.functions.insert(function.key.clone(), letters);
        }
        after != before
    }

    /// The plan of a file, and its text for the stage. That ends in a comment which changes with
    /// the plan, so that cargo and compiler caches see the plan as an input.
    pub fn plan(&self, project: &Project, path: &str, source: &Source) -> (String, String) {
        let settings = &project.settings;
        let lists =
            [("operator", &settings.operators), ("call", &settings.skip_calls), ("macro", &settings.skip_macros)];
        let mut plan: String =
            lists.iter().flat_map(|(word, list)| list.iter().map(move |name| format!("{word} {name}\n"))).collect();
        plan.extend(source.lines.iter().map(|lines| format!("lines {} {}\n", lines.start(), lines.end())));
        let file = self.files.get(path);
        let stamp = files::digest([&*self.scope, &plan, file.map_or("", |file| &file.stamp)].concat());
        plan.extend(
            file.iter().flat_map(|file| &file.functions).map(|(key, letters)| format!("function {key} {letters}\n")),
        );
        (plan, format!("{}\n// mutest {stamp}\n", source.annotated))
    }
}

impl Standing {
    pub fn is_built(self) -> bool {
        matches!(self, Untried | Compiles | CopyUntried | CopyCompiles)
    }

    pub fn settled(self) -> Standing {
        match self {
            Untried => Compiles,
            CopyUntried => CopyCompiles,
            other => other,
        }
    }

    pub fn unsettled(self) -> Standing {
        match self {
            Compiles => Untried,
            CopyCompiles => CopyUntried,
            other => other,
        }
    }
}
