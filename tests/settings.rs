//! `[workspace.metadata.mutest]` and `[package.metadata.mutest]`.

use crate::support::{ADULT, Project};

#[test]
fn settings_choose_mutants_and_tests_and_flags_win() {
    let project = Project::library(&format!("mod other;\n{ADULT}"));
    project.write("src/other.rs", "pub fn other() -> bool { true }");
    project.append("src/lib.rs", "pub fn noisy(a: u32) { audit(a > 1); println!(\"{}\", a > 2); }\nfn audit(_: bool) {}\n#[test] fn broken() { panic!() }");
    project.append(
        "Cargo.toml",
        r#"
        [workspace.metadata.mutest]
        files = ["src/**/*.rs"]
        exclude = ["src/other.rs"]
        min-score = 99
        [package.metadata.mutest]
        operators = ["comparison"]
        skip-calls = ["audit"]
        skip-macros = ["println"]
        skip-tests = ["broken"]
        timeout = 20
        memory = 900
        min-score = 75
        "#,
    );
    project.mutest("").exits(0).prints("75.0% (3 of 4 detected");
    project.mutest("--min-score 80").exits(2);
    assert_eq!(
        project
            .list("--operator literal --exclude src/lib.rs")
            .functions(),
        ["other"]
    );
}

#[test]
fn a_mistake_is_an_error_that_offers_the_nearest_name() {
    for (setting, offer) in [
        ("min_score = 1", "did you mean `min-score`?"),
        ("operators = [\"literals\"]", "did you mean `literal`?"),
        ("files = [\"src/lob.rs\"]", "did you mean `src/lib.rs`?"),
        ("timeout = \"long\"", "must be a number"),
    ] {
        let project = Project::library(ADULT);
        project.append(
            "Cargo.toml",
            &format!("[package.metadata.mutest]\n{setting}\n"),
        );
        project.mutest("").exits(1).complains(offer);
    }
}
