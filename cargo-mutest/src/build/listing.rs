//! Reads what the macro made in each run of the compiler.

use crate::hooks::wrapper::{LISTINGS, Unit};
use crate::os::files::Stamp;
use anyhow::{Context, Result};
use cargo_metadata::Artifact;
use serde::Deserialize;
use std::collections::{BTreeSet, HashMap};
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A line and a column in characters, both from 1, in the annotated file.
pub type Point = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Extent(pub Point, pub Point);

#[derive(Default)]
pub struct Listing {
    pub functions: Vec<Function>,
    pub notes: BTreeSet<Note>,
    /// The test binaries whose `main` is libtest's.
    pub harnesses: BTreeSet<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Function(Function),
    Note(Note),
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Note {
    pub file: String,
    pub line: usize,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Function {
    pub key: String,
    pub file: String,
    pub name: String,
    pub extent: Option<Extent>,
    pub is_const_fn: bool,
    /// It returns `impl Trait`.
    pub is_opaque: bool,
    pub mutants: Vec<Mutant>,
    /// Only builds with `cfg(test)` have it.
    #[serde(skip)]
    pub is_test_only: bool,
}

#[derive(Deserialize)]
pub struct Mutant {
    pub operator: String,
    pub extent: Extent,
    pub pieces: Vec<Piece>,
    /// The expression that it changes, and the two sides of that.
    pub subject: [Option<Extent>; 3],
    pub branch: Option<Extent>,
    /// The expression before and after, without spaces.
    pub print: String,
    pub probe: Probe,
    /// Where it gives the original's value, it also has the original's effects.
    pub inert: bool,
    pub likely_equivalent: bool,
    pub alters_flow: bool,
    pub fate: Fate,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Piece {
    New(String),
    Kept(Extent),
}

/// How the mutant's value follows from the values that the original had.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    None,
    Arithmetic,
    Flip,
    Constant(String),
    /// The operator, and what replaces it.
    Comparison(String, String),
    /// Whether it is `&&`, and what is kept: `both`, `left` or `right`.
    Logic(bool, String),
    /// A literal in a comparison: the operator, whether it is on the left, and its new value.
    Bound(String, bool, String),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Unselected,
    Withdrawn,
    Constant,
    TooLarge,
    Switched(Switch),
}

/// The numbers are those of the function's sites; 0 is its whole body.
#[derive(Clone, Copy, Deserialize)]
pub struct Switch {
    pub anchor: usize,
    pub variant: u32,
    pub reach: usize,
    pub probe: Option<usize>,
    pub on_probation: bool,
}

impl Extent {
    pub fn contains(self, other: Extent) -> bool {
        self.0 <= other.0 && other.1 <= self.1
    }

    pub fn overlaps(self, other: Extent) -> bool {
        self.0 < other.1 && other.0 < self.1
    }
}

impl Function {
    pub fn switches(&self) -> impl Iterator<Item = (usize, &Mutant, Switch)> {
        self.mutants.iter().enumerate().filter_map(|(index, mutant)| match mutant.fate {
            Fate::Switched(switch) => Some((index, mutant, switch)),
            _ => None,
        })
    }
}

impl Listing {
    /// The listings behind the artifacts, and those of the units that were compiled since `began`.
    pub fn read(folder: &Path, artifacts: &[Artifact], began: SystemTime) -> Result<Listing> {
        // Cargo links some outputs under other names, so they are known by their size and time.
        let outputs = artifacts.iter().flat_map(|artifact| &artifact.filenames);
        let outputs: HashMap<Stamp, &Path> =
            outputs.filter_map(|file| Some((Stamp::of(file.as_std_path())?, file.as_std_path()))).collect();
        let mut listing = Listing::default();
        let mut places: HashMap<String, usize> = HashMap::new();
        let mut paths: Vec<PathBuf> = folder.join(LISTINGS).read_dir()?.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        for path in paths {
            let damaged = || format!("{} is damaged; run again with --fresh", path.display());
            let mut lines = std::io::BufReader::new(std::fs::File::open(&path).with_context(damaged)?).lines();
            let Some(unit) = lines.next().and_then(|line| serde_json::from_str::<Unit>(&line.ok()?).ok()) else {
                continue;
            };
            let output = names(&unit.stem).find_map(|name| outputs.get(&Stamp::of(&unit.folder.join(name))?));
            if output.is_none() && Stamp::of(&path).is_none_or(|stamp| stamp.modified < began) {
                continue;
            }
            listing.harnesses.extend(output.filter(|_| unit.has_harness).map(|output| output.to_path_buf()));
            for line in lines {
                match serde_json::from_str(&line.with_context(damaged)?).with_context(damaged)? {
                    Line::Note(note) => drop(listing.notes.insert(note)),
                    Line::Function(function) => match places.get(&function.key) {
                        Some(&place) => listing.functions[place].is_test_only &= unit.is_test,
                        None => {
                            places.insert(function.key.clone(), listing.functions.len());
                            listing.functions.push(Function { is_test_only: unit.is_test, ..function });
                        }
                    },
                }
            }
        }
        Ok(listing)
    }
}

/// The names that a unit's output may have.
fn names(stem: &str) -> impl Iterator<Item = String> {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
    let forms = [("", EXE_SUFFIX), ("lib", ".rlib"), ("lib", ".a"), (DLL_PREFIX, DLL_SUFFIX)];
    forms.into_iter().map(move |(prefix, suffix)| format!("{prefix}{stem}{suffix}"))
}
