//! What the probes note in place of events, to guide the search for a test:
//! how often each site ran, with which outcomes, and how near to its boundary.
//! As in AFL, signals are counted in a table by their hash, and a collision only costs guidance.

use mutest_protocol::instructions::Site;
use mutest_protocol::search::{End, Reply};
use mutest_protocol::value::Value;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

const SLOTS: usize = 1 << 18;
/// Counts fall in this many classes, by their logarithm.
const CLASSES: usize = 8;

static IS_ON: AtomicBool = AtomicBool::new(false);
pub static ITERATIONS: AtomicU64 = AtomicU64::new(0);
pub static FUEL: AtomicU64 = AtomicU64::new(u64::MAX);
static COUNTS: [AtomicU32; SLOTS] = [const { AtomicU32::new(0) }; SLOTS];
/// The slots that this trial has counted in.
static TOUCHED: [AtomicU32; SLOTS] = [const { AtomicU32::new(0) }; SLOTS];
static TOUCHES: AtomicUsize = AtomicUsize::new(0);
/// The bits of the latest difference between operands, shared among sites by their slots.
static MISSES: [AtomicU64; 16] = [const { AtomicU64::new(0) }; 16];

pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// A loop turns. Counting makes an endless trial cheap, and the same on every machine.
pub(crate) fn turn() {
    if ITERATIONS.fetch_add(1, Relaxed) >= FUEL.load(Relaxed) && !std::thread::panicking() {
        std::panic::resume_unwind(Box::new(End::Endless));
    }
}

fn slot(site: Site, signal: u64) -> usize {
    let mixed =
        (site.function ^ ((site.index as u64) << 16) ^ signal).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed >> (64 - SLOTS.ilog2())) as usize
}

/// Signal 0 is that the site ran. That takes fuel too, since not every loop counts its iterations.
pub(crate) fn count(site: Site, signal: u64) {
    if signal == 0 {
        turn();
    }
    let slot = slot(site, signal);
    let count = COUNTS[slot].load(Relaxed);
    COUNTS[slot].store(count.saturating_add(1), Relaxed);
    if count == 0 {
        TOUCHED[TOUCHES.fetch_add(1, Relaxed) % SLOTS].store(slot as u32, Relaxed);
    }
}

pub(crate) fn compared(site: Site, operands: Option<(Value, Value)>, outcome: bool) {
    count(site, 1 + u64::from(outcome));
    let number = |value: Value| match value {
        Value::Signed(value, _) => Some(value as f64),
        Value::Unsigned(value, _) => Some(value as f64),
        Value::Char(value) => Some(u32::from(value).into()),
        other => other.float(),
    };
    let Some(miss) = operands.and_then(|(left, right)| Some(number(right)? - number(left)?)) else {
        return;
    };
    let nearness = (miss.abs().ceil() as u64)
        .checked_ilog2()
        .map_or(0, |bits| 1 + bits.min(12));
    count(site, 8 + 2 * u64::from(nearness) + u64::from(miss < 0.0));
    if miss.is_normal() {
        MISSES[slot(site, 0) % MISSES.len()].store(miss.to_bits(), Relaxed);
    }
}

pub struct Map {
    known: Vec<bool>,
    watched: Vec<usize>,
}

impl Map {
    pub fn start() -> Map {
        IS_ON.store(true, Relaxed);
        Map {
            known: vec![false; SLOTS * CLASSES],
            watched: Vec::new(),
        }
    }

    pub fn watch(&mut self, site: Site) {
        self.watched.push(slot(site, 0));
    }

    pub fn learn(&mut self, features: &[u32]) {
        features
            .iter()
            .for_each(|&feature| self.known[feature as usize] = true);
    }

    /// Moves the counts of a trial into its reply. One that cannot become a test uses up no news.
    pub fn drain(&mut self, reply: &mut Reply) {
        let has_returned = reply.end == End::Returned;
        let has_run =
            |watch: &u32| has_returned && COUNTS[self.watched[*watch as usize]].load(Relaxed) > 0;
        reply.reached = (0..self.watched.len() as u32).filter(has_run).collect();
        for slot in &TOUCHED[..TOUCHES.swap(0, Relaxed).min(SLOTS)] {
            let slot = slot.load(Relaxed) as usize;
            let class = COUNTS[slot].swap(0, Relaxed).max(1).ilog2() as usize;
            let feature = slot * CLASSES + class.min(CLASSES - 1);
            if has_returned && !std::mem::replace(&mut self.known[feature], true) {
                reply.features.push(feature as u32);
            }
        }
        let misses = MISSES
            .iter()
            .map(|miss| f64::from_bits(miss.swap(0, Relaxed)));
        reply.misses = misses.filter(|miss| has_returned && *miss != 0.0).collect();
    }
}
