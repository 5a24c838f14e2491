//! Setting survivors aside, and trying them again.

use crate::support::{ADULT, Project};

const RUN: &str = "--file src --operator comparison";
const BOUNDARY: &str = "`>=` with `>`";

#[test]
fn an_accepted_survivor_is_ignored_until_it_is_killed_or_gone() {
    let project = Project::library(ADULT);
    let report = project.run(RUN);
    let (id, killed) = (
        report.id("is_adult", BOUNDARY),
        report.id("is_adult", "with `<`"),
    );
    project
        .mutest(&format!("accept {id}"))
        .exits(1)
        .complains("--reason");
    project
        .mutest(&format!("accept {killed} --reason no"))
        .exits(1)
        .complains("only an undetected mutant");
    project
        .mutest(&format!("accept {id} --reason 'the \"law\" varies'"))
        .exits(0);

    project.write("src/lib.rs", format!("pub struct Elsewhere;\n\n{ADULT}"));
    project.mutest(RUN).exits(0);
    project
        .report()
        .has("is_adult", BOUNDARY, "Ignored", "the \"law\" varies");

    project.append("src/lib.rs", "#[test] fn edge() { assert!(is_adult(18)); }");
    project.mutest(RUN).exits(0).prints("is now killed");
    project.replace("src/lib.rs", "age >= 18", "age > 17");
    project.mutest(RUN).exits(2).prints("is gone");
    project
        .mutest("accept --prune")
        .exits(0)
        .prints(&format!("Removed {id}"));
    assert!(!project.read("mutest-accepted.toml").contains(&id));
}

#[test]
fn accepting_all_fails_only_on_new_survivors() {
    let project = Project::library(ADULT);
    project.mutest("--file src").exits(2);
    project
        .mutest("accept --all")
        .exits(0)
        .prints("Accepted 3 new mutants");
    project
        .mutest("report")
        .prints("score: 100.0% (")
        .prints("% with 3 accepted survivors\n");
    let run = project.mutest(RUN).exits(0);
    assert!(!run.stdout.contains("gone"));
    run.prints("(3 of 3 detected; operators: comparison), or 75.0% with 1 accepted survivor\n");
    project.append("src/lib.rs", "pub fn new() -> bool { true }");
    project
        .mutest("--file src")
        .exits(2)
        .prints("1 uncovered, 3 ignored");
}

#[test]
fn accepting_all_keeps_to_the_chosen_mutants() {
    let project = Project::library(&format!("{ADULT}pub mod other;"));
    project
        .write("src/other.rs", "pub fn yes() -> bool { true }")
        .run("--file src");
    project
        .mutest("accept --all --since HEAD")
        .exits(1)
        .complains("--since narrows a run");
    project
        .mutest("accept --all --file src/other.rs")
        .exits(0)
        .prints("now holds 1 mutant");
    assert!(!project.read("mutest-accepted.toml").contains("is_adult"));
}

#[test]
fn an_entry_for_another_feature_is_not_gone() {
    let project = Project::library(&format!(
        "{ADULT}#[cfg(feature = \"extra\")]\npub fn extra() -> bool {{ true }}"
    ));
    project
        .append("Cargo.toml", "[features]\nextra = []\n")
        .run("--file src --features extra");
    project.mutest("accept --all").exits(0);
    assert!(
        !project
            .mutest("--file src")
            .exits(0)
            .stdout
            .contains("gone")
    );
}

#[test]
fn stored_files_of_version_1_open_and_newer_ones_are_refused() {
    let project = Project::named("stored");
    project
        .mutest("show 2bcfd8e1e7 --output report")
        .exits(0)
        .prints("equal to 18");
    project
        .list(RUN)
        .has("is_adult", BOUNDARY, "Ignored", "from the first release");
    project.replace("mutest-accepted.toml", "version = 1", "version = 99");
    project.mutest(RUN).exits(1).complains("newer mutest");
    project.replace(
        "report/report.json",
        "\"formatVersion\":1",
        "\"formatVersion\":99",
    );
    project
        .mutest("show any --output report")
        .exits(1)
        .complains("newer mutest");
}

#[test]
fn survivors_tries_only_what_the_last_run_left() {
    let project = Project::library(ADULT);
    project.run("--file src");
    project.append("src/lib.rs", "#[test] fn edge() { assert!(is_adult(18)); }");
    project
        .mutest("--survivors")
        .exits(2)
        .prints("mutants: 3 (2 killed, 1 survived)");
    project.append(
        "src/lib.rs",
        "#[test] fn below() { assert!(!is_adult(17)); }",
    );
    project
        .mutest("--survivors")
        .exits(0)
        .prints("mutants: 1 (1 killed)");
    project.mutest("--survivors").exits(0).prints("mutants: 0");
}

#[test]
fn an_acceptance_stays_with_its_mutant_when_an_equal_one_comes_above() {
    let project =
        Project::library("pub fn reset(limit: &mut u32, hint: &mut u32) {\n    *hint = 16;\n}");
    project.run("--file src --operator literal");
    project.mutest("accept --all").exits(0);
    project.replace("src/lib.rs", "    *hint", "    *limit = 16;\n    *hint");
    let report = project.run("--file src --operator literal");
    let lines = |status: &str| {
        let mutants = report
            .mutants()
            .into_iter()
            .filter(|mutant| mutant["status"] == status);
        mutants
            .map(|mutant| mutant["location"]["start"]["line"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (lines("NoCoverage"), lines("Ignored")),
        (vec![2, 2], vec![3, 3])
    );
    project
        .mutest("accept --all --prune")
        .exits(0)
        .prints("now holds 4 mutants");
}

#[test]
fn a_statement_behind_another_feature_is_not_gone() {
    let project = Project::library(
        "pub fn fill(all: &mut Vec<u32>) { #[cfg(feature = \"x\")] all.push(7); all.push(1); }",
    );
    project
        .append("Cargo.toml", "[features]\nx = []\n")
        .run("--file src --features x");
    project.mutest("accept --all").exits(0);
    project.run("--file src");
    project
        .mutest("accept --prune")
        .exits(0)
        .prints("Nothing to prune");
}

#[test]
fn the_users_comments_outlive_new_and_pruned_entries() {
    let project = Project::library(ADULT);
    let entry = |id: &str| {
        format!(
            "file = \"src/lib.rs\"\nfunction = \"gone\"\nid = \"{id}\"\nchange = \"\"\nreason = \"\""
        )
    };
    let inline = |id: &str| entry(id).replace('\n', ", ");
    for list in [
        format!(
            "accepted = [ # one\n  # two\n  {{ {} }}, # three\n  {{ {} }} # four\n]\n",
            inline("a"),
            inline("b")
        ),
        format!(
            "# one\n[[accepted]] # two\n# three\n{} # four\n",
            entry("a")
        ),
    ] {
        project
            .write(
                "mutest-accepted.toml",
                format!("# head\nversion = 1 # kept\n{list}# tail\n"),
            )
            .run(RUN);
        project
            .mutest("accept --all --prune")
            .exits(0)
            .prints("now holds 1 mutant");
        let text = project.read("mutest-accepted.toml");
        let comments = text
            .lines()
            .filter_map(|line| Some(line.split_once("# ")?.1));
        assert_eq!(
            comments.collect::<Vec<_>>(),
            ["head", "kept", "one", "two", "three", "four", "tail"],
            "{text}"
        );
        project.mutest(RUN).exits(0);
    }
}
