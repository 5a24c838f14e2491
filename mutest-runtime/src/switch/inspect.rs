//! Prints calls and their values, in the pass that explains survivors.
//!
//! Unlike the probes, this runs the user's `Debug` code and allocates, so no verdict rests on it.

use super::Function;
use mutest_protocol::inspect::{Argument, Call, Comparison, INTERLEAVED, MARK, MOST_CALLS};
use std::cell::RefCell;
use std::fmt::{self, Debug, Write as _};
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// A value whose `Debug` text has more bytes than this is left out.
const LONGEST_VALUE: usize = 2000;
/// A call keeps this many of its comparisons.
const MOST_COMPARISONS: usize = 64;

static IS_ON: AtomicBool = AtomicBool::new(false);
/// The key of the inspected function.
static INSPECTED: AtomicU64 = AtomicU64::new(0);
/// How many calls so far were made by no instrumented function.
static OUTERMOST_CALLS: AtomicUsize = AtomicUsize::new(0);
/// How many calls of the inspected function there were so far.
static INSPECTED_CALLS: AtomicUsize = AtomicUsize::new(0);
static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The calls that are under way. Instrumented code that runs while this is borrowed was called
    /// by a `Debug` of ours, and so is not recorded.
    static STACK: RefCell<Vec<OpenCall>> = const { RefCell::new(Vec::new()) };
}

/// A call that has not ended yet.
struct OpenCall {
    call: Call,
    /// Tells the call from every other of the process.
    serial: u64,
    /// Whether to print it when it ends.
    is_printed: bool,
}

/// A value, if its type has `Debug`.
type Seen<'a> = Option<&'a dyn Debug>;

/// `See(&value).see()` gives the value if its type has `Debug`. If it has not, method lookup goes
/// on through `Deref` to [`Blind`], which gives nothing.
pub struct See<'a, T>(pub &'a T);

/// What [`See`] falls back to.
pub struct Blind;

impl<'a, T: Debug> See<'a, T> {
    #[inline(always)]
    pub fn see(&self) -> Seen<'a> {
        Some(self.0)
    }
}

impl<T> std::ops::Deref for See<'_, T> {
    type Target = Blind;

    #[inline(always)]
    fn deref(&self) -> &Blind {
        &Blind
    }
}

impl Blind {
    pub fn see(&self) -> Seen<'static> {
        None
    }
}

/// Ends a call when it is dropped, however the function is left.
pub struct Frame {
    /// The serial number of the call, if that is on a stack.
    serial: Option<u64>,
}

impl Drop for Frame {
    fn drop(&mut self) {
        if let Some(serial) = self.serial {
            with_stack(|stack| end_call(stack, serial));
        }
    }
}

