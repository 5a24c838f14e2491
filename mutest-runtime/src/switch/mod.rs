//! The registry and the switch, which generated code calls.
//!
//! Nothing here allocates through the program's allocator once `main` has begun: that allocator
//! may itself be instrumented, or a test may count its calls.

mod erased;
pub(crate) mod guide;
pub mod inspect;
mod iterations;
mod link;
mod log_file;
mod platform;
mod probes;
mod registry;

pub use inventory::submit;
pub use iterations::{call, enter, iterate};
pub use mutest_protocol::value::Operator;
pub use probes::{arithmetic, compared, decided, valued};
pub use registry::{is_open, Gates, Registered};

use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Instructions, Mode, Site};
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Mutex;

/// What [`watch`] returns when the original should run and show its values.
pub const WATCHED: u32 = u32::MAX;

/// Generated code names it so, since a user's crate may have its own `bool`.
pub type Gate = bool;

/// An instrumented function.
pub struct Function {
    key: u64,
    gates: Gates,
    /// Where a process that got no instructions reports that it ran this function.
    unreachable_log: &'static str,
    counts: iterations::Counts,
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
            counts: iterations::Counts::new(),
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
        Site {
            function: self.key,
            index,
        }
    }

    fn is_first_to_announce(&self) -> bool {
        !self.announced.load(Relaxed) && !self.announced.swap(true, Relaxed)
    }
}

fn variant(instructions: &Instructions, site: Site) -> Option<u32> {
    let (Mode::Mutant(addresses)
    | Mode::Inspect {
        mutant: addresses, ..
    }) = &instructions.mode
    else {
        return None;
    };
    addresses
        .iter()
        .find(|address| address.site == site)
        .map(|address| address.variant)
}

/// Done at the first open gate, by when the registry is full.
fn start(instructions: &Instructions) {
    static DONE: AtomicBool = AtomicBool::new(false);
    if DONE.load(Relaxed) || DONE.swap(true, Relaxed) {
        return;
    }
    registry::report();
    if !matches!(instructions.mode, Mode::Trace) {
        registry::shut_gates(iterations::GATE, |site| {
            variant(instructions, site).is_some() || is_inspected(instructions, site)
        });
    }
}

/// The entry of every function is, and all of one function.
fn is_inspected(instructions: &Instructions, site: Site) -> bool {
    matches!(instructions.mode, Mode::Inspect { function, .. } if site.index == 0 || site.function == function)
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
    let Some(instructions) = link::instructions() else {
        return 0;
    };
    let Some(instructions) = instructions else {
        let log = function
            .is_first_to_announce()
            .then_some(function.unreachable_log);
        if let Some(Ok(log)) = log.map(|path| std::fs::File::options().append(true).open(path)) {
            log_file::append(&log, Event::Reached(function.site(site)));
        }
        function.shut(site);
        return 0;
    };
    start(instructions);
    if matches!(instructions.mode, Mode::Trace) {
        probes::reach(function, site);
        return WATCHED;
    }
    let variant = variant(instructions, function.site(site));
    if is_inspected(instructions, function.site(site)) {
        inspect::ran(function, site);
        return variant.unwrap_or(WATCHED);
    }
    match variant {
        Some(_) if function.is_first_to_announce() => {
            link::log(Event::Reached(function.site(site)))
        }
        Some(variant) => function
            .on
            .store((site as u64) << 32 | u64::from(variant), Relaxed),
        None => function.shut(site),
    }
    variant.unwrap_or(0)
}

/// The runner names only variants that were built.
#[cold]
pub fn no_such_variant() -> ! {
    std::process::abort()
}
