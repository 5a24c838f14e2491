//! The engine's dealings with the operating system: files, processes, signals and threads.

pub mod files;
pub mod interrupt;
pub mod locks;
pub mod platform;
pub mod process;
pub mod secrets;
