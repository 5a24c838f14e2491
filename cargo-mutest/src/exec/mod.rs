//! The ways to run tests.

pub mod plain;
