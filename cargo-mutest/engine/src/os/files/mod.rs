//! File operations whose errors name the path.
//!
//! Every write of the runner goes through this module, which refuses any path that mutest does not
//! [`own`].
#![expect(clippy::disallowed_methods, reason = "this is the one place for them")]

mod ownership;
mod stamp;

pub use ownership::{normalised, own};
pub use stamp::{Stamp, digest, digest_of_file};

use super::{interrupt, platform};
use crate::progress;
use anyhow::{Context, Result, bail, ensure};
use ownership::{check_content, check_name};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, DirEntry, File, TryLockError};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The pause between two tries to take a lock.
const LOCK_PAUSE: Duration = Duration::from_millis(50);

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The entries of a folder that can be read. A missing or unreadable folder has none.
pub fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// The path with its links resolved, in a form that other programs accept on Windows too.
pub fn real(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("cannot find {}", path.display()))
}

/// Whether the path is a folder itself, and not a link to one.
pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Creates a folder and its parents, unless it exists.
pub fn make_dir(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    check_name(path)?;
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Leaves an empty folder at the path, whatever was there.
pub fn clear_dir(path: &Path) -> Result<()> {
    remove(path)?;
    make_dir(path)
}

/// Replaces a file in one step, so that a full disk or a crash leaves the earlier file whole.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |out| Ok(out.write_all(content.as_ref())?))
}

