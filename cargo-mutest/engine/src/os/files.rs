//! File operations whose errors name the path, and the digest used for ids and stamps. Every write
//! of the runner is here, and passes [`check`].
#![expect(clippy::disallowed_methods, reason = "this is the one place for them")]

use super::locks::lock as locked;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

/// The files and folders that we may write to, with their links resolved.
static OWNED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Allows writes to this path, and to all below it.
pub fn own(path: &Path) {
    let mut owned = locked(&OWNED);
    let places = [resolved(path), place(path)]
        .into_iter()
        .filter(|place| !owned.contains(place))
        .collect::<Vec<_>>();
    owned.extend(places);
}

/// Refuses a path that resolves outside our folders, as one does that leads through a link in a copy.
fn check(path: &Path) -> Result<()> {
    let place = place(path);
    let is_ours = locked(&OWNED).iter().any(|owned| place.starts_with(owned));
    ensure!(
        is_ours,
        "mutest will not write to {}, which is outside its own folders; please report this",
        place.display()
    );
    Ok(())
}

/// Where a name is. If it is a link, that is not followed, since we replace or remove the link itself.
fn place(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    path.parent().zip(path.file_name()).map_or_else(
        || resolved(&path),
        |(parent, name)| resolved(parent).join(name),
    )
}

/// With the links resolved in the part that exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    let found = path
        .ancestors()
        .find_map(|known| Some(real(known).ok()?.join(path.strip_prefix(known).ok()?)));
    normalised(&found.unwrap_or(path))
}

/// Takes `..` by the name, without following links, as cargo does.
pub fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn make_dir(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    check(path)?;
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Replaces `path` in one step, so that a full disk or a crash leaves the earlier file whole.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |out| Ok(out.write_all(content.as_ref())?))
}

/// Like [`write`], for content too large to hold twice.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    check(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    make_dir(folder)?;
    let attempt = || -> Result<()> {
        // `File::create` respects the umask, where a plain temporary file is private.
        let file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        out.into_inner()
            .map_err(|e| e.into_error())?
            .persist(path)?;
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
    create(path).map(drop)
}

/// An empty file, open for writing.
pub fn create(path: &Path) -> Result<fs::File> {
    check(&resolved(path))?;
    fs::File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

pub fn open_to_append(path: &Path) -> Result<fs::File> {
    check(&resolved(path))?;
    fs::File::options()
        .create(true)
        .append(true)
        .open(path)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Leaves an empty folder, whatever was there.
pub fn clear_dir(path: &Path) -> Result<()> {
    remove(path)?;
    make_dir(path)
}

/// A test that closes a folder, to see a write fail, may itself fail before it opens it again.
pub fn open_folders(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) && check(path).is_ok() {
        crate::os::platform::open_folder(path);
        path.read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| open_folders(&entry.path()));
    }
}

pub fn remove(path: &Path) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    check(path)?;
    let removed = match found.is_dir() {
        true => fs::remove_dir_all(path).or_else(|_| {
            open_folders(path);
            fs::remove_dir_all(path)
        }),
        // Windows takes a link to a folder for a folder.
        false => fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error)),
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// The copy gets the time of now, which `fs::copy` gives it only on some systems.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    check(to)?;
    remove(to)?;
    make_dir(to.parent().unwrap_or(to))?;
    copy_content(from, to)
        .map(drop)
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// Returns the copy open for writing, which Windows needs for setting its time.
fn copy_content(from: &Path, to: &Path) -> std::io::Result<fs::File> {
    let (mut original, mut copy) = (fs::File::open(from)?, fs::File::create_new(to)?);
    std::io::copy(&mut original, &mut copy)?;
    copy.set_permissions(original.metadata()?.permissions())
        .map(|()| copy)
}

/// Replaces whatever is at `link`.
pub fn link(target: &Path, link: &Path) -> Result<()> {
    check(link)?;
    remove(link)?;
    super::platform::symlink(target, link)
        .with_context(|| format!("cannot create {}", link.display()))
}

/// A second name for a file, or a copy where the two lie on different disks.
pub fn duplicate(from: &Path, to: &Path) -> Result<()> {
    if Stamp::of(from) == Stamp::of(to) {
        return Ok(());
    }
    check(to)?;
    make_dir(to.parent().unwrap_or(to))?;
    // Compilers and test runners do this at the same time, so the name must never be half there.
    let copy = |path: &Path| copy_content(from, path)?.set_modified(from.metadata()?.modified()?);
    let make = |path: &Path| fs::hard_link(from, path).or_else(|_| copy(path));
    let made = tempfile::Builder::new().make_in(to.parent().unwrap_or(to), make);
    // Renaming one link onto another of the same file leaves both, so the first is removed after.
    made.and_then(|file| fs::rename(file.path(), to))
        .with_context(|| format!("cannot create {}", to.display()))
}

/// Waits for a lock, which lasts as long as the file is open.
pub fn lock(path: &Path, awaited: &str) -> Result<fs::File> {
    let file = create(path)?;
    let mut has_said = false;
    while let Err(error) = file.try_lock() {
        ensure!(
            matches!(error, fs::TryLockError::WouldBlock),
            "cannot lock {}: {error}",
            path.display()
        );
        if !std::mem::replace(&mut has_said, true) {
            crate::progress::step("Waiting", awaited);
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
        Some(Stamp {
            length: found.len(),
            modified: found.modified().ok()?,
            mode: crate::os::platform::mode(&found),
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_write_leaves_our_folders_by_a_link_or_by_dots() {
        let outside = tempfile::tempdir().unwrap();
        let [ours, theirs] = ["ours", "theirs"].map(|name| outside.path().join(name));
        fs::create_dir(&theirs).unwrap();
        fs::write(theirs.join("file"), "theirs").unwrap();
        own(&ours);
        write(&ours.join("new/file"), "ours").unwrap();
        link(&theirs, &ours.join("folder")).unwrap();
        link(&theirs.join("file"), &ours.join("file")).unwrap();
        for path in ["folder/file", "../theirs/file", "missing/../../theirs/file"]
            .map(|path| ours.join(path))
        {
            assert!(
                write(&path, "").is_err()
                    && empty(&path).is_err()
                    && copy(&ours.join("new/file"), &path).is_err()
            );
        }
        assert!(remove(&ours.join("folder/file")).is_err() && empty(&ours.join("file")).is_err());
        remove(&ours).unwrap();
        assert_eq!(read(&theirs.join("file")).unwrap(), "theirs");
    }
}
