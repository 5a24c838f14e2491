//! Keeps the setting `skip-tests` from test targets that would not understand it.
//!
//! Cargo hands `--skip` to every test binary, but one with `harness = false` may refuse the flag.

use std::ffi::OsString;
use std::path::Path;

const SKIP: &str = "--skip";

/// A binary that knows the flag holds one of these. The second begins its description in libtest
/// and in libtest-mimic, which both store the flag's name without the dashes.
const MARKS: [&str; 2] = [SKIP, "Skip tests whose names contain"];

/// Takes the `--skip` of each of these tests from the arguments, unless the binary knows that flag.
pub fn drop_unknown_skips(binary: &Path, arguments: &mut Vec<OsString>, skipped: &[String]) {
    if !skipped.is_empty() && !knows_skip(binary) {
        drop_skips(arguments, skipped);
    }
}

fn knows_skip(binary: &Path) -> bool {
    let Ok(content) = std::fs::read(binary) else {
        return true;
    };
    let has_mark = |mark: &&str| memchr::memmem::find(&content, mark.as_bytes()).is_some();
    MARKS.iter().any(has_mark)
}

fn drop_skips(arguments: &mut Vec<OsString>, skipped: &[String]) {
    for test in skipped {
        let mut pairs = arguments.array_windows();
        // The user's own arguments come first, and stay.
        if let Some(position) = pairs.rposition(|[flag, name]| flag == SKIP && *name == **test) {
            arguments.drain(position..position + 2);
        }
    }
}
