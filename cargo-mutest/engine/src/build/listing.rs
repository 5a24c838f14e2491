//! Reads what the macro made in each run of the compiler.

use crate::cargo::hooks::wrapper::{LISTINGS, Unit};
use crate::os::files::Stamp;
use anyhow::{Context, Result};
use cargo_metadata::Artifact;
use mutest_protocol::listing::{Line, ListedFunction, Note};
use std::collections::{BTreeSet, HashMap};
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Default)]
pub struct Listing {
    pub functions: Vec<ListedFunction>,
    /// The keys of the functions that builds without `cfg(test)` have too.
    pub outside_tests: BTreeSet<u64>,
    pub notes: BTreeSet<Note>,
    /// The test binaries whose `main` is libtest's.
    pub harnesses: BTreeSet<PathBuf>,
}

impl Listing {
    /// The listings behind the artifacts, and those of the units that were compiled since `began`.
    pub fn read(folder: &Path, artifacts: &[Artifact], began: SystemTime) -> Result<Listing> {
        // Cargo links some outputs under other names, so they are known by their size and time.
        let outputs = artifacts.iter().flat_map(|artifact| &artifact.filenames);
        let outputs: HashMap<Stamp, &Path> = outputs
            .filter_map(|file| Some((Stamp::of(file.as_std_path())?, file.as_std_path())))
            .collect();
        let mut listing = Listing::default();
        let mut keys: BTreeSet<u64> = BTreeSet::new();
        let mut paths: Vec<PathBuf> = folder
            .join(LISTINGS)
            .read_dir()?
            .flatten()
            .map(|entry| entry.path())
            .collect();
        paths.sort();
        for path in paths {
            let damaged = || format!("{} is damaged; run again with --fresh", path.display());
            let mut lines =
                std::io::BufReader::new(std::fs::File::open(&path).with_context(damaged)?).lines();
            let Some(unit) = lines
                .next()
                .and_then(|line| serde_json::from_str::<Unit>(&line.ok()?).ok())
            else {
                continue;
            };
            let output = names(&unit.stem)
                .find_map(|name| outputs.get(&Stamp::of(&unit.folder.join(name))?));
            if output.is_none() && Stamp::of(&path).is_none_or(|stamp| stamp.modified < began) {
                continue;
            }
            listing.harnesses.extend(
                output
                    .filter(|_| unit.has_harness)
                    .map(|output| output.to_path_buf()),
            );
            for line in lines {
                match serde_json::from_str(&line.with_context(damaged)?).with_context(damaged)? {
                    Line::Note(note) => drop(listing.notes.insert(note)),
                    Line::Function(function) => {
                        listing
                            .outside_tests
                            .extend((!unit.is_test).then_some(function.key));
                        listing
                            .functions
                            .extend(keys.insert(function.key).then_some(function));
                    }
                }
            }
        }
        Ok(listing)
    }
}

/// The names that a unit's output may have.
fn names(stem: &str) -> impl Iterator<Item = String> {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
    let forms = [
        ("", EXE_SUFFIX),
        ("lib", ".rlib"),
        ("lib", ".a"),
        (DLL_PREFIX, DLL_SUFFIX),
    ];
    forms
        .into_iter()
        .map(move |(prefix, suffix)| format!("{prefix}{stem}{suffix}"))
}
