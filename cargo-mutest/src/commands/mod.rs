//! The commands, one to a file. `run` is the one that `cargo mutest` starts with no subcommand.

mod accept;
mod completions;
mod list;
mod merge;
mod report;
mod review;
mod run;
mod show;
mod suggest;
mod test;
mod verify;
mod watch;

use crate::args::{Cli, Command, ResultArgs};
use anyhow::{Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::os::interrupt;
use mutest_findings::verify::Sample;

/// How a command that has the flag `--json` prints.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    Text,
    Json,
}

impl Output {
    fn from_flag(json: bool) -> Output {
        if json { Output::Json } else { Output::Text }
    }
}

/// Runs the command that the arguments name.
pub fn dispatch(cli: Cli) -> Result<Exit> {
    let Cli {
        command,
        options,
        results,
    } = cli;
    interrupt::install_handler()?;
    let Some(command) = command else {
        return run::command(&options, results);
    };
    refuse_unused_flags(&command, results)?;
    let format = results.message_format;
    match command {
        Command::List { json } => list::command(&options, Output::from_flag(json)),
        Command::Watch => watch::command(options, results),
        Command::Report { json } => report::command(&options, format, Output::from_flag(json)),
        Command::Review => review::command(&options),
        Command::Show { mutant, json } => show::command(&options, &mutant, Output::from_flag(json)),
        Command::Test { mutant, args } => test::command(options, &mutant, args),
        Command::Verify { sample, seed } => verify::command(options, Sample { size: sample, seed }),
        Command::Suggest(arguments) => suggest::command(options, &arguments),
        Command::Accept(arguments) => accept::command(&options, &arguments),
        Command::Merge { folders } => merge::command(&options, format, &folders),
        Command::Completions { shell } => completions::command(shell),
    }
}

/// Clap accepts these flags after any subcommand, but only some subcommands can obey them.
fn refuse_unused_flags(command: &Command, results: ResultArgs) -> Result<()> {
    let tries_mutants = matches!(command, Command::Watch);
    ensure!(
        tries_mutants || !results.stop_rules().can_stop(),
        "--fail-fast and --budget stop a run, so this command takes neither"
    );
    let prints_findings = matches!(
        command,
        Command::Watch | Command::Report { .. } | Command::Merge { .. }
    );
    ensure!(
        prints_findings || results.has_default_format(),
        "--message-format is for a run, `watch`, `report` and `merge`; `list` and `show` have --json"
    );
    Ok(())
}
