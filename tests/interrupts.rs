//! Stopping a run, going on with it, and starting a second beside it.

use crate::harm::is_running;
use crate::support::{BINARY, Output, Project};
use std::process::{Child, Stdio};
use std::time::Duration;

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let has_held =
        (0..6000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(20)), false).1);
    assert!(has_held, "never happened: {what}");
}

fn start(project: &Project) -> Child {
    let mut command = project.command(
        BINARY,
        "--file src --operator arithmetic --jobs 1 --timeout 100",
    );
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Starts a run, and waits until it has judged `first` and hangs in `second`.
fn hanging() -> (Project, Child, String) {
    let project = Project::named("gated").with_outside();
    project.write("../notes/closed", "");
    let child = start(&project);
    let waiting = || std::fs::read_to_string(project.notes().join("waiting")).unwrap_or_default();
    wait_until("the second mutant runs", || !waiting().is_empty());
    let id = waiting();
    (project, child, id)
}

pub fn signal(project: &Project, name: &str, child: &Child) {
    Output::of(&mut project.command("sh", &format!("-c 'kill -{name} {}'", child.id()))).exits(0);
}

fn resumes(project: &Project) {
    for file in ["closed", "first-failed"] {
        std::fs::remove_file(project.notes().join(file)).unwrap();
    }
    let resume = || {
        project
            .mutest("--file src --operator arithmetic --timeout 100 --resume")
            .exits(0)
            .prints("2 killed")
    };
    resume().prints("reused 1 verdict");
    assert!(!project.notes().join("first-failed").exists());
    resume().complains("no unfinished run");
}

#[test]
fn an_interrupt_leaves_a_partial_report_to_resume() {
    for name in ["INT", "TERM"] {
        let (project, child, test) = hanging();
        signal(&project, name, &child);
        Output::from(child.wait_with_output().unwrap())
            .exits(130)
            .prints("--resume");
        assert!(!is_running(&test));
        project
            .report()
            .has("first", "`+`", "Killed", "")
            .has("second", "`+`", "Pending", "");
        resumes(&project);
    }
}

#[test]
fn a_runner_that_is_killed_outright_leaves_no_process_and_resumes() {
    let (project, mut child, test) = hanging();
    signal(&project, "KILL", &child);
    child.wait().unwrap();
    wait_until("the test ends", || !is_running(&test));
    resumes(&project);
}

#[test]
fn other_test_binaries_start_over() {
    let project = Project::named("gated").with_outside();
    project.run("--file src --operator arithmetic");
    project.replace("src/lib.rs", "assert_eq!(value, 3);", "");
    project
        .mutest("--file src --operator arithmetic --resume")
        .exits(2)
        .complains("starts over");
}

#[test]
fn a_second_run_waits_for_the_first() {
    use std::io::BufRead;
    let (project, first, _) = hanging();
    let mut second = start(&project);
    let mut said = std::io::BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(
        said.next()
            .unwrap()
            .unwrap()
            .contains("Waiting for another run")
    );
    std::fs::remove_file(project.notes().join("closed")).unwrap();
    for child in [first, second] {
        Output::from(child.wait_with_output().unwrap())
            .exits(0)
            .prints("2 killed");
    }
}

#[test]
fn an_edit_during_a_run_does_not_reach_its_constants() {
    let project = Project::named("gated").with_outside();
    project
        .append("src/lib.rs", "pub const LIMIT: u32 = 4 - 1;")
        .write("../notes/closed", "");
    project.write(
        "tests/limit.rs",
        "#[test] fn limit() { assert_eq!(subject::LIMIT + 1, 4); }",
    );
    let mut command = project.command(
        BINARY,
        "--file src --operator arithmetic --jobs 1 --timeout 100 --constants",
    );
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the second mutant runs", || {
        project.notes().join("waiting").exists()
    });
    project
        .write("tests/limit.rs", "half an edit")
        .append("src/lib.rs", "half an edit");
    std::fs::remove_file(project.notes().join("closed")).unwrap();
    Output::from(child.wait_with_output().unwrap()).exits(0);
}
