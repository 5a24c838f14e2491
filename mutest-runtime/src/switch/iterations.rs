//! Counts the iterations of loops, so that the runner can tell a mutant that spins from one that is slow.
//! Threads may lose each other's counts, which only makes the budget looser.

use super::{guide, link, Function};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Instructions, Iterations, Mode, MOST_ITERATIONS};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The gate that the calls and all the loops of a function share.
pub const GATE: usize = 1;
/// A function that has been called from this many depths in turn is not worth counting further.
const MOST_MOVES: u64 = 1 << 14;

pub struct Counts {
    loops: Count,
    calls: Count,
    /// Where on the stack the function's last call was, and how often that has moved.
    depth: AtomicUsize,
    moves: AtomicU64,
}

struct Count {
    now: AtomicU64,
    most: AtomicU64,
}

impl Counts {
    pub const fn new() -> Counts {
        Counts {
            loops: Count::new(),
            calls: Count::new(),
            depth: AtomicUsize::new(0),
            moves: AtomicU64::new(0),
        }
    }

    /// Calls in a row from one depth are the iterations of a loop in the caller, which may be a test. Recursion is not.
    /// Says whether they are worth counting further.
    #[inline(always)]
    fn count_call(&self) -> bool {
        let (local, moves) = (0_u8, self.moves.load(Relaxed));
        let depth = &raw const local as usize;
        if depth == self.depth.load(Relaxed) {
            return self.calls.add(
                |calls| Iterations { calls, loops: 0 },
                |budget| budget.calls,
            );
        }
        self.depth.store(depth, Relaxed);
        self.calls.now.store(0, Relaxed);
        self.moves.store(moves + 1, Relaxed);
        moves < MOST_MOVES
    }
}

impl Count {
    const fn new() -> Count {
        Count {
            now: AtomicU64::new(0),
            most: AtomicU64::new(0),
        }
    }

    /// Says whether it is worth counting further. The two functions place this count in [`Iterations`], and find it there.
    #[inline(always)]
    fn add(&self, place: fn(u64) -> Iterations, find: fn(Iterations) -> u64) -> bool {
        let now = self.now.load(Relaxed) + 1;
        self.now.store(now, Relaxed);
        !now.is_power_of_two() || now <= self.most.load(Relaxed) || self.doubled(now, place, find)
    }

    #[cold]
    fn doubled(&self, now: u64, place: fn(u64) -> Iterations, find: fn(Iterations) -> u64) -> bool {
        self.most.store(now, Relaxed);
        match link::instructions() {
            Some(Some(Instructions {
                mode: Mode::Trace, ..
            })) => {
                link::log(Event::Iterated(place(now)));
                now < MOST_ITERATIONS
            }
            Some(Some(instructions)) => {
                if (1..=now).contains(&find(instructions.iterations)) {
                    link::log(Event::Spinning(now));
                }
                find(instructions.iterations) > 0
            }
            Some(None) => false,
            None => true,
        }
    }
}

/// A call of a function that has loops begins. Its gate stays open for them, however often it is called.
pub fn enter(function: &Function) {
    function.counts.loops.now.store(0, Relaxed);
    function.counts.count_call();
}

/// A call of any other begins.
pub fn call(function: &Function) {
    if !function.counts.count_call() {
        function.shut(GATE);
    }
}

/// A loop turns.
pub fn iterate(function: &Function) {
    if guide::is_on() {
        guide::turn();
    } else if !function.counts.loops.add(
        |loops| Iterations { loops, calls: 0 },
        |budget| budget.loops,
    ) {
        function.shut(GATE);
    }
}
