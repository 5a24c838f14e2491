//! What a process costs, and the ways in which one can run away.

use mutest_protocol::instructions::Iterations;
use std::fmt;
use std::time::Duration;

pub const MEBIBYTE: u64 = 1 << 20;

/// What a process and its descendants used, from start to end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub cpu: Duration,
    pub wall: Duration,
    /// The part of `wall` in which no thread ran or was ready to run.
    pub idle: Duration,
    /// The most memory that was in use at once, in bytes.
    pub memory: u64,
    /// How often the loops of the mutated code went round.
    pub iterations: Iterations,
}

impl Cost {
    /// The greater of the two in each measure.
    pub fn max(self, other: Cost) -> Cost {
        Cost {
            cpu: self.cpu.max(other.cpu),
            wall: self.wall.max(other.wall),
            idle: self.idle.max(other.idle),
            memory: self.memory.max(other.memory),
            iterations: self.iterations.max(other.iterations),
        }
    }

    /// The cost of running one after the other. Times add up, and peaks do not.
    pub fn and(self, other: Cost) -> Cost {
        Cost {
            cpu: self.cpu + other.cpu,
            wall: self.wall + other.wall,
            idle: self.idle + other.idle,
            ..self.max(other)
        }
    }
}

/// The state of a process and its descendants at one moment.
#[derive(Default)]
pub struct Sample {
    /// The processor time so far.
    pub cpu: Duration,
    /// The memory in use, in bytes.
    pub memory: u64,
    /// Some thread is running, or is ready to run.
    pub is_busy: bool,
    /// Every thread waits for another, with no time limit.
    pub is_deadlocked: bool,
    /// The same holds for all threads but the main one, which waits too.
    pub is_deadlocked_but_for_main: bool,
}

/// The reason why mutest stopped a process. A variant's value is the limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runaway {
    /// A loop went round far more often than it does with no mutant on.
    Spinning,
    /// The process was still computing at its time limit.
    Computing(Duration),
    /// The process was still waiting at its time limit.
    Blocked(Duration),
    /// Every thread waits for another.
    Deadlock,
    /// The process used more than this many bytes of memory.
    Memory(u64),
    /// The process printed more than this many bytes.
    Output(u64),
    /// A run with no mutant on has shown that it is slow, which is all that was to be found out.
    Slow(Slowness),
}

/// The way in which a run with no mutant on is slow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slowness {
    /// The run has computed for so long that an optimised build may pay.
    Computes,
    /// The run has lasted so long that its tests should be traced only once.
    Lasts,
}

/// The times after which a run with no mutant on is stopped as [`Runaway::Slow`].
#[derive(Clone, Copy, Debug, Default)]
pub struct BaselineTimeout {
    /// The limit of processor time, for [`Slowness::Computes`].
    pub cpu: Option<Duration>,
    /// The limit of computing and waiting together, for [`Slowness::Lasts`].
    pub total: Option<Duration>,
}

/// The processor time that a trace may use before it pauses. The default has no limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    /// No further test starts once the tests have used this much. Those that run are not lost.
    pub in_total: Option<Duration>,
    /// A process is stopped once it has used this much, and has to run again later.
    pub for_one_process: Option<Duration>,
}

/// Gives the words that follow a test's name in a sentence.
impl fmt::Display for Runaway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Runaway::Spinning => write!(
                f,
                "spins in a loop, over a thousand times longer than with no mutant on"
            ),
            Runaway::Computing(limit) => {
                write!(f, "was still computing at the time limit of {limit:.1?}")
            }
            Runaway::Blocked(limit) => {
                write!(f, "was still blocked at the time limit of {limit:.1?}")
            }
            Runaway::Slow(_) => write!(f, "is slow"),
            Runaway::Deadlock => write!(f, "is blocked for ever, in a deadlock"),
            Runaway::Memory(limit) => {
                write!(f, "passed the memory limit of {} MiB", limit / MEBIBYTE)
            }
            Runaway::Output(limit) => write!(
                f,
                "flooded the output with more than {} MiB",
                limit / MEBIBYTE
            ),
        }
    }
}
