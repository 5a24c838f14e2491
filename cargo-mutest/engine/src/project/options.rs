//! The flags that shape a run.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Args, Clone, Default)]
pub struct Options {
    #[command(flatten, next_help_heading = "Choosing mutants")]
    pub choice: Choice,
    #[command(flatten, next_help_heading = "Running")]
    pub running: Running,
    #[command(flatten, next_help_heading = "Cargo")]
    pub cargo: CargoOptions,
}

#[derive(Args, Clone, Default)]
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
    /// Only share K of N, counted from 0
    #[arg(long, global = true, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Only the mutants whose latest verdict is undetected
    #[arg(long, global = true)]
    pub survivors: bool,
    /// Also try constants and compile-time code, with one rebuild each
    #[arg(long, global = true)]
    pub constants: bool,
}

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
    /// Whether to optimise the tests where they are slow [default: auto]
    #[arg(long, global = true, value_enum, value_name = "WHEN")]
    pub optimise: Option<Optimise>,
    /// The folder of the reports [default: target/mutest/report]
    #[arg(long, global = true, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Open the HTML report
    #[arg(long, global = true)]
    pub open: bool,
    /// Go on from an interrupted run, if the test binaries are the same
    #[arg(long, global = true, conflicts_with = "fresh")]
    pub resume: bool,
    /// Forget which mutants did not compile, which tests killed, and whether to optimise
    #[arg(long, global = true)]
    pub fresh: bool,
    /// Print the time of each phase, and the tests that cost most
    #[arg(long, global = true)]
    pub timings: bool,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/');
        match numbers.map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) if index < count => Ok(Shard { index, count }),
            _ => Err("write K/N with K from 0 to N-1, such as 0/4".to_owned()),
        }
    }
}

impl CargoOptions {
    /// The flags that choose packages, features and the platform.
    pub fn packages(&self) -> Vec<String> {
        let mut words = named("--package", &self.package);
        words.extend(named("--exclude", &self.exclude_package));
        words.extend(named("--target", self.target.as_slice()));
        words.extend(named("--features", &self.features));
        words.extend(set([
            ("--workspace", self.workspace),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ]));
        words
    }

    /// The flags that choose test targets.
    pub fn targets(&self) -> Vec<String> {
        self.kinds()
            .chain(set([("--all-targets", self.all_targets)]))
            .chain(named("--test", &self.test))
            .collect()
    }

    /// Those of them that keep to one kind of target.
    pub fn kinds(&self) -> impl Iterator<Item = String> {
        set([
            ("--lib", self.lib),
            ("--bins", self.bins),
            ("--tests", self.tests),
            ("--doc", self.doc),
        ])
    }

    pub fn profile(&self) -> Option<&str> {
        self.profile
            .as_deref()
            .or(self.release.then_some("release"))
    }

    pub fn skipping<'a>(&self, tests: impl Iterator<Item = &'a str>) -> CargoOptions {
        let mut options = self.clone();
        options
            .test_args
            .extend(tests.flat_map(|name| ["--skip".to_owned(), name.to_owned()]));
        options
    }

    pub fn tool(&self) -> TestTool {
        self.test_tool.unwrap_or_default()
    }

    /// All that follows `cargo nextest run`.
    pub fn for_nextest(&self) -> Vec<String> {
        let own = CargoOptions {
            profile: None,
            release: false,
            ..self.clone()
        };
        let profile = self.profile().map(|name| format!("--cargo-profile={name}"));
        own.with(
            profile
                .into_iter()
                .chain(named("--profile", self.nextest_profile.as_slice()))
                .collect(),
        )
    }

    /// All that follows `cargo test`.
    pub fn for_test(&self) -> Vec<String> {
        self.with(Vec::new())
    }

    /// Likewise, with more of the user's arguments, which may have a `--` of their own.
    pub fn with(&self, mut more: Vec<String>) -> Vec<String> {
        let profile = self.profile().map(|name| format!("--profile={name}"));
        if !self.test_args.is_empty() && !more.iter().any(|word| word == "--") {
            more.push("--".to_owned());
        }
        [
            self.packages(),
            self.targets(),
            profile.into_iter().collect(),
            more,
            self.test_args.clone(),
        ]
        .concat()
    }
}

fn named(flag: &str, values: &[String]) -> Vec<String> {
    values
        .iter()
        .map(|value| format!("{flag}={value}"))
        .collect()
}

fn set<const N: usize>(flags: [(&str, bool); N]) -> impl Iterator<Item = String> {
    flags
        .into_iter()
        .filter(|(_, is_set)| *is_set)
        .map(|(flag, _)| flag.to_owned())
}
