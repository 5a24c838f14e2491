//! Remembers what each site has logged while tracing, so that it logs each fact only once.

use mutest_protocol::value::{Order, Value};
use once_cell::sync::OnceCell;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cmp::Ordering;
use std::sync::{Mutex, MutexGuard};

/// The logs of a function's sites. They are allocated when a trace first needs one.
pub struct SiteLogs(OnceCell<&'static [Mutex<SiteLog>]>);

/// What one site has logged so far.
#[derive(Default)]
pub struct SiteLog {
    pub hits: u32,
    /// The first value that the site gave.
    pub first_value: Option<Value>,
    /// One bit for each [`Fact`] that was logged.
    logged: u8,
    /// The least distance between compared operands so far, where the left one was less.
    nearest_less: u128,
    /// The same where the left one was greater.
    nearest_greater: u128,
}

/// A kind of observation, of which a site logs one example.
#[derive(Clone, Copy)]
pub enum Fact {
    /// A comparison had this outcome.
    Outcome(bool),
    /// The operands of a comparison are not primitives.
    Opaque,
    /// The operands of a comparison stood in this order.
    Operands(Order),
    /// The mutant's operator gave the original's result, or another one.
    Computed { is_same: bool },
    /// An expression gave its first value, or another one.
    Value { is_another: bool },
    /// The right side of `&&` or `||` had this value, or was not evaluated.
    RightSide(Option<bool>),
}

impl Fact {
    /// Its bit in [`SiteLog::logged`]. The facts of different probes share bits.
    fn bit(self) -> u8 {
        match self {
            Fact::Outcome(outcome) => u8::from(outcome),
            Fact::Opaque => 2,
            Fact::Operands(Some(Ordering::Less)) => 3,
            Fact::Operands(Some(Ordering::Greater)) => 4,
            Fact::Operands(Some(Ordering::Equal)) => 5,
            Fact::Operands(None) => 6,

            Fact::Computed { is_same } => u8::from(is_same),

            Fact::Value { is_another } => u8::from(is_another),

            Fact::RightSide(None) => 0,
            Fact::RightSide(Some(right)) => 1 + u8::from(right),
        }
    }
}

impl SiteLog {
    /// Records a fact, and returns whether it is new.
    pub fn add(&mut self, fact: Fact) -> bool {
        let mask = 1 << fact.bit();
        let is_new = self.logged & mask == 0;
        self.logged |= mask;
        is_new
    }

    /// Records the operands of a comparison. Returns whether they are the first in their order, or
    /// are nearer to each other than any earlier ones in that order.
    pub fn add_operands(&mut self, left: Value, right: Value) -> bool {
        let order = left.order(right);
        let is_first = self.add(Fact::Operands(order));
        let nearest = match order {
            Some(Ordering::Less) => &mut self.nearest_less,
            Some(Ordering::Greater) => &mut self.nearest_greater,
            Some(Ordering::Equal) | None => return is_first,
        };
        let distance = left.distance(right);
        let is_nearest = is_first || distance < *nearest;
        if is_nearest {
            *nearest = distance;
        }
        is_nearest
    }
}

impl SiteLogs {
    pub const fn new() -> SiteLogs {
        SiteLogs(OnceCell::new())
    }

    /// The log of one of a function's `site_count` sites, unless it is in use. This never waits,
    /// since the holder may be this very thread, interrupted by a signal handler.
    pub fn try_lock(&self, site: usize, site_count: usize) -> Option<MutexGuard<'static, SiteLog>> {
        let logs = *self.0.get_or_init(|| allocate(site_count));
        logs.get(site)?.try_lock().ok()
    }
}

/// Allocates from the system, so that the program's own allocator is not called.
fn allocate(count: usize) -> &'static [Mutex<SiteLog>] {
    let Ok(layout) = Layout::array::<Mutex<SiteLog>>(count) else {
        std::process::abort()
    };
    // SAFETY: a function has at least two sites, so the size is not zero. Each slot is written
    // before the slice is made, and the memory is never freed.
    unsafe {
        let start = System.alloc(layout).cast::<Mutex<SiteLog>>();
        if start.is_null() {
            std::alloc::handle_alloc_error(layout);
        }
        for index in 0..count {
            start.add(index).write(Mutex::default());
        }
        std::slice::from_raw_parts(start, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_are_logged_if_they_are_the_nearest_so_far_in_their_order() {
        let mut log = SiteLog::default();
        let mut is_logged = |age: i32| log.add_operands(age.into(), 18.into());

        assert!(is_logged(10));
        assert!(!is_logged(9));
        assert!(is_logged(17));
        assert!(is_logged(40));
        assert!(is_logged(18));
        assert!(!is_logged(18));
    }
}
