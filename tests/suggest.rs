//! Tests that `suggest` writes.

use crate::support::{ADULT, BINARY, Output, Project};
use std::io::BufRead;
use std::process::Stdio;

#[test]
fn the_patch_and_the_written_tests_are_the_same_and_kill_what_they_claim() {
    let project = Project::library(&format!("\u{feff}{}", ADULT.replace('\n', "\r\n")));
    project
        .mutest("suggest")
        .exits(1)
        .complains("run `cargo mutest` first");
    let report = project.run("--file src");
    let killed = report.id("is_adult", "with `false`");
    project
        .mutest(&format!("suggest {killed}"))
        .exits(1)
        .complains("needs no test");
    let before = project.snapshot();
    let patch = project
        .mutest("suggest")
        .exits(0)
        .prints("`is_adult(18)` is true. Is that right?")
        .stdout;
    assert_eq!(project.snapshot(), before);
    assert_eq!(project.mutest("suggest --fresh").exits(0).stdout, patch);

    project
        .write("../tests.patch", &patch)
        .git("apply ../tests.patch")
        .exits(0);
    let patched = project.read("src/lib.rs");
    project
        .mutest("suggest")
        .exits(1)
        .complains("src/lib.rs has changed since the report");
    project.git("apply --reverse ../tests.patch").exits(0);
    project
        .mutest("suggest --write")
        .exits(0)
        .complains("Reusing");
    assert_eq!(project.read("src/lib.rs"), patched);
    assert_eq!(
        patched.matches('\n').count(),
        patched.matches("\r\n").count()
    );
    project.mutest("--file src").exits(0);
}

#[test]
fn each_kind_of_input_is_varied_and_nothing_unsteady_or_harmful_is_pinned() {
    let project = Project::named("suggested").with_outside();
    project.run("--file src --operator comparison,condition,arithmetic,statement");
    std::fs::remove_file(project.notes().join("kept")).unwrap();
    let before = std::fs::read_dir(project.notes()).unwrap().count();
    let output = project.mutest("suggest --write").exits(0);
    output
        .complains("left out `saves`: it tried to change a file outside")
        .complains("left out `tests::reads`: it has `unsafe` code")
        .complains("`share(1, 0)` panics at src/lib.rs:36: attempt to divide by zero");
    // Only the project's own test, which the last proof runs beside the new ones, has written its file.
    assert_eq!(
        std::fs::read_dir(project.notes()).unwrap().count(),
        before + 1
    );

    let (unit, names) = (project.read("src/lib.rs"), project.read("tests/names.rs"));
    assert!(
        unit.contains("fn quota_guest_is_1() {\n        assert_eq!(quota(Role::Guest), 1);"),
        "{unit}"
    );
    assert_eq!(
        ["unrelated =", "expiry()", "any_digit()", "after("].map(|it| unit.matches(it).count()),
        [1, 2, 2, 2]
    );
    assert!(
        names.contains("assert_eq!(user_name(\"aaa\"), Ok(\"aaa\"));"),
        "{names}"
    );
    project.cargo("test").exits(0);
    let report = project.run("--survivors");
    for (function, change) in [
        ("quota", "`true`"),
        ("user_name", "`<=`"),
        ("distinct", "sort"),
        ("share", "`/`"),
    ] {
        report.has(function, change, "Killed", "");
    }
}

#[test]
fn with_no_sandbox_the_search_needs_a_flag() {
    let project = Project::library(ADULT);
    project
        .write(
            ".cargo/config.toml",
            "[target.'cfg(all())']\nrunner = 'env'\n",
        )
        .run("--file src");
    project
        .mutest("suggest")
        .exits(1)
        .complains("pass --no-sandbox");
    project
        .mutest("suggest --no-sandbox")
        .exits(0)
        .prints("assert!(is_adult(18));");
}

#[test]
fn an_interrupt_keeps_what_the_search_has_found() {
    // The second function has an equivalent mutant, and is slow enough to keep the search going.
    let slow = "pub fn larger(a: u32, b: u32) -> u32 {
        std::thread::sleep(std::time::Duration::from_millis(1));
        if a > b { a } else { b }
    }
    #[test] fn picks() { assert_eq!([larger(1, 2), larger(2, 1)], [2, 2]); }";
    let project = Project::library(&format!("{ADULT}\n{slow}"));
    project.run("--file src --operator comparison");
    let mut command = project.command(BINARY, "suggest --seconds 600");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = std::io::BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(said.any(|line| line.contains("1/2 told apart")));
    Output::of(&mut project.command("sh", &format!("-c 'kill -INT {}'", child.id()))).exits(0);
    Output::from(child.wait_with_output().unwrap())
        .exits(130)
        .prints("assert!(is_adult(18));");
}
