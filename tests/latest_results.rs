//! The latest results, and the scope that every result states.

use crate::support::{ADULT, Project, repository, text};
use serde_json::Value;

const BOUNDARY: &str = "`>=` with `>`";
const OTHER: &str = "pub fn sum(a: u32, b: u32) -> u32 {\n    a + b\n}\n#[test]\nfn sums() { assert_eq!(sum(2, 3), 5); }\n";

/// Two files that the settings opt in, committed. Only `is_adult` has survivors.
fn project() -> Project {
    let project = Project::library("pub mod auth;\npub mod other;\n");
    project
        .write("src/auth.rs", ADULT)
        .write("src/other.rs", OTHER)
        .write(".gitignore", "target\nCargo.lock\n");
    project.append(
        "Cargo.toml",
        "[package.metadata.mutest]\nfiles = [\"src\"]\noperators = [\"comparison\", \"arithmetic\"]\n",
    );
    for command in ["init --quiet", "add .", "commit --quiet -m base"] {
        project.git(command);
    }
    project
}

fn shown(project: &Project, name: &str) -> Value {
    serde_json::from_str(
        &project
            .mutest(&format!("show {name} --json"))
            .exits(0)
            .stdout,
    )
    .unwrap()
}

#[test]
fn a_run_on_a_part_says_so_and_keeps_the_other_verdicts() {
    let project = project();
    let commit = project.git("rev-parse HEAD").stdout;
    project.mutest("").exits(2).prints(&format!(
        "scope: a whole run on `subject` at {}, 20",
        &commit[..7]
    ));
    let survivor = project.report().id("is_adult", BOUNDARY);

    project.replace("src/other.rs", "a + b", "b + a");
    project
        .mutest("--since HEAD")
        .exits(0)
        .prints("score: 100.0% (1 of 1 detected")
        .prints("narrowed by `--since HEAD`")
        .prints("with changes")
        .prints("overall: 80.0% with the verdicts of earlier runs (4 of 5 detected)");
    let report = project.report();
    assert_eq!(report.functions(), ["sum"]);
    let scope = &report.0["mutest"]["scope"];
    assert_eq!(
        [text(scope, "project"), text(scope, "commit")],
        ["subject", commit.trim()]
    );
    assert_eq!(scope["narrowedBy"], serde_json::json!(["--since HEAD"]));

    project
        .mutest("report")
        .exits(0)
        .prints(&survivor)
        .prints("findings: 1\nmutants: 5 (4 killed, 1 survived)");
    assert!(
        project
            .read("target/mutest/report/standing.html")
            .contains(&survivor)
    );
    assert_eq!(project.report().functions(), ["sum"]);
    project
        .mutest("report --file other.rs")
        .exits(0)
        .prints("mutants: 1 (1 killed)")
        .prints("--file other.rs");

    let retried = project
        .mutest("--survivors")
        .exits(2)
        .prints("survivors: 0 of 1 now detected")
        .prints("overall: 80.0%");
    assert!(
        !retried.stdout.contains("score:") && !retried.stdout.contains("killed none"),
        "{}",
        retried.stdout
    );
    project
        .mutest("accept src/auth.rs:2 --reason law")
        .exits(0)
        .prints(&format!("Accepted {survivor}"));
    project.mutest("report").exits(0).prints("findings: 0");
    std::fs::remove_file(project.root.join("mutest-accepted.toml")).unwrap();
    project.mutest("report").exits(0).prints("findings: 1");
}

#[test]
fn verdicts_follow_their_code_and_go_stale_with_it() {
    let project = project();
    let report = project.run("");
    let (survivor, killed) = (report.id("is_adult", BOUNDARY), report.id("sum", "`+`"));
    let stale = || [&survivor, &killed].map(|id| text(&shown(&project, id), "stale").to_owned());

    project.write(
        "src/auth.rs",
        format!("\u{feff}// Two lines\n// more.\n{ADULT}").replace('\n', "\r\n"),
    );
    assert_eq!(stale(), ["", ""]);
    project
        .mutest("report --message-format short")
        .exits(0)
        .prints("src/auth.rs:4:9: warning");
    project.replace("src/other.rs", "sum(2, 3), 5", "sum(0, 0), 0");
    assert_eq!(stale(), ["", "tests"]);
    project.replace(
        "src/auth.rs",
        "    age",
        "    let age = age.min(99);\n    age",
    );
    assert_eq!(stale(), ["function", "tests"]);
    project
        .mutest("report")
        .exits(0)
        .prints("stale: 5 verdicts")
        .prints("its function has changed");
    project
        .mutest("report --min-score 1")
        .exits(1)
        .complains("only a run");

    project.git("checkout .");
    assert_eq!(stale(), ["", ""]);
    project.append("src/auth.rs", "fn unfinished(");
    assert_eq!(stale()[0], "function");
}

#[test]
fn what_is_no_longer_opted_in_is_dropped() {
    let project = project();
    let survivor = project.run("").id("is_adult", BOUNDARY);
    for (path, old, new) in [
        ("Cargo.toml", "[\"src\"]", "[\"src/other.rs\"]"),
        ("Cargo.toml", "files =", "exclude = [\"auth.rs\"]\nfiles ="),
        (
            "src/auth.rs",
            "pub fn",
            "#[cfg_attr(any(), mutants::skip)]\npub fn",
        ),
        ("src/lib.rs", "pub mod auth;", ""),
    ] {
        project.git("checkout .");
        project
            .replace(path, old, new)
            .mutest("report")
            .exits(0)
            .prints("mutants: 1 (1 killed)");
        project
            .mutest(&format!("show {survivor}"))
            .exits(1)
            .complains("no mutant");
    }
    project.mutest("--survivors").exits(0).prints("mutants: 0");
}

