//! The report of a run, which `report.json` stores and from which every other format is drawn.
//!
//! It follows the schema of the Stryker project. Our own facts stand under `mutest` and beside
//! each mutant. To add a way of writing a report, see [`formats`].

pub mod accepted;
pub mod assemble;
mod counts;
pub mod findings;
pub mod formats;
mod gate;
pub mod lookup;
pub mod merge;
mod mutant;
pub mod narrow;
mod run;
pub mod scope;
mod score;
mod summary;
pub mod terminal;
mod wording;

pub use counts::Counts;
pub use mutant::{Changed, Insertion, Located, MutantResult, SuggestedTest};
pub use run::{PhaseTime, Run, StaleAcceptance, StaleReason};

use crate::triage;
use anyhow::{Context, Result, ensure};
use mutest_engine::model::event::{TestSummary, Untried};
use mutest_engine::model::verdict::TestName;
use mutest_engine::os::files;
use scope::Scope;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The version of our additions to the schema.
const FORMAT_VERSION: u32 = 1;
const FILE_NAME: &str = "report.json";

/// Every mutant of a run with its verdict, and the tests that ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: String,
    pub thresholds: Thresholds,
    pub framework: Framework,
    pub mutest: Run,
    /// The mutated files, by their path from the workspace root, written with `/`.
    pub files: BTreeMap<String, File>,
    /// The tests, by the root source file of their target.
    #[serde(default)]
    pub test_files: BTreeMap<String, TestFile>,
}

/// The scores, in percent, at which a viewer changes the colour of a score.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thresholds {
    pub high: u8,
    pub low: u8,
}

/// The tool that wrote the report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Framework {
    pub name: String,
    pub version: String,
}

/// A source file and its mutants.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub language: String,
    /// The file as saved, less any byte-order mark.
    pub source: String,
    pub mutants: Vec<MutantResult>,
}

impl File {
    pub fn new(source: String, mutants: Vec<MutantResult>) -> File {
        File {
            language: "rust".to_owned(),
            source,
            mutants,
        }
    }
}

/// The tests of one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestFile {
    pub tests: Vec<TestSummary>,
}

impl Report {
    /// A report that has no mutants or tests yet.
    pub fn new(run: Run) -> Report {
        Report {
            schema_version: "2".to_owned(),
            thresholds: Thresholds { high: 80, low: 60 },
            framework: Framework {
                name: "mutest".to_owned(),
                version: env!("CARGO_PKG_VERSION").to_owned(),
            },
            mutest: Run {
                format_version: FORMAT_VERSION,
                ..run
            },
            files: BTreeMap::new(),
            test_files: BTreeMap::new(),
        }
    }

    /// The path of `report.json` in this folder.
    pub fn path(folder: &Path) -> PathBuf {
        folder.join(FILE_NAME)
    }

    /// Reads the `report.json` in this folder.
    pub fn load(folder: &Path) -> Result<Report> {
        let path = Report::path(folder);
        let shown = path.display();
        ensure!(
            path.exists(),
            "there is no report at {shown}; run `cargo mutest` first, or name its folder with --output"
        );
        let mut report: Report = serde_json::from_str(&files::read(&path)?)
            .with_context(|| format!("{shown} is not a mutest report; run `cargo mutest` again"))?;
        ensure!(
            report.mutest.format_version <= FORMAT_VERSION,
            "{shown} was written by the newer mutest {}; upgrade cargo-mutest to read it",
            report.framework.version
        );
        triage::assess(&mut report);
        Ok(report)
    }

    /// Every mutant, in source order.
    pub fn mutants(&self) -> impl Iterator<Item = &MutantResult> {
        self.files.values().flat_map(|file| &file.mutants)
    }

    pub fn mutants_mut(&mut self) -> impl Iterator<Item = &mut MutantResult> {
        self.files.values_mut().flat_map(|file| &mut file.mutants)
    }

    /// Every mutant with the path of its file, in source order.
    pub fn located_mutants(&self) -> impl Iterator<Item = Located<'_>> {
        self.files.iter().flat_map(|(path, file)| {
            file.mutants
                .iter()
                .map(move |mutant| Located { path, mutant })
        })
    }

    /// The mutant with this whole id. [`lookup`] understands the other names that users may give.
    pub fn find(&self, id: &str) -> Result<Located<'_>> {
        let found = self
            .located_mutants()
            .find(|located| located.mutant.id == id);
        found.with_context(|| {
            format!("the report has no mutant `{id}`; `cargo mutest list` shows the ids")
        })
    }

    pub fn counts(&self) -> Counts {
        Counts::of(self.mutants())
    }

    /// How many undetected mutants the accepted list has taken out of the score.
    pub fn accepted_survivors(&self) -> usize {
        let accepted = self.mutants().filter_map(|mutant| mutant.accepted);
        accepted.filter(|status| status.is_undetected()).count()
    }

    /// The places in a diff that hold logic and had no mutant to try.
    pub fn untried_changes(&self) -> impl Iterator<Item = &Untried> {
        self.mutest.untried.iter().filter(|code| code.is_changed)
    }

    /// How many verdicts are stale. Only the latest results have any.
    pub fn stale_verdicts(&self) -> usize {
        self.mutants()
            .filter(|mutant| mutant.stale.is_some())
            .count()
    }

    /// What the report covers. A report of the first release does not say, and counts as whole.
    pub fn scope(&self) -> Scope {
        self.mutest.scope.clone().unwrap_or_default()
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestSummary> {
        self.test_files.values().flat_map(|file| &file.tests)
    }

    /// The names of the tests that ran with mutants and killed none. A partial run names none,
    /// since a test's kills may lie in the part that was left out.
    pub fn idle_tests(&self) -> Vec<&str> {
        let run = &self.mutest;
        if !self.scope().is_whole() || run.shard.is_some() || run.interrupted {
            return Vec::new();
        }
        let idle = self.tests().filter(|test| test.is_idle());
        idle.map(|test| &*test.name).collect()
    }

    /// The names of the tests that both passed and failed with no mutant on.
    pub fn flaky_tests(&self) -> Vec<TestName> {
        let flaky = self.tests().filter(|test| test.flaky);
        flaky.map(|test| test.name.clone()).collect()
    }
}
