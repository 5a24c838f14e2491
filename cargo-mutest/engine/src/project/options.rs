//! The flags that shape a run, and the arguments for cargo that follow from them.
//!
//! The doc comment of each field is its text in `--help`.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

// The structs have plain comments, because clap would take a doc comment for a command's summary.
#[derive(Args, Clone, Default)]
pub struct Options {
    #[command(flatten, next_help_heading = "Choosing mutants")]
    pub choice: Choice,
    #[command(flatten, next_help_heading = "Running")]
    pub running: Running,
    #[command(flatten, next_help_heading = "Cargo")]
    pub cargo: CargoOptions,
}

// Which mutants are tried.
#[derive(Args, Clone, Debug, Default)]
pub struct Choice {
    /// Mutate the files that match, and nothing else (relative to the workspace root)
    #[arg(long, global = true, value_name = "GLOB")]
    pub file: Vec<String>,
    /// Leave out the files that match
    #[arg(long, global = true, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Only functions with this name, such as `total`, `Cart::total` or `parse_*`
    #[arg(long, global = true, value_name = "NAME")]
    pub function: Vec<String>,
    /// Leave out the functions with this name
    #[arg(long, global = true, value_name = "NAME")]
    pub exclude_function: Vec<String>,
    /// Only these operator families
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub operator: Vec<String>,
    /// Only the mutants with these ids
    #[arg(long, global = true, value_delimiter = ',')]
    pub id: Vec<String>,
    /// Only lines changed between the merge base with REF and the working tree
    #[arg(long, global = true, value_name = "REF", conflicts_with = "in_diff")]
    pub since: Option<String>,
    /// Only lines that a unified diff changes (`-` reads standard input)
    #[arg(long, global = true, value_name = "FILE")]
    pub in_diff: Option<PathBuf>,
    /// With --since or --in-diff, also undo each hunk of the diff and run the tests
    #[arg(long, global = true)]
    pub reverts: bool,
    /// Only share K of N, counted from 0
    #[arg(long, global = true, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Only the mutants whose latest verdict is undetected
    #[arg(long, global = true)]
    pub survivors: bool,
    /// Also try attributes, compile-time code and the constants that no switch reaches, with one rebuild each
    #[arg(long, global = true, visible_alias = "rebuilds")]
    pub constants: bool,
}

// How the mutants are tried, and where the results go.
#[derive(Args, Clone, Default)]
pub struct Running {
    /// How many mutants to try at once, not counting those whose tests only wait [default: the number of cores]
    #[arg(long, short, global = true, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Seconds that each test may take [default: from the unmutated run]
    #[arg(long, global = true, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Mebibytes that one test process may hold [default: from the unmutated run]
    #[arg(long, global = true, value_name = "MIB")]
    pub memory: Option<u64>,
    /// Succeed when the score is at least this percentage
    #[arg(long, global = true, value_name = "PERCENT")]
    pub min_score: Option<f64>,
    /// Fail if code that holds logic had no mutant to try
    #[arg(long, global = true)]
    pub deny_untried: bool,
    /// Whether to optimise the tests where they are slow [default: auto]
    #[arg(long, global = true, value_enum, value_name = "WHEN")]
    pub optimise: Option<Optimise>,
    /// Also try mutants that widen an UPDATE or a DELETE where the tests use an outside database
    #[arg(long, global = true)]
    pub disposable_data: bool,
    /// The folder of the reports [default: target/mutest/report]
    #[arg(long, global = true, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Open the HTML report
    #[arg(long, global = true)]
    pub open: bool,
    /// Go on from an interrupted run, if the test binaries are the same
    #[arg(long, global = true, conflicts_with = "fresh")]
    pub resume: bool,
    /// Reuse each verdict of earlier runs that no change since can have affected
    #[arg(long, global = true)]
    pub incremental: bool,
    /// Reuse no verdict, and forget which mutants did not compile, which tests killed, and whether to optimise
    #[arg(long, global = true)]
    pub fresh: bool,
    /// Print the time of each phase, and the tests that cost most
    #[arg(long, global = true)]
    pub timings: bool,
}

