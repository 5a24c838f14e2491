//! The command line. Clap turns the doc comments here into the text of `--help`.
//!
//! The flags that choose mutants and tests are the engine's [`Options`].

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use mutest_engine::project::options::Options;
use mutest_findings::early_stop::StopRules;
use mutest_findings::report::formats::{MESSAGE_FORMATS, MessageFormat, TERMINAL_FORMAT};
use std::ffi::OsString;
use std::io::{self, IsTerminal};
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
    pub results: ResultArgs,
}

impl Cli {
    /// Parses the arguments that follow the program's name.
    pub fn read(mut arguments: &[OsString]) -> Result<Cli, clap::Error> {
        // Cargo passes on the name of the subcommand.
        if arguments.first().is_some_and(|first| first == "mutest") {
            arguments = &arguments[1..];
        }
        // What follows `--` is for the tests. Clap would take it only where there is no subcommand.
        let mut parts = arguments.splitn(2, |argument| argument == "--");
        let for_mutest = parts.next().unwrap_or_default();
        let for_tests = parts.next().unwrap_or_default();

        let mut command_line = vec![OsString::from("cargo-mutest")];
        command_line.extend_from_slice(for_mutest);
        let mut cli = Cli::try_parse_from(command_line)?;
        cli.options.cargo.test_args = for_tests
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        if cli.results.has_default_format()
            && !cli.results.all_findings
            && io::stdout().is_terminal()
        {
            cli.results.message_format = &TERMINAL_FORMAT;
        }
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
    Suggest(SuggestArgs),
    /// Record a survivor as known, in mutest-accepted.toml
    Accept(AcceptArgs),
    /// Join the reports of shards
    Merge {
        #[arg(required = true, value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct SuggestArgs {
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
pub struct AcceptArgs {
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

#[derive(Args, Clone, Copy)]
pub struct ResultArgs {
    /// How to print the findings
    #[arg(long, global = true, value_name = "FORMAT")]
    #[arg(value_parser = message_format_parser(), default_value = MESSAGE_FORMATS[0].name)]
    pub message_format: &'static MessageFormat,
    /// On a terminal, print every finding and not only the first ten
    #[arg(long, global = true)]
    pub all_findings: bool,
    /// Stop at the first undetected mutant
    #[arg(long, global = true)]
    pub fail_fast: bool,
    /// Try the most telling mutants first, and start none after this time
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_seconds)]
    pub budget: Option<Duration>,
}

impl ResultArgs {
    pub fn stop_rules(&self) -> StopRules {
        StopRules {
            fail_fast: self.fail_fast,
            budget: self.budget,
        }
    }

    pub fn has_default_format(&self) -> bool {
        self.message_format.name == MESSAGE_FORMATS[0].name
    }
}

fn message_format_parser() -> impl TypedValueParser<Value = &'static MessageFormat> {
    let mut values = Vec::new();
    for format in MESSAGE_FORMATS {
        let value = PossibleValue::new(format.name);
        values.push(match format.help {
            Some(help) => value.help(help),
            None => value,
        });
    }
    PossibleValuesParser::new(values).try_map(|name| {
        let format = MESSAGE_FORMATS.iter().find(|format| format.name == name);
        format.ok_or("there is no such format")
    })
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse()
        && let Ok(time) = Duration::try_from_secs_f64(seconds)
        && !time.is_zero()
    {
        return Ok(time);
    }
    Err("write a positive number of seconds")
}
