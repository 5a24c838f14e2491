//! Reads what the macro made in each run of the compiler, and merges it into one listing.

use crate::cargo::hooks::wrapper::{LISTINGS, NEW_LISTINGS, Unit};
use crate::os::files::{self, Stamp};
use anyhow::{Context, Result};
use cargo_metadata::Artifact;
use mutest_protocol::json;
use mutest_protocol::listing::{Line, ListedFunction, Note};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// All that the macro has listed in one round.
#[derive(Default)]
pub struct Listing {
    /// Each function once, however many runs of the compiler listed it.
    pub functions: Vec<ListedFunction>,
    /// The keys of the functions that builds without `cfg(test)` have too.
    pub outside_tests: BTreeSet<u64>,
    pub notes: BTreeSet<Note>,
    /// The witnesses of the plain edits whose code was compiled.
    pub witnesses: HashSet<String>,
    /// The test binaries whose `main` is libtest's.
    pub harnesses: BTreeSet<PathBuf>,
}

impl Listing {
    /// Reads the listings that belong to a round: those behind its artifacts, which cargo may have
    /// reused, and those that it has written, which include the runs that failed.
    pub fn read(folder: &Path, artifacts: &[Artifact]) -> Result<Listing> {
        let outputs = Outputs::of(artifacts);
        let new_listings = files::read(&folder.join(NEW_LISTINGS))?;
        let mut listing = Listing::default();
        let mut known_keys = HashSet::new();
        for path in sorted_files(&folder.join(LISTINGS))? {
            let damaged = || format!("{} is damaged; run again with --fresh", path.display());
            let file = File::open(&path).with_context(damaged)?;
            let mut lines = BufReader::new(file).lines();
            let first_line = lines.next().and_then(Result::ok).unwrap_or_default();
            let Ok(unit) = serde_json::from_str::<Unit>(&first_line) else {
                continue;
            };

            let output = outputs.made_by(&unit);
            let is_recent = new_listings.lines().any(|name| path.ends_with(name));
            if output.is_none() && !is_recent {
                continue;
            }
            if let Some(output) = output
                && unit.has_harness
            {
                listing.harnesses.insert(output.to_owned());
            }
            for line in lines {
                let line = line.with_context(damaged)?;
                let line = json::read(&line).with_context(damaged)?;
                listing.add(line, &unit, &mut known_keys);
            }
        }
        Ok(listing)
    }

    fn add(&mut self, line: Line, unit: &Unit, known_keys: &mut HashSet<u64>) {
        match line {
            Line::Note(note) => {
                self.notes.insert(note);
            }
            Line::Witness(witness) => {
                self.witnesses.insert(witness);
            }
            Line::Function(function) => {
                if !unit.is_test {
                    self.outside_tests.insert(function.key);
                }
                if known_keys.insert(function.key) {
                    self.functions.push(function);
                }
            }
        }
    }
}

/// The files that cargo says it has built. Cargo links some of them under other names than rustc
/// gave them, so they are recognised by their size and time.
struct Outputs<'a> {
    by_stamp: HashMap<Stamp, &'a Path>,
}

impl<'a> Outputs<'a> {
    fn of(artifacts: &'a [Artifact]) -> Outputs<'a> {
        let mut by_stamp = HashMap::new();
        for file in artifacts.iter().flat_map(|artifact| &artifact.filenames) {
            if let Some(stamp) = Stamp::of(file.as_std_path()) {
                by_stamp.insert(stamp, file.as_std_path());
            }
        }
        Outputs { by_stamp }
    }

    /// Cargo's name for the file that this run of the compiler made, if it is among the outputs.
    fn made_by(&self, unit: &Unit) -> Option<&'a Path> {
        let stem = &unit.stem;
        let possible_names = [
            format!("{stem}{EXE_SUFFIX}"),
            format!("lib{stem}.rlib"),
            format!("lib{stem}.a"),
            format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}"),
        ];
        possible_names.iter().find_map(|name| {
            let stamp = Stamp::of(&unit.folder.join(name))?;
            self.by_stamp.get(&stamp).copied()
        })
    }
}

fn sorted_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir()?.flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}
