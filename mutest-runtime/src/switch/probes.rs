//! The probes, which look at a site's values during a trace and log what they show.
//!
//! From those values the runner works out which tests a mutant cannot affect. A probe runs none of
//! the user's code, and never panics. Each generic probe only erases the types of its values, so
//! that as little as possible is compiled into the user's crate.

use super::erased::Erased;
use super::guide::{self, Signal};
use super::site_log::{Fact, SiteLog};
use super::{inspect, link, watch, Function, ORIGINAL, WATCHED};
use mutest_protocol::event::{Computation, Event, Observation};
use mutest_protocol::value::{Operator, Value};
use std::sync::MutexGuard;

/// A hot site stops being read after this many hits, so that tracing stays quick.
const MOST_HITS: u32 = 50_000;

/// Counts a hit of a site, and reports the first.
pub(super) fn reach(function: &Function, site: usize) {
    if guide::is_on() {
        return guide::count(function.site(site), Signal::Ran);
    }
    let Some(mut log) = lock_or_give_up(function, site) else {
        return;
    };
    if log.hits == 0 {
        link::log(Event::Reached(function.site(site)));
    }
    log.hits += 1;
    if log.hits == MOST_HITS {
        give_up(function, site);
    }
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

/// # Safety
/// Both operands must still be borrowed.
unsafe fn note_comparison(
    function: &Function,
    site: usize,
    left: Erased,
    right: Erased,
    outcome: bool,
) {
    let operands = left.read().zip(right.read());
    if guide::is_on() {
        guide::count(function.site(site), Signal::Outcome(outcome));
        if let Some((left, right)) = operands {
            guide::count_distance(function.site(site), left, right);
        }
        return;
    }

    let Some(mut log) = lock_or_give_up(function, site) else {
        return;
    };
    if log.add(Fact::Outcome(outcome)) {
        report(function, site, Observation::Value(outcome.into()));
    }
    if let Some((left, right)) = operands {
        if log.add_operands(left, right) {
            report(function, site, Observation::Compared(left, right));
        }
    } else if log.add(Fact::Opaque) {
        report(function, site, Observation::Opaque);
    }
}

/// The variant to run at an arithmetic site. During a trace, it shows what the original's operator
/// and the mutant's, which `operators` holds in that order, make of the operands.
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
        pick_arithmetic(
            function,
            site,
            operators,
            Erased::of(left),
            Erased::of(right),
        )
    }
}

/// # Safety
/// Both operands must still be borrowed.
unsafe fn pick_arithmetic(
    function: &Function,
    site: usize,
    operators: [Operator; 2],
    left: Erased,
    right: Erased,
) -> u32 {
    let variant = watch(function, site);
    if variant != WATCHED {
        return variant;
    }
    if guide::is_on() {
        return ORIGINAL;
    }
    let Some((left, right)) = left.read().zip(right.read()) else {
        give_up(function, site);
        return ORIGINAL;
    };
    let [original_operator, mutant_operator] = operators;
    let computation = Computation {
        operands: [left, right],
        original: left.apply(original_operator, right),
        mutant: left.apply(mutant_operator, right),
    };
    note_computation(function, site, computation);
    ORIGINAL
}

fn note_computation(function: &Function, site: usize, computation: Computation) {
    let Some(mut log) = lock_or_give_up(function, site) else {
        return;
    };
    let is_same = computation.is_same();
    if log.add(Fact::Computed { is_same }) {
        report(function, site, Observation::Computed(computation));
    }
    // One difference shows that this test must meet the mutant, so later hits would add nothing.
    if !is_same {
        function.shut(site);
    }
}

/// Shows the value of a condition, an expression or a function.
#[inline(always)]
pub fn valued<T: ?Sized>(function: &Function, site: usize, value: &T) {
    // SAFETY: the value is borrowed for the whole call.
    unsafe { note_value(function, site, Erased::of(value)) }
}

/// # Safety
/// The value must still be borrowed.
unsafe fn note_value(function: &Function, site: usize, value: Erased) {
    let value = value.read();
    if guide::is_on() {
        let is_true = value == Some(Value::Bool(true));
        return guide::count(function.site(site), Signal::Value { is_true });
    }
    let Some(value) = value else {
        return give_up(function, site);
    };
    let Some(mut log) = lock_or_give_up(function, site) else {
        return;
    };
    let first = *log.first_value.get_or_insert(value);
    let is_another = !first.is(value);
    if log.add(Fact::Value { is_another }) {
        report(function, site, Observation::Value(value));
    }
    // No constant can equal two values, so later hits would add nothing.
    if is_another {
        function.shut(site);
    }
}

/// Shows the sides of `&&` or `||`. `right` means something only if that side was `evaluated`.
pub fn decided(function: &Function, site: usize, left: bool, evaluated: bool, right: bool) {
    let right = evaluated.then_some(right);
    if guide::is_on() {
        return guide::count(function.site(site), Signal::RightSide(right));
    }
    let Some(mut log) = lock_or_give_up(function, site) else {
        return;
    };
    if log.add(Fact::RightSide(right)) {
        report(function, site, Observation::Decided(left, right));
    }
}

/// The site's log. If that is in use, this hit goes unread, and the runner is told so.
fn lock_or_give_up(function: &Function, site: usize) -> Option<MutexGuard<'static, SiteLog>> {
    let log = function.site_logs.try_lock(site, function.gates.len());
    if log.is_none() {
        give_up(function, site);
    }
    log
}

/// Stops reading a site, and tells the runner not to conclude anything about all of its hits.
fn give_up(function: &Function, site: usize) {
    report(function, site, Observation::Unread);
    function.shut(site);
}

fn report(function: &Function, site: usize, observation: Observation) {
    if !inspect::is_on() {
        link::log(Event::Saw(function.site(site), observation));
    }
}
