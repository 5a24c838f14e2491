//! Where the search of `suggest` starts in a service, and what it says of the rest.

use crate::support::Project;

#[test]
fn async_tests_and_files_are_searched_and_every_other_finding_has_a_reason() {
    let project = Project::named("suggested_service");
    project.run("--file src/lib.rs --operator comparison,constant");

    let output = project.mutest("suggest --write --seconds 600").exits(0);

    output
        .complains("its only test, `tests::listens`, tried to use the network")
        .complains("not searched: its only test is a doctest")
        .complains("inputs showed no difference");
    let report = project.run("--survivors");
    for (function, change) in [
        ("is_locked", "with `>=`"),
        ("MOST_FAILURES", "`6`"),
        ("is_large", "with `>=`"),
        ("Store::count", "`true`"),
    ] {
        report.has(function, change, "Killed", "");
    }
}
