//! The stand-ins for systems other than Linux. The module `linux` documents each of them.
//!
//! Here, time is taken from the wall clock, and memory is sampled less often. A descendant whose
//! parent has ended is not measured. On Windows it is not ended either.

use super::{Ended, POLLS_PER_PAUSE, Stack, process_tree};
use crate::model::cost::{Cost, Sample};
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub fn sample_stacks(_is_wanted: impl Fn(&Path) -> bool) -> Vec<Stack> {
    Vec::new()
}

/// A running process.
pub struct Child {
    process: std::process::Child,
    started: Instant,
    /// The resident bytes of the process and its descendants, when they were last measured.
    memory: u64,
    peak_memory: u64,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        Ok(Child {
            process: command.spawn()?,
            started: Instant::now(),
            memory: 0,
            peak_memory: 0,
        })
    }

    pub fn ends_within(&mut self, pause: Duration) -> bool {
        std::thread::sleep(pause / POLLS_PER_PAUSE);
        let is_running = matches!(self.process.try_wait(), Ok(None));
        if is_running {
            self.memory = process_tree::memory(self.process.id());
            self.peak_memory = self.peak_memory.max(self.memory);
        }
        !is_running
    }

    /// The process is assumed to have been computing ever since it started.
    pub fn sample(&self, _is_sandboxed: bool) -> Sample {
        Sample {
            cpu: self.started.elapsed(),
            memory: self.memory,
            is_busy: true,
            ..Sample::default()
        }
    }

    pub fn finish(mut self) -> io::Result<Ended> {
        if self.process.try_wait()?.is_none() {
            process_tree::kill(self.process.id());
        }
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            // The group may be gone already.
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        }
        // This fails on Windows if the process is ending already.
        let _ = self.process.kill();
        let status = self.process.wait()?;
        let cost = Cost {
            cpu: self.started.elapsed(),
            memory: self.peak_memory,
            ..Cost::default()
        };
        Ok(Ended { status, cost })
    }
}

/// Does nothing, since a descendant that leaves its process group cannot be found.
pub struct Subreaper;

impl Subreaper {
    pub fn begin(_main_stack: u64) -> Subreaper {
        Subreaper
    }
}

/// Does nothing, since the processes of a runner that was killed outright cannot be found.
pub struct Guardian;

impl Guardian {
    pub fn start(_command: &mut Command) -> io::Result<Guardian> {
        Ok(Guardian)
    }

    pub fn clean_up_after(_runner: u32) {}
}

/// No value of this type exists, so the workspace compares every file to find changes.
pub enum Watch {}

impl Watch {
    pub fn new(_folders: impl Iterator<Item = PathBuf>) -> Option<Watch> {
        None
    }

    pub fn add(&mut self, _folder: PathBuf) -> io::Result<()> {
        match *self {}
    }

    pub fn changes(&mut self) -> Option<&BTreeSet<PathBuf>> {
        match *self {}
    }

    pub fn forget(&mut self) {
        match *self {}
    }
}

/// No value of this type exists, so the runner can only say afterwards which files have changed.
pub enum Protection {}

impl Protection {
    pub fn new(_protected: &[PathBuf], _writable: &[PathBuf]) -> Option<Protection> {
        None
    }

    pub fn is_coarse(&self) -> bool {
        match *self {}
    }

    pub fn apply(&self, _command: &mut Command) -> io::Result<()> {
        match *self {}
    }
}
