//! Runs a command that manages something outside the run, such as a database.
//!
//! Such a command has no limits, and a server that it starts goes on running. Ctrl-C does not reach
//! it, since it might then leave its work half done.

use super::Finished;
use crate::model::cost::Cost;
use crate::os::{files, interrupt, platform};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// How long an interrupted command has to end by itself.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

/// What an interrupt of the run means for a command.
#[derive(Clone, Copy, PartialEq)]
pub enum OnInterrupt {
    /// The command is stopped unless it ends soon, and the interrupt is returned as an error.
    Stop,
    /// The command runs to its end, because it cleans up.
    Finish,
}

/// Runs a command with no input, and collects its output through `output_file`.
pub fn run(
    command: &mut Command,
    output_file: &Path,
    on_interrupt: OnInterrupt,
) -> Result<Finished> {
    let file = files::create(output_file)?;
    command.stdin(Stdio::null());
    command.stdout(file.try_clone()?);
    command.stderr(file);
    platform::detach(command);
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;

    let status = match on_interrupt {
        OnInterrupt::Stop => wait_unless_interrupted(&mut child)?,
        OnInterrupt::Finish => child.wait()?,
    };
    let bytes = std::fs::read(output_file).unwrap_or_default();
    Ok(Finished {
        bytes_before_reach: 0,
        status,
        runaway: None,
        output: String::from_utf8_lossy(&bytes).into_owned(),
        cost: Cost::default(),
    })
}

fn wait_unless_interrupted(child: &mut Child) -> Result<ExitStatus> {
    let mut interrupted_at = None;
    loop {
        if let Some(status) = child.try_wait()? {
            interrupt::check()?;
            return Ok(status);
        }
        if interrupt::check().is_err() {
            let since = interrupted_at.get_or_insert_with(Instant::now);
            if since.elapsed() > GRACE_PERIOD {
                platform::kill_detached(child);
            }
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
