//! Samples a running process, and decides whether it has passed one of its limits.

use super::first_reach::FirstReach;
use super::limits::{Limits, SPIN_TIME};
use crate::model::cost::{Runaway, Sample, Slowness};
use crate::os::platform::Child;
use mutest_protocol::event::Event;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The usual pause between two samples.
const TICK: Duration = Duration::from_millis(10);
/// The pause for a process that waits. Sampling dozens of those at every tick would take a core.
const WAITING_TICK: Duration = Duration::from_millis(40);
/// A longer pause means that mutest itself was suspended or starved, so the excess is not counted.
const LONGEST_TICK: Duration = Duration::from_millis(100);
/// A loop with this many iterations has taken about [`SPIN_TIME`] by itself, so it counts as
/// endless however slow the rest of its test is.
const ENDLESS_ITERATIONS: u64 = 1 << 27;

/// What cargo prints before it waits for another build, such as that of the user's editor.
const LOCK_NOTICE: &str = "Blocking waiting for file lock";
/// That notice lies within this many bytes of the end of cargo's output.
const LOCK_NOTICE_BYTES: u64 = 512;
/// A longer wait counts after all, since a test's own cargo may wait for a lock for ever.
const LONGEST_LOCK_WAIT: Duration = Duration::from_secs(600);

/// What is known of one running process, from the samples so far.
pub struct Monitor<'a> {
    /// A process with no limits is not sampled at all.
    limits: Option<Limits<'a>>,
    output: Option<&'a File>,
    started: Instant,
    last_sampled: Instant,
    pause: Duration,
    /// What the process had used at the last sample.
    used: Usage,
    /// What the process had used when its current test began.
    used_before_test: Usage,
    /// For how long without a break every thread has been waiting for another.
    deadlocked: Duration,
    /// The most memory that the process and its descendants held together in any sample.
    pub peak_memory: u64,
    pub first_reach: FirstReach,
}

/// What a process has used since its start.
#[derive(Clone, Copy, Default)]
struct Usage {
    cpu: Duration,
    /// The time in which no thread ran or was ready to run.
    idle: Duration,
    output_bytes: u64,
}

impl<'a> Monitor<'a> {
    pub fn new(limits: Option<Limits<'a>>, output: Option<&'a File>, started: Instant) -> Self {
        Monitor {
            limits,
            output,
            started,
            last_sampled: started,
            pause: TICK,
            used: Usage::default(),
            used_before_test: Usage::default(),
            deadlocked: Duration::ZERO,
            peak_memory: 0,
            first_reach: FirstReach::default(),
        }
    }

    /// How long to wait before the next call of [`Monitor::check`].
    pub fn pause(&self) -> Duration {
        self.pause
    }

    /// Samples the process, and returns the reason to stop it if there is one.
    pub fn check(&mut self, child: &Child) -> Option<Runaway> {
        let limits = self.limits?;
        let mut sample = child.sample(limits.is_sandboxed);
        sample.is_deadlocked |= limits.has_harness_thread && sample.is_deadlocked_but_for_main;
        self.publish_waiting(!sample.is_busy);
        let may_wait = !sample.is_busy && self.started.elapsed() < LONGEST_LOCK_WAIT;
        if may_wait && limits.cargo_output.is_some_and(ends_in_lock_notice) {
            self.last_sampled = Instant::now();
            return None;
        }
        self.count_time(&sample);
        self.count_output(&limits);
        self.peak_memory = self.peak_memory.max(sample.memory);
        if let Some(log) = limits.trace_log {
            self.first_reach.look(log, self.used.output_bytes);
        }
        let runaway = self.passed_limit(&limits, sample.memory)?;
        self.unless_spared(runaway)
    }

    /// Stopping a slow run saves time only if mutants will meet its tests. One that has reached none
    /// so far goes on without the limit that it has passed. The exception is a single test that
    /// lasts too long, since it may be waiting for another test.
    fn unless_spared(&mut self, runaway: Runaway) -> Option<Runaway> {
        let limits = self.limits.as_mut()?;
        if limits.trace_log.is_none() || self.first_reach.has_happened {
            return Some(runaway);
        }
        match runaway {
            Runaway::Slow(Slowness::Computes) => limits.timeout.cpu = None,
            Runaway::Slow(Slowness::Lasts) if limits.is_whole_suite => limits.timeout.total = None,
            _ => return Some(runaway),
        }
        None
    }

    /// Ends the monitoring, and returns the time for which the process was idle.
    pub fn finish(self) -> Duration {
        self.publish_waiting(false);
        self.used.idle
    }

    fn publish_waiting(&self, is_waiting: bool) {
        if let Some(flag) = self.limits.and_then(|limits| limits.is_waiting) {
            flag.store(is_waiting, Relaxed);
        }
    }

    /// Takes the sample as the state of the process since the previous one.
    fn count_time(&mut self, sample: &Sample) {
        let now = Instant::now();
        let elapsed = (now - self.last_sampled).min(LONGEST_TICK);
        self.last_sampled = now;

        self.used.cpu = sample.cpu;
        if !sample.is_busy {
            self.used.idle += elapsed;
        }
        if sample.is_deadlocked {
            // One late sample must not be enough to prove a deadlock.
            self.deadlocked += elapsed.min(2 * TICK);
        } else {
            self.deadlocked = Duration::ZERO;
        }
        let is_waiting = !sample.is_busy && !sample.is_deadlocked;
        self.pause = if is_waiting && self.used.idle >= LONGEST_TICK {
            WAITING_TICK
        } else {
            TICK
        };
    }

