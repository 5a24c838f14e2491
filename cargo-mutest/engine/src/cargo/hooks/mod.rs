//! Our binary in the place of other programs. Cargo and the runner start it through links, whose
//! names give it its part.

mod arguments;
pub mod launcher;
pub mod wrapper;

use crate::os::files;
use crate::os::platform::Guardian;
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub const GUARDIAN: &str = "mutest-guardian";

/// Nothing if the program's name is not that of a hook.
pub fn play(program: &Path, arguments: &[OsString]) -> Option<Result<ExitCode>> {
    let folder = program.parent().unwrap_or(program);
    Some(match program.file_stem()?.to_str()? {
        wrapper::NAME => wrapper::main(folder, arguments),
        launcher::RUNNER => launcher::main(false, arguments.to_vec()),
        launcher::RUSTDOC => launcher::main(true, arguments.to_vec()),
        GUARDIAN => guard(folder, arguments),
        _ => return None,
    })
}

/// Makes the link for a part, and returns its path.
pub fn install(folder: &Path, name: &str) -> Result<PathBuf> {
    let binary = std::env::current_exe().context("cannot find cargo-mutest itself")?;
    let link = path(folder, name);
    if std::fs::read_link(&link).ok().as_ref() != Some(&binary) {
        files::link(&binary, &link)?;
    }
    Ok(link)
}

pub fn path(folder: &Path, name: &str) -> PathBuf {
    folder
        .join(name)
        .with_extension(std::env::consts::EXE_EXTENSION)
}

/// Once the runner is gone, ends its processes and removes its scratch folder.
fn guard(scratch: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    Guardian::stand(
        &arguments
            .first()
            .context("only cargo-mutest starts this program")?
            .to_string_lossy(),
    );
    if path(scratch, launcher::RUNNER).is_symlink() {
        files::own(scratch);
        files::remove(scratch)?;
    }
    Ok(ExitCode::SUCCESS)
}
