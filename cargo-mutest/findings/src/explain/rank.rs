//! The rank of each kind of gap, from 0 to 100. The surer a gap is to be real, the higher its rank,
//! and the earlier it comes among the findings of the same harm.

/// The tests pass with a hunk of the diff undone.
pub const REVERTED_CHANGE: u8 = 95;
/// No test has a row that a condition of a query excludes.
pub const DROPPED_FILTER: u8 = 92;
/// The two sides of a comparison were never equal.
pub const UNTESTED_BOUNDARY: u8 = 90;
/// A comparison always had the same outcome.
pub const CONSTANT_COMPARISON: u8 = 88;
/// Two arithmetic operators agreed on all the operands that occurred.
pub const AGREEING_OPERATORS: u8 = 85;
/// One side of `&&` or `||` never decided the result.
pub const UNDECISIVE_SIDE: u8 = 80;
/// An expression or a function always had the same value.
pub const CONSTANT_VALUE: u8 = 80;
/// No operand fell between a comparison's literal and its neighbour.
pub const MOVED_BOUND: u8 = 78;
/// The tests pass with a function's whole body replaced.
pub const REPLACED_BODY: u8 = 75;
/// A test received another result and did not check it.
pub const UNCHECKED_RESULT: u8 = 72;
/// A probe saw the mutant give another value.
pub const SEEN_DIFFERENCE: u8 = 70;
/// Another mutant of a statement, or one of a pattern, survived.
pub const CHANGED_STRING: u8 = 68;
/// No test runs the code.
pub const UNREACHED: u8 = 65;
/// A speculative mutant of a variant or of a failure survived.
pub const STRONG_SPECULATION: u8 = 60;
/// The tests run the code, and nothing is known of the mutant's value.
pub const UNKNOWN_VALUE: u8 = 55;
/// Only flaky tests run the code.
pub const ONLY_FLAKY_TESTS: u8 = 55;
/// A speculative mutant that is neither strong nor weak survived.
pub const SPECULATION: u8 = 52;
/// A mutant that was tried as a plain edit survived.
pub const PLAIN_EDIT: u8 = 50;
/// A speculative mutant of a kind that is often harmless survived.
pub const WEAK_SPECULATION: u8 = 45;
/// A changed literal survived, and nothing is known of its effect.
pub const CHANGED_LITERAL: u8 = 40;
/// The mutant moves a boundary at which equal operands seem not to matter.
pub const DOUBTFUL: u8 = 10;
