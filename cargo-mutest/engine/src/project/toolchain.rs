//! Finds the tools that the user's cargo would use, so that our builds and tests use the same.

use anyhow::{Context, Result, bail, ensure};
use cargo_config2::Config;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// The minor version of the oldest Rust with which the switch and the attribute compile.
const OLDEST_MINOR: u32 = 85;

/// The name by which cargo's `--target` means the platform of this machine.
const HOST_ALIAS: &str = "host-tuple";

pub struct Toolchain {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    /// The output of `rustc -vV`.
    pub version: String,
    /// The minor version of rustc, such as 95 for Rust 1.95.
    pub minor: u32,
    /// The platform for which the tests are built.
    pub triple: String,
    /// Whether a flag or the configuration names a platform. Cargo then passes no `--target` to
    /// rustc for code that only runs during the build.
    pub has_target: bool,
    /// The program, with its arguments, through which each test binary starts. It may be empty.
    pub runner: Vec<OsString>,
    /// The user's own `build.rustc-workspace-wrapper`, which our wrapper calls in turn.
    pub workspace_wrapper: Option<PathBuf>,
}

impl Toolchain {
    /// `target_flag` is the value of `--target`.
    pub fn find(config: &Config, target_flag: Option<&str>) -> Result<Toolchain> {
        let build = &config.build;
        let rustc = build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let rustdoc = build.rustdoc.clone().unwrap_or_else(|| "rustdoc".into());
        let version = ask(Command::new(&rustc).arg("-vV"))?;
        let host = version
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .context("rustc names no host")?;
        let minor = supported_minor_version(&version)?;

        let target = match target_flag {
            Some(target) => Some(target),
            None => configured_target(config)?,
        };
        let triple = match target {
            None | Some(HOST_ALIAS) => host,
            Some(triple) => triple,
        };
        Ok(Toolchain {
            runner: runner(config, triple)?,
            triple: triple.to_owned(),
            has_target: target.is_some(),
            workspace_wrapper: build.rustc_workspace_wrapper.clone(),
            rustc,
            rustdoc,
            version,
            minor,
        })
    }
}

/// The minor version in the output of `rustc -vV`, or an error if that Rust is too old.
fn supported_minor_version(version: &str) -> Result<u32> {
    let minor = version
        .split('.')
        .nth(1)
        .and_then(|minor| minor.parse().ok())
        .context("rustc names no version")?;
    let first_line = version.lines().next().unwrap_or_default();
    ensure!(
        minor >= OLDEST_MINOR,
        "this project builds with {first_line}, and mutest needs Rust 1.{OLDEST_MINOR} or later; \
         run `cargo +stable mutest`"
    );
    Ok(minor)
}

/// The platform that `build.target` names, if it names any.
fn configured_target(config: &Config) -> Result<Option<&str>> {
    match config.build.target.as_deref().unwrap_or_default() {
        [] => Ok(None),
        [target] => Ok(Some(target.triple())),
        _ => bail!("`build.target` names several platforms; choose one with --target"),
    }
}

/// The words of the runner that is configured for a platform.
fn runner(config: &Config, triple: &str) -> Result<Vec<OsString>> {
    let configured = config
        .runner(triple)
        .context("cannot read the runner in cargo's configuration")?;
    let mut words = Vec::new();
    if let Some(runner) = configured {
        words.push(runner.path.into());
        words.extend(runner.args);
    }
    Ok(words)
}

/// A command for the cargo that started us, or else for the one on the search path.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Runs a short command, such as `rustc -vV`, and returns its standard output.
pub fn ask(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot start {name}"))?;
    ensure!(
        output.status.success(),
        "{name} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
