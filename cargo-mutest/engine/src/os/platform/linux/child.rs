//! Starts a process, measures it together with its descendants, and ends them all.

use super::orphans::{self, MARK_VARIABLE};
use super::procfs::{self, Stat};
use crate::model::cost::{Cost, Sample};
use crate::os::locks::lock;
use crate::os::platform::{Ended, POLLS_PER_PAUSE};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::Mutex;
use std::time::Duration;

const KIBIBYTE: u64 = 1024;

/// How many children are between their start and their end.
static RUNNING: Mutex<usize> = Mutex::new(0);

/// A running process that leads a process group of its own.
pub struct Child {
    id: i32,
    /// The value of [`MARK_VARIABLE`] in this process and its descendants.
    mark: String,
    /// A descriptor that becomes readable when the process ends. Old kernels have none.
    pidfd: Option<OwnedFd>,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        let mark = orphans::new_mark();
        command.env(MARK_VARIABLE, &mark).process_group(0);
        // The count rises first, so that no other thread ends the new process as a stray orphan.
        *lock(&RUNNING) += 1;
        let process = match command.spawn() {
            Ok(process) => process,
            Err(error) => {
                *lock(&RUNNING) -= 1;
                return Err(error);
            }
        };
        Ok(Child {
            id: process.id() as i32,
            mark,
            pidfd: pidfd_open(Pid::from_child(&process), PidfdFlags::empty()).ok(),
        })
    }

    /// Waits for at most `pause`, and returns whether the process has ended. The process is not
    /// reaped yet, so that the id of its group cannot pass to another process.
    pub fn ends_within(&mut self, pause: Duration) -> bool {
        let Some(pidfd) = &self.pidfd else {
            std::thread::sleep(pause / POLLS_PER_PAUSE);
            return Stat::of_process(self.id).has_ended();
        };
        let timeout = Timespec::try_from(pause).ok();
        let mut descriptors = [PollFd::new(pidfd, PollFlags::IN)];
        poll(&mut descriptors, timeout.as_ref()).is_ok_and(|ready| ready > 0)
    }

    /// Measures the process and all of its descendants, including those that have lost their
    /// parent.
    pub fn sample(&self, is_sandboxed: bool) -> Sample {
        let mut sample = Sample::default();
        let mut main_may_wake = false;
        let mut other_may_wake = false;
        let mut has_other_thread = false;
        let mut pending = vec![self.id];
        for orphan in orphans::list() {
            if orphan != self.id && self.has_marked(orphan) {
                pending.push(orphan);
            }
        }
        while let Some(process) = pending.pop() {
            let stat = Stat::of_process(process);
            sample.cpu += stat.cpu();
            sample.memory += stat.resident_bytes();
            for thread in procfs::threads(process) {
                sample.is_busy |= thread.stat().is_busy();
                // One thread that is busy or may wake spares the look at all further ones.
                let may_wake =
                    sample.is_busy || other_may_wake || !thread.waits_for_ever(is_sandboxed);
                if thread.has_id(self.id) {
                    main_may_wake = may_wake;
                } else {
                    other_may_wake = may_wake;
                    has_other_thread = true;
                }
                pending.extend(thread.children());
            }
        }
        let are_others_stuck = !sample.is_busy && !other_may_wake;
        sample.is_deadlocked = are_others_stuck && !main_may_wake;
        sample.is_deadlocked_but_for_main = are_others_stuck && has_other_thread;
        sample
    }

    /// Ends the process, if it is still running, and every process that it started.
    pub fn finish(self) -> io::Result<Ended> {
        orphans::kill(self.id);
        let ended = reap(self.id);

        let mut running = lock(&RUNNING);
        *running -= 1;
        // An orphan that has dropped its mark may belong to another test, until none is running.
        let is_last = *running == 0;
        let should_end = |orphan: &i32| {
            let is_stray = is_last && orphans::has_runner_tag(*orphan, std::process::id());
            is_stray || self.has_marked(*orphan)
        };
        // The end of one orphan makes orphans of its children, so the list is read anew each time.
        while let Some(orphan) = orphans::list().into_iter().find(should_end) {
            orphans::kill(orphan);
            reap(orphan)?;
        }
        ended
    }

    /// Whether a process has this child's mark, and so descends from it.
    fn has_marked(&self, process: i32) -> bool {
        procfs::variable(process, MARK_VARIABLE).is_some_and(|mark| mark == self.mark)
    }
}

/// Waits for a process to end. Only `wait4` gives the cost of one child, and rustix lacks it.
fn reap(id: i32) -> io::Result<Ended> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers outlive the call.
    while unsafe { libc::wait4(id, &mut status, 0, &mut usage) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    let cost = Cost {
        cpu: duration(usage.ru_utime) + duration(usage.ru_stime),
        memory: usage.ru_maxrss as u64 * KIBIBYTE,
        ..Cost::default()
    };
    let status = ExitStatus::from_raw(status);
    Ok(Ended { status, cost })
}

fn duration(time: libc::timeval) -> Duration {
    Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
}