/// What runs the tests against each mutant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestTool {
    /// Start the test binaries directly, with only the tests that reach each mutant
    #[default]
    Direct,
    /// A whole `cargo test` for each mutant
    Cargo,
    /// A whole `cargo nextest run`, then the doctests, for each mutant
    Nextest,
}

/// When to build slow tests with optimisation.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimise {
    /// Where the time that it saves will pay for the build
    Auto,
    Never,
}

/// What cargo builds and tests. A report keeps these, so that `verify` and `test` repeat them.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CargoOptions {
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    #[serde(skip)]
    pub manifest_path: Option<PathBuf>,
    /// Package to test
    #[arg(long, short, global = true, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Test all packages in the workspace
    #[arg(long, global = true)]
    pub workspace: bool,
    /// Leave a package out of --workspace, as cargo's --exclude does
    #[arg(long, global = true, value_name = "SPEC", requires = "workspace")]
    pub exclude_package: Vec<String>,
    /// Features to activate, separated by spaces or commas
    #[arg(long, short = 'F', global = true)]
    pub features: Vec<String>,
    /// Activate all features
    #[arg(long, global = true)]
    pub all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long, global = true)]
    pub no_default_features: bool,
    /// Build with this profile
    #[arg(long, global = true, value_name = "NAME", conflicts_with = "release")]
    pub profile: Option<String>,
    /// Build with the release profile
    #[arg(long, short, global = true)]
    pub release: bool,
    /// Build for this platform, whose tests this machine or cargo's runner must be able to run
    #[arg(long, global = true, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Test only the library
    #[arg(long, global = true)]
    pub lib: bool,
    /// Test only the binaries
    #[arg(long, global = true)]
    pub bins: bool,
    /// Test all targets that have `test = true`
    #[arg(long, global = true)]
    pub tests: bool,
    /// Test all targets, examples and benchmarks too, but no doctests
    #[arg(long, global = true)]
    pub all_targets: bool,
    /// Test only this integration test
    #[arg(long, global = true, value_name = "NAME")]
    pub test: Vec<String>,
    /// Run only the doctests
    #[arg(long, global = true, conflicts_with_all = ["lib", "bins", "tests", "test", "all_targets"])]
    pub doc: bool,
    /// What runs the tests [default: direct]
    #[arg(long, global = true, value_enum)]
    pub test_tool: Option<TestTool>,
    /// The profile of nextest's configuration
    #[arg(long, global = true, value_name = "NAME")]
    pub nextest_profile: Option<String>,
    /// Do not use the network
    #[arg(long, global = true)]
    #[serde(skip)]
    pub offline: bool,
    /// Require Cargo.lock to be up to date
    #[arg(long, global = true)]
    #[serde(skip)]
    pub locked: bool,
    /// Arguments for the test binaries
    #[arg(last = true)]
    pub test_args: Vec<String>,
}

/// One of several shares of the mutants, which separate machines can try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// The number of this share, from 0.
    pub index: usize,
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.parse()
            && let Ok(count) = count.parse()
            && index < count
        {
            return Ok(Shard { index, count });
        }
        Err("write K/N with K from 0 to N-1, such as 0/4".to_owned())
    }
}

impl Choice {
    /// Whether the flags pick lines, functions or single mutants. Such a run may give switches to
    /// only some functions of a file, so it cannot be incremental.
    pub fn picks_within_files(&self) -> bool {
        self.has_diff() || self.survivors || !self.function.is_empty() || !self.id.is_empty()
    }

    pub fn has_diff(&self) -> bool {
        self.since.is_some() || self.in_diff.is_some()
    }
}

impl CargoOptions {
    /// The profile that `--profile` or `--release` names.
    pub fn profile(&self) -> Option<&str> {
        match &self.profile {
            Some(name) => Some(name),
            None if self.release => Some("release"),
            None => None,
        }
    }

    pub fn tool(&self) -> TestTool {
        self.test_tool.unwrap_or_default()
    }

    /// Whether any flag about features is given.
    pub(super) fn chooses_features(&self) -> bool {
        self.all_features || self.no_default_features || !self.features.is_empty()
    }