/// Turns inspection on, for the function with this key.
pub(super) fn start(function: u64) {
    INSPECTED.store(function, Relaxed);
    IS_ON.store(true, Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Gives a value the function's own result type, as `return` would.
#[inline(always)]
pub fn typed<T>(value: T) -> T {
    value
}

/// Begins a call. `arguments` has the name and the value of each, and `may_change` says whether the
/// function takes a `&mut`.
pub fn enter(function: &Function, may_change: bool, arguments: &[(&str, Seen<'_>)]) -> Frame {
    let serial = with_stack(|stack| {
        let has_room = |calls: &AtomicUsize| calls.fetch_add(1, Relaxed) < MOST_CALLS;
        let is_outermost = stack.is_empty() && has_room(&OUTERMOST_CALLS);
        let is_inspected = function.key == INSPECTED.load(Relaxed) && has_room(&INSPECTED_CALLS);
        let mut call = Call {
            function: function.key,
            is_outermost,
            may_change,
            ..Call::default()
        };
        if is_inspected {
            call.arguments = printable_arguments(arguments);
        }
        let is_printed = is_outermost || is_inspected;
        let serial = NEXT_SERIAL.fetch_add(1, Relaxed);
        stack.push(OpenCall {
            call,
            serial,
            is_printed,
        });
        serial
    });
    Frame { serial }
}

/// Begins a call of an `async fn`. Such calls nest as others do for as long as each is awaited
/// before the next begins. Two open calls of one function could not be told apart.
pub fn enter_async(function: &Function, may_change: bool, arguments: &[(&str, Seen<'_>)]) -> Frame {
    let is_open = with_stack(|stack| stack.iter().any(|open| open.call.function == function.key));
    if is_open == Some(true) {
        print_line(INTERLEAVED);
    }
    enter(function, may_change, arguments)
}

/// Records that a site has run in the current call.
pub(super) fn ran(function: &Function, site: usize) {
    with_current_call(function, |call| {
        if let Err(position) = call.sites.binary_search(&site) {
            call.sites.insert(position, site);
        }
    });
}

/// Records a comparison in the current call, with its left and its right operand.
pub fn compared(function: &Function, site: usize, operands: [Seen<'_>; 2], is_equal: bool) {
    with_current_call(function, |call| {
        // A site's first equal pair is always kept, so that "never equal" can be trusted.
        let was_equal_here = |earlier: &Comparison| earlier.site == site && earlier.is_equal;
        let is_first_equal = is_equal && !call.comparisons.iter().any(was_equal_here);
        if is_first_equal || call.comparisons.len() < MOST_COMPARISONS {
            call.comparisons.push(Comparison {
                site,
                is_equal,
                operands: operands.map(|operand| debug_text(operand).unwrap_or_default()),
            });
        }
    });
}

/// Records the result of the current call.
pub fn returned(function: &Function, value: Seen<'_>) {
    with_current_call(function, |call| call.result = debug_text(value));
}

fn end_call(stack: &mut Vec<OpenCall>, serial: u64) {
    // An `async fn` may end before a call that began after it, or on another thread.
    if stack.last().map(|open| open.serial) != Some(serial) {
        stack.retain(|open| open.serial != serial);
        print_line(INTERLEAVED);
    } else if let Some(ended) = stack.pop().filter(|ended| ended.is_printed) {
        print_line(ended.call);
    }
}

fn print_line(text: impl fmt::Display) {
    let line = format!("{MARK}{text}\n");
    // libtest captures `eprintln!`, but not this. A lost line only costs some explanation.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Works on this thread's stack, unless that is borrowed already or the thread is ending.
fn with_stack<T>(work: impl FnOnce(&mut Vec<OpenCall>) -> T) -> Option<T> {
    let result = STACK.try_with(|stack| {
        let mut stack = stack.try_borrow_mut().ok()?;
        Some(work(&mut stack))
    });
    result.ok().flatten()
}

/// Works on the function's innermost call, if that will be printed. It need not be the top of the
/// stack, since one of the function's closures may run within other calls.
fn with_current_call(function: &Function, work: impl FnOnce(&mut Call)) {
    with_stack(|stack| {
        let mut calls = stack.iter_mut();
        let innermost = calls.rfind(|open| open.call.function == function.key);
        if let Some(open) = innermost.filter(|open| open.is_printed) {
            work(&mut open.call);
        }
    });
}

fn printable_arguments(arguments: &[(&str, Seen<'_>)]) -> Vec<Argument> {
    let mut printable = Vec::new();
    for &(name, value) in arguments {
        if let Some(value) = debug_text(value) {
            let name = name.to_owned();
            printable.push(Argument { name, value });
        }
    }
    printable
}

/// The value's `Debug` text, if it has one that is short enough.
fn debug_text(value: Seen<'_>) -> Option<String> {
    let mut text = BoundedText(String::new());
    write!(text, "{:?}", value?).ok()?;
    Some(text.0)
}

/// Text that refuses to grow past [`LONGEST_VALUE`], which stops a huge value from being formatted.
struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.0.len() + more.len() > LONGEST_VALUE {
            return Err(fmt::Error);
        }
        self.0.push_str(more);
        Ok(())
    }
}
