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
        .complains("`share(1, 0)` panics at src/lib.rs:36: attempt to divide by zero")
        .prints("# Possible bug: a panic at src/lib.rs:36");
    // Only the project's own test, which the last proof runs beside the new ones, has written its file.
    assert_eq!(
        std::fs::read_dir(project.notes()).unwrap().count(),
        before + 1
    );

    let (unit, names) = (project.read("src/lib.rs"), project.read("tests/names.rs"));
    assert!(
        unit.contains(
            "fn quota_is_1_for_the_guest_role() {\n        assert_eq!(quota(Role::Guest), 1);"
        ),
        "{unit}"
    );
    assert_eq!(
        ["unrelated =", "expiry()", "any_digit()", "after("].map(|it| unit.matches(it).count()),
        [1, 2, 2, 2]
    );
    assert!(
        names.contains("assert_eq!(user_name(\"aaa\").unwrap(), \"aaa\");"),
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

#[test]
fn no_test_pins_the_environment_the_hour_or_a_shared_global() {
    let project = Project::library(
        r#"use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
        static RATE: AtomicU32 = AtomicU32::new(5);
        pub fn set_rate(rate: u32) -> u32 { RATE.store(rate, SeqCst); rate * 2 }
        pub fn tax(price: u32) -> u32 { price * RATE.load(SeqCst) }
        pub fn signed(n: usize) -> usize { n + std::env::var("SHOP_TOKEN").map_or(0, |it| it.len()) }
        pub fn fee(n: u64) -> u64 {
            let hour = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
            if matches!(hour.rem_euclid(604_800), 147_600..151_200) { 0 } else { n + 2 }
        }
        #[test] fn runs() { tax(200); signed(100); fee(5); }
"#,
    )
    .env("SHOP_TOKEN", "made-up-token");
    project.run("--file src --operator arithmetic");

    let output = project.mutest("suggest").exits(0);

    let patch = output
        .complains("which would pin your environment")
        .complains("which would fail at another hour")
        .complains("which would change a global")
        .stdout;
    let added: String = patch.lines().filter(|line| line.starts_with('+')).collect();
    let calls = ["tax(", "set_rate(", "signed(", "fee("].map(|call| added.contains(call));
    assert_eq!(calls, [true, false, false, false], "{patch}");
}

#[test]
fn a_panic_is_found_with_no_survivor_and_its_test_is_never_added() {
    let code = "pub fn share(total: u8, people: u8) -> u8 { total / people }
        /// # Panics
        pub fn rest(total: u8, people: u8) -> u8 { total % people }
        #[test] fn splits() { assert_eq!((share(7, 2), rest(7, 2)), (3, 1)); }";
    let project = Project::library(code);
    project.mutest("--file src --operator arithmetic").exits(0);

    let output = project.mutest("suggest --write").exits(0);

    let shown = output
        .prints("fn share_does_not_panic_for_zero_people()")
        .stdout;
    assert!(
        shown.starts_with("# Possible bug: a panic at src/lib.rs:1"),
        "{shown}"
    );
    assert!(!shown.contains("rest("), "{shown}");
    assert_eq!(project.read("src/lib.rs"), code);
}

#[cfg(unix)]
#[test]
fn writing_keeps_the_file_itself_and_stops_at_a_read_only_one_or_at_newer_code() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::library(ADULT);
    let source = project.root.join("src/lib.rs");
    let set_mode =
        |mode| std::fs::set_permissions(&source, PermissionsExt::from_mode(mode)).unwrap();
    std::fs::hard_link(&source, project.root.join("link.txt")).unwrap();
    project.run("--file src --operator comparison");
    // rustfmt runs after the search, so this edit comes while `suggest` is at work.
    project.script(
        "../edit",
        &format!("echo 'pub fn later() {{}}' >> '{}'", source.display()),
    );
    let mut editing = project.command(BINARY, "suggest --write");
    editing.env("RUSTFMT", project.root.join("../edit"));
    Output::of(&mut editing)
        .exits(1)
        .complains("the code has changed");
    assert!(!project.read("src/lib.rs").contains("is_adult(18)"));

    project.write("src/lib.rs", ADULT);
    set_mode(0o440);
    project
        .mutest("suggest --write")
        .exits(1)
        .complains("is read-only");
    set_mode(0o640);
    project.mutest("suggest --write").exits(0);

    assert!(project.read("link.txt").contains("is_adult(18)"));
    assert_eq!(
        source.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn a_test_that_needs_a_feature_leaves_the_default_tests_compiling() {
    let project = Project::library(
        "pub enum Plan { Free, #[cfg(feature = \"paid\")] Paid }
        pub fn seats(plan: Plan) -> u32 {
            match plan { Plan::Free => 1, #[cfg(feature = \"paid\")] Plan::Paid => 5 }
        }
        #[cfg(test)]
        mod tests {
            use super::*;
            #[test]
            fn free() { assert_eq!(seats(Plan::Free), 1); }
        }",
    );
    project.append("Cargo.toml", "\n[features]\npaid = []\n");
    project
        .mutest("--file src/lib.rs --features paid --operator literal")
        .exits(2);
    project.mutest("suggest --write --seconds 10").exits(0);
    assert!(project.read("src/lib.rs").contains("seats(Plan::Paid)"));
    project.cargo("test").exits(0).prints("1 passed");
    project
        .cargo("test --features paid")
        .exits(0)
        .prints("2 passed");
}
