//! Reads and edits `mutest-accepted.toml`, and keeps whatever the user wrote around its entries.

use anyhow::{Context as _, Result, ensure};
use mutest_engine::model::context::Context;
use mutest_engine::model::text;
use mutest_engine::os::files;
use serde::Deserialize;
use std::path::Path;
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, Value};

pub const FILE_NAME: &str = "mutest-accepted.toml";
/// Version 1 has no `context`.
const VERSION: i64 = 2;
const EMPTY: &str =
    "# Known survivors, from `cargo mutest accept`.\nversion = 2\n\naccepted = [\n]\n";

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub file: String,
    pub function: String,
    pub id: String,
    pub change: String,
    pub reason: String,
    pub context: Option<Context>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    version: i64,
    #[serde(default)]
    accepted: Vec<Acceptance>,
}

pub struct File {
    document: DocumentMut,
    /// In the document's order.
    entries: Vec<Acceptance>,
    pub has_changed: bool,
}

impl File {
    pub fn load(root: &Path) -> Result<File> {
        let path = root.join(FILE_NAME);
        let content = if path.exists() {
            files::read(&path)?
        } else {
            EMPTY.to_owned()
        };
        let (content, shown) = (text::without_mark(&content), path.display());
        let damaged = || format!("{shown} is damaged; mend it, or restore it from git");
        // The version comes first, since a newer file may have any shape.
        let document: DocumentMut = content.parse().with_context(damaged)?;
        ensure!(
            document
                .get("version")
                .and_then(Item::as_integer)
                .is_none_or(|version| version <= VERSION),
            "{shown} was written by a newer mutest; upgrade cargo-mutest to read it"
        );
        let saved: Saved = toml::from_str(content).with_context(damaged)?;
        ensure!(
            saved.version >= 1,
            "{}: `version` must be 1 or {VERSION}",
            damaged()
        );
        Ok(File {
            document,
            entries: saved.accepted,
            has_changed: false,
        })
    }

    pub fn save(&mut self, root: &Path) -> Result<()> {
        if self.entries.iter().any(|entry| entry.context.is_some()) {
            set(self.document.as_table_mut(), "version", VERSION.into());
        }
        files::own(&root.join(FILE_NAME));
        files::write(&root.join(FILE_NAME), self.document.to_string())
    }

    pub fn entries(&self) -> &[Acceptance] {
        &self.entries
    }

    /// In its sorted place, on a line of its own, so that git merges whole entries.
    pub fn insert(&mut self, entry: Acceptance) {
        let key = |it: &Acceptance| (it.file.clone(), it.function.clone(), it.id.clone());
        let index = self
            .entries
            .iter()
            .position(|other| key(other) > key(&entry))
            .unwrap_or(self.entries.len());
        let list = self.list();
        // A comment at the end of a line is in front of the next entry, and stays on its line.
        let before = gap(list, index);
        let (end_of_line, rest) = before.split_once('\n').unwrap_or((&before, ""));
        let mut table = InlineTable::new();
        fill(&mut table, &entry);
        list.insert_formatted(
            index,
            Value::from(table).decorated(format!("{end_of_line}\n  "), ""),
        );
        set_gap(list, index + 1, format!("\n{rest}"));
        list.set_trailing_comma(true);
        self.entries.insert(index, entry);
        self.has_changed = true;
    }

    pub fn replace(&mut self, index: usize, entry: Acceptance) {
        if self.entries[index] != entry {
            self.list()
                .get_mut(index)
                .and_then(Value::as_inline_table_mut)
                .into_iter()
                .for_each(|it| fill(it, &entry));
            (self.entries[index], self.has_changed) = (entry, true);
        }
    }

    pub fn remove(&mut self, index: usize) {
        let list = self.list();
        let (before, after) = (gap(list, index), gap(list, index + 1));
        let is_commented = after.lines().next().is_some_and(|line| line.contains('#'));
        list.remove(index);
        set_gap(
            list,
            index,
            if is_commented {
                before + after.trim_start()
            } else {
                before.trim_end().to_owned() + &after
            },
        );
        self.entries.remove(index);
        self.has_changed = true;
    }

    /// Entries that the user wrote as `[[accepted]]` become lines, each below its comments.
    fn list(&mut self) -> &mut Array {
        let item = &mut self.document["accepted"];
        if !item.is_array() {
            let mut list = Array::new();
            for table in item.as_array_of_tables().into_iter().flatten() {
                let of_keys = table.iter().flat_map(|(key, value)| {
                    [
                        table.key(key).map(|it| it.leaf_decor()),
                        value.as_value().map(Value::decor),
                    ]
                });
                let around = std::iter::once(table.decor())
                    .chain(of_keys.flatten())
                    .flat_map(|it| [it.prefix(), it.suffix()]);
                let lines = around
                    .filter_map(|text| text?.as_str())
                    .flat_map(str::lines)
                    .map(str::trim);
                let comments: String = lines
                    .filter(|line| !line.is_empty())
                    .flat_map(|line| ["\n  ", line])
                    .collect();
                list.push_formatted(
                    Value::from(table.clone().into_inline_table()).decorated(comments + "\n  ", ""),
                );
            }
            list.set_trailing("\n");
            *item = toml_edit::value(list);
        }
        let list = item.as_array_mut().expect("it has just been made an array");
        // Without a comma after it, the last entry holds what ends its line.
        if let Some(last) = list.iter_mut().last() {
            let end = last
                .decor()
                .suffix()
                .and_then(|text| text.as_str())
                .unwrap_or_default()
                .to_owned();
            last.decor_mut().set_suffix("");
            list.set_trailing(end + &gap(list, list.len()));
        }
        list
    }
}

fn fill(table: &mut InlineTable, entry: &Acceptance) {
    let Acceptance {
        file,
        function,
        id,
        change,
        reason,
        context,
    } = entry.clone();
    let fields = [
        ("file", file),
        ("function", function),
        ("id", id),
        ("change", change),
        ("reason", reason),
    ];
    for (key, value) in fields
        .into_iter()
        .chain(context.map(|context| ("context", context.into())))
    {
        table.insert(key, value.replace(['\r', '\n'], " ").into());
    }
    table.fmt();
}

/// Keeps a comment after the old value.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    }
}

/// The spaces and comments in front of an entry, or of the list's end.
fn gap(list: &Array, index: usize) -> String {
    let text = list
        .get(index)
        .map_or(Some(list.trailing()), |entry| entry.decor().prefix());
    text.and_then(|text| text.as_str())
        .unwrap_or_default()
        .to_owned()
}

fn set_gap(list: &mut Array, index: usize, text: String) {
    match list.get_mut(index) {
        Some(entry) => entry.decor_mut().set_prefix(text),
        None => list.set_trailing(text),
    }
}
