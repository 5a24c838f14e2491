//! The registry and the switch, which generated code calls.
//!
//! Each place in a function that has a mutant is a *site*, and each site has a *gate*: a static
//! `bool`. While the gate is shut the site runs as written, at the cost of one load. While it is
//! open the site asks [`pick`] or [`watch`] which variant to run. All gates start open, and are
//! shut as soon as their sites are known to be of no interest to this process.
//!
//! Nothing here allocates through the program's allocator once `main` has begun, since that
//! allocator may itself be instrumented, or a test may count its calls.

mod constants;
mod erased;
pub(crate) mod guide;
pub mod inspect;
mod iterations;
mod link;
mod log_file;
mod platform;
mod probes;
mod registry;
mod site_log;
mod tables;

pub use constants::{MutestSwitchedConst, MutestSwitchedStatic, Unswitched};
pub use inventory::submit;
pub use iterations::{call, enter, iterate};
pub use mutest_protocol::value::Operator;
pub use probes::{arithmetic, compared, decided, valued};
pub use registry::{is_open, Gates, Registered};
pub use tables::{EditedTable, RowEdit};

use link::Connection;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Instructions, Mode, Site};
use site_log::SiteLogs;
use std::fs::File;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The variant that is the code as written.
const ORIGINAL: u32 = 0;
/// What [`watch`] returns when the original should run and show its values to the probe.
pub const WATCHED: u32 = u32::MAX;
/// The site that stands for a function's whole body.
const BODY: usize = 0;

/// Generated code uses this name, since a user's crate may have a `bool` of its own.
pub type Gate = bool;

/// The state of one instrumented function, which has this in a static.
pub struct Function {
    key: u64,
    gates: Gates,
    /// The file in which a process without instructions reports that it ran this function.
    unreachable_log: &'static str,
    counts: iterations::Counts,
    /// Whether this process has reported that it reached the function, or the mutant in it.
    has_reported: AtomicBool,
    /// Whether this process has called the function since it was connected.
    was_entered: AtomicBool,
    active: ActiveMutant,
    site_logs: SiteLogs,
}

/// The mutant that is on in a function, once it has been reached. The site is the upper half of
/// the number and the variant is the lower half, so that one load reads both.
struct ActiveMutant(AtomicU64);

impl ActiveMutant {
    const fn none() -> ActiveMutant {
        ActiveMutant(AtomicU64::new(u64::MAX))
    }

    #[inline(always)]
    fn variant_at(&self, site: usize) -> Option<u32> {
        let packed = self.0.load(Relaxed);
        (packed >> u32::BITS == site as u64).then_some(packed as u32)
    }

    fn set(&self, site: usize, variant: u32) {
        let packed = ((site as u64) << u32::BITS) | u64::from(variant);
        self.0.store(packed, Relaxed);
    }
}

impl Function {
    pub const fn new(key: u64, gates: Gates, unreachable_log: &'static str) -> Function {
        Function {
            key,
            gates,
            unreachable_log,
            counts: iterations::Counts::new(),
            has_reported: AtomicBool::new(false),
            was_entered: AtomicBool::new(false),
            active: ActiveMutant::none(),
            site_logs: SiteLogs::new(),
        }
    }

    /// Has a site run as written from now on, unless a search or an inspection needs every hit.
    fn shut(&self, site: usize) {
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

    /// Logs the function's first call, if the runner wants to know which code a test executes.
    #[inline(always)]
    fn report_entry(&self) {
        if !self.was_entered.load(Relaxed) {
            self.report_first_entry();
        }
    }

    #[cold]
    fn report_first_entry(&self) {
        match link::connection() {
            Connection::NotYetMade => return,
            Connection::Made(instructions) if instructions.logs_functions => {
                link::log(Event::Entered(self.key));
            }
            Connection::Made(_) | Connection::Missing => {}
        }
        // The flag is set last, so that no other thread runs the function before it is logged.
        self.was_entered.store(true, Relaxed);
    }

    /// Tells the runner that this function has run where no mutant can be turned on.
    fn report_unreachable(&self, site: usize) {
        if !is_first_time(&self.has_reported) {
            return;
        }
        if let Ok(log) = File::options().append(true).open(self.unreachable_log) {
            log_file::append(&log, Event::Reached(self.site(site)));
        }
    }
}

/// The variant to run at a site whose gate is open. The original is 0.
pub fn pick(function: &Function, site: usize) -> u32 {
    let variant = watch(function, site);
    if variant == WATCHED {
        // The site has no probe, so its first hit was all that a trace needs.
        function.shut(site);
        return ORIGINAL;
    }
    variant
}

/// Like [`pick`], for a site that has a probe. It may also return [`WATCHED`].
pub fn watch(function: &Function, site: usize) -> u32 {
    match function.active.variant_at(site) {
        Some(variant) => variant,
        None => look_up(function, site),
    }
}

/// The runner names only variants that were built, so this is never reached.
#[cold]
pub fn no_such_variant() -> ! {
    std::process::abort()
}

/// The slow path of [`watch`], which finds the site in the runner's instructions.
#[inline(never)]
fn look_up(function: &Function, index: usize) -> u32 {
    let instructions = match link::connection() {
        Connection::Made(instructions) => instructions,
        Connection::NotYetMade => return ORIGINAL,
        Connection::Missing => {
            function.report_unreachable(index);
            function.shut(index);
            return ORIGINAL;
        }
    };
    start_once(instructions);
    if matches!(instructions.mode, Mode::Trace) {
        probes::reach(function, index);
        return WATCHED;
    }

    let site = function.site(index);
    let variant = variant_at(instructions, site);
    if is_inspected(instructions, site) {
        inspect::ran(function, index);
        return variant.unwrap_or(WATCHED);
    }
    let Some(variant) = variant else {
        function.shut(index);
        return ORIGINAL;
    };
    if is_first_time(&function.has_reported) {
        link::log(Event::Reached(site));
    } else {
        function.active.set(index, variant);
    }
    variant
}

/// Reports the registry and shuts the gates of no interest. This waits for the first open gate,
/// since the registry is not yet full when the connection is made.
fn start_once(instructions: &Instructions) {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if !is_first_time(&HAS_STARTED) {
        return;
    }
    registry::report();
    if !matches!(instructions.mode, Mode::Trace) {
        registry::shut_gates_except(|site| {
            variant_at(instructions, site).is_some() || is_inspected(instructions, site)
        });
    }
}

/// The variant that the instructions turn on at this site, if any.
fn variant_at(instructions: &Instructions, site: Site) -> Option<u32> {
    let addresses = match &instructions.mode {
        Mode::Mutant(addresses) => addresses,
        Mode::Inspect { mutant, .. } => mutant,
        Mode::Unmutated | Mode::Trace => return None,
    };
    let address = addresses.iter().find(|address| address.site == site)?;
    Some(address.variant)
}

/// An inspection covers the entry of every function, and every site of one function.
fn is_inspected(instructions: &Instructions, site: Site) -> bool {
    match instructions.mode {
        Mode::Inspect { function, .. } => site.index == BODY || site.function == function,
        _ => false,
    }
}

/// Sets the flag, and returns whether it was clear. The load spares later callers a locked write.
fn is_first_time(flag: &AtomicBool) -> bool {
    !flag.load(Relaxed) && !flag.swap(true, Relaxed)
}
