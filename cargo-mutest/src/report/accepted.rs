//! The survivors that a project has set aside, kept in `mutest-accepted.toml`.

use crate::model::text;
use crate::model::verdict::Status;
use crate::os::files;
use crate::report::{MutantResult, Report, Stale};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

pub const FILE_NAME: &str = "mutest-accepted.toml";
const VERSION: i64 = 1;

#[derive(Clone, Default, PartialEq)]
pub struct Accepted {
    pub by_id: BTreeMap<String, Acceptance>,
}

/// The fields stand in the order that sorts the file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    file: String,
    function: String,
    id: String,
    change: String,
    reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    version: i64,
    #[serde(default)]
    accepted: Vec<Acceptance>,
}

impl Accepted {
    pub fn load(root: &Path) -> Result<Accepted> {
        let path = root.join(FILE_NAME);
        if !path.exists() {
            return Ok(Accepted::default());
        }
        let shown = path.display();
        let damaged = || format!("{shown} is damaged; mend it, or restore it from git");
        let content = files::read(&path)?;
        let content = text::without_mark(&content);
        // The version comes first, since a newer file may have any shape.
        let table: toml::Table = content.parse().with_context(damaged)?;
        let version = table.get("version").and_then(toml::Value::as_integer);
        ensure!(
            version.is_none_or(|version| version <= VERSION),
            "{shown} was written by a newer mutest; upgrade cargo-mutest to read it"
        );
        let saved: Saved = toml::from_str(content).with_context(damaged)?;
        ensure!(saved.version == VERSION, "{}: `version` must be {VERSION}", damaged());
        let entries = saved.accepted.into_iter();
        let by_id = entries.map(|entry| (entry.id.clone(), entry)).collect();
        Ok(Accepted { by_id })
    }

    /// One line an entry, so that git merges whole entries and a conflict can keep both sides.
    pub fn save(&self, root: &Path) -> Result<()> {
        let mut entries: Vec<_> = self.by_id.values().collect();
        entries.sort();
        let mut content = format!(
            "# Known survivors. `cargo mutest accept` rewrites this file, and keeps no comments.\n\
             version = {VERSION}\n\naccepted = [\n"
        );
        for entry in entries {
            let fields = [
                ("file", &entry.file),
                ("function", &entry.function),
                ("id", &entry.id),
                ("change", &entry.change),
                ("reason", &entry.reason),
            ];
            let fields =
                fields.map(|(key, value)| format!("{key} = {}", toml::Value::from(value.replace(['\r', '\n'], " "))));
            content += &format!("  {{ {} }},\n", fields.join(", "));
        }
        files::own(&root.join(FILE_NAME));
        files::write(&root.join(FILE_NAME), content + "]\n")
    }

    /// Sets the accepted survivors aside, and lists the entries that no longer serve.
    /// `is_gone` takes a file, a function and an id: a narrowed run lacks mutants that still exist.
    pub fn apply(&self, report: &mut Report, is_gone: impl Fn(&str, &str, &str) -> bool) {
        let stale = |entry: &Acceptance, why: &str| Stale {
            id: entry.id.clone(),
            file: entry.file.clone(),
            why: why.to_owned(),
        };
        let run = &mut report.mutest;
        let mut unseen: BTreeMap<_, _> = self.by_id.iter().collect();
        for mutant in report.files.values_mut().flat_map(|file| &mut file.mutants) {
            let Some(entry) = unseen.remove(&mutant.id) else {
                continue;
            };
            let is_listed = mutant.status == Status::Pending && !run.interrupted;
            if mutant.status.is_undetected() || is_listed {
                mutant.accepted = Some(mutant.status);
                mutant.status = Status::Ignored;
                mutant.status_reason = Some(format!("accepted: {}", entry.reason));
                mutant.diagnosis = None;
                mutant.gap = None;
            } else if mutant.status.is_detected() {
                run.stale_accepted.push(stale(entry, "now killed"));
            }
        }
        let gone = (unseen.into_values()).filter(|entry| is_gone(&entry.file, &entry.function, &entry.id));
        run.stale_accepted.extend(gone.map(|entry| stale(entry, "gone")));
        run.stale_accepted.sort();
        run.stale_accepted.dedup();
    }

    pub fn add(&mut self, file: &str, mutant: &MutantResult, reason: &str) {
        let entry = Acceptance {
            file: file.to_owned(),
            function: mutant.function.clone(),
            id: mutant.id.clone(),
            change: mutant.description.clone(),
            reason: reason.to_owned(),
        };
        self.by_id.insert(mutant.id.clone(), entry);
    }
}
