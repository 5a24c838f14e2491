//! What `cargo-mutest` and an instrumented program say to each other. Both compile this file.

/// Holds `MODE;LAPS;SEAL;LOG`. `MODE` is [`TRACE`], or the mutants to turn on as
/// `FUNCTION:SITE:VARIANT` joined by commas. `LAPS` is the number of turns after which one call
/// of a function counts as spinning. `SEAL` is a system call filter in hex, or empty.
/// `LOG` is the file to append events to.
pub const ORDERS: &str = "MUTEST_ORDERS";
pub const TRACE: &str = "trace";
/// What a process prints, before it aborts, if it cannot append to the log.
pub const CANNOT_LOG: &str = "mutest: cannot write the trace; is the disk full?\n";

// An event is one line: a letter below, the function, the site, then its fields, all split by tabs.

/// The site ran. With a mutant on, only that mutant's site says so.
pub const REACHED: char = 'R';
/// Turns in one call of the function.
pub const LAPS: char = 'L';
/// The turns have doubled again, past the budget.
pub const SPINNING: char = 'S';
/// An ordering (`<`, `=`, `>`, or `?` for NaN), the left operand and the right.
pub const COMPARED: char = 'C';
/// `same` or `differs`, both operands, the original's result and the mutant's.
/// A result that overflows or divides by zero is empty.
pub const COMPUTED: char = 'A';
/// One of the first two distinct values of the site.
pub const VALUE: char = 'V';
/// The left side of `&&` or `||`, and the right side or nothing.
pub const DECIDED: char = 'D';
/// The site had values that were not read, so nothing can be said of all its hits.
pub const UNREAD: char = 'U';
/// The system call filter is in place.
pub const SEALED: char = 'F';
/// The process tried a call that the filter forbids, and ended.
pub const BREACHED: char = 'B';
