//! Every test that `cargo test` runs can kill.

use crate::support::{ADULT, KILLED, Project};

const SWAP: &str = "`+` with `-`";

#[test]
fn tests_of_every_kind_kill() {
    for edition in ["2021", "2024"] {
        let project = Project::named("kinds");
        // A manifest with binaries in this repository would make `cargo install --git` ask which to take.
        project.manifest(
            edition,
            "[[test]]\nname = \"own\"\nharness = false\n[[bin]]\nname = \"unlinked\"\ntest = false\n",
        );
        let report = project.run("--file src --file shared --operator arithmetic");
        for (function, killer) in [
            ("by_doctest", "src/lib.rs - by_doctest (line"),
            ("by_should_panic", "src/lib.rs - by_should_panic (line"),
            ("by_own_harness", "tests/own.rs"),
            ("by_thread", "on_a_thread"),
            ("by_lazy_static", "second_to_touch"),
            ("by_binary", "starts_the_binary"),
            ("by_binary_found_beside_the_test", "finds_the_binary"),
            (
                "by_child_without_environment",
                "clears_the_environment_of_a_child",
            ),
            ("by_test_that_moves", "moves_and_clears_its_environment"),
            ("by_fixture", "reads_a_fixture"),
            ("by_path", "odd_modules"),
            ("by_include", "odd_modules"),
        ] {
            report.has(function, SWAP, "Killed", killer);
        }
        report.has("only_compiled", SWAP, "NoCoverage", "").has(
            "in_unlinked_binary",
            SWAP,
            "NoCoverage",
            "",
        );
    }
}

#[test]
fn code_that_no_test_binary_links_is_uncovered() {
    let project = Project::library(ADULT);
    project.write(
        "src/main.rs",
        "fn main() { println!(\"{}\", std::env::args().count() + 1); }",
    );
    let report = project.run("--file src --lib");
    assert_eq!(
        report
            .has("main", SWAP, "NoCoverage", "no test calls `main`")
            .notes(),
        "[]"
    );
}

#[test]
fn a_sibling_kills_only_when_it_is_selected() {
    let project = Project::named("workspace");
    project
        .run("--file core/src/lib.rs -p core-lib")
        .has("double", SWAP, "NoCoverage", "");
    let report = project.run("--file '**/*.rs' --workspace");
    report.has("double", SWAP, "Killed", "uses_core");
    report.has("in_the_build", SWAP, "Ignored", "in the build");
    project
        .run("--file core --workspace --operator arithmetic --constants")
        .has("in_the_build", SWAP, "Killed", "uses_core");
    assert_eq!(report.functions(), ["double", "in_the_build"]);
    for file in ["app/build.rs", "derive/src/lib.rs"] {
        assert!(
            report
                .notes()
                .contains(&format!("{file} is left as written")),
            "{}",
            report.notes()
        );
    }
    let inside = crate::support::Output::of(
        project
            .command(crate::support::BINARY, "--file core/src --function double")
            .current_dir(project.root.join("app")),
    );
    inside.exits(0).prints("100.0%");
}

#[test]
fn reach_that_cannot_be_known_is_not_claimed() {
    let project = Project::named("stray").with_outside();
    project.run("--file src/main.rs --operator arithmetic").has(
        "main",
        SWAP,
        "Ignored",
        "cannot turn it on",
    );
    project
        .run("--file src/main.rs --operator arithmetic --constants")
        .has("main", SWAP, "Killed", "");
}

#[test]
fn deep_recursion_that_fits_plainly_fits_instrumented() {
    let report = Project::named("deep").run("--file src --operator comparison");
    report.has("depth", "`==` with `!=`", "Killed", "goes_deep");
}

#[test]
fn a_test_that_fails_only_instrumented_is_our_fault() {
    let project = Project::library(ADULT);
    project.append(
        "src/lib.rs",
        "#[test] fn tidy() { assert!(include_str!(\"lib.rs\").starts_with(\"pub fn\")); }",
    );
    project
        .mutest("--file src")
        .exits(1)
        .complains("mutest's fault")
        .complains("tidy");
}

