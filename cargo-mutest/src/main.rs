//! `cargo mutest`: build every mutant once, try each against the tests that reach it, and report.

mod cli;
mod exit;
mod files;
#[path = "../guest/macros/names.rs"]
mod names;
mod report;
mod text;

fn main() {}
