//! Notices when a test compiles a mutated file without its switches, as by starting rustc itself.
//!
//! Each mutated file ends in an item that only such a compilation keeps. The item includes a small
//! file, the *sentinel*, whose time of last access then shows that it was read.

use crate::cargo::hooks::wrapper::NEVER_RUN;
use crate::os::files;
use anyhow::{Context, Result};
use mutest_protocol::ATTRIBUTE;
use std::fs::FileTimes;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The folder of the sentinels, in that of the copy.
const FOLDER: &str = "sentinels";
/// A sentinel's time of last access is put back by this much. Linux updates only an old one.
const AGE: Duration = Duration::from_secs(3600);

pub struct Sentinels {
    folder: PathBuf,
}

impl Sentinels {
    pub fn new(folder_of_copy: &Path) -> Sentinels {
        Sentinels {
            folder: folder_of_copy.join(FOLDER),
        }
    }

    /// The item for the end of the mutated file with this path.
    pub fn item_for(&self, path: &str) -> String {
        let harmless = format!("any({ATTRIBUTE}, {NEVER_RUN}, doc, doctest)");
        let sentinel = self.sentinel_of(path).display().to_string();
        format!("#[cfg(not({harmless}))] const _: &[u8] = include_bytes!({sentinel:?});\n")
    }

    /// Marks the sentinels of these files as unread. That also makes them new, so a test that has
    /// kept its build from an earlier run compiles it again.
    pub fn reset<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Result<()> {
        files::make_dir(&self.folder)?;
        let unread = FileTimes::new().set_accessed(SystemTime::now() - AGE);
        for path in paths {
            let sentinel = self.sentinel_of(path);
            let failure = || format!("cannot write {}", sentinel.display());
            let mut file = files::create(&sentinel)?;
            file.write_all(path.as_bytes()).with_context(failure)?;
            file.set_times(unread).with_context(failure)?;
        }
        Ok(())
    }

    /// Whether the file's sentinel has been read since it was reset. Elsewhere than on Linux the
    /// answer is no, since indexers and virus scanners read every new file there.
    pub fn was_read(&self, path: &str) -> bool {
        let Ok(metadata) = self.sentinel_of(path).metadata() else {
            return false;
        };
        let (Ok(accessed), Ok(modified)) = (metadata.accessed(), metadata.modified()) else {
            return false;
        };
        cfg!(target_os = "linux") && accessed >= modified
    }

    fn sentinel_of(&self, path: &str) -> PathBuf {
        self.folder.join(files::digest(path))
    }
}
