//! Looks at a site's values while tracing, and logs each fact once.
//! A probe runs none of the user's code and never panics.

use super::erased::Erased;
use super::{guide, inspect, link, watch, Function, WATCHED};
use mutest_protocol::event::{Computation, Event, Observation};
use mutest_protocol::value::{Operator, Value};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cmp::Ordering;
use std::sync::Mutex;

/// A hot site stops being read after this many hits, so that tracing stays quick.
const MOST_HITS: u32 = 50_000;

/// What one site has logged so far.
#[derive(Default)]
pub struct Seen {
    reached: bool,
    hits: u32,
    /// A bit for each kind of event.
    logged: u8,
    nearest: [u128; 2],
    first: Option<Value>,
}

impl Seen {
    fn is_new(&mut self, kind: u8) -> bool {
        let new = self.logged & (1 << kind) == 0;
        self.logged |= 1 << kind;
        new
    }
}

fn allocate(sites: usize) -> &'static [Mutex<Seen>] {
    let layout = Layout::array::<Mutex<Seen>>(sites).unwrap_or_else(|_| std::process::abort());
    // SAFETY: a function has at least two sites, so the size is not zero. Each slot is written
    // before the slice is made, and the memory is never freed.
    unsafe {
        let start = System.alloc(layout).cast::<Mutex<Seen>>();
        if start.is_null() {
            std::alloc::handle_alloc_error(layout);
        }
        (0..sites).for_each(|site| start.add(site).write(Mutex::default()));
        std::slice::from_raw_parts(start, sites)
    }
}

fn saw(function: &Function, site: usize, observation: Observation) {
    if !inspect::is_on() {
        link::log(Event::Saw(function.site(site), observation));
    }
}

fn give_up(function: &Function, site: usize) {
    saw(function, site, Observation::Unread);
    function.shut(site);
}

/// Never waits: the holder may be this very thread, under a signal handler.
fn with_seen(function: &Function, site: usize, look: impl FnOnce(&mut Seen)) {
    let sites = function.seen.get_or_init(|| allocate(function.gates.len()));
    match sites.get(site).map(Mutex::try_lock) {
        Some(Ok(mut seen)) => look(&mut seen),
        _ => give_up(function, site),
    }
}

pub(super) fn reach(function: &Function, site: usize) {
    if guide::is_on() {
        return guide::count(function.site(site), 0);
    }
    with_seen(function, site, |seen| {
        if !std::mem::replace(&mut seen.reached, true) {
            link::log(Event::Reached(function.site(site)));
        }
        seen.hits += 1;
        if seen.hits == MOST_HITS {
            give_up(function, site);
        }
    });
}

/// Shows the operands and the outcome of a comparison, and hands the outcome back.
#[inline(always)]
pub fn compared<L: ?Sized, R: ?Sized>(
    function: &Function,
    site: usize,
    left: &L,
    right: &R,
    outcome: bool,
) -> bool {
    // SAFETY: both operands are borrowed for the whole call.
    unsafe { note_comparison(function, site, Erased::of(left), Erased::of(right), outcome) };
    outcome
}

unsafe fn note_comparison(f: &Function, site: usize, left: Erased, right: Erased, outcome: bool) {
    if guide::is_on() {
        return guide::compared(f.site(site), left.read().zip(right.read()), outcome);
    }
    with_seen(f, site, |seen| {
        if seen.is_new(u8::from(outcome)) {
            saw(f, site, Observation::Value(outcome.into()));
        }
        let (Some(left), Some(right)) = (left.read(), right.read()) else {
            if seen.is_new(2) {
                saw(f, site, Observation::Opaque);
            }
            return;
        };
        let kind = match left.order(right) {
            Some(Ordering::Less) => 0,
            Some(Ordering::Greater) => 1,
            Some(Ordering::Equal) => 2,
            None => 3,
        };
        let distance = left.distance(right);
        let is_new = seen.is_new(3 + kind);
        let is_nearer = match seen.nearest.get_mut(usize::from(kind)) {
            Some(nearest) if is_new || distance < *nearest => {
                *nearest = distance;
                true
            }
            _ => false,
        };
        if is_new || is_nearer {
            saw(f, site, Observation::Compared(left, right));
        }
    });
}

/// The variant to run at an arithmetic site. `operators` holds the original's and the mutant's.
#[inline(always)]
pub fn arithmetic<L: ?Sized, R: ?Sized>(
    function: &Function,
    site: usize,
    operators: [Operator; 2],
    left: &L,
    right: &R,
) -> u32 {
    // SAFETY: both operands are borrowed for the whole call.
    unsafe {
        note_arithmetic(
            function,
            site,
            operators,
            Erased::of(left),
            Erased::of(right),
        )
    }
}

unsafe fn note_arithmetic(
    f: &Function,
    site: usize,
    operators: [Operator; 2],
    left: Erased,
    right: Erased,
) -> u32 {
    let variant = watch(f, site);
    if variant != WATCHED {
        return variant;
    } else if guide::is_on() {
        return 0;
    }
    let (Some(left), Some(right)) = (left.read(), right.read()) else {
        give_up(f, site);
        return 0;
    };
    let [original, mutant] = operators.map(|operator| left.apply(operator, right));
    let computation = Computation {
        operands: [left, right],
        original,
        mutant,
    };
    let same = computation.is_same();
    with_seen(f, site, |seen| {
        if seen.is_new(u8::from(same)) {
            saw(f, site, Observation::Computed(computation));
        }
    });
    if !same {
        f.shut(site);
    }
    0
}

/// Shows the value of a condition, an expression or a function.
#[inline(always)]
pub fn valued<T: ?Sized>(function: &Function, site: usize, value: &T) {
    // SAFETY: the value is borrowed for the whole call.
    unsafe { note_value(function, site, Erased::of(value)) }
}

unsafe fn note_value(f: &Function, site: usize, value: Erased) {
    if guide::is_on() {
        return guide::count(
            f.site(site),
            3 + u64::from(value.read() == Some(true.into())),
        );
    }
    let Some(value) = value.read() else {
        return give_up(f, site);
    };
    with_seen(f, site, |seen| {
        let first = *seen.first.get_or_insert(value);
        let differs = !first.is(value);
        if seen.is_new(u8::from(differs)) {
            saw(f, site, Observation::Value(value));
        }
        if differs {
            f.shut(site);
        }
    });
}

/// Shows the sides of `&&` or `||`, the right one if it was evaluated.
pub fn decided(function: &Function, site: usize, left: bool, evaluated: bool, right: bool) {
    if guide::is_on() {
        return guide::count(
            function.site(site),
            5 + u64::from(evaluated) + u64::from(evaluated && right),
        );
    }
    with_seen(function, site, |seen| {
        if seen.is_new(u8::from(evaluated) + u8::from(evaluated && right)) {
            saw(
                function,
                site,
                Observation::Decided(left, evaluated.then_some(right)),
            );
        }
    });
}
