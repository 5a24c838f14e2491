//! Puts an edit of a statement or of a pattern into a few words.

use super::edit::TextEdit;
use crate::model::string_change::{RegexChange, SqlChange, StringChange};
use crate::model::text::brief;
use std::ops::Range;

/// Describes an edit of `text`, such as "drop the condition `revoked = 0`".
pub fn describe(
    change: StringChange,
    text: &str,
    edit: &TextEdit,
    subject: &Range<usize>,
) -> String {
    use StringChange::{Regex, Sql};
    let whole = brief(&text[subject.clone()]);
    let old = brief(&text[edit.range.clone()]);
    let new = brief(&edit.replacement_in(text));
    let action = match change {
        Sql(SqlChange::AlwaysTrue | SqlChange::AlwaysFalse) => "drop the condition",
        Sql(SqlChange::FlipSortKey) => "reverse the sort key",
        Sql(SqlChange::DropSortKey) => "drop the sort key",
        Sql(SqlChange::Limit) => "allow one more row than",
        Sql(SqlChange::KeepColumn) => "drop the assignment",
        Sql(SqlChange::IgnoreConflict) => "keep the old row in place of",
        Regex(RegexChange::DropStartAnchor | RegexChange::DropEndAnchor) => "drop the anchor",
        Regex(RegexChange::DropAlternative) => "drop the alternative",
        Regex(RegexChange::DropFlag) => "drop the flag",
        Regex(RegexChange::IgnoreCase) => "ignore case in",
        _ => {
            let is_part = edit.range.len() < subject.len() && old != whole;
            return match (new.is_empty(), is_part) {
                (true, true) => format!("delete `{old}` from `{whole}`"),
                (true, false) => format!("delete `{old}`"),
                (false, true) => format!("replace `{old}` with `{new}` in `{whole}`"),
                (false, false) => format!("replace `{old}` with `{new}`"),
            };
        }
    };
    format!("{action} `{whole}`")
}
