//! Nothing but the mutant may make a test fail.

use crate::support::{ADULT, Project};

const BOUNDARY: &str = "`>=` with `>`";
/// No test checks what it returns, so every mutant in it must survive.
const UNCHECKED: &str = "pub fn unchecked(a: i32) -> i32 { (a + 2) * 3 + 4 + a * 5 }\n";

fn kills_nothing(project: &Project, flags: &str) -> crate::support::Output {
    let output = project
        .mutest(&format!("--file src/lib.rs --jobs 4 {flags}"))
        .exits(2);
    let report = project.report();
    assert_eq!(
        report.count("Survived"),
        report.mutants().len(),
        "{:#?}",
        report.mutants()
    );
    output
}

#[test]
fn tests_that_pass_only_in_order_are_run_that_way() {
    let report = Project::named("ordered").run("--file src -- --test-threads=1");
    report.has("is_adult", BOUNDARY, "Survived", "").has(
        "is_adult",
        "with `<`",
        "Killed",
        "b_needs_a",
    );
}

#[test]
fn a_flaky_test_is_named_and_kills_nothing() {
    for (period, phase) in [(2, 0), (3, 2), (7, 6)] {
        let project = Project::named("flaky")
            .with_outside()
            .env("FAILS", &format!("{phase}/{period}"));
        project.write("src/lib.rs", UNCHECKED);
        kills_nothing(&project, "").prints(
            "1 flaky test passed and failed with no mutant on, so cannot kill any: `sometimes`",
        );
    }
}

#[test]
fn the_small_runner_names_a_test_that_turns_flaky_after_the_baseline() {
    let project = Project::library(UNCHECKED).with_outside();
    // From its seventh run on, this test fails every other time, whichever mutant is on.
    project.append(
        "src/lib.rs",
        r#"#[test] fn unsteady() {
            unchecked(1);
            let counter = format!("{}/runs", std::env::var("OUTSIDE").unwrap());
            let runs = std::fs::read(&counter).unwrap_or_default().len();
            std::fs::write(&counter, vec![0; runs + 1]).unwrap();
            assert!(runs < 6 || runs % 2 == 1);
        }"#,
    );
    kills_nothing(&project, "--operator arithmetic --test-tool cargo --lib")
        .prints("so cannot kill any: `unsteady`");
}

#[test]
fn copies_of_a_test_do_not_kill_by_colliding() {
    let project = Project::named("colliding").with_outside();
    project.write("src/lib.rs", UNCHECKED);
    assert!(!kills_nothing(&project, "").stdout.contains("flaky"));
}

#[test]
fn copies_of_a_test_do_not_kill_by_binding_one_port() {
    let free_port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let project = Project::library(UNCHECKED).env("ADDRESS", &free_port.to_string());
    project.append(
        "src/lib.rs",
        r#"#[test] fn serves() {
            unchecked(1);
            let _server = std::net::TcpListener::bind(std::env::var("ADDRESS").unwrap()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(10));
        }"#,
    );
    let output = kills_nothing(&project, "--operator arithmetic --lib");
    assert!(!output.stdout.contains("flaky"));
}

#[test]
fn each_worker_has_a_number_and_an_empty_temporary_directory() {
    let project = Project::library(UNCHECKED).with_outside();
    project.append(
        "src/lib.rs",
        r#"#[test] fn notes_its_place() {
            unchecked(1);
            std::fs::File::create_new(std::env::temp_dir().join("mine")).unwrap();
            let [outside, worker] = ["OUTSIDE", "MUTEST_WORKER"].map(|name| std::env::var(name).unwrap());
            std::fs::write(format!("{outside}/worker-{worker}"), std::env::temp_dir().to_str().unwrap()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(30));
        }"#,
    );
    kills_nothing(&project, "");
    assert_ne!(
        project.read("../notes/worker-0"),
        project.read("../notes/worker-1")
    );
}

