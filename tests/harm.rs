//! Whatever a mutant does, the user loses nothing and the run goes on.

use crate::support::{ADULT, Project};

const FLIP: &str = "`is_safe` with `false`";

#[test]
fn runaways_are_stopped_and_named() {
    let report = Project::named("runaways").run("--file src --operator condition");
    report
        .has("spin", FLIP, "Timeout", "spins in a loop")
        .has("recurse", FLIP, "Killed", "overflows its stack")
        .has("deadlock", FLIP, "Timeout", "deadlock")
        .has("sleep", FLIP, "Timeout", "still blocked")
        .has("flood", FLIP, "Timeout", "flooded the output")
        .has("read_input", FLIP, "Killed", "fails")
        .has("abort", FLIP, "Killed", "SIGABRT")
        .has("allocate", FLIP, "Timeout", "memory limit");
}

#[test]
fn the_limits_can_be_set() {
    let project = Project::named("runaways");
    let report =
        project.run("--file src --operator condition --function spin --function allocate --timeout 0.5 --memory 64");
    report.has("spin", FLIP, "Timeout", "limit of 500.0ms").has("allocate", FLIP, "Timeout", "64 MiB");
    project.replace("src/lib.rs", "function(true)", "function(false)");
    project.mutest("--file src --timeout 0.2").exits(4).complains("do not end within --timeout");
}

#[test]
fn a_destructive_mutant_costs_no_file_and_sways_no_verdict() {
    let project = Project::named("destructive");
    project.git("init --quiet");
    let before = project.snapshot();
    for _ in 0..2 {
        let report = project.run("--file src --jobs 4");
        report.has("clean", "`dry_run` with `false`", "Survived", "").has(
            "rewrite",
            "`dry_run` with `false`",
            "Killed",
            "",
        );
        assert!(
            report.mutants().iter().all(|mutant| mutant["function"] != "unchecked" || mutant["status"] == "Survived")
        );
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn no_descendant_outlives_its_mutant() {
    let project = Project::library(ADULT).with_outside();
    project.append(
        "src/lib.rs",
        r#"#[test] fn leaves_children() {
            is_adult(1);
            let script = "for how in env setsid 'env -i setsid'; do $how sleep 60 & echo $! >> \"$OUTSIDE/children\"; done";
            std::process::Command::new("sh").args(["-c", script]).status().unwrap();
        }"#,
    );
    project.run("--file src");
    let children = project.read("../children");
    assert!(children.lines().count() >= 6);
    assert_eq!(children.lines().find(|id| is_running(id)), None);
}

pub fn is_running(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn a_report_that_cannot_be_written_loses_no_earlier_one() {
    let project = Project::library(ADULT);
    project.mutest("--file src --shard 0/1 --output shard").exits(2);
    project.mutest("merge shard --output out").exits(2);
    let before = project.read("out/report.json");
    // A limit on the size of files stands in for a full disk.
    let script = "-c 'trap \"\" XFSZ; ulimit -f 1; exec \"$0\" merge shard --output out'";
    let output = crate::support::Output::of(project.command("sh", script).arg(crate::support::BINARY));
    output.exits(1).complains("cannot write").prints("survived");
    assert_eq!(project.read("out/report.json"), before);
    assert_eq!(project.root.join("out").read_dir().unwrap().count(), 3);
}

#[test]
fn paths_from_cargo_lead_into_the_copy_and_leftovers_sway_nothing() {
    let project = Project::named("pointers");
    let before = project.snapshot();
    let report = project.run("--file src --operator condition,arithmetic");
    report.has("clean", "`dry_run` with `false`", "Killed", "cleans").has("unchecked", "`+` with `-`", "Survived", "");
    assert_eq!(project.snapshot(), before);
    project.cargo("test").exits(0);
}
