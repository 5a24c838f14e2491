//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

/// Mutation testing: find the bugs that your tests would miss
#[derive(Parser)]
#[command(name = "cargo-mutest", bin_name = "cargo mutest", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

impl Cli {
    pub fn read(arguments: &[OsString]) -> Result<Cli, clap::Error> {
        // Cargo passes the name of the subcommand on.
        let arguments = arguments.strip_prefix(&["mutest".into()]).unwrap_or(arguments);
        // Clap would take what follows `--` only where there is no subcommand.
        let mut parts = arguments.splitn(2, |argument| argument == "--");
        let mut cli = Cli::try_parse_from([&["cargo-mutest".into()], parts.next().unwrap_or_default()].concat())?;
        cli.options.cargo.test_args = parts.flatten().map(|word| word.to_string_lossy().into_owned()).collect();
        Ok(cli)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// List the mutants without running tests
    List {
        /// Print a report whose runnable mutants are Pending
        #[arg(long)]
        json: bool,
    },
    /// Show one mutant from the last report
    Show {
        #[arg(value_name = "ID")]
        mutant: String,
    },
    /// Run `cargo test` with one mutant on
    Test {
        #[arg(value_name = "ID")]
        mutant: String,
        /// Arguments for `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Check the last report by making its mutants as plain edits in a copy
    Verify {
        /// Check this many mutants, chosen at random
        #[arg(long, value_name = "N")]
        sample: Option<usize>,
        /// The seed of the sample
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Record a survivor as known, in mutest-accepted.toml
    Accept(Accept),
    /// Join the reports of shards
    Merge {
        #[arg(required = true, value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Accept {
    #[arg(value_name = "ID", required_unless_present_any = ["all", "prune"])]
    pub mutants: Vec<String>,
    /// Why no test needs to kill it
    #[arg(long, value_name = "TEXT", required_unless_present_any = ["all", "prune"])]
    pub reason: Option<String>,
    /// Accept every undetected mutant of the last report
    #[arg(long, conflicts_with = "mutants")]
    pub all: bool,
    /// Remove the entries whose mutant is gone or is now killed
    #[arg(long)]
    pub prune: bool,
}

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
    /// Only the mutants that the last run left undetected
    #[arg(long, global = true)]
    pub survivors: bool,
    /// Also try constants and compile-time code, with one rebuild each
    #[arg(long, global = true)]
    pub constants: bool,
}

#[derive(Args, Clone, Default)]
pub struct Running {
    /// How many mutants to try at once [default: the number of cores]
    #[arg(long, short, global = true, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Seconds that one test process may take [default: from the unmutated run]
    #[arg(long, global = true, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Mebibytes that one test process may hold [default: from the unmutated run]
    #[arg(long, global = true, value_name = "MIB")]
    pub memory: Option<u64>,
    /// Succeed when the score is at least this percentage
    #[arg(long, global = true, value_name = "PERCENT")]
    pub min_score: Option<f64>,
    /// What runs the tests
    #[arg(long, global = true, value_enum, default_value_t)]
    pub test_tool: TestTool,
    /// The folder of the reports [default: target/mutest/report]
    #[arg(long, global = true, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Open the HTML report
    #[arg(long, global = true)]
    pub open: bool,
    /// Go on from an interrupted run, if the test binaries are the same
    #[arg(long, global = true, conflicts_with = "fresh")]
    pub resume: bool,
    /// Forget whatever earlier runs have learned
    #[arg(long, global = true)]
    pub fresh: bool,
    /// Print the time of each phase, and the tests that cost most
    #[arg(long, global = true)]
    pub timings: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum TestTool {
    /// Start the test binaries directly, with only the tests that reach each mutant
    #[default]
    Direct,
    /// A literal `cargo test` for each mutant
    Cargo,
    /// A literal `cargo nextest run`, then the doctests, for each mutant
    Nextest,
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
    /// Test only the library
    #[arg(long, global = true)]
    pub lib: bool,
    /// Test only the binaries
    #[arg(long, global = true)]
    pub bins: bool,
    /// Test all targets that have `test = true`
    #[arg(long, global = true)]
    pub tests: bool,
    /// Test only this integration test
    #[arg(long, global = true, value_name = "NAME")]
    pub test: Vec<String>,
    /// Run only the doctests
    #[arg(long, global = true, conflicts_with_all = ["lib", "bins", "tests", "test"])]
    pub doc: bool,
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
