//! The tools that the user's cargo would use, which ours must call in turn.

use anyhow::{Context, Result, ensure};
use cargo_config2::Config;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// The minor version of the oldest Rust that the switch and the attribute compile with.
const OLDEST: u32 = 85;

pub struct Toolchain {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    /// The output of `rustc -vV`.
    pub version: String,
    /// 95 for Rust 1.95.
    pub minor: u32,
    /// The platform of the tests.
    pub triple: String,
    /// A flag or the configuration names a target, so what is built without one runs only in the build.
    pub has_target: bool,
    /// The program, with its arguments, through which each test binary starts.
    pub runner: Vec<OsString>,
    pub workspace_wrapper: Option<PathBuf>,
}

impl Toolchain {
    pub fn find(config: &Config, target: Option<&str>) -> Result<Toolchain> {
        let rustc = config.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let version = ask(Command::new(&rustc).arg("-vV"))?;
        let host = version
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .context("rustc names no host")?;
        let minor = version
            .split('.')
            .nth(1)
            .and_then(|minor| minor.parse().ok())
            .context("rustc names no version")?;
        ensure!(
            minor >= OLDEST,
            "this project builds with {}, and mutest needs Rust 1.{OLDEST} or later; run `cargo +stable mutest`",
            version.lines().next().unwrap_or_default()
        );
        let configured = config
            .build
            .target
            .iter()
            .flatten()
            .map(|target| target.triple());
        let targets: Vec<&str> = target.map_or_else(|| configured.collect(), |target| vec![target]);
        ensure!(
            targets.len() <= 1,
            "`build.target` names several platforms; choose one with --target"
        );
        let triple = targets
            .first()
            .filter(|&&name| name != "host-tuple")
            .unwrap_or(&host)
            .to_string();
        let runner = config
            .runner(&triple)
            .context("cannot read the runner in cargo's configuration")?;
        Ok(Toolchain {
            rustdoc: config
                .build
                .rustdoc
                .clone()
                .unwrap_or_else(|| "rustdoc".into()),
            runner: runner
                .map(|runner| [vec![runner.path.into()], runner.args].concat())
                .unwrap_or_default(),
            workspace_wrapper: config.build.rustc_workspace_wrapper.clone(),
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
