//! Before we tell users that their project does not build or that their tests fail, we see it
//! happen as they would run it. If it does not, the fault is ours.

use super::whole::TestCommands;
use super::{Outcome, libtest};
use crate::cargo::Cargo;
use crate::os::locks::lock;
use crate::os::process::Limits;
use crate::project::{Project, toolchain};
use crate::workspace::Workspace;
use anyhow::{Result, bail};

/// Returns if the commands fail with none of our hooks, as they did in the copy with this `output`.
///
/// They run in the project itself only where that is protected from them and has its lock file.
pub fn confirm_failure(
    project: &Project,
    cargo: &Cargo,
    copy: &mut Workspace,
    commands: &TestCommands,
    output: &str,
) -> Result<()> {
    let is_protected = lock(&cargo.protection).is_some();
    let is_safe = is_protected && project.root.join("Cargo.lock").exists();
    let attempt = commands.attempt(|words, arguments| {
        let mut command = if is_safe {
            toolchain::cargo()
        } else {
            cargo.bare_command(copy, words)
        };
        if is_safe {
            command
                .args(words)
                .arg("--manifest-path")
                .arg(project.root.join(&project.manifest))
                .args(&cargo.flags);
        }
        cargo.protect(command.args(arguments))?;
        cargo.capture(
            &mut command,
            Limits::asked_for(project.settings.timeout.map(|seconds| seconds + 600.0)),
        )
    })?;
    copy.undo_changes()?;
    if attempt.outcome == Outcome::Passed {
        bail!(
            "your own `cargo test` succeeds, but not in mutest's copy of the project, which is mutest's fault; \
             `prepare` in the settings can add what the copy lacks, and `skip-tests` leaves out a test\n{output}"
        );
    }
    let is_denied = ["ReadOnlyFilesystem", "Read-only file system"]
        .iter()
        .any(|words| output.contains(words));
    if is_protected && is_denied {
        bail!(
            "a test writes to the project itself and not to mutest's copy, which mutest forbids so that no mutant can; \
             have it find its files from CARGO_MANIFEST_DIR, or leave it out with `skip-tests`\n{}",
            libtest::last_binary(output)
        );
    }
    Ok(())
}
