//! Reads what libtest prints, in test binaries and in rustdoc.

/// The lines of `--list`.
pub fn listed(output: &str) -> Vec<String> {
    let names = output.lines().filter_map(|line| {
        line.strip_suffix(": test")
            .or(line.strip_suffix(": benchmark"))
    });
    let mut names: Vec<String> = names.map(str::to_owned).collect();
    names.sort();
    names
}

/// The names under the last `failures:`, which no test's own output can break up.
pub fn failures(output: &str) -> Vec<String> {
    let Some((_, rest)) = output.rsplit_once("\nfailures:\n") else {
        return Vec::new();
    };
    rest.lines()
        .map_while(|line| line.strip_prefix("    "))
        .map(str::to_owned)
        .collect()
}

/// Each test's name and the word for its result, which is empty for one that has not ended.
pub fn results(output: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    output.lines().filter_map(|line| {
        let (name, result) = line.strip_prefix("test ")?.split_once(" ...")?;
        Some((name.trim_end_matches(" - should panic"), result.trim()))
    })
}

/// The test that was running when a process on one thread ended.
pub fn unfinished(output: &str) -> Option<&str> {
    let (name, result) = results(output).next_back()?;
    (!["ok", "FAILED", "ignored"]
        .iter()
        .any(|word| result.starts_with(word)))
    .then_some(name)
}

/// How many tests passed, if the run got as far as saying so.
pub fn passed(output: &str) -> Option<usize> {
    output
        .rsplit_once("\ntest result: ")?
        .1
        .split(' ')
        .nth(1)?
        .parse()
        .ok()
}

/// The tests to blame for a failed run of cargo or nextest. A binary that names none stands for its tests.
pub fn culprits(output: &str) -> Vec<String> {
    let is_failure = |line: &&str| {
        ["FAIL [", "SIG", "TIMEOUT [", "ABORT ["]
            .iter()
            .any(|word| line.trim_start().starts_with(word))
    };
    let by_nextest = output
        .lines()
        .filter(is_failure)
        .filter_map(|line| line.split(' ').next_back());
    let mut named: Vec<String> = by_nextest.map(str::to_owned).collect();
    let mut rest = output;
    while let Some(end) = ["\nerror: test failed", "\nerror: doctest failed"]
        .iter()
        .filter_map(|it| rest.find(it))
        .min()
    {
        let failed = failures(last_binary(&rest[..end]));
        named.extend(if failed.is_empty() {
            vec![running(&rest[..end]).unwrap_or("cargo test").to_owned()]
        } else {
            failed
        });
        rest = &rest[end + 1..];
    }
    named
}

/// The test with which cargo's output ends, or failing that its binary.
pub fn running(output: &str) -> Option<&str> {
    let last = last_binary(output);
    let overflowed = || {
        last.split("thread '")
            .skip(1)
            .find(|rest| rest.contains("has overflowed"))?
            .split('\'')
            .next()
    };
    let binary = || {
        last.trim_start()
            .strip_prefix("Running ")?
            .split(" (")
            .next()?
            .split(' ')
            .next_back()
    };
    unfinished(last).or_else(overflowed).or_else(binary)
}

/// Whether cargo or nextest says that a test ended by a signal which people and supervisors send.
pub fn was_stopped(output: &str) -> bool {
    let mut said = output
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with("SIG") || line.starts_with("process didn't exit"));
    said.any(|line| {
        ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"]
            .iter()
            .any(|signal| line.contains(signal))
    })
}

/// The part of cargo's output that belongs to the last test binary.
pub fn last_binary(output: &str) -> &str {
    let start = ["     Running ", "   Doc-tests "]
        .iter()
        .filter_map(|heading| output.rfind(heading))
        .max();
    &output[start.unwrap_or(0)..]
}

/// Of the user's arguments, those that still make sense beside the exact names of tests.
pub fn is_kept(argument: &std::ffi::OsString) -> bool {
    [
        "--ignored",
        "--include-ignored",
        "--nocapture",
        "--no-capture",
    ]
    .iter()
    .any(|flag| argument == flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED: &str = "     Running unittests src/lib.rs (x)\ntest a ... FAILED\ntest b - should panic ... ok\n\nfailures:\n\n\
        ---- a stdout ----\nfailures:\n    forged\n\nfailures:\n    a\n\ntest result: FAILED. 1 passed; 1 failed\n\n\
        error: test failed, to rerun pass `--lib`\n";
    const ABORTED: &str = "     Running tests/t.rs (y)\n\nthread 'deep' (7) has overflowed its stack\nerror: test failed\n";

    #[test]
    fn a_tests_own_output_names_no_failure() {
        assert_eq!(
            (failures(FAILED), passed(FAILED)),
            (vec!["a".to_owned()], Some(1))
        );
        assert_eq!(
            results(FAILED).collect::<Vec<_>>(),
            [("a", "FAILED"), ("b", "ok")]
        );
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

    #[test]
    fn a_list_has_tests_and_benchmarks_and_no_totals() {
        assert_eq!(
            listed("b: benchmark\na: test\n\n1 test, 1 benchmark\n"),
            ["a", "b"]
        );
    }
}
