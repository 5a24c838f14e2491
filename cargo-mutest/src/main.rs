//! `cargo mutest`: build every mutant once, try each against the tests that reach it, and report.

mod build;
mod cargo;
mod cli;
mod console;
mod exec;
mod explain;
mod hooks;
mod model;
mod os;
mod project;
mod report;
mod run;
mod select;
mod trace;
mod trial;
mod verify;
mod workspace;

use anyhow::{Result, anyhow};
use hooks::{shim, wrapper};
use model::exit::Exit;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Parsing recurses as deep as the user's code nests. Only the pages that it touches cost memory.
const STACK: usize = 1 << 29;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next().unwrap_or_default());
    play(&program, arguments.collect()).unwrap_or_else(|error| {
        console::error(&error);
        Exit::of(&error).code().into()
    })
}

/// Cargo and the runner start this binary through links, whose names give it its part.
fn play(program: &Path, arguments: Vec<OsString>) -> Result<ExitCode> {
    match program.file_stem().and_then(|name| name.to_str()) {
        Some(wrapper::NAME) => wrapper::main(program.parent().unwrap_or(program), arguments),
        Some(shim::RUNNER) => shim::main(false, arguments),
        Some(shim::RUSTDOC) => shim::main(true, arguments),
        Some(cargo::GUARDIAN) => cargo::guard(program, &arguments),
        _ => {
            std::panic::set_hook(Box::new(|panic| {
                console::error(&anyhow!("mutest has a bug; please report it: {panic}"))
            }));
            let runner = std::thread::Builder::new().stack_size(STACK).spawn(|| command_line(arguments))?;
            Ok(runner.join().unwrap_or(Ok(Exit::Failure))?.code().into())
        }
    }
}

fn command_line(arguments: Vec<OsString>) -> Result<Exit> {
    match cli::args::Cli::read(&arguments) {
        Ok(cli) => cli::dispatch(cli),
        Err(error) => {
            drop(error.print());
            Ok(if error.use_stderr() { Exit::Failure } else { Exit::Success })
        }
    }
}
