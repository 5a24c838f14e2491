//! The limits on a process's time, memory and output, and the rules that set them.

use crate::model::cost::{BaselineTimeout, Cost, MEBIBYTE};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// How long a process may compute beyond its usual time, once a loop is past its budget.
pub const SPIN_TIME: Duration = Duration::from_millis(300);

/// A mutant gets this time, plus [`TIME_FACTOR`] times that of the unmutated run. The fixed part is
/// for mutants that do far more work and still pass, as one that turns off a cache does.
const BASE_TIME: Duration = Duration::from_secs(5);
const TIME_FACTOR: u32 = 5;
/// However short the user's timeout is, a mutant gets this many times the unmutated time.
const LEAST_TIME_FACTOR: u32 = 2;

/// A mutant gets this memory, plus [`MEMORY_FACTOR`] times that of the unmutated run.
const BASE_MEMORY: u64 = 512 * MEBIBYTE;
const MEMORY_FACTOR: u64 = 4;
/// However low the user's limit is, a mutant gets this percentage of the unmutated peak. Linux
/// counts the runner's own memory into a new child's peak, so more room would override small limits.
const LEAST_MEMORY_PERCENT: u64 = 150;
/// The memory that the compilers get in a whole run of cargo.
const COMPILER_MEMORY: u64 = 1024 * MEBIBYTE;
/// The memory that a mutant gets when the user runs it by hand.
const BY_HAND_MEBIBYTES: u64 = 4096;

const DEADLOCK_TIME: Duration = Duration::from_millis(100);
const MOST_OUTPUT: u64 = 256 * MEBIBYTE;

/// When to stop a process and its descendants.
///
/// No limit counts the time spent waiting for a core, so a busy machine trips none of them.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The processor time of one test.
    pub cpu: Duration,
    pub spinning: Option<SpinLimit<'a>>,
    /// The time for which, during one test, no thread runs or is ready to run.
    pub blocked: Duration,
    /// The unbroken time for which every thread waits for another.
    pub deadlocked: Duration,
    /// The resident memory, in bytes.
    pub memory: u64,
    /// The output, in bytes.
    pub output: u64,
    /// How many tests the process runs one after another. New output marks the start of a test.
    pub tests: u32,
    /// Whether the process is in the sandbox, where nothing from outside can wake it.
    pub is_sandboxed: bool,
    /// Whether the main thread only collects the results of tests. libtest then waits with a
    /// timeout, but only to warn of slow tests.
    pub has_harness_thread: bool,
    /// The times after which an unmutated run is stopped as slow.
    pub timeout: BaselineTimeout,
    /// The log of a traced run, which shows when the run first reaches a mutant.
    pub trace_log: Option<&'a Path>,
    /// Whether the process runs a suite as cargo would, with no test picked out.
    pub is_whole_suite: bool,
    /// A flag that is kept true while the process only waits.
    pub is_waiting: Option<&'a AtomicBool>,
    /// If the process is cargo, the file with its output. The time for which cargo waits for
    /// another build to give up a lock counts towards no limit.
    pub cargo_output: Option<&'a Path>,
}

/// A shorter limit on processor time, for a process in which a loop has passed its budget.
#[derive(Clone, Copy)]
pub struct SpinLimit<'a> {
    pub cpu: Duration,
    /// The log in which the switch reports such a loop.
    pub log: &'a Path,
}

impl Limits<'_> {
    /// Limits that no process can reach.
    pub const NONE: Limits<'static> = Limits {
        cpu: Duration::MAX,
        spinning: None,
        blocked: Duration::MAX,
        deadlocked: Duration::MAX,
        memory: u64::MAX,
        output: u64::MAX,
        tests: 1,
        is_sandboxed: false,
        has_harness_thread: false,
        is_waiting: None,
        cargo_output: None,
        trace_log: None,
        is_whole_suite: false,
        timeout: BaselineTimeout {
            cpu: None,
            total: None,
        },
    };

    /// Limits with room for a run like the unmutated one, which had this `cost`. The user's own
    /// limits, in `seconds` and `mebibytes`, take the place of the computed ones. They are raised
    /// where the unmutated run comes near them, since they would then stop any mutant at all.
    pub fn around(cost: Cost, seconds: Option<f64>, mebibytes: Option<u64>) -> Limits<'static> {
        let time_limit = |unmutated: Duration| match seconds {
            Some(seconds) => Duration::from_secs_f64(seconds).max(LEAST_TIME_FACTOR * unmutated),
            None => BASE_TIME + TIME_FACTOR * unmutated,
        };
        let memory = match mebibytes {
            Some(mebibytes) => {
                let asked_for = mebibytes.saturating_mul(MEBIBYTE);
                asked_for.max(cost.memory * LEAST_MEMORY_PERCENT / 100)
            }
            None => BASE_MEMORY + MEMORY_FACTOR * cost.memory,
        };
        Limits {
            cpu: time_limit(cost.cpu),
            blocked: time_limit(cost.wall),
            memory,
            deadlocked: DEADLOCK_TIME,
            output: MOST_OUTPUT,
            ..Limits::NONE
        }
    }

    /// Limits for an unmutated run, whose cost is not known yet. Such a run has limits only if the
    /// user asked for a timeout.
    pub fn asked_for(seconds: Option<f64>) -> Option<Limits<'static>> {
        let seconds = seconds?;
        Some(Limits {
            memory: u64::MAX,
            ..Limits::around(Cost::default(), Some(seconds), None)
        })
    }

    /// Limits for a mutant that the user runs by hand. The user can stop one that hangs, so time
    /// is unlimited by default. Memory is not, since a mutant can fill it before anyone reacts.
    pub fn by_hand(seconds: Option<f64>, mebibytes: Option<u64>) -> Limits<'static> {
        let time = seconds.map_or(Duration::MAX, Duration::from_secs_f64);
        let mebibytes = mebibytes.unwrap_or(BY_HAND_MEBIBYTES);
        Limits {
            cpu: time,
            blocked: time,
            ..Limits::around(Cost::default(), None, Some(mebibytes))
        }
    }

    /// The same limits for a whole run of cargo, which has compilers beside the tests.
    pub fn with_compilers(self) -> Self {
        Limits {
            memory: self.memory.saturating_add(COMPILER_MEMORY),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_limits_hold_unless_the_unmutated_run_comes_near_them() {
        let cost = Cost {
            cpu: Duration::from_secs(3),
            wall: Duration::from_secs(4),
            memory: 100 * MEBIBYTE,
            ..Cost::default()
        };

        let low = Limits::around(cost, Some(1.0), Some(64));
        assert_eq!(low.cpu, Duration::from_secs(6));
        assert_eq!(low.blocked, Duration::from_secs(8));
        assert_eq!(low.memory, 150 * MEBIBYTE);

        let high = Limits::around(cost, Some(9.0), Some(300));
        assert_eq!(high.cpu, Duration::from_secs(9));
        assert_eq!(high.memory, 300 * MEBIBYTE);
    }
}
