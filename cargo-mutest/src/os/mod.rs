//! Files, processes and threads.

pub mod files;
pub mod platform;
pub mod process;
pub mod workers;
