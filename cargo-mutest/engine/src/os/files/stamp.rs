//! Two ways to notice that something has changed: a file's metadata, and a digest of content.

use crate::os::platform;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::SystemTime;

/// The metadata that distinguishes one state of a file from another without reading the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    length: u64,
    pub modified: SystemTime,
    mode: u32,
}

impl Stamp {
    /// The stamp of whatever is at the path, if anything is. A link is not followed.
    pub fn of(path: &Path) -> Option<Stamp> {
        let metadata = path.symlink_metadata().ok()?;
        Some(Stamp {
            length: metadata.len(),
            modified: metadata.modified().ok()?,
            mode: platform::mode(&metadata),
        })
    }
}

/// A hash of sixteen hex digits. Mutant ids are made from it, so it must be the same on every
/// machine and in every release.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(content.as_ref()))
}

/// The [`digest`] of a file, which may be too large to hold in memory.
pub fn digest_of_file(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::new(File::open(path)?);
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    loop {
        let piece = reader.fill_buf()?;
        if piece.is_empty() {
            return Ok(format!("{:016x}", hasher.digest()));
        }
        hasher.update(piece);
        let length = piece.len();
        reader.consume(length);
    }
}
