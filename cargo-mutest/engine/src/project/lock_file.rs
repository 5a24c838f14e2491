//! What mutest reads of `Cargo.lock`.

use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct LockFile {
    pub package: Vec<LockedPackage>,
}

#[derive(Deserialize)]
pub struct LockedPackage {
    pub name: String,
    pub version: String,
    /// Each is a name. Where that is ambiguous, a version follows, and perhaps a source.
    #[serde(default)]
    pub dependencies: Vec<String>,
}
