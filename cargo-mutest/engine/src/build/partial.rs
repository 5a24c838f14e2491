//! Finds the code that the next round must check, in the crates whose build can only be a check.
//!
//! A crate with an unchecked mutant ends in a deliberate error anyway. The macro so leaves all its
//! other code as written, and such a *partial* round costs little more than `cargo check`.

use super::history::History;
use super::listing::Listing;
use crate::source::Sources;
use mutest_protocol::listing::ListedFunction;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The paths of the files that only crates with unchecked mutants compile. `listing` is that of
/// the last round, and `history` has learned from that round.
pub fn files(listing: &Listing, history: &History, sources: &Sources) -> BTreeSet<String> {
    let mut crate_roots = BTreeSet::new();
    for function in &listing.functions {
        // A library must be built for real if only the build of its unit tests has such a mutant.
        let is_in_every_build = listing.outside_tests.contains(&function.key);
        if is_in_every_build
            && history.has_unchecked(function)
            && let Some(source) = sources.files.get(&function.file)
        {
            crate_roots.extend(source.targets.iter().map(|target| &target.src_path));
        }
    }

    let mut paths = BTreeSet::new();
    for (path, source) in &sources.files {
        let mut targets = source.targets.iter();
        let all_fail = targets.all(|target| crate_roots.contains(&target.src_path));
        if all_fail && !source.targets.is_empty() {
            paths.insert(path.clone());
        }
    }
    paths
}

/// The lines of one such file that need their switches in the next round.
pub fn lines_to_check(
    path: &str,
    listing: &Listing,
    history: &History,
) -> Vec<RangeInclusive<usize>> {
    let is_needed = |function: &&ListedFunction| {
        // Switches take the `const` off a function and give a constant another type. Other code
        // must see that in every round, or its errors would vary.
        let shows_outside = function.is_const_fn || function.is_constant;
        let must_keep_switches = shows_outside && function.is_instrumented();
        function.file == path && (must_keep_switches || history.has_unchecked(function))
    };
    let needed = listing.functions.iter().filter(is_needed);
    let extents = needed.filter_map(|function| function.extent);
    let lines = extents.map(|extent| extent.start.line..=extent.end.line);
    lines.collect()
}
