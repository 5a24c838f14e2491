//! The registry and the switch, which generated code calls.
//!
//! Nothing here allocates through the program's allocator once `main` has begun: that allocator
//! may itself be instrumented, or a test may count its calls.

mod number;
mod orders;
mod platform;
mod probes;
pub mod protocol;

pub use inventory::submit;
pub use probes::{arithmetic, compared, decided, valued};

use once_cell::sync::OnceCell;
use orders::{Mode, Orders};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Mutex;

/// The gate that all loops of a function share.
const LAP_GATE: usize = 1;
/// What [`watch`] returns when the original should run and show its values.
pub const WATCHED: u32 = u32::MAX;

/// Generated code names it so, since a user's crate may have its own `bool`.
pub type Gate = bool;

/// An instrumented function. Each site has a gate, and runs as written while that is shut.
pub struct Function {
    key: u64,
    gates: *mut [bool],
    /// Where a process that got no orders reports that it ran this function.
    strays: &'static str,
    laps: AtomicU64,
    most_laps: AtomicU64,
    announced: AtomicBool,
    seen: OnceCell<&'static [Mutex<probes::Seen>]>,
}

// SAFETY: only `gates` is not `Sync`. A gate only ever goes from open to shut, and a thread that
// still finds it open asks the switch and gets the same answer. Gates are plain bytes because an
// atomic load is a function call in a debug build.
unsafe impl Sync for Function {}

/// The registry's record of one function's mutants.
pub struct Registered(pub &'static Function);

inventory::collect!(Registered);

impl Function {
    pub const fn new(key: u64, gates: *mut [bool], strays: &'static str) -> Function {
        Function {
            key,
            gates,
            strays,
            laps: AtomicU64::new(0),
            most_laps: AtomicU64::new(0),
            announced: AtomicBool::new(false),
            seen: OnceCell::new(),
        }
    }

    fn shut(&self, site: usize) {
        if site < self.gates.len() {
            // SAFETY: `gates` points to a static array, and `site` is within it.
            unsafe { self.gates.cast::<bool>().add(site).write_volatile(false) }
        }
    }

    fn log(&self, event: char, site: usize, fields: std::fmt::Arguments<'_>) {
        if let Some(orders) = Orders::get() {
            orders.log(format_args!("{event}\t{:016x}\t{site}{fields}", self.key));
        }
    }
}

/// Shuts every gate in the registry that this process has no use for.
fn shut_idle_gates(orders: &Orders) {
    static DONE: AtomicBool = AtomicBool::new(false);
    if DONE.load(Relaxed) || DONE.swap(true, Relaxed) {
        return;
    }
    for Registered(function) in inventory::iter::<Registered> {
        (0..function.gates.len())
            .filter(|&site| site != LAP_GATE && orders.variant(function.key, site).is_none())
            .for_each(|site| function.shut(site));
    }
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
    let Some(orders) = Orders::get() else {
        return 0;
    };
    let variant = match orders.mode {
        Mode::Trace => {
            probes::reach(function, site);
            return WATCHED;
        }
        Mode::Mutants(_) => {
            shut_idle_gates(orders);
            orders.variant(function.key, site)
        }
        Mode::Stray => {
            if !function.announced.swap(true, Relaxed) {
                orders::report_stray(function.strays, function.key);
            }
            None
        }
    };
    match variant {
        Some(_) if !function.announced.load(Relaxed) => {
            function.announced.store(true, Relaxed);
            function.log(protocol::REACHED, site, format_args!(""));
        }
        Some(_) => {}
        None => function.shut(site),
    }
    variant.unwrap_or(0)
}

/// A call of a function that has loops begins.
pub fn enter(function: &Function) {
    function.laps.store(0, Relaxed);
}

/// A loop turns. Threads may lose each other's counts, which only makes the budget looser.
pub fn lap(function: &Function) {
    let laps = function.laps.load(Relaxed) + 1;
    function.laps.store(laps, Relaxed);
    if !laps.is_power_of_two() || laps <= function.most_laps.load(Relaxed) {
        return;
    }
    function.most_laps.store(laps, Relaxed);
    match Orders::get() {
        Some(orders) if matches!(orders.mode, Mode::Trace) => {
            function.log(protocol::LAPS, LAP_GATE, format_args!("\t{laps}"));
        }
        Some(orders) if orders.laps == 0 => function.shut(LAP_GATE),
        Some(orders) if laps >= orders.laps => {
            function.log(protocol::SPINNING, LAP_GATE, format_args!(""));
        }
        _ => {}
    }
}

/// The runner names only variants that were built.
#[cold]
pub fn no_such_variant() -> ! {
    std::process::abort()
}
