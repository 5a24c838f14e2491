//! The registry of the mutants that this binary links. The runner tries those, and no others.

use super::{iterations, log_file, platform};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Address, Site};
use once_cell::sync::OnceCell;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// The file in which to list the registry. Only the first process of each binary has one.
static REPORT: OnceCell<File> = OnceCell::new();

/// The record that each instrumented function submits.
pub struct Registered {
    /// The function's key.
    pub function: u64,
    pub gates: Gates,
    /// The site and the variant of each mutant.
    pub mutants: &'static [(usize, u32)],
}

inventory::collect!(Registered);

/// A static array with a gate for each site of a function. A site runs as written while its gate
/// is shut.
///
/// Optimised code loads a gate atomically. Unoptimised code reads the plain byte, since there an
/// atomic load is a function call, and no pass runs that could take advantage of the race.
#[derive(Clone, Copy)]
pub struct Gates(pub *mut [bool]);

// SAFETY: a gate is only ever written atomically, from open to shut, and a thread that still finds
// it open asks the switch and gets the same answer.
unsafe impl Sync for Gates {}

impl Gates {
    pub(super) fn len(self) -> usize {
        self.0.len()
    }

    pub(super) fn shut(self, site: usize) {
        if site < self.len() {
            // SAFETY: the array is static, and `site` is within it.
            let gate = unsafe { AtomicBool::from_ptr(self.0.cast::<bool>().add(site)) };
            gate.store(false, Relaxed);
        }
    }
}

/// Reads a gate in optimised code.
///
/// # Safety
/// The gate must be one of some [`Gates`].
#[inline(always)]
pub unsafe fn is_open(gate: *mut bool) -> bool {
    AtomicBool::from_ptr(gate).load(Relaxed)
}

/// Shuts the gates of every function in the binary, except those of the sites that are needed and
/// those that count iterations.
pub(super) fn shut_gates_except(is_needed: impl Fn(Site) -> bool) {
    for registered in inventory::iter::<Registered> {
        let function = registered.function;
        let gates = registered.gates;
        let is_needed = |index: usize| is_needed(Site { function, index });
        // A function's last gate stands for all its others, so it stays open if any of those does.
        let needs_any = (0..gates.len()).any(is_needed);
        let end = gates.len() - usize::from(needs_any);
        for index in 0..end {
            if index != iterations::GATE && !is_needed(index) {
                gates.shut(index);
            }
        }
    }
}

/// Opens this binary's report in the folder, unless another process has written it already.
///
/// Inventory fills the registry only after this has run, so the report is written at the first
/// open gate, or else at the exit.
pub(super) fn open_report(folder: &str) {
    if folder.is_empty() {
        return;
    }
    let path = format!("{folder}/{:x}", hash_of_binary());
    let Ok(file) = File::options().create(true).append(true).open(path) else {
        return;
    };
    if file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
        REPORT.get_or_init(|| file);
        platform::at_exit(report);
    }
}

/// A number that all processes of this binary share. A process that cannot find its binary gets a
/// number of its own.
fn hash_of_binary() -> u64 {
    let mut hasher = DefaultHasher::new();
    match std::env::current_exe() {
        Ok(path) => path.hash(&mut hasher),
        Err(_) => std::process::id().hash(&mut hasher),
    }
    hasher.finish()
}

/// Lists the registry in the report. A second call lists it again if it has grown, since a
/// constructor may run mutated code before every function has registered.
pub(super) extern "C" fn report() {
    static REPORTED_FUNCTIONS: AtomicUsize = AtomicUsize::new(0);
    let Some(file) = REPORT.get() else {
        return;
    };
    let count = inventory::iter::<Registered>().count();
    if REPORTED_FUNCTIONS.swap(count, Relaxed) == count {
        return;
    }
    for registered in inventory::iter::<Registered> {
        let function = registered.function;
        for &(index, variant) in registered.mutants {
            let site = Site { function, index };
            log_file::append(file, Event::Registered(Address { site, variant }));
        }
    }
}
