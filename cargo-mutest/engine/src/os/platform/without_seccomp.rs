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

/// There is no supervisor, so this must not be called.
pub fn supervise<T: Send>(
    inside: &[PathBuf],
    allowed: Access,
    work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    observe(inside, allowed, drop, work)
}

/// This must not be called either.
pub fn observe<T: Send>(
    _inside: &[PathBuf],
    _allowed: Access,
    _on_use: impl FnMut(Resource),
    _work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Nor must this.
pub fn restrict<T: Send>(
    inside: &[PathBuf],
    _is_theirs: impl Fn(&Resource) -> bool,
    work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    supervise(inside, Access::NONE, work)
}
