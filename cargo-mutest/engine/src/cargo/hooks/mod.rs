//! The programs that cargo-mutest's binary acts as, besides the command itself.
//!
//! Each hook is a link to that binary, and the link's name says what the binary does:
//!
//! - The [`wrapper`] stands between cargo and rustc.
//! - The [`nested`] hook does the same in the builds that tests start.
//! - The [`launcher`] stands between cargo and the test binaries or rustdoc.
//! - The guardian cleans up after a run that was killed outright.

mod arguments;
mod harness;
pub mod launcher;
pub mod nested;
pub mod wrapper;

use crate::os::files;
use crate::os::platform::Guardian;
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// The name of the guardian's link.
pub(super) const GUARDIAN: &str = "mutest-guardian";

/// The error of a hook that someone has started by hand.
const NOT_FOR_USERS: &str = "only cargo-mutest starts this program";

/// Runs the hook that `program` is named for. It returns `None` if no hook has that name.
pub fn run_if_named(program: &Path, arguments: &[OsString]) -> Option<Result<ExitCode>> {
    let folder = program.parent().unwrap_or(program);
    match program.file_stem()?.to_str()? {
        wrapper::NAME => Some(wrapper::run(folder, arguments)),
        nested::NAME => Some(nested::run(folder, arguments)),
        launcher::RUNNER => Some(launcher::run_as_test_runner(arguments)),
        launcher::RUSTDOC => Some(launcher::run_as_rustdoc(arguments)),
        GUARDIAN => Some(run_guardian(folder, arguments)),
        _ => None,
    }
}

/// Makes the link for a hook in a folder, and returns the link's path.
pub(super) fn install(folder: &Path, name: &str) -> Result<PathBuf> {
    let binary = std::env::current_exe().context("cannot find cargo-mutest itself")?;
    let link = path(folder, name);
    let is_installed = link.read_link().is_ok_and(|target| target == binary);
    if !is_installed {
        files::link(&binary, &link)?;
    }
    Ok(link)
}

/// The path of a hook's link in a folder.
pub fn path(folder: &Path, name: &str) -> PathBuf {
    folder
        .join(name)
        .with_extension(std::env::consts::EXE_EXTENSION)
}

/// Waits until the runner is gone, and then ends its processes and removes its scratch folder.
fn run_guardian(scratch: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let runner_id = arguments
        .first()
        .and_then(|id| id.to_str()?.parse().ok())
        .context(NOT_FOR_USERS)?;
    Guardian::clean_up_after(runner_id);
    // Only a scratch folder has the launcher in it, so no other folder is ever removed.
    if path(scratch, launcher::RUNNER).is_symlink() {
        files::own(scratch);
        files::remove(scratch)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A command whose program is the first of the words, and whose arguments are the rest.
fn command_from_words(words: &[&OsStr]) -> Command {
    let mut words = words.iter().copied();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}
