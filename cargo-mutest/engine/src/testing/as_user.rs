//! Repeats a failure as the user would run it.
//!
//! Before mutest tells users that their project does not build or that their tests fail, it sees
//! that happen with none of its hooks. If it does not happen, the fault is mutest's.

use super::setup::{Purpose, TestSetup};
use super::whole::TestCommands;
use super::{Attempt, Outcome};
use crate::cargo::Cargo;
use crate::os::files;
use crate::os::process::Limits;
use crate::project::{Project, toolchain};
use crate::workspace::Workspace;
use anyhow::{Result, bail};
use std::process::Command;

/// The user's timeout is for one test. These commands may also have to build the project.
const BUILD_SECONDS: f64 = 600.0;

/// The ways in which a test reports a write to a read-only mount.
const READ_ONLY_ERRORS: [&str; 2] = ["ReadOnlyFilesystem", "Read-only file system"];

/// Checks that the commands, which failed in the copy with this `output`, also fail for the user.
/// It returns an error if mutest itself caused the failure.
pub fn confirm_failure(
    project: &Project,
    cargo: &Cargo,
    copy: &mut Workspace,
    commands: &TestCommands,
    output: &str,
) -> Result<()> {
    let is_protected = cargo.is_protected();
    // Cargo may run in the project itself only if it can write nothing there, and needs to write
    // no lock file.
    let can_use_original = is_protected && project.root.join("Cargo.lock").exists();
    let setup = TestSetup::without_switches(cargo, Purpose::Interactive);
    let timeout = project.settings.timeout;
    let limits = Limits::asked_for(timeout.map(|seconds| seconds + BUILD_SECONDS));
    let mut lease = None;
    if !commands.only_build() {
        lease = Some(cargo.workers.lease(setup.worker())?);
    }
    let attempt = commands.attempt(|subcommand, arguments| {
        let mut command = if can_use_original {
            command_in_original(project, cargo, subcommand)
        } else {
            cargo.bare_command(copy, subcommand)
        };
        command.args(arguments);
        setup.apply_to_cargo(&mut command)?;
        // With no launcher, the tests can only inherit the worker's variables from cargo.
        if lease.is_some() {
            command.envs(setup.variables_for_tests_only());
        }
        cargo.capture(&mut command, limits)
    })?;
    copy.undo_changes()?;

    if attempt.outcome == Outcome::Passed {
        bail!(
            "your own `cargo test` succeeds, but not in mutest's copy of the project, which is \
             mutest's fault; `prepare` in the settings can add what the copy lacks, and \
             `skip-tests` leaves out a test\n{output}"
        );
    }
    Ok(())
}

/// Returns an error if the tests, which failed in this attempt with this `output`, may have failed
/// for a write that the protection of the project denied.
pub fn rule_out_protection(
    project: &Project,
    cargo: &Cargo,
    attempt: &Attempt,
    output: &str,
) -> Result<()> {
    let root = files::real(&project.root)?;
    let mut written = attempt.conduct.iter().flat_map(|conduct| &conduct.written);
    let is_write_denied = written.any(|path| path.starts_with(&root))
        || READ_ONLY_ERRORS.iter().any(|error| output.contains(error));
    if cargo.is_protected() && is_write_denied {
        bail!(
            "a test writes to the project itself and not to mutest's copy, which mutest forbids \
             so that no mutant can; have it find its files from CARGO_MANIFEST_DIR, or leave it \
             out with `skip-tests`\n{output}"
        );
    }
    Ok(())
}

/// A command that runs cargo on the user's own files.
fn command_in_original(project: &Project, cargo: &Cargo, subcommand: &[&str]) -> Command {
    let mut command = toolchain::cargo();
    command
        .args(subcommand)
        .arg("--manifest-path")
        .arg(project.root.join(&project.manifest))
        .args(&cargo.flags);
    command
}
