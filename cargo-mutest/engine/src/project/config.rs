//! Reads cargo's configuration.
//!
//! The crate cargo-config2 merges and interprets the configuration, but it follows no `include`.
//! So this file finds and reads the files itself, and then lays them out for that crate.

use crate::model::text;
use crate::os::files;
use anyhow::{Context, Result, ensure};
use cargo_config2::{Config, ResolveOptions, Walk};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// More files than this can only come from a cycle of includes, which cargo refuses too.
const MOST_FILES: usize = 200;

/// The configuration files that apply in one directory, with their relative paths made absolute.
pub struct Files {
    /// The content of each file. An earlier file overrides a later one.
    tables: Vec<Table>,
}

impl Files {
    pub fn read(directory: &Path) -> Result<Files> {
        let mut tables = Vec::new();
        // This is a stack, so the files that one includes are read right after it.
        let mut pending: Vec<PathBuf> = Walk::new(directory).collect();
        pending.reverse();
        while let Some(path) = pending.pop() {
            ensure!(
                tables.len() < MOST_FILES,
                "{} includes itself; mend cargo's configuration",
                path.display()
            );
            let content = files::read(&path)?;
            let mut table: Table = text::without_mark(&content)
                .parse()
                .with_context(|| format!("cannot read cargo's configuration {}", path.display()))?;
            if let Some(Value::Array(includes)) = table.remove("include") {
                pending.extend(included_files(&includes, &path));
            }
            // Relative paths in `<base>/.cargo/config.toml` start from `<base>`.
            let base = path.ancestors().nth(2).unwrap_or(&path);
            make_paths_absolute(&mut table, base);
            tables.push(table);
        }
        Ok(Files { tables })
    }

    /// The sections `[build]` and `[target]` of all files, merged with cargo's environment
    /// variables.
    ///
    /// Each file is written below `scratch`, one folder deeper than the file that it overrides.
    pub fn merged(&self, scratch: &Path) -> Result<Config> {
        let mut folder = scratch.join("config");
        for table in self.tables.iter().rev() {
            folder.push("_");
            // Other users may be able to read the copy, and the remaining sections may hold tokens.
            let mut needed = table.clone();
            needed.retain(|section, _| section == "build" || section == "target");
            let copy = folder.join(".cargo/config.toml");
            files::write(&copy, toml::to_string(&needed)?)?;
        }
        Config::load_with_options(folder, ResolveOptions::default().cargo_home(None))
            .context("cannot read cargo's configuration")
    }

    /// The absolute value of each variable in `[env]` that has `relative = true`, by its name.
    pub fn relative_variables(&self) -> BTreeMap<String, String> {
        let entries: BTreeMap<&String, &Value> = self.sections("env").flatten().collect();
        let mut variables = BTreeMap::new();
        for (name, entry) in entries {
            if is_relative_variable(entry)
                && let Some(Value::String(value)) = entry.get("value")
            {
                variables.insert(name.clone(), value.clone());
            }
        }
        variables
    }

    /// The folder of each `[patch]` that names one, by its key for cargo's `--config`.
    pub fn patches(&self) -> BTreeMap<String, PathBuf> {
        let mut folders = BTreeMap::new();
        for (source, patches) in self.sections("patch").flatten() {
            for (package, patch) in patches.as_table().into_iter().flatten() {
                if let Some(Value::String(path)) = patch.get("path") {
                    let key = format!("patch.{}.{}.path", quoted(source), quoted(package));
                    folders.insert(key, files::normalised(Path::new(path)));
                }
            }
        }
        folders
    }

    /// The section `[profile]` of each file that has one. An earlier one overrides a later one.
    pub fn profiles(&self) -> Vec<Table> {
        let mut profiles: Vec<Table> = self.sections("profile").cloned().collect();
        profiles.reverse();
        profiles
    }

    /// The text of the sections that can change what a build makes, or how a test starts.
    pub fn describe_builds(&self) -> String {
        let mut description = String::new();
        for name in ["build", "env", "patch", "profile", "target", "unstable"] {
            for section in self.sections(name) {
                description += &format!("[{name}]\n{section}");
            }
        }
        description
    }

    /// The section of this name in each file that has one. A later one overrides an earlier one.
    fn sections(&self, name: &str) -> impl Iterator<Item = &Table> {
        self.tables
            .iter()
            .rev()
            .filter_map(move |table| table.get(name)?.as_table())
    }
}

/// The existing files in the `include` list of the file at `path`. An entry of that list is a
/// string, or a table with a `path`.
fn included_files(includes: &[Value], path: &Path) -> Vec<PathBuf> {
    includes
        .iter()
        .filter_map(|entry| entry.get("path").unwrap_or(entry).as_str())
        .map(|name| path.with_file_name(name))
        .filter(|included| included.exists())
        .collect()
}

fn is_relative_variable(entry: &Value) -> bool {
    entry.get("relative") == Some(&Value::Boolean(true))
}

/// A text as a TOML string.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Rewrites the relative paths that we use, so that the table means the same in any folder.
fn make_paths_absolute(table: &mut Table, base: &Path) {
    for (key, program) in entries_mut(table.get_mut("build")) {
        if key.starts_with("rustc") || key == "rustdoc" {
            make_program_absolute(program, base);
        }
    }
    for (_, variable) in entries_mut(table.get_mut("env")) {
        if is_relative_variable(variable)
            && let Some(value) = variable.get_mut("value")
        {
            make_absolute(value, base);
        }
    }
    for (_, patches) in entries_mut(table.get_mut("patch")) {
        for (_, patch) in entries_mut(Some(patches)) {
            if let Some(path) = patch.get_mut("path") {
                make_absolute(path, base);
            }
        }
    }
    for (_, platform) in entries_mut(table.get_mut("target")) {
        if let Some(runner) = platform.get_mut("runner") {
            make_runner_absolute(runner, base);
        }
    }
}

/// The keys and values of a table. Anything else has none.
fn entries_mut(value: Option<&mut Value>) -> impl Iterator<Item = (&String, &mut Value)> {
    value
        .and_then(Value::as_table_mut)
        .into_iter()
        .flat_map(Table::iter_mut)
}

/// A runner is a program with its arguments, as a list or as one string. A string becomes a list,
/// since the absolute path may contain spaces.
fn make_runner_absolute(runner: &mut Value, base: &Path) {
    if let Some(command) = runner.as_str() {
        let words: Vec<&str> = command.split_whitespace().collect();
        *runner = Value::from(words);
    }
    if let Some(program) = runner.get_mut(0) {
        make_program_absolute(program, base);
    }
}

/// A program that is named without a folder stays as it is, to be found on the search path.
fn make_program_absolute(program: &mut Value, base: &Path) {
    let has_folder = |name: &str| name.contains(['/', '\\']);
    if program.as_str().is_some_and(has_folder) {
        make_absolute(program, base);
    }
}

fn make_absolute(value: &mut Value, base: &Path) {
    if let Value::String(path) = value {
        *path = base.join(&*path).to_string_lossy().into_owned();
    }
}
