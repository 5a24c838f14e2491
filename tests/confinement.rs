//! A mutant's tests do no more outside the project's copy than they do unmutated.

use crate::support::Project;

const FLIP: &str = "`!dry_run` with `true`";
const DENIED: &str = "`confine = false`";

/// `dry` passes in the sandbox, `saves` writes only its own files, and `serves` uses the network.
const CODE: &str = r#"
fn precious() -> String { std::env::var("OUTSIDE").unwrap() + "/precious" }
pub fn clean(dry_run: bool) { if !dry_run { std::fs::remove_file(precious()).unwrap(); } }
pub fn sweep(dry_run: bool) { if !dry_run { let _ = std::fs::write(precious(), ""); } }
pub fn purge(dry_run: bool) -> bool { if !dry_run { let _ = std::fs::remove_file(precious()); return true; } false }
pub fn count(dry_run: bool) -> bool { if !dry_run { std::fs::write("count", "").unwrap(); return true; } false }
#[test] fn dry() { clean(true); assert!(!count(true)); }
#[test] fn saves() { std::fs::write(std::env::temp_dir().join("own"), "").unwrap(); sweep(true); }
#[test] fn serves() { std::net::TcpListener::bind("127.0.0.1:0").unwrap(); purge(true); }
"#;

fn project(settings: &str) -> Project {
    let project = Project::library(CODE).with_outside();
    let manifest = format!("[lib]\ndoctest = false\n[package.metadata.mutest]\n{settings}");
    project
        .manifest("2021", &manifest)
        .write("../notes/precious", "mine");
    project
}

#[test]
fn a_mutant_that_leaves_the_copy_is_stopped_and_has_no_verdict() {
    let project = project("");
    // This test shares the binary, and must not lend its access to the others.
    project.append(
        "src/lib.rs",
        r#"#[test] fn logs() { std::fs::write(precious() + ".log", "").unwrap(); }"#,
    );
    project
        .mutest("--file src --operator condition")
        .exits(2)
        .prints(DENIED);
    project
        .report()
        .has("clean", FLIP, "RuntimeError", DENIED)
        .has("sweep", FLIP, "RuntimeError", DENIED)
        .has("purge", FLIP, "RuntimeError", DENIED)
        .has("count", FLIP, "Killed", "dry");
    assert_eq!(project.read("../notes/precious"), "mine");
}

#[test]
fn whole_runs_of_cargo_are_confined_too_unless_the_settings_let_them_out() {
    let project = project("confine = true");
    let flags = "--file src --operator condition --function clean --test-tool cargo";
    project
        .run(flags)
        .has("clean", FLIP, "RuntimeError", DENIED);
    assert_eq!(project.read("../notes/precious"), "mine");

    project.replace("Cargo.toml", "confine = true", "confine = false");
    project.run(flags).has("clean", FLIP, "Survived", "");
    assert!(!project.notes().join("precious").exists());

    project
        .replace("Cargo.toml", "confine = false", "confine = true")
        .write("../notes/precious", "mine");
    project.mutest("verify").exits(0).complains("cannot verify");
    assert_eq!(project.read("../notes/precious"), "mine");
}
