//! Verdicts held to plain edits, and the mutants that only plain edits can make.

use crate::support::{ADULT, Project};

#[test]
fn a_seeded_sample_of_verdicts_agrees_with_plain_edits() {
    for project in [Project::shop(), Project::named("awkward"), Project::named("probes")] {
        project.run("--file src --lib");
        project.mutest("verify --sample 15 --seed 7").exits(0).prints("verified 15 mutants: 0 differences");
    }
}

#[test]
fn kills_by_doctests_and_integration_tests_agree_with_plain_edits() {
    let project = Project::library(
        "/// ```
        /// assert_eq!(subject::by_doctest(3), 5);
        /// ```
        pub fn by_doctest(a: u32) -> u32 { a + 2 }
        pub fn by_integration(a: u32) -> u32 { a + 2 }",
    );
    project.write("tests/t.rs", "#[test] fn adds() { assert_eq!(subject::by_integration(3), 5); }");
    assert_eq!(project.run("--file src --operator arithmetic").count("Killed"), 2);
    project.mutest("verify").exits(0).prints("verified 2 mutants: 0 differences");
    project.mutest("verify --lib").exits(2).prints("verified 2 mutants: 2 differences");
}

#[test]
fn a_wrong_verdict_is_listed() {
    let project = Project::library(ADULT);
    let id = project.run("--file src --operator comparison").id("is_adult", "`>=` with `>`");
    for wrong in ["Killed", "CompileError"] {
        let honest = project.read("target/mutest/report/report.json");
        project.replace("target/mutest/report/report.json", "\"Survived\"", &format!("\"{wrong}\""));
        let said = format!(
            "differs: {id} src/lib.rs:2:9 replace `>=` with `>`: the report says {wrong}, the plain edit gives Survived"
        );
        project.mutest(&format!("verify --id {id}")).exits(2).prints(&said);
        project.write("target/mutest/report/report.json", honest);
    }
    project.replace("src/lib.rs", "18", "21");
    project.mutest("verify").exits(1).complains("src/lib.rs has changed");
}

#[test]
fn flags_narrow_what_is_verified_or_are_refused() {
    let project = Project::library(&format!("{ADULT}pub mod other;"));
    project.write("src/other.rs", "pub fn yes() -> bool { true }").run("--file src");
    for (flags, count) in [
        ("--file other.rs", "1 mutant"),
        ("--exclude src/lib.rs", "1 mutant"),
        ("--operator comparison --survivors", "1 mutant"),
        ("--operator comparison", "4 mutants"),
    ] {
        project.mutest(&format!("verify {flags}")).exits(0).prints(&format!("verified {count}:"));
    }
    project.mutest("verify --file othr.rs").exits(1).complains("did you mean `src/other.rs`");
    project.mutest("verify --function yes").exits(1).complains("--function narrows a run");
}

#[test]
fn constants_are_ignored_until_they_are_asked_for() {
    let project = Project::library(
        "pub const MAX_ATTEMPTS: u32 = 3;
        pub static SLOTS: [u8; 1] = [0; half(2)];
        const fn half(a: usize) -> usize { a / 2 }
        #[test] fn allows_some() { assert!(MAX_ATTEMPTS >= 3); }",
    );
    project.mutest("--file src --operator literal").exits(0).prints("4 ignored").prints("--constants");
    let report = project.run("--file src --operator literal --constants");
    report
        .has("MAX_ATTEMPTS", "`3` with `0`", "Killed", "allows_some")
        .has("MAX_ATTEMPTS", "`3` with `4`", "Survived", "every test passes")
        .has("half", "`2` with `3`", "CompileError", "");
    project
        .mutest(&format!("test {}", report.id("MAX_ATTEMPTS", "`3` with `0`")))
        .exits(101)
        .prints("MAX_ATTEMPTS >= 3");
    project.run("--survivors").has("MAX_ATTEMPTS", "`3` with `4`", "Survived", "");
}
