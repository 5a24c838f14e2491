//! `verdicts.json`: each mutant's latest verdict, with digests of the code and tests that gave it.

use super::functions::{Functions, Replaced};
use super::reverts::lines_around;
use crate::report::{MutantResult, Run};
use anyhow::{Result, ensure};
use mutest_engine::os::files;
use mutest_engine::project::options::CargoOptions;
use mutest_engine::source::changes::DiffBase;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const VERSION: u32 = 1;

/// In the cause of a gap, this precedes the digest of the text to which the cause refers.
const TEXT_VERSION_MARK: &str = " @";

/// The content of `verdicts.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Store {
    version: u32,
    /// The last run that could try mutants, as a listing cannot.
    #[serde(rename = "latest")]
    pub last_run: Option<Run>,
    pub files: BTreeMap<String, StoredFile>,
}

/// The verdicts on the mutants of one source file.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredFile {
    /// The text to which the records' locations refer.
    pub source: String,
    /// How the last run on the file was built and tested.
    pub cargo: CargoOptions,
    pub records: Vec<Record>,
}

/// A mutant's latest verdict, and what is needed to tell when that has gone stale.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub mutant: MutantResult,
    /// The digest of the mutant's function at the time of the verdict.
    #[serde(rename = "function")]
    pub function_digest: String,
    /// The digest of the tests behind the verdict, at that time.
    #[serde(rename = "tests")]
    pub tests_digest: String,
    /// Whether an attribute or a setting chose the mutant, and not only `--file`.
    pub is_opted_in: bool,
    /// Whether a run set out to try the mutant, and ended with no verdict on it.
    #[serde(rename = "isLeft")]
    pub is_unfinished: bool,
    /// For a revert, where the `--since` of its run started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff_base: Option<DiffBase>,
}

/// The one field that every version of the file has.
#[derive(Deserialize)]
struct Header {
    version: u32,
}

impl Store {
    /// Reads the store. A missing or damaged one counts as empty, since a run makes it again.
    pub fn load(path: &Path) -> Result<Store> {
        let store: Option<Store> = files::recall(path);
        let version = match &store {
            Some(store) => Some(store.version),
            None => files::recall(path).map(|header: Header| header.version),
        };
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

    pub fn is_empty(&self) -> bool {
        self.last_run.is_none() && self.files.is_empty()
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.files.values().flat_map(|file| &file.records)
    }
}

impl StoredFile {
    /// Makes the records refer to a later text of the file, and drops those whose code is gone.
    /// `new_functions` are the functions in that text, if it parses.
    pub fn move_to(&mut self, new_source: &str, new_functions: Option<&Functions<'_>>) {
        if self.source == new_source {
            return;
        }
        let old_source = std::mem::replace(&mut self.source, new_source.to_owned());
        let old_records = std::mem::take(&mut self.records);
        let old_functions = Functions::of(&old_source);
        let (Some(old_functions), Some(new_functions)) = (old_functions, new_functions) else {
            return;
        };
        let old_digest = files::digest(&old_source);
        for mut record in old_records {
            let mutant = &mut record.mutant;
            let replaced = Replaced::by(&mutant.mutator_name);
            let Some(location) = old_functions.follow(mutant.location, new_functions, replaced)
            else {
                continue;
            };
            if mutant.is_revert()
                && lines_around(&old_source, mutant.location) != lines_around(new_source, location)
            {
                continue;
            }
            mutant.location = location;
            // A cause names places in the old text, where the new text may have another cause.
            // The digest keeps the two from being grouped into one finding.
            if let Some(gap) = &mut mutant.gap
                && !gap.cause.contains(TEXT_VERSION_MARK)
            {
                gap.cause += TEXT_VERSION_MARK;
                gap.cause += &old_digest;
            }
            self.records.push(record);
        }
    }
}
