//! Reads what libtest prints, in test binaries and in rustdoc.

/// The lines of `--list`.
pub fn listed(output: &str) -> Vec<String> {
    let names = output.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
    names.map(str::to_owned).collect()
}

/// The names under the last `failures:`, which no test's own output can break up.
pub fn failures(output: &str) -> Vec<String> {
    let Some((_, rest)) = output.rsplit_once("\nfailures:\n") else { return Vec::new() };
    rest.lines().map_while(|line| line.strip_prefix("    ")).map(str::to_owned).collect()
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
    (!["ok", "FAILED", "ignored"].iter().any(|word| result.starts_with(word))).then_some(name)
}

/// How many tests passed, if the run got as far as saying so.
pub fn passed(output: &str) -> Option<usize> {
    output.rsplit_once("\ntest result: ")?.1.split(' ').nth(1)?.parse().ok()
}

/// The test to blame for a failed run of cargo or nextest, or failing that its binary.
pub fn culprit(output: &str) -> Option<String> {
    let last = last_binary(output);
    let by_nextest = || {
        let is_failure = |line: &&str| ["FAIL [", "SIG"].iter().any(|word| line.trim_start().starts_with(word));
        output.lines().find(is_failure)?.split(' ').next_back()
    };
    let overflowed = || last.split("thread '").skip(1).find(|rest| rest.contains("has overflowed"))?.split('\'').next();
    let binary = || last.trim_start().strip_prefix("Running ")?.split(" (").next()?.split(' ').next_back();
    let named = failures(&last).into_iter().next();
    named.or_else(|| by_nextest().or_else(|| unfinished(&last)).or_else(overflowed).or_else(binary).map(str::to_owned))
}

/// Whether cargo or nextest says that a test ended by a signal which people and supervisors send.
pub fn was_stopped(output: &str) -> bool {
    let mut said = output
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with("SIG") || line.starts_with("process didn't exit"));
    said.any(|line| ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"].iter().any(|signal| line.contains(signal)))
}

/// The part of cargo's output that belongs to the last test binary.
pub fn last_binary(output: &str) -> String {
    let start = ["     Running ", "   Doc-tests "].iter().filter_map(|heading| output.rfind(heading)).max();
    output[start.unwrap_or(0)..].to_owned()
}

/// Of the user's arguments, those that still make sense beside the exact names of tests.
pub fn is_kept(argument: &std::ffi::OsString) -> bool {
    ["--ignored", "--include-ignored", "--nocapture", "--no-capture"].iter().any(|flag| argument == flag)
}
