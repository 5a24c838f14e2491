//! Describes one program that `cargo test` would run.

use crate::cargo::hooks::launcher::Launch;

/// A test binary, a doctest, or rustdoc itself where it runs a library's doctests.
pub struct Suite {
    /// The name of the whole program, which stands in for tests that have no names of their own.
    pub name: String,
    /// The root source file of the program's cargo target.
    pub file: String,
    pub kind: Kind,
    /// libtest's names for the tests, if the program can list them.
    pub tests: Vec<String>,
    pub launch: Launch,
}

/// What sort of program a suite is, which decides how its tests can be chosen and told apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An ordinary test binary, which can list its tests and run any of them.
    Libtest,
    /// Many doctests in one program, which names them as libtest does but takes no arguments.
    MergedDoctests,
    /// A single doctest.
    Doctest { should_panic: bool },
    /// A target with `harness = false`.
    Program,
}

impl Suite {
    /// Whether the user runs these tests on one thread, and therefore in a fixed order.
    pub fn is_in_order(&self) -> bool {
        let arguments = &self.launch.arguments;
        let has_joined_flag = arguments.iter().any(|word| word == "--test-threads=1");
        let has_split_flag = arguments
            .array_windows()
            .any(|[flag, value]| flag == "--test-threads" && value == "1");
        let has_variable = self
            .launch
            .variable("RUST_TEST_THREADS")
            .is_some_and(|threads| threads == "1");
        has_joined_flag || has_split_flag || has_variable
    }
}
