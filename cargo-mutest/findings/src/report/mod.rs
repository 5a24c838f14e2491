//! The report: Stryker's schema, with our own facts under `mutest` and beside each mutant.
//! Every other format is drawn from it.

pub mod accepted;
pub mod assemble;
pub mod findings;
mod gate;
pub mod github;
pub mod html;
pub mod lookup;
pub mod merge;
pub mod messages;
pub mod narrow;
pub mod sarif;
pub mod scope;
pub mod terminal;

use crate::explanation::{Diagnosis, Gap};
use anyhow::{Context, Result, ensure};
use mutest_engine::model::event::{TestSummary, Untried};
use mutest_engine::model::text::Location;
use mutest_engine::model::verdict::{Status, TestName};
use mutest_engine::os::files;
use mutest_engine::project::options::{CargoOptions, Shard};
use scope::Scope;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The version of our additions to the schema.
pub const FORMAT_VERSION: u32 = 1;
const FILE_NAME: &str = "report.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: String,
    pub thresholds: Thresholds,
    pub framework: Framework,
    pub mutest: Run,
    /// By path from the workspace root, with `/`.
    pub files: BTreeMap<String, File>,
    /// By the root source file of each test target.
    #[serde(default)]
    pub test_files: BTreeMap<String, TestFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thresholds {
    pub high: u8,
    pub low: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Framework {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Run {
    pub format_version: u32,
    /// A stored report may have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// The mutants that were not finished are `Pending`.
    pub interrupted: bool,
    pub seconds: f64,
    /// Seconds by phase, in the order of the phases.
    pub phases: Vec<(String, f64)>,
    pub operators: Vec<String>,
    pub cargo: CargoOptions,
    pub min_score: Option<f64>,
    pub shard: Option<Shard>,
    /// Equal for runs on the same Rust sources and manifests, on any machine.
    pub source_digest: String,
    /// Equal for runs that choose and try mutants in the same way, the shard aside.
    pub settings_digest: String,
    /// Sentences for the summary: code that runs as written, and the like.
    pub notes: Vec<String>,
    /// The code that holds logic and had no mutant to try.
    pub untried: Vec<Untried>,
    /// Entries of the accepted list that no longer serve.
    pub stale_accepted: Vec<Stale>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stale {
    pub id: String,
    pub file: String,
    /// Completes "it is ..": `gone` or `now killed`.
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub language: String,
    /// The file as saved, less any byte-order mark.
    pub source: String,
    pub mutants: Vec<MutantResult>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MutantResult {
    pub id: String,
    /// The operator family.
    pub mutator_name: String,
    /// The change in words, such as "replace `>=` with `>`".
    pub description: String,
    /// The function or constant that holds it, such as `Cart::total`.
    pub function: String,
    pub location: Location,
    pub replacement: String,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub killed_by: Vec<TestName>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covered_by: Vec<TestName>,
    /// How many tests ran with it on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests_completed: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    /// Present with `diagnosis`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// No switch can reach it, so only `--constants` tries it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_rebuild: bool,
    /// The verdict that it had before the accepted list made it `Ignored`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Status>,
    /// Lets an acceptance tell it from equal edits in its function.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<mutest_engine::model::context::Context>,
    /// In the standing picture, what has changed since its verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale: Option<Changed>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub suggested_test: Option<Box<SuggestedTest>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Changed {
    Function,
    Tests,
}

impl Changed {
    pub fn reason(self) -> &'static str {
        match self {
            Changed::Function => "its function has changed since it was tried",
            Changed::Tests => "the tests have changed since it was tried",
        }
    }
}

/// A test that kills a mutant, as `cargo mutest suggest` left it.
#[derive(Clone, Debug, Serialize)]
pub struct SuggestedTest {
    pub name: String,
    pub file: String,
    pub code: String,
    /// It pins today's behaviour, so the reader is asked whether that is right.
    pub question: String,
    #[serde(skip)]
    pub insertion: Insertion,
}

/// The edit that adds a test to its file.
#[derive(Clone, Debug)]
pub struct Insertion {
    pub source: Arc<str>,
    pub offset: usize,
    pub text: String,
}

impl MutantResult {
    /// What the run found, whether or not the accepted list then set it aside.
    pub fn own_status(&self) -> Status {
        self.accepted.unwrap_or(self.status)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestFile {
    pub tests: Vec<TestSummary>,
}

/// How many mutants have each status.
pub struct Counts(BTreeMap<Status, usize>);

impl Counts {
    pub fn of<'a>(mutants: impl IntoIterator<Item = &'a MutantResult>) -> Counts {
        let mut counts = BTreeMap::new();
        for mutant in mutants {
            *counts.entry(mutant.status).or_default() += 1;
        }
        Counts(counts)
    }

    pub fn get(&self, status: Status) -> usize {
        self.0.get(&status).copied().unwrap_or(0)
    }

    pub fn detected(&self) -> usize {
        self.get(Status::Killed) + self.get(Status::Timeout)
    }

    pub fn undetected(&self) -> usize {
        self.get(Status::Survived) + self.get(Status::NoCoverage)
    }

    /// A percentage, or nothing when no mutant was scored.
    pub fn score(&self) -> Option<f64> {
        let scored = self.detected() + self.undetected();
        (scored > 0).then(|| 100.0 * self.detected() as f64 / scored as f64)
    }
}

impl Report {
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

    pub fn path(folder: &Path) -> PathBuf {
        folder.join(FILE_NAME)
    }

    pub fn load(folder: &Path) -> Result<Report> {
        let path = Report::path(folder);
        let shown = path.display();
        ensure!(
            path.exists(),
            "there is no report at {shown}; run `cargo mutest` first, or name its folder with --output"
        );
        let report: Report = serde_json::from_str(&files::read(&path)?)
            .with_context(|| format!("{shown} is not a mutest report; run `cargo mutest` again"))?;
        ensure!(
            report.mutest.format_version <= FORMAT_VERSION,
            "{shown} was written by the newer mutest {}; upgrade cargo-mutest to read it",
            report.framework.version
        );
        Ok(report)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::own(folder);
        files::write_with(&Report::path(folder), |out| {
            Ok(serde_json::to_writer(out, self)?)
        })
    }

    /// Every mutant with the path of its file, in source order.
    pub fn mutants(&self) -> impl Iterator<Item = (&str, &MutantResult)> {
        self.files
            .iter()
            .flat_map(|(path, file)| file.mutants.iter().map(move |m| (path.as_str(), m)))
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestSummary> {
        self.test_files.values().flat_map(|file| &file.tests)
    }

    pub fn scope(&self) -> Scope {
        self.mutest.scope.clone().unwrap_or_default()
    }

    /// After a run on a part, a test may only seem idle, since its kills lie elsewhere.
    pub fn idle_tests(&self) -> impl Iterator<Item = &str> {
        let is_whole =
            self.scope().is_whole() && self.mutest.shard.is_none() && !self.mutest.interrupted;
        self.tests()
            .filter(move |test| is_whole && test.is_idle())
            .map(|test| &*test.name)
    }

    pub fn flaky_tests(&self) -> Vec<TestName> {
        self.tests()
            .filter(|test| test.flaky)
            .map(|test| test.name.clone())
            .collect()
    }

    pub fn find(&self, id: &str) -> Result<(&str, &MutantResult)> {
        self.mutants().find(|(_, m)| m.id == id).with_context(|| {
            format!("the report has no mutant `{id}`; `cargo mutest list` shows the ids")
        })
    }

    pub fn counts(&self) -> Counts {
        Counts::of(self.mutants().map(|(_, mutant)| mutant))
    }
}
