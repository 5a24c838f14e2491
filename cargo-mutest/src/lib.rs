//! `cargo mutest`: builds every mutant once, tries each against the tests that reach it, and reports.
//!
//! This crate reads the arguments and prints. Each command has a file in `commands`, which calls
//! the libraries that do the work. The crate is no stable interface. docs/design.md has the map.

mod args;
mod commands;
mod console;
mod publish;
mod review;
mod suggestions;
mod watch;

use anyhow::{Result, anyhow};
use args::Cli;
use mutest_engine::cargo::{hooks, workers};
use mutest_engine::model::exit::Exit;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Parsing recurses as deep as the user's code nests. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 512 * 1024 * 1024;

pub fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next().unwrap_or_default());
    let arguments: Vec<OsString> = arguments.collect();
    // During a run, cargo starts this same binary as a wrapper around rustc and the tests.
    let result = match hooks::run_if_named(&program, &arguments) {
        Some(result) => result,
        None => run_on_large_stack(arguments),
    };
    result.unwrap_or_else(|error| {
        console::error(&error);
        ExitCode::from(Exit::of(&error).code())
    })
}

fn run_on_large_stack(arguments: Vec<OsString>) -> Result<ExitCode> {
    mutest_engine::progress::listen(console::show);
    std::panic::set_hook(Box::new(|panic| {
        console::error(&anyhow!("mutest has a bug; please report it: {panic}"));
    }));
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || run_command_line(&arguments))?;
    let exit = match thread.join() {
        Ok(result) => result?,
        // The hook above has already reported the panic.
        Err(_) => Exit::Failure,
    };
    if workers::has_teardown_failed() && exit != Exit::Interrupted {
        return Ok(ExitCode::from(Exit::Failure.code()));
    }
    Ok(ExitCode::from(exit.code()))
}

fn run_command_line(arguments: &[OsString]) -> Result<Exit> {
    match Cli::read(arguments) {
        Ok(cli) => commands::dispatch(cli),
        // Clap returns the text of `--help` and `--version` as an error too.
        Err(message) => {
            // If the output is closed, there is nowhere to say so.
            let _ = message.print();
            Ok(if message.use_stderr() {
                Exit::Failure
            } else {
                Exit::Success
            })
        }
    }
}
