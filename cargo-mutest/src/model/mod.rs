//! The values that the steps of a run pass on. Nothing here does I/O.

pub mod exit;
pub mod text;
pub mod verdict;
