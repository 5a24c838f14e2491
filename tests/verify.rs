//! Verdicts held to plain edits, and the mutants that only plain edits can make.

use crate::support::{ADULT, Project};

#[test]
fn a_seeded_sample_of_verdicts_agrees_with_plain_edits() {
    for project in [
        Project::shop(),
        Project::named("awkward"),
        Project::named("probes"),
    ] {
        project.run("--file src --lib");
        project
            .mutest("verify --sample 15 --seed 7")
            .exits(0)
            .prints("verified 15 mutants: 0 differences");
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
    project.write(
        "tests/t.rs",
        "#[test] fn adds() { assert_eq!(subject::by_integration(3), 5); }",
    );
    assert_eq!(
        project
            .run("--file src --operator arithmetic")
            .count("Killed"),
        2
    );
    project
        .mutest("verify")
        .exits(0)
        .prints("verified 2 mutants: 0 differences");
    project
        .mutest("verify --lib")
        .exits(2)
        .prints("verified 2 mutants: 2 differences");
}

#[test]
fn a_wrong_verdict_is_listed() {
    let project = Project::library(ADULT);
    let id = project
        .run("--file src --operator comparison")
        .id("is_adult", "`>=` with `>`");
    for wrong in ["Killed", "CompileError"] {
        let honest = project.read("target/mutest/report/report.json");
        project.replace(
            "target/mutest/report/report.json",
            "\"Survived\"",
            &format!("\"{wrong}\""),
        );
        let said = format!(
            "differs: {id} src/lib.rs:2:9 replace `>=` with `>`: the report says {wrong}, the plain edit gives Survived"
        );
        project
            .mutest(&format!("verify --id {id}"))
            .exits(2)
            .prints(&said);
        project.write("target/mutest/report/report.json", honest);
    }
    project.replace("src/lib.rs", "18", "21");
    project
        .mutest("verify")
        .exits(1)
        .complains("src/lib.rs has changed");
}

#[test]
fn flags_narrow_what_is_verified_or_are_refused() {
    let project = Project::library(&format!("{ADULT}pub mod other;"));
    project
        .write("src/other.rs", "pub fn yes() -> bool { true }")
        .run("--file src");
    for (flags, count) in [
        ("--file other.rs", "1 mutant"),
        ("--exclude src/lib.rs", "1 mutant"),
        ("--operator comparison --survivors", "1 mutant"),
        ("--operator comparison", "4 mutants"),
    ] {
        project
            .mutest(&format!("verify {flags}"))
            .exits(0)
            .prints(&format!("verified {count}:"));
    }
    project
        .mutest("verify --file othr.rs")
        .exits(1)
        .complains("did you mean `src/other.rs`");
    project
        .mutest("verify --function yse")
        .exits(1)
        .complains("did you mean `yes`");
    project
        .mutest("report --function yes")
        .exits(0)
        .prints("mutants: ");
}

#[test]
fn a_const_fn_has_no_verdict_for_an_edit_that_calls_what_is_not_const() {
    let project = Project::library(
        "#[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Size { raw: u32 }
        impl std::ops::Add for Size {
            type Output = Size;
            fn add(self, _: Size) -> Size { unimplemented!() }
        }
        impl Size {
            pub const fn checked_add(self, other: Size) -> Option<Size> {
                match self.raw.checked_add(other.raw) { Some(raw) => Some(Size { raw }), None => None }
            }
            pub const fn doubled(self) -> Option<Size> { self.checked_add(self) }
        }
        pub struct Span { pub end: Size }
        pub const fn up_to(size: Size) -> Span { Span { end: size } }
        pub const fn fold(byte: u8) -> u8 { byte.to_ascii_lowercase() }
        #[test] fn all() {
            assert_eq!(up_to(Size { raw: 2 }).end.doubled(), Some(Size { raw: 4 }));
            assert_eq!(fold(b'A'), b'a');
        }",
    );
    project.run("--file src");
    project.mutest("verify").exits(0).prints(": 0 differences");
}

#[test]
fn constants_are_ignored_until_they_are_asked_for() {
    let project = Project::library(
        "pub const MAX_ATTEMPTS: u32 = 3;
        pub static SLOTS: [u8; 1] = [0; half(2)];
        const fn half(a: usize) -> usize { a / 2 }
        #[test] fn allows_some() { assert!(MAX_ATTEMPTS >= 3); }",
    );
    project
        .mutest("--file src --operator literal")
        .exits(0)
        .prints("4 ignored")
        .prints("--constants");
    let report = project.run("--file src --operator literal --constants");
    report
        .has("MAX_ATTEMPTS", "`3` with `0`", "Killed", "allows_some")
        .has(
            "MAX_ATTEMPTS",
            "`3` with `4`",
            "Survived",
            "every test passes",
        )
        .has("half", "`2` with `3`", "CompileError", "");
    project
        .mutest(&format!(
            "test {}",
            report.id("MAX_ATTEMPTS", "`3` with `0`")
        ))
        .exits(101)
        .prints("MAX_ATTEMPTS >= 3");
    project
        .run("--survivors")
        .has("MAX_ATTEMPTS", "`3` with `4`", "Survived", "");
}
