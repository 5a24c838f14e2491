//! Words the explanation of a surviving mutant of a statement or of a pattern, in terms of the
//! rows and the texts that the tests lack.

use super::survivor::Survivor;
use super::{Wording, rank};
use crate::explanation::{Diagnosis, Explanation};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::string_change::{RegexChange, SqlChange, StringChange};

/// What the tests lack.
struct Lack {
    /// It completes "no test ..".
    omission: String,
    /// It completes "test the function with ..".
    input: String,
}

pub fn explain(survivor: &Survivor<'_>, change: StringChange) -> Explanation {
    let mutant = survivor.mutant;
    let subject = &mutant.subject.whole;
    let Lack { omission, input } = match change {
        StringChange::Sql(change) => lack_of_rows(change, subject),
        StringChange::Regex(change) => lack_of_text(change, subject),
    };
    let tests = survivor.name_tests();
    let pass = if survivor.tests.len() == 1 {
        "passes"
    } else {
        "pass"
    };
    let wording = Wording {
        reason: format!("{tests} {pass} with the change, so no test {omission}"),
        advice: format!("test `{}` with {input}", mutant.function),
    };
    let rank = match change {
        StringChange::Sql(SqlChange::AlwaysTrue) => rank::DROPPED_FILTER,
        // The test for the condition before it kills this mutant too, and says more.
        StringChange::Sql(SqlChange::AndToOr | SqlChange::OrToAnd) => rank::SPECULATION,
        _ => rank::CHANGED_STRING,
    };
    let mut explanation = survivor.explanation(Diagnosis::Unchecked, wording, rank);
    explanation.gap.cause = cause(mutant, change);
    explanation
}

/// Mutants whose subjects start at one place share a test, such as a dropped condition and the
/// AND after it. The exceptions are the kinds that need an input of their own.
fn cause(mutant: &Mutant, change: StringChange) -> String {
    use RegexChange::*;
    let start = mutant.place.start;
    let kind = match change {
        StringChange::Regex(DropStartAnchor | DropEndAnchor) => {
            return format!("anchors on line {}", start.line);
        }
        StringChange::Regex(AllowFewer(_) | AllowMore(_)) => "count",
        StringChange::Regex(AllowAnyCharacter) => "class",
        StringChange::Regex(IgnoreCase) => "case",
        StringChange::Regex(_) => "pattern",
        StringChange::Sql(SqlChange::Boundary) => "boundary",
        StringChange::Sql(SqlChange::KeepColumn | SqlChange::Arithmetic | SqlChange::Overwrite) => {
            "value"
        }
        StringChange::Sql(_) => "rows",
    };
    format!("{kind} at {}:{}", start.line, start.column)
}

fn lack_of_rows(change: SqlChange, subject: &str) -> Lack {
    use SqlChange::*;
    let (omission, input) = match change {
        AlwaysTrue => (
            "has a row that `#` excludes",
            "a row that only `#` excludes, and assert that it is neither returned nor changed",
        ),
        AlwaysFalse => (
            "has a row that only `#` admits",
            "a row that only `#` admits, and assert on it",
        ),
        Boundary => (
            "has a row on the boundary of `#`",
            "a row that lies exactly on each boundary of `#`, and assert on it",
        ),
        AndToOr | OrToAnd => (
            "has a row that meets only one side of `#`",
            "a row that meets only one side of `#`, and assert on it",
        ),
        NullTest => (
            "tells the rows for which `#` holds from the others",
            "one row for which `#` holds and one for which it does not, and assert on both",
        ),
        FlipSortKey | DropSortKey => (
            "checks the order that `#` gives",
            "several rows that only `#` puts in order, and assert on their order",
        ),
        DropDistinct => (
            "has duplicates for `#` to remove",
            "rows that give duplicates, and assert that each counts once",
        ),
        Limit => (
            "has more rows than `#` allows",
            "more rows than `#` allows, and assert on how many it gets",
        ),
        Offset => (
            "checks which rows `#` skips",
            "rows that `#` skips, and assert on the first one after them",
        ),
        LeftToInnerJoin | InnerToLeftJoin => (
            "has a row without a partner in `#`",
            "a row that has no partner in `#`, and assert on whether it is there",
        ),
        Extreme => (
            "has different values for `#` to choose from",
            "different values for `#` to choose from, and assert on the result",
        ),
        DropCoalesce => (
            "needs the fallback of `#`",
            "data for which `#` takes its fallback, and assert on that value",
        ),
        KeepColumn | Arithmetic | Overwrite => (
            "checks the value that `#` stores",
            "a row whose old value is not zero and that `#` changes, and read the new value back",
        ),
        FailOnConflict | IgnoreConflict => (
            "checks what `#` does with a row that exists",
            "the same key twice and other values the second time, and assert on the stored row",
        ),
    };
    Lack::about(subject, omission, input)
}

fn lack_of_text(change: RegexChange, subject: &str) -> Lack {
    use RegexChange::*;
    let (omission, input) = match change {
        DropStartAnchor => ("has other text before a match", AROUND_A_MATCH),
        DropEndAnchor => ("has other text after a match", AROUND_A_MATCH),
        DropWordBoundary => (
            "has text that only `#` keeps from matching",
            "text in which the match would start or end within a word",
        ),
        AllowFewer(count) | AllowMore(count) => {
            let omission = format!("has text in which `#` would have to repeat {count} times");
            let input = "texts that repeat `#` once too few and, if it has a limit, once too \
                         often, and assert that they do not match";
            return Lack::about(subject, &omission, input);
        }
        AllowAnyCharacter => (
            "has a character that `#` rejects",
            "text that is valid but for one character that `#` rejects",
        ),
        DropAlternative => (
            "has text that only `#` matches",
            "text that only `#` matches, and assert on the result",
        ),
        DropFlag => (
            "needs the flag `#`",
            "text that matches only because of the flag `#`",
        ),
        IgnoreCase => (
            "has text that is valid but for its letter case",
            "valid text in another letter case, and assert that it does not match",
        ),
    };
    Lack::about(subject, omission, input)
}

const AROUND_A_MATCH: &str =
    "valid text that has more before it, and with some that has more after it";

impl Lack {
    /// Puts the subject in place of each `#` of the two sentences.
    fn about(subject: &str, omission: &str, input: &str) -> Lack {
        Lack {
            omission: omission.replace('#', subject),
            input: input.replace('#', subject),
        }
    }
}
