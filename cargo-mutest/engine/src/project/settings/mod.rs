//! The settings of a run, which the manifests give under `metadata.mutest` and flags override.

mod load;
pub(super) mod worker;

pub use load::flags;
pub(super) use load::load;
pub use worker::WorkerSettings;

use super::options::{CargoOptions, Optimise, TestTool};
use crate::model::text;
use anyhow::{Result, ensure};
use mutest_protocol::operators::{self, CLASSIC, OPERATORS, REVERT};
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;
use std::time::Duration;

const MOST_JOBS: usize = 4096;

/// Each field is a key in the manifest, written there with `-` in place of `_`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Settings {
    /// Globs of the files that are opted in as a whole.
    pub files: Vec<String>,
    /// Globs of the files that are never mutated.
    pub exclude: Vec<String>,
    /// The operator families to apply. Once loaded, the list names each of them, in the order of
    /// [`OPERATORS`] and then [`REVERT`].
    pub operators: Vec<String>,
    /// Whether a run with a diff also undoes each hunk. [`Self::has_reverts`] has the outcome.
    reverts: Option<bool>,
    /// The functions and methods whose calls are not mutated.
    pub skip_calls: Vec<String>,
    /// The macros whose contents are not mutated.
    pub skip_macros: Vec<String>,
    /// The macros whose arguments are mutated as expressions, whatever their names suggest.
    pub expression_macros: Vec<String>,
    /// The tests that are not run.
    pub skip_tests: Vec<String>,
    /// The seconds that each test may take.
    pub timeout: Option<f64>,
    /// The mebibytes that one test process may hold.
    pub memory: Option<u64>,
    /// How many mutants to try at once.
    pub jobs: Option<NonZeroUsize>,
    /// The score, as a percentage, from which a run succeeds.
    pub min_score: Option<f64>,
    /// Whether a run fails if code that holds logic had no mutant to try.
    pub deny_untried: Option<bool>,
    pub optimise: Option<Optimise>,
    /// Whether a run reuses the verdicts of earlier runs that still hold.
    pub incremental: Option<bool>,
    /// Patterns for the functions that are never mutated.
    pub exclude_functions: Vec<String>,
    /// A shell command that runs in the root of each copy before the copy is built.
    pub prepare: Option<String>,
    /// The variables and the commands that give each worker data of its own.
    pub worker: Option<WorkerSettings>,
    /// Whether the data that the tests use may be lost. See [`Settings::has_disposable_data`].
    disposable_data: Option<bool>,
    /// Whether a mutant's tests are kept from doing more outside the copy than they do unmutated.
    pub confine: Option<bool>,

    // The remaining settings are defaults for the flags of the same names in `CargoOptions`.
    features: Vec<String>,
    all_features: Option<bool>,
    no_default_features: Option<bool>,
    profile: Option<String>,
    test_tool: Option<TestTool>,
    nextest_profile: Option<String>,
    test_args: Vec<String>,
}

impl Settings {
    /// How many mutants to try at once. The default is the number of cores.
    pub fn jobs(&self) -> usize {
        self.jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, usize::from)
    }

    /// Whether a mutant may update or delete any row that the tests can reach. Unless the user
    /// has said which, that is so if a command resets the data.
    pub fn has_disposable_data(&self) -> bool {
        let has_reset = self.worker.as_ref().is_some_and(|it| it.reset.is_some());
        self.disposable_data.unwrap_or(has_reset)
    }

    pub fn is_incremental(&self) -> bool {
        self.incremental == Some(true)
    }

    pub fn has_reverts(&self) -> bool {
        self.operators.iter().any(|name| name == REVERT)
    }

    /// Fills in those of cargo's flags that the user did not give.
    pub fn complete(&self, flags: &mut CargoOptions) {
        // Any flag about features replaces all settings about features.
        if !flags.chooses_features() {
            flags.features.clone_from(&self.features);
            flags.all_features = self.all_features.unwrap_or(false);
            flags.no_default_features = self.no_default_features.unwrap_or(false);
        }
        if flags.profile().is_none() {
            flags.profile.clone_from(&self.profile);
        }
        if flags.test_args.is_empty() {
            flags.test_args.clone_from(&self.test_args);
        }
        if flags.test_tool.is_none() {
            flags.test_tool = self.test_tool;
        }
        if flags.nextest_profile.is_none() {
            flags.nextest_profile.clone_from(&self.nextest_profile);
        }
    }

    /// Fails on a value that has the right type but makes no sense. `describe` turns a key into the
    /// words by which the user knows it, such as `--timeout`.
    fn check(&self, describe: impl Fn(&str) -> String) -> Result<()> {
        for name in &self.operators {
            ensure!(
                !operators::named(name).is_empty(),
                "{} names an unknown operator `{name}`{} The operators are: {}",
                describe("operators"),
                text::offer(name, OPERATORS.into_iter().chain([CLASSIC, REVERT])),
                OPERATORS.join(", ")
            );
        }
        let is_positive_time =
            |seconds| Duration::try_from_secs_f64(seconds).is_ok_and(|time| !time.is_zero());
        ensure!(
            self.timeout.is_none_or(is_positive_time),
            "{} must be a positive, finite number of seconds",
            describe("timeout")
        );
        ensure!(
            self.jobs.is_none_or(|jobs| jobs.get() <= MOST_JOBS),
            "{} must be at most {MOST_JOBS}",
            describe("jobs")
        );
        ensure!(
            self.memory != Some(0),
            "{} must be a positive number of mebibytes",
            describe("memory")
        );
        let is_percentage = |score| (0.0..=100.0).contains(&score);
        ensure!(
            self.min_score.is_none_or(is_percentage),
            "{} must be a percentage from 0 to 100",
            describe("min-score")
        );
        Ok(())
    }
}
