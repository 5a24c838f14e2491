//! The temporary folder of one run, which holds the launchers and the files of each job.

use super::hooks::{self, launcher};
use crate::os::files;
use crate::os::platform::Guardian;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A private folder that is removed however the run ends. Its path is short enough for the names of
/// the sockets that tests make in it.
pub struct Scratch {
    folder: TempDir,
    /// Removes the folder if the run is killed outright.
    _guardian: Guardian,
}

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let folder = tempfile::Builder::new()
            .prefix("mutest-")
            .tempdir_in(parent_folder())
            .context("cannot make a temporary folder")?;
        files::own(folder.path());
        hooks::install(folder.path(), launcher::RUNNER)?;
        hooks::install(folder.path(), launcher::RUSTDOC)?;
        let guardian_program = hooks::install(folder.path(), hooks::GUARDIAN)?;
        let guardian = Guardian::start(&mut Command::new(guardian_program))
            .context("cannot start mutest's own guardian process")?;
        Ok(Scratch {
            folder,
            _guardian: guardian,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// The system's temporary folder, unless its path has a space. Cargo splits the path of a test
/// runner at spaces, and would then not find the launcher.
fn parent_folder() -> PathBuf {
    let usual = std::env::temp_dir();
    let has_space = usual.to_string_lossy().contains(char::is_whitespace);
    if cfg!(unix) && has_space {
        return PathBuf::from("/tmp");
    }
    usual
}
