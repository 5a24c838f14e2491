//! Other systems. Time is taken from the wall clock, memory has no limit, and on Windows only the
//! child itself is ended.

use crate::model::cost::{Cost, Sample};
use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

pub struct Child(std::process::Child, Instant);

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        Ok(Child(command.spawn()?, Instant::now()))
    }

    pub fn ends_within(&mut self, time: Duration) -> bool {
        std::thread::sleep(time / 10);
        !matches!(self.0.try_wait(), Ok(None))
    }

    pub fn sample(&self, _is_sandboxed: bool) -> Sample {
        Sample {
            cpu: self.1.elapsed(),
            is_busy: true,
            ..Sample::default()
        }
    }

    pub fn finish(mut self) -> io::Result<(ExitStatus, Cost)> {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        self.0.kill()?;
        Ok((
            self.0.wait()?,
            Cost {
                cpu: self.1.elapsed(),
                ..Cost::default()
            },
        ))
    }
}

pub struct Subreaper;

impl Subreaper {
    pub fn begin(_stack: u64) -> Subreaper {
        Subreaper
    }
}

pub fn sandbox() -> Vec<Vec<u64>> {
    Vec::new()
}

/// Nothing here can find the processes of a runner that was killed outright.
pub struct Guardian;

impl Guardian {
    pub fn start(_: &mut Command) -> io::Result<Guardian> {
        Ok(Guardian)
    }

    pub fn stand(_runner: &str) {}
}

/// There is none, so the workspace compares every file.
pub enum Watch {}

impl Watch {
    pub fn new(_: impl Iterator<Item = PathBuf>) -> Option<Watch> {
        None
    }

    pub fn add(&mut self, _: PathBuf) -> bool {
        match *self {}
    }

    pub fn changes(&mut self) -> Option<&BTreeSet<PathBuf>> {
        match *self {}
    }

    pub fn forget(&mut self) {}
}

/// There is none, so the runner can only say afterwards what has changed.
pub enum Protection {}

impl Protection {
    pub fn new(_protected: &[PathBuf], _writable: &[PathBuf]) -> Option<Protection> {
        None
    }

    pub fn is_coarse(&self) -> bool {
        match *self {}
    }

    pub fn apply(&self, _: &mut Command) -> io::Result<()> {
        match *self {}
    }
}