    /// Measures the output. In a process with several tests, new output marks the start of a test.
    fn count_output(&mut self, limits: &Limits<'_>) {
        let metadata = self.output.and_then(|file| file.metadata().ok());
        self.used.output_bytes = metadata.map_or(0, |metadata| metadata.len());
        if limits.tests > 1 && self.used.output_bytes != self.used_before_test.output_bytes {
            self.used_before_test = self.used;
        }
    }

    fn passed_limit(&self, limits: &Limits<'_>, memory: u64) -> Option<Runaway> {
        let used = self.used;
        let timeout = limits.timeout;
        if memory > limits.memory {
            Some(Runaway::Memory(limits.memory))
        } else if used.output_bytes > limits.output {
            Some(Runaway::Output(limits.output))
        } else if self.is_spinning(limits) {
            Some(Runaway::Spinning)
        } else if self.exceeds(|usage| usage.cpu, limits.cpu, limits.tests) {
            Some(Runaway::Computing(limits.cpu))
        } else if self.deadlocked > limits.deadlocked {
            Some(Runaway::Deadlock)
        } else if self.exceeds(|usage| usage.idle, limits.blocked, limits.tests) {
            Some(Runaway::Blocked(limits.blocked))
        } else if timeout.cpu.is_some_and(|most| used.cpu > most) {
            Some(Runaway::Slow(Slowness::Computes))
        } else if timeout
            .total
            .is_some_and(|most| used.cpu + used.idle > most)
        {
            Some(Runaway::Slow(Slowness::Lasts))
        } else {
            None
        }
    }

    /// Whether the current test has used more than `per_test` of the time that `time_of` selects.
    /// A test that keeps printing looks like ever new tests, so the total has a limit too.
    fn exceeds(&self, time_of: fn(Usage) -> Duration, per_test: Duration, tests: u32) -> bool {
        let total = time_of(self.used);
        let in_this_test = total.saturating_sub(time_of(self.used_before_test));
        in_this_test > per_test || total > per_test.saturating_mul(tests)
    }

    /// Whether a loop is past its budget, and has used up the shorter time that it then gets.
    fn is_spinning(&self, limits: &Limits<'_>) -> bool {
        let Some(spin_limit) = limits.spinning else {
            return false;
        };
        if self.used.cpu <= SPIN_TIME {
            return false;
        }
        let Some(iterations) = spinning_iterations(spin_limit.log, self.started.elapsed()) else {
            return false;
        };
        iterations >= ENDLESS_ITERATIONS
            || self.exceeds(|usage| usage.cpu, spin_limit.cpu, limits.tests)
    }
}

/// The iterations of a loop that is past its budget and still running, in a process of this `age`.
///
/// Such a loop logs each doubling of its iterations. If it is still running, it has therefore
/// logged in the second half of the process's life.
fn spinning_iterations(log: &Path, age: Duration) -> Option<u64> {
    if time_since_write(log).is_some_and(|silence| silence >= age / 2) {
        return None;
    }
    let text = std::fs::read_to_string(log).ok()?;
    Event::parse_all(&text)
        .filter_map(|event| match event {
            Event::Spinning(iterations) => Some(iterations),
            _ => None,
        })
        .max()
}

fn ends_in_lock_notice(output: &Path) -> bool {
    let read_end = || -> std::io::Result<Vec<u8>> {
        let mut file = File::open(output)?;
        let start = file.metadata()?.len().saturating_sub(LOCK_NOTICE_BYTES);
        file.seek(SeekFrom::Start(start))?;
        let mut end = Vec::new();
        file.take(LOCK_NOTICE_BYTES).read_to_end(&mut end)?;
        Ok(end)
    };
    let end = read_end().unwrap_or_default();
    let end = String::from_utf8_lossy(&end);
    let last_line = end.lines().next_back().unwrap_or_default();
    last_line.trim_start().starts_with(LOCK_NOTICE)
}

fn time_since_write(file: &Path) -> Option<Duration> {
    let modified = file.metadata().ok()?.modified().ok()?;
    modified.elapsed().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::os::{files, process};
    use std::process::Command;

    #[test]
    fn waiting_for_the_lock_of_another_build_passes_no_limit() {
        let folder = tempfile::tempdir().unwrap();
        files::own(folder.path());
        let output = folder.path().join("output");
        let limits = Limits {
            blocked: Duration::from_millis(100),
            cargo_output: Some(&output),
            ..Limits::NONE
        };
        let runaway = |script: &str| {
            let mut command = Command::new("sh");
            command.args(["-c", script]);
            process::run(&mut command, &output, Some(limits))
                .unwrap()
                .runaway
        };

        let notice = "echo '    Blocking waiting for file lock on build directory'";
        assert_eq!(runaway(&format!("{notice}; sleep 0.5")), None);
        assert_eq!(
            runaway(&format!("{notice}; echo Running; sleep 30")),
            Some(Runaway::Blocked(limits.blocked))
        );
    }
}
