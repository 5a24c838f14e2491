//! Starts child processes, holds them to limits, and leaves none behind.

pub mod detached;
mod first_reach;
mod limits;
mod monitor;

pub use limits::{Limits, SPIN_TIME, SpinLimit};

use super::{files, interrupt, platform};
use crate::model::cost::{Cost, Runaway};
use anyhow::{Context, Result};
use monitor::Monitor;
use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

/// A process that has ended.
pub struct Finished {
    pub status: ExitStatus,
    /// Why mutest stopped the process, if it did.
    pub runaway: Option<Runaway>,
    /// What the process printed on both streams, in the order of printing.
    pub output: String,
    /// If the limits have a `trace_log`, at least this many bytes of the output were printed before
    /// any mutant was reached.
    pub bytes_before_reach: usize,
    pub cost: Cost,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.success() && self.runaway.is_none()
    }
}

/// Runs a command to its end with no input, and collects its output through `output_file`.
pub fn run(
    command: &mut Command,
    output_file: &Path,
    limits: Option<Limits<'_>>,
) -> Result<Finished> {
    let file = files::create_anew(output_file)?;
    command.stdout(file.try_clone()?);
    command.stderr(file.try_clone()?);
    let mut finished = supervise(command, limits, Some(&file))?;
    let is_too_long = matches!(finished.runaway, Some(Runaway::Output(_)));
    if !is_too_long {
        // A test may have deleted the file.
        let bytes = std::fs::read(output_file).unwrap_or_default();
        finished.output = String::from_utf8_lossy(&bytes).into_owned();
    }
    Ok(finished)
}

/// Runs a command to its end with no input, and leaves its output wherever the command sends it.
/// If that is the file `output`, the limit on output applies.
pub fn supervise(
    command: &mut Command,
    limits: Option<Limits<'_>>,
    output: Option<&File>,
) -> Result<Finished> {
    interrupt::check()?;
    let started = Instant::now();
    command.stdin(Stdio::null());
    let mut child = platform::Child::spawn(command)
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;

    let mut monitor = Monitor::new(limits, output, started);
    let mut runaway = None;
    while runaway.is_none() && !child.ends_within(monitor.pause()) && interrupt::check().is_ok() {
        runaway = monitor.check(&child);
    }
    let sampled_memory = monitor.peak_memory;
    let bytes_before_reach = monitor.first_reach.bytes_before as usize;
    let idle = monitor.finish();

    let ended = child.finish().context("cannot wait for a child process")?;
    interrupt::check()?;
    Ok(Finished {
        status: ended.status,
        runaway,
        output: String::new(),
        bytes_before_reach,
        cost: Cost {
            wall: started.elapsed(),
            idle,
            // The system knows only the largest single process, and the limit is on their sum.
            memory: ended.cost.memory.max(sampled_memory),
            ..ended.cost
        },
    })
}
