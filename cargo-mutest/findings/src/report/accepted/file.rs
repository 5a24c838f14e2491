//! Reads and writes `mutest-accepted.toml`.

use super::layout;
use anyhow::{Context as _, Result, ensure};
use mutest_engine::model::context::Context;
use mutest_engine::model::text;
use mutest_engine::os::files;
use serde::Deserialize;
use std::path::Path;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

pub const FILE_NAME: &str = "mutest-accepted.toml";
/// Version 2 added `context` to the entries.
const VERSION: i64 = 2;
const EMPTY_FILE: &str =
    "# Known survivors, from `cargo mutest accept`.\nversion = 2\n\naccepted = [\n]\n";

/// An entry of the accepted list.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub file: String,
    pub function: String,
    pub id: String,
    /// The mutant's description, for people who read the file.
    pub change: String,
    /// Why no test needs to kill the mutant.
    pub reason: String,
    pub context: Option<Context>,
}

impl Acceptance {
    fn sorts_after(&self, other: &Acceptance) -> bool {
        (&self.file, &self.function, &self.id) > (&other.file, &other.function, &other.id)
    }

    /// Sets the fields of a TOML table to those of this entry, all on one line.
    fn write_to(&self, table: &mut InlineTable) {
        let mut set = |key: &str, text: &str| {
            table.insert(key, text.replace(['\r', '\n'], " ").into());
        };
        set("file", &self.file);
        set("function", &self.function);
        set("id", &self.id);
        set("change", &self.change);
        set("reason", &self.reason);
        if let Some(context) = &self.context {
            set("context", &String::from(context.clone()));
        }
        table.fmt();
    }
}

/// The values in the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Content {
    version: i64,
    #[serde(default)]
    accepted: Vec<Acceptance>,
}

/// The file, held both as entries and as a document that keeps the user's comments and layout.
pub struct AcceptedFile {
    document: DocumentMut,
    /// The entries, in the document's order.
    entries: Vec<Acceptance>,
    has_changed: bool,
}

impl AcceptedFile {
    pub fn load(root: &Path) -> Result<AcceptedFile> {
        let path = root.join(FILE_NAME);
        let saved = if path.exists() {
            files::read(&path)?
        } else {
            EMPTY_FILE.to_owned()
        };
        let saved = text::without_mark(&saved);
        let shown = path.display();
        let damaged = || format!("{shown} is damaged; mend it, or restore it from git");

        // The version is checked first, since a newer file may have any shape.
        let document: DocumentMut = saved.parse().with_context(damaged)?;
        let version = document.get("version").and_then(Item::as_integer);
        ensure!(
            version.is_none_or(|version| version <= VERSION),
            "{shown} was written by a newer mutest; upgrade cargo-mutest to read it"
        );
        let content: Content = toml::from_str(saved).with_context(damaged)?;
        ensure!(
            content.version >= 1,
            "{}: `version` must be 1 or {VERSION}",
            damaged()
        );
        Ok(AcceptedFile {
            document,
            entries: content.accepted,
            has_changed: false,
        })
    }

    /// Writes the file. One of version 1 keeps that version until an entry has a context.
    pub fn save(&mut self, root: &Path) -> Result<()> {
        if self.entries.iter().any(|entry| entry.context.is_some()) {
            self.set_current_version();
        }
        let path = root.join(FILE_NAME);
        files::own(&path);
        files::write(&path, self.document.to_string())
    }

    pub fn entries(&self) -> &[Acceptance] {
        &self.entries
    }

    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// Adds an entry in its sorted place and on a line of its own, so that git merges it whole.
    pub fn insert(&mut self, entry: Acceptance) {
        let next = self
            .entries
            .iter()
            .position(|other| other.sorts_after(&entry));
        let index = next.unwrap_or(self.entries.len());
        let mut table = InlineTable::new();
        entry.write_to(&mut table);
        layout::insert_line(self.array(), index, table);
        self.entries.insert(index, entry);
        self.has_changed = true;
    }

    pub fn replace(&mut self, index: usize, entry: Acceptance) {
        if self.entries[index] == entry {
            return;
        }
        if let Some(Value::InlineTable(table)) = self.array().get_mut(index) {
            entry.write_to(table);
        }
        self.entries[index] = entry;
        self.has_changed = true;
    }

    pub fn remove(&mut self, index: usize) {
        layout::remove_line(self.array(), index);
        self.entries.remove(index);
        self.has_changed = true;
    }

    fn array(&mut self) -> &mut Array {
        layout::as_array_of_lines(&mut self.document["accepted"])
    }

    /// Raises the version, and keeps any comment after it.
    fn set_current_version(&mut self) {
        if let Some(Item::Value(version)) = self.document.get_mut("version") {
            let comments = version.decor().clone();
            *version = Value::from(VERSION);
            *version.decor_mut() = comments;
        }
    }
}
