//! What keeps slow suites short changes no verdict. The times themselves are in the benchmark.

use crate::support::{KILLED, Project};
use mutest_engine::os::platform::IS_PORTABLE;

#[test]
fn the_package_that_computes_is_optimised_within_one_trace_and_keeps_its_checks() {
    let project = Project::library(
        "pub fn sum(a: u32, b: u32) -> u32 { a + b }
        #[test] fn adds() { idle::rest(); sum(1, 2); }
        #[test] fn computes() { sum(1, 0); assert!(hash::has_checks_after_work()); }",
    );
    let dependencies = "[dependencies]\nhash.path = \"hash\"\nidle.path = \"idle\"\n";
    let manifest = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let script = r#"fn main() { println!("cargo:rustc-env=LEVEL={}", std::env::var("OPT_LEVEL").unwrap()) }"#;
    let hash = r#"pub fn has_checks_after_work() -> bool {
        while env!("LEVEL").as_bytes()[0] == b'0' {}
        cfg!(debug_assertions) && std::panic::catch_unwind(|| std::hint::black_box(0u8) - 1).is_err()
    }"#;
    project
        .manifest("2021", &format!("[lib]\ndoctest = false\n{dependencies}"))
        .write("hash/Cargo.toml", manifest("hash"))
        .write("hash/build.rs", script)
        .write("hash/src/lib.rs", hash)
        .write("idle/Cargo.toml", manifest("idle"))
        .write("idle/src/lib.rs", "pub fn rest() {}");

    let mut first = project.mutest("--file src --operator arithmetic").exits(0);
    if !IS_PORTABLE {
        first = first.complains("Optimising 1 package, since the tests are slow: hash\n");
    }
    assert_eq!(first.stderr.matches("with no mutant on").count(), 1);
    let report = project.report();
    report.has("sum", "`+` with `-`", "Killed", "adds");

    let second = project.mutest("--file src --operator arithmetic").exits(0);
    assert!(!second.stderr.contains("Optimising"));
}

#[test]
fn a_loop_in_a_test_is_caught_by_its_calls() {
    let project = Project::library(
        "pub fn step(a: u8) -> u8 { a.wrapping_add(1) }
        #[test] fn comes_to_seven() { let mut a = 0; while a != 7 { a = step(a); } }",
    );
    project.run("--file src --operator literal").has(
        "step",
        "`1` with `0`",
        "Timeout",
        "spins in a loop",
    );
}

#[test]
fn a_wait_for_events_that_nothing_can_send_is_a_deadlock() {
    let project = Project::library(
        r#"pub fn is_ready() -> bool { true }
        extern "C" { fn epoll_create1(flags: i32) -> i32; fn epoll_wait(queue: i32, events: *mut [u64; 2], most: i32, time: i32) -> i32; }
        #[test] fn waits() { if !is_ready() { unsafe { epoll_wait(epoll_create1(0), &mut [0; 2], 1, -1) }; } }"#,
    );
    project.run("--file src --operator literal").has(
        "is_ready",
        "`true` with `false`",
        "Timeout",
        "deadlock",
    );
}

#[test]
fn a_slow_suite_whose_tests_need_each_other_is_still_run_whole() {
    let project = Project::library(KILLED).env("RUST_TEST_THREADS", "2");
    project.append(
        "src/lib.rs",
        "static IS_SET: std::sync::Mutex<bool> = std::sync::Mutex::new(false);
        fn wait(millis: u64) { std::thread::sleep(std::time::Duration::from_millis(millis)) }
        #[test] fn a_sets() { is_adult(1); *IS_SET.lock().unwrap() = true; }
        #[test] fn z_needs() { wait(600); assert!(*IS_SET.lock().unwrap()); }",
    );
    project.kills_all("--file src --function is_adult --operator body");
}

#[test]
fn a_narrow_run_builds_doctests_only_for_a_mutant_that_is_alive() {
    let documented = "/// ```\n/// assert_eq!(subject::double(3), 6);\n/// ```\npub fn double(a: u32) -> u32 { a * 2 }\n";
    let project = Project::library(&format!(
        "{KILLED}{documented}#[test] fn runs() {{ double(3); }}"
    ));
    let builds_doctests = |flags: &str| {
        project
            .mutest(&format!("--file src {flags}"))
            .exits(0)
            .stderr
            .contains("doctests")
    };
    assert!(!builds_doctests("--function is_adult"));
    let both = project.mutest("--file src --function is_adult --function double --operator body");
    both.exits(0).complains("Adding the doctests for");
    let report = project.report();
    assert_eq!(report.count("Killed"), report.mutants().len());
    project.write("tests/t.rs", "");
    builds_doctests("");
    project.write("tests/t.rs", "#[test] fn new() {}");
    assert!(!builds_doctests(""));
}

#[test]
fn a_loop_is_caught_in_a_function_that_is_called_too_often_to_count() {
    let project = Project::library(
        "pub fn drain(mut a: u8) -> u8 { while a > 0 { a -= 1; } a }
        #[test] fn often() { for _ in 0..5_000_000 { drain(0); } drain(2); }",
    );
    project
        .run("--file src --operator statement --optimise never")
        .has("drain", "a -= 1", "Timeout", "spins in a loop");
}

#[test]
fn among_tests_that_wait_side_by_side_the_one_that_fails_or_hangs_is_named() {
    let test = |name: &str, check: &str| format!("#[test] fn {name}() {{ wait(); {check} }}\n");
    let project =
        Project::library("pub fn is_on() -> bool { true }\npub fn is_up() -> bool { true }\n");
    project.append(
        "src/lib.rs",
        "#[cfg(test)] fn wait() { std::thread::sleep(std::time::Duration::from_millis(200)) }\n",
    );
    project
        .append("src/lib.rs", &test("a_looks", "is_on(); is_up();"))
        .append(
            "src/lib.rs",
            &test("b_checks", "is_up(); assert!(is_on());"),
        );
    project.append(
        "src/lib.rs",
        &test("c_hangs", "is_on(); std::thread::spawn(|| while !is_up() { std::thread::park() }).join().unwrap();"),
    );
    let report = project.run("--file src --operator literal");
    report
        .has("is_on", "`false`", "Killed", "b_checks")
        .has("is_up", "`false`", "Timeout", "c_hangs")
        .has("is_up", "`false`", "Timeout", "deadlock");
}
