//! Files, processes and threads.

pub mod files;
pub mod locks;
pub mod platform;
pub mod process;
