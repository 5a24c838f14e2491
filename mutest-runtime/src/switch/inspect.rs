//! Tells of calls and their values, in the pass that explains survivors. Unlike the probes, this
//! runs the user's `Debug` and allocates, so no verdict rests on it.

use super::Function;
use mutest_protocol::inspect::{Argument, Call, Comparison, MARK, MOST_CALLS};
use std::cell::RefCell;
use std::fmt::{self, Debug, Write as _};
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

const LONGEST_VALUE: usize = 2000;
const MOST_COMPARISONS: usize = 64;

static IS_ON: AtomicBool = AtomicBool::new(false);
static FUNCTION: AtomicU64 = AtomicU64::new(0);
/// The calls so far that were outermost, and those of the inspected function.
static COUNTS: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];

thread_local! {
    /// The calls under way, each with whether it is to be told. What runs while this is borrowed is our own doing.
    static STACK: RefCell<Vec<(Call, bool)>> = const { RefCell::new(Vec::new()) };
}

/// `See(&value).see()` gives the value if its type has `Debug`. If not, the call goes on to [`Blind`].
pub struct See<'a, T>(pub &'a T);
pub struct Blind;
type Seen<'a> = Option<&'a dyn Debug>;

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

/// Ends a call, however the function is left.
pub struct Frame(bool);

pub(super) fn start(function: u64) {
    FUNCTION.store(function, Relaxed);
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

fn with_stack<T>(work: impl FnOnce(&mut Vec<(Call, bool)>) -> T) -> Option<T> {
    STACK
        .try_with(|stack| Some(work(&mut *stack.try_borrow_mut().ok()?)))
        .ok()
        .flatten()
}

/// The innermost call of the function, if that is to be told. A closure of its own may run within other calls.
fn with_call(function: &Function, work: impl FnOnce(&mut Call)) {
    with_stack(|stack| {
        if let Some((call, true)) = stack
            .iter_mut()
            .rfind(|(call, _)| call.function == function.key)
        {
            work(call);
        }
    });
}

fn shown(value: Seen<'_>) -> Option<String> {
    struct Short(String);
    impl fmt::Write for Short {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            (self.0.len() + text.len() <= LONGEST_VALUE)
                .then(|| self.0.push_str(text))
                .ok_or(fmt::Error)
        }
    }
    let mut text = Short(String::new());
    write!(text, "{:?}", value?).ok().map(|()| text.0)
}

pub fn enter(function: &Function, may_change: bool, arguments: &[(&str, Seen<'_>)]) -> Frame {
    let entered = with_stack(|stack| {
        let has_room = |kind: usize| COUNTS[kind].fetch_add(1, Relaxed) < MOST_CALLS;
        let is_outermost = stack.is_empty() && has_room(0);
        let is_inspected = function.key == FUNCTION.load(Relaxed) && has_room(1);
        let named = |(name, value): &(&str, Seen<'_>)| {
            Some(Argument {
                name: (*name).to_owned(),
                value: shown(*value)?,
            })
        };
        let arguments = arguments
            .iter()
            .filter(|_| is_inspected)
            .filter_map(named)
            .collect();
        let call = Call {
            function: function.key,
            is_outermost,
            may_change,
            arguments,
            ..Call::default()
        };
        stack.push((call, is_outermost || is_inspected));
    });
    Frame(entered.is_some())
}

pub(super) fn ran(function: &Function, site: usize) {
    with_call(function, |call| {
        if let Err(place) = call.sites.binary_search(&site) {
            call.sites.insert(place, site);
        }
    });
}

pub fn compared(function: &Function, site: usize, operands: [Seen<'_>; 2], is_equal: bool) {
    with_call(function, |call| {
        // An equal pair is always kept, so that "never equal" can be trusted.
        let is_first_equal = is_equal
            && !call
                .comparisons
                .iter()
                .any(|it| it.site == site && it.is_equal);
        if is_first_equal || call.comparisons.len() < MOST_COMPARISONS {
            call.comparisons.push(Comparison {
                site,
                is_equal,
                operands: operands.map(|it| shown(it).unwrap_or_default()),
            });
        }
    });
}

pub fn returned(function: &Function, value: Seen<'_>) {
    with_call(function, |call| call.result = shown(value));
}

impl Drop for Frame {
    fn drop(&mut self) {
        if self.0 {
            with_stack(|stack| {
                if let Some((call, true)) = stack.pop() {
                    // libtest does not capture this.
                    _ = std::io::stderr().write_all(format!("{MARK}{call}\n").as_bytes());
                }
            });
        }
    }
}
