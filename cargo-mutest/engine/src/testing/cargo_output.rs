//! Reads what a whole run of `cargo test` or of nextest prints, which spans many test binaries.

use super::libtest;

/// The words with which nextest begins the line of a test that did not pass.
const NEXTEST_FAILURES: [&str; 4] = ["FAIL [", "SIG", "TIMEOUT [", "ABORT ["];
/// What cargo prints before it starts a binary.
const BINARY_HEADINGS: [&str; 2] = ["     Running ", "   Doc-tests "];
/// What cargo prints after a binary has failed.
const BINARY_FAILURES: [&str; 2] = ["\nerror: test failed", "\nerror: doctest failed"];
/// The signals that people and supervisors send, as opposed to those of a crash.
const OUTSIDE_SIGNALS: [&str; 5] = ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"];

/// The tests to blame for a failed run. A binary that names no failed test stands for its tests.
pub fn culprits(output: &str) -> Vec<String> {
    let mut culprits = nextest_failures(output);
    let mut rest = output;
    while let Some(end) = first_binary_failure(rest) {
        let until_failure = &rest[..end];
        let failed = libtest::failures(last_binary(until_failure));
        if failed.is_empty() {
            let culprit = running(until_failure).unwrap_or("cargo test");
            culprits.push(culprit.to_owned());
        } else {
            culprits.extend(failed);
        }
        rest = &rest[end + 1..];
    }
    culprits
}

/// The names at the end of lines such as `FAIL [   0.004s] (1/2) shop tests::a`.
fn nextest_failures(output: &str) -> Vec<String> {
    let mut names = Vec::new();
    for line in output.lines().map(str::trim_start) {
        let is_failure = NEXTEST_FAILURES.iter().any(|word| line.starts_with(word));
        if is_failure && let Some(name) = line.split(' ').next_back() {
            names.push(name.to_owned());
        }
    }
    names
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

/// Whether a test was ended by a signal that people and supervisors send.
pub fn was_stopped(output: &str) -> bool {
    output.lines().map(str::trim_start).any(|line| {
        let reports_end = line.starts_with("SIG") || line.starts_with("process didn't exit");
        reports_end && OUTSIDE_SIGNALS.iter().any(|signal| line.contains(signal))
    })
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

    #[test]
    fn each_binary_that_failed_has_a_culprit() {
        assert_eq!(culprits(&[FAILED, ABORTED].concat()), ["a", "deep"]);
        assert_eq!(
            culprits("     Running tests/own.rs (z)\nerror: test failed\n"),
            ["tests/own.rs"]
        );
        assert_eq!(
            culprits("        FAIL [   0.004s] (1/2) shop tests::a\nerror: test run failed\n"),
            ["tests::a"]
        );
    }
}
