//! `cargo mutest`: build every mutant once, try each against the tests that reach it, and report.
//!
//! This library is the binary's own, and no stable interface. docs/design.md has the map.

mod cli;
mod console;
mod review;
mod verify;
mod watch;

use anyhow::{Result, anyhow};
use mutest_engine::cargo::hooks;
use mutest_engine::model::exit::Exit;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Parsing recurses as deep as the user's code nests. Only the pages that it touches cost memory.
const STACK: usize = 1 << 29;

pub fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let (program, arguments) = (
        PathBuf::from(arguments.next().unwrap_or_default()),
        Vec::from_iter(arguments),
    );
    hooks::run_if_named(&program, &arguments)
        .unwrap_or_else(|| command_line(arguments))
        .unwrap_or_else(|error| {
            console::error(&error);
            Exit::of(&error).code().into()
        })
}

fn command_line(arguments: Vec<OsString>) -> Result<ExitCode> {
    mutest_engine::progress::listen(console::show);
    std::panic::set_hook(Box::new(|panic| {
        console::error(&anyhow!("mutest has a bug; please report it: {panic}"))
    }));
    let run = move || match cli::args::Cli::read(&arguments) {
        Ok(cli) => cli::dispatch(cli),
        Err(error) => {
            drop(error.print());
            Ok(if error.use_stderr() {
                Exit::Failure
            } else {
                Exit::Success
            })
        }
    };
    let runner = std::thread::Builder::new().stack_size(STACK).spawn(run)?;
    Ok(runner.join().unwrap_or(Ok(Exit::Failure))?.code().into())
}
