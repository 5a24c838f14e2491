//! Settings from `[workspace.metadata.mutest]`, `[package.metadata.mutest]` and the flags.

use crate::model::text::offer;
use crate::project::options::{CargoOptions, Optimise, Options, TestTool};
use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Metadata, Package};
use mutest_protocol::operators::{self, CLASSIC, OPERATORS};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::num::NonZeroUsize;
use std::time::Duration;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Settings {
    pub files: Vec<String>,
    pub exclude: Vec<String>,
    /// Never empty after [`load`], and in the order of [`OPERATORS`].
    pub operators: Vec<String>,
    pub skip_calls: Vec<String>,
    pub skip_macros: Vec<String>,
    pub skip_tests: Vec<String>,
    /// Seconds.
    pub timeout: Option<f64>,
    /// Mebibytes.
    pub memory: Option<u64>,
    pub jobs: Option<NonZeroUsize>,
    pub min_score: Option<f64>,
    pub optimise: Option<Optimise>,
    pub exclude_functions: Vec<String>,
    /// A shell command, which runs in the root of each copy before it is built.
    pub prepare: Option<String>,
    // The rest stand in for cargo's flags of these names, where those are not given.
    features: Vec<String>,
    all_features: Option<bool>,
    no_default_features: Option<bool>,
    profile: Option<String>,
    test_tool: Option<TestTool>,
    nextest_profile: Option<String>,
    test_args: Vec<String>,
}

const MOST_JOBS: usize = 4096;

type Table = Map<String, Value>;

/// A flag wins over a package's key, and that over the workspace's.
pub fn load(metadata: &Metadata, selected: &[&Package], options: &Options) -> Result<Settings> {
    let flags = flags(options)?;
    let manifest = metadata.workspace_root.join("Cargo.toml");
    let place = format!("[workspace.metadata.mutest] of {manifest}");
    let workspace = table(&metadata.workspace_metadata, &place)?;
    let mut joined = Table::new();
    for package in selected {
        let place = format!("[package.metadata.mutest] of {}", package.manifest_path);
        let mut own = workspace.clone();
        own.extend(table(&package.metadata, &place)?);
        own.retain(|key, _| !flags.contains_key(key));
        join(&mut joined, own, &package.name)?;
    }
    let layers = workspace.into_iter().chain(joined).chain(flags);
    let mut settings: Settings = serde_json::from_value(layers.collect())?;
    let chosen = settings.operators;
    settings.operators = OPERATORS.map(str::to_owned).to_vec();
    (settings.operators).retain(|name| {
        chosen.is_empty()
            || chosen
                .iter()
                .any(|its| operators::named(its).contains(&name.as_str()))
    });
    Ok(settings)
}

/// The flags that are settings too, checked.
pub fn flags(options: &Options) -> Result<Table> {
    let Options {
        choice,
        running,
        cargo,
    } = options;
    let has_features =
        cargo.all_features || cargo.no_default_features || !cargo.features.is_empty();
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
        profile: cargo.profile().map(str::to_owned),
        test_tool: cargo.test_tool,
        nextest_profile: cargo.nextest_profile.clone(),
        test_args: cargo.test_args.clone(),
        all_features: has_features.then_some(cargo.all_features),
        no_default_features: has_features.then_some(cargo.no_default_features),
        ..Settings::default()
    };
    settings.check(|key| format!("--{}", if key == "operators" { "operator" } else { key }))?;
    let mut flags = settings.to_table()?;
    flags.retain(|_, value| !value.is_null() && *value != json!([]));
    Ok(flags)
}

