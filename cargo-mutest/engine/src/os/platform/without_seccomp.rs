//! The stand-ins for systems that have neither the sandbox nor the supervisor. Those need Linux, and
//! a list of the processor's system calls.

use crate::model::confinement::{Access, Conduct};
use crate::model::sharing::Resource;
use std::io;
use std::path::PathBuf;

/// There is no sandbox, so there are no filters.
pub fn sandbox() -> Vec<Vec<u64>> {
    Vec::new()
}

pub fn can_supervise() -> bool {
    false
}

pub fn supervise<T: Send>(
    _inside: &[PathBuf],
    _allowed: Access,
    _on_use: impl FnMut(Resource),
    _work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    Err(io::ErrorKind::Unsupported.into())
}
