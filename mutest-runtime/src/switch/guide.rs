//! Collects the coverage that guides the search for a test.
//!
//! During a search the probes log no events. They count here how often each site ran, with which
//! outcomes, and how near to its boundary. As in the fuzzer AFL, each signal is counted in a slot
//! of a table that is chosen by its hash, and a collision only costs some guidance. A *feature* is
//! a slot together with the order of magnitude of its count.

use mutest_protocol::instructions::Site;
use mutest_protocol::search::{End, Reply};
use mutest_protocol::value::Value;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

const SLOTS: usize = 1 << 18;
/// Counts fall into this many classes, by their logarithm.
const CLASSES: usize = 8;
/// Distances between operands count as alike from this power of two on.
const FARTHEST_EXPONENT: u32 = 12;
/// The multiplier of Fibonacci hashing, which is 2^64 divided by the golden ratio.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

static IS_ON: AtomicBool = AtomicBool::new(false);
/// How many iterations the current trial has made.
pub static ITERATIONS: AtomicU64 = AtomicU64::new(0);
/// How many iterations a trial may make before it counts as endless.
pub static FUEL: AtomicU64 = AtomicU64::new(u64::MAX);
/// The count of each slot in the current trial.
static COUNTS: [AtomicU32; SLOTS] = [const { AtomicU32::new(0) }; SLOTS];
/// The slots that the current trial has counted in. The first [`TOUCHED_LENGTH`] entries are valid.
static TOUCHED: [AtomicU32; SLOTS] = [const { AtomicU32::new(0) }; SLOTS];
static TOUCHED_LENGTH: AtomicUsize = AtomicUsize::new(0);
/// The latest differences between compared operands, as the bits of an `f64`. Sites share entries.
static MISSES: [AtomicU64; 16] = [const { AtomicU64::new(0) }; 16];

/// Something that happened at a site.
#[derive(Clone, Copy)]
pub(crate) enum Signal {
    Ran,
    /// A comparison had this outcome.
    Outcome(bool),
    /// An expression gave `true`, or anything else.
    Value {
        is_true: bool,
    },
    /// The right side of `&&` or `||` had this value, or was not evaluated.
    RightSide(Option<bool>),
    /// The operands of a comparison differed by a number of this many bits.
    Distance {
        bits: u32,
        is_negative: bool,
    },
}

impl Signal {
    /// A number that differs for each signal.
    fn number(self) -> u64 {
        match self {
            Signal::Ran => 0,
            Signal::Outcome(outcome) => 1 + u64::from(outcome),
            Signal::Value { is_true } => 3 + u64::from(is_true),
            Signal::RightSide(None) => 5,
            Signal::RightSide(Some(right)) => 6 + u64::from(right),
            Signal::Distance { bits, is_negative } => {
                8 + 2 * u64::from(bits) + u64::from(is_negative)
            }
        }
    }
}

/// Whether this process is serving a search.
pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Counts one iteration, and ends the trial once its fuel is used up. Unlike a timeout, this makes
/// an endless trial cheap, and gives the same result on every machine.
pub(crate) fn use_fuel() {
    let used = ITERATIONS.fetch_add(1, Relaxed);
    if used >= FUEL.load(Relaxed) && !std::thread::panicking() {
        std::panic::resume_unwind(Box::new(End::Endless));
    }
}

pub(crate) fn count(site: Site, signal: Signal) {
    // A hit of a site uses fuel too, since not every loop counts its iterations.
    if matches!(signal, Signal::Ran) {
        use_fuel();
    }
    let slot = slot_of(site, signal);
    let count = COUNTS[slot].load(Relaxed);
    COUNTS[slot].store(count.saturating_add(1), Relaxed);
    if count == 0 {
        let position = TOUCHED_LENGTH.fetch_add(1, Relaxed) % SLOTS;
        TOUCHED[position].store(slot as u32, Relaxed);
    }
}

/// Counts by how much a comparison missed equality, so that a nearer miss is a new feature.
pub(crate) fn count_distance(site: Site, left: Value, right: Value) {
    let Some((left, right)) = as_number(left).zip(as_number(right)) else {
        return;
    };
    let miss = right - left;
    let distance = miss.abs().ceil() as u64;
    let bits = match distance.checked_ilog2() {
        Some(exponent) => 1 + exponent.min(FARTHEST_EXPONENT),
        None => 0,
    };
    let is_negative = miss < 0.0;
    count(site, Signal::Distance { bits, is_negative });
    if miss.is_normal() {
        let entry = slot_of(site, Signal::Ran) % MISSES.len();
        MISSES[entry].store(miss.to_bits(), Relaxed);
    }
}

fn as_number(value: Value) -> Option<f64> {
    match value {
        Value::Signed(number, _) => Some(number as f64),
        Value::Unsigned(number, _) => Some(number as f64),
        Value::Char(letter) => Some(u32::from(letter).into()),
        other => other.float(),
    }
}

fn slot_of(site: Site, signal: Signal) -> usize {
    let combined = site.function ^ ((site.index as u64) << 16) ^ signal.number();
    let hash = combined.wrapping_mul(HASH_MULTIPLIER);
    (hash >> (u64::BITS - SLOTS.ilog2())) as usize
}

/// What a search has covered so far.
pub struct Coverage {
    /// For each feature, whether some trial has had it.
    known_features: Vec<bool>,
    /// The slots of the sites that each reply reports on.
    watched_slots: Vec<usize>,
}

impl Coverage {
    /// Has the probes count signals from now on.
    pub fn start() -> Coverage {
        IS_ON.store(true, Relaxed);
        Coverage {
            known_features: vec![false; SLOTS * CLASSES],
            watched_slots: Vec::new(),
        }
    }

    /// Has each later reply say whether its trial ran this site.
    pub fn watch(&mut self, site: Site) {
        self.watched_slots.push(slot_of(site, Signal::Ran));
    }

    /// Takes in features that another process has found.
    pub fn learn(&mut self, features: &[u32]) {
        for &feature in features {
            self.known_features[feature as usize] = true;
        }
    }

    /// Moves the counts of a trial into its reply, and clears them for the next trial.
    ///
    /// A trial that did not return cannot become a test, so its features stay new for one that can.
    pub fn drain(&mut self, reply: &mut Reply) {
        let has_returned = reply.end == End::Returned;
        for (number, &slot) in self.watched_slots.iter().enumerate() {
            if has_returned && COUNTS[slot].load(Relaxed) > 0 {
                reply.reached.push(number as u32);
            }
        }

        let touched = TOUCHED_LENGTH.swap(0, Relaxed).min(SLOTS);
        for slot in &TOUCHED[..touched] {
            let slot = slot.load(Relaxed) as usize;
            let count = COUNTS[slot].swap(0, Relaxed).max(1);
            let class = (count.ilog2() as usize).min(CLASSES - 1);
            let feature = slot * CLASSES + class;
            if has_returned && !self.known_features[feature] {
                self.known_features[feature] = true;
                reply.features.push(feature as u32);
            }
        }

        for entry in &MISSES {
            let miss = f64::from_bits(entry.swap(0, Relaxed));
            if has_returned && miss != 0.0 {
                reply.misses.push(miss);
            }
        }
    }
}
