//! File operations whose errors name the path, and the digest used for ids and stamps.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn make_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Replaces `path` in one step, so that a full disk or a crash leaves the earlier file whole.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |out| Ok(out.write_all(content.as_ref())?))
}

/// Like [`write`], for content too large to hold twice.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    make_dir(folder)?;
    let attempt = || -> Result<()> {
        // `File::create` respects the umask, where a plain temporary file is private.
        let file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        out.into_inner().map_err(|e| e.into_error())?.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Sixteen hex digits that are the same on every machine and in every release.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(content.as_ref()))
}

/// The path with its links resolved, in the form that other programs accept on Windows too.
pub fn real(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("cannot find {}", path.display()))
}

pub fn empty(path: &Path) -> Result<()> {
    fs::write(path, "").with_context(|| format!("cannot write {}", path.display()))
}

/// Leaves an empty folder, whatever was there.
pub fn clear_dir(path: &Path) -> Result<()> {
    remove(path)?;
    make_dir(path)
}

/// A test that closes a folder, to see a write fail, may itself fail before it opens it again.
pub fn open_folders(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        crate::os::platform::open_folder(path);
        path.read_dir().into_iter().flatten().flatten().for_each(|entry| open_folders(&entry.path()));
    }
}

pub fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            open_folders(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// The copy gets the time of now.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let attempt = |out: &mut dyn Write| Ok(std::io::copy(&mut fs::File::open(from)?, out).map(drop)?);
    write_with(to, attempt)
}

/// Replaces whatever is at `link`.
pub fn link(target: &Path, link: &Path) -> Result<()> {
    remove(link)?;
    super::platform::symlink(target, link).with_context(|| format!("cannot create {}", link.display()))
}

/// A second name for a file, or a copy where the two lie on different disks.
pub fn duplicate(from: &Path, to: &Path) -> Result<()> {
    if Stamp::of(from) == Stamp::of(to) {
        return Ok(());
    }
    make_dir(to.parent().unwrap_or(to))?;
    // Compilers and test runners do this at the same time, so the name must never be half there.
    let copy = |path: &Path| {
        fs::copy(from, path).and_then(|_| fs::File::open(path)?.set_modified(from.metadata()?.modified()?))
    };
    let make = |path: &Path| fs::hard_link(from, path).or_else(|_| copy(path));
    let made = tempfile::Builder::new().make_in(to.parent().unwrap_or(to), make);
    // Renaming one link onto another of the same file leaves both, so the first is removed after.
    made.and_then(|file| fs::rename(file.path(), to)).with_context(|| format!("cannot create {}", to.display()))
}

/// Waits for a lock, which lasts as long as the file is open.
pub fn lock(path: &Path, awaited: &str) -> Result<fs::File> {
    let file = fs::File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    let mut has_said = false;
    while let Err(error) = file.try_lock() {
        ensure!(matches!(error, fs::TryLockError::WouldBlock), "cannot lock {}: {error}", path.display());
        if !std::mem::replace(&mut has_said, true) {
            crate::console::step("Waiting", awaited);
        }
        crate::os::process::check_interrupt()?;
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(file)
}

/// What mutest has learned and can learn again, so that anything unreadable counts as nothing.
pub fn recall<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn store(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_vec(value)?)
}

/// Tells one state of a file from another without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    length: u64,
    pub modified: SystemTime,
    mode: u32,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        let found = path.symlink_metadata().ok()?;
        Some(Stamp { length: found.len(), modified: found.modified().ok()?, mode: crate::os::platform::mode(&found) })
    }
}
