//! A program that `cargo test` would run.

use crate::cargo::hooks::launcher::Launch;

pub struct Suite {
    /// The name of the whole program, where its tests have none.
    pub name: String,
    /// The root source file of its target.
    pub file: String,
    pub kind: Kind,
    /// libtest's names for its tests, if it can list them.
    pub tests: Vec<String>,
    pub launch: Launch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It can list its tests and run any of them.
    Libtest,
    /// It names its tests as libtest does, but takes no arguments.
    MergedDoctests,
    Doctest {
        should_panic: bool,
    },
    /// A target with `harness = false`.
    Program,
}

impl Suite {
    pub fn is_in_order(&self) -> bool {
        let arguments = self
            .launch
            .arguments
            .join(" ".as_ref())
            .to_string_lossy()
            .replace('=', " ")
            + " ";
        arguments.contains("--test-threads 1 ")
            || self
                .launch
                .variable("RUST_TEST_THREADS")
                .is_some_and(|n| n == "1")
    }
}
