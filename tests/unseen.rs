//! Code that runs, or is written, outside mutest's own build is either tried or named as unseen.

use crate::support::{KILLED, Project};

const BOUNDARY: &str = "`>=` with `>`";
const LIBRARY: &str = "pub fn is_adult(age: u32) -> bool { age >= 18 }
pub fn is_child(age: u32) -> bool { age >= 3 }
";

#[test]
fn a_program_that_a_test_builds_with_cargo_kills_and_one_built_with_rustc_leaves_a_doubt() {
    let project = Project::library(LIBRARY);
    project.write(
        "tests/program/Cargo.toml",
        "[workspace]\n[package]\nname = \"program\"\nedition = \"2021\"\n\
         [dependencies]\nsubject = { path = \"../..\" }\n",
    );
    project.write(
        "tests/program/src/main.rs",
        "fn main() { assert!(subject::is_adult(18) && !subject::is_adult(17)); }",
    );
    project.write(
        "tests/builds.rs",
        r#"#[test] fn builds() {
            let status = std::process::Command::new(env!("CARGO"))
                .args(["run", "--manifest-path", "tests/program/Cargo.toml"])
                .status();
            assert!(status.unwrap().success());
        }"#,
    );
    let arguments = "--file src --operator comparison --tests";
    project
        .run(arguments)
        .has("is_adult", BOUNDARY, "Killed", "`builds` fails")
        .has("is_child", BOUNDARY, "NoCoverage", "no test calls");

    project.write(
        "tests/builds.rs",
        r#"#[test] fn builds() {
            let status = std::process::Command::new("rustc")
                .args(["--crate-type=lib", "src/lib.rs", "--out-dir"])
                .arg(std::env::temp_dir())
                .status();
            assert!(status.unwrap().success());
        }"#,
    );
    project
        .run(arguments)
        .has("is_adult", BOUNDARY, "Ignored", "a test compiles this code");
}

#[test]
fn a_file_that_a_build_script_writes_is_named_unless_an_edit_of_it_would_last() {
    let limits = "pub fn fits(n: u32) -> bool { n >= 10 }";
    let project = Project::library(&format!("{KILLED}pub mod limits;\npub mod made;"));
    project.write("src/limits.rs", limits).write(
        "build.rs",
        format!(
            r#"fn main() {{
                std::fs::write("src/limits.rs", {limits:?}).unwrap();
                std::fs::write("src/made.rs", "").unwrap();
            }}"#
        ),
    );
    let arguments = "--file src --operator comparison --lib";
    let report = project.list(arguments);
    assert_eq!(report.functions(), ["is_adult"]);
    for file in ["src/limits.rs", "src/made.rs"] {
        let note = format!("{file} is written by the build");
        assert!(report.notes().contains(&note), "{}", report.notes());
    }

    let runs_once = r#"main() { println!("cargo::rerun-if-changed=build.rs");"#;
    project.replace("build.rs", "main() {", runs_once);
    assert_eq!(project.list(arguments).functions(), ["fits", "is_adult"]);
}
