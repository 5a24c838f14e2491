//! The command line.

use crate::project::options::Options;
use clap::{Args, Parser, Subcommand};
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
