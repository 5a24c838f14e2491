//! Decides whether the tests detect each mutant.
//!
//! Start with [`kill`], which is the rule. [`whole_suite`] follows it with one `cargo test` after
//! another, and [`plain_edit`] does so without switches. The rest makes the default runner fast:
//! [`trace`] learns which tests reach each mutant, [`trial`] runs only those, and [`schedule`]
//! runs many trials at once.

pub mod kill;
pub mod plain_edit;
pub mod schedule;
pub mod trace;
pub mod trial;
pub mod whole_suite;
