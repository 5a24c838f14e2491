//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use mutest_engine::project::options::Options;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// Mutation testing: find the bugs that your tests would miss
#[derive(Parser)]
#[command(name = "cargo-mutest", bin_name = "cargo mutest", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten, next_help_heading = "Results")]
    pub results: Results,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Results {
    /// How to print the findings
    #[arg(
        long,
        global = true,
        value_enum,
        value_name = "FORMAT",
        default_value_t
    )]
    pub message_format: MessageFormat,
    /// Stop at the first undetected mutant
    #[arg(long, global = true)]
    pub fail_fast: bool,
    /// Try the most telling mutants first, and start none after this time
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub budget: Option<Duration>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum MessageFormat {
    #[default]
    Human,
    /// A line for each finding
    Short,
    /// Cargo's `compiler-message` lines, one warning for each finding
    Json,
    /// The same, with colours in `rendered`
    JsonDiagnosticRenderedAnsi,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .ok_or("write a positive number of seconds")
}

impl Cli {
    pub fn read(arguments: &[OsString]) -> Result<Cli, clap::Error> {
        // Cargo passes the name of the subcommand on.
        let arguments = arguments
            .strip_prefix(&["mutest".into()])
            .unwrap_or(arguments);
        // Clap would take what follows `--` only where there is no subcommand.
        let mut parts = arguments.splitn(2, |argument| argument == "--");
        let mut cli = Cli::try_parse_from(
            [&["cargo-mutest".into()], parts.next().unwrap_or_default()].concat(),
        )?;
        cli.options.cargo.test_args = parts
            .flatten()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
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
    /// Run again on each save, and say what changed
    Watch,
    /// Print each mutant's latest verdict and write their page, with no run
    Report {
        /// Print them in the form of report.json
        #[arg(long, conflicts_with = "message_format")]
        json: bool,
    },
    /// Step through the findings: take a test, accept, edit or skip
    Review,
    /// Show a mutant and its latest verdict
    Show {
        /// An id, the start of one, or FILE:LINE
        #[arg(value_name = "ID")]
        mutant: String,
        /// Print it as in report.json, with its file
        #[arg(long)]
        json: bool,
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
    /// Write tests that kill the undetected mutants of the last report, and prove them
    Suggest(Suggest),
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
pub struct Suggest {
    /// Undetected mutants of the last report [default: all of them]
    #[arg(value_name = "ID")]
    pub mutants: Vec<String>,
    /// Add the tests to your files, in place of printing a patch
    #[arg(long)]
    pub write: bool,
    /// The longest that the search may take, builds and proofs aside
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    pub seconds: u32,
    /// The seed of the search
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Let your code write files, open sockets and start processes while it gets new input
    #[arg(long)]
    pub no_sandbox: bool,
}

#[derive(Args)]
pub struct Accept {
    #[arg(value_name = "ID", required_unless_present_any = ["all", "prune"])]
    pub mutants: Vec<String>,
    /// Why no test needs to kill it
    #[arg(long, value_name = "TEXT", required_unless_present_any = ["all", "prune"])]
    pub reason: Option<String>,
    /// Accept every mutant whose latest verdict is undetected
    #[arg(long, conflicts_with = "mutants")]
    pub all: bool,
    /// Remove the entries whose mutant is gone or is now killed
    #[arg(long)]
    pub prune: bool,
}
