//! The question that a speculative mutant asks of the tests, from which the runner words its advice.

use nanoserde::{DeJson, SerJson};

/// What the tests would have to do to kill a speculative mutant.
///
/// "The subject" is the expression that the mutant changes, and "the left" and "the right" are the
/// two parts of that which the operator has picked out. See [`crate::listing::Subject`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
#[cfg_attr(feature = "stored", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "stored", serde(rename_all = "snake_case"))]
pub enum Question {
    /// Does a test check which variant this is?
    Variant,
    /// Does a test check which error this is?
    Error,
    /// Does a test distinguish this value from `None`?
    Presence,
    /// Does a test look at this value?
    Value,
    /// Does a test look at this field, which comes from the left?
    Inherited(String),
    /// Does a test depend on the subject having this outcome?
    Outcome(bool),
    /// Is there a value that matches the left, one alternative of a pattern?
    Alternative,
    /// Is there a value that is this variant, which the code does not name?
    Unnamed(String),
    /// Is there a value that differs from the pattern only in the left, a part of it?
    Part,
    /// Does the left ever fail?
    Failure,
    /// Does an item of the left ever fail?
    FailedItem,
    /// Is this branch ever taken?
    Branch,
    /// Do the left and the right ever differ, in a test that can tell which is which?
    Swap,
    /// Does the subject ever differ from this other value?
    Sibling(String),
    /// Does the subject ever differ from the left, which it is made from?
    Unchanged,
    /// Does the left ever hold something before this assignment?
    Accumulation,
    /// Do these parentheses ever matter?
    Grouping,
    /// Is there ever something to round?
    Remainder,
    /// Is the value ever too large for this type?
    Width(String),
    /// Is the amount checked closely enough to tell its unit?
    Unit,
    /// Does the left ever have more than one item?
    Several,
    /// Is the text that is written checked, with a value that this specification changes?
    Format(String),
    /// Does a test depend on this part of the text?
    Placeholder(String),
    /// Is there input for which both of these checks fail?
    CheckOrder,
    /// Is the state looked at after the check has failed? The left is the effect.
    EffectOrder,
    /// Does a test depend on the subject, an argument of a macro that may not take expressions?
    Argument,
    /// Does a test look at the left, a key of a JSON object?
    Key,
    /// Does a test depend on the left, one call of a builder chain?
    Wiring,
    /// Does a test see whether the right, which reads, comes before the left, which writes?
    ReadOrder,
    /// Does the left ever hold an entry that this assignment must remove?
    Replacement,
    /// Does the left ever occur twice among the items of the right?
    Repeat,
    /// Is a key ever used both ways round, with the left and the right exchanged?
    KeyOrder,
    /// Do the left and the right ever put two items in opposite orders?
    SortOrder,
    /// Is the left ever `Some(0)`?
    Zero,
    /// Is the left ever `None` where it matters that this is more than any number?
    Unset,
    /// Is there ever a value for which the left is false?
    Invalid,
    /// Do the remainders of the items of the left ever add up?
    RoundedTotal,
    /// Is there input on which two similar methods differ?
    Neighbour(Difference),
}

/// The input on which two similar methods differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
#[cfg_attr(feature = "stored", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "stored", serde(rename_all = "snake_case"))]
pub enum Difference {
    /// There are several different items.
    SeveralItems,
    /// There is more than one match.
    SeveralMatches,
    /// An item that matches comes after one that does not.
    MatchAfterMiss,
    /// The text matches only in part, or at another place.
    PartialMatch,
    /// The text is in another letter case.
    LetterCase,
    /// The text has characters beyond ASCII.
    NonAscii,
    /// The text has whitespace at each end, and more than one space.
    Whitespace,
    /// The same entry is used a second time.
    SecondUse,
    /// Two sets, or two groups of flags, overlap in part.
    Overlap,
    /// The value is `None`.
    Absent,
    /// The value lies on each side of the other one.
    Negative,
    /// The value is well past its limit.
    Beyond,
    /// The value is both below and above the exact size.
    EachSide,
    /// The lines end in CRLF.
    LineEnds,
    /// The length leaves a short last chunk.
    ShortChunk,
}
