//! Cargo's configuration. cargo-config2 reads it, but follows no `include`, so this lays the files
//! out for it.

use crate::model::text;
use crate::os::files;
use anyhow::{Context, Result, ensure};
use cargo_config2::{Config, ResolveOptions, Walk};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// Cargo refuses a cycle too.
const MOST_FILES: usize = 200;

/// The files, from the one that wins to the one that yields, with their relative paths resolved.
pub struct Files(Vec<Table>);

impl Files {
    pub fn read(directory: &Path) -> Result<Files> {
        let (mut tables, mut queue) = (Vec::new(), Vec::from_iter(Walk::new(directory)));
        queue.reverse();
        while let Some(path) = queue.pop() {
            ensure!(
                tables.len() < MOST_FILES,
                "{} includes itself; mend cargo's configuration",
                path.display()
            );
            let content = files::read(&path)?;
            let parsed = text::without_mark(&content).parse::<Table>();
            let mut table = parsed
                .with_context(|| format!("cannot read cargo's configuration {}", path.display()))?;
            for included in table
                .remove("include")
                .iter()
                .filter_map(Value::as_array)
                .flatten()
            {
                let named = included
                    .get("path")
                    .unwrap_or(included)
                    .as_str()
                    .map(|name| path.with_file_name(name));
                queue.extend(named.filter(|path| path.exists()));
            }
            resolve(&mut table, path.ancestors().nth(2).unwrap_or(&path));
            tables.push(table);
        }
        Ok(Files(tables))
    }

    /// With the environment's settings over them.
    pub fn merged(&self, scratch: &Path) -> Result<Config> {
        let mut folder = scratch.join("config");
        for table in self.0.iter().rev() {
            folder.push("_");
            // It may be read by others, and the rest may hold tokens.
            let needed = table
                .iter()
                .filter(|(key, _)| ["build", "target"].contains(&key.as_str()));
            files::write(
                &folder.join(".cargo/config.toml"),
                toml::to_string(&BTreeMap::from_iter(needed))?,
            )?;
        }
        Config::load_with_options(folder, ResolveOptions::default().cargo_home(None))
            .context("cannot read cargo's configuration")
    }

    /// The entries of `[env]` that are relative paths, by name.
    pub fn relative_variables(&self) -> BTreeMap<String, String> {
        let mut entries = self.winners("env");
        entries.retain(|_, entry| entry.get("relative").and_then(Value::as_bool) == Some(true));
        entries
            .into_iter()
            .filter_map(|(name, entry)| {
                Some((name.clone(), entry.get("value")?.as_str()?.to_owned()))
            })
            .collect()
    }

    /// The folder of each `[patch]` that has one, by its key for `--config`.
    pub fn patches(&self) -> BTreeMap<String, PathBuf> {
        let sources = self
            .0
            .iter()
            .rev()
            .filter_map(|table| table.get("patch")?.as_table())
            .flatten();
        let patches = sources.flat_map(|(source, all)| {
            all.as_table()
                .into_iter()
                .flatten()
                .map(move |it| (source, it))
        });
        let one = |(source, (name, patch)): (&String, (&String, &Value))| {
            let key = format!(
                "patch.{}.{}.path",
                Value::from(&**source),
                Value::from(&**name)
            );
            Some((
                key,
                files::normalised(Path::new(patch.get("path")?.as_str()?)),
            ))
        };
        patches.filter_map(one).collect()
    }

    fn winners(&self, key: &str) -> BTreeMap<&String, &Value> {
        self.0
            .iter()
            .rev()
            .filter_map(|table| table.get(key)?.as_table())
            .flatten()
            .collect()
    }
}

fn resolve(table: &mut Table, base: &Path) {
    let anchor = |value: &mut Value, is_program: bool| {
        // A program without a folder is looked for on the search path.
        if let Some(path) = value
            .as_str()
            .filter(|path| !is_program || path.contains(['/', '\\']))
        {
            *value = base.join(path).to_string_lossy().into_owned().into();
        }
    };
    fn entries(value: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
        value
            .as_table_mut()
            .into_iter()
            .flat_map(|table| table.iter_mut())
    }
    for (section, value) in table.iter_mut() {
        for (key, entry) in entries(value) {
            match section.as_str() {
                "build" if key.starts_with("rustc") || key == "rustdoc" => anchor(entry, true),
                "env" if entry.get("relative").and_then(Value::as_bool) == Some(true) => {
                    entry
                        .get_mut("value")
                        .into_iter()
                        .for_each(|value| anchor(value, false));
                }
                "patch" => entries(entry)
                    .filter_map(|it| it.1.get_mut("path"))
                    .for_each(|path| anchor(path, false)),
                "target" => {
                    let Some(runner) = entry.get_mut("runner") else {
                        continue;
                    };
                    if let Some(words) = runner.as_str() {
                        *runner = Vec::from_iter(words.split_whitespace()).into();
                    }
                    runner
                        .get_mut(0)
                        .into_iter()
                        .for_each(|program| anchor(program, true));
                }
                _ => {}
            }
        }
    }
}
