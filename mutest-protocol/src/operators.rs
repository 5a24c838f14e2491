//! The names of the operator families.

/// Each name serves as flag value, `skip(..)` argument, label and heading in the docs.
pub const OPERATORS: [&str; 30] = [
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
    "variant",
    "pattern",
    "predicate",
    "failure",
    "swap",
    "sibling",
    "default",
    "call",
    "assignment",
    "grouping",
    "order",
    "rounding",
    "cast",
    "unit",
    "neighbour",
    "iteration",
    "format",
];

/// Stands for the families that go by syntax alone, which come first in [`OPERATORS`].
pub const CLASSIC: &str = "classic";

/// The families that a name stands for: none, if it is not a name of ours.
pub fn named(name: &str) -> &'static [&'static str] {
    match OPERATORS.iter().position(|known| *known == name) {
        Some(at) => &OPERATORS[at..=at],
        None if name == CLASSIC => &OPERATORS[..13],
        None => &[],
    }
}
