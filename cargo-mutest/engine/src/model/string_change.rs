//! The kinds of change that the `sql` and `regex` families make to the text in a string.

use mutest_protocol::operators::{REGEX, SQL};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringChange {
    Sql(SqlChange),
    Regex(RegexChange),
}

impl StringChange {
    /// The name of the operator family that makes the change.
    pub fn operator(self) -> &'static str {
        match self {
            StringChange::Sql(_) => SQL,
            StringChange::Regex(_) => REGEX,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlChange {
    /// A condition excludes no row.
    AlwaysTrue,
    /// One side of an OR admits no row.
    AlwaysFalse,
    /// A comparison, or one end of a BETWEEN, treats equal values the other way.
    Boundary,
    AndToOr,
    OrToAnd,
    /// IS NULL and IS NOT NULL change places.
    NullTest,
    FlipSortKey,
    DropSortKey,
    DropDistinct,
    /// One more row is allowed.
    Limit,
    /// A fixed offset grows by one, and one that is a parameter is ignored.
    Offset,
    LeftToInnerJoin,
    InnerToLeftJoin,
    /// MIN and MAX change places, as do LEAST and GREATEST.
    Extreme,
    DropCoalesce,
    /// An assignment leaves its column as it was.
    KeepColumn,
    /// An assignment computes with the opposite operator.
    Arithmetic,
    /// An assignment replaces the value that it should add to.
    Overwrite,
    /// A conflict is an error, where it was ignored or resolved.
    FailOnConflict,
    /// A conflict is ignored, where it updated the row.
    IgnoreConflict,
}

impl SqlChange {
    /// Whether a column may become nullable or cease to be, which changes the types that
    /// `sqlx::query!` gives it.
    pub fn may_change_nullability(self) -> bool {
        matches!(
            self,
            SqlChange::LeftToInnerJoin | SqlChange::InnerToLeftJoin | SqlChange::DropCoalesce
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegexChange {
    DropStartAnchor,
    DropEndAnchor,
    DropWordBoundary,
    /// A repetition also matches this count, which is one below its least.
    AllowFewer(u32),
    /// A repetition also matches this count, which is one above its most.
    AllowMore(u32),
    /// A class, or an escaped dot, matches any character.
    AllowAnyCharacter,
    DropAlternative,
    DropFlag,
    IgnoreCase,
}