#[test]
fn a_mutant_is_named_by_a_prefix_or_a_place_once_it_is_listed() {
    let project = project();
    let list = project.list("");
    let survivor = list.id("is_adult", BOUNDARY);
    assert_eq!(text(&shown(&project, &survivor[..5]), "status"), "Pending");
    project
        .mutest("test auth.rs:2")
        .exits(1)
        .complains("fits 4 mutants")
        .complains(&survivor);
    project
        .mutest("show auth.rs:3")
        .exits(1)
        .complains("no mutant `auth.rs:3`");
    assert_eq!(project.run("--id src/auth.rs:2:9").verdicts().len(), 2);
    let found = shown(&project, "auth.rs:2");
    assert_eq!(
        [text(&found, "id"), text(&found, "file")],
        [&survivor, "src/auth.rs"]
    );
    project
        .mutest("test src/auth.rs:2")
        .exits(0)
        .complains(&survivor);
}

#[test]
fn projects_that_share_a_target_directory_keep_their_own_verdicts() {
    let target = tempfile::tempdir().unwrap();
    let [first, second, third] = [
        ADULT.to_owned(),
        ADULT.replace("25", "18) && is_adult(19"),
        OTHER.to_owned(),
    ]
    .map(|code| Project::library(&code).env("CARGO_TARGET_DIR", target.path().to_str().unwrap()));
    first.mutest("--file src --operator comparison").exits(2);
    second.mutest("--file src --operator comparison").exits(0);
    assert!(target.path().join("mutest/report/report.json").exists());
    for command in ["--survivors", "verify", "accept --all", "report"] {
        third.mutest(command).exits(1).complains("another project");
    }
    first
        .mutest("verify --survivors")
        .exits(0)
        .prints("verified 1 mutant: 0 differences");
    first.mutest("--survivors").exits(2).prints("1 survived");
    second
        .mutest("accept --all")
        .exits(0)
        .prints("Accepted 0 new mutants");
}

#[test]
fn a_report_of_the_first_release_serves_every_command() {
    let project = Project::named("stored");
    std::fs::remove_file(project.root.join("mutest-accepted.toml")).unwrap();
    project
        .mutest("--survivors --output report")
        .exits(2)
        .prints("3 survived");
    let project = Project::named("stored");
    std::fs::remove_file(project.root.join("mutest-accepted.toml")).unwrap();
    project.write(
        "target/mutest/report/report.json",
        project.read("report/report.json"),
    );
    project
        .mutest("show 2bcfd8e1e7")
        .exits(0)
        .prints("equal to 18");
    project.mutest("--survivors").exits(2).prints("3 survived");
    project
        .mutest("accept 2bcfd8e1e7 --reason law")
        .exits(0)
        .prints("Accepted 2bcfd8e1e7");
}

#[test]
fn a_store_of_version_1_opens_a_newer_one_is_refused_and_a_damaged_one_is_made_again() {
    let project = Project::named("stored");
    std::fs::remove_file(project.root.join("mutest-accepted.toml")).unwrap();
    project.list("--file src");
    let store = walkdir::WalkDir::new(project.root.join("target/mutest"))
        .max_depth(2)
        .into_iter()
        .flatten();
    let store = store
        .map(|entry| entry.path().display().to_string())
        .find(|path| path.ends_with("verdicts.json"))
        .unwrap();
    let sample =
        std::fs::read_to_string(repository().join("tests/projects/stored/verdicts.json")).unwrap();
    project.write(&store, &sample);
    let found = shown(&project, "2bcfd8e1e7");
    assert_eq!(
        [text(&found, "status"), text(&found, "stale")],
        ["Survived", ""]
    );

    project.write(&store, sample.replace("\"version\":1", "\"version\":2"));
    project.mutest("report").exits(1).complains("newer mutest");
    project
        .write(&store, &sample[..100])
        .mutest("--file src --operator comparison")
        .exits(2);
    project.mutest("report").exits(0).prints("1 survived");
}

#[test]
fn a_whole_run_that_tried_no_mutant_meets_no_minimum() {
    // The length of an array is no place for a switch, so only a rebuild could try this constant.
    let project = Project::library("pub const LIMIT: usize = 3; pub type Row = [u8; LIMIT];");
    project.mutest("--file src").exits(0);
    project
        .mutest("--file src --min-score 90")
        .exits(2)
        .prints("no mutant was tried");
}

#[test]
fn only_a_whole_run_calls_a_test_idle() {
    let project = project();
    project
        .append("src/other.rs", "#[test] fn idle() { sum(3, 2); }")
        .replace("src/other.rs", "assert_eq!(sum(2, 3), 5);", "");
    project
        .mutest("")
        .exits(2)
        .prints("killed none: `other::idle`");
    assert!(
        !project
            .mutest("--function sum")
            .exits(2)
            .stdout
            .contains("killed none")
    );
}
