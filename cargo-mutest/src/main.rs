//! `cargo mutest`: build every mutant once, try each against the tests that reach it, and report.

mod accept;
mod changes;
mod cli;
mod diff;
mod exit;
mod files;
mod merge;
#[path = "../guest/macros/names.rs"]
mod names;
mod progress;
mod report;
mod settings;
mod text;

fn main() {}