#[test]
fn a_test_kills_by_what_another_leaves_behind() {
    let project = Project::library(
        "use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
        static OPEN: AtomicI32 = AtomicI32::new(0);
        pub fn visit() { OPEN.fetch_add(1, SeqCst); OPEN.fetch_sub(1, SeqCst); }
        #[test] fn a_visits() { visit() }
        #[test] fn b_finds_none_open() { assert_eq!(OPEN.load(SeqCst), 0) }",
    );
    project.run("--file src -- --test-threads=1").has(
        "visit",
        "delete `OPEN.fetch_sub",
        "Killed",
        "b_finds_none_open",
    );

    project.write("src/lib.rs", "pub fn double(a: u32) -> u32 { a + a }");
    project.write(
        "tests/a.rs",
        "#[test] fn writes() { std::fs::write(\"out\", subject::double(2).to_string()).unwrap() }",
    );
    project.write(
        "tests/b.rs",
        "#[test] fn reads() { assert_eq!(std::fs::read(\"out\").unwrap(), b\"4\"); subject::double(1); }",
    );
    project
        .run("--file src --operator arithmetic")
        .has("double", SWAP, "Killed", "reads");
}

#[test]
fn a_test_process_that_never_greets_us_gives_no_verdict() {
    let project = Project::library(ADULT);
    project.write(
        ".cargo/config.toml",
        "target.'cfg(unix)'.runner = \"env -u MUTEST_ORDERS\"",
    );
    project
        .mutest("--file src --min-score 0")
        .exits(1)
        .prints("never reported to mutest");
    assert_eq!(
        project.report().count("RuntimeError"),
        project.report().mutants().len()
    );
}

#[test]
fn a_binary_that_reaches_no_mutant_kills_by_what_another_left() {
    let project = Project::library("pub fn value() -> u32 { 6 * 7 }");
    let path = "concat!(env!(\"CARGO_TARGET_TMPDIR\"), \"/v\")";
    project.write(
        "tests/a.rs",
        format!("#[test] fn writes() {{ std::fs::write({path}, subject::value().to_string()).unwrap() }}"),
    );
    project.write(
        "tests/b.rs",
        format!("#[test] fn checks() {{ assert_eq!(std::fs::read({path}).unwrap(), b\"42\") }}"),
    );
    project.kills_all("--file src --operator arithmetic");
}

#[test]
fn no_mutant_lives_on_a_file_that_an_earlier_run_left() {
    let project =
        Project::library("pub fn save(path: &str) { std::fs::write(path, \"x\").unwrap(); }");
    for path in [
        "concat!(env!(\"CARGO_TARGET_TMPDIR\"), \"/out\")",
        "\"target/out\"",
        "\"../beside\"",
    ] {
        project.write(
            "tests/t.rs",
            format!(
                "#[test] fn saves() {{ subject::save({path}); std::fs::read({path}).unwrap(); }}"
            ),
        );
        project.kills_all("--file src --operator body");
    }
}

#[test]
fn a_function_whose_switches_break_a_test_is_given_up_and_the_others_are_tried() {
    let project = Project::library(KILLED);
    project.append(
        "src/lib.rs",
        "pub fn depth(n: u32, a: u32) -> u32 { if n == 0 || a > 100 && a < 50 { return 0; } 1 + depth(n - 1, (a + 1) * 2 / 2 - 1) }
        #[test] fn deep() { std::thread::Builder::new().stack_size(2 << 20).spawn(|| depth(12_000, 1)).unwrap().join().unwrap(); }",
    );
    project
        .mutest("--file src")
        .exits(0)
        .prints("`depth` runs as written, since")
        .prints("overflows its stack");
    project
        .report()
        .has("is_adult", "`>=` with `>`", "Killed", "")
        .has("depth", "`==` with `!=`", "Ignored", "as written");

    // The mutants that were given up do not help a gate to pass.
    project
        .mutest("--file src --min-score 90")
        .exits(2)
        .prints("the mutants that were not tried could bring the score below");

    project.replace("src/lib.rs", "12_000", "2");
    assert_eq!(project.run("--file src").count("Ignored"), 0);
}

#[test]
fn tests_that_fail_only_in_our_copy_are_not_blamed() {
    let project = Project::library(KILLED);
    project.append(
        "src/lib.rs",
        "#[test] fn at_home() { assert!(!env!(\"CARGO_MANIFEST_DIR\").contains(\"/mutest/\")); }",
    );
    project.cargo("generate-lockfile").exits(0);
    project
        .mutest("--file src")
        .exits(1)
        .complains("mutest's fault")
        .complains("at_home");
}
