//! Reads what a whole run of `cargo test` or of nextest prints, which spans many test binaries.

use super::libtest;

/// What nextest prints before its list of failures, and after all of the tests' own output.
const NEXTEST_SUMMARY: &str = "\n     Summary [";
/// What cargo prints before it starts a binary.
const BINARY_HEADINGS: [&str; 2] = ["     Running ", "   Doc-tests "];
/// What cargo prints after a binary has failed.
const BINARY_FAILURES: [&str; 2] = ["\nerror: test failed", "\nerror: doctest failed"];
/// The signals that people and supervisors send, as opposed to those of a crash.
const OUTSIDE_SIGNALS: [&str; 5] = ["KILL", "TERM", "INT", "HUP", "QUIT"];

/// A test, or a whole binary, that did not pass.
#[derive(Debug, PartialEq)]
pub struct Failure {
    pub name: String,
    /// It was ended by a signal that people and supervisors send.
    pub was_stopped: bool,
}

/// The failures in a run of `cargo test`. A binary that names no failed test stands for its tests.
///
/// The last binary comes first. A test may print what looks like cargo's words, but cargo's own
/// come after all that the binary has printed.
pub fn cargo_failures(output: &str) -> Vec<Failure> {
    let mut failures = Vec::new();
    let mut rest = output;
    while let Some(end) = first_binary_failure(rest) {
        let until_failure = &rest[..end];
        rest = &rest[end + 1..];
        let mut names = libtest::failures(last_binary(until_failure));
        let was_stopped = names.is_empty() && blames_outside_signal(rest);
        if names.is_empty() {
            names.push(running(until_failure).unwrap_or("cargo test").to_owned());
        }
        let of_binary = names.into_iter().map(|name| Failure { name, was_stopped });
        failures.splice(..0, of_binary);
    }
    failures
}

/// Whether the cause that cargo gives in this error is one of the [`OUTSIDE_SIGNALS`].
fn blames_outside_signal(error: &str) -> bool {
    let mut lines = error.lines().skip(1).filter(|line| !line.is_empty());
    if lines.next() != Some("Caused by:") {
        return false;
    }
    let cause = lines.next().unwrap_or_default();
    let names_signal = |signal: &&str| cause.contains(&format!(", SIG{signal}"));
    OUTSIDE_SIGNALS.iter().any(names_signal)
}

/// The failures in a run of nextest. A test that has passed on a retry is not among them.
pub fn nextest_failures(output: &str) -> Vec<Failure> {
    let Some((_, summary)) = output.rsplit_once(NEXTEST_SUMMARY) else {
        return Vec::new();
    };
    let lines = summary.lines().skip(1);
    lines.filter_map(nextest_failure).collect()
}

/// Reads a line such as `TRY 2 FAIL [   0.004s] (1/2) shop tests::a`. Old versions lack `(1/2)`.
fn nextest_failure(line: &str) -> Option<Failure> {
    let (status, rest) = line.trim_start().split_once(" [")?;
    if status.starts_with("FLAKY") {
        return None;
    }
    let (_time, mut test) = rest.split_once("] ")?;
    if test.starts_with('(') {
        test = test.split_once(") ")?.1;
    }
    let (_binary, name) = test.trim_start().split_once(' ')?;
    let signal = status.rsplit(' ').next()?.trim_start_matches("SIG");
    Some(Failure {
        name: name.trim().to_owned(),
        was_stopped: OUTSIDE_SIGNALS.contains(&signal),
    })
}

/// The offset at which cargo first says that a binary has failed.
fn first_binary_failure(output: &str) -> Option<usize> {
    BINARY_FAILURES
        .iter()
        .filter_map(|message| output.find(message))
        .min()
}

/// The test that was running at the end of the output, or failing that the file of its binary.
pub fn running(output: &str) -> Option<&str> {
    let binary_output = last_binary(output);
    libtest::unfinished(binary_output)
        .or_else(|| overflowed_thread(binary_output))
        .or_else(|| source_file(binary_output))
}

/// The name in `thread 'deep' has overflowed its stack`. libtest names each thread for its test.
fn overflowed_thread(binary_output: &str) -> Option<&str> {
    let mut messages = binary_output.split("thread '").skip(1);
    let overflow = messages.find(|message| message.contains("has overflowed"))?;
    overflow.split('\'').next()
}

/// The file in a heading such as `Running unittests src/lib.rs (target/debug/deps/shop-1f)`.
fn source_file(binary_output: &str) -> Option<&str> {
    let heading = binary_output.trim_start().strip_prefix("Running ")?;
    let target = heading.split(" (").next()?;
    target.split(' ').next_back()
}

/// The part of the output that belongs to the last test binary.
pub fn last_binary(output: &str) -> &str {
    let start = BINARY_HEADINGS
        .iter()
        .filter_map(|heading| output.rfind(heading))
        .max();
    &output[start.unwrap_or(0)..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::libtest::tests::FAILED;

    const ABORTED: &str = "     Running tests/t.rs (y)

thread 'deep' (7) has overflowed its stack
error: test failed
";

    const STOPPED: &str = "     Running tests/t.rs (y)
error: test failed, to rerun pass `--test t`

Caused by:
  process didn't exit successfully: `y` (signal: 9, SIGKILL: kill)
";

    /// The names of the failures, with a mark after each that was stopped from outside.
    fn described(failures: Vec<Failure>) -> Vec<String> {
        let describe = |failure: Failure| {
            let mark = if failure.was_stopped { " stopped" } else { "" };
            failure.name + mark
        };
        failures.into_iter().map(describe).collect()
    }

    #[test]
    fn each_binary_that_failed_has_a_culprit() {
        let failures = |output: &str| described(cargo_failures(output));
        assert_eq!(failures(&[FAILED, ABORTED].concat()), ["deep", "a"]);
        assert_eq!(failures(STOPPED), ["tests/t.rs stopped"]);
        assert_eq!(
            failures("     Running tests/own.rs (z)\nerror: test failed\n"),
            ["tests/own.rs"]
        );
    }

    #[test]
    fn a_test_that_prints_the_words_of_cargo_or_nextest_is_still_the_culprit() {
        let with_output = |text: &str| FAILED.replace("failures:\n    forged", text);
        let signals = with_output("SIGKILL was sent\nprocess didn't exit: SIGTERM");
        assert_eq!(described(cargo_failures(&signals)), ["a"]);
        assert_eq!(described(cargo_failures(&with_output(STOPPED)))[0], "a");
    }

    #[test]
    fn only_the_summary_of_nextest_counts_with_or_without_retries() {
        let output = "  TRY 1 FAIL [   0.031s] (───) shop lucky
    SIGNAL received
        FAIL [   0.001s] shop forged
     Summary [   0.958s] 6 tests run: 2 passed (1 flaky), 4 failed, 0 skipped
   FLAKY 2/2 [   0.031s] (2/6) shop lucky
  TRY 2 FAIL [   0.378s] (5/6) shop tests::a
  TRY 2 KILL [   0.079s] ( 3/16) shop::cli b
     SIGABRT [   0.052s] (1/6) shop c [with spaces]
     SIGTERM [   0.011s] shop d
error: test run failed
";
        assert_eq!(
            described(nextest_failures(output)),
            ["tests::a", "b stopped", "c [with spaces]", "d stopped"]
        );
    }
}
