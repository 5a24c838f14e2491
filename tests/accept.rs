//! Setting survivors aside, and trying them again.

use crate::support::{ADULT, Project};

const RUN: &str = "--file src --operator comparison";
const BOUNDARY: &str = "`>=` with `>`";

#[test]
fn an_accepted_survivor_is_ignored_until_it_is_killed_or_gone() {
    let project = Project::library(ADULT);
    let report = project.run(RUN);
    let (id, killed) = (report.id("is_adult", BOUNDARY), report.id("is_adult", "with `<`"));
    project.mutest(&format!("accept {id}")).exits(1).complains("--reason");
    project.mutest(&format!("accept {killed} --reason no")).exits(1).complains("only an undetected mutant");
    project.mutest(&format!("accept {id} --reason 'the \"law\" varies'")).exits(0);

    project.write("src/lib.rs", format!("pub struct Elsewhere;\n\n{ADULT}"));
    project.mutest(RUN).exits(0);
    project.report().has("is_adult", BOUNDARY, "Ignored", "the \"law\" varies");

    project.append("src/lib.rs", "#[test] fn edge() { assert!(is_adult(18)); }");
    project.mutest(RUN).exits(0).prints("is now killed");
    project.replace("src/lib.rs", "age >= 18", "age > 17");
    project.mutest(RUN).exits(2).prints("is gone");
    project.mutest("accept --prune").exits(0).prints(&format!("Removed {id}"));
    assert!(!project.read("mutest-accepted.toml").contains(&id));
}

#[test]
fn accepting_all_fails_only_on_new_survivors() {
    let project = Project::library(ADULT);
    project.mutest("--file src").exits(2);
    project.mutest("accept --all").exits(0).prints("Accepted 3 new mutants");
    assert!(!project.mutest(RUN).exits(0).stdout.contains("gone"));
    project.append("src/lib.rs", "pub fn new() -> bool { true }");
    project.mutest("--file src").exits(2).prints("1 uncovered, 3 ignored");
}

#[test]
fn accepting_all_keeps_to_the_chosen_mutants() {
    let project = Project::library(&format!("{ADULT}pub mod other;"));
    project.write("src/other.rs", "pub fn yes() -> bool { true }").run("--file src");
    project.mutest("accept --all --since HEAD").exits(1).complains("--since narrows a run");
    project.mutest("accept --all --file src/other.rs").exits(0).prints("now holds 1 mutant");
    assert!(!project.read("mutest-accepted.toml").contains("is_adult"));
}

#[test]
fn an_entry_for_another_feature_is_not_gone() {
    let project = Project::library(&format!("{ADULT}#[cfg(feature = \"extra\")]\npub fn extra() -> bool {{ true }}"));
    project.append("Cargo.toml", "[features]\nextra = []\n").run("--file src --features extra");
    project.mutest("accept --all").exits(0);
    assert!(!project.mutest("--file src").exits(0).stdout.contains("gone"));
}

#[test]
fn stored_files_of_version_1_open_and_newer_ones_are_refused() {
    let project = Project::named("stored");
    project.mutest("show 2bcfd8e1e7 --output report").exits(0).prints("equal to 18");
    project.list(RUN).has("is_adult", BOUNDARY, "Ignored", "from the first release");
    project.replace("mutest-accepted.toml", "version = 1", "version = 99");
    project.mutest(RUN).exits(1).complains("newer mutest");
    project.replace("report/report.json", "\"formatVersion\":1", "\"formatVersion\":99");
    project.mutest("show any --output report").exits(1).complains("newer mutest");
}

#[test]
fn survivors_tries_only_what_the_last_run_left() {
    let project = Project::library(ADULT);
    project.run("--file src");
    project.append("src/lib.rs", "#[test] fn edge() { assert!(is_adult(18)); }");
    project.mutest("--survivors").exits(2).prints("mutants: 3 (2 killed, 1 survived)");
    project.append("src/lib.rs", "#[test] fn below() { assert!(!is_adult(17)); }");
    project.mutest("--survivors").exits(0).prints("mutants: 1 (1 killed)");
    project.mutest("--survivors").exits(0).prints("mutants: 0");
}
