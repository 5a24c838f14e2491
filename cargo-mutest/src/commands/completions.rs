//! `cargo mutest completions`: prints a completion script for a shell.

use crate::args::Cli;
use crate::console;
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use mutest_engine::model::exit::Exit;

pub fn command(shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cargo-mutest", &mut script);
    console::results(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Success)
}
