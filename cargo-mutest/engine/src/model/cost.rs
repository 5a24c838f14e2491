//! What a process cost, and how one can run away.

use mutest_protocol::instructions::Iterations;
use std::fmt;
use std::time::Duration;

pub const MEBIBYTE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runaway {
    Spinning,
    Computing(Duration),
    Blocked(Duration),
    Deadlock,
    Memory(u64),
    Output(u64),
    /// An unmutated run has shown itself to be slow, which is all that we wanted to know.
    Slow(Slowness),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub cpu: Duration,
    pub wall: Duration,
    /// The part of that in which no thread ran or was ready to.
    pub idle: Duration,
    pub memory: u64,
    pub iterations: Iterations,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slowness {
    /// It has computed for so long that an optimised build will pay.
    Computes,
    /// It has run for so long that its tests should be traced only once.
    Lasts,
}

/// The times after which an unmutated run is stopped as [`Runaway::Slow`].
#[derive(Clone, Copy, Debug, Default)]
pub struct BaselineTimeout {
    pub cpu: Option<Duration>,
    /// Of computing and waiting together.
    pub total: Option<Duration>,
}

impl Cost {
    pub fn max(self, other: Cost) -> Cost {
        Cost {
            cpu: self.cpu.max(other.cpu),
            wall: self.wall.max(other.wall),
            idle: self.idle.max(other.idle),
            ..self.and(other)
        }
    }

    /// Of the two in one process.
    pub fn and(self, other: Cost) -> Cost {
        let iterations = self.iterations.max(other.iterations);
        Cost {
            iterations,
            idle: self.idle + other.idle,
            cpu: self.cpu + other.cpu,
            wall: self.wall + other.wall,
            memory: self.memory.max(other.memory),
        }
    }
}

/// A process and its descendants, at one moment.
#[derive(Default)]
pub struct Sample {
    pub cpu: Duration,
    pub memory: u64,
    pub is_busy: bool,
    /// Every thread waits for another, with no time limit.
    pub is_deadlocked: bool,
}

/// Completes "the test ..".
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
