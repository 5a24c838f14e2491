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
        ("Store::is_regular", "with `>`"),
    ] {
        report.has(function, change, "Killed", "");
    }
}

/// A folder stands for the worker's database. The other test writes beside that.
const SAVING: &str = r#"
pub fn save(folder: &str, cents: u32) -> bool {
    std::fs::write(format!("{folder}/row"), cents.to_string()).unwrap();
    cents > 100
}

pub fn export(cents: u32) -> bool {
    std::fs::write(std::env::var("OUTSIDE").unwrap() + &format!("/export-{cents}"), "").unwrap();
    cents > 100
}

#[test]
fn saves() {
    assert!(save(&std::env::var("DATABASE").unwrap(), 500));
    assert!(!save(&std::env::var("DATABASE").unwrap(), 5));
}

#[test]
fn exports() {
    assert!(export(500));
}
"#;

const SETTINGS: &str = r#"
[package.metadata.mutest.worker]
env = { DATABASE = "NOTES/db-{worker}" }
setup = 'mkdir "$DATABASE"'
reset = 'rm -f "$DATABASE"/*'
teardown = 'rm -r "$DATABASE"'
"#;

#[test]
fn the_search_may_change_the_workers_data_and_nothing_beside_it() {
    let project = Project::library(SAVING).with_outside();
    let settings = SETTINGS.replace("NOTES", project.notes().to_str().unwrap());
    project
        .manifest("2021", &settings)
        .run("--file src --operator comparison");

    project
        .mutest("suggest --seconds 600")
        .exits(0)
        .prints("assert!(!save(&std::env::var(\"DATABASE\").unwrap(), 100));")
        .complains("its only test, `exports`, tried to change a file outside");

    let left = std::fs::read_dir(project.notes()).unwrap();
    let left: Vec<_> = left.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["export-500"]);
}
