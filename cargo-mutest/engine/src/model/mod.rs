//! The values that the steps of a run pass on. Nothing here does I/O.

pub mod confinement;
pub mod context;
pub mod cost;
pub mod event;
pub mod exit;
pub mod mutant;
pub mod other_edit;
pub mod sharing;
pub mod string_change;
pub mod text;
pub mod verdict;
