//! Edits a TOML array that has one entry to a line, and keeps the user's comments in their places.
//!
//! `toml_edit` stores spaces and comments with the entry that follows them. So a comment at the
//! end of one entry's line is part of the text before the next entry.

use toml_edit::{Array, InlineTable, Item, RawString, Table, Value};

/// The start of an entry's line.
const NEW_LINE: &str = "\n  ";

/// Inserts an entry on a line of its own.
pub fn insert_line(array: &mut Array, index: usize, entry: InlineTable) {
    let before = text_before(array, index);
    // A comment at the end of the previous line stays on that line.
    let (end_of_previous_line, rest) = before.split_once('\n').unwrap_or((&before, ""));
    let prefix = format!("{end_of_previous_line}{NEW_LINE}");
    array.insert_formatted(index, Value::from(entry).decorated(prefix, ""));
    set_text_before(array, index + 1, format!("\n{rest}"));
    array.set_trailing_comma(true);
}

/// Removes an entry. The comments above it and after it remain.
pub fn remove_line(array: &mut Array, index: usize) {
    let before = text_before(array, index);
    let after = text_before(array, index + 1);
    let has_comment_on_its_line = after.lines().next().is_some_and(|line| line.contains('#'));
    let joined = if has_comment_on_its_line {
        format!("{before}{}", after.trim_start())
    } else {
        format!("{}{after}", before.trim_end())
    };
    array.remove(index);
    set_text_before(array, index, joined);
}

/// Brings the item into the form that the functions above expect, and returns it as an array.
pub fn as_array_of_lines(item: &mut Item) -> &mut Array {
    if !item.is_array() {
        *item = toml_edit::value(tables_as_lines(item));
    }
    let array = item.as_array_mut().expect("it has just been made an array");
    // Without a comma after it, the last entry holds the text that ends its line.
    if let Some(last) = array.iter_mut().last() {
        let end_of_line = text_of(last.decor().suffix()).to_owned();
        last.decor_mut().set_suffix("");
        let trailing = end_of_line + &text_before(array, array.len());
        array.set_trailing(trailing);
    }
    array
}

/// Turns entries that the user wrote as `[[accepted]]` tables into lines, each below its comments.
fn tables_as_lines(item: &Item) -> Array {
    let mut array = Array::new();
    for table in item.as_array_of_tables().into_iter().flatten() {
        let mut prefix = String::new();
        for comment in comments_in(table) {
            prefix += NEW_LINE;
            prefix += comment;
        }
        prefix += NEW_LINE;
        let entry = Value::from(table.clone().into_inline_table());
        array.push_formatted(entry.decorated(prefix, ""));
    }
    array.set_trailing("\n");
    array
}

/// The comments around a table's header, its keys and its values.
fn comments_in(table: &Table) -> Vec<&str> {
    let mut decorations = vec![table.decor()];
    for (name, item) in table {
        if let Some(key) = table.key(name) {
            decorations.push(key.leaf_decor());
        }
        if let Some(value) = item.as_value() {
            decorations.push(value.decor());
        }
    }
    let mut comments = Vec::new();
    for decoration in decorations {
        comments.extend(text_of(decoration.prefix()).lines().map(str::trim));
        comments.extend(text_of(decoration.suffix()).lines().map(str::trim));
    }
    comments.retain(|line| !line.is_empty());
    comments
}

/// The spaces and comments before an entry, or before the array's end if `index` is past the last.
fn text_before(array: &Array, index: usize) -> String {
    let text = match array.get(index) {
        Some(entry) => entry.decor().prefix(),
        None => Some(array.trailing()),
    };
    text_of(text).to_owned()
}

fn set_text_before(array: &mut Array, index: usize, text: String) {
    match array.get_mut(index) {
        Some(entry) => entry.decor_mut().set_prefix(text),
        None => array.set_trailing(text),
    }
}

fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}
