//! Opting in and out, and what the attribute does in an ordinary build.

use crate::support::{ADULT, Project};

const DEPENDENCY: &str = "[dependencies]\nmutest-runtime";

#[test]
fn every_form_of_opting_in_and_skipping() {
    let project = Project::named("opting").with_runtime("2021", DEPENDENCY);
    let build = project.cargo("test").exits(0);
    assert!(!build.stderr.contains("warning"), "{}", build.stderr);
    let list = project.list("--operator classic");
    let expected = [
        "Cart::total",
        "Priced::price",
        "Till::open",
        "in_child",
        "in_file",
        "in_module",
        "lone",
        "no_literals",
        "outer",
        "outer::inner",
        "partly",
    ];
    assert_eq!(list.functions(), expected);
    assert_eq!(list.changes("no_literals"), ["replace `+` with `-`"]);
    assert_eq!(list.changes("partly"), ["replace `*` with `/`"]);
    assert_eq!(
        project.list("--file src/unmarked.rs").functions(),
        ["in_unmarked"]
    );
}

#[test]
fn each_misuse_gets_one_error_at_the_right_tokens() {
    let project = Project::named("misuse").with_runtime("2021", DEPENDENCY);
    let stderr = project
        .cargo("check --quiet --message-format=short")
        .exits(101)
        .stderr;
    let errors: Vec<&str> = stderr
        .lines()
        .filter(|line| line.starts_with("src/"))
        .collect();
    assert_eq!(
        errors,
        project.read("expected.stderr").lines().collect::<Vec<_>>()
    );
}

#[test]
fn no_variable_puts_a_mutant_into_an_ordinary_build() {
    let mut project = Project::empty().with_runtime("2021", DEPENDENCY);
    project.write(
        "src/main.rs",
        "#[mutest_runtime::mutate] fn main() { println!(\"{}\", 40 + 2); }",
    );
    project.mutest("").exits(2);
    for name in ["MUTEST_ORDERS", "MUTEST_COMPILATION"] {
        project = project.env(name, "trace\x1f0\x1f\x1flog\x1f");
    }
    project.cargo("run").exits(0).prints("42");
    let binary = std::fs::read(project.root.join("target/debug/subject")).unwrap();
    assert!(!binary.windows(13).any(|bytes| bytes == b"MUTEST_ORDERS"));
}

#[test]
fn every_edition_works_without_std_and_with_unsafe_forbidden() {
    for edition in ["2015", "2018", "2021", "2024"] {
        let project = Project::empty().with_runtime(edition, DEPENDENCY);
        let head = "#![no_std]\n#![forbid(unsafe_code, warnings)]\nextern crate mutest_runtime;\n#[mutest_runtime::mutate]\n";
        project.write(
            "src/lib.rs",
            format!("{head}/// ```\n/// assert!(subject::is_adult(18));\n/// ```\n{ADULT}"),
        );
        project.run("").has(
            "is_adult",
            "`>=` with `>`",
            "Killed",
            "src/lib.rs - is_adult",
        );
    }
}

#[test]
fn a_renamed_dependency_works() {
    let project = Project::empty().with_runtime("2021", "[dependencies]\nmt");
    project.write("src/lib.rs", format!("#[mt::mutate]\n{ADULT}"));
    project
        .run("")
        .has("is_adult", "with `<`", "Killed", "adults");
}

#[test]
fn a_dev_dependency_gives_mutants_that_only_unit_tests_see() {
    let project = Project::empty().with_runtime("2021", "[dev-dependencies]\nmutest-runtime");
    project.write(
        "src/lib.rs",
        format!("#[cfg(test)]\nuse mutest_runtime::mutate;\n#[cfg_attr(test, mutate)]\n{ADULT}"),
    );
    project
        .mutest("")
        .exits(2)
        .prints("only unit tests can see them");
    project
        .report()
        .has("is_adult", "with `<`", "Killed", "adults");
}

#[test]
fn a_runtime_of_another_version_is_named() {
    let project = Project::library(ADULT);
    project.append(
        "Cargo.toml",
        "[dependencies]\nmutest-runtime = { path = \"../old\" }\n",
    );
    project.write(
        "../old/Cargo.toml",
        "[package]\nname = \"mutest-runtime\"\nversion = \"0.0.7\"\n",
    );
    project.write("../old/src/lib.rs", "");
    let ours = format!("cargo-mutest {}", env!("CARGO_PKG_VERSION"));
    project
        .mutest("--file src/lib.rs")
        .exits(1)
        .complains("mutest-runtime 0.0.7")
        .complains(&ours);
}

#[test]
fn the_copy_of_a_body_with_a_loop_compiles_in_edition_2015() {
    let project = Project::library(
        "pub fn top(all: &[u8]) -> u8 { let mut i = 0; while matches!(all[i], 1..=5) { i += 1; } all[i] }",
    );
    project.manifest("2015", "");
    for profile in ["", "--release"] {
        assert_eq!(
            project
                .list(&format!("--file src --operator range {profile}"))
                .count("Pending"),
            4
        );
    }
}
