//! Counts the iterations of loops, so that the runner can distinguish a mutant that spins from one
//! that is only slow.
//!
//! A trace reports each count whenever it doubles, and the runner makes a budget of those reports.
//! With a mutant on, a count is reported only when it doubles past that budget. Threads may lose
//! each other's increments, which only makes the budget looser.

use super::link::{self, Connection};
use super::{guide, Function};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Iterations, Mode, MOST_ITERATIONS};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The gate that the calls and all the loops of a function share.
pub const GATE: usize = 1;
/// A function is not worth counting further once its calls have changed depth this often.
const MOST_DEPTH_CHANGES: u64 = 1 << 14;

/// The counters of one function.
pub struct Counts {
    loops: Counter,
    calls: Counter,
    /// The address on the stack of the function's last call.
    depth: AtomicUsize,
    depth_changes: AtomicU64,
}

struct Counter {
    current: AtomicU64,
    /// The highest power of two that `current` has reached in this process.
    highest: AtomicU64,
}

/// What a [`Counter`] counts.
#[derive(Clone, Copy)]
enum Counted {
    /// The iterations of a function's loops in one call of it.
    Loops,
    /// The calls of a function in a row.
    Calls,
}

/// Begins a call of a function that has loops. The gate stays open for those loops, however often
/// the function is called.
pub fn enter(function: &Function) {
    function.report_entry();
    function.counts.loops.current.store(0, Relaxed);
    function.counts.count_call();
}

/// Begins a call of a function that has no loops.
pub fn call(function: &Function) {
    function.report_entry();
    let keep_counting = function.counts.count_call();
    if !keep_counting {
        function.shut(GATE);
    }
}

/// Begins an iteration of a loop, or a call of an iterator's `next`.
pub fn iterate(function: &Function) {
    function.report_entry();
    if guide::is_on() {
        return guide::use_fuel();
    }
    let keep_counting = function.counts.loops.increment(Counted::Loops);
    if !keep_counting {
        function.shut(GATE);
    }
}

impl Counts {
    pub const fn new() -> Counts {
        Counts {
            loops: Counter::new(),
            calls: Counter::new(),
            depth: AtomicUsize::new(0),
            depth_changes: AtomicU64::new(0),
        }
    }

    /// Counts a call, and returns whether to keep counting.
    ///
    /// Calls in a row from one depth of the stack are the iterations of a loop in the caller, which
    /// may be a test and so not instrumented. Recursion changes the depth, and is not counted.
    #[inline(always)]
    fn count_call(&self) -> bool {
        let on_stack = 0_u8;
        let depth = &raw const on_stack as usize;
        if depth == self.depth.load(Relaxed) {
            return self.calls.increment(Counted::Calls);
        }
        self.depth.store(depth, Relaxed);
        self.calls.current.store(0, Relaxed);
        let changes = self.depth_changes.load(Relaxed);
        self.depth_changes.store(changes + 1, Relaxed);
        changes < MOST_DEPTH_CHANGES
    }
}

impl Counter {
    const fn new() -> Counter {
        Counter {
            current: AtomicU64::new(0),
            highest: AtomicU64::new(0),
        }
    }

    /// Adds one, and returns whether to keep counting.
    #[inline(always)]
    fn increment(&self, counted: Counted) -> bool {
        // A load and a store are much cheaper than a locked addition.
        let count = self.current.load(Relaxed) + 1;
        self.current.store(count, Relaxed);
        if count.is_power_of_two() && count > self.highest.load(Relaxed) {
            return self.report_doubling(count, counted);
        }
        true
    }

    /// Reports a new highest count if the runner needs it, and returns whether to keep counting.
    #[cold]
    fn report_doubling(&self, count: u64, counted: Counted) -> bool {
        self.highest.store(count, Relaxed);
        let instructions = match link::connection() {
            Connection::Made(instructions) => instructions,
            Connection::NotYetMade => return true,
            Connection::Missing => return false,
        };
        if matches!(instructions.mode, Mode::Trace) {
            link::log(Event::Iterated(counted.iterations(count)));
            return count < MOST_ITERATIONS;
        }

        let budget = counted.count_in(instructions.iterations);
        let has_budget = budget > 0;
        if has_budget && count >= budget {
            link::log(Event::Spinning(count));
        }
        has_budget
    }
}

impl Counted {
    fn iterations(self, count: u64) -> Iterations {
        let mut iterations = Iterations::default();
        match self {
            Counted::Loops => iterations.loops = count,
            Counted::Calls => iterations.calls = count,
        }
        iterations
    }

    fn count_in(self, iterations: Iterations) -> u64 {
        match self {
            Counted::Loops => iterations.loops,
            Counted::Calls => iterations.calls,
        }
    }
}
