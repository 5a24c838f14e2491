//! The names that the macro and `cargo-mutest` share. Both compile this file.

/// Each name serves as flag value, `skip(..)` argument, label and heading in the docs.
pub const OPERATORS: [&str; 13] = [
    "comparison",
    "condition",
    "logic",
    "arithmetic",
    "bitwise",
    "literal",
    "range",
    "body",
    "statement",
    "arm",
    "field",
    "jump",
    "method",
];

/// The `--cfg` that marks a mutation build.
pub const CFG: &str = "mutest_instrumented";
/// The name under which the runner supplies the attribute, and the `--cfg` that says it has.
#[allow(dead_code, reason = "only the runner needs it")]
pub const ATTRIBUTE: &str = "__mutest_attribute";
/// The argument of the attribute that the runner puts on items. It opts nothing in by itself.
pub const INJECTED: &str = "__injected";
/// The name of the macro around a mutant on probation begins so, then has its function and number.
pub const PROBATION: &str = "__mutest_mutant_";
/// The type whose deliberate error ends a build that has mutants on probation before it makes code.
pub const HALT: &str = "__mutest_halt";

pub const CFG_VARIABLE: &str = "MUTEST_CFG";
pub const ROOT_VARIABLE: &str = "MUTEST_ROOT";
pub const STATE_VARIABLE: &str = "MUTEST_STATE";
pub const LISTING_VARIABLE: &str = "MUTEST_LISTING";
