//! The names of the operator families.

/// The name of each family. It serves as the value of a flag, as an argument of `skip(..)`, as a
/// label in reports, and as a heading in the docs.
pub const OPERATORS: [&str; 35] = [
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
    "macro",
    "wiring",
    "state",
    SQL,
    REGEX,
];

pub const SQL: &str = "sql";
pub const REGEX: &str = "regex";

/// Whether a family edits the text in a string, so that the runner finds its mutants.
pub fn changes_strings(name: &str) -> bool {
    name == SQL || name == REGEX
}

/// The name for all the families that go by syntax alone, which come first in [`OPERATORS`].
pub const CLASSIC: &str = "classic";

/// How many families [`CLASSIC`] stands for.
const CLASSIC_FAMILIES: usize = 13;

/// The families that a name stands for. There are none if the name is unknown.
pub fn named(name: &str) -> &'static [&'static str] {
    if name == CLASSIC {
        return &OPERATORS[..CLASSIC_FAMILIES];
    }
    match OPERATORS.iter().find(|known| **known == name) {
        Some(family) => std::slice::from_ref(family),
        None => &[],
    }
}