#[test]
fn a_test_that_is_stopped_from_outside_gives_no_verdict() {
    let project = Project::library(ADULT);
    project.write(
        "src/lib.rs",
        r#"pub fn is_adult(age: u32) -> bool { age >= 18 }
        #[test] fn stopped() {
            if !is_adult(18) {
                std::process::Command::new("kill").args(["-9", &std::process::id().to_string()]).status().unwrap();
            }
        }"#,
    );
    for tool in ["direct", "cargo"] {
        project
            .mutest(&format!(
                "--file src --operator comparison --test-tool {tool}"
            ))
            .exits(1)
            .prints("no verdict");
        project
            .report()
            .has("is_adult", BOUNDARY, "RuntimeError", "stopped from outside");
    }
}

#[test]
fn a_slow_test_and_a_mutant_that_turns_off_a_cache_get_their_time() {
    let report = Project::named("slow").run("--file src --operator condition --jobs 8");
    assert_eq!(report.count("Timeout"), 0);
    report.has("fibonacci", "`is_known` with `false`", "Survived", "");
}

#[test]
fn tests_cannot_bless_a_mutant() {
    let project = Project::library(ADULT)
        .env("INSTA_UPDATE", "always")
        .env("UPDATE_EXPECT", "1");
    project.append(
        "src/lib.rs",
        r#"#[test] fn snapshot() {
            let variable = |name| std::env::var(name).unwrap_or_default();
            // It would also keep proptest from reading the committed regressions.
            assert_eq!(variable("PROPTEST_DISABLE_FAILURE_PERSISTENCE"), "");
            assert!(is_adult(18) || variable("INSTA_UPDATE") != "no" || variable("UPDATE_EXPECT") != "");
        }"#,
    );
    project
        .run("--file src")
        .has("is_adult", BOUNDARY, "Killed", "snapshot");
}

#[test]
fn leaving_out_a_flaky_test_leaves_in_one_whose_name_begins_the_same() {
    let project = Project::named("flaky").with_outside().env("FAILS", "1/3");
    project.write("src/lib.rs", UNCHECKED);
    project.append(
        "tests/flaky.rs",
        "#[test] fn sometimes_not() { assert_eq!(subject::unchecked(7), 66); }",
    );
    project.kills_all("--file src --operator arithmetic --test-tool cargo -- --test-threads=1");
}

#[test]
fn a_test_that_only_starts_the_binary_is_not_taken_for_sandboxed() {
    let project = Project::empty().with_outside();
    project.manifest("2021", "").write(
        "src/main.rs",
        format!("{UNCHECKED}fn main() {{ unchecked(1); }}"),
    );
    project.write(
        "tests/starts.rs",
        r#"#[test] fn holds_a_lock() {
            let lock = std::env::var("OUTSIDE").unwrap() + "/lock";
            let is_mine = std::fs::create_dir(&lock).is_ok();
            std::process::Command::new(env!("CARGO_BIN_EXE_subject")).status().unwrap();
            assert!(is_mine);
            std::thread::sleep(std::time::Duration::from_millis(20));
            std::fs::remove_dir(lock).unwrap();
        }"#,
    );
    let output = project.mutest("--file src --jobs 4").exits(2);
    assert_eq!(
        project.report().count("Survived"),
        project.report().mutants().len(),
        "{}",
        output.stdout
    );
    assert!(!output.stdout.contains("flaky"), "{}", output.stdout);
}

#[test]
fn a_memory_limit_that_the_unmutated_test_passes_kills_nothing() {
    let project = Project::library(
        "pub fn fee(a: i32) -> i32 { a + 2 }
        #[test] fn hungry() {
            fee(1);
            let held = std::hint::black_box(vec![1_u8; 100 << 20]);
            std::thread::sleep(std::time::Duration::from_millis(100));
            drop(held);
        }",
    );
    kills_nothing(&project, "--operator arithmetic --memory 64 --lib");
}

#[test]
fn the_killer_is_named_rightly_among_doctests_that_should_panic() {
    let mut code = String::new();
    for name in ["a", "b", "c"] {
        code += &format!(
            "/// ```should_panic\n/// subject::{name}(1);\n/// ```\n\
             pub fn {name}(n: i32) {{ if n + 1 > 1 {{ panic!() }} }}\n"
        );
    }
    let report = Project::library(&code).run("--file src --operator arithmetic --doc");
    for name in ["a", "b", "c"] {
        report.has(name, "`+` with `-`", "Killed", &format!("- {name} (line"));
    }
}