/// Works like [`write()`], for content that is too large to hold in memory twice.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    check_name(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    make_dir(folder)?;
    let replace = || -> Result<()> {
        // `File::create_new` respects the umask, whereas a plain temporary file is private.
        let temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        let mut out = BufWriter::new(temporary);
        fill(&mut out)?;
        let temporary = out.into_inner().map_err(|error| error.into_error())?;
        temporary.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Fails if a file cannot be written, or is marked as read-only, which would not stop root.
pub fn ensure_writable(path: &Path) -> Result<()> {
    let shown = path.display();
    let is_read_only = path
        .metadata()
        .is_ok_and(|found| found.permissions().readonly());
    ensure!(
        !is_read_only,
        "{shown} is read-only; make it writable first"
    );
    let opened = File::options().write(true).open(path);
    opened.with_context(|| format!("cannot write {shown}"))?;
    Ok(())
}

/// Gives a user's file a content that is at least as long as its present one. It stays the same
/// file, and so keeps its owner, its mode and its links.
pub fn lengthen(path: &Path, content: &[u8]) -> Result<()> {
    check_content(path)?;
    let overwrite = || -> Result<()> {
        let mut file = File::options().write(true).open(path)?;
        let old_length = file.seek(SeekFrom::End(0))?;
        let (start, end) = content
            .split_at_checked(usize::try_from(old_length)?)
            .context("it has changed meanwhile")?;
        // The end is written first, so that a full disk leaves the earlier content whole.
        if let Err(error) = file.write_all(end) {
            file.set_len(old_length)?;
            return Err(error.into());
        }
        file.rewind()?;
        Ok(file.write_all(start)?)
    };
    overwrite().with_context(|| format!("cannot write {}", path.display()))
}

/// Leaves an empty file at the path.
pub fn empty(path: &Path) -> Result<()> {
    create(path)?;
    Ok(())
}

/// Opens an empty file for writing. An existing file is truncated, and stays the same file.
pub fn create(path: &Path) -> Result<File> {
    check_content(path)?;
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Opens a new, empty file for writing, in place of any earlier one. This is for files that each
/// job writes anew: ext4 sends a file that was truncated to the disk as soon as it is closed.
pub fn create_anew(path: &Path) -> Result<File> {
    check_name(path)?;
    if fs::remove_file(path).is_err() {
        return create(path);
    }
    File::create_new(path).with_context(|| format!("cannot write {}", path.display()))
}

pub fn open_to_append(path: &Path) -> Result<File> {
    check_content(path)?;
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Gives the owner full access to a folder and to every folder below it.
///
/// A test may take away a folder's permissions to see a write fail. If a mutant then makes that
/// test fail, the test never gives them back.
pub fn open_folders(path: &Path) {
    if !is_real_folder(path) || check_name(path).is_err() {
        return;
    }
    platform::open_folder(path);
    for entry in entries(path) {
        open_folders(&entry.path());
    }
}

/// Removes a file, a link or a whole folder, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    check_name(path)?;
    let removed = if found.is_dir() {
        remove_folder(path)
    } else {
        remove_file_or_link(path)
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

fn remove_folder(path: &Path) -> io::Result<()> {
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    open_folders(path);
    fs::remove_dir_all(path)
}

fn remove_file_or_link(path: &Path) -> io::Result<()> {
    let removed = fs::remove_file(path);
    // On Windows, a link to a folder must be removed as a folder.
    if removed.is_err() && fs::remove_dir(path).is_ok() {
        return Ok(());
    }
    removed
}

/// Copies a file. The copy's modification time is now, which `fs::copy` ensures only on some
/// systems.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    check_name(to)?;
    remove(to)?;
    make_dir(to.parent().unwrap_or(to))?;
    copy_content(from, to)
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?;
    Ok(())
}

/// Copies a file's bytes and permissions. It returns the copy still open for writing, which Windows
/// needs for setting the copy's time.
fn copy_content(from: &Path, to: &Path) -> io::Result<File> {
    let mut original = File::open(from)?;
    let mut copy = File::create_new(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_permissions(original.metadata()?.permissions())?;
    Ok(copy)
}

/// Replaces whatever is at `link` with a symbolic link to `target`.
pub fn link(target: &Path, link: &Path) -> Result<()> {
    check_name(link)?;
    remove(link)?;
    platform::symlink(target, link).with_context(|| format!("cannot create {}", link.display()))
}

/// Gives a file a second name, or copies it where the two names lie on different disks.
pub fn duplicate(from: &Path, to: &Path) -> Result<()> {
    if Stamp::of(from) == Stamp::of(to) {
        return Ok(());
    }
    check_name(to)?;
    let folder = to.parent().unwrap_or(to);
    make_dir(folder)?;
    // Several compilers and test runners do this at once, so `to` must appear in one step.
    let replace = || {
        let temporary =
            tempfile::Builder::new().make_in(folder, |name| link_or_copy(from, name))?;
        // Renaming one link onto another of the same file leaves both. `persist` would then keep
        // the temporary name, whereas dropping `temporary` removes it.
        fs::rename(temporary.path(), to)
    };
    replace().with_context(|| format!("cannot create {}", to.display()))
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    if fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    let copy = copy_content(from, to)?;
    copy.set_modified(from.metadata()?.modified()?)
}

/// Takes a lock, which lasts for as long as the returned file is open. If another process has the
/// lock, the user is shown "Waiting" and then `awaited`.
pub fn lock(path: &Path, awaited: &str) -> Result<File> {
    let file = create(path)?;
    let mut has_announced_wait = false;
    while let Err(error) = file.try_lock() {
        if !matches!(error, TryLockError::WouldBlock) {
            bail!("cannot lock {}: {error}", path.display());
        }
        if !has_announced_wait {
            progress::step("Waiting", awaited);
            has_announced_wait = true;
        }
        interrupt::check()?;
        std::thread::sleep(LOCK_PAUSE);
    }
    Ok(file)
}

/// Writes a value as JSON.
pub fn store(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_vec(value)?)
}

/// Reads a value that [`store`] wrote. It is for caches, which mutest can fill again, so an
/// unreadable file counts as a missing one.
pub fn recall<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let json = fs::read(path).ok()?;
    serde_json::from_slice(&json).ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_write_leaves_our_folders_by_a_link_or_by_dots() {
        let outside = tempfile::tempdir().unwrap();
        let ours = outside.path().join("ours");
        let theirs = outside.path().join("theirs");
        fs::create_dir(&theirs).unwrap();
        fs::write(theirs.join("file"), "theirs").unwrap();
        own(&ours);
        write(&ours.join("new/file"), "ours").unwrap();
        link(&theirs, &ours.join("folder")).unwrap();
        link(&theirs.join("file"), &ours.join("file")).unwrap();

        for escape in ["folder/file", "../theirs/file", "missing/../../theirs/file"] {
            let path = ours.join(escape);
            assert!(write(&path, "").is_err(), "{escape}");
            assert!(empty(&path).is_err(), "{escape}");
            assert!(copy(&ours.join("new/file"), &path).is_err(), "{escape}");
        }
        assert!(remove(&ours.join("folder/file")).is_err());
        assert!(empty(&ours.join("file")).is_err());

        remove(&ours).unwrap();
        assert_eq!(read(&theirs.join("file")).unwrap(), "theirs");
    }
}
