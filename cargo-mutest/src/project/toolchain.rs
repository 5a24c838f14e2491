//! The tools that the user's cargo would use, which ours must call in turn.

use anyhow::{Context, Result, ensure};
use cargo_config2::de::EnvConfigValue;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

pub struct Toolchain {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    /// The output of `rustc -vV`.
    pub version: String,
    /// 95 for Rust 1.95.
    pub minor: u32,
    /// The platform of the tests.
    pub triple: String,
    /// The settings name a target, so what is built without one runs only in the build.
    pub has_target: bool,
    /// The program, with its arguments, through which each test binary starts.
    pub runner: Vec<OsString>,
    pub workspace_wrapper: Option<PathBuf>,
    /// The entries of `[env]` that are relative paths, resolved.
    pub variables: Vec<(String, OsString)>,
}

impl Toolchain {
    pub fn find() -> Result<Toolchain> {
        let config = cargo_config2::Config::load().context("cannot read cargo's configuration")?;
        let rustc = config.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let version = ask(Command::new(&rustc).arg("-vV"))?;
        let host = version.lines().find_map(|line| line.strip_prefix("host: ")).context("rustc names no host")?;
        let minor = version.split('.').nth(1).and_then(|minor| minor.parse().ok()).context("rustc names no version")?;
        let targets = config.build.target.as_deref().unwrap_or_default();
        ensure!(targets.len() <= 1, "`build.target` names several platforms; choose one with CARGO_BUILD_TARGET");
        let triple = targets.first().map(|target| target.triple()).filter(|&name| name != "host-tuple");
        let triple = triple.unwrap_or(host).to_owned();
        let runner = config.runner(&triple).context("cannot read the runner in cargo's configuration")?;
        let written = cargo_config2::de::Config::load().context("cannot read cargo's configuration")?.env;
        let is_relative =
            |entry: &EnvConfigValue| matches!(entry, EnvConfigValue::Table { relative: Some(it), .. } if it.val);
        let relative = written.into_iter().filter(|(_, entry)| is_relative(entry)).map(|(name, _)| name);
        Ok(Toolchain {
            rustdoc: config.build.rustdoc.clone().unwrap_or_else(|| "rustdoc".into()),
            runner: runner.map(|runner| [vec![runner.path.into()], runner.args].concat()).unwrap_or_default(),
            workspace_wrapper: config.build.rustc_workspace_wrapper.clone(),
            variables: relative.filter_map(|name| Some((name.clone(), config.env.get(&name)?.value.clone()))).collect(),
            has_target: !targets.is_empty(),
            rustc,
            version,
            minor,
            triple,
        })
    }
}

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// The standard output of a command that ends at once.
pub fn ask(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{name} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