/// The checked `mutest` table of a manifest's metadata.
fn table(metadata: &Value, place: &str) -> Result<Table> {
    let Some(table) = metadata.get("mutest") else {
        return Ok(Table::new());
    };
    let table = (table.as_object()).with_context(|| format!("{place} must be a table"))?;
    let known = Settings::default().to_table()?;
    for (key, value) in table {
        let offer = offer(key, known.keys().map(String::as_str));
        ensure!(
            known.contains_key(key),
            "{place} has an unknown key `{key}`{offer}"
        );
        let setting = format!("`{key}` in {place}");
        // Cargo turns TOML's `inf` and `nan` into null, which would read as no setting.
        ensure!(!value.is_null(), "{setting} cannot be `inf` or `nan`");
        let expected = match key.as_str() {
            "timeout" | "min-score" => "a number",
            "memory" | "jobs" => "a positive whole number",
            "all-features" | "no-default-features" => "true or false",
            "prepare" | "profile" | "nextest-profile" => "a string",
            "optimise" => "\"auto\" or \"never\"",
            "test-tool" => "\"direct\", \"cargo\" or \"nextest\"",
            _ => "a list of strings",
        };
        let Ok(alone) = serde_json::from_value::<Settings>(json!({ key: value })) else {
            bail!("{setting} must be {expected}, not {value}");
        };
        alone.check(|_| setting.clone())?;
    }
    Ok(table.clone())
}

fn join(joined: &mut Table, own: Table, package: &str) -> Result<()> {
    for (key, value) in own {
        match (joined.get_mut(&key), value) {
            (None, value) => drop(joined.insert(key, value)),
            (Some(Value::Array(list)), Value::Array(mut more)) if key != "test-args" => {
                more.retain(|item| !list.contains(item));
                list.extend(more);
            }
            (Some(other), value) => ensure!(
                *other == value
                    || other
                        .as_f64()
                        .is_some_and(|number| Some(number) == value.as_f64()),
                "`{key}` is {value} for the package {package} and {other} for another; \
                 move the key to [workspace.metadata.mutest], or test one of them with --package"
            ),
        }
    }
    Ok(())
}

impl Settings {
    pub fn jobs(&self) -> usize {
        self.jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, usize::from)
    }

    /// Fills in what the flags leave open.
    pub fn complete(&self, flags: &mut CargoOptions) {
        if flags.features.is_empty() && !flags.all_features && !flags.no_default_features {
            flags.features.clone_from(&self.features);
            (flags.all_features, flags.no_default_features) = (
                self.all_features == Some(true),
                self.no_default_features == Some(true),
            );
        }
        if flags.profile().is_none() {
            flags.profile.clone_from(&self.profile);
        }
        if flags.test_args.is_empty() {
            flags.test_args.clone_from(&self.test_args);
        }
        flags.test_tool = flags.test_tool.or(self.test_tool);
        flags.nextest_profile = flags
            .nextest_profile
            .take()
            .or(self.nextest_profile.clone());
    }

    fn to_table(&self) -> Result<Table> {
        Ok(serde_json::from_value(serde_json::to_value(self)?)?)
    }

    /// `place` says where the user wrote a key.
    fn check(&self, place: impl Fn(&str) -> String) -> Result<()> {
        for name in &self.operators {
            ensure!(
                !operators::named(name).is_empty(),
                "{} names an unknown operator `{name}`{} The operators are: {}",
                place("operators"),
                offer(name, OPERATORS.into_iter().chain([CLASSIC])),
                OPERATORS.join(", ")
            );
        }
        let is_time = |seconds| Duration::try_from_secs_f64(seconds).is_ok_and(|t| !t.is_zero());
        ensure!(
            self.timeout.is_none_or(is_time),
            "{} must be a positive, finite number of seconds",
            place("timeout")
        );
        ensure!(
            self.jobs.is_none_or(|jobs| jobs.get() <= MOST_JOBS),
            "{} must be at most {MOST_JOBS}",
            place("jobs")
        );
        ensure!(
            self.memory != Some(0),
            "{} must be a positive number of mebibytes",
            place("memory")
        );
        ensure!(
            (self.min_score).is_none_or(|score| (0.0..=100.0).contains(&score)),
            "{} must be a percentage from 0 to 100",
            place("min-score")
        );
        Ok(())
    }
}
