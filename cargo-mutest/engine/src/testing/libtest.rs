//! Reads what libtest prints, in test binaries and in rustdoc.

use std::ffi::OsString;

/// The words with which libtest ends the line of a test that has finished.
const RESULT_WORDS: [&str; 3] = ["ok", "FAILED", "ignored"];

/// The user's flags that still make sense beside the exact names of tests.
const KEPT_FLAGS: [&str; 4] = [
    "--ignored",
    "--include-ignored",
    "--nocapture",
    "--no-capture",
];

/// One line such as `test parses_dates ... ok`.
#[derive(Debug, PartialEq)]
pub struct TestLine<'a> {
    pub name: &'a str,
    /// What follows the dots. It is empty for a test that has not ended.
    pub result: &'a str,
}

/// The sorted names of the tests and benchmarks in the output of `--list`.
pub fn listed(output: &str) -> Vec<String> {
    let mut names = Vec::new();
    for line in output.lines() {
        let test = line.strip_suffix(": test");
        let benchmark = line.strip_suffix(": benchmark");
        if let Some(name) = test.or(benchmark) {
            names.push(name.to_owned());
        }
    }
    names.sort();
    names
}

/// The names of the tests that failed. They come from the last `failures:` list, which libtest
/// prints after all of the tests' own output.
pub fn failures(output: &str) -> Vec<String> {
    let Some((_, list)) = output.rsplit_once("\nfailures:\n") else {
        return Vec::new();
    };
    list.lines()
        .map_while(|line| line.strip_prefix("    "))
        .map(str::to_owned)
        .collect()
}

/// The line of each test that has started.
pub fn test_lines(output: &str) -> impl DoubleEndedIterator<Item = TestLine<'_>> {
    output.lines().filter_map(|line| {
        let (name, result) = line.strip_prefix("test ")?.split_once(" ...")?;
        Some(TestLine {
            name: name.trim_end_matches(" - should panic"),
            result: result.trim(),
        })
    })
}

/// The test that was running when a process with one test thread ended.
pub(super) fn unfinished(output: &str) -> Option<&str> {
    let last = test_lines(output).next_back()?;
    let has_ended = RESULT_WORDS
        .iter()
        .any(|word| last.result.starts_with(word));
    if has_ended { None } else { Some(last.name) }
}

/// How many tests passed, if the run got as far as a line such as `test result: ok. 3 passed`.
pub fn passed(output: &str) -> Option<usize> {
    let (_, summary) = output.rsplit_once("\ntest result: ")?;
    let count = summary.split(' ').nth(1)?;
    count.parse().ok()
}

/// Whether one of the user's arguments is kept when mutest names the tests to run.
pub fn is_kept(argument: &OsString) -> bool {
    KEPT_FLAGS.iter().any(|flag| argument == flag)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The output of a run in which test `a` fails, and prints a list of failures of its own.
    pub const FAILED: &str = "     Running unittests src/lib.rs (x)
test a ... FAILED
test b - should panic ... ok

failures:

---- a stdout ----
failures:
    forged

failures:
    a

test result: FAILED. 1 passed; 1 failed

error: test failed, to rerun pass `--lib`
";

    #[test]
    fn a_tests_own_output_names_no_failure() {
        assert_eq!(failures(FAILED), ["a"]);
        assert_eq!(passed(FAILED), Some(1));
    }

    #[test]
    fn each_test_has_a_line_with_its_name_and_result() {
        let line = |name, result| TestLine { name, result };
        let lines: Vec<_> = test_lines(FAILED).collect();
        assert_eq!(lines, [line("a", "FAILED"), line("b", "ok")]);
    }

    #[test]
    fn the_test_that_was_running_is_the_one_without_a_result() {
        assert_eq!(unfinished("test a ... ok\ntest b ... "), Some("b"));
        assert_eq!(
            unfinished("test a ... ok\ntest b ... ignored, slow\n"),
            None
        );
    }

    #[test]
    fn a_list_has_tests_and_benchmarks_and_no_totals() {
        assert_eq!(
            listed("b: benchmark\na: test\n\n1 test, 1 benchmark\n"),
            ["a", "b"]
        );
    }
}
