//! Merges the settings of the workspace, of the selected packages and of the flags.
//!
//! Each of these is first made into a table of keys and values, and checked on its own, so that an
//! error can say where the bad value stands.

use super::{Settings, worker};
use crate::model::text;
use crate::project::options::Options;
use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Metadata, Package};
use mutest_protocol::operators::{self, OPERATORS, REVERT};
use serde_json::{Map, Value, json};

/// Settings by their keys. Cargo hands over the metadata of a manifest as JSON.
type Table = Map<String, Value>;

/// The settings of a run. A flag overrides a package's key, which overrides the workspace's.
pub fn load(metadata: &Metadata, selected: &[&Package], options: &Options) -> Result<Settings> {
    let from_flags = flags(options)?;
    let root_manifest = metadata.workspace_root.join("Cargo.toml");
    let origin = format!("[workspace.metadata.mutest] of {root_manifest}");
    let from_workspace = checked_table(&metadata.workspace_metadata, &origin)?;

    let mut from_packages = Table::new();
    for package in selected {
        let origin = format!("[package.metadata.mutest] of {}", package.manifest_path);
        let mut own = from_workspace.clone();
        own.extend(checked_table(&package.metadata, &origin)?);
        // Packages may disagree on a key that a flag overrides anyway.
        own.retain(|key, _| !from_flags.contains_key(key));
        add_package(&mut from_packages, own, &package.name)?;
    }

    let mut merged = from_workspace;
    merged.extend(from_packages);
    merged.extend(from_flags);
    let mut settings: Settings = serde_json::from_value(Value::Object(merged))?;
    // `--operator` overrides the setting `reverts`, as it does the setting `operators`.
    let choice = &options.choice;
    let is_set = settings.reverts == Some(true) && choice.operator.is_empty();
    let wants_reverts = is_set || choice.reverts || settings.has_reverts();
    settings.operators = operator_families(&settings.operators);
    if wants_reverts && choice.has_diff() {
        settings.operators.push(REVERT.to_owned());
    }
    Ok(settings)
}

/// The families that a list of names stands for, in their usual order. No names stand for all.
fn operator_families(names: &[String]) -> Vec<String> {
    let is_named = |family: &&str| {
        names
            .iter()
            .any(|name| operators::named(name).contains(family))
    };
    OPERATORS
        .into_iter()
        .filter(|family| names.is_empty() || is_named(family))
        .map(String::from)
        .collect()
}

/// Checks the flags that override settings, and returns those that the user gave.
pub fn flags(options: &Options) -> Result<Table> {
    let Options {
        choice,
        running,
        cargo,
    } = options;
    let chooses_features = cargo.chooses_features();
    let settings = Settings {
        files: choice.file.clone(),
        exclude: choice.exclude.clone(),
        exclude_functions: choice.exclude_function.clone(),
        operators: choice.operator.clone(),
        timeout: running.timeout,
        memory: running.memory,
        jobs: running.jobs,
        optimise: running.optimise,
        min_score: running.min_score,
        disposable_data: running.disposable_data.then_some(true),
        deny_untried: running.deny_untried.then_some(true),
        incremental: running.incremental.then_some(true),
        profile: cargo.profile().map(str::to_owned),
        test_tool: cargo.test_tool,
        nextest_profile: cargo.nextest_profile.clone(),
        test_args: cargo.test_args.clone(),
        all_features: chooses_features.then_some(cargo.all_features),
        no_default_features: chooses_features.then_some(cargo.no_default_features),
        ..Settings::default()
    };
    settings.check(|key| match key {
        "operators" => "--operator".to_owned(),
        _ => format!("--{key}"),
    })?;
    let mut given = to_table(&settings)?;
    given.retain(|_, value| !value.is_null() && *value != json!([]));
    Ok(given)
}

fn to_table(settings: &Settings) -> Result<Table> {
    Ok(serde_json::from_value(serde_json::to_value(settings)?)?)
}

/// The table `mutest` in the metadata of a manifest. `origin` names that table in errors.
fn checked_table(metadata: &Value, origin: &str) -> Result<Table> {
    let Some(value) = metadata.get("mutest") else {
        return Ok(Table::new());
    };
    let table = value
        .as_object()
        .with_context(|| format!("{origin} must be a table"))?;
    let known = to_table(&Settings::default())?;
    for (key, value) in table {
        if !known.contains_key(key) {
            let offer = text::offer(key, known.keys().map(String::as_str));
            bail!("{origin} has an unknown key `{key}`{offer}");
        }
        check_value(key, value, origin)?;
    }
    Ok(table.clone())
}

fn check_value(key: &str, value: &Value, origin: &str) -> Result<()> {
    let setting = format!("`{key}` in {origin}");
    if key == worker::KEY {
        return worker::check(value, &setting);
    }
    // Cargo turns TOML's `inf` and `nan` into null, which would read as no setting.
    ensure!(!value.is_null(), "{setting} cannot be `inf` or `nan`");
    match serde_json::from_value::<Settings>(json!({ key: value })) {
        Ok(alone) => alone.check(|_| setting.clone()),
        Err(_) => bail!("{setting} must be {}, not {value}", expected_type(key)),
    }
}

/// The type of a key's value, in words for an error.
fn expected_type(key: &str) -> &'static str {
    match key {
        "timeout" | "min-score" => "a number",
        "memory" | "jobs" => "a positive whole number",
        "all-features" | "no-default-features" | "disposable-data" | "confine" => "true or false",
        "reverts" | "deny-untried" | "incremental" => "true or false",
        "prepare" | "profile" | "nextest-profile" => "a string",
        "optimise" => "\"auto\" or \"never\"",
        "test-tool" => "\"direct\", \"cargo\" or \"nextest\"",
        _ => "a list of strings",
    }
}

/// Adds the settings of one more package to those of the packages before it.
///
/// Lists are united, except for `test-args`, which is one command line. On every other key the
/// packages must agree, because they share one run.
fn add_package(merged: &mut Table, own: Table, package: &str) -> Result<()> {
    for (key, value) in own {
        let Some(earlier) = merged.get_mut(&key) else {
            merged.insert(key, value);
            continue;
        };
        match (earlier, value) {
            (Value::Array(list), Value::Array(mut more)) if key != "test-args" => {
                more.retain(|item| !list.contains(item));
                list.extend(more);
            }
            // This error shows neither value, since they may hold passwords.
            (earlier, value) if key == worker::KEY => ensure!(
                *earlier == value,
                "`{key}` differs between the package {package} and another; move it to \
                 [workspace.metadata.mutest], or test one of them with --package"
            ),
            (earlier, value) => ensure!(
                is_same_value(earlier, &value),
                "`{key}` is {value} for the package {package} and {earlier} for another; \
                 move the key to [workspace.metadata.mutest], or test one of them with --package"
            ),
        }
    }
    Ok(())
}

/// Unlike `==`, this takes `5` and `5.0` for the same number.
fn is_same_value(one: &Value, other: &Value) -> bool {
    one == other || (one.is_number() && one.as_f64() == other.as_f64())
}
