//! Each mutant's latest verdict, with digests of the code and the tests that gave it.

use super::functions::{Functions, Replaced};
use super::test_code::TestCode;
use crate::report::{File, MutantResult, Report, Run};
use anyhow::{Result, ensure};
use mutest_engine::model::verdict::Status;
use mutest_engine::os::files;
use mutest_engine::project::options::CargoOptions;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Store {
    version: u32,
    /// The last run that could try mutants.
    pub latest: Option<Run>,
    pub files: BTreeMap<String, StoredFile>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredFile {
    /// The text that the records' locations refer to.
    pub source: String,
    /// How the last run on it was built and tested.
    pub cargo: CargoOptions,
    pub records: Vec<Record>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub mutant: MutantResult,
    /// Digests, from the time of the verdict, of its function and of the tests behind it.
    pub function: String,
    pub tests: String,
    /// A mark or a setting chose it, and not only `--file`.
    pub is_opted_in: bool,
    /// A run set out to try it, and ended with no verdict.
    pub is_left: bool,
}

/// What a run's report does not say of the run.
pub struct Extent<'a> {
    /// The tests as they were at its start, where that is known.
    pub tests: Option<&'a TestCode>,
    pub is_opted_in: bool,
    pub is_listing: bool,
    /// Whether the run would have listed this mutant, in the file of this path, if it still existed.
    pub would_list: &'a dyn Fn(&str, &MutantResult) -> bool,
}

impl Store {
    /// A damaged store counts as none, since a run makes it again.
    pub fn load(path: &Path) -> Result<Store> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let store: Option<Store> = files::recall(path);
        let version = store.as_ref().map(|store| store.version);
        let version = version.or_else(|| files::recall(path).map(|Versioned { version }| version));
        ensure!(
            version.is_none_or(|version| version <= VERSION),
            "{} was written by a newer mutest; upgrade cargo-mutest, or delete that file",
            path.display()
        );
        Ok(store.unwrap_or_default())
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.version = VERSION;
        files::store(path, self)
    }

    pub fn take(&mut self, report: &Report, coverage: &Extent<'_>) {
        let run = &report.mutest;
        for (path, stored) in &mut self.files {
            // Other features compile other functions.
            if features(&stored.cargo) == features(&run.cargo) {
                let mutants = report
                    .files
                    .get(path)
                    .into_iter()
                    .flat_map(|file| &file.mutants);
                let listed: HashSet<&String> = mutants.map(|mutant| &mutant.id).collect();
                let is_gone = |mutant: &MutantResult| {
                    !listed.contains(&mutant.id) && (coverage.would_list)(path, mutant)
                };
                stored.records.retain(|record| !is_gone(&record.mutant));
            }
        }
        for (path, file) in &report.files {
            self.files
                .entry(path.clone())
                .or_default()
                .take(file, run, coverage);
        }
        self.files.retain(|_, file| !file.records.is_empty());
        if !coverage.is_listing {
            self.latest = Some(run.clone());
        }
    }
}

fn features(cargo: &CargoOptions) -> (&[String], bool, bool, Option<&str>) {
    (
        &cargo.features,
        cargo.all_features,
        cargo.no_default_features,
        cargo.profile(),
    )
}

impl StoredFile {
    fn take(&mut self, file: &File, run: &Run, coverage: &Extent<'_>) {
        let now = Functions::of(&file.source);
        if self.records.is_empty() || !coverage.is_listing {
            self.cargo = run.cargo.clone();
        }
        let places: HashSet<_> = file
            .mutants
            .iter()
            .map(|mutant| (mutant.location, &mutant.replacement))
            .collect();
        let ids: HashSet<&String> = file.mutants.iter().map(|mutant| &mutant.id).collect();
        let (listed, unlisted) = self
            .records
            .drain(..)
            .partition(|record| ids.contains(&record.mutant.id));
        let mut earlier: HashMap<_, _> = Vec::into_iter(listed)
            .map(|r: Record| (r.mutant.id.clone(), r))
            .collect();
        self.records = unlisted;
        self.move_to(&file.source, now.as_ref());
        // The same edit has a new id once the expression around it has changed.
        self.records.retain(|Record { mutant, .. }| {
            !places.contains(&(mutant.location, &mutant.replacement))
        });

        for mutant in &file.mutants {
            let earlier = earlier.remove(&mutant.id);
            let is_opted_in =
                coverage.is_opted_in || earlier.as_ref().is_some_and(|record| record.is_opted_in);
            let is_untried = mutant.own_status() == Status::Pending
                || (mutant.own_status() == Status::Ignored && mutant.needs_rebuild);
            let mut record = match earlier {
                Some(mut record) if is_untried && record.has_verdict() => {
                    (record.mutant.location, record.mutant.replacement) =
                        (mutant.location, mutant.replacement.clone());
                    record
                }
                _ => Record {
                    mutant: mutant.clone(),
                    function: now
                        .as_ref()
                        .map(|now| now.digest_at(mutant.location))
                        .unwrap_or_default(),
                    tests: coverage
                        .tests
                        .map(|tests| tests.behind(mutant))
                        .unwrap_or_default(),
                    is_left: match coverage.is_listing {
                        true => earlier.is_some_and(|record| record.is_left),
                        false => matches!(mutant.status, Status::Pending | Status::RuntimeError),
                    },
                    is_opted_in,
                },
            };
            record.is_opted_in = is_opted_in;
            self.records.push(record);
        }
        self.records.sort_by(|a, b| {
            (a.mutant.location, &a.mutant.id).cmp(&(b.mutant.location, &b.mutant.id))
        });
    }

    /// Makes the records refer to a later text of the file, and drops those whose code is gone.
    pub fn move_to(&mut self, text: &str, now: Option<&Functions<'_>>) {
        if self.source == text {
            return;
        }
        let source = std::mem::replace(&mut self.source, text.to_owned());
        let before = Functions::of(&source).filter(|_| !self.records.is_empty());
        let version = format!(" @{}", files::digest(&source));
        self.records.retain_mut(|Record { mutant, .. }| {
            // A cause names places in the old text, which may be those of another cause in the new.
            mutant
                .gap
                .iter_mut()
                .filter(|gap| !gap.cause.contains(" @"))
                .for_each(|gap| gap.cause += &version);
            let versions = before.as_ref().zip(now);
            let moved = versions.and_then(|(old, new)| {
                old.follow(mutant.location, new, Replaced::by(&mutant.mutator_name))
            });
            moved.map(|location| mutant.location = location).is_some()
        });
    }
}

impl Record {
    pub fn has_verdict(&self) -> bool {
        self.mutant.own_status().is_detected() || self.mutant.own_status().is_undetected()
    }
}
