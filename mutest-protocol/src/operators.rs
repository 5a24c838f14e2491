//! The names of the operator families.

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
