//! Two ways to notice that something has changed: a file's metadata, and a digest of content.

use crate::os::platform;
use serde::{Deserialize, Serialize};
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
