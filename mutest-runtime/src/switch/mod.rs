//! The registry and the switch, which generated code calls.
//!
//! Nothing here allocates through the program's allocator once `main` has begun: that allocator
//! may itself be instrumented, or a test may count its calls.

mod erased;
pub(crate) mod guide;
pub mod inspect;
mod link;
mod log_file;
mod platform;
mod probes;
mod registry;

pub use inventory::submit;
pub use mutest_protocol::value::Operator;
pub use probes::{arithmetic, compared, decided, valued};
pub use registry::{is_open, Gates, Registered};

use mutest_protocol::event::Event;
use mutest_protocol::orders::{Mode, Orders, Site, MOST_TURNS};
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::Mutex;

/// The gate that the calls and all the loops of a function share.
const TURN_GATE: usize = 1;
/// A function that has been called from this many depths in turn is not worth counting further.
const MOST_MOVES: u64 = 1 << 14;
/// What [`watch`] returns when the original should run and show its values.
pub const WATCHED: u32 = u32::MAX;

/// Generated code names it so, since a user's crate may have its own `bool`.
pub type Gate = bool;

/// An instrumented function.
pub struct Function {
    key: u64,
    gates: Gates,
    /// Where a process that got no orders reports that it ran this function.
    unreachable_log: &'static str,
    turns: AtomicU64,
    most_turns: AtomicU64,
    /// Where on the stack its last call was, how many calls in a row were there, and how often that has moved.
    depth: AtomicUsize,
    calls: AtomicU64,
    moves: AtomicU64,
    announced: AtomicBool,
    /// The site and the variant that are on, once they have been reached, as the halves of one number.
    on: AtomicU64,
    seen: OnceCell<&'static [Mutex<probes::Seen>]>,
}

impl Function {
    pub const fn new(key: u64, gates: Gates, unreachable_log: &'static str) -> Function {
        Function {
            key,
            gates,
            unreachable_log,
            turns: AtomicU64::new(0),
            most_turns: AtomicU64::new(0),
            depth: AtomicUsize::new(0),
            calls: AtomicU64::new(0),
            moves: AtomicU64::new(0),
            announced: AtomicBool::new(false),
            on: AtomicU64::new(u64::MAX),
            seen: OnceCell::new(),
        }
    }

    fn shut(&self, site: usize) {
        // A search and an inspection need to hear of every hit, and not only of the first.
        if !guide::is_on() && !inspect::is_on() {
            self.gates.shut(site);
        }
    }

    fn site(&self, index: usize) -> Site {
        Site { function: self.key, index }
    }

    fn is_first_to_announce(&self) -> bool {
        !self.announced.load(Relaxed) && !self.announced.swap(true, Relaxed)
    }
}

fn variant(orders: &Orders, site: Site) -> Option<u32> {
    let (Mode::Mutant(addresses) | Mode::Inspect { mutant: addresses, .. }) = &orders.mode else { return None };
    addresses.iter().find(|address| address.site == site).map(|address| address.variant)
}

/// Done at the first open gate, by when the registry is full.
fn start(orders: &Orders) {
    static DONE: AtomicBool = AtomicBool::new(false);
    if DONE.load(Relaxed) || DONE.swap(true, Relaxed) {
        return;
    }
    registry::report();
    if !matches!(orders.mode, Mode::Trace) {
        registry::shut_gates(TURN_GATE, |site| variant(orders, site).is_some() || is_inspected(orders, site));
    }
}

/// The entry of every function is, and all of one function.
fn is_inspected(orders: &Orders, site: Site) -> bool {
    matches!(orders.mode, Mode::Inspect { function, .. } if site.index == 0 || site.function == function)
}

/// The variant to run at a site whose gate is open; 0 is the original.
pub fn pick(function: &Function, site: usize) -> u32 {
    let variant = watch(function, site);
    if variant == WATCHED {
        function.shut(site);
        return 0;
    }
    variant
}

/// Like [`pick`], for a site that has a probe.
pub fn watch(function: &Function, site: usize) -> u32 {
    let on = function.on.load(Relaxed);
    if on >> 32 == site as u64 {
        return on as u32;
    }
    ask(function, site)
}

#[inline(never)]
fn ask(function: &Function, site: usize) -> u32 {
    let Some(orders) = link::orders() else { return 0 };
    let Some(orders) = orders else {
        let log = function.is_first_to_announce().then_some(function.unreachable_log);
        if let Some(Ok(log)) = log.map(|path| std::fs::File::options().append(true).open(path)) {
            log_file::append(&log, Event::Reached(function.site(site)));
        }
        function.shut(site);
        return 0;
    };
    start(orders);
    if matches!(orders.mode, Mode::Trace) {
        probes::reach(function, site);
        return WATCHED;
    }
    let variant = variant(orders, function.site(site));
    if is_inspected(orders, function.site(site)) {
        inspect::ran(function, site);
        return variant.unwrap_or(WATCHED);
    }
    match variant {
        Some(_) if function.is_first_to_announce() => link::log(Event::Reached(function.site(site))),
        Some(variant) => function.on.store((site as u64) << 32 | u64::from(variant), Relaxed),
        None => function.shut(site),
    }
    variant.unwrap_or(0)
}

/// A call of a function that has loops begins.
pub fn enter(function: &Function) {
    function.turns.store(0, Relaxed);
    count_call(function);
}

/// A call of any other begins.
pub fn call(function: &Function) {
    if count_call(function) >= MOST_MOVES {
        function.shut(TURN_GATE);
    }
}

/// Calls in a row from one depth are the turns of a loop in the caller, which may be a test. Recursion is not.
#[inline(always)]
fn count_call(function: &Function) -> u64 {
    let (local, moves) = (0_u8, function.moves.load(Relaxed));
    let depth = &raw const local as usize;
    if depth == function.depth.load(Relaxed) {
        count(function, &function.calls);
    } else {
        function.depth.store(depth, Relaxed);
        function.calls.store(0, Relaxed);
        function.moves.store(moves + 1, Relaxed);
    }
    moves
}

/// A loop turns.
pub fn turn(function: &Function) {
    if guide::is_on() {
        return guide::turn();
    }
    count(function, &function.turns);
}

/// Threads may lose each other's counts, which only makes the budget looser.
#[inline(always)]
fn count(function: &Function, counter: &AtomicU64) {
    let turns = counter.load(Relaxed) + 1;
    counter.store(turns, Relaxed);
    if turns.is_power_of_two() && turns > function.most_turns.load(Relaxed) {
        doubled(function, turns);
    }
}

#[cold]
fn doubled(function: &Function, turns: u64) {
    function.most_turns.store(turns, Relaxed);
    match link::orders() {
        Some(Some(Orders { mode: Mode::Trace, .. })) => {
            link::log(Event::Turned(turns));
            if turns >= MOST_TURNS {
                function.shut(TURN_GATE);
            }
        }
        Some(None | Some(Orders { turns: 0, .. })) => function.shut(TURN_GATE),
        Some(Some(orders)) if turns >= orders.turns => link::log(Event::Spinning),
        _ => {}
    }
}

/// The runner names only variants that were built.
#[cold]
pub fn no_such_variant() -> ! {
    std::process::abort()
}
