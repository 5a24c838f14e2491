//! The commands, their flags and their exit codes.

use crate::support::{ADULT, Project, text};

const TWO: &str = "pub struct Cart;
impl Cart { pub fn total(a: u32) -> u32 { a + a } }
pub fn parse_one(a: u32) -> bool { a > 1 }
#[cfg(feature = \"extra\")]
pub fn extra() -> bool { true }
";

#[test]
fn wrong_usage_exits_1_and_says_what_to_do() {
    let project = Project::library(ADULT);
    project
        .mutest("--no-such-flag")
        .exits(1)
        .complains("--no-such-flag");
    project.mutest("--help").exits(0).prints("--since");
    project
        .mutest("")
        .exits(1)
        .complains("nothing is opted in")
        .complains("--file")
        .complains("mutate_module!");
    project
        .mutest("--file src/lob.rs")
        .exits(1)
        .complains("did you mean `src/lib.rs`?");
    project
        .mutest("--file src --operator comparision")
        .exits(1)
        .complains("did you mean `comparison`?");
    project
        .mutest("--file src --function is_adlt")
        .exits(1)
        .complains("did you mean `is_adult`?");
    project
        .mutest("--file src -p subjct")
        .exits(1)
        .complains("did you mean `subject`?");
    project
        .mutest("--file src --id 0000000000")
        .exits(1)
        .complains("no mutant `0000000000`");
    project
        .mutest("--file src --shard 2/2")
        .exits(1)
        .complains("K from 0");
    project
        .mutest("show 0000000000")
        .exits(1)
        .complains("run `cargo mutest` first");
    Project::empty()
        .mutest("")
        .exits(1)
        .complains("no Cargo.toml");
}

#[test]
fn a_project_that_does_not_build_exits_4_with_the_plain_errors() {
    for broken in ["age >= eighteen", "age >= \"18\"", "age >= "] {
        let project = Project::library(&ADULT.replace("age >= 18", broken));
        let output = project
            .mutest("--file src/lib.rs")
            .exits(4)
            .complains("does not build")
            .complains("src/lib.rs:");
        assert!(!output.stderr.contains("__mutest"), "{}", output.stderr);
    }
}

#[test]
fn failing_tests_exit_4_with_their_output() {
    let project = Project::library(&ADULT.replace("25", "5"));
    project
        .mutest("--file src/lib.rs")
        .exits(4)
        .complains("assertion failed: is_adult(5)");
    for doctest in [
        "assert!(subject::is_adult(5));",
        "subject::no_such_function();",
    ] {
        project.write(
            "src/lib.rs",
            format!("/// ```\n/// {doctest}\n/// ```\n{ADULT}"),
        );
        project
            .mutest("--file src/lib.rs")
            .exits(4)
            .complains("src/lib.rs - is_adult");
    }
}

#[test]
fn the_exit_code_follows_the_survivors_or_the_minimum_score() {
    let project = Project::library(ADULT);
    project
        .mutest("--file src --operator comparison")
        .exits(2)
        .prints("75.0% (3 of 4 detected; operators: comparison)");
    project
        .mutest("--file src --operator comparison --min-score 75")
        .exits(0);
    project
        .mutest("--file src --operator comparison --min-score 76")
        .exits(2)
        .prints("below the minimum");
    project.append(
        "src/lib.rs",
        "#[test] fn edge() { assert!(is_adult(18) && !is_adult(17)); }",
    );
    project
        .mutest("--file src --jobs 1 --output out --timings")
        .exits(0)
        .prints("100.0%")
        .prints("tests that cost most");
    assert_eq!(project.report_in("out").count("Killed"), 7);
}

#[test]
fn flags_narrow_the_mutants() {
    let project = Project::library(&format!("pub mod other;\n{TWO}"));
    project
        .write("src/other.rs", "pub fn other() -> bool { true }")
        .append("Cargo.toml", "[features]\nextra = []\n");
    assert_eq!(
        project.list("--file 'src/**/*.rs'").functions(),
        ["Cart::total", "other", "parse_one"]
    );
    assert_eq!(
        project
            .list("--file src --exclude other.rs --features extra")
            .functions(),
        ["Cart::total", "extra", "parse_one"]
    );
    for name in ["total", "Cart::total"] {
        assert_eq!(
            project
                .list(&format!("--file src --function {name}"))
                .functions(),
            ["Cart::total"]
        );
    }
    assert_eq!(
        project
            .list("--file src --function 'parse_*' --function other::other")
            .functions(),
        ["other", "parse_one"]
    );
    let list = project.list("--file src --operator arithmetic");
    assert_eq!((list.mutants().len(), list.count("Pending")), (1, 1));
    let id = list.id("Cart::total", "`+` with `-`");
    project
        .mutest("list --file src")
        .exits(0)
        .prints(&format!("{id} src/lib.rs:3:45 arithmetic"));
    assert_eq!(
        project
            .run(&format!("--file src --id {id}"))
            .verdicts()
            .into_keys()
            .collect::<Vec<_>>(),
        [id]
    );
}

#[test]
fn cargo_flags_and_test_arguments_choose_the_tests() {
    let project = Project::library(ADULT);
    project.write("tests/edge.rs", "#[test] fn edge() { assert!(subject::is_adult(18)); }\n#[test] #[ignore] fn slow() { assert!(!subject::is_adult(17)); }");
    let status = |flags: &str, change: &str| {
        text(
            project
                .run(&format!("--file src {flags}"))
                .mutant("is_adult", change),
            "status",
        )
        .to_owned()
    };
    for (flags, expected) in [
        ("", "Killed"),
        ("--lib", "Survived"),
        ("--test edge", "Killed"),
        ("--doc", "NoCoverage"),
        ("-- --skip edge", "Survived"),
        ("-- adults", "Survived"),
        ("--release", "Killed"),
        ("-- --nocapture -q", "Killed"),
    ] {
        assert_eq!(status(flags, "`>=` with `>`"), expected, "{flags}");
    }
    assert_eq!(
        [
            status("", "with `17`"),
            status("-- --include-ignored", "with `17`")
        ],
        ["Survived", "Killed"]
    );
}

#[test]
fn show_and_test_take_one_mutant_of_the_last_report() {
    let project = Project::library(ADULT);
    let report = project.run("--file src/lib.rs");
    let (survivor, killed) = (
        report.id("is_adult", "`>=` with `>`"),
        report.id("is_adult", "with `<`"),
    );
    project
        .mutest(&format!("show {survivor}"))
        .exits(0)
        .prints("-     age >= 18\n+     age > 18")
        .prints("reached by: adults");
    project
        .mutest(&format!("test {survivor}"))
        .exits(0)
        .prints("test adults ... ok");
    project
        .mutest(&format!("test {killed}"))
        .exits(101)
        .prints("assertion failed: is_adult(25)");
    project
        .mutest(&format!("test {killed} --lib -- --skip adults"))
        .exits(0)
        .prints("1 filtered out");
    assert_eq!(project.report().verdicts(), report.verdicts());
}

#[test]
fn colour_is_for_terminals_and_can_be_forced_or_forbidden() {
    let project = Project::library(ADULT);
    assert!(!project.mutest("--file src").stdout.contains('\x1b'));
    let project = project.env("CLICOLOR_FORCE", "1");
    assert!(project.mutest("--file src").stdout.contains('\x1b'));
    assert!(
        !project
            .env("NO_COLOR", "1")
            .mutest("--file src")
            .stdout
            .contains('\x1b')
    );
}

#[test]
fn completions_know_the_flags() {
    Project::empty()
        .mutest("completions bash")
        .exits(0)
        .prints("--min-score");
}
