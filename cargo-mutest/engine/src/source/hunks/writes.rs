//! Recognises the revert that takes a condition away from an UPDATE or a DELETE.
//!
//! A pull request may add the WHERE that such a statement lacked. To undo that could wipe a
//! developer's database, so the revert is guarded as the mutants of SQL are.

use super::Undo;
use super::words;

const WRITES: [&str; 2] = ["update", "delete"];
/// The words with which SQL and its query builders narrow the rows.
const NARROWING: [&str; 4] = ["where", "and", "limit", "filter"];

pub fn may_be_widened_by(undo: &Undo, text: &str) -> bool {
    let start = text[..undo.range.start].rfind(';').unwrap_or(0);
    let before = &text[start..undo.range.start];
    let earlier = undo.earlier.as_str();
    let today = &text[undo.range.clone()];
    let is_write = count(before, &WRITES) + count(earlier, &WRITES) > 0;
    let loses_condition = count(earlier, &NARROWING) < count(today, &NARROWING);
    let gains_alternative = count(earlier, &["or"]) > count(today, &["or"]);
    is_write && (loses_condition || gains_alternative)
}

fn count(text: &str, keywords: &[&str]) -> usize {
    let is_keyword = |name: &&str| keywords.iter().any(|word| word.eq_ignore_ascii_case(name));
    words::names_in(text).filter(is_keyword).count()
}
