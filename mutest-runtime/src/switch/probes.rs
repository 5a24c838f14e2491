//! Looks at a site's values while tracing, and logs each fact once.
//! A probe runs none of the user's code and never panics.

use super::number::{Erased, Number};
use super::{protocol, watch, Function, WATCHED};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cmp::Ordering;
use std::fmt;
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
    first: Option<Number>,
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

fn give_up(function: &Function, site: usize) {
    function.log(protocol::UNREAD, site, format_args!(""));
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
    with_seen(function, site, |seen| {
        if !std::mem::replace(&mut seen.reached, true) {
            function.log(protocol::REACHED, site, format_args!(""));
        }
        seen.hits += 1;
        if seen.hits == MOST_HITS {
            give_up(function, site);
        }
    });
}

/// Shows the operands and the outcome of a comparison, and hands the outcome back.
#[inline(always)]
pub fn compared<L: ?Sized, R: ?Sized>(function: &Function, site: usize, left: &L, right: &R, outcome: bool) -> bool {
    // SAFETY: both operands are borrowed for the whole call.
    unsafe { note_comparison(function, site, Erased::of(left), Erased::of(right), outcome) };
    outcome
}

unsafe fn note_comparison(f: &Function, site: usize, left: Erased, right: Erased, outcome: bool) {
    with_seen(f, site, |seen| {
        if seen.is_new(u8::from(outcome)) {
            f.log(protocol::VALUE, site, format_args!("\t{outcome}"));
        }
        let (Some(left), Some(right)) = (left.read(), right.read()) else {
            if seen.is_new(2) {
                f.log(protocol::COMPARED, site, format_args!(""));
            }
            return;
        };
        let (kind, sign) = match left.partial_cmp(&right) {
            Some(Ordering::Less) => (0, '<'),
            Some(Ordering::Greater) => (1, '>'),
            Some(Ordering::Equal) => (2, '='),
            None => (3, '?'),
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
            f.log(protocol::COMPARED, site, format_args!("\t{sign}\t{left}\t{right}"));
        }
    });
}

/// The variant to run at an arithmetic site. `operators` holds the original's and the mutant's.
#[inline(always)]
pub fn arithmetic<L: ?Sized, R: ?Sized>(
    function: &Function,
    site: usize,
    operators: [u8; 2],
    left: &L,
    right: &R,
) -> u32 {
    // SAFETY: both operands are borrowed for the whole call.
    unsafe { note_arithmetic(function, site, operators, Erased::of(left), Erased::of(right)) }
}

struct OrBlank<T>(Option<T>);

impl<T: fmt::Display> fmt::Display for OrBlank<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |value| value.fmt(f))
    }
}

unsafe fn note_arithmetic(f: &Function, site: usize, operators: [u8; 2], left: Erased, right: Erased) -> u32 {
    let variant = watch(f, site);
    if variant != WATCHED {
        return variant;
    }
    let (Some(left), Some(right)) = (left.read(), right.read()) else {
        give_up(f, site);
        return 0;
    };
    let [original, mutant] = operators.map(|operator| left.apply(operator, right));
    let same = original.zip(mutant).is_some_and(|(a, b)| a.is(b));
    with_seen(f, site, |seen| {
        if seen.is_new(u8::from(same)) {
            let word = if same { "same" } else { "differs" };
            let (original, mutant) = (OrBlank(original), OrBlank(mutant));
            let fields = format_args!("\t{word}\t{left}\t{right}\t{original}\t{mutant}");
            f.log(protocol::COMPUTED, site, fields);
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
    let Some(value) = value.read() else {
        return give_up(f, site);
    };
    with_seen(f, site, |seen| {
        let first = *seen.first.get_or_insert(value);
        let differs = !first.is(value);
        if seen.is_new(u8::from(differs)) {
            f.log(protocol::VALUE, site, format_args!("\t{value}"));
        }
        if differs {
            f.shut(site);
        }
    });
}

/// Shows the sides of `&&` or `||`, the right one if it was evaluated.
pub fn decided(function: &Function, site: usize, left: bool, evaluated: bool, right: bool) {
    with_seen(function, site, |seen| {
        if seen.is_new(u8::from(evaluated) + u8::from(evaluated && right)) {
            let right = OrBlank(evaluated.then_some(right));
            function.log(protocol::DECIDED, site, format_args!("\t{left}\t{right}"));
        }
    });
}