    /// The same options, with a `--skip` for each of these tests.
    pub fn skipping<'a>(&self, tests: impl Iterator<Item = &'a str>) -> CargoOptions {
        let mut options = self.clone();
        for name in tests {
            options.test_args.push("--skip".to_owned());
            options.test_args.push(name.to_owned());
        }
        options
    }

    /// Cargo's flags that choose packages, features and the platform.
    pub fn packages(&self) -> Vec<String> {
        let mut flags = Flags::default();
        flags.values("--package", &self.package);
        flags.values("--exclude", &self.exclude_package);
        flags.values("--target", &self.target);
        flags.values("--features", &self.features);
        flags.switch("--workspace", self.workspace);
        flags.switch("--all-features", self.all_features);
        flags.switch("--no-default-features", self.no_default_features);
        flags.words
    }

    /// Cargo's flags that choose test targets.
    pub fn targets(&self) -> Vec<String> {
        let mut flags = Flags {
            words: self.kinds().collect(),
        };
        flags.switch("--all-targets", self.all_targets);
        flags.values("--test", &self.test);
        flags.words
    }

    /// Those of the flags in [`Self::targets`] that choose one kind of target.
    pub fn kinds(&self) -> impl Iterator<Item = String> {
        let mut flags = Flags::default();
        flags.switch("--lib", self.lib);
        flags.switch("--bins", self.bins);
        flags.switch("--tests", self.tests);
        flags.switch("--doc", self.doc);
        flags.words.into_iter()
    }

    /// All arguments that follow `cargo test`.
    pub fn for_test(&self) -> Vec<String> {
        self.with(Vec::new())
    }

    /// All arguments that follow `cargo test`, with more of the user's own. Those may hold a `--`.
    pub fn with(&self, more: Vec<String>) -> Vec<String> {
        let mut flags = Flags::default();
        flags.values("--profile", self.profile());
        flags.words.extend(more);
        self.arguments_around(flags.words)
    }

    /// All arguments that follow `cargo nextest run`, where `--profile` means nextest's own.
    pub fn for_nextest(&self) -> Vec<String> {
        let mut flags = Flags::default();
        flags.values("--cargo-profile", self.profile());
        flags.values("--profile", &self.nextest_profile);
        self.arguments_around(flags.words)
    }

    /// The flags that choose packages and targets, then `middle`, then the tests' own arguments.
    fn arguments_around(&self, middle: Vec<String>) -> Vec<String> {
        let has_separator = middle.iter().any(|word| word == "--");
        let mut arguments = self.packages();
        arguments.extend(self.targets());
        arguments.extend(middle);
        if !self.test_args.is_empty() && !has_separator {
            arguments.push("--".to_owned());
        }
        arguments.extend_from_slice(&self.test_args);
        arguments
    }
}

/// A list of command-line flags that is being put together.
#[derive(Default)]
struct Flags {
    words: Vec<String>,
}

impl Flags {
    /// Adds `flag=value` for each value.
    fn values(&mut self, flag: &str, values: impl IntoIterator<Item = impl std::fmt::Display>) {
        for value in values {
            self.words.push(format!("{flag}={value}"));
        }
    }

    /// Adds a flag without a value, if it is set.
    fn switch(&mut self, flag: &str, is_set: bool) {
        if is_set {
            self.words.push(flag.to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_gets_its_own_profile_flags_and_one_separator() {
        let options = CargoOptions {
            package: vec!["shop".to_owned()],
            release: true,
            lib: true,
            nextest_profile: Some("ci".to_owned()),
            test_args: vec!["--ignored".to_owned()],
            ..CargoOptions::default()
        };
        assert_eq!(
            options.for_nextest().join(" "),
            "--package=shop --lib --cargo-profile=release --profile=ci -- --ignored"
        );
        let more = vec!["--".to_owned(), "--exact".to_owned()];
        assert_eq!(
            options.with(more).join(" "),
            "--package=shop --lib --profile=release -- --exact --ignored"
        );
    }
}
