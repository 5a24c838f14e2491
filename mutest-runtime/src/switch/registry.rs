//! The mutants that this binary links. The runner tries those, and no others.

use super::log_file::append;
use super::platform;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Address, Site};
use once_cell::sync::OnceCell;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Open only in the first process of each binary that the runner asks.
static REPORT: OnceCell<File> = OnceCell::new();

/// The record that each instrumented function submits.
pub struct Registered {
    pub function: u64,
    pub gates: Gates,
    /// The site and the variant of each mutant.
    pub mutants: &'static [(usize, u32)],
}

inventory::collect!(Registered);

/// A static array with a gate for each site of a function, which runs as written while that is shut.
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
            unsafe { AtomicBool::from_ptr(self.0.cast::<bool>().add(site)) }.store(false, Relaxed);
        }
    }
}

/// # Safety
/// The gate must be one of some [`Gates`].
#[inline(always)]
pub unsafe fn is_open(gate: *mut bool) -> bool {
    AtomicBool::from_ptr(gate).load(Relaxed)
}

/// Shuts every gate of the binary but the `spared` one of each function, those of the sites that have a
/// mutant on, and the last of their functions, which stands for all the others.
pub(super) fn shut_gates(spared: usize, is_on: impl Fn(Site) -> bool) {
    for &Registered {
        function, gates, ..
    } in inventory::iter::<Registered>
    {
        let is_on = |index: usize| is_on(Site { function, index });
        let idle = 0..gates.len() - usize::from((0..gates.len()).any(is_on));
        idle.filter(|&index| index != spared && !is_on(index))
            .for_each(|index| gates.shut(index));
    }
}

/// Inventory fills the registry after this runs, so the report waits for the first gate or the exit.
pub(super) fn open(folder: &str) {
    if folder.is_empty() {
        return;
    }
    let mut name = DefaultHasher::new();
    std::env::current_exe()
        .map_err(|_| std::process::id())
        .hash(&mut name);
    let file = File::options()
        .create(true)
        .append(true)
        .open(format!("{folder}/{:x}", name.finish()));
    if let Some(file) = file
        .ok()
        .filter(|file| file.metadata().is_ok_and(|found| found.len() == 0))
    {
        REPORT.get_or_init(|| file);
        platform::at_exit(report);
    }
}

/// It reports again if there are more by then, since a constructor may run mutated code before all have registered.
pub(super) extern "C" fn report() {
    static REPORTED: AtomicUsize = AtomicUsize::new(0);
    let Some(file) = REPORT.get() else { return };
    let count = inventory::iter::<Registered>().count();
    if REPORTED.swap(count, Relaxed) == count {
        return;
    }
    for &Registered {
        function, mutants, ..
    } in inventory::iter::<Registered>
    {
        for &(index, variant) in mutants {
            append(
                file,
                Event::Registered(Address {
                    site: Site { function, index },
                    variant,
                }),
            );
        }
    }
}
