//! The names of the operator families.

/// The name of each family. It serves as the value of a flag, as an argument of `skip(..)`, as a
/// label in reports, and as a heading in the docs.
pub const OPERATORS: [&str; 37] = [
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
    CONSTANT,
    ATTRIBUTE,
];

pub const SQL: &str = "sql";
pub const REGEX: &str = "regex";

/// Whether a family edits the text in a string, so that the runner finds its mutants.
pub fn changes_strings(name: &str) -> bool {
    name == SQL || name == REGEX
}

/// The family for the values of constants. It also selects every other family's mutants in them.
pub const CONSTANT: &str = "constant";

/// The family for the attributes of serde, validator and garde.
pub const ATTRIBUTE: &str = "attribute";

/// How many families release `7e9e38b` had. They come first in [`OPERATORS`].
const EARLY_FAMILIES: usize = 30;

/// Whether release `7e9e38b` had this family. A project may have pinned those families, so they
/// never try a mutant that they did not try then.
pub fn is_early_family(family: &str) -> bool {
    OPERATORS[..EARLY_FAMILIES].contains(&family)
}

/// The family that undoes the hunks of a diff. It is off unless asked for, and so it is not among
/// [`OPERATORS`].
pub const REVERT: &str = "revert";

/// The name for all the families that go by syntax alone, which come first in [`OPERATORS`].
pub const CLASSIC: &str = "classic";

/// How many families [`CLASSIC`] stands for.
const CLASSIC_FAMILIES: usize = 13;

/// The families that a name stands for. There are none if the name is unknown.
pub fn named(name: &str) -> &'static [&'static str] {
    if name == CLASSIC {
        return &OPERATORS[..CLASSIC_FAMILIES];
    }
    if name == REVERT {
        return &[REVERT];
    }
    match OPERATORS.iter().find(|known| **known == name) {
        Some(family) => std::slice::from_ref(family),
        None => &[],
    }
}
