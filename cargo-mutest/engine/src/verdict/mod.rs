//! Decides whether the tests detect each mutant.

pub mod plain_edit;
pub mod schedule;
pub mod trace;
pub mod trial;
