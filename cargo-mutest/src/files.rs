//! File operations whose errors name the path, and the digest used for ids and stamps.

use anyhow::{Context, Result};
use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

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
